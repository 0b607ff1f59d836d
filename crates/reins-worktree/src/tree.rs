//! Compares and builds trees in a shadow.

use std::path::{Path, PathBuf};

use reins_protocol::{ChangeKind, FileChange, Problem};

use crate::files::{bytes_of, path_of};
use crate::index::GITLINK;
use crate::shadow::Shadow;

/// What a tree holds at a path.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Item {
    pub mode: u32,
    pub id: String,
}

impl Item {
    pub fn gitlink(commit: &str) -> Self {
        Self { mode: GITLINK, id: commit.to_owned() }
    }
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Difference {
    pub path: PathBuf,
    pub before: Option<Item>,
    pub after: Option<Item>,
}

/// A path and what it is to hold, if anything.
pub(crate) type Edit = (PathBuf, Option<Item>);

impl Difference {
    pub fn edit(&self) -> Edit {
        (self.path.clone(), self.after.clone())
    }
}

impl Shadow<'_> {
    /// `before` and `after` are trees or commits.
    pub fn compare(&self, before: &str, after: &str) -> Result<Vec<Difference>, Problem> {
        let raw = self.diff_tree("--raw", before, after)?;
        let fields: Vec<_> = raw.split(|&byte| byte == 0).collect();
        let differences = fields.chunks_exact(2).filter_map(|pair| {
            let header = str::from_utf8(pair[0]).ok()?.strip_prefix(':')?;
            let words: Vec<_> = header.split(' ').collect();
            let item = |side: usize| {
                let mode =
                    u32::from_str_radix(words.get(side)?, 8).ok().filter(|&mode| mode != 0)?;
                Some(Item { mode, id: (*words.get(side + 2)?).to_owned() })
            };
            Some(Difference { path: path_of(pair[1]), before: item(0), after: item(1) })
        });
        Ok(differences.collect())
    }

    /// `differences`, which are those of these two trees, with their counts of lines.
    pub fn describe(
        &self,
        before: &str,
        after: &str,
        differences: &[Difference],
    ) -> Result<Vec<FileChange>, Problem> {
        // Counting reads the files' content, which a partial clone may not have.
        let counts = self.diff_tree("--numstat", before, after).unwrap_or_default();
        let mut counts = counts.split(|&byte| byte == 0);
        let changes = differences.iter().map(|difference| {
            let line = String::from_utf8_lossy(counts.next().unwrap_or_default());
            let mut numbers = line.split('\t').map(|number| number.parse().unwrap_or(0));
            FileChange {
                path: difference.path.to_string_lossy().into_owned(),
                kind: match (&difference.before, &difference.after) {
                    (None, _) => ChangeKind::Added,
                    (_, None) => ChangeKind::Deleted,
                    _ => ChangeKind::Modified,
                },
                added: numbers.next().unwrap_or(0),
                removed: numbers.next().unwrap_or(0),
            }
        });
        Ok(changes.collect())
    }

    fn diff_tree(&self, format: &str, before: &str, after: &str) -> Result<Vec<u8>, Problem> {
        if before == after {
            return Ok(Vec::new());
        }
        let options = ["-r", "-z", "--no-renames", "--ignore-submodules=none", format];
        self.git().args(["diff-tree"]).args(options).args([before, after, "--"]).run()
    }

    pub fn edit_index(&self, index: &Path, edits: &[Edit]) -> Result<(), Problem> {
        if edits.is_empty() {
            return Ok(());
        }
        let mut input = Vec::new();
        let (removals, additions): (Vec<_>, Vec<_>) = edits.iter().partition(|it| it.1.is_none());
        // Removing from the end spares git from moving all the later entries each time.
        for (path, item) in removals.into_iter().rev().chain(additions) {
            let header = match item {
                Some(Item { mode, id }) => format!("{mode:o} {id}\t"),
                None => format!("0 {}\t", self.format.null_id()),
            };
            input.extend([header.as_bytes(), bytes_of(path), b"\0"].concat());
        }
        let call = self.git_with(index).args(["update-index", "-z", "--index-info"]);
        call.input(input).run().map(drop)
    }

    pub fn write_tree(&self, index: &Path) -> Result<String, Problem> {
        self.git_with(index).args(["write-tree", "--missing-ok"]).text()
    }

    /// The tree `base` with `edits` made.
    pub fn edit_tree(&self, base: &str, edits: &[Edit]) -> Result<String, Problem> {
        let index = self.scratch().join("edit.index");
        self.git_with(&index).args(["read-tree", base]).run()?;
        self.edit_index(&index, edits)?;
        self.write_tree(&index)
    }
}
