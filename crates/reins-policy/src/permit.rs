//! The value that the executor demands, and that only this gate makes.

use std::path::{Path, PathBuf};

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

/// Leave to carry out one operation. The executor takes the command, path or address from here.
#[derive(Debug)]
pub struct Permit {
    operation: Operation,
    closed: PathBuf,
}

impl Permit {
    /// Judges `operation` as things stand now. The error is the reason that it may not run.
    pub fn issue(
        operation: Operation,
        clearance: Clearance,
        boundary: &Boundary,
    ) -> Result<Self, String> {
        match (judge(&operation, boundary), clearance) {
            (Verdict::Run, _) | (Verdict::Ask { .. }, Clearance::User) => {
                Ok(Self { operation, closed: boundary.reins_home.clone() })
            }
            (Verdict::Ask { reason } | Verdict::Refuse { reason }, _) => Err(reason),
        }
    }

    pub fn operation(&self) -> &Operation {
        &self.operation
    }

    /// The folder that a search from above it must not enter.
    pub fn closed(&self) -> &Path {
        &self.closed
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
