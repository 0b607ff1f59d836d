//! Changes text inside a file's own bytes.
//!
//! The file is never decoded and encoded again. The model's strings are encoded instead, and found
//! in a copy of the bytes in which each line ends in `\n`. Whatever lies outside a match is carried
//! over untouched, even bytes that are not valid text.

use std::ops::Range;
use std::time::{Duration, Instant};

use memchr::memmem::Finder;
use reins_protocol::Problem;
use reins_sandbox::{Convention, FILE_LIMIT, MASK};
use similar::{Algorithm, capture_diff_slices_deadline};

use super::arguments::{Edit, holds_mask};

/// How many places an error names.
const PLACES_NAMED: usize = 10;

pub(super) struct Text<'a> {
    mark: &'a [u8],
    body: &'a [u8],
    convention: Convention,
    /// `body` with each line ending in `\n`.
    plain: Vec<u8>,
    /// The place in `plain` of each `\n` that lost a `\r`.
    returns: Vec<usize>,
    /// The place in `plain` of every `\n`.
    newlines: Vec<usize>,
    /// Lines end in a lone `\r`, as some spreadsheets save them.
    ends_in_returns: bool,
}

impl<'a> Text<'a> {
    pub(super) fn new(bytes: &'a [u8], convention: Convention) -> Self {
        let (mark, body) = bytes.split_at(convention.bom);
        let width = convention.width();
        let unit = |text| convention.encode(text).unwrap_or_default();
        let (newline, carriage_return) = (unit("\n"), unit("\r"));
        let ends_in_returns = places(body, &newline, width, width).next().is_none()
            && places(body, &carriage_return, width, width).next().is_some();
        let ending = if ends_in_returns { &carriage_return } else { &newline };

        let mut plain = Vec::with_capacity(body.len());
        let (mut returns, mut newlines, mut start) = (Vec::new(), Vec::new(), 0);
        for end in places(body, ending, width, width) {
            let line = &body[start..end];
            let bare = line.strip_suffix(carriage_return.as_slice());
            plain.extend_from_slice(bare.unwrap_or(line));
            returns.extend(bare.map(|_| plain.len()));
            newlines.push(plain.len());
            plain.extend_from_slice(&newline);
            start = end + width;
        }
        plain.extend_from_slice(&body[start..]);
        Self { mark, body, convention, plain, returns, newlines, ends_in_returns }
    }

    pub(super) fn decoded(&self) -> String {
        self.convention.decode(self.body)
    }

    /// The file's bytes with `content` in the place of all its text.
    pub(super) fn rewritten(&self, content: &str) -> Result<Vec<u8>, Problem> {
        let has_mark = !self.mark.is_empty();
        let content = content.strip_prefix('\u{feff}').filter(|_| has_mark).unwrap_or(content);
        let body = if self.returns.is_empty() && !self.ends_in_returns {
            self.encode(content)?
        } else {
            let (old, new) = (self.convention.decode(&self.plain), content.replace("\r\n", "\n"));
            self.spell(&new, &origins(&old, &new), 0)?
        };
        Ok([self.mark, &body].concat())
    }

    /// The file's bytes after the edit, and the number of places changed.
    pub(super) fn edited(&self, edit: &Edit) -> Result<(Vec<u8>, usize), Problem> {
        let (old, new) = (edit.old.replace("\r\n", "\n"), edit.new.replace("\r\n", "\n"));
        if old == new {
            return Err(Problem::new("The two strings differ only in line endings.")
                .hint("`edit` keeps those as they are. To convert them, use bash."));
        }
        let origins = origins(&old, &new);
        let mut bytes = self.mark.to_vec();
        let mut copied = 0;
        let found = self.find(&old, edit.replace_all)?;
        for range in &found {
            bytes.extend_from_slice(&self.body[copied..self.in_body(range.start)]);
            bytes.extend(self.spell(&new, &origins, self.line_at(range.start))?);
            copied = self.in_body(range.end);
            if bytes.len() as u64 > FILE_LIMIT {
                let limit = FILE_LIMIT >> 20;
                return Err(Problem::new(format!("The file would pass the limit of {limit} MB.")));
            }
        }
        bytes.extend_from_slice(&self.body[copied..]);
        Ok((bytes, found.len()))
    }

    /// The ranges of `plain` to replace.
    fn find(&self, old: &str, all: bool) -> Result<Vec<Range<usize>>, Problem> {
        let needle = self.convention.encode(old).ok_or_else(|| self.no_match(old))?;
        let width = self.convention.width();
        // Matches that overlap, as of `aa` in `aaa`, leave it just as open which one is meant.
        let (step, most) = if all { (needle.len(), usize::MAX) } else { (width, PLACES_NAMED + 1) };
        let starts: Vec<usize> = places(&self.plain, &needle, width, step).take(most).collect();
        if starts.is_empty() {
            return Err(self.no_match(old));
        } else if starts.len() > 1 && !all {
            let line = |start: &usize| (self.line_at(*start) + 1).to_string();
            let lines: Vec<_> = starts.iter().take(PLACES_NAMED).map(line).collect();
            let count = if starts.len() == most { "more than " } else { "" };
            let (count, lines) = (format!("{count}{}", lines.len()), lines.join(", "));
            return Err(Problem::new(format!(
                "`old_string` matches {count} places, at lines {lines}."
            ))
            .hint("Add the lines around the one that you mean, or set `replace_all`."));
        }
        Ok(starts.into_iter().map(|start| start..start + needle.len()).collect())
    }

    /// Looks for the usual slips, so that the next try can succeed. It never acts on a near match.
    fn no_match(&self, old: &str) -> Problem {
        if old.contains(MASK) {
            return holds_mask("old_string");
        }
        let text = self.convention.decode(&self.plain);
        let squeeze = |text: &str| {
            let line = |line: &str| line.split_whitespace().collect::<String>();
            text.lines().map(line).collect::<Vec<_>>().join("\n")
        };
        let (haystack, needle) = (squeeze(&text), squeeze(old.trim()));
        let line_of = |needle: &str| {
            let start = haystack.find(needle).filter(|_| !needle.is_empty())?;
            Some(haystack[..start].matches('\n').count() + 1)
        };
        let is_numbered = |line: &str| {
            line.split_once('\t').is_some_and(|(number, _)| number.trim().parse::<u64>().is_ok())
        };
        let hint = if let Some(line) = line_of(&needle) {
            format!("The text at line {line} differs only in spaces or tabs. Read it, and copy it.")
        } else if old.lines().all(is_numbered) {
            "Leave out the line numbers and the tab after them: they are not in the file.".into()
        } else if let Some(line) = needle.lines().next().and_then(line_of) {
            format!("Its first line is at line {line}, but the rest differs. Read from there.")
        } else {
            "Read the file as it is now, and copy the text exactly.".to_owned()
        };
        Problem::new("`old_string` was not found in the file.").hint(hint)
    }

    /// Encodes `new`, which replaces text that starts in line `first`, with the file's endings.
    fn spell(&self, new: &str, origins: &[usize], first: usize) -> Result<Vec<u8>, Problem> {
        let mut spelled = String::with_capacity(new.len());
        for (line, origin) in new.split_inclusive('\n').zip(origins) {
            match line.strip_suffix('\n') {
                Some(line) => spelled.extend([line, self.ending_of(first + origin)]),
                None => spelled.push_str(line),
            }
        }
        self.encode(&spelled)
    }

    /// A last line that has no ending is given that of the line before it.
    fn ending_of(&self, line: usize) -> &'static str {
        match self.newlines.get(line).or(self.newlines.last()) {
            _ if self.ends_in_returns => "\r",
            Some(place) if self.returns.binary_search(place).is_ok() => "\r\n",
            _ => "\n",
        }
    }

    fn encode(&self, text: &str) -> Result<Vec<u8>, Problem> {
        self.convention.encode(text).ok_or_else(|| {
            let is_lacking = |one: &char| self.convention.encode(&one.to_string()).is_none();
            let (name, lacking) = (self.convention.name(), text.chars().find(is_lacking));
            let lacking = lacking.unwrap_or_default();
            Problem::new(format!("The file is in {name}, which has no `{lacking}`."))
                .hint("Do without it, or first convert the file with `iconv`.")
        })
    }

    /// Counted from 0.
    fn line_at(&self, place: usize) -> usize {
        self.newlines.partition_point(|newline| *newline < place)
    }

    /// A place just before a `\n` comes out before its `\r`, so that the two are never parted.
    fn in_body(&self, place: usize) -> usize {
        place + self.convention.width() * self.returns.partition_point(|lost| *lost < place)
    }
}

/// Where `needle` starts on a whole code unit. After a match, the search goes on `step` further.
fn places<'a>(
    haystack: &'a [u8],
    needle: &'a [u8],
    width: usize,
    step: usize,
) -> impl Iterator<Item = usize> + 'a {
    let finder = Finder::new(needle);
    let mut from = 0;
    std::iter::from_fn(move || {
        loop {
            let start = from + finder.find(haystack.get(from..)?)?;
            if start % width == 0 {
                from = start + step;
                return Some(start);
            }
            from = start + 1;
        }
    })
}

/// For each line of `new`, the line of `old` whose ending it takes: itself if it is unchanged, and
/// else the nearest. That matters in a file of mixed endings.
fn origins(old: &str, new: &str) -> Vec<usize> {
    let old: Vec<&str> = old.split_inclusive('\n').collect();
    let new: Vec<&str> = new.split_inclusive('\n').collect();
    let deadline = Some(Instant::now() + Duration::from_secs(1));
    let mut origins = Vec::with_capacity(new.len());
    for step in capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline) {
        let (from, to) = (step.old_range(), step.new_range());
        let last = from.end.saturating_sub(1);
        origins.extend((0..to.len()).map(|index| (from.start + index).min(last)));
    }
    origins
}
