//! The defaults, the user's settings and the policies that tighten them, merged into one.

use reins_protocol::{Action, Label, Mode, Problem, SafetySettings, Tier};

use crate::text::{base_name, sequence, wildcard};
use crate::{OrgPolicy, describe};

#[derive(Debug, Clone, Default)]
pub struct Policy {
    settings: SafetySettings,
    /// Each with the reason to give where it has none of its own.
    limits: Vec<(OrgPolicy, &'static str)>,
}

impl Policy {
    pub fn new(settings: SafetySettings) -> Self {
        Self { settings, limits: Vec::new() }
    }

    #[must_use]
    pub fn with_organisation(mut self, policy: OrgPolicy) -> Self {
        self.limits.push((policy, "Forbidden by your organisation"));
        self
    }

    /// Adds a repo's own config, which has the same form and the same one-way effect.
    #[must_use]
    pub fn with_repo(mut self, policy: OrgPolicy) -> Self {
        self.limits.push((policy, "Forbidden by this repo's config"));
        self
    }

    /// Refuses settings that could not take effect as written.
    pub fn validate(settings: &SafetySettings) -> Result<(), Problem> {
        let refuse = |message: &str, hint: &str| Err(Problem::new(message).hint(hint));
        let blank = |text: &String| text.trim().is_empty();
        if settings.tiers.get(&Action::ReinsTamper).is_some_and(|tier| *tier != Tier::Forbidden) {
            refuse("`reins.tamper` is always forbidden.", "Leave its tier as it is.")
        } else if !matches!(settings.new_space_mode, Mode::Auto | Mode::Full) {
            refuse("New spaces cannot open in that mode.", "Choose Auto or Full.")
        } else if settings.rules.iter().any(|rule| blank(&rule.pattern)) {
            refuse("A command rule has no pattern.", "Write one such as `terraform apply *`.")
        } else if settings.protected_branches.iter().chain(settings.labels.keys()).any(blank) {
            refuse("A protected branch or a label has no name.", "Name it, or remove it.")
        } else {
            Ok(())
        }
    }

    pub fn settings(&self) -> &SafetySettings {
        &self.settings
    }

    /// The tier that an action stands on.
    pub fn tier(&self, action: Action) -> Tier {
        let chosen = self.settings.tiers.get(&action).copied();
        chosen.unwrap_or(describe(action).default_tier).max(self.minimum(action))
    }

    /// The tier below which the user cannot move an action.
    pub fn minimum(&self, action: Action) -> Tier {
        let fixed = if action == Action::ReinsTamper { Tier::Forbidden } else { Tier::Free };
        self.limits().filter_map(|limit| limit.tiers.get(&action).copied()).fold(fixed, Tier::max)
    }

    /// Why a mode cannot be used, if it cannot.
    pub fn forbids(&self, mode: Mode) -> Option<&str> {
        self.limits.iter().find_map(|(limit, fallback)| {
            let needs_sandbox = limit.require_sandbox && mode == Mode::Unrestricted;
            (limit.forbid_modes.contains(&mode) || needs_sandbox)
                .then(|| limit.reason.as_deref().unwrap_or(fallback))
        })
    }

    pub fn requires_sandbox(&self) -> bool {
        self.limits().any(|limit| limit.require_sandbox)
    }

    pub fn new_space_mode(&self) -> Mode {
        match self.settings.new_space_mode {
            Mode::Full => self.effective_mode(Mode::Full),
            _ => Mode::Auto,
        }
    }

    /// The mode in force in a space that has `mode` stored: Auto if that one is forbidden.
    pub fn effective_mode(&self, mode: Mode) -> Mode {
        if self.forbids(mode).is_some() { Mode::Auto } else { mode }
    }

    /// The user's protected branches, then those that the user cannot remove.
    pub fn protected_branches(&self) -> impl Iterator<Item = &str> {
        let imposed = self.limits().flat_map(|limit| &limit.protected_branches);
        self.settings.protected_branches.iter().chain(imposed).map(String::as_str)
    }

    pub fn is_protected(&self, branch: &str) -> bool {
        self.protected_branches().any(|pattern| wildcard(pattern, branch))
    }

    /// The label that the user gave a name. An exact name beats patterns; of those, the strictest wins.
    pub fn label(&self, name: &str) -> Option<Label> {
        let labels = &self.settings.labels;
        labels.get(name).copied().or_else(|| {
            let matches =
                |pattern: &str| wildcard(&pattern.to_ascii_lowercase(), &name.to_ascii_lowercase());
            labels.iter().filter(|(pattern, _)| matches(pattern)).map(|(_, label)| *label).max()
        })
    }

    /// The strictest of the user's rules that match one simple command, with its pattern.
    pub(crate) fn rule_for(&self, words: &[&str]) -> Option<(Tier, &str)> {
        let mut by_name = words.to_vec();
        *by_name.first_mut()? = base_name(words[0]);
        let matching = self.settings.rules.iter().filter(|rule| {
            let pattern: Vec<&str> = rule.pattern.split_whitespace().collect();
            let matches = |words: &[&str]| {
                sequence(&pattern, words, |word| *word == "*", |word, found| wildcard(word, found))
            };
            // A rule that frees `gh` must not free a script named `./gh`.
            matches(words) || (rule.tier > Tier::Free && matches(&by_name))
        });
        matching.map(|rule| (rule.tier, rule.pattern.as_str())).max()
    }

    fn limits(&self) -> impl Iterator<Item = &OrgPolicy> {
        self.limits.iter().map(|(limit, _)| limit)
    }
}
