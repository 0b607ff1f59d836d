//! The state of one classification: what has been found so far, and where the line has got to.

use std::cmp::Reverse;
use std::collections::HashSet;

use reins_protocol::{Action, Finding, Tier};

use crate::assessment::Kind;
use crate::shell::{Scope, Word};
use crate::text::{among, base_name, brief};
use crate::{Assessment, Context, describe};

/// Where the command being read runs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Site {
    Here,
    Container,
    /// Another machine, or a cluster, by the names that it goes by.
    Remote(Vec<String>),
}

/// A finding, with the simple command that it belongs to, which is what a user's rule applies to.
pub struct Owned {
    pub finding: Finding,
    owner: usize,
}

/// The simple command being read.
#[derive(Default)]
pub struct Current {
    id: usize,
    pub program: String,
    /// Its first words, for reasons.
    pub summary: String,
    /// Whether it is named by a path that is not a system folder, or has a variable set for it.
    pub tampered: bool,
}

pub struct Reader<'a> {
    pub context: &'a Context<'a>,
    pub scope: Scope,
    pub site: Site,
    pub current: Current,
    pub findings: Vec<Owned>,
    pub depth: usize,
    /// Counts the things done on another host that no plain query does.
    pub remote_doubts: usize,
    /// How much more text may be read. Loops, functions and variables can multiply a short line.
    fuel: usize,
    commands: usize,
    assessment: Assessment,
    needs_outside: Vec<Owned>,
    others_outside: Vec<Owned>,
}

impl<'a> Reader<'a> {
    pub fn new(context: &'a Context<'a>, kind: Kind, length: usize) -> Self {
        Self {
            context,
            scope: Scope::new(context.cwd.clone()),
            site: Site::Here,
            current: Current::default(),
            findings: Vec::new(),
            depth: 0,
            remote_doubts: 0,
            fuel: (1 << 20) + 32 * length,
            commands: 0,
            assessment: Assessment { kind, read_only: true, ..Assessment::default() },
            needs_outside: Vec::new(),
            others_outside: Vec::new(),
        }
    }

    pub fn found(&mut self, action: Action, reason: String, target: Option<&str>) {
        use Action::{Build, Edit, FilesWriteOutside, Git, GitDiscard, RemoteChange, SystemChange};
        let changes =
            matches!(action, Build | Edit | Git | GitDiscard | FilesWriteOutside | SystemChange);
        if let Site::Remote(names) = &self.site
            && changes
        {
            let names = names.clone();
            self.change_remote(RemoteChange, &names, &[]);
        }
        if !matches!(action, Action::Read | Action::Secrets | Action::AppsData | Action::Sudo) {
            self.changes_something();
        }
        let finding = self.own(action, reason, target);
        self.findings.push(finding);
    }

    /// Reports an action of the current program, in general words.
    pub fn does(&mut self, action: Action) {
        let program = self.current.program.clone();
        self.does_to(action, &program);
    }

    pub fn does_to(&mut self, action: Action, target: &str) {
        let reason = format!("{} ({})", describe(action).does, self.current.summary);
        self.found(action, reason, Some(target));
    }

    pub fn changes_something(&mut self) {
        self.assessment.read_only = false;
    }

    /// The current program runs code that is not on the line, which only the sandbox holds.
    pub fn runs_unread(&mut self) {
        self.changes_something();
        if self.site == Site::Here && self.assessment.unread.is_none() {
            let what = if self.current.id == 0 { "the line" } else { &self.current.summary };
            let reason = format!("Runs code outside the sandbox that Reins cannot read ({what})");
            self.assessment.unread =
                Some(self.own(Action::SandboxLeaveUnread, reason, None).finding);
        }
    }

    /// Ordinary work on the project, by code that is not on the line.
    pub fn builds(&mut self) {
        self.does(Action::Build);
        self.runs_unread();
    }

    /// Code that nobody can have read. No grant covers it, since it differs each time.
    pub fn unreadable(&mut self, reason: String) {
        self.found(Action::CodeUnread, reason, None);
        self.runs_unread();
    }

    /// The current program needs the user's credentials or rights.
    pub fn leaves(&mut self) {
        self.remote_doubts += usize::from(self.site != Site::Here);
        if self.site == Site::Here && self.assessment.kind == Kind::Command {
            let finding = self.leave_finding("with your credentials and rights");
            self.needs_outside.push(finding);
        }
    }

    /// The current program only reads, with the user's credentials.
    pub fn queries(&mut self, plain: bool) {
        self.does(Action::Read);
        if !plain || self.current.tampered || self.scope.changes_programs() {
            self.leaves();
        } else if self.site == Site::Here
            && !self.assessment.queries.contains(&self.current.program)
        {
            self.assessment.queries.push(self.current.program.clone());
        }
    }

    pub fn refuse(&mut self, reason: String) {
        self.assessment.refusal.get_or_insert(reason);
    }

    pub fn past_limit(&mut self, how: &str) {
        self.unreadable(format!("The command {how}, so it cannot be read"));
        self.refuse(format!("The command {how}, which is the limit. Split it, or write a script."));
        // It will not run, so a little more is read for the report and no more.
        self.fuel = self.fuel.min(1 << 17);
    }

    /// Accounts for `amount` of work, and says whether it may be done.
    pub fn spend(&mut self, amount: usize) -> bool {
        if self.fuel > 0 && amount >= self.fuel {
            self.past_limit("expands to more than 1 MB and 32 times its own length");
        }
        self.fuel = self.fuel.saturating_sub(amount);
        self.fuel > 0
    }

    /// Reads one simple command with `read`, then applies the user's rules to what that found.
    pub fn as_command<T>(&mut self, words: &[Word], read: impl FnOnce(&mut Self) -> T) -> T {
        let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
        self.commands += 1;
        let current = Current {
            id: self.commands,
            program: base_name(texts[0]).to_ascii_lowercase(),
            summary: summary(&texts),
            tampered: self.current.tampered,
        };
        let outer = std::mem::replace(&mut self.current, current);
        let starts = [self.findings.len(), self.needs_outside.len(), self.others_outside.len()];
        let result = read(self);
        if self.site == Site::Here && self.needs_outside.len() == starts[1] {
            let finding = self.leave_finding("where nothing confines it");
            self.others_outside.push(finding);
        }
        if let Some((tier, pattern)) = self.context.policy.rule_for(&texts) {
            self.apply_rule(tier, pattern, words.iter().all(|word| !word.unknown), starts);
        }
        self.current = outer;
        result
    }

    /// A rule raises a command freely. It lowers only the command's own findings, so not those of
    /// a wrapper, an inner command or a redirect; and never one that is critical, or below a
    /// minimum, or where a word is unknown.
    fn apply_rule(&mut self, tier: Tier, pattern: &str, may_lower: bool, starts: [usize; 3]) {
        let (id, policy) = (self.current.id, self.context.policy);
        let lists = [&mut self.findings, &mut self.needs_outside, &mut self.others_outside];
        let all =
            lists.into_iter().zip(starts).flat_map(|(list, start)| list.iter_mut().skip(start));
        for Owned { finding, .. } in all.filter(|owned| owned.owner == id && may_lower) {
            let fixed = finding.tier.max(describe(finding.action).default_tier) >= Tier::Critical;
            if !fixed && finding.action != Action::CodeUnread {
                finding.tier = finding.tier.min(tier).max(policy.minimum(finding.action));
            }
        }
        if tier > Tier::Free {
            let own = self.findings.iter().skip(starts[0]).filter(|owned| owned.owner == id);
            let main = own.max_by_key(|owned| owned.finding.tier);
            let action = main.map_or(Action::Build, |owned| owned.finding.action);
            let reason =
                format!("Matches your rule `{}` ({})", brief(pattern), self.current.summary);
            let finding = Finding { action, tier, reason, target: Some(pattern.to_owned()) };
            self.findings.push(Owned { finding, owner: 0 });
        }
    }

    fn leave_finding(&self, why: &str) -> Owned {
        let program = if self.current.id == 0 { "the shell" } else { &self.current.program };
        let reason = format!("Runs {} outside the sandbox, {why}", brief(program));
        self.own(Action::SandboxLeave, reason, Some(program))
    }

    fn own(&self, action: Action, reason: String, target: Option<&str>) -> Owned {
        let tier = self.context.policy.tier(action);
        let finding = Finding { action, tier, reason, target: target.map(str::to_owned) };
        Owned { finding, owner: self.current.id }
    }

    pub fn finish(mut self) -> Assessment {
        if self.findings.is_empty() {
            self.found(Action::Read, "Changes nothing".to_owned(), None);
        }
        if self.assessment.kind == Kind::Command && self.others_outside.is_empty() {
            let finding = self.leave_finding("where nothing confines it");
            self.others_outside.extend(self.needs_outside.is_empty().then_some(finding));
        }
        Assessment {
            findings: distinct(self.findings),
            needs_outside: distinct(self.needs_outside),
            others_outside: distinct(self.others_outside),
            ..self.assessment
        }
    }
}

/// The findings without repeats, the most dangerous first. Of the free ones, one for each action.
fn distinct(owned: Vec<Owned>) -> Vec<Finding> {
    let mut findings: Vec<Finding> = owned.into_iter().map(|owned| owned.finding).collect();
    let mut seen = HashSet::new();
    findings.retain(|finding| {
        let detail =
            (finding.tier > Tier::Free).then(|| (finding.target.clone(), finding.reason.clone()));
        seen.insert((finding.action, finding.tier, detail))
    });
    findings.sort_by_key(|finding| Reverse((finding.tier, finding.action)));
    findings
}

/// A program with the subcommands and names that follow it. Flags, what may be their values and
/// words of any other shape are left out: they may be secret.
fn summary(words: &[&str]) -> String {
    let is_name = |word: &str| {
        (1..40).contains(&word.len())
            && !word.starts_with('-')
            && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_:./".contains(&byte))
    };
    let is_switch = |flag: &str| {
        flag.contains('=')
            || among(flag, "-- -f -g -y -q -r -d -rf --force --yes --global --recursive")
    };
    let is_named = |pair: &&[&str]| {
        is_name(pair[1])
            && (!pair[0].starts_with('-') || is_switch(pair[0]) || pair[1].starts_with("/dev/"))
    };
    let names = words.windows(2).take(12).filter(is_named).take(4);
    names.fold(brief(words[0]), |summary, pair| summary + " " + pair[1])
}
