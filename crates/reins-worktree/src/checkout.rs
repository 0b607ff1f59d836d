//! Questions about a user's checkout. None of them writes to it.

use std::fs;
use std::path::{Path, PathBuf};

use reins_protocol::Problem;

use crate::Git;
use crate::files::{Context, if_present, join_paths, path_of};
use crate::index::ObjectFormat;

/// A git checkout. The paths are canonical.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Checkout {
    pub root: PathBuf,
    /// The `.git` that it shares with the repo's other git worktrees.
    pub common_dir: PathBuf,
    /// The name of its folder.
    pub name: String,
}

/// Where a checkout keeps things.
pub(crate) struct Layout {
    pub root: PathBuf,
    pub git_dir: PathBuf,
    pub common_dir: PathBuf,
    pub format: ObjectFormat,
}

/// Finds the checkout that holds the folder `path`.
pub fn inspect(git: &Git, path: &Path) -> Result<Checkout, Problem> {
    let Layout { root, common_dir, .. } = Layout::around(git, path)?;
    let name = root.file_name().map_or("repo".into(), |name| name.to_string_lossy().into_owned());
    Ok(Checkout { root, common_dir, name })
}

impl Layout {
    /// The checkout whose top is `root`. A repo further up is never taken for one that has gone.
    pub fn of(git: &Git, root: &Path) -> Result<Self, Problem> {
        let layout = Self::around(git, root)?;
        if layout.root != root.canonicalize().context("open", root)? {
            return Err(Problem::new(format!(
                "`{}` is not the top of a git repo.",
                root.display()
            ))
            .hint("If the repo has moved, move it back or add it again from its new place."));
        }
        Ok(layout)
    }

    fn around(git: &Git, path: &Path) -> Result<Self, Problem> {
        let shown = path.display();
        let Some(folder) = if_present(path.canonicalize()).context("open", path)? else {
            return Err(Problem::new(format!("The folder `{shown}` does not exist."))
                .hint("Check the path. If the repo has moved, add it again from its new place."));
        };
        if !folder.is_dir() {
            return Err(Problem::new(format!("`{shown}` is a file, not a folder."))
                .hint("Give the folder of a git repo."));
        }
        let output = git
            .at(&folder)
            .args(["rev-parse", "--is-bare-repository", "--show-object-format"])
            .args(["--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir"])
            .output()?;
        let lines: Vec<_> = output.stdout.split(|&byte| byte == b'\n').collect();
        if let (true, [_, format, root, git_dir, common_dir, b""]) =
            (output.status.success(), &lines[..])
        {
            let canonical = |line: &[u8]| path_of(line).canonicalize().context("open", path);
            return Ok(Self {
                root: canonical(root)?,
                git_dir: canonical(git_dir)?,
                common_dir: canonical(common_dir)?,
                format: if *format == b"sha256" {
                    ObjectFormat::Sha256
                } else {
                    ObjectFormat::Sha1
                },
            });
        }
        git.version()?;
        let said = String::from_utf8_lossy(&output.stderr);
        let (cause, hint) = if output.status.success() {
            ("has a line break in its path", "Rename the folder.")
        } else if output.stdout.starts_with(b"true") || said.contains("cannot use bare repository")
        {
            ("is a bare repo, with no files to work on", "Clone it, and use the clone.")
        } else if said.contains("dubious ownership") || said.contains("unsafe repository") {
            (
                "is in a repo that another user owns, so git does not trust it",
                "If you trust it, run `git status` there: git prints the `safe.directory` command \
                 that allows it.",
            )
        } else if said.contains("must be run in a work tree") {
            ("is inside a `.git` folder", "Give the folder that holds the repo's files.")
        } else if said.contains("not a git repository (or any") {
            ("is not in a git repo", "Run `git init` there, or give the folder of a repo.")
        } else {
            return Err(Problem::new(format!("Git cannot open `{shown}`: {}", said.trim()))
                .hint("Run `git status` there, and fix what it names."));
        };
        Err(Problem::new(format!("`{shown}` {cause}.")).hint(hint))
    }
}

/// The ignored `.env` files at the top of the checkout, sorted.
pub fn env_files(git: &Git, root: &Path) -> Vec<String> {
    let mut names: Vec<_> = (fs::read_dir(root).into_iter().flatten().flatten())
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| is_env_name(name) && root.join(name).is_file())
        .collect();
    if names.is_empty() {
        return names;
    }
    let call = git.at(root).args(["check-ignore", "-z", "--stdin"]).input(join_paths(&names));
    let ignored = call.answer().ok().flatten().unwrap_or_default();
    names.retain(|name| ignored.split('\0').any(|ignored| ignored == name));
    names.sort();
    names
}

pub(crate) fn is_env_name(name: &str) -> bool {
    const NOT_IN_USE: &[&str] = &[
        "example", "examples", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema",
        "bak", "swp", "swo",
    ];
    name == ".env"
        || name.strip_prefix(".env.").is_some_and(|rest| {
            !rest.ends_with('~')
                && !rest
                    .to_lowercase()
                    .split(['.', '-', '_'])
                    .any(|word| NOT_IN_USE.contains(&word))
        })
}

/// The slugs that the repo's `reins/*` branches already use, sorted.
pub fn taken_slugs(git: &Git, root: &Path) -> Result<Vec<String>, Problem> {
    let root = Layout::of(git, root)?.root;
    let names = git.at(&root).args(["for-each-ref", "--format=%(refname)", "refs/heads/reins/"]);
    let mut slugs: Vec<_> =
        names.text()?.lines().filter_map(|name| name.split('/').nth(3)).map(Into::into).collect();
    slugs.sort();
    slugs.dedup();
    Ok(slugs)
}

/// Whether a space can start from `reference`.
pub fn check_ref(git: &Git, root: &Path, reference: &str) -> Result<(), Problem> {
    require_commit(git, &Layout::of(git, root)?.root, reference).map(drop)
}

pub(crate) fn require_commit(git: &Git, root: &Path, reference: &str) -> Result<String, Problem> {
    find_commit(git, root, reference).ok().flatten().ok_or_else(|| {
        let (reference, root) = (reference.escape_debug(), root.display());
        Problem::new(format!("`{reference}` is not a branch, tag or commit in `{root}`."))
            .hint("See `git branch --all`. A remote's branch is written like `origin/main`.")
    })
}

pub(crate) fn find_commit(
    git: &Git,
    root: &Path,
    reference: &str,
) -> Result<Option<String>, Problem> {
    let call = git.at(root).args(["rev-parse", "--verify", "--quiet", "--end-of-options"]);
    // `^main` verifies too, and is printed with its caret.
    Ok(call.args([format!("{reference}^{{commit}}")]).answer()?.filter(|id| !id.starts_with('^')))
}
