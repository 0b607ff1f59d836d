//! Finds files by name and lines by pattern, in the order of their paths, never through a symlink.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use globset::{GlobBuilder, GlobMatcher};
use grep_matcher::{LineTerminator, Matcher};
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, sinks};
use ignore::{DirEntry, WalkBuilder};
use reins_policy::Permit;
use reins_protocol::Problem;
use rustix::fs::FileType;

use super::anchor::{Anchor, turned};
use super::load::{SAMPLE, open};
use super::secret::{has_secret_name, starts_as_private_key};
use super::{Convention, cannot, missing, path_to_read};
use crate::Executor;
use crate::blocking::{Abandoned, blocking};
use crate::mask::Masker;

const TIME_LIMIT: Duration = Duration::from_secs(60);
/// The longest line that can be searched, in bytes.
const LINE_MEMORY: usize = 64 * 1024 * 1024;
/// How much of a long line is shown before its match, and in all, in bytes.
const LEAD: usize = 100;
const SNIPPET: usize = 400;

#[derive(Debug, Clone)]
pub struct Search {
    /// The worktree. No `.gitignore` above it counts.
    pub root: PathBuf,
    /// Keeps the paths that match it, taken from the folder searched. A leading `!` inverts it.
    pub glob: Option<String>,
    /// The most results wanted.
    pub limit: usize,
}

#[derive(Debug)]
pub struct Found<T> {
    pub results: Vec<T>,
    /// There are more results than the limit.
    pub has_more: bool,
    pub ran_out_of_time: bool,
    /// How many files were passed over as secret.
    pub secret: usize,
    /// How many files and folders could not be read.
    pub unreadable: usize,
}

#[derive(Debug)]
pub struct Match {
    pub path: PathBuf,
    pub line: u64,
    /// Masked, and cut down to the part around the match.
    pub text: String,
}

impl Executor {
    /// The files and folders below the permit's folder. The path of a folder ends in a slash.
    pub async fn glob(&self, permit: &Permit, search: Search) -> Result<Found<PathBuf>, Problem> {
        let (start, closed) = (path_to_read(permit)?, permit.terms().closed.clone());
        bounded(move |abandoned| {
            kind_of(&start)?;
            walk(&start, closed, &search, abandoned, |entry, found| {
                // The walk goes by names, so a swapped folder could have led it elsewhere.
                if entry.depth() > 0 && Anchor::of(entry.path()).and_then(|it| it.stat()).is_ok() {
                    let path = entry.path();
                    found.results.push(if is_folder(entry) {
                        path.join("")
                    } else {
                        path.to_owned()
                    });
                }
            })
        })
        .await
    }

    /// The lines that match `pattern` in the permit's file, or in the text files below its folder.
    pub async fn grep(
        &self,
        permit: &Permit,
        pattern: String,
        search: Search,
    ) -> Result<Found<Match>, Problem> {
        let (start, closed) = (path_to_read(permit)?, permit.terms().closed.clone());
        let (secrets, reveals) = (self.secrets.clone(), permit.terms().reveals_secrets);
        bounded(move |abandoned| {
            if !kind_of(&start)?.ok_or_else(|| missing(&start))?.is_dir() {
                Anchor::of(&start).and_then(|it| open(&it)).map_err(cannot("search", &start))?;
            }
            let masker = secrets.fresh_masker(reveals);
            let mut grep = Grep::new(&pattern, &masker, search.limit)?;
            grep.skips_secrets = !reveals;
            walk(&start, closed, &search, abandoned, |entry, found| {
                if entry.file_type().is_some_and(|kind| kind.is_file())
                    && grep.search(entry.path(), abandoned, found).is_err()
                {
                    found.unreadable += 1;
                }
            })
        })
        .await
    }
}

/// `None` if nothing is there.
fn kind_of(start: &Path) -> Result<Option<FileType>, Problem> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match Anchor::of(start).and_then(|anchor| anchor.kind()) {
        Ok(FileType::Symlink) => Err(cannot("search", start)(turned())),
        Err(error) if [NotFound, NotADirectory].contains(&error.kind()) => Ok(None),
        kind => kind.map(Some).map_err(cannot("search", start)),
    }
}

/// The walk keeps its own time between files. This bounds the wait on a single one.
async fn bounded<T: Send + 'static>(
    work: impl FnOnce(&Abandoned) -> Result<T, Problem> + Send + 'static,
) -> Result<T, Problem> {
    tokio::time::timeout(TIME_LIMIT + Duration::from_secs(10), blocking(work))
        .await
        .map_err(|_| Problem::new("The search took too long.").hint("Search a narrower path."))?
}

fn walk<T>(
    start: &Path,
    closed: PathBuf,
    search: &Search,
    abandoned: &Abandoned,
    mut visit: impl FnMut(&DirEntry, &mut Found<T>),
) -> Result<Found<T>, Problem> {
    let glob = search.glob.as_deref();
    let excluded = glob.and_then(|glob| glob.strip_prefix('!'));
    let only_folders = glob.is_some_and(|glob| glob.ends_with('/'));
    let glob = excluded.or(glob).map(|glob| glob.trim_end_matches('/'));
    let matcher = glob.map(compile_glob).transpose()?;
    let depth = glob.filter(|glob| !glob.contains("**")).map(|glob| glob.split('/').count());
    let is_inside = start.starts_with(&search.root);
    let in_repo = (start.ancestors())
        .take_while(|folder| !is_inside || folder.starts_with(&search.root))
        .any(|folder| folder.join(".git").exists());
    let entries = WalkBuilder::new(start)
        .standard_filters(false)
        .git_ignore(true)
        .git_exclude(true)
        .parents(in_repo)
        .require_git(in_repo)
        .max_depth(depth)
        .filter_entry(move |entry| entry.file_name() != ".git" && entry.path() != closed)
        .sort_by_file_name(Ord::cmp)
        .build();
    // A name such as `[id].tsx` is also taken as it stands.
    let is_wanted = |entry: &DirEntry| {
        let path = entry.path().strip_prefix(start).unwrap_or(entry.path());
        let fits = matcher.as_ref().is_none_or(|matcher| matcher.is_match(path));
        let matches = (fits || path.to_str() == glob) && (!only_folders || is_folder(entry));
        matches != excluded.is_some()
    };

    let deadline = Instant::now() + TIME_LIMIT;
    let (results, has_more, ran_out_of_time, secret, unreadable) = Default::default();
    let mut found = Found { results, has_more, ran_out_of_time, secret, unreadable };
    for entry in entries {
        found.ran_out_of_time = Instant::now() > deadline;
        if found.results.len() > search.limit || found.ran_out_of_time || abandoned.is_set() {
            break;
        }
        match entry {
            Ok(entry) => {
                if entry.depth() == 0 || is_wanted(&entry) {
                    visit(&entry, &mut found);
                }
            }
            Err(error) => {
                let kind = error.io_error().map(io::Error::kind);
                found.unreadable +=
                    usize::from(kind.is_some_and(|kind| kind != io::ErrorKind::NotFound));
            }
        }
    }
    found.has_more = found.results.len() > search.limit;
    found.results.truncate(search.limit);
    Ok(found)
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}

fn compile_glob(glob: &str) -> Result<GlobMatcher, Problem> {
    let built = GlobBuilder::new(glob).literal_separator(true).empty_alternates(true).build();
    let invalid = |error: globset::Error| Problem::new(format!("Bad glob: {}.", error.kind()));
    Ok(built.map_err(invalid)?.compile_matcher())
}

struct Grep<'a> {
    matcher: RegexMatcher,
    searcher: Searcher,
    masker: &'a Masker,
    limit: usize,
    skips_secrets: bool,
}

impl<'a> Grep<'a> {
    fn new(pattern: &str, masker: &'a Masker, limit: usize) -> Result<Self, Problem> {
        let matcher = RegexMatcherBuilder::new().multi_line(true).crlf(true).build(pattern);
        let matcher = matcher.map_err(|error| {
            Problem::new(format!("Bad pattern: {error}\n")).hint(
                "It is matched against one line at a time. \
                 To find any of `()[]{}.*+?|^$\\` itself, put a backslash before it.",
            )
        })?;
        let searcher = SearcherBuilder::new()
            .line_terminator(LineTerminator::crlf())
            .binary_detection(BinaryDetection::quit(0))
            .heap_limit(Some(LINE_MEMORY))
            .build();
        Ok(Self { matcher, searcher, masker, limit, skips_secrets: true })
    }

    fn search(
        &mut self,
        path: &Path,
        abandoned: &Abandoned,
        found: &mut Found<Match>,
    ) -> io::Result<()> {
        if self.skips_secrets && has_secret_name(path) {
            found.secret += 1;
            return Ok(());
        }
        let mut file = abandoned.watch(open(&Anchor::of(path)?)?);
        let mut start = Vec::with_capacity(SAMPLE as usize);
        file.by_ref().take(SAMPLE).read_to_end(&mut start)?;
        if self.skips_secrets && starts_as_private_key(&start) {
            found.secret += 1;
            return Ok(());
        }
        let Some(convention) = Convention::of_start(&start) else { return Ok(()) };
        let sink = sinks::Bytes(|line, bytes: &[u8]| {
            let text = String::from_utf8_lossy(bytes);
            let text = snippet(&self.masker.mask(text.trim_end()), &self.matcher);
            found.results.push(Match { path: path.to_owned(), line, text });
            Ok(found.results.len() <= self.limit)
        });
        let text = convention.decoding(start.as_slice().chain(file));
        self.searcher.search_reader(&self.matcher, text, sink)
    }
}

fn snippet(line: &str, matcher: &RegexMatcher) -> String {
    if line.len() <= SNIPPET {
        return line.to_owned();
    }
    let position = matcher.find(line.as_bytes()).ok().flatten().map_or(0, |found| found.start());
    let start = line.floor_char_boundary(position.saturating_sub(LEAD));
    let end = line.floor_char_boundary(start + SNIPPET);
    let dots = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{}{}", dots(start > 0), &line[start..end], dots(end < line.len()))
}
