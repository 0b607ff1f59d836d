//! Keeps up with the secrets in files, at the cost of one `stat` for each folder and secret file.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use super::{pairs, values};
use crate::files::{is_env_example, is_env_file};

/// Shallow folders come first, so past this it is the deepest that go unwatched.
const FOLDER_LIMIT: usize = 50_000;
const VALUE_LIMIT: usize = 20_000;
/// Other people's code, and what is built. So is any folder that holds one of the marks.
const SKIPPED: &[&str] = &[".git", ".gradle", ".next", "__pycache__", "node_modules"];
const MARKS: &[&str] = &["CACHEDIR.TAG", "pyvenv.cfg"];
/// A second change within one tick of the file system's clock would leave the same times.
const SETTLING_SECONDS: i64 = 2;

type Stamp = (u64, i64, i64);

/// `None` for what is missing, or so new that it has to be looked at again.
fn stamp(path: &Path) -> Option<Stamp> {
    let metadata = fs::metadata(path).ok()?;
    let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?.as_secs() as i64;
    let has_settled = (now - metadata.ctime()).abs() > SETTLING_SECONDS;
    has_settled.then(|| (metadata.ino(), metadata.ctime(), metadata.ctime_nsec()))
}

#[derive(Default)]
struct Listing {
    stamp: Option<Stamp>,
    folders: Vec<PathBuf>,
    secret_files: Vec<PathBuf>,
    examples: Vec<PathBuf>,
}

impl Listing {
    fn of(folder: &Path, stamp: Option<Stamp>, is_root: bool) -> Self {
        let mut listing = Self { stamp, ..Self::default() };
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if MARKS.contains(&&*name) && !is_root {
                return Self { stamp, ..Self::default() };
            } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                listing.folders.extend((!SKIPPED.contains(&&*name)).then(|| entry.path()));
            } else if is_env_example(&name) {
                listing.examples.push(entry.path());
            } else if is_env_file(&name) || name == ".npmrc" {
                listing.secret_files.push(entry.path());
            }
        }
        listing
    }
}

#[derive(Default)]
pub(super) struct Watch {
    listings: HashMap<PathBuf, Listing>,
    files: HashMap<PathBuf, Option<Stamp>>,
    /// A value stays after its file is gone, as the file may only have been moved.
    pub values: BTreeSet<String>,
}

impl Watch {
    /// Returns whether there are new values.
    pub(super) fn refresh(&mut self, roots: &BTreeSet<PathBuf>, settings: &[PathBuf]) -> bool {
        let known = self.values.len();
        for file in settings {
            self.learn(file, &[]);
        }
        let mut earlier = std::mem::take(&mut self.listings);
        let mut ahead: VecDeque<PathBuf> = roots.iter().cloned().collect();
        while let Some(folder) = ahead.pop_front().filter(|_| self.listings.len() < FOLDER_LIMIT) {
            if self.listings.contains_key(&folder) {
                continue;
            }
            let stamp = stamp(&folder);
            let kept = earlier.remove(&folder).filter(|old| stamp.is_some() && old.stamp == stamp);
            let listing =
                kept.unwrap_or_else(|| Listing::of(&folder, stamp, roots.contains(&folder)));
            for file in &listing.secret_files {
                self.learn(file, &listing.examples);
            }
            ahead.extend(listing.folders.iter().cloned());
            self.listings.insert(folder, listing);
        }
        self.values.len() > known
    }

    fn learn(&mut self, file: &Path, examples: &[PathBuf]) {
        let stamp = stamp(file);
        if self.files.insert(file.to_owned(), stamp) == Some(stamp) && stamp.is_some() {
            return;
        }
        let Some(text) = pairs::read(file) else { return };
        // A value that was copied from the example beside it is no secret.
        let examples = examples.iter().filter_map(|example| pairs::read(example));
        let public: HashSet<String> = examples.flat_map(|text| values::of_file(&text)).collect();
        let room = VALUE_LIMIT.saturating_sub(self.values.len());
        let found = values::of_file(&text).into_iter().filter(|value| !public.contains(value));
        self.values.extend(found.take(room));
    }
}
