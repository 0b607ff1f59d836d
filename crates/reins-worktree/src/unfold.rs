//! Turns a split or sparse index into a plain one, with an entry for every file.

use std::fs;
use std::path::Path;

use reins_protocol::Problem;

use crate::files::{self, Context, path_of};
use crate::index::{Entry, FOLDER, Index};
use crate::shadow::Shadow;
use crate::source::Source;

/// The user's index in plain form, which is also written to `path`.
pub(crate) fn whole_index(source: &Source, shadow: &Shadow, path: &Path) -> Result<Index, Problem> {
    let index = match &source.index {
        index if index.split => join_halves(source, shadow, path)?,
        index if index.sparse => open_folders(index, shadow)?,
        index => index.clone(),
    };
    files::write(path, index.to_bytes())?;
    Ok(index)
}

fn join_halves(source: &Source, shadow: &Shadow, path: &Path) -> Result<Index, Problem> {
    files::write(path, &source.index_bytes)?;
    let git_dir = &source.layout.git_dir;
    let mut shared = Vec::new();
    for entry in fs::read_dir(git_dir).context("read", git_dir)?.flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(b"sharedindex.") {
            let copy = shadow.folder.join(entry.file_name());
            files::copy_if_present(&entry.path(), &copy)?;
            shared.push(copy);
        }
    }
    shadow.git_with(path).args(["update-index", "--no-split-index"]).run()?;
    shared.iter().try_for_each(|copy| files::remove(copy))?;
    shadow.read_index(path)
}

/// Git could do this, but would touch the user's packs on the way. One made-up tree, with each
/// folder under its position in the index, lists them all at once.
fn open_folders(sparse: &Index, shadow: &Shadow) -> Result<Index, Problem> {
    let folders = sparse.entries.iter().enumerate().filter(|(_, entry)| entry.mode == FOLDER);
    let lines: String =
        folders.map(|(at, entry)| format!("040000 tree {}\t{at}\n", entry.id())).collect();
    let tree = shadow.git().args(["mktree"]).input(lines).text()?;
    let list = shadow.git().args(["ls-tree", "-r", "-z", &tree]).run()?;
    let inside = list.split(|&byte| byte == 0).filter_map(|line| {
        let mut parts = line.splitn(2, |&byte| byte == b'/');
        let header: Vec<_> = str::from_utf8(parts.next()?).ok()?.split([' ', '\t']).collect();
        let [mode, _, id, position] = header[..] else { return None };
        let folder = &sparse.entries.get(position.parse::<usize>().ok()?)?.path;
        Entry::left_out(folder.join(path_of(parts.next()?)), u32::from_str_radix(mode, 8).ok()?, id)
    });
    let mut index = Index::empty(shadow.format);
    index.entries.extend(sparse.entries.iter().filter(|entry| entry.mode != FOLDER).cloned());
    index.entries.extend(inside);
    index.entries.sort_by(|one, other| one.path.as_os_str().cmp(other.path.as_os_str()));
    Ok(index)
}
