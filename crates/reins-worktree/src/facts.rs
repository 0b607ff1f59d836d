//! What the classifier asks about the refs of a repo. `None` means that it cannot be known.
//!
//! The repo may be an agent's, so only commands that run no hook, filter or helper are used, and
//! one that waits on a FIFO is given up on.

use std::path::Path;
use std::time::Duration;

use crate::Git;
use crate::config::{self, Entry};
use crate::git::Call;

const PATIENCE: Duration = Duration::from_secs(3);

/// The branch that `folder` is on, and the branch that a bare `git push` would move, if it would
/// move exactly one.
pub fn current_branch(git: &Git, folder: &Path) -> Option<(String, Option<String>)> {
    let head = ask(git, folder, &["symbolic-ref", "--quiet", "HEAD"]).text().ok()?;
    let branch = head.strip_prefix("refs/heads/")?;
    let settings = ask(git, folder, &["config", "--list", "-z"]).run().ok()?;
    Some((branch.to_owned(), pushed_branch(branch, &config::from_list(&settings))))
}

pub fn has_tag(git: &Git, folder: &Path, name: &str) -> Option<bool> {
    let call = ask(git, folder, &["show-ref", "--verify", "--quiet", &format!("refs/tags/{name}")]);
    Some(call.answer().ok()?.is_some())
}

fn ask(git: &Git, folder: &Path, arguments: &[&str]) -> Call {
    git.at(folder).within(PATIENCE).args(arguments)
}

fn pushed_branch(branch: &str, settings: &[Entry]) -> Option<String> {
    let all = |name: String| settings.iter().filter(move |it| it.name == name).map(Entry::text);
    let last = |name: &str| all(name.to_owned()).next_back();
    let is_set = |name: &str| last(name).is_some_and(|it| config::is_true(it.as_bytes()));
    let short = |name: &str| name.strip_prefix("refs/heads/").unwrap_or(name).to_owned();

    let source = last(&format!("branch.{branch}.remote")).unwrap_or("origin".into());
    let remote = last(&format!("branch.{branch}.pushremote")).or(last("remote.pushdefault"));
    let remote = remote.unwrap_or(source.clone());
    if is_set(&format!("remote.{remote}.mirror")) {
        return None;
    }
    match &all(format!("remote.{remote}.push")).collect::<Vec<_>>()[..] {
        [] => {}
        [refspec] if !refspec.contains('*') => {
            let target = refspec.trim_start_matches('+').rsplit(':').next()?;
            return Some(if target == "HEAD" { branch.into() } else { short(target) })
                .filter(|target| !target.is_empty());
        }
        _ => return None,
    }
    let upstream = last(&format!("branch.{branch}.merge")).map(|name| short(&name));
    let upstream = upstream.or(is_set("push.autosetupremote").then(|| branch.to_owned()));
    match last("push.default").as_deref().unwrap_or("simple") {
        "current" => Some(branch.to_owned()),
        "upstream" | "tracking" => upstream.filter(|_| remote == source),
        "simple" if remote != source => Some(branch.to_owned()),
        "simple" => upstream.filter(|upstream| upstream == branch),
        _ => None,
    }
}
