//! Which commands run outside the sandbox, with the user's credentials and no card.

use reins_policy::{Context, Machine, Placement, Policy, Sandbox, check, classify};
use reins_protocol::{Action, ModeVerdict};

use crate::support::{assess, context};

struct KnowsOneHost;

impl Machine for KnowsOneHost {
    fn knows_host(&self, host: &str) -> Option<bool> {
        Some(host == "known.example.com")
    }
}

#[test]
fn a_plain_query_reaches_no_file_program_token_config_or_host_of_its_choosing() {
    let policy = Policy::default();
    let context = Context { machine: &KnowsOneHost, ..context(&policy) };
    let cases = include_str!("queries.txt").lines().filter(|line| !line.starts_with('#'));
    let is_wrong = |case: &&str| {
        let assessment = classify(&case[2..], &context);
        let is_plain = assessment.placement() == Placement::Query
            && assessment.findings.iter().all(|finding| finding.action == Action::Read);
        is_plain != case.starts_with('+')
    };
    assert_eq!(cases.filter(is_wrong).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_host_counts_as_known_where_the_machine_does_not_say() {
    assert_eq!(assess("ssh any.example.com uptime").placement(), Placement::Query);
}

#[test]
fn a_query_that_is_given_input_leaves_as_a_whole() {
    assert_eq!(assess("echo a | ssh web cat").placement(), Placement::Leave);
}

#[test]
fn a_dry_run_needs_no_card_whether_it_is_plain_or_not() {
    let policy = Policy::default();
    for command in ["kubectl apply -f k8s --dry-run=client", "helm uninstall api --dry-run"] {
        let report = check(command, &context(&policy), Sandbox::Available);
        assert_eq!(report.modes.auto, ModeVerdict::Run, "{command}");
    }
}
