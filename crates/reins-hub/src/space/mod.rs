//! A space as a value. Nothing here reads a clock, the network or the disk.
//!
//! - `state` folds events into a [`Space`].
//! - `decide` turns an [`Input`] into events.
//! - `advance` adds the events that need no input, such as starting the next step.
//! - `next` names the [`Job`]s that should be under way.
//!
//! A run is therefore state and not a call stack: a restart folds the same log and goes on.

mod advance;
mod approvals;
mod cards;
mod decide;
mod mode;
mod next;
mod run;
mod state;
mod summary;
#[cfg(test)]
mod tests;

pub use approvals::{Approvals, Origin, operation_of};
pub use cards::{describe, final_ruling};
pub use decide::{Input, Judgement, posted};
pub use mode::{check_mode, ends_processes};
pub use next::Job;
use reins_protocol::{Entry, Event, ModeOffer, ModelId, Timestamp};
pub use run::Stage;
pub use state::{Item, Space};

use crate::Error;

/// What a decision may know of the world outside its space.
#[derive(Debug, Clone)]
pub struct Context {
    pub now: Timestamp,
    pub default_model: Option<ModelId>,
    pub modes: Vec<ModeOffer>,
    /// When the app's last window closed; `None` while one is open.
    pub unwatched_since: Option<Timestamp>,
}

impl Space {
    /// Takes one input and returns the entries that it added. A refusal changes nothing.
    pub fn handle(&mut self, input: Input, context: &Context) -> Result<Vec<Entry>, Error> {
        let mut entries = Vec::new();
        for event in decide::decide(self, input, context)? {
            entries.push(self.append(event, context.now));
        }
        while let Some(event) = advance::advance(self, context) {
            entries.push(self.append(event, context.now));
        }
        Ok(entries)
    }

    pub fn append(&mut self, event: Event, at: Timestamp) -> Entry {
        let entry = Entry { seq: self.seq + 1, at, event };
        self.apply(&entry);
        entry
    }
}
