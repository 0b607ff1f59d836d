//! The one long-lived process of a sandbox. It confines itself, then forks a supervisor for each
//! command, which costs far less than a new sandbox or even a new program would.
//!
//! Its stdin is a socket to the server, which first brings a [`Setup`] and then the messages of
//! [`channel`]. It has one thread, so that it can fork. It ends when the socket closes.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use rustix::net::{AddressFamily, SocketType};
use rustix::process::{self, Pid, Signal, WaitOptions};
use serde::{Deserialize, Serialize};
use signal_hook::SigId;
use signal_hook::consts::SIGCHLD;

use super::table::processes;
use super::{Report, Tree, channel, read_waiting};

/// How long supervisors get to end their commands once the server is gone.
const LAST_CALL: Duration = Duration::from_secs(2);
/// A supervisor that its command suspends more often than this is given up.
const SUSPENSION_LIMIT: u32 = 10;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Setup {
    /// For Landlock: the paths that stay open, and what may be done below each.
    pub grants: Option<Vec<(PathBuf, Grant)>>,
    /// Made from inside, since a command may have left a symlink on the way to one.
    pub seeds: Vec<(PathBuf, Seed)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Grant {
    List,
    Read,
    Write,
}

/// Something that a toolchain expects to find in a redirected folder.
#[derive(Serialize, Deserialize)]
pub(crate) enum Seed {
    Folder,
    Link(PathBuf),
    Text(String),
}

impl Setup {
    /// With its length first, so that the keeper reads no further than it.
    pub(crate) fn write_to(&self, mut socket: &UnixStream) -> io::Result<()> {
        let bytes = serde_json::to_vec(self)?;
        socket.write_all(&(bytes.len() as u32).to_be_bytes())?;
        socket.write_all(&bytes)
    }

    fn read_from(mut socket: &UnixStream) -> io::Result<Self> {
        let mut length = [0; 4];
        socket.read_exact(&mut length)?;
        let mut bytes = vec![0; u32::from_be_bytes(length) as usize];
        socket.read_exact(&mut bytes)?;
        Ok(serde_json::from_slice(&bytes)?)
    }
}

pub(super) fn keep() -> io::Result<()> {
    let server = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let setup = Setup::read_from(&server)?;
    super::become_leader()?;
    #[cfg(target_os = "linux")]
    let notices = crate::confine::linux::restrict_self(setup.grants.as_deref())?;
    #[cfg(not(target_os = "linux"))]
    let notices: Option<OwnedFd> = None;
    for (path, seed) in &setup.seeds {
        // A toolchain that misses one says so itself, and other commands need none.
        let _ = plant(path, seed);
    }
    let (wake, waker) = UnixStream::pair()?;
    let alarm = signal_hook::low_level::pipe::register(SIGCHLD, waker)?;
    channel::send(&server, channel::REPLY, notices.as_ref().map(AsFd::as_fd).as_slice())?;
    // Whoever holds this could answer for the server.
    drop((notices, setup));
    Keeper { server, wake, alarm, wards: HashMap::new() }.serve()
}

fn plant(path: &std::path::Path, seed: &Seed) -> io::Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    match seed {
        Seed::Folder => fs::create_dir_all(path),
        Seed::Link(target) if path.read_link().is_ok_and(|old| old == *target) => Ok(()),
        Seed::Link(target) => {
            let _ = fs::remove_file(path);
            std::os::unix::fs::symlink(target, path)
        }
        Seed::Text(text) => File::create_new(path)?.write_all(text.as_bytes()),
    }
}

struct Keeper {
    server: UnixStream,
    wake: UnixStream,
    alarm: SigId,
    wards: HashMap<Pid, Ward>,
}

/// A supervisor's streams. They stay open until its processes are gone, whatever became of it.
struct Ward {
    _output: OwnedFd,
    reports: File,
    suspensions: u32,
}

impl Keeper {
    fn serve(mut self) -> io::Result<()> {
        loop {
            let mut sources =
                [PollFd::new(&self.server, PollFlags::IN), PollFd::new(&self.wake, PollFlags::IN)];
            match poll(&mut sources, None) {
                Ok(_) | Err(Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
            let [has_message, has_signal] = sources.map(|source| !source.revents().is_empty());
            if has_signal {
                read_waiting(&self.wake);
                self.reap();
            }
            if !has_message {
                continue;
            }
            let Ok((tag, attached)) = channel::receive(&self.server) else { break };
            match (tag, <[OwnedFd; 3]>::try_from(attached)) {
                (channel::RUN, Ok(streams)) => self = self.start(streams),
                (channel::SOCKET_V4, _) => self.lend_socket(AddressFamily::INET),
                (channel::SOCKET_V6, _) => self.lend_socket(AddressFamily::INET6),
                _ => {}
            }
        }
        let deadline = Instant::now() + LAST_CALL;
        while !self.wards.is_empty() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(5));
            self.reap();
        }
        Tree::of_session(process::getpid()).kill(|| {
            self.reap();
            !self.wards.is_empty()
        });
        Ok(())
    }

    fn lend_socket(&self, family: AddressFamily) {
        let socket = rustix::net::socket(family, SocketType::STREAM, None).ok();
        let attached = socket.as_ref().map(AsFd::as_fd);
        // A server that is gone shows at the next message.
        let _ = channel::send(&self.server, channel::REPLY, attached.as_slice());
    }

    #[expect(unsafe_code, reason = "the standard library forks only to start another program")]
    fn start(mut self, [control, output, reports]: [OwnedFd; 3]) -> Self {
        // SAFETY: this process has one thread, so the child inherits no lock that is held.
        let forked = unsafe { libc::fork() };
        if forked == 0 {
            signal_hook::low_level::unregister(self.alarm);
            let is_connected = rustix::stdio::dup2_stdin(&control).is_ok()
                && rustix::stdio::dup2_stdout(&output).is_ok()
                && rustix::stdio::dup2_stderr(&reports).is_ok();
            drop((self, control, output, reports));
            signal_hook::low_level::exit(if is_connected {
                super::run_command().into()
            } else {
                1
            });
        }
        let error = io::Error::last_os_error();
        let mut reports = File::from(reports);
        match Pid::from_raw(forked.max(0)) {
            Some(pid) => {
                self.wards.insert(pid, Ward { _output: output, reports, suspensions: 0 });
            }
            None => Report::Failed { cause: error.to_string() }.write_to(&mut reports),
        }
        self
    }

    fn reap(&mut self) {
        while let Ok(Some((pid, status))) =
            process::wait(WaitOptions::NOHANG | WaitOptions::UNTRACED)
        {
            if status.stopped() {
                if let Some(ward) = self.wards.get_mut(&pid) {
                    ward.suspensions += 1;
                    let is_lost = ward.suspensions > SUSPENSION_LIMIT;
                    let signal = if is_lost { Signal::KILL } else { Signal::CONT };
                    let _ = process::kill_process(pid, signal);
                }
            } else if let Some(mut ward) = self.wards.remove(&pid)
                && status.exit_status() != Some(0)
            {
                let cause = "its supervisor ended early".to_owned();
                Report::Failed { cause }.write_to(&mut ward.reports);
                Tree::of_session(pid).kill(|| false);
                self.end_orphans();
            }
        }
    }

    /// Those that left the session of a supervisor which was then killed have come to the keeper.
    fn end_orphans(&self) {
        let me = process::getpid();
        let orphans: Vec<_> = processes()
            .filter(|found| found.parent == me && !self.wards.contains_key(&found.pid))
            .collect();
        for orphan in orphans {
            Tree::of_session(orphan.session).kill(|| false);
        }
    }
}
