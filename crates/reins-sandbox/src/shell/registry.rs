//! What is known of each command, shared by its call, its attendant and the `job` tool.

use std::collections::BTreeMap;
use std::io::{self, PipeReader, PipeWriter};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use tokio::sync::watch;

use super::views::Views;
use super::{Ending, JobSummary, Outcome};
use crate::blocking::lock;

/// How many ended jobs are remembered.
const ENDED_JOBS_KEPT: usize = 20;

#[derive(Debug, Clone, Default)]
pub(super) struct State {
    /// Set once the shell has ended and all that it printed is in the views.
    pub exit_code: Option<i32>,
    pub cwd: Option<PathBuf>,
    /// Whether the shell left processes behind.
    pub has_survivors: bool,
    /// The first reason for which it was ended from outside.
    pub cut_short: Option<Ending>,
    /// No process is left.
    pub is_gone: bool,
}

impl State {
    fn ending(&self) -> Option<Ending> {
        self.cut_short.clone().or(self.exit_code.map(Ending::Exited))
    }
}

pub(super) struct Running {
    command: String,
    /// Closing it tells the attendant to end the command.
    keep_going: Mutex<Option<PipeWriter>>,
    state: watch::Sender<State>,
    views: Mutex<Views>,
}

impl Running {
    /// Also returns a pipe that reaches its end when the command is to be stopped.
    pub(super) fn new(command: String) -> io::Result<(Arc<Self>, PipeReader)> {
        let (stop, keep_going) = io::pipe()?;
        let (state, views) = Default::default();
        let keep_going = Mutex::new(Some(keep_going));
        Ok((Arc::new(Self { command, keep_going, state, views }), stop))
    }

    pub(super) fn state(&self) -> State {
        self.state.borrow().clone()
    }

    pub(super) fn update(&self, change: impl FnOnce(&mut State)) {
        self.state.send_modify(change);
    }

    pub(super) fn views(&self) -> MutexGuard<'_, Views> {
        lock(&self.views)
    }

    pub(super) fn stop(&self, reason: Ending) {
        self.update(|state| {
            if !state.is_gone {
                state.cut_short.get_or_insert(reason);
            }
        });
        lock(&self.keep_going).take();
    }

    pub(super) fn mark_gone(&self) {
        lock(&self.keep_going).take();
        self.update(|state| state.is_gone = true);
    }

    pub(super) async fn until_gone(&self) {
        // It fails only without a sender, and `self` holds that.
        let _ = self.state.subscribe().wait_for(|state| state.is_gone).await;
    }

    /// The state is read first, so the output is never older than the ending beside it.
    pub(super) fn look(&self, id: u64) -> Outcome {
        let state = self.state();
        let (ending, job) = (state.ending(), (!state.is_gone).then_some(id));
        Outcome { output: self.views().take_unread(), ending, cwd: state.cwd, job }
    }
}

#[derive(Default)]
pub(crate) struct Registry(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    /// Holds at least every command that is not gone.
    started: Vec<Arc<Running>>,
    jobs: BTreeMap<u64, Arc<Running>>,
}

impl Registry {
    pub(super) fn add(&self, running: Arc<Running>) {
        let mut entries = lock(&self.0);
        entries.started.retain(|earlier| !earlier.state().is_gone);
        entries.started.push(running);
    }

    pub(super) fn alive(&self) -> Vec<Arc<Running>> {
        lock(&self.0).started.iter().filter(|running| !running.state().is_gone).cloned().collect()
    }

    /// The outcome of a call that waits no longer. If any process lives on, it becomes a job.
    pub(super) fn settle(&self, running: &Arc<Running>) -> Outcome {
        let jobs = &mut lock(&self.0).jobs;
        let id = jobs.last_key_value().map_or(1, |(last, _)| last + 1);
        let outcome = running.look(id);
        if outcome.job.is_some() {
            let ended = jobs.iter().rev().filter(|(_, job)| job.state().is_gone);
            for old in ended.skip(ENDED_JOBS_KEPT).map(|(id, _)| *id).collect::<Vec<_>>() {
                jobs.remove(&old);
            }
            jobs.insert(id, running.clone());
        }
        outcome
    }

    pub(super) fn job(&self, id: u64) -> Option<Arc<Running>> {
        lock(&self.0).jobs.get(&id).cloned()
    }

    pub(super) fn summaries(&self) -> Vec<JobSummary> {
        let summary = |(id, job): (&u64, &Arc<Running>)| {
            let state = job.state();
            let ending = state.ending().filter(|_| state.is_gone);
            JobSummary { id: *id, command: job.command.clone(), ending }
        };
        lock(&self.0).jobs.iter().map(summary).collect()
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        for running in self.alive() {
            running.stop(Ending::Stopped);
        }
    }
}
