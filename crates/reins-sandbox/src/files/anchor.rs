//! Reaches a judged path by descriptors, one folder at a time and never through a symlink.
//!
//! A job may be swapping folders for symlinks at any moment. Whatever it does, what is opened here
//! is at the path that was judged.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::fd::OwnedFd;
use std::path::{Component, Path};

use rustix::fs::{self, AtFlags, FileType, Mode, OFlags, Stat};
use rustix::io::Errno;

/// On Linux a folder can be passed through without the right to list it.
#[cfg(target_os = "linux")]
const PASS: OFlags = OFlags::PATH;
#[cfg(not(target_os = "linux"))]
const PASS: OFlags = OFlags::RDONLY;

/// A name in a folder that is held open.
pub(super) struct Anchor {
    pub folder: OwnedFd,
    pub name: OsString,
}

impl Anchor {
    pub(super) fn of(path: &Path) -> io::Result<Self> {
        Self::walk(path, false)
    }

    /// Makes the folders that are missing.
    pub(super) fn making(path: &Path) -> io::Result<Self> {
        Self::walk(path, true)
    }

    fn walk(path: &Path, makes_folders: bool) -> io::Result<Self> {
        let mut parts = path.components();
        if parts.next() != Some(Component::RootDir) {
            return Err(io::Error::other("its path is not absolute"));
        }
        let folder = fs::open("/", PASS | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
        let mut anchor = Self { folder, name: ".".into() };
        for part in parts {
            let Component::Normal(name) = part else { return Err(turned()) };
            let folder = match anchor.open(PASS | OFlags::DIRECTORY) {
                Err(error) if makes_folders && error.kind() == io::ErrorKind::NotFound => {
                    match fs::mkdirat(&anchor.folder, &anchor.name, Mode::from_raw_mode(0o777)) {
                        Ok(()) | Err(Errno::EXIST) => anchor.sync_folder(),
                        Err(error) => return Err(error.into()),
                    }
                    anchor.open(PASS | OFlags::DIRECTORY)?
                }
                opened => opened?,
            };
            anchor = Self { folder, name: name.to_owned() };
        }
        Ok(anchor)
    }

    pub(super) fn stat(&self) -> io::Result<Stat> {
        Ok(fs::statat(&self.folder, &self.name, AtFlags::SYMLINK_NOFOLLOW)?)
    }

    pub(super) fn kind(&self) -> io::Result<FileType> {
        Ok(FileType::from_raw_mode(self.stat()?.st_mode))
    }

    pub(super) fn open(&self, flags: OFlags) -> io::Result<OwnedFd> {
        self.open_beside(&self.name, flags, Mode::empty()).map_err(|error| match self.kind() {
            Ok(FileType::Symlink) => turned(),
            _ => error,
        })
    }

    pub(super) fn open_beside(
        &self,
        name: &OsStr,
        flags: OFlags,
        mode: Mode,
    ) -> io::Result<OwnedFd> {
        Ok(fs::openat(&self.folder, name, flags | OFlags::NOFOLLOW | OFlags::CLOEXEC, mode)?)
    }

    /// A change has been made by now, and some file systems cannot sync a folder, so it cannot fail.
    pub(super) fn sync_folder(&self) {
        if let Ok(folder) = self.open_beside(".".as_ref(), OFlags::RDONLY, Mode::empty()) {
            let _ = std::fs::File::from(folder).sync_all();
        }
    }
}

pub(super) fn turned() -> io::Error {
    io::Error::other("it now leads elsewhere than when it was allowed")
}
