//! Writes that happen wholly or not at all, and that outlast a loss of power.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::fchown;
use std::path::PathBuf;

use reins_policy::Permit;
use reins_protocol::Problem;
use rustix::fs::{self, Access, AtFlags, Mode, OFlags};

use super::anchor::Anchor;
use super::load::{hash, load_if_present, open};
use super::{cannot, resolve};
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
        let path = self.path_to_write(permit)?;
        let storing = self.storing.clone();
        blocking(move |abandoned| {
            let stored = Anchor::making(&path).and_then(|anchor| {
                let draft = Draft::new(&anchor, &bytes)?;
                // The check comes after the slow part, to leave another writer the least time.
                let turn = lock(&storing);
                let stamp = load_if_present(open(&anchor))?.map(|file| file.stamp);
                if stamp != expected || abandoned.is_set() {
                    return Ok(Stored::Conflict);
                }
                draft.persist()?;
                drop(turn);
                anchor.sync_folder();
                Ok(Stored::Done { stamp: hash(&bytes) })
            });
            stored.map_err(cannot("write", &path))
        })
        .await
    }

    /// Keeps an image among the space's blobs, and returns its name there.
    pub async fn keep_blob(&self, bytes: Vec<u8>) -> Result<String, Problem> {
        let blobs = self.blobs.clone();
        blocking(move |_| {
            let name = hash(&bytes);
            let path = resolve(&blobs)?.join(&name);
            let anchor = Anchor::making(&path).map_err(cannot("write", &path))?;
            Draft::new(&anchor, &bytes).and_then(Draft::persist).map_err(cannot("write", &path))?;
            anchor.sync_folder();
            Ok(name)
        })
        .await
    }

    /// Keeps text that is too long to show beside the output of commands, masked.
    pub async fn keep_output(&self, text: String) -> Result<PathBuf, Problem> {
        let (outputs, masker) = (self.outputs.clone(), self.secrets.masker(false));
        blocking(move |_| {
            let (mut file, path) = create_output_file(&outputs).map_err(cannot("use", &outputs))?;
            file.write_all(masker.mask(&text).as_bytes()).map_err(cannot("write", &path))?;
            Ok(path)
        })
        .await
    }
}

/// A synced file beside an anchor's, with the mode and owner that that has or would be created
/// with. It is removed unless it takes the other's place.
struct Draft<'a> {
    anchor: &'a Anchor,
    name: OsString,
}

impl<'a> Draft<'a> {
    fn new(anchor: &'a Anchor, bytes: &[u8]) -> io::Result<Self> {
        let old = anchor.stat().ok();
        if old.is_some() {
            // A rename would get round the file's being read-only.
            fs::accessat(&anchor.folder, &anchor.name, Access::WRITE_OK, AtFlags::empty())?;
        }
        // The umask applies to this mode.
        let mode = Mode::from_raw_mode(if old.is_some() { 0o600 } else { 0o666 });
        let name = OsString::from(format!(".reins-{}", crate::random_name()?));
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL;
        let mut file = File::from(anchor.open_beside(&name, flags, mode)?);
        let draft = Self { anchor, name };
        file.write_all(bytes)?;
        if let Some(old) = old {
            // Only root can give a file away. It comes first, as it clears the set-id bits.
            let _ = fchown(&file, Some(old.st_uid), Some(old.st_gid));
            fs::fchmod(&file, Mode::from_raw_mode(old.st_mode))?;
        }
        file.sync_all()?;
        Ok(draft)
    }

    fn persist(self) -> io::Result<()> {
        let Anchor { folder, name } = self.anchor;
        Ok(fs::renameat(folder, &self.name, folder, name)?)
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        let _ = fs::unlinkat(&self.anchor.folder, &self.name, AtFlags::empty());
    }
}
