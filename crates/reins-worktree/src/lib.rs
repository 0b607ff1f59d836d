//! Copy-on-write git worktrees for spaces.
#![expect(unused_variables, reason = "only the signatures exist")]

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use reins_protocol::{Changes, CopyMethod, Problem};

#[derive(Clone)]
pub struct Git;
impl Git {
    pub fn new(env: &BTreeMap<String, String>) -> Self {
        Self
    }
    pub fn version(&self) -> Result<String, Problem> {
        missing()
    }
}
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Checkout {
    pub root: PathBuf,
    pub common_dir: PathBuf,
    pub name: String,
}
#[derive(Debug, Clone)]
pub struct Site {
    pub checkout: PathBuf,
    pub mirror: PathBuf,
    pub shadow: PathBuf,
    pub worktree: PathBuf,
    pub branch: String,
}
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Progress {
    pub phase: &'static str,
    pub done: u64,
    pub total: u64,
}
pub fn inspect(git: &Git, path: &Path) -> Result<Checkout, Problem> {
    missing()
}
pub fn env_files(git: &Git, root: &Path) -> Vec<String> {
    Vec::new()
}
pub fn slug(name: &str) -> String {
    "space".to_owned()
}
pub fn taken_slugs(git: &Git, root: &Path) -> Result<Vec<String>, Problem> {
    missing()
}
pub fn check_ref(git: &Git, root: &Path, reference: &str) -> Result<(), Problem> {
    missing()
}
pub fn provision(
    git: &Git,
    site: &Site,
    from: Option<&str>,
    bring_env: bool,
    on_progress: &(dyn Fn(Progress) + Sync),
) -> Result<CopyMethod, Problem> {
    missing()
}
pub fn publish(git: &Git, site: &Site) -> Result<Changes, Problem> {
    missing()
}
pub fn copy_on_write_works(from: &Path, into: &Path) -> bool {
    false
}
fn missing<T>() -> Result<T, Problem> {
    Err(Problem::new("Worktrees are not built yet."))
}
