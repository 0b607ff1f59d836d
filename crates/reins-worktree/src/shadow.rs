//! The private git directory through which the server looks at a worktree.
//!
//! | File | Holds |
//! |---|---|
//! | `start.json` | [`Start`]. It is written last, so it also marks the worktree as complete |
//! | `start.index` | Every file as the space started, with its stat data |
//! | `start-objects` | The content of those that the user had not committed or staged |
//! | `brought`, `nested`, `sparse`, `untracked` | The [`List`]s |
//! | `last-head` | The agent's HEAD when it could last be read |
//! | `published` | Every commit that Reins has put on the user's branch, or was about to |
//! | `scratch` | Emptied before each use, so that a crash leaves no lock behind |

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use reins_protocol::Problem;
use serde::{Deserialize, Serialize};

use crate::Git;
use crate::files::{self, Context, join_paths, split_paths};
use crate::git::Call;
use crate::index::{Index, ObjectFormat};

/// How a worktree began. This is stored: add only fields that have a default.
#[derive(Serialize, Deserialize)]
pub(crate) struct Start {
    /// Absent in a repo with no commit.
    pub commit: Option<String>,
    pub format: ObjectFormat,
    /// Seconds since 1970.
    pub time: u64,
    pub author_name: String,
    pub author_email: String,
    /// The user's clean filters, other than LFS.
    pub filters: Vec<String>,
    /// Whether the checkout is a git worktree, which shares its branches with another.
    pub linked: bool,
}

impl Start {
    pub fn load(shadow: &Path) -> Result<Self, Problem> {
        let path = shadow.join("start.json");
        let start = files::read_if_present(&path)?.and_then(|it| serde_json::from_slice(&it).ok());
        start.ok_or_else(|| {
            Problem::new(format!(
                "The worktree's record `{}` is missing or damaged.",
                path.display()
            ))
            .hint("Copy what you need from the worktree, and make a new space.")
        })
    }

    pub fn save(&self, shadow: &Path) -> Result<(), Problem> {
        let path = shadow.join("start.json");
        files::replace(&path, serde_json::to_vec_pretty(self).context("write", &path)?)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum List {
    /// The ignored files that came from the checkout. They stay out even if un-ignored.
    Brought,
    /// The submodules and nested repos that have a site of their own.
    Nested,
    /// The tracked files that a sparse checkout left out.
    Sparse,
    /// The files and repos that were in the checkout, but neither tracked nor ignored.
    Untracked,
}

pub(crate) struct Shadow<'a> {
    pub git: &'a Git,
    pub folder: &'a Path,
    pub worktree: &'a Path,
    pub format: ObjectFormat,
}

impl Shadow<'_> {
    /// A command that has no use for an index.
    pub fn git(&self) -> Call {
        self.git.sealed(self.folder, self.worktree)
    }

    pub fn git_with(&self, index: &Path) -> Call {
        self.git().env("GIT_INDEX_FILE", index)
    }

    pub fn start_index(&self) -> PathBuf {
        self.folder.join("start.index")
    }

    pub fn start_objects(&self) -> PathBuf {
        self.folder.join("start-objects")
    }

    pub fn scratch(&self) -> PathBuf {
        self.folder.join("scratch")
    }

    pub fn clear_scratch(&self) -> Result<(), Problem> {
        files::remove(&self.scratch())?;
        files::create_folder(&self.scratch())
    }

    /// A copy of the start's index to work on. It keeps the time of writing, by which git knows
    /// which files could have changed without their stat data showing it.
    pub fn copy_start_index(&self) -> Result<PathBuf, Problem> {
        let (original, copy) = (self.start_index(), self.scratch().join("now.index"));
        fs::copy(&original, &copy)
            .and_then(|_| File::open(&copy)?.set_modified(original.metadata()?.modified()?))
            .context("copy", &original)?;
        Ok(copy)
    }

    pub fn read_index(&self, path: &Path) -> Result<Index, Problem> {
        let index = Index::parse(&fs::read(path).context("read", path)?, self.format);
        index.filter(|index| !index.split && !index.sparse).ok_or_else(|| {
            Problem::new(format!("Reins cannot read the git index `{}`.", path.display()))
        })
    }

    pub fn list(&self, list: List) -> Result<Vec<PathBuf>, Problem> {
        Ok(split_paths(&files::read_if_present(&self.path_of(list))?.unwrap_or_default()))
    }

    pub fn save_list(
        &self,
        list: List,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<(), Problem> {
        files::write(&self.path_of(list), join_paths(paths))
    }

    fn path_of(&self, list: List) -> PathBuf {
        self.folder.join(match list {
            List::Brought => "brought",
            List::Nested => "nested",
            List::Sparse => "sparse",
            List::Untracked => "untracked",
        })
    }
}
