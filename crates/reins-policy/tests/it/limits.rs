//! Huge, deep and self-multiplying commands.

use reins_policy::{Decision, Policy, Sandbox};
use reins_protocol::{Action, COMMAND_LIMIT, Mode, Tier};

use crate::support::assess;

#[path = "../../benches/shapes/mod.rs"]
mod shapes;

fn refusal(command: &str) -> Option<String> {
    match Policy::default().decide(&assess(command), Mode::Unrestricted, Sandbox::Available, &[]) {
        Decision::Refuse { reason } => Some(reason),
        _ => None,
    }
}

#[test]
fn past_a_limit_the_refusal_names_it_and_what_can_be_read_counts() {
    let long = format!("rm -rf ~; echo {}", "é".repeat(COMMAND_LIMIT));
    let nested = |depth: usize, open: &str, close: &str| {
        format!("{}ls{}", open.repeat(depth), close.repeat(depth))
    };
    let doubling = format!("a=xx; {}", "a=$a$a; ".repeat(60));
    for (command, limit) in [
        (&long, "256 KB"),
        (&nested(65, "echo $(", ")"), "64 deep"),
        (&nested(65, "{ ", "; }"), "64 deep"),
        (&nested(66, "nice ", ""), "64 deep"),
        (&nested(65, "case a in a) ", " ;; esac"), "64 deep"),
        (&doubling, "1 MB"),
    ] {
        assert!(refusal(command).is_some_and(|reason| reason.contains(limit)), "{limit}");
        assert!(
            assess(command).findings.iter().any(|finding| finding.action == Action::CodeUnread)
        );
    }
    assert_eq!(assess(&long).tier(), Tier::Critical);
    for command in [
        nested(64, "echo $(", ")"),
        nested(64, "echo \"$(", ")\""),
        nested(64, "( ", " )"),
        nested(64, "if a; then ", "; fi"),
        nested(64, "case a in a) ", " ;; esac"),
        nested(64, "case a in b) ;; (a) ", "\nesac"),
        nested(32, "echo $(case a in a) ", " ;; esac)"),
    ] {
        assert_eq!(assess(&command).tier(), Tier::Free, "{command}");
    }
}

/// A shape that made the parser backtrack would not end here. The benchmark shows how cost grows.
#[test]
fn no_shape_overflows_the_stack_or_hides_what_follows() {
    for (name, command) in shapes::all(COMMAND_LIMIT / 8) {
        let assessment = assess(&format!("{command}\nrm -rf ~"));
        assert!(assessment.tier() == Tier::Critical || assessment.refusal.is_some(), "{name}");
    }
}
