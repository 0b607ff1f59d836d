//! What Reins itself says to the model.
//!
//! The system prompt is made only of facts that are fixed for the life of a space, so that it stays
//! in the provider's cache. Whatever happens later is told in a note at the end of the history.

use std::path::PathBuf;

use reins_protocol::{Mode, Timestamp};

const RULES: &str = include_str!("prompt.md");

pub const STOPPED_NOTE: &str = "<reins>The user stopped the run here, and your background jobs \
    have ended. Don't take that work up again unless they ask.</reins>";
pub const CUT_OFF_NOTE: &str = "<reins>Your reply was cut off at the limit on output. Go on from \
    there, in smaller pieces.</reins>";
pub const UNATTENDED_NOTE: &str =
    "<reins>Nobody is watching, so a call that needs approval is denied.</reins>";
pub const ATTENDED_NOTE: &str = "<reins>The user is here now, and can approve calls.</reins>";
pub const RESUMED_NOTE: &str = "<reins>The user resumed the run. Go on with the task.</reins>";

/// What the model needs to know of a change of mode.
pub fn mode_note(old: Mode, new: Mode) -> Option<&'static str> {
    match (old, new) {
        (_, Mode::Plan) => Some(
            "<reins>The space is now in Plan: files cannot be changed, and background jobs have \
             ended. Research, then answer with a plan for the user to agree to.</reins>",
        ),
        (_, Mode::Unrestricted) => Some(
            "<reins>The space is now Unrestricted: commands run with the user's rights and no \
             sandbox, so take care.</reins>",
        ),
        (Mode::Plan, _) => Some("<reins>The space has left Plan: files can be changed.</reins>"),
        (Mode::Unrestricted, _) => Some(
            "<reins>Commands are in the sandbox again, and background jobs have ended.</reins>",
        ),
        (Mode::Auto | Mode::Full, Mode::Auto | Mode::Full) => None,
    }
}

/// `what` holds names that a command chose, so it is kept from closing the tag.
pub fn retry_note(what: &str) -> String {
    let what = what.replace(['<', '>'], "");
    format!(
        "<reins>The user approved “{what}” after its command had given up. You may try it once more.</reins>"
    )
}

pub struct PromptFacts {
    pub agent: String,
    pub repos: Vec<PromptRepo>,
    /// Where the agent starts.
    pub folder: PathBuf,
    pub branch: String,
    pub began_at: Timestamp,
}

pub struct PromptRepo {
    pub worktree: PathBuf,
    pub checkout: PathBuf,
}

pub fn system_prompt(facts: &PromptFacts) -> String {
    let began_at = jiff::Timestamp::from_millisecond(facts.began_at.cast_signed());
    let mut lines = vec![
        format!("You are @{}, a coding agent in Reins, working for a developer.\n", facts.agent),
        RULES.to_owned(),
        "# Where you are".to_owned(),
        format!(
            "The system is {}. This conversation began on {} (UTC). Your folder is {}; relative \
             paths start there.",
            std::env::consts::OS,
            began_at.unwrap_or_default().strftime("%Y-%m-%d"),
            facts.folder.display(),
        ),
    ];
    if facts.repos.is_empty() {
        lines.push("It began empty, and belongs to no repo.".to_owned());
    } else {
        lines.push(format!(
            "You work in a private git worktree of each repo, on the branch {}. Ignored files such \
             as installed dependencies may be missing. The user sees your changes without a \
             commit. Never touch their own checkout: when they name a path in it, use the same \
             path in the worktree.",
            facts.branch,
        ));
        lines.extend(facts.repos.iter().map(|repo| {
            format!("- {} is your copy of {}", repo.worktree.display(), repo.checkout.display())
        }));
    }
    if facts.repos.len() > 1 {
        lines.push(
            "Relative paths move to the worktree in which you last wrote or ran a command, so \
             prefer absolute ones."
                .to_owned(),
        );
    }
    lines.join("\n")
}
