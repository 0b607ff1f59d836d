//! Finds the user's untracked files in what a push would publish, by name or by content.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use reins_protocol::Problem;

use super::process::{self, blocking};
use super::store::{Arrival, lines};
use super::upstream::Upstream;
use crate::files::{PathSet, path_of, read_regular};
use crate::shadow::{List, Shadow};

/// A larger ignored file is known by its name alone.
const LARGEST_COMPARED: u64 = 1024 * 1024;

pub(super) struct Private {
    paths: PathSet,
    blobs: HashSet<String>,
    empty_blob: String,
}

impl Private {
    pub async fn of(upstream: &Upstream) -> Result<Self, Problem> {
        let (git, sites) = (upstream.git.clone(), upstream.sites.clone());
        let format = upstream.store.format;
        blocking(move || {
            let (mut paths, mut blobs) = (PathSet::default(), HashSet::new());
            for site in &sites {
                let shadow =
                    Shadow { git: &git, folder: &site.shadow, worktree: &site.worktree, format };
                let untracked: PathSet = shadow.list(List::Untracked)?.into_iter().collect();
                if !untracked.0.is_empty() {
                    let entries = shadow.read_index(&shadow.start_index())?.entries;
                    let entries = entries.iter().filter(|entry| untracked.0.contains(&entry.path));
                    blobs.extend(entries.map(|entry| entry.id()));
                }
                let brought = shadow.list(List::Brought)?;
                let read = |path| read_regular(&site.checkout.join(path), LARGEST_COMPARED);
                blobs.extend(brought.iter().filter_map(read).map(|it| format.id("blob", &it)));
                paths.0.extend(untracked.0.into_iter().chain(brought));
            }
            let empty_blob = format.id("blob", b"");
            blobs.remove(&empty_blob);
            Ok(Self { paths, blobs, empty_blob })
        })
        .await
    }

    /// The path and blob of each such file in the commits that `tips` add to `published`. A change
    /// to a file that is there already counts only if it brings in private content.
    pub async fn found_in(
        &self,
        arrival: &Arrival<'_>,
        tips: &[&str],
        published: &[String],
    ) -> Result<Vec<(PathBuf, String)>, Problem> {
        if self.paths.0.is_empty() || tips.is_empty() {
            return Ok(Vec::new());
        }
        let commits = process::run(arrival.git(["rev-list", "--stdin"]), range(tips, published));
        let call = arrival.git(["diff-tree", "--stdin", "--root", "-r", "-c", "--raw", "-z"]);
        let call = call.args(["--no-commit-id", "--no-renames", "--no-abbrev"]);
        let changes = process::run(call, commits.await?).await?;
        let fields: Vec<_> = changes.split(|&byte| byte == 0).collect();
        let found = fields.chunks_exact(2).filter_map(|change| {
            // `:modes… ids… letters`, with a letter for each parent.
            let mut words = str::from_utf8(change[0]).ok()?.rsplit(' ');
            let (letters, id, path) = (words.next()?, words.next()?, path_of(change[1]));
            let is_added = letters.bytes().all(|letter| letter == b'A');
            (is_added && self.paths.covers(&path) || self.blobs.contains(id))
                .then(|| (path, id.to_owned()))
        });
        Ok(found.collect())
    }

    /// The same for one tip, less what another branch of the remote has in just that form.
    pub async fn new_in(
        &self,
        arrival: &Arrival<'_>,
        tip: &str,
        published: &[String],
    ) -> Result<Vec<String>, Problem> {
        let found = self.found_in(arrival, &[tip], published).await?;
        if found.is_empty() {
            return Ok(Vec::new());
        }
        let call = arrival.git(["rev-list", "--objects-edge-aggressive", "--no-object-names"]);
        let call = call.args(["--missing=allow-any", "--stdin"]);
        let objects = process::text(call, range(&[tip], published)).await?;
        let objects: HashSet<_> = objects.lines().collect();
        let new = found.iter().filter(|(_, id)| *id == self.empty_blob || objects.contains(&**id));
        let paths: BTreeSet<_> = new.map(|(path, _)| path.to_string_lossy().into_owned()).collect();
        Ok(paths.into_iter().collect())
    }
}

/// Input for `git rev-list --stdin`.
pub(super) fn range(tips: &[&str], published: &[String]) -> String {
    published.iter().fold(lines(tips), |range, id| range + "^" + id + "\n")
}
