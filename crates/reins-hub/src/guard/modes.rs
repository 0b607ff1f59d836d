//! The items of the mode menu.

use reins_protocol::{Mode, ModeOffer};

use super::Rules;

pub fn offers(rules: &Rules) -> Vec<ModeOffer> {
    let offer = |mode: Mode, description: &str, warning: Option<&str>| ModeOffer {
        mode,
        description: description.to_owned(),
        forbidden: rules.policy.forbids(mode).map(str::to_owned),
        warning: warning.map(str::to_owned),
    };
    let full_warning = "In Full the agent pushes to protected branches, uses sudo, discards work, \
        changes this machine and dev or stage systems, and reaches any host, all without asking.";
    let unrestricted_warning = "In Unrestricted, commands run with your rights, no sandbox and an \
        open network. A script can read your keys or delete your files, and Reins cannot see it.";
    vec![
        offer(
            Mode::Auto,
            "Asks before it leaves the sandbox, reaches a new host, discards work or pushes to a \
             protected branch.",
            None,
        ),
        offer(
            Mode::Plan,
            "Changes no files. Asks before any command that is not known to be read-only.",
            None,
        ),
        offer(
            Mode::Full,
            "Asks only about what is hard to undo: production, databases, money, publishing, \
             secrets, deleting outside.",
            Some(full_warning).filter(|_| rules.safeguards.warn_before_full),
        ),
        offer(
            Mode::Unrestricted,
            "No sandbox. Asks only about secrets, skills and wiping a disk.",
            Some(unrestricted_warning),
        ),
    ]
}
