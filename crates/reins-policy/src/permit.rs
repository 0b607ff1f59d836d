//! The value that the executor demands, and that only this gate makes.

use std::path::PathBuf;

use reins_protocol::Operation;

use crate::{Boundary, Verdict, judge};

/// Who has agreed to an operation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Clearance {
    /// Nobody was asked.
    Unasked,
    /// The user approved its card, or wrote the command themselves.
    User,
}

/// Where a command runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Place {
    #[default]
    Inside,
    /// Inside, with the worktrees read-only.
    ReadOnly,
    Outside,
}

/// How an operation is to be carried out.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Terms {
    pub place: Place,
    /// The programs on the line that may be plain read-only queries, to run outside by themselves.
    pub queries: Vec<String>,
    /// The user approved showing secrets, so the output is not masked.
    pub reveals_secrets: bool,
    /// Names the tool call when the sandbox asks about something that its command does.
    pub origin: String,
    /// The folder that a search from above it must not enter.
    pub closed: PathBuf,
}

/// Leave to carry out one operation. The executor takes the command, path or address from here.
#[derive(Debug)]
pub struct Permit {
    operation: Operation,
    terms: Terms,
}

impl Permit {
    /// Judges `operation` as things stand now. The error is the reason that it may not run.
    pub fn issue(
        operation: Operation,
        clearance: Clearance,
        boundary: &Boundary,
    ) -> Result<Self, String> {
        match (judge(&operation, boundary), clearance) {
            (Verdict::Run, _) | (Verdict::Ask { .. }, Clearance::User) => Ok(Self {
                operation,
                terms: Terms { closed: boundary.reins_home.clone(), ..Terms::default() },
            }),
            (Verdict::Ask { reason } | Verdict::Refuse { reason }, _) => Err(reason),
        }
    }

    pub fn operation(&self) -> &Operation {
        &self.operation
    }

    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    /// For the executor's own tests. The product is built without it.
    #[cfg(feature = "testing")]
    pub fn unjudged(operation: Operation, terms: Terms) -> Self {
        Self { operation, terms }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn approval_lifts_a_question_but_not_a_refusal() {
        let boundary = Boundary { reins_home: "/data".into(), ..Boundary::default() };
        let issue = |path: &str, clearance| {
            Permit::issue(Operation::Write { path: path.into() }, clearance, &boundary).is_ok()
        };
        assert!(!issue("/tmp/file", Clearance::Unasked));
        assert!(issue("/tmp/file", Clearance::User));
        assert!(!issue("/data/token", Clearance::User));
    }
}
