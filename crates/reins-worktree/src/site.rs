//! The places that make up one worktree.

use std::path::{self, Path, PathBuf};

use reins_protocol::Problem;

use crate::files::{Context, PathSet, bytes_of, resolve};
use crate::index::{ObjectFormat, hex};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Site {
    /// The top of the user's checkout.
    pub checkout: PathBuf,
    /// One for each repo, shared by its spaces. Agents must be able to read it, but not write it.
    pub mirror: PathBuf,
    /// A private folder for this worktree, outside it. Agents must not be able to write it.
    pub shadow: PathBuf,
    pub worktree: PathBuf,
    /// `reins/<slug>`.
    pub branch: String,
}

impl Site {
    /// The same site with canonical paths. Provisioning empties the worktree and the shadow, so a
    /// site is refused if one of its places could take another with it.
    pub(crate) fn resolved(&self) -> Result<Self, Problem> {
        let canonical =
            |path: &Path| path::absolute(path).map(|it| resolve(&it)).context("open", path);
        if self.worktree.is_symlink() {
            return Err(Problem::new(format!("`{}` is a symlink.", self.worktree.display()))
                .hint("A worktree must be a folder. Remove the link."));
        }
        let site = Self {
            checkout: canonical(&self.checkout)?,
            mirror: canonical(&self.mirror)?,
            shadow: canonical(&self.shadow)?,
            worktree: canonical(&self.worktree)?,
            branch: self.branch.clone(),
        };
        let places = [&site.mirror, &site.shadow, &site.worktree, &site.checkout];
        for (position, outer) in places[..3].iter().enumerate() {
            let mut others = places.iter().enumerate().filter(|(other, _)| *other != position);
            if let Some((_, inner)) = others.find(|(_, inner)| inner.starts_with(outer)) {
                let (inner, outer) = (inner.display(), outer.display());
                return Err(Problem::new(format!("`{inner}` is inside Reins's folder `{outer}`."))
                    .hint("Use a repo outside `REINS_HOME`."));
            }
        }
        Ok(site)
    }

    /// The site of the submodule or nested repo at `path`.
    pub(crate) fn nested(&self, path: &Path) -> Self {
        let key = key_of(path);
        Self {
            checkout: self.checkout.join(path),
            mirror: self.mirror.join("modules").join(&key),
            shadow: self.shadow.join("modules").join(&key),
            worktree: self.worktree.join(path),
            branch: self.branch.clone(),
        }
    }

    /// Reins's own folders, if they are inside the checkout. They hold tokens and other spaces, and
    /// must never be copied. The folder that all three places share is taken for Reins's home.
    pub(crate) fn own_folders(&self) -> PathSet {
        let places = [&self.mirror, &self.shadow, &self.worktree];
        let shared = |folder: &&Path| places.iter().all(|place| place.starts_with(folder));
        match self.worktree.ancestors().find(shared) {
            Some(home) if home != self.checkout && home.starts_with(&self.checkout) => {
                [home.to_owned()].into_iter().collect()
            }
            _ => (places.iter())
                .filter_map(|place| place.strip_prefix(&self.checkout).ok()?.iter().next())
                .map(|top| self.checkout.join(top))
                .collect(),
        }
    }
}

/// A short name for a path that is valid in a file name and in a ref.
pub(crate) fn key_of(path: &Path) -> String {
    hex(&ObjectFormat::Sha256.digest(bytes_of(path))[..8])
}
