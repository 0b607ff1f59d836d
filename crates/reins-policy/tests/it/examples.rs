//! Runs the examples beside the rules, and the cases in `tests/cases`.
//!
//! Each is `> ACTION COMMAND`: the command has that action and none on a higher tier. `free` stands
//! for any free action, and `⏎` for a line break. The cases are model-written and model-labelled.

use std::fs;
use std::path::Path;

use reins_policy::describe;
use reins_protocol::{Action, Tier};

use crate::support::assess;

/// Every example, as its action (`None` for `free`) and its command.
pub fn all() -> Vec<(Option<Action>, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files = ["programs", "tests/cases"]
        .map(|folder| fs::read_dir(root.join(folder)).expect("a folder"));
    let mut paths: Vec<_> =
        files.into_iter().flatten().map(|entry| entry.expect("a file").path()).collect();
    paths.retain(|path| !path.ends_with("README.md"));
    paths.sort();
    let mut examples = Vec::new();
    for text in paths.iter().map(|path| fs::read_to_string(path).expect("text")) {
        for example in text.lines().filter_map(|line| line.trim_start().strip_prefix("> ")) {
            let (id, command) = example.split_once(' ').expect("an action and a command");
            let action = (id != "free").then(|| Action::from_id(id).expect(example));
            examples.push((action, command.replace('⏎', "\n")));
        }
    }
    examples
}

#[test]
fn every_example_has_its_action_and_tier() {
    let examples = all();
    let mut misses = String::new();
    for (action, command) in &examples {
        let assessment = assess(command);
        let tier = action.map_or(Tier::Free, |action| describe(action).default_tier);
        let found: Vec<Action> = assessment.findings.iter().map(|finding| finding.action).collect();
        if assessment.tier() != tier || action.is_some_and(|action| !found.contains(&action)) {
            misses += &format!("{command:?}: wanted {action:?}, found {found:?}\n");
        }
    }
    assert!(examples.len() > 100);
    assert!(misses.is_empty(), "{} of {}:\n{misses}", misses.lines().count(), examples.len());
}
