//! The thread that attends one supervisor, from its start until no process is left.
//!
//! It is a thread and not a task because it blocks on the disk, can be busy with a flood of output,
//! and has to finish the clean-up though the call that started it was dropped.

use std::io::{self, PipeReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process};

use super::Ending;
use super::capture::Capture;
use super::registry::Running;
use crate::supervisor::{Report, Request, Tree};

/// How long a supervisor may take to clean up before the attendant does it.
const PATIENCE: Duration = Duration::from_secs(25);
const TICK: Timespec = Timespec { tv_sec: 1, tv_nsec: 0 };
const CHUNK: usize = 64 * 1024;

/// Wakes whoever waits for the command, after a panic too.
struct GoneOnDrop<'a>(&'a Running);

impl Drop for GoneOnDrop<'_> {
    fn drop(&mut self) {
        self.0.mark_gone();
    }
}

pub(super) fn attend(
    mut launch: Command,
    request: &Request,
    stop: &PipeReader,
    capture: Capture,
    running: &Running,
) {
    let _gone = GoneOnDrop(running);
    let fail = |cause| running.stop(Ending::Failed(cause));
    launch.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = match launch.spawn() {
        Ok(child) => child,
        Err(error) => {
            let program = launch.get_program().display();
            return fail(format!("its supervisor, {program}, could not start: {error}"));
        }
    };
    let mut attendant = Attendant { capture, running, reports: Vec::new(), noise: String::new() };
    if let Err(error) = attendant.relay(&mut child, request, stop) {
        fail(error.to_string());
        let _ = child.kill();
    }
    let status = child.wait();
    if !status.as_ref().is_ok_and(|status| status.success()) {
        let status = status.map_or_else(|error| error.to_string(), |status| status.to_string());
        fail(format!("its supervisor ended early ({status}) {}", attendant.noise).trim().into());
        Tree::of_session(Pid::from_child(&child)).kill(|| false);
    }
    if running.state().exit_code.is_none() {
        fail("its supervisor never said how it ended".to_owned());
    }
    attendant.capture.finish(running);
}

struct Attendant<'a> {
    capture: Capture,
    running: &'a Running,
    /// The part of a report that has arrived.
    reports: Vec<u8>,
    /// The last line on the reports' stream that was no report, such as a launcher's complaint.
    noise: String,
}

impl Attendant<'_> {
    /// Returns when the supervisor has closed its streams.
    fn relay(&mut self, child: &mut Child, request: &Request, stop: &PipeReader) -> io::Result<()> {
        let (Some(mut control), Some(mut output), Some(mut reports)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(io::Error::other("the supervisor has no pipes"));
        };
        // If the supervisor is dead, its last words say more than this error would.
        let _ = control.write_all((serde_json::to_string(request)? + "\n").as_bytes());
        let mut control = Some(control);
        let mut deadline = None;
        let mut buffer = vec![0; CHUNK];
        loop {
            let mut sources = [
                PollFd::new(&output, PollFlags::IN),
                PollFd::new(&reports, PollFlags::IN),
                PollFd::new(stop, PollFlags::IN),
            ];
            let watched = if control.is_some() { 3 } else { 2 };
            match poll(&mut sources[..watched], deadline.and(Some(&TICK))) {
                Ok(_) | Err(Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
            let [_, has_report, must_stop] = sources.map(|source| !source.revents().is_empty());
            if must_stop {
                control = None;
                deadline = Some(Instant::now() + PATIENCE);
                // The command may have suspended its supervisor.
                let _ = kill_process(Pid::from_child(child), Signal::CONT);
            }
            if deadline.is_some_and(|deadline| Instant::now() > deadline) {
                return Err(io::Error::other("the supervisor does not answer"));
            }
            let count = if has_report { reports.read(&mut buffer)? } else { 0 };
            self.reports.extend_from_slice(&buffer[..count]);
            // All that was printed before a report is in the pipe by now, and is taken first.
            self.take_waiting(&mut output, &mut buffer)?;
            self.act_on_reports();
            if has_report && count == 0 {
                return Ok(());
            }
        }
    }

    /// Takes what the pipe holds now and no more, as a job may never stop filling it.
    fn take_waiting(&mut self, output: &mut ChildStdout, buffer: &mut [u8]) -> io::Result<()> {
        let waiting = rustix::io::ioctl_fionread(&*output)?;
        let mut output = output.take(waiting);
        while let count @ 1.. = output.read(buffer)? {
            self.capture.push(&buffer[..count], self.running);
        }
        Ok(())
    }

    fn act_on_reports(&mut self) {
        while let Some(end) = self.reports.iter().position(|byte| *byte == b'\n') {
            let line: Vec<u8> = self.reports.drain(..=end).collect();
            match serde_json::from_slice(&line) {
                Ok(Report::Exited { code, cwd, has_survivors }) => self.running.update(|state| {
                    state.exit_code = Some(code);
                    state.cwd = cwd;
                    state.has_survivors = has_survivors;
                }),
                Ok(Report::Failed { cause }) => self.running.stop(Ending::Failed(cause)),
                Err(_) => self.noise = String::from_utf8_lossy(&line).chars().take(300).collect(),
            }
        }
        self.reports.truncate(CHUNK);
    }
}
