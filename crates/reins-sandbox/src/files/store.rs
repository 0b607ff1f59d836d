//! Writes that happen wholly or not at all, and that outlast a loss of power.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use reins_policy::Permit;
use reins_protocol::Problem;
use rustix::fs::Access;
use tempfile::NamedTempFile;

use super::load::{hash, load_if_present};
use super::{cannot, confirm, path_to_write};
use crate::Executor;
use crate::blocking::{blocking, lock};
use crate::shell::create_output_file;

#[derive(Debug, PartialEq, Eq)]
pub enum Stored {
    Done {
        stamp: String,
    },
    /// The file is not the expected version, and was left alone.
    Conflict,
}

impl Executor {
    /// Replaces the permit's file if its stamp is `expected`, or creates it if that is `None`.
    /// The permit names a symlink's target, so the link itself stays.
    pub async fn store(
        &self,
        permit: &Permit,
        bytes: Vec<u8>,
        expected: Option<String>,
    ) -> Result<Stored, Problem> {
        let path = path_to_write(permit)?;
        let storing = self.storing.clone();
        blocking(move |abandoned| {
            confirm(&path)?;
            let draft = draft(&path, &bytes).map_err(cannot("write", &path))?;
            // The checks come after the slow part, to leave another writer the least time.
            let turn = lock(&storing);
            confirm(&path)?;
            if load_if_present(&path)?.map(|file| file.stamp) != expected || abandoned.is_set() {
                return Ok(Stored::Conflict);
            }
            draft.persist(&path).map_err(|error| cannot("write", &path)(error.error))?;
            drop(turn);
            sync_folder_of(&path);
            Ok(Stored::Done { stamp: hash(&bytes) })
        })
        .await
    }

    /// Keeps an image among the space's blobs, and returns its name there.
    pub async fn keep_blob(&self, bytes: Vec<u8>) -> Result<String, Problem> {
        let blobs = self.blobs.clone();
        blocking(move |_| {
            let name = hash(&bytes);
            let path = blobs.join(&name);
            let kept = draft(&path, &bytes).and_then(|draft| Ok(draft.persist(&path)?));
            kept.map_err(cannot("write", &path))?;
            sync_folder_of(&path);
            Ok(name)
        })
        .await
    }

    /// Keeps text that is too long to show beside the output of commands, masked.
    pub async fn keep_output(&self, text: String) -> Result<PathBuf, Problem> {
        let (outputs, masker) = (self.outputs.clone(), self.masker.get());
        blocking(move |_| {
            let (mut file, path) = create_output_file(&outputs).map_err(cannot("use", &outputs))?;
            file.write_all(masker.mask(&text).as_bytes()).map_err(cannot("write", &path))?;
            Ok(path)
        })
        .await
    }
}

/// A synced file beside `path`, with the mode and owner that `path` has or would be created with.
fn draft(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let folder = path.parent().ok_or_else(|| io::Error::other("it is a folder"))?;
    let new_folders: Vec<&Path> = folder.ancestors().take_while(|above| !above.exists()).collect();
    fs::create_dir_all(folder)?;
    new_folders.into_iter().for_each(sync_folder_of);

    let old = fs::symlink_metadata(path).ok();
    if old.is_some() {
        // A rename would get round the file's being read-only.
        rustix::fs::access(path, Access::WRITE_OK)?;
    }
    // The umask applies to this mode.
    let mode = Permissions::from_mode(if old.is_some() { 0o600 } else { 0o666 });
    let mut draft =
        tempfile::Builder::new().prefix(".reins-").permissions(mode).tempfile_in(folder)?;
    draft.as_file_mut().write_all(bytes)?;
    if let Some(old) = old {
        // Only root can give a file away. It comes first, as it clears the set-id bits.
        let _ = fchown(draft.as_file(), Some(old.uid()), Some(old.gid()));
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file().sync_all()?;
    Ok(draft)
}

/// The change has been made by now, and some file systems cannot sync a folder, so it cannot fail.
fn sync_folder_of(path: &Path) {
    if let Some(Ok(folder)) = path.parent().map(File::open) {
        let _ = folder.sync_all();
    }
}
