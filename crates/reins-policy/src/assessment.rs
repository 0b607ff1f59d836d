//! What an operation would do, before any mode is applied.

use reins_protocol::{Finding, Tier};

/// Where a command has to run when there is a sandbox.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    Inside,
    /// Inside, but for the programs in [`Assessment::queries`], which need no card.
    Query,
    /// Outside, as `sandbox.leave`.
    Leave,
    /// Outside, with code that cannot be read: `sandbox.leave_unread`.
    LeaveUnread,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Assessment {
    /// Its own effects, the most dangerous first. The `sandbox.*` actions are not among them.
    pub findings: Vec<Finding>,
    /// Whether it is known to change nothing.
    pub read_only: bool,
    /// The programs that make a plain read-only query with the user's credentials.
    pub queries: Vec<String>,
    /// Why no mode runs it, whatever its tier: it is past a limit, or writes the user's checkout.
    pub refusal: Option<String>,
    pub(crate) kind: Kind,
    /// A `sandbox.leave` for each program that needs the user's credentials or rights.
    pub(crate) needs_outside: Vec<Finding>,
    /// A `sandbox.leave` for each other program, which counts if the line is forced outside.
    pub(crate) others_outside: Vec<Finding>,
    /// The `sandbox.leave_unread` that it amounts to outside, if it runs code that cannot be read.
    pub(crate) unread: Option<Finding>,
    pub(crate) forced_outside: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    Command,
    FileWrite,
    #[default]
    Other,
}

impl Assessment {
    /// The highest tier among its own effects.
    pub fn tier(&self) -> Tier {
        self.findings.iter().map(|finding| finding.tier).max().unwrap_or(Tier::Free)
    }

    /// The same command, marked `unsandboxed` by the agent.
    #[must_use]
    pub fn unsandboxed(self) -> Self {
        Self { forced_outside: self.kind == Kind::Command, ..self }
    }

    pub fn placement(&self) -> Placement {
        let leaves = self.forced_outside || !self.needs_outside.is_empty();
        match (leaves, &self.unread) {
            (true, Some(_)) => Placement::LeaveUnread,
            (true, None) => Placement::Leave,
            (false, _) if self.queries.is_empty() => Placement::Inside,
            (false, _) => Placement::Query,
        }
    }

    /// The `sandbox.*` findings. `forced` says that the whole line runs outside, needed or not.
    pub(crate) fn leaving(&self, forced: bool) -> Vec<Finding> {
        let forced = forced || self.forced_outside;
        if !forced && self.needs_outside.is_empty() {
            return Vec::new();
        }
        let others = if forced { self.others_outside.as_slice() } else { &[] };
        self.unread.iter().chain(&self.needs_outside).chain(others).cloned().collect()
    }
}
