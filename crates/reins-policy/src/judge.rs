//! The verdict on one operation.

use std::path::{Component, Path, PathBuf};

use reins_protocol::Operation;

/// The folders that matter to a verdict, with symlinks resolved.
#[derive(Debug, Clone, Default)]
pub struct Boundary {
    /// Where the space's agents work.
    pub worktrees: Vec<PathBuf>,
    /// Where the whole output of the space's commands is kept.
    pub outputs: PathBuf,
    /// The user's own checkouts and their git folders.
    pub checkouts: Vec<PathBuf>,
    /// `REINS_HOME`, which holds the token, the keys and the other spaces.
    pub reins_home: PathBuf,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    Run,
    /// `reason` is for the user.
    Ask {
        reason: String,
    },
    /// `reason` is for the agent.
    Refuse {
        reason: String,
    },
}

pub fn judge(operation: &Operation, boundary: &Boundary) -> Verdict {
    match operation {
        Operation::Jobs => Verdict::Run,
        Operation::Shell { .. } => ask("Commands run with your rights, with no sandbox."),
        Operation::Fetch { .. } => ask("The address, and anything in it, goes to another host."),
        Operation::Read { path } => judge_read(path, boundary),
        Operation::Write { path } => judge_write(path, boundary),
    }
}

fn judge_read(path: &Path, boundary: &Boundary) -> Verdict {
    if within(path, &boundary.worktrees).is_some() || path.starts_with(&boundary.outputs) {
        Verdict::Run
    } else if path.starts_with(&boundary.reins_home) {
        refuse_reins_data()
    } else {
        ask("It is outside this space's worktrees, and what it holds goes to the model.")
    }
}

fn judge_write(path: &Path, boundary: &Boundary) -> Verdict {
    if let Some(inside) = within(path, &boundary.worktrees) {
        // Compared without case, as macOS does.
        let is_git = |part: Component<'_>| part.as_os_str().eq_ignore_ascii_case(".git");
        if inside.components().any(is_git) {
            ask("It is in git's own folder, where a hook or a setting can run programs.")
        } else {
            Verdict::Run
        }
    } else if path.starts_with(&boundary.reins_home) {
        refuse_reins_data()
    } else if within(path, &boundary.checkouts).is_some() {
        let reason = "That path is in the user's own checkout, which agents never change. \
                      Make the change in your worktree instead.";
        Verdict::Refuse { reason: reason.to_owned() }
    } else {
        ask("It is outside this space's worktrees.")
    }
}

/// The rest of `path` below the first of `folders` that holds it.
fn within<'a>(path: &'a Path, folders: &[PathBuf]) -> Option<&'a Path> {
    folders.iter().find_map(|folder| path.strip_prefix(folder).ok())
}

fn ask(reason: &str) -> Verdict {
    Verdict::Ask { reason: reason.to_owned() }
}

fn refuse_reins_data() -> Verdict {
    let reason = "That path holds Reins's own data, which is closed to agents.";
    Verdict::Refuse { reason: reason.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn word(operation: Operation) -> &'static str {
        let boundary = Boundary {
            worktrees: vec!["/data/spaces/one/app".into()],
            outputs: "/data/state/one/outputs".into(),
            checkouts: vec!["/code/app".into()],
            reins_home: "/data".into(),
        };
        match judge(&operation, &boundary) {
            Verdict::Run => "run",
            Verdict::Ask { .. } => "ask",
            Verdict::Refuse { .. } => "refuse",
        }
    }

    #[test]
    fn a_file_is_judged_by_where_it_is() {
        for (path, read, write) in [
            ("/data/spaces/one/app/src/main.rs", "run", "run"),
            ("/data/spaces/one/app/.gitignore", "run", "run"),
            ("/data/spaces/one/app/.git/hooks/pre-push", "run", "ask"),
            ("/data/spaces/one/app/vendor/lib/.GIT/config", "run", "ask"),
            ("/data/spaces/one/app-two/file", "refuse", "refuse"),
            ("/data/state/one/outputs/1.log", "run", "refuse"),
            ("/data/token", "refuse", "refuse"),
            ("/code/app/src/main.rs", "ask", "refuse"),
            ("/code/apple/file", "ask", "ask"),
            ("/etc/hosts", "ask", "ask"),
        ] {
            assert_eq!(word(Operation::Read { path: path.into() }), read, "read {path}");
            assert_eq!(word(Operation::Write { path: path.into() }), write, "write {path}");
        }
    }

    #[test]
    fn commands_and_fetches_ask() {
        assert_eq!(word(Operation::Shell { command: "ls".into(), cwd: "/".into() }), "ask");
        assert_eq!(word(Operation::Fetch { url: "https://example.com".into() }), "ask");
    }
}
