//! Files: where a path leads, and reading, searching and replacing what is there.

mod anchor;
mod convention;
mod load;
mod read;
mod search;
mod secret;
mod store;

use std::io;
use std::path::{Component, Path, PathBuf};

use reins_policy::{Permit, Place};
use reins_protocol::{Operation, Problem};

use crate::Executor;
use crate::blocking::blocking;
use crate::executor::wrong_permit;
pub use convention::Convention;
pub use load::{FILE_LIMIT, Loaded};
pub use read::{Contents, Line, Page, Window};
pub use search::{Found, Match, Search};
pub(crate) use secret::{is_env_example, is_env_file};
pub use store::Stored;

/// Linux's limits: the bytes in a path, and the symlinks along it.
const PATH_LIMIT: usize = 4096;
const LINK_LIMIT: usize = 40;

impl Executor {
    /// Where `path`, which may start with `~` or be relative to `base`, really leads. It need not
    /// exist. No file's content is read, so this takes no permit. Where commands have a `/tmp` of
    /// their own, that is what `/tmp` means here too.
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
        let sandboxes = self.sandboxes.clone();
        blocking(move |_| resolve_through(&path, |path| sandboxes.behind(path))).await
    }

    /// `path` with its symlinks resolved, if it is a folder.
    pub async fn folder(&self, path: &Path) -> Option<PathBuf> {
        let (path, sandboxes) = (path.to_owned(), self.sandboxes.clone());
        let resolved = move || resolve_through(&path, |path| sandboxes.behind(path)).ok();
        blocking(move |_| Ok(resolved().filter(|path| path.is_dir()))).await.ok()?
    }

    /// The length of the file at a resolved path, if there is one.
    pub async fn size(&self, path: &Path) -> Option<u64> {
        tokio::fs::metadata(path).await.ok().map(|file| file.len())
    }

    /// The file tools run in the server, so what the kernel keeps from commands is kept here.
    fn path_to_write(&self, permit: &Permit) -> Result<PathBuf, Problem> {
        let Operation::Write { path } = permit.operation() else { return Err(wrong_permit()) };
        let (confinement, place) = (self.sandboxes.confinement(), permit.terms().place);
        let refuse = |why: &str| Err(Problem::new(format!("{} {why}.", path.display())));
        let is_temporary = confinement.as_ref().is_some_and(|it| path.starts_with(&it.temp));
        if place == Place::ReadOnly && !is_temporary {
            return refuse("cannot be changed in Plan mode");
        }
        let Some(confinement) = confinement else { return Ok(path.clone()) };
        // As among the sandbox's mounts, the deepest decides, and of equals the last.
        let own = confinement.worktrees.iter().chain([&confinement.temp]).map(|path| (path, None));
        let bound = confinement.binds.iter().map(|bind| (&bind.target, Some(bind)));
        let above = own.chain(bound).filter(|(folder, _)| path.starts_with(folder));
        match above.max_by_key(|(folder, _)| folder.as_os_str().len()).and_then(|(_, bind)| bind) {
            Some(bind) if bind.source != bind.target => {
                refuse("is not the file that commands see there, so only a command can change it")
            }
            Some(bind) if !bind.writable && place != Place::Outside => {
                refuse("is read-only in the sandbox")
            }
            _ => Ok(path.clone()),
        }
    }
}

/// `canonicalize` cannot do this alone, as it fails on a path or a link's target that is not there.
pub fn resolve(path: &Path) -> Result<PathBuf, Problem> {
    resolve_through(path, |_| None)
}

/// `behind` says where a path that commands know by one name really is.
fn resolve_through(
    path: &Path,
    behind: impl Fn(&Path) -> Option<PathBuf>,
) -> Result<PathBuf, Problem> {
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
        // What `/tmp` itself stands for hangs on the name after it.
        if (resolved != Path::new("/tmp") || rest.components().next().is_none())
            && let Some(real) = behind(&resolved)
        {
            resolved = real;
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

fn path_to_read(permit: &Permit) -> Result<PathBuf, Problem> {
    match permit.operation() {
        Operation::Read { path } => Ok(path.clone()),
        _ => Err(wrong_permit()),
    }
}

fn cannot<'a>(verb: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Problem + 'a {
    move |error| Problem::new(format!("Could not {verb} {}: {error}.", path.display()))
}

fn missing(path: &Path) -> Problem {
    Problem::new(format!("{} does not exist.", path.display())).hint("`glob` finds files by name.")
}
