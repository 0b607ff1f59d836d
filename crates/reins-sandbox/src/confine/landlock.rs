//! A layout as Landlock's rules. A rule can only add to those above it, so a folder that holds
//! something hidden is granted piece by piece.

use std::fs;
use std::path::{Path, PathBuf};

use super::layout::{Access, Layout, SETTINGS};
use crate::supervisor::keeper::Grant;

pub(super) fn grants(layout: &Layout) -> Vec<(PathBuf, Grant)> {
    let mut grants: Vec<_> = SETTINGS.iter().map(|folder| (folder.into(), Grant::List)).collect();
    for (path, entry) in &layout.entries {
        match entry.access {
            Access::Hidden => {}
            Access::Read => carve(layout, path, Grant::Read, &mut grants),
            Access::Write => carve(layout, path, Grant::Write, &mut grants),
        }
    }
    grants
}

fn carve(layout: &Layout, path: &Path, grant: Grant, grants: &mut Vec<(PathBuf, Grant)>) {
    let below = layout.entries.range(path.to_owned()..);
    let mut below = below.take_while(|(other, _)| other.starts_with(path));
    if !below.any(|(_, entry)| entry.access == Access::Hidden) {
        return grants.push((path.to_owned(), grant));
    }
    for child in fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if !child.is_symlink() && !layout.entries.contains_key(&child) {
            carve(layout, &child, grant, grants);
        }
    }
}
