//! The small process that stands between the server and one command.
//!
//! Only a process of its own can adopt a command's orphans, and can still end them after the
//! server was killed. It speaks through its standard streams:
//!
//! - stdin brings one [`Request`] as a line of JSON. Its end, for any reason, ends the command.
//! - stdout is handed to the command, for all its output.
//! - stderr carries [`Report`]s as lines of JSON. They bear no authority: the command runs as the
//!   same user and could forge them.
//!
//! It exits once no process of the command is left.

mod table;
mod tree;

use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, ExitCode, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{self, Pid, Signal, WaitOptions};
use serde::{Deserialize, Serialize};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

use tree::ADOPTS_ORPHANS;
pub(crate) use tree::Tree;

/// How long processes get to tidy up, as git does with its lock files, before they are killed.
const GRACE: Duration = Duration::from_millis(300);
/// How often the tree is walked where orphans cannot be adopted, so that few slip away unseen.
const WALK_INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 200_000_000 };

/// Reads the command from stdin, a socket, and at the end writes the working folder back to it.
///
/// As an argument the command would be capped at 128 KB, and `pkill -f` would match its own shell.
/// The folder is written twice, because the command may `exit`, or may set an EXIT trap of its
/// own. All is on one line, so that bash's messages give the command's own line numbers.
const SCRIPT: &str = concat!(
    r#"IFS= read -r -d '' __reins_command || exit 126; exec 99>&0 </dev/null; "#,
    r#"__reins_leave() { set +x; builtin printf '%s\0' "${PWD-}" >&99 || :; }; "#,
    r#"trap '{ __reins_leave; } 2>/dev/null' EXIT; "#,
    r#"eval "$__reins_command"; "#,
    r#"{ __reins_status=$?; __reins_leave; } 2>/dev/null; builtin exit "$__reins_status""#,
);

#[derive(Serialize, Deserialize)]
pub(crate) struct Request {
    pub command: String,
    pub cwd: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Report {
    /// The shell has ended.
    Exited {
        code: i32,
        cwd: Option<PathBuf>,
        /// Processes that it started live on.
        has_survivors: bool,
    },
    Failed {
        cause: String,
    },
}

/// The whole life of a supervisor process. Call it first thing in `main`.
pub fn supervise() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            send(&Report::Failed { cause: error.to_string() });
            ExitCode::FAILURE
        }
    }
}

fn run() -> io::Result<()> {
    // A session of its own takes the terminal away, and marks the processes as ours to end.
    let me = process::getpid();
    if process::getsid(None).ok() != Some(me) {
        process::setsid()?;
    }
    #[cfg(target_os = "linux")]
    process::set_child_subreaper(Some(me))?;

    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    let request = serde_json::from_str(&line)?;
    let signals = Signals::catch()?;
    let mut shell = Shell::start(request)?;
    let mut tree = Tree::of_session(me);
    let outcome = watch(&mut shell, &mut tree, &signals);
    if !is_over(&mut shell, &mut tree) {
        tree.signal(&[Signal::TERM, Signal::CONT]);
        let deadline = Instant::now() + GRACE;
        while !is_over(&mut shell, &mut tree) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(5));
        }
        tree.kill(|| shell.reap());
    }
    outcome
}

/// Returns when no process is left, or when it is time to end them.
fn watch(shell: &mut Shell, tree: &mut Tree, signals: &Signals) -> io::Result<()> {
    let stdin = io::stdin();
    while !is_over(shell, tree) {
        if signals.must_stop.load(Ordering::SeqCst) {
            send(&Report::Failed { cause: "its supervisor was sent a signal".to_owned() });
            break;
        }
        let mut sources =
            [PollFd::new(&stdin, PollFlags::IN), PollFd::new(&signals.wake, PollFlags::IN)];
        match poll(&mut sources, (!ADOPTS_ORPHANS).then_some(&WALK_INTERVAL)) {
            Ok(_) if !sources[0].revents().is_empty() => break,
            Ok(_) | Err(Errno::INTR) => drop(read_waiting(&signals.wake)),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

/// Also reports the end of the shell, once.
fn is_over(shell: &mut Shell, tree: &mut Tree) -> bool {
    let has_children = shell.reap();
    let has_strays = !ADOPTS_ORPHANS && tree.signal(&[]).alive > 0;
    let has_survivors = has_children || has_strays;
    if let Some(code) = shell.unreported_code.take() {
        send(&Report::Exited { code, cwd: shell.last_folder(), has_survivors });
    }
    !has_survivors
}

struct Signals {
    /// Readable after any signal.
    wake: UnixStream,
    must_stop: Arc<AtomicBool>,
}

impl Signals {
    /// Handlers, unlike ignored signals, do not pass on to the command.
    fn catch() -> io::Result<Self> {
        let (wake, waker) = UnixStream::pair()?;
        let must_stop = Arc::new(AtomicBool::new(false));
        // SIGPIPE comes of reporting to a server that was killed, just when there is work to do.
        for signal in [SIGCHLD, SIGPIPE, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2] {
            if ![SIGCHLD, SIGPIPE].contains(&signal) {
                signal_hook::flag::register(signal, must_stop.clone())?;
            }
            signal_hook::low_level::pipe::register(signal, waker.try_clone()?)?;
        }
        Ok(Self { wake, must_stop })
    }
}

struct Shell {
    pid: Option<Pid>,
    socket: UnixStream,
    unreported_code: Option<i32>,
}

impl Shell {
    fn start(Request { command, cwd }: Request) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        let mut feed = socket.try_clone()?;
        // The shell waits for the whole command, so nothing runs if this thread cannot start.
        std::thread::Builder::new().spawn(move || feed.write_all((command + "\0").as_bytes()))?;
        let child = Command::new("bash")
            // With a socket for stdin, bash takes itself for a remote login and reads `.bashrc`.
            .args(["--norc", "-c", SCRIPT, "bash"])
            .current_dir(&cwd)
            .env("PWD", &cwd)
            .stdin(OwnedFd::from(theirs))
            .stderr(io::stdout())
            // So that `kill 0` does not reach the supervisor.
            .process_group(0)
            .spawn()
            .map_err(|error| {
                io::Error::other(format!("`bash` could not start in {}: {error}", cwd.display()))
            })?;
        Ok(Self { pid: Some(Pid::from_child(&child)), socket, unreported_code: None })
    }

    /// Collects the children that have ended, and says whether any is left.
    fn reap(&mut self) -> bool {
        loop {
            match process::wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) if Some(pid) == self.pid => {
                    self.pid = None;
                    let status = ExitStatus::from_raw(status.as_raw());
                    let code = status.code().unwrap_or(128 + status.signal().unwrap_or(0));
                    self.unreported_code = Some(code);
                }
                Ok(Some(_)) | Err(Errno::INTR) => {}
                Ok(None) => return true,
                Err(_) => return false,
            }
        }
    }

    fn last_folder(&self) -> Option<PathBuf> {
        let written = String::from_utf8(read_waiting(&self.socket)).ok()?;
        let folder = PathBuf::from(written.split_terminator('\0').next_back()?);
        folder.is_absolute().then_some(folder)
    }
}

/// What `socket` holds now. It never waits for more.
fn read_waiting(mut socket: &UnixStream) -> Vec<u8> {
    let mut bytes = vec![0; rustix::io::ioctl_fionread(socket).unwrap_or(0) as usize];
    if socket.read_exact(&mut bytes).is_ok() { bytes } else { Vec::new() }
}

fn send(report: &Report) {
    if let Ok(line) = serde_json::to_string(report) {
        // If the server is gone there is nobody to tell, and the clean-up must go on.
        let _ = io::stderr().write_all((line + "\n").as_bytes());
    }
}
