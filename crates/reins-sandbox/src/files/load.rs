//! Opens regular files and nothing else, and stamps their versions.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use reins_policy::Permit;
use reins_protocol::Problem;
use rustix::fs::{Mode, OFlags};
use sha2::{Digest, Sha256};

use super::{Convention, cannot, confirm, path_to_write};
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
        let path = path_to_write(permit)?;
        blocking(move |_| {
            confirm(&path)?;
            load_if_present(&path)
        })
        .await
    }
}

pub(super) fn load_if_present(path: &Path) -> Result<Option<Loaded>, Problem> {
    match open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        file => file.and_then(|file| load(&file)).map(Some).map_err(cannot("open", path)),
    }
}

/// A FIFO would block and a device may act on being opened, so the kind is checked first. It is
/// checked again on the open file, in case of a swap in between.
pub(super) fn open(path: &Path) -> io::Result<File> {
    let check = |metadata: fs::Metadata| match metadata.file_type() {
        kind if kind.is_file() => Ok(()),
        kind if kind.is_dir() => Err(io::Error::other("it is a folder")),
        _ => Err(io::Error::other("it is a pipe, socket or device, not a regular file")),
    };
    check(fs::symlink_metadata(path)?)?;
    let careful = OFlags::NONBLOCK | OFlags::NOFOLLOW | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, OFlags::RDONLY | careful, Mode::empty())?);
    check(file.metadata()?)?;
    Ok(file)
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
