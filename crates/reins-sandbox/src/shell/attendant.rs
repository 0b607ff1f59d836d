//! The thread that attends one supervisor, from its start until no process is left.
//!
//! It is a thread and not a task because it blocks on the disk, can be busy with a flood of output,
//! and has to finish the clean-up though the call that started it was dropped.

use std::io::{self, PipeReader, Read, Write};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use super::Ending;
use super::capture::Capture;
use super::launch::{Launch, Supervisor};
use super::registry::Running;
use crate::supervisor::{Report, Request, Streams};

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

pub(super) fn attend(launch: Launch, stop: &PipeReader, capture: Capture, running: &Running) {
    let gone = GoneOnDrop(running);
    let fail = |cause| running.stop(Ending::Failed(cause));
    let (mut supervisor, streams, request) = match launch.start(running) {
        Ok(started) => started,
        Err(error) => return fail(error.to_string()),
    };
    let mut attendant = Attendant { capture, running, reports: Vec::new(), noise: String::new() };
    if let Err(error) = attendant.relay(&supervisor, streams, &request, stop) {
        fail(error.to_string());
        supervisor.kill();
    }
    supervisor.collect(|status| {
        fail(format!("its supervisor ended early ({status}) {}", attendant.noise).trim().into());
    });
    if running.state().exit_code.is_none() {
        fail("its supervisor never said how it ended".to_owned());
    }
    attendant.capture.finish(running);
    drop(gone);
    supervisor.prepare_next();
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
    /// Returns when the supervisor has closed its streams, or has only that left to do.
    fn relay(
        &mut self,
        supervisor: &Supervisor,
        streams: Streams,
        request: &Request,
        stop: &PipeReader,
    ) -> io::Result<()> {
        let Streams { mut control, mut output, mut reports } = streams;
        // Starting a sandbox takes a moment, and the command may have been stopped in it.
        if self.running.state().cut_short.is_none() {
            // If the supervisor is dead, its last words say more than this error would.
            let _ = control.write_all((serde_json::to_string(request)? + "\n").as_bytes());
        }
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
                supervisor.wake();
            }
            if deadline.is_some_and(|deadline| Instant::now() > deadline) {
                return Err(io::Error::other("the supervisor does not answer"));
            }
            let count = if has_report { reports.read(&mut buffer)? } else { 0 };
            self.reports.extend_from_slice(&buffer[..count]);
            // All that was printed before a report is in the pipe by now, and is taken first.
            self.take_waiting(&mut output, &mut buffer)?;
            self.act_on_reports();
            let state = self.running.state();
            let is_over = state.exit_code.is_some() && !state.has_survivors;
            if (has_report && count == 0) || (is_over && supervisor.is_trusted()) {
                return Ok(());
            }
        }
    }

    /// Takes what the pipe holds now and no more, as a job may never stop filling it.
    fn take_waiting(&mut self, output: &mut PipeReader, buffer: &mut [u8]) -> io::Result<()> {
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
