//! What should be under way. The runtime starts what is missing and cancels what is not named.

use reins_protocol::{CallId, ModelId, RunId};

use super::Space;
use super::run::{Phase, Stage};
use super::state::Provision;

/// `since` tells one attempt from the next, so that a late report is never taken for a new one.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Job {
    Provision { since: u64 },
    Ask { run: RunId, model: ModelId, since: u64 },
    Judge { run: RunId, call: CallId },
    Execute { run: RunId, call: CallId },
    Publish { run: RunId },
}

impl Space {
    pub fn next(&self) -> Vec<Job> {
        let mut jobs = Vec::new();
        if let Provision::Underway { since } = self.provision {
            jobs.push(Job::Provision { since });
        }
        jobs.extend(self.unpublished.map(|run| Job::Publish { run }));
        for live in self.live_runs() {
            let run = live.id;
            if let Phase::Asking { model, since, .. } = &live.phase {
                jobs.push(Job::Ask { run, model: model.clone(), since: *since });
            }
            for due in live.due_calls() {
                let call = due.call.id.clone();
                match due.stage {
                    Stage::Unjudged => jobs.push(Job::Judge { run, call }),
                    Stage::Started { .. } => jobs.push(Job::Execute { run, call }),
                    Stage::Carded(_) | Stage::Settled | Stage::Finished(_) => {}
                }
            }
        }
        jobs
    }
}
