//! Keeps what an agent wrote for git out of the view of git outside the sandbox.

use crate::{Git, Site};

/// Returns notes for the agent on what was set aside.
pub fn sweep(_git: &Git, _site: &Site) -> Vec<String> {
    Vec::new()
}
