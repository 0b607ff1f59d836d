//! Opens regular files and nothing else, and stamps their versions.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;

use reins_policy::Permit;
use reins_protocol::Problem;
use rustix::fs::{FileType, OFlags};
use sha2::{Digest, Sha256};

use super::anchor::{Anchor, turned};
use super::{Convention, cannot};
use crate::Executor;
use crate::blocking::blocking;

/// The largest file that is held in memory whole, in bytes. Only such a file can be edited.
pub const FILE_LIMIT: u64 = 32 * 1024 * 1024;
/// How much is taken of a file that is not loaded whole, to learn its convention.
pub(super) const SAMPLE: u64 = 64 * 1024;

#[derive(Debug)]
pub struct Loaded {
    /// Not masked. Only the start of a file over [`FILE_LIMIT`].
    pub bytes: Vec<u8>,
    pub size: u64,
    /// A hash of the content or, over [`FILE_LIMIT`], the size and the times of change.
    pub stamp: String,
}

impl Loaded {
    pub fn is_whole(&self) -> bool {
        self.size <= FILE_LIMIT
    }

    /// `None` for a binary file.
    pub fn convention(&self) -> Option<Convention> {
        if self.is_whole() {
            Convention::of(&self.bytes)
        } else {
            Convention::of_start(&self.bytes)
        }
    }
}

impl Executor {
    /// The file that a permit to write would replace, if there is one.
    pub async fn load(&self, permit: &Permit) -> Result<Option<Loaded>, Problem> {
        let (path, secrets) = (self.path_to_write(permit)?, self.secrets.clone());
        blocking(move |_| {
            // The caller masks its diff of this file.
            secrets.refresh();
            load_if_present(Anchor::of(&path).and_then(|anchor| open(&anchor)))
                .map_err(cannot("open", &path))
        })
        .await
    }
}

pub(super) fn load_if_present(opened: io::Result<File>) -> io::Result<Option<Loaded>> {
    match opened {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        opened => load(&opened?).map(Some),
    }
}

/// A FIFO would block and a device may act on being opened, so the kind is checked first. It is
/// checked again on the open file, in case of a swap in between.
pub(super) fn open(anchor: &Anchor) -> io::Result<File> {
    let check = |kind| match kind {
        FileType::RegularFile => Ok(()),
        FileType::Directory => Err(io::Error::other("it is a folder")),
        FileType::Symlink => Err(turned()),
        _ => Err(io::Error::other("it is a pipe, socket or device, not a regular file")),
    };
    check(anchor.kind()?)?;
    let file = anchor.open(OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY)?;
    check(FileType::from_raw_mode(rustix::fs::fstat(&file)?.st_mode))?;
    Ok(file.into())
}

pub(super) fn load(file: &File) -> io::Result<Loaded> {
    let metadata = file.metadata()?;
    let mut bytes = Vec::new();
    // A file may be growing, and those under /proc give their size as 0.
    let wanted = if metadata.len() > FILE_LIMIT { SAMPLE } else { FILE_LIMIT + 1 };
    file.take(wanted).read_to_end(&mut bytes)?;
    let size = if wanted == SAMPLE { metadata.len() } else { bytes.len() as u64 };
    let stamp = if size <= FILE_LIMIT {
        hash(&bytes)
    } else {
        let modified = format!("{}.{}", metadata.mtime(), metadata.mtime_nsec());
        format!("{size}-{modified}-{}.{}", metadata.ctime(), metadata.ctime_nsec())
    };
    Ok(Loaded { bytes, size, stamp })
}

pub(super) fn hash(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
