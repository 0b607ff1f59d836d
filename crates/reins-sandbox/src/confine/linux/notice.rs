//! One system call of a command, held by the kernel until the server has answered for it.
#![expect(unsafe_code, reason = "seccomp's notices have no safe wrapper")]

use std::ffi::OsStr;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use libc::c_long;
use rustix::io::{Errno, Result};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

/// No page is smaller, so a read that ends at a multiple of this stays within one.
const PAGE: u64 = 4096;

pub(super) struct Notice {
    source: Arc<OwnedFd>,
    raw: libc::seccomp_notif,
}

pub(super) enum Answer {
    /// The kernel carries the call out. Another thread may have changed its arguments by then, so
    /// this is no way to hold a command that means harm.
    Proceed,
    /// The call returns this, and the kernel does nothing.
    Done(Result<()>),
}

fn last_error() -> Errno {
    Errno::from_io_error(&std::io::Error::last_os_error()).unwrap_or(Errno::IO)
}

/// # Safety
/// `T` must be the type that `request` takes.
unsafe fn control<T>(source: &OwnedFd, request: libc::Ioctl, argument: &mut T) -> Result<()> {
    // SAFETY: the caller has matched the type, and the reference outlives the call.
    match unsafe { libc::ioctl(source.as_raw_fd(), request, std::ptr::from_mut(argument)) } {
        -1 => Err(last_error()),
        _ => Ok(()),
    }
}

impl Notice {
    pub(super) fn receive(source: &Arc<OwnedFd>) -> Result<Self> {
        // SAFETY: the struct is all integers, and the kernel wants them zero.
        let mut raw: libc::seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: this request takes a `seccomp_notif`.
        unsafe { control(source, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut raw) }?;
        Ok(Self { source: source.clone(), raw })
    }

    pub(super) fn call(&self) -> c_long {
        self.raw.data.nr.into()
    }

    pub(super) fn argument(&self, index: usize) -> u64 {
        self.raw.data.args[index]
    }

    /// A path below the caller's folder in `/proc`.
    pub(super) fn about(&self, what: impl AsRef<Path>) -> PathBuf {
        Path::new("/proc").join(self.raw.pid.to_string()).join(what)
    }

    /// Fails if the caller has died, in which case its id may be a stranger's by now.
    fn confirm(&self) -> Result<()> {
        // SAFETY: this request takes the notice's id.
        unsafe { control(&self.source, libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &mut { self.raw.id }) }
    }

    pub(super) fn bytes(&self, address: u64, length: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        let here = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: length };
        let there = libc::iovec { iov_base: address as *mut _, iov_len: length };
        // SAFETY: `here` is a buffer of that length. `there` is read in the other process only.
        match unsafe { libc::process_vm_readv(self.raw.pid as i32, &here, 1, &there, 1, 0) } {
            -1 => Err(last_error()),
            count if count as usize == length => Ok(bytes),
            _ => Err(Errno::FAULT),
        }
    }

    pub(super) fn path(&self, address: u64) -> Result<PathBuf> {
        let first = PAGE - address % PAGE;
        let mut bytes = self.bytes(address, first as usize)?;
        if !bytes.contains(&0) {
            bytes.extend(self.bytes(address + first, PAGE as usize)?);
        }
        let end = bytes.iter().position(|byte| *byte == 0).ok_or(Errno::NAMETOOLONG)?;
        Ok(OsStr::from_bytes(&bytes[..end]).into())
    }

    /// A field of a file in `/proc` that has one `Name: value` on each line.
    pub(super) fn field(&self, file: &str, name: &str) -> Option<String> {
        let bytes = std::fs::read(self.about(file)).ok()?;
        let text = String::from_utf8_lossy(&bytes);
        text.lines().find_map(|line| Some(line.strip_prefix(name)?.trim().to_owned()))
    }

    /// A copy of one of the caller's descriptors. Docker's default rules forbid this.
    pub(super) fn borrow(&self, descriptor: i32) -> Result<OwnedFd> {
        let process = self.field("status", "Tgid:").and_then(|id| Pid::from_raw(id.parse().ok()?));
        let process = pidfd_open(process.ok_or(Errno::SRCH)?, PidfdFlags::empty())?;
        self.confirm()?;
        pidfd_getfd(process, descriptor, PidfdGetfdFlags::empty())
    }

    /// Puts `socket` in the place of one of the caller's descriptors, with that one's flags.
    pub(super) fn replace(&self, descriptor: i32, socket: &OwnedFd) -> Result<()> {
        let flags = self.field(&format!("fdinfo/{descriptor}"), "flags:");
        let flags =
            flags.and_then(|flags| i32::from_str_radix(&flags, 8).ok()).ok_or(Errno::BADF)?;
        rustix::io::ioctl_fionbio(socket, flags & libc::O_NONBLOCK != 0)?;
        let mut addition = libc::seccomp_notif_addfd {
            id: self.raw.id,
            flags: libc::SECCOMP_ADDFD_FLAG_SETFD as u32,
            srcfd: socket.as_raw_fd() as u32,
            newfd: descriptor as u32,
            newfd_flags: (flags & libc::O_CLOEXEC) as u32,
        };
        // SAFETY: this request takes a `seccomp_notif_addfd`.
        unsafe { control(&self.source, libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut addition) }
    }

    pub(super) fn answer(self, answer: Answer) {
        let (error, flags) = match answer {
            Answer::Proceed => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Answer::Done(result) => (result.err().map_or(0, |error| -error.raw_os_error()), 0),
        };
        let mut reply = libc::seccomp_notif_resp { id: self.raw.id, val: 0, error, flags };
        // SAFETY: this request takes a `seccomp_notif_resp`. It fails if the caller has died.
        let _ = unsafe { control(&self.source, libc::SECCOMP_IOCTL_NOTIF_SEND, &mut reply) };
    }
}
