//! Starts a job, and sees that it always reports, even if it panics.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use reins_protocol::{Channel, Piece, Problem, RunId, ToolResult, ToolStatus};
use reins_sandbox::Executor;
use tokio::task::JoinHandle;

use super::grounds::Grounds;
use super::{Mail, Mailbox, ask, gate, provision};

use crate::space::{Input, Job, Space};

/// What a job has to work with.
#[derive(Clone)]
pub struct Worker {
    pub grounds: Arc<Grounds>,
    pub executor: Arc<Executor>,
    job: Job,
    mailbox: Mailbox,
}

impl Worker {
    pub fn report(&self, input: Input) {
        drop(self.mailbox.send(Mail::Report { job: self.job.clone(), input }));
    }

    pub fn stream(&self, run: RunId, channel: Channel, text: String) {
        let piece = Piece { channel, text };
        drop(self.mailbox.send(Mail::Piece { job: self.job.clone(), run, piece }));
    }
}

pub fn spawn(
    job: Job,
    space: &Space,
    grounds: Arc<Grounds>,
    executor: Arc<Executor>,
    mailbox: Mailbox,
) -> JoinHandle<()> {
    let hub = &grounds.hub;
    let mut secrets = hub.settings.models().secrets();
    secrets.push(hub.config.token.clone());
    executor.set_secrets(secrets);
    let worker = Worker { grounds, executor, job: job.clone(), mailbox };
    let own = worker.clone();
    let work = match job.clone() {
        Job::Provision { .. } => Some(provision::provision(own, space).boxed()),
        Job::Publish { run } => Some(provision::publish(own, run).boxed()),
        Job::Ask { run, model, .. } => ask::ask(own, space, run, model).map(FutureExt::boxed),
        Job::Judge { run, call } => gate::judge(own, space, run, &call).map(FutureExt::boxed),
        Job::Execute { run, call } => gate::execute(own, space, run, &call).map(FutureExt::boxed),
    };
    tokio::spawn(async move {
        let input = match work {
            Some(work) => AssertUnwindSafe(work).catch_unwind().await.ok(),
            None => None,
        };
        worker.report(input.unwrap_or_else(|| crashed(job)));
    })
}

fn crashed(job: Job) -> Input {
    let problem = Problem::new("Reins hit a fault of its own.")
        .hint("Try again. `server.log` in `REINS_HOME` has the details for a bug report.");
    match job {
        Job::Provision { .. } => Input::Provisioned(Err(problem)),
        Job::Publish { run } => Input::Published { run, repos: Vec::new() },
        Job::Ask { run, .. } => Input::Replied { run, reply: Err(problem) },
        Job::Judge { run, call } => Input::Judged { run, call, judgement: Err(problem.message) },
        Job::Execute { run, call } => {
            let (status, text) = (ToolStatus::Interrupted, problem.message);
            Input::Executed {
                run,
                call,
                result: ToolResult { status, text, ..ToolResult::default() },
            }
        }
    }
}
