//! A space's row in the list of spaces.

use reins_protocol::{Outcome, Problem, SpaceSummary, Status};

use super::Space;
use super::run::Phase;
use super::state::Provision;

impl Space {
    pub fn summary(&self) -> SpaceSummary {
        let (status, problem) = self.status();
        SpaceSummary {
            id: self.id.clone(),
            name: self.name.clone(),
            branch: self.branch(),
            status,
            mode: self.mode,
            problem,
            worktrees: self.worktrees.clone(),
            paths: self.paths(),
            model: self.model.clone(),
            usage: self.usage,
            created_at: self.created_at,
            updated_at: self.updated_at,
            seq: self.seq,
        }
    }

    fn status(&self) -> (Status, Option<Problem>) {
        match (&self.provision, self.last_run().map(|run| &run.phase)) {
            _ if self.cards().next().is_some() => (Status::Waiting, None),
            (Provision::Underway { .. }, _) => (Status::Provisioning, None),
            (Provision::Failed(problem), _) => (Status::ProvisionFailed, Some(problem.clone())),

            _ if !self.next().is_empty() => (Status::Working, None),
            (_, Some(Phase::Paused(problem))) => (Status::Paused, Some(problem.clone())),
            _ if !self.held.is_empty() => {
                let problem = Problem::new("No model is set, so the message is held.").hint(
                    "Run `reins` and set one up in the browser. The message is sent as soon as one works.",
                );
                (Status::NeedsModel, Some(problem))
            }
            (_, Some(Phase::Ended(Outcome::Failed, problem))) => (Status::Failed, problem.clone()),
            (_, Some(Phase::Ended(Outcome::Stopped, _))) => (Status::Stopped, None),
            _ => (Status::Idle, None),
        }
    }
}
