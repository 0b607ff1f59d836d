//! Whether deleting a path in the user's own checkout would lose work.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use glob::{MatchOptions, Pattern};

use crate::Git;
use crate::checkout::is_env_name;
use crate::config::{self, Entry};
use crate::files::{bytes_of, path_of};
use crate::git::Call;
use crate::ignored::WARM_FOLDERS;

const PATIENCE: Duration = Duration::from_secs(5);
const MOST_MATCHES: usize = 2000;

/// Besides [`WARM_FOLDERS`], the ignored names that tools make again.
const MADE_BY_TOOLS: &str = ".DS_Store .cache .dart_tool .eslintcache .hypothesis .mypy_cache .nox \
    .nyc_output .output .pytest_cache .ruff_cache .tox .venv .vite DerivedData __pycache__ bin \
    coverage htmlcov obj venv zig-out";
const EXTENSIONS_MADE_BY_TOOLS: &str = "a class egg-info log o pyc pyo so tsbuildinfo";
const EXTENSIONS_OF_DATA: &str = "db key pem sqlite sqlite3";

/// True if nothing that `path` matches is modified, untracked, or ignored and more than build
/// output. `None` if that cannot be told quickly.
pub fn can_restore(git: &Git, path: &Path) -> Option<bool> {
    let mut tops = HashMap::new();
    let mut by_repo = HashMap::<PathBuf, Vec<PathBuf>>::new();
    for path in matches(path)? {
        if holds_history(&path) {
            return Some(false);
        }
        let folder = path.parent()?.to_owned();
        if !tops.contains_key(&folder) {
            let call = ask(git, &folder).args(["rev-parse", "--show-toplevel"]);
            let output = call.output().ok()?;
            let top = output.stdout.strip_suffix(b"\n").filter(|_| output.status.success());
            tops.insert(folder.clone(), top.map(path_of));
        }
        let Some(top) = &tops[&folder] else { return Some(false) };
        by_repo.entry(top.clone()).or_default().push(path);
    }
    by_repo.iter().try_fold(true, |all, (top, paths)| Some(all && is_clean(git, top, paths)?))
}

/// What a shell would make of it, with the symlinks before each last name resolved.
fn matches(path: &Path) -> Option<Vec<PathBuf>> {
    let exists = |path: &Path| path.symlink_metadata().is_ok();
    // The part that exists is taken as it is written, even a folder called `[id]`.
    let known = path.ancestors().find(|ancestor| exists(ancestor))?;
    let rest = path.strip_prefix(known).ok()?.to_str()?;
    let mut found = Vec::new();
    if rest.is_empty() {
        found.push(path.to_owned());
    } else if rest.contains(['{', '(']) {
        return None;
    } else if rest.contains(['*', '?', '[']) {
        let slash = if bytes_of(path).ends_with(b"/") { "/" } else { "" };
        // As a last part, `**` would match folders alone.
        let rest = rest.strip_suffix("**").map_or(rest.into(), |rest| format!("{rest}*"));
        let pattern = format!("{}/{rest}{slash}", Pattern::escape(known.to_str()?));
        // The library hides dot files even from a pattern that starts with a dot.
        let names_dots = rest.split('/').any(|part| part.starts_with('.'));
        let options =
            MatchOptions { require_literal_leading_dot: !names_dots, ..MatchOptions::new() };
        for path in glob::glob_with(&pattern, options).ok()?.take(MOST_MATCHES + 1) {
            let path = path.ok()?;
            if !bytes_of(&path).ends_with(b"/..") && !bytes_of(&path).ends_with(b"/.") {
                found.push(path);
            }
        }
    }
    let settle = |found: &PathBuf| match found.file_name() {
        // With a final slash, `rm` goes through a symlink.
        Some(name) if !bytes_of(path).ends_with(b"/") => {
            Some(found.parent()?.canonicalize().ok()?.join(name))
        }
        _ => found.canonicalize().ok(),
    };
    (found.len() <= MOST_MATCHES).then(|| found.iter().map(settle).collect())?
}

fn holds_history(path: &Path) -> bool {
    path.ends_with(".git") || !path.is_symlink() && path.join(".git").is_dir()
}

fn is_clean(git: &Git, top: &Path, paths: &[PathBuf]) -> Option<bool> {
    let listed = ask(git, top).args(["ls-files", "-z", "-v", "--stage", "--"]).args(paths);
    for entry in listed.run().ok()?.split(|&byte| byte == 0).filter(|it| !it.is_empty()) {
        let path = top.join(path_of(entry.splitn(2, |&byte| byte == b'\t').nth(1)?));
        // Git has been told not to look at it, usually because it holds local changes.
        let is_unwatched = entry[0] == b'S' || entry[0].is_ascii_lowercase();
        if is_unwatched && path.symlink_metadata().is_ok() {
            return Some(false);
        }
        let is_submodule = entry[2..].starts_with(b"160000") && path.join(".git").exists();
        if is_submodule
            && (holds_history(&path) || !is_clean(git, &path, std::slice::from_ref(&path))?)
        {
            return Some(false);
        }
    }

    // `git status` would run the repo's filters, and itself in each submodule.
    let settings = config::from_list(&ask(git, top).args(["config", "--list", "-z"]).run().ok()?);
    let filters = settings.iter().filter(|entry| entry.parts().0 == "filter");
    let blanks: Vec<_> = filters.map(|entry| Entry::new(&entry.name, "")).collect();
    if blanks.iter().any(|entry| entry.name.contains(char::REPLACEMENT_CHARACTER)) {
        return None;
    }
    let variables = config::as_variables(&blanks);
    let status =
        (variables.iter().fold(ask(git, top), |call, (name, value)| call.env(name, value)))
            .args(["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all"])
            .args(["--untracked-files=all", "--ignored=matching", "--"])
            .args(paths);
    let status = status.run().ok()?;
    Some(status.split(|&byte| byte == 0).all(|entry| match entry.split_at_checked(3) {
        None | Some((b" D " | b"D  ", _)) => true,
        Some((b"!! ", ignored)) => is_rebuilt(top, &path_of(ignored), paths),
        Some(_) => false,
    }))
}

/// `ignored` is what a pattern matches, and so may be a folder around one of `targets`.
fn is_rebuilt(top: &Path, ignored: &Path, targets: &[PathBuf]) -> bool {
    let name = ignored.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let is_made = WARM_FOLDERS.contains(&name)
        || MADE_BY_TOOLS.split_whitespace().any(|made| made == name)
        || has_extension(ignored, EXTENSIONS_MADE_BY_TOOLS);
    let place = top.join(ignored);
    is_made && !targets.iter().any(|target| target.starts_with(&place) && is_data(target))
}

fn is_data(path: &Path) -> bool {
    path.file_name().and_then(|name| name.to_str()).is_some_and(is_env_name)
        || has_extension(path, EXTENSIONS_OF_DATA)
}

fn has_extension(path: &Path, list: &str) -> bool {
    path.extension().is_some_and(|extension| list.split(' ').any(|listed| extension == listed))
}

fn ask(git: &Git, folder: &Path) -> Call {
    git.at(folder).within(PATIENCE).env("GIT_LITERAL_PATHSPECS", "1")
}
