//! Moves each hook to a folder beside `hooks`, and leaves a relay that calls it only inside.
//!
//! Setting `core.hooksPath` inside would be simpler, but then `pre-commit install` refuses to run.

use std::ffi::OsStr;
use std::path::Path;

use reins_protocol::Problem;
use rustix::fs::{FileType, Mode};

use super::Sweeper;
use crate::files::read_regular;
use crate::folder::Folder;

/// Set for commands inside.
pub(crate) const HOOKS_SWITCH: &str = "REINS_GIT_HOOKS";

/// As deep as `hooks`, so that a relative symlink leads where it did.
const INSIDE_FOLDER: &str = "inside-hooks";

const RELAY: &str = r#"#!/bin/sh
# Reins keeps this hook in ../inside-hooks, and runs it only in its sandbox.
hook="${0%/hooks/*}/inside-hooks/${0##*/}"
if [ -n "$REINS_GIT_HOOKS" ] && [ -x "$hook" ]; then exec "$hook" "$@"; fi
"#;

const LARGEST_TRUSTED: u64 = 4096;

impl Sweeper<'_> {
    pub(super) fn hooks(&mut self, git_dir: &Folder) -> Result<(), Problem> {
        let Some(hooks) = git_dir.inner("hooks") else { return Ok(()) };
        let mut entries = hooks.entries()?;
        entries.retain(|(name, _)| !name.as_encoded_bytes().ends_with(b".sample"));
        let (foreign, others): (Vec<_>, Vec<_>) = entries.iter().partition(|(name, kind)| {
            let can_run = || hooks.stat(name).is_some_and(|stat| stat.st_mode & 0o111 != 0);
            *kind != FileType::Directory && can_run() && !self.is_trusted(&hooks, name)
        });
        if foreign.is_empty() {
            return Ok(());
        }
        if git_dir.kind(INSIDE_FOLDER).is_some_and(|kind| kind != FileType::Directory) {
            self.stow(git_dir, INSIDE_FOLDER.as_ref())?;
        }
        let inside = git_dir.make(INSIDE_FOLDER)?;
        for (name, _) in &foreign {
            if inside.stat(name).is_some() {
                self.stow(&inside, name)?;
            }
            hooks.move_to(name, &inside)?;
            hooks.write(name, RELAY.as_bytes(), Mode::from_raw_mode(0o755))?;
        }
        // A hook may read files beside itself.
        for (name, _) in others {
            if hooks.read(name, LARGEST_TRUSTED).as_deref() != Some(RELAY.as_bytes()) {
                inside.link(name, &Path::new("../hooks").join(name))?;
            }
        }
        let (from, to) = (self.shown(&hooks.path), self.shown(&inside.path));
        self.notes.push(format!(
            "Reins moved the new hooks in `{from}` to `{to}`. They still run in the sandbox, and \
             never outside it."
        ));
        Ok(())
    }

    /// A relay, or what the user's own git-lfs installs.
    fn is_trusted(&self, hooks: &Folder, name: &OsStr) -> bool {
        hooks.read(name, LARGEST_TRUSTED).is_some_and(|content| {
            content == RELAY.as_bytes()
                || read_regular(&self.places.hooks.join(name), LARGEST_TRUSTED).is_some_and(
                    |known| {
                        known == content && String::from_utf8_lossy(&known).contains("git lfs ")
                    },
                )
        })
    }
}
