//! What the classifier asks about a repo. `None` means that it cannot be known.

use std::path::Path;

use crate::Git;

/// The branch that `folder` is on, and the one that a bare `git push` would move.
pub fn current_branch(_git: &Git, _folder: &Path) -> Option<(String, Option<String>)> {
    None
}

pub fn has_tag(_git: &Git, _folder: &Path, _name: &str) -> Option<bool> {
    None
}

/// Whether deleting `path`, in the user's own checkout, loses no work.
pub fn can_restore(_git: &Git, _path: &Path) -> Option<bool> {
    None
}
