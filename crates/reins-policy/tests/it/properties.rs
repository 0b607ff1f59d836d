//! What holds for every command. Seeded, so that each run tries the same cases.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use reins_policy::{OrgPolicy, Policy, Sandbox, check};
use reins_protocol::{Action, CommandRule, Mode, ModeVerdicts, SafetySettings, Tier};

use crate::examples;
use crate::support::{assess, context};

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn command() -> impl Strategy<Value = String> {
    select(examples::all().into_iter().map(|(_, command)| command).collect::<Vec<_>>())
}

/// `@` is the command as it is, and `%` the command in quotes.
const WRAPPERS: &[&str] = &[
    "true && @",
    "false || @",
    "ls; @",
    "@\nls",
    "{ @\n} | cat",
    "( @\n) &",
    "if true; then @\nfi",
    "for each in 1 2; do @\ndone",
    "go() { @\n}; go",
    "bash -c %",
    "sudo sh -c %",
    "eval %",
    "env A=1 timeout 5 bash -lc %",
    "echo % | sh",
    "echo \"$(sh -c %)\"",
    "nohup zsh -c % > log 2>&1",
    "find . -maxdepth 0 -exec true \\; && su -c %",
    "ls | xargs -I ITEM sh -c %",
    "docker exec web true; watch %",
];

const FRAGMENTS: &[&str] = &[
    " ",
    " ",
    " ",
    "\n",
    ";",
    "&&",
    "|",
    "&",
    "(",
    ")",
    "((",
    "))",
    "{",
    "}",
    "$(",
    "${",
    "$((",
    "$[",
    "`",
    "'",
    "\"",
    "\\",
    "$'",
    "$",
    "<<",
    "<<-",
    "<<<",
    "<(",
    ">",
    "2>&",
    "[[",
    "]]",
    "[",
    "]",
    "=~",
    "#",
    "~",
    "*",
    ",",
    "=",
    ":-",
    "%",
    "@",
    "!",
    "é",
    "日",
    "\0",
    "\t",
    "\r",
    "EOF",
    "''",
    "-",
    "--",
    "/",
    "..",
    "a",
    "1",
    "if ",
    "then ",
    "fi",
    "case ",
    " in ",
    "esac",
    ";;",
    "for ",
    "do ",
    "done",
    "function ",
    "coproc ",
    "time ",
    "-c ",
    "-e ",
    "-rf ",
    "-é",
    "rm ",
    "git ",
    "push ",
    "sudo ",
    "find ",
    "-exec ",
    "xargs ",
    "sed ",
    "awk ",
    "psql ",
    "python ",
    "curl ",
    "tar ",
    "ssh ",
    "eval ",
    "printf ",
    "docker ",
    "exec ",
];

fn limits() -> impl Strategy<Value = OrgPolicy> {
    let tiers = prop::collection::btree_map(select(Action::ALL), select(Tier::ALL), 0..20);
    let modes = prop::sample::subsequence(vec![Mode::Full, Mode::Unrestricted], 0..=2);
    (tiers, modes, any::<bool>(), select(vec!["*", "feature/*", "none"])).prop_map(
        |(tiers, forbid_modes, require_sandbox, branch)| OrgPolicy {
            tiers,
            forbid_modes,
            require_sandbox,
            protected_branches: vec![branch.to_owned()],
            reason: None,
        },
    )
}

fn settings() -> impl Strategy<Value = SafetySettings> {
    let tiers = prop::collection::btree_map(select(Action::ALL), select(Tier::ALL), 0..10);
    let rule = (select(vec!["*", "git *", "rm *"]), select(Tier::ALL))
        .prop_map(|(pattern, tier)| CommandRule { pattern: pattern.to_owned(), tier });
    (tiers, prop::collection::vec(rule, 0..2)).prop_map(|(tiers, rules)| SafetySettings {
        tiers,
        rules,
        ..SafetySettings::default()
    })
}

proptest! {
    #![proptest_config(Config { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn chaining_or_wrapping_never_lowers_the_tier(command in command(), wrappers in prop::collection::vec(select(WRAPPERS), 1..4)) {
        let wrap = |inner: String, wrapper: &&str| match wrapper.contains('@') {
            true => wrapper.replace('@', &inner),
            false => wrapper.replace('%', &quoted(&inner)),
        };
        let wrapped = wrappers.iter().fold(command.clone(), wrap);
        prop_assert!(assess(&wrapped).tier() >= assess(&command).tier(), "{wrapped}");
    }

    #[test]
    fn a_chain_is_as_dangerous_as_each_part(first in command(), second in command()) {
        let both = format!("( {first}\n) && ( {second}\n)");
        let parses = |command: &str| assess(command).findings.iter().all(|finding| finding.action != Action::CodeUnread);
        if parses(&first) && parses(&second) {
            prop_assert!(assess(&both).tier() >= assess(&first).tier().max(assess(&second).tier()), "{both}");
        }
    }

    #[test]
    fn a_command_quoted_as_data_is_free(command in command(), form in select(vec!["echo %", "git commit -m %", "grep -e % src", "printf %s % > notes"])) {
        let (before, after) = form.rsplit_once('%').unwrap();
        let line = format!("{before}{}{after}", quoted(&command));
        prop_assert_eq!(assess(&line).tier(), Tier::Free, "{}", line);
    }

    #[test]
    fn no_input_panics(fragments in prop::collection::vec(select(FRAGMENTS), 0..24), command in command(), at in any::<usize>(), text in ".{0,20}") {
        let noise = fragments.concat();
        let (head, tail) = command.split_at(command.floor_char_boundary(at % (command.len() + 1)));
        for input in [&noise, head, &text, &format!("{head}{}{tail}", fragments.first().unwrap_or(&""))] {
            let findings = assess(input).findings;
            prop_assert!(!findings.is_empty() && findings.iter().all(|finding| !finding.reason.contains(char::is_control)));
        }
    }

    #[test]
    fn an_organisation_never_loosens(
        command in command(), settings in settings(), first in limits(), second in limits(),
        sandbox in select(vec![Sandbox::Available, Sandbox::Missing, Sandbox::Off]),
    ) {
        let verdicts = |policy: &Policy| {
            let ModeVerdicts { auto, full, plan, unrestricted } = check(&command, &context(policy), sandbox).modes;
            [auto, full, plan, unrestricted]
        };
        let user = Policy::new(settings);
        let one = user.clone().with_organisation(first);
        let two = one.clone().with_repo(second);
        for (looser, stricter) in [(&user, &one), (&one, &two)] {
            prop_assert!(verdicts(looser).iter().zip(verdicts(stricter)).all(|(before, after)| after >= *before));
        }
    }
}
