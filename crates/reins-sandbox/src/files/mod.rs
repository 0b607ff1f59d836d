//! Files: where a path leads, and reading, searching and replacing what is there.

mod convention;
mod load;
mod read;
mod search;
mod secret;
mod store;

use std::io;
use std::path::{Component, Path, PathBuf};

use reins_policy::Permit;
use reins_protocol::{Operation, Problem};

use crate::Executor;
use crate::blocking::blocking;
use crate::executor::wrong_permit;
pub use convention::Convention;
pub use load::{FILE_LIMIT, Loaded};
pub use read::{Contents, Line, Page, Window};
pub use search::{Found, Match, Search};
pub use store::Stored;

/// Linux's limits: the bytes in a path, and the symlinks along it.
const PATH_LIMIT: usize = 4096;
const LINK_LIMIT: usize = 40;

impl Executor {
    /// Where `path`, which may start with `~` or be relative to `base`, really leads. It need not
    /// exist. No file's content is read, so this takes no permit.
    pub async fn resolve(&self, base: &Path, path: &str) -> Result<PathBuf, Problem> {
        if path.len() > PATH_LIMIT || path.contains('\0') {
            let message = format!("A path has at most {PATH_LIMIT} bytes, and no NUL among them.");
            return Err(Problem::new(message));
        }
        let path = match (Path::new(path).strip_prefix("~"), self.env.get("HOME")) {
            (Ok(rest), Some(home)) => base.join(home).join(rest),
            (Ok(_), None) => {
                let problem = Problem::new("`~` has no meaning here, as HOME is not set.");
                return Err(problem.hint("Give the full path."));
            }
            (Err(_), _) => base.join(path),
        };
        blocking(move |_| resolve(&path)).await
    }

    /// `path` with its symlinks resolved, if it is a folder.
    pub async fn folder(&self, path: &Path) -> Option<PathBuf> {
        let path = path.to_owned();
        blocking(move |_| Ok(resolve(&path).ok().filter(|path| path.is_dir()))).await.ok()?
    }
}

/// `canonicalize` cannot do this alone, as it fails on a path or a link's target that is not there.
fn resolve(path: &Path) -> Result<PathBuf, Problem> {
    let mut resolved = PathBuf::new();
    let mut ahead = path.to_owned();
    let mut links = 0;
    while let Some(part) = ahead.components().next() {
        let mut rest: PathBuf = ahead.components().skip(1).collect();
        match part {
            Component::ParentDir => drop(resolved.pop()),
            Component::CurDir => {}
            part => resolved.push(part),
        }
        if let Ok(target) = resolved.read_link() {
            links += 1;
            if links > LINK_LIMIT {
                return Err(Problem::new(format!("{} is a loop of symlinks.", path.display())));
            }
            resolved.pop();
            rest = target.join(rest);
        }
        ahead = rest;
    }
    // Where names ignore case, as on macOS, this gives what exists the spelling that policy knows.
    let spelled = resolved.ancestors().find_map(|folder| {
        let below = resolved.strip_prefix(folder).ok()?;
        Some(folder.canonicalize().ok()?.components().chain(below.components()).collect())
    });
    Some(spelled.unwrap_or(resolved)).filter(|resolved| resolved.to_str().is_some()).ok_or_else(
        || Problem::new(format!("{} leads to a name that is not UTF-8.", path.display())),
    )
}

/// Refuses a path that a symlink has turned elsewhere since it was judged.
fn confirm(path: &Path) -> Result<(), Problem> {
    if resolve(path)? == path {
        return Ok(());
    }
    let message = format!("{} now leads elsewhere than when it was allowed.", path.display());
    Err(Problem::new(message).hint("Make the call again."))
}

fn path_to_read(permit: &Permit) -> Result<PathBuf, Problem> {
    match permit.operation() {
        Operation::Read { path } => Ok(path.clone()),
        _ => Err(wrong_permit()),
    }
}

fn path_to_write(permit: &Permit) -> Result<PathBuf, Problem> {
    match permit.operation() {
        Operation::Write { path } => Ok(path.clone()),
        _ => Err(wrong_permit()),
    }
}

fn cannot<'a>(verb: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Problem + 'a {
    move |error| Problem::new(format!("Could not {verb} {}: {error}.", path.display()))
}

fn missing(path: &Path) -> Problem {
    Problem::new(format!("{} does not exist.", path.display())).hint("`glob` finds files by name.")
}
