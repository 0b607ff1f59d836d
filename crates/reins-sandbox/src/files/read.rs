//! Reads a page of a file or lists a folder, in bounded memory whatever the path holds.

use std::io::{self, BufRead, BufReader, Read};

use reins_policy::Permit;
use reins_protocol::Problem;
use rustix::fs::{AtFlags, Dir, FileType, OFlags, statat};

use super::anchor::Anchor;
use super::load::{Loaded, load, open};
use super::{cannot, missing, path_to_read};
use crate::blocking::{Abandoned, blocking};
use crate::mask::Masker;
use crate::{Executor, SHOWN_LIMIT};

/// The most that is shown of one line, in characters.
const LINE_LIMIT: usize = 2000;
/// A page ends at a line that is longer than this many bytes, rather than look for its end.
const SKIP_LIMIT: u64 = 8 * 1024 * 1024;
/// The characters that a caller may add to each line, for its number and a note.
const LINE_OVERHEAD: usize = 8;
const CUT_OVERHEAD: usize = 40;

/// Which lines of a file, or entries of a folder, are wanted.
#[derive(Debug, Clone, Copy)]
pub struct Window {
    pub skip: u64,
    pub take: u64,
}

#[derive(Debug)]
pub enum Contents {
    Text {
        page: Page,
        stamp: String,
    },
    Binary(Loaded),
    /// One name a line, sorted. Folders end in `/`.
    Folder(Page),
}

#[derive(Debug, Default)]
pub struct Page {
    /// Masked, and within [`SHOWN_LIMIT`] in all.
    pub lines: Vec<Line>,
    /// Fewer than asked for if the file ended first.
    pub skipped: u64,
    pub has_more: bool,
}

#[derive(Debug)]
pub struct Line {
    pub text: String,
    pub is_cut: bool,
}

impl Executor {
    pub async fn read(&self, permit: &Permit, window: Window) -> Result<Contents, Problem> {
        let path = path_to_read(permit)?;
        let (secrets, reveals) = (self.secrets.clone(), permit.terms().reveals_secrets);
        blocking(move |abandoned| {
            let masker = secrets.fresh_masker(reveals);
            let contents = Anchor::of(&path).and_then(|anchor| {
                let read = if anchor.kind()?.is_dir() { read_folder } else { read_file };
                read(&anchor, window, &masker, abandoned)
            });
            contents.map_err(|error| match error.kind() {
                io::ErrorKind::NotFound => missing(&path),
                _ => cannot("read", &path)(error),
            })
        })
        .await
    }
}

fn read_folder(
    anchor: &Anchor,
    window: Window,
    masker: &Masker,
    abandoned: &Abandoned,
) -> io::Result<Contents> {
    let mut names = Vec::new();
    let folder = anchor.open(OFlags::RDONLY | OFlags::DIRECTORY)?;
    for entry in Dir::read_from(&folder)?.take_while(|_| !abandoned.is_set()) {
        let entry = entry?;
        let kind = match entry.file_type() {
            FileType::Unknown => statat(&folder, entry.file_name(), AtFlags::SYMLINK_NOFOLLOW)
                .map_or(FileType::Unknown, |stat| FileType::from_raw_mode(stat.st_mode)),
            kind => kind,
        };
        let name = entry.file_name().to_string_lossy().replace('\n', "␊");
        if name != "." && name != ".." {
            names.push(format!("{name}{}\n", if kind.is_dir() { "/" } else { "" }));
        }
    }
    names.sort_unstable();
    page(names.concat().as_bytes(), window, masker).map(Contents::Folder)
}

fn read_file(
    anchor: &Anchor,
    window: Window,
    masker: &Masker,
    abandoned: &Abandoned,
) -> io::Result<Contents> {
    let file = open(anchor)?;
    let loaded = load(&file)?;
    let Some(convention) = loaded.convention() else { return Ok(Contents::Binary(loaded)) };
    let page = if loaded.is_whole() {
        let mut text = convention.decode(&loaded.bytes[convention.bom..]);
        if !text.contains('\n') {
            text = text.replace('\r', "\n");
        }
        page(text.as_bytes(), window, masker)?
    } else {
        let text = convention.decoding(loaded.bytes.as_slice().chain(abandoned.watch(file)));
        page(BufReader::with_capacity(256 * 1024, text), window, masker)?
    };
    Ok(Contents::Text { page, stamp: loaded.stamp })
}

fn page(mut text: impl BufRead, window: Window, masker: &Masker) -> io::Result<Page> {
    let mut page = Page::default();
    while page.skipped < window.skip && text.skip_until(b'\n')? > 0 {
        page.skipped += 1;
    }
    // Enough to see the whole of a secret that starts in the part shown.
    let wanted = 4 * LINE_LIMIT + masker.longest() + 4;
    let mut room = SHOWN_LIMIT;
    while !text.fill_buf()?.is_empty() {
        let mut bytes = Vec::new();
        text.by_ref().take(wanted as u64).read_until(b'\n', &mut bytes)?;
        let line = shown_line(&String::from_utf8_lossy(&bytes), masker);
        let digits = (page.skipped + page.lines.len() as u64 + 1).ilog10() as usize;
        let overhead = LINE_OVERHEAD.max(digits + 3) + usize::from(line.is_cut) * CUT_OVERHEAD;
        let cost = line.text.chars().count() + overhead;
        if cost > room || page.lines.len() as u64 == window.take {
            page.has_more = true;
            break;
        }
        room -= cost;
        page.lines.push(line);
        if bytes.len() == wanted
            && !bytes.ends_with(b"\n")
            && text.by_ref().take(SKIP_LIMIT).skip_until(b'\n')? as u64 == SKIP_LIMIT
        {
            page.has_more = true;
            break;
        }
    }
    Ok(page)
}

fn shown_line(line: &str, masker: &Masker) -> Line {
    let line = line.strip_suffix("\r\n").or(line.strip_suffix('\n')).unwrap_or(line);
    let end = line.char_indices().nth(LINE_LIMIT).map_or(line.len(), |(index, _)| index);
    let (text, used) = masker.mask_before(line, end);
    Line { text: text.replace('\0', "␀"), is_cut: used < line.len() }
}
