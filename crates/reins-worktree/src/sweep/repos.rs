//! Finds the git folders in a worktree the way git does, and cuts off those that lie elsewhere.

use std::path::{Component, Path, PathBuf};

use reins_protocol::Problem;
use rustix::fs::FileType;
use walkdir::WalkDir;

use super::Sweeper;
use crate::files::{self, join_paths, path_of, resolve, split_paths};
use crate::folder::Folder;
use crate::index::{Index, ObjectFormat};
use crate::site::key_of;
use crate::split::Split;

const LARGEST_POINTER: u64 = 4096;
const LARGEST_INDEX: u64 = 256 * 1024 * 1024;
const DEEPEST: usize = 64;

const LEADS_AWAY: &str = "it does not lead to a git folder in the worktree";
const IS_NO_FILE: &str = "git would follow or wait on a link or pipe there";

impl Sweeper<'_> {
    pub(super) fn run(&mut self) {
        loop {
            if let Some(path) = self.work_trees.pop() {
                if self.entered.insert(path.clone()) {
                    self.attempt(|sweeper| sweeper.work_tree(&path));
                }
            } else if let Some(path) = self.modules.pop() {
                if let Some(git_dir) = self.inside(&path).filter(|_| !self.swept.contains(&path)) {
                    self.git_dir(&git_dir, None);
                }
            } else {
                return;
            }
        }
    }

    pub(super) fn find_every_repo(&mut self) {
        if std::mem::replace(&mut self.has_walked, true) {
            return;
        }
        let mut walk = WalkDir::new(&self.top.path).into_iter();
        while let Some(entry) = walk.next() {
            let Some(entry) = entry.ok().filter(|it| it.file_name().eq_ignore_ascii_case(".git"))
            else {
                continue;
            };
            if entry.file_type().is_dir() {
                walk.skip_current_dir();
            }
            let folder = entry.path().parent().and_then(|it| it.strip_prefix(&self.top.path).ok());
            self.work_trees.extend(folder.map(Path::to_owned));
        }
    }

    fn work_tree(&mut self, path: &Path) -> Result<(), Problem> {
        let Some(folder) = self.top.inner(path) else { return Ok(()) };
        // With its `.git` broken, git would take the folder itself for one.
        let has = |name| folder.stat(name).is_some();
        if folder.kind("HEAD").is_some_and(|kind| kind != FileType::Directory)
            && (has("commondir") || has("objects") && has("refs"))
        {
            self.set_aside(&folder, "HEAD", "it makes its folder pass for a git folder")?;
        }
        let git_dir = match folder.kind(".git") {
            None => return Ok(()),
            Some(FileType::Directory) => folder.inner(".git"),
            Some(FileType::Symlink) => self.inside(&resolve(&folder.path.join(".git"))),
            // Some tools leave an empty one, at which git stops.
            Some(_) if folder.read(".git", 0).is_some() => return Ok(()),
            Some(_) => self.follow(&folder, ".git", b"gitdir: "),
        };
        match git_dir {
            Some(git_dir) => self.git_dir(&git_dir, Some(&folder.path)),
            None => self.set_aside(&folder, ".git", LEADS_AWAY)?,
        }
        Ok(())
    }

    fn git_dir(&mut self, git_dir: &Folder, work_tree: Option<&Path>) {
        self.swept.insert(git_dir.path.clone());
        let mut is_split = false;
        if git_dir.path == self.top.path.join(".git") {
            let split = Split { git: self.git, site: self.site, places: self.places, git_dir };
            is_split = split.stands();
            if is_split {
                self.attempt(|_| split.reconcile());
            } else if split.was_made() {
                self.attempt(|_| split.undo());
            }
        }
        self.attempt(|sweeper| sweeper.links(git_dir, is_split));
        if !is_split {
            let mut common = None;
            if git_dir.stat("commondir").is_some() {
                common = self.follow(git_dir, "commondir", b"");
                if common.is_none() {
                    self.attempt(|sweeper| sweeper.set_aside(git_dir, "commondir", LEADS_AWAY));
                }
            }
            let other = common.as_ref().filter(|common| common.path != git_dir.path);
            if let Some(other) = other {
                self.attempt(|sweeper| sweeper.links(other, false));
            }
            let (common, owner) = other.map_or((git_dir, work_tree), |other| (other, None));
            self.attempt(|sweeper| sweeper.settings(common, "config", owner));
            self.attempt(|sweeper| sweeper.settings(git_dir, "config.worktree", work_tree));
            self.attempt(|sweeper| sweeper.hooks(common));
        }
        if let Some(modules) = git_dir.inner("modules") {
            self.attempt(|sweeper| sweeper.find_modules(&modules, 0));
        }
        if let Some(work_tree) = work_tree {
            self.attempt(|sweeper| sweeper.gitlinks(git_dir, work_tree));
        }
    }

    /// The folder that a pointer file names, if it is in the worktree.
    fn follow(&self, folder: &Folder, name: &str, prefix: &[u8]) -> Option<Folder> {
        let text = folder.read(name, LARGEST_POINTER)?;
        let mut path = text.strip_prefix(prefix)?;
        while let [rest @ .., b'\n' | b'\r'] = path {
            path = rest;
        }
        let path = folder.path.join(path_of(Some(path).filter(|path| !path.is_empty())?));
        self.inside(&path.canonicalize().ok()?)
    }

    /// The top does not count: its files would be taken for git's.
    fn inside(&self, path: &Path) -> Option<Folder> {
        self.top.inner(path.strip_prefix(&self.top.path).ok().filter(|_| path != self.top.path)?)
    }

    /// Git writes `FETCH_HEAD`, `COMMIT_EDITMSG`, its logs and more straight through a link.
    fn links(&mut self, git_dir: &Folder, is_split: bool) -> Result<(), Problem> {
        for (name, kind) in git_dir.entries()? {
            let is_unseen = is_split && (name == "hooks" || name == "config");
            if matches!(kind, FileType::Symlink | FileType::Fifo) && !is_unseen {
                self.set_aside(git_dir, name, IS_NO_FILE)?;
            }
        }
        git_dir.inner("logs").map_or(Ok(()), |logs| self.links_below(&logs, 0))
    }

    fn links_below(&mut self, folder: &Folder, depth: usize) -> Result<(), Problem> {
        for (name, kind) in folder.entries()? {
            match (kind, depth) {
                (FileType::RegularFile, _) => {}
                (FileType::Directory, ..DEEPEST) => {
                    folder.inner(name).map_or(Ok(()), |it| self.links_below(&it, depth + 1))?;
                }
                _ => self.set_aside(folder, name, IS_NO_FILE)?,
            }
        }
        Ok(())
    }

    /// A submodule's name may hold slashes.
    fn find_modules(&mut self, folder: &Folder, depth: usize) -> Result<(), Problem> {
        for (name, kind) in folder.entries()? {
            match folder.inner(&name).filter(|_| depth < DEEPEST) {
                Some(inner) if inner.kind("HEAD").is_some_and(|it| it != FileType::Directory) => {
                    self.modules.push(inner.path);
                }
                Some(inner) => self.find_modules(&inner, depth + 1)?,
                None if kind == FileType::RegularFile => {}
                None => self.set_aside(folder, name, IS_NO_FILE)?,
            }
        }
        Ok(())
    }

    /// `git status` runs itself in each gitlink of the index. They are listed anew only when the
    /// index has changed.
    fn gitlinks(&mut self, git_dir: &Folder, work_tree: &Path) -> Result<(), Problem> {
        let Some(stat) = git_dir.stat("index") else { return Ok(()) };
        let stamp = (stat.st_ino, stat.st_size, stat.st_ctime, stat.st_ctime_nsec);
        let stamp = PathBuf::from(format!("{stamp:?}"));
        let record = self.places.records.join(key_of(&git_dir.path.join("index")));
        let mut list = split_paths(&files::read_if_present(&record)?.unwrap_or_default());
        // The stamp comes last, so a record that was cut short has none.
        if list.pop().as_ref() != Some(&stamp) {
            let Some(found) = read_gitlinks(git_dir) else {
                self.find_every_repo();
                return Ok(());
            };
            let is_plain =
                |it: &PathBuf| it.components().all(|it| matches!(it, Component::Normal(_)));
            if !found.iter().all(is_plain) {
                return self.set_aside(git_dir, "index", "it names a repo outside the worktree");
            }
            files::write(&record, join_paths(found.iter().chain([&stamp])))?;
            list = found;
        }
        let base = work_tree.strip_prefix(&self.top.path).unwrap_or(work_tree);
        self.work_trees.extend(list.iter().map(|path| base.join(path)));
        Ok(())
    }
}

/// `None` if the index is in a form that hides some.
fn read_gitlinks(git_dir: &Folder) -> Option<Vec<PathBuf>> {
    let bytes = git_dir.read("index", LARGEST_INDEX)?;
    let formats = [ObjectFormat::Sha1, ObjectFormat::Sha256];
    let indexes: Vec<_> =
        formats.iter().filter_map(|format| Index::parse(&bytes, *format)).collect();
    let is_whole = !indexes.is_empty() && indexes.iter().all(|index| !index.split);
    let paths = indexes.iter().flat_map(Index::gitlinks).map(|entry| entry.path.clone());
    is_whole.then(|| paths.collect())
}
