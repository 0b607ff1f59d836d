//! The setting that most cases assume: the root of a worktree on `feature/x`.

use std::path::Path;

use reins_policy::{Assessment, Branch, Context, Machine, Policy, classify};

pub const WORKTREE: &str = "/home/me/code/app";

pub struct OnFeatureBranch;

impl Machine for OnFeatureBranch {
    fn branch(&self, _: &Path) -> Option<Branch> {
        Some(Branch { name: "feature/x".to_owned(), upstream: None })
    }
}

pub fn context(policy: &Policy) -> Context<'_> {
    Context {
        machine: &OnFeatureBranch,
        reins_home: Some("/home/me/.local/share/reins".into()),
        api_address: Some("127.0.0.1:7420".to_owned()),
        checkouts: vec!["/home/me/checkout".into()],
        ..Context::new(WORKTREE, "/home/me", policy)
    }
}

pub fn assess(command: &str) -> Assessment {
    classify(command, &context(&Policy::default()))
}
