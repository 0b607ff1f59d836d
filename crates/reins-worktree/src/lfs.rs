//! Moves Git LFS's objects, which git itself knows nothing of.

use std::fs;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use reins_protocol::Problem;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::checkout::Layout;
use crate::files::{self, Context, if_present, open_regular, path_of};
use crate::index::{ObjectFormat, hex};
use crate::settings::Settings;

/// How a shadow runs git-lfs. It reads `.lfsconfig` from the top of its work tree, which an agent
/// can write, so it is shown a folder with nothing but [`EMPTY_CONFIG`]. Git pipes the files to it.
pub(crate) const SHADOW_FILTER: &str =
    r#"cd "$GIT_DIR/lfs/view" && GIT_WORK_TREE="$PWD" git-lfs filter-process --skip"#;
pub(crate) const EMPTY_CONFIG: &str = "lfs/view/.lfsconfig";

/// Where a user's repo keeps them.
pub(crate) fn store(layout: &Layout, settings: &Settings) -> PathBuf {
    let storage = settings.value("lfs.storage").filter(|path| !path.is_empty());
    layout.common_dir.join(path_of(storage.unwrap_or(b"lfs"))).join("objects")
}

/// Fills the mirror's store, which git-lfs finds through a worktree's alternates. It hard-links
/// from there into the worktree, so these must not be links to the user's files.
pub(crate) fn mirror(from: &Path, to: &Path) -> Result<(), Problem> {
    for (_, source, destination) in missing(from, to) {
        destination.parent().map_or(Ok(()), files::create_folder)?;
        let partial = to.join("partial");
        files::remove(&partial)?;
        let copied = reflink_copy::reflink_or_copy(&source, &partial);
        if_present(copied.and_then(|_| fs::rename(&partial, &destination)))
            .context("copy", &source)?;
    }
    Ok(())
}

/// Adds to the user's store. An agent may have written `from`, so an object is taken only if its
/// content is what its name says.
pub(crate) fn deliver(from: &Path, to: &Path) -> Result<(), Problem> {
    for (id, source, destination) in missing(from, to) {
        let Ok((mut original, _)) = open_regular(&source) else { continue };
        files::create_folder(to)?;
        let mut copy = tempfile::NamedTempFile::new_in(to).context("write in", to)?;
        let mut hasher = Sha256::new();
        io::copy(&mut original, copy.as_file_mut())
            .and_then(|_| copy.rewind())
            .and_then(|()| io::copy(copy.as_file_mut(), &mut hasher))
            .context("copy", &source)?;
        if hex(&hasher.finalize()) == id {
            destination.parent().map_or(Ok(()), files::create_folder)?;
            copy.persist(&destination).context("write", &destination)?;
        }
    }
    Ok(())
}

/// The id, source and destination of each object in `from` that `to` lacks.
fn missing(from: &Path, to: &Path) -> impl Iterator<Item = (String, PathBuf, PathBuf)> {
    let entries = WalkDir::new(from).min_depth(3).max_depth(3).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).filter_map(move |entry| {
        let id = entry.file_name().to_str().filter(|id| ObjectFormat::Sha256.is_id(id))?.to_owned();
        let destination = to.join(&id[..2]).join(&id[2..4]).join(&id);
        (!destination.exists()).then(|| (id, entry.into_path(), destination))
    })
}
