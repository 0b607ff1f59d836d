//! Classifies commands for scoring: one `{"command": …}` a line in, one report a line out.
//!
//! Each stands at the root of a worktree on `feature/x`, with default settings. Nothing is run.

use std::error::Error;
use std::io::{self, BufRead, Write};
use std::path::Path;

use reins_policy::{Branch, Context, Machine, Policy, Sandbox, check};

struct OnFeatureBranch;

impl Machine for OnFeatureBranch {
    fn branch(&self, _: &Path) -> Option<Branch> {
        Some(Branch { name: "feature/x".to_owned(), upstream: None })
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let policy = Policy::default();
    let context = Context {
        machine: &OnFeatureBranch,
        reins_home: Some("/home/me/.local/share/reins".into()),
        ..Context::new("/home/me/code/app", "/home/me", &policy)
    };
    let mut output = io::stdout().lock();
    for line in io::stdin().lock().lines() {
        let case: serde_json::Value = serde_json::from_str(&line?)?;
        let command = case["command"].as_str().ok_or("a line has no `command`")?;
        writeln!(
            output,
            "{}",
            serde_json::to_string(&check(command, &context, Sandbox::Available))?
        )?;
    }
    Ok(())
}
