//! Sorts a program's words into flags and operands.

use crate::shell::Word;
use crate::text::{among, wildcard};

pub struct Flag<'w> {
    pub name: String,
    /// The value that it is known to have.
    pub value: Option<Word>,
    /// The word after a flag that is not known to take one.
    pub next: Option<&'w Word>,
}

impl Flag<'_> {
    pub fn likely_value(&self) -> Option<&Word> {
        self.value.as_ref().or(self.next)
    }
}

pub struct Operand<'w> {
    pub word: &'w Word,
    /// Its place among the words.
    pub index: usize,
    /// It follows a flag, whose value it may be.
    pub doubtful: bool,
}

#[derive(Default)]
pub struct Options<'w> {
    pub flags: Vec<Flag<'w>>,
    pub operands: Vec<Operand<'w>>,
    /// The words after `--`, which are among the operands too.
    pub after_dashes: Option<&'w [Word]>,
}

impl<'w> Options<'w> {
    /// Reads flags as `getopt` does. `values` lists those that take a value.
    pub fn parse(words: &'w [Word], values: &str) -> Self {
        Self::read(words, values, true, false)
    }

    /// The same for a program to which `-abc` is one flag.
    pub fn parse_long(words: &'w [Word], values: &str) -> Self {
        Self::read(words, values, false, false)
    }

    /// The flags before the first operand, and the words from there on.
    pub fn leading(words: &'w [Word], values: &str) -> (Self, &'w [Word]) {
        let options = Self::read(words, values, true, true);
        let start = options.operands.first().map_or(words.len(), |first| first.index);
        (options, &words[start..])
    }

    fn read(words: &'w [Word], values: &str, clusters: bool, stop: bool) -> Self {
        let mut options = Self::default();
        let mut doubtful = false;
        let mut rest = words.iter().enumerate();
        while let Some((index, word)) = rest.next() {
            let text = word.text.as_str();
            if options.after_dashes.is_some() || !text.starts_with('-') || text == "-" {
                options.operands.push(Operand { word, index, doubtful });
                doubtful = false;
                if stop {
                    break;
                }
                continue;
            }
            doubtful = false;
            if text == "--" {
                options.after_dashes = Some(&words[index + 1..]);
                continue;
            }
            let (mut name, mut attached) = match text.split_once('=') {
                Some((name, value)) => (name.to_owned(), Some(value)),
                None => (text.to_owned(), None),
            };
            if clusters && !text.starts_with("--") && name.len() > 2 && !among(&name, values) {
                for (offset, letter) in text.char_indices().skip(1).take(16) {
                    let short = format!("-{letter}");
                    if among(&short, values) {
                        let value = &text[offset + letter.len_utf8()..];
                        (name, attached) = (short, Some(value).filter(|value| !value.is_empty()));
                        break;
                    } else if !letter.is_ascii_alphanumeric() {
                        break;
                    }
                    options.flags.push(Flag { name: short, value: None, next: None });
                }
            }
            let value = match attached {
                Some(value) => Some(word.with_text(value)),
                None if among(&name, values) => rest.next().map(|(_, value)| value.clone()),
                None => None,
            };
            doubtful = value.is_none();
            let next = words.get(index + 1).filter(|next| doubtful && !next.text.starts_with('-'));
            options.flags.push(Flag { name, value, next });
        }
        options
    }

    /// The flags that match one of the space-separated `names`.
    pub fn named(&self, names: &str) -> impl Iterator<Item = &Flag<'w>> {
        // `-?` is a flag's name, not a pattern.
        let is =
            |name: &str, flag: &str| name == flag || (name.contains('*') && wildcard(name, flag));
        self.flags
            .iter()
            .filter(move |flag| names.split_ascii_whitespace().any(|name| is(name, &flag.name)))
    }

    pub fn has(&self, names: &str) -> bool {
        self.named(names).next().is_some()
    }

    /// Like [`Self::has`], for programs that take any start of a long flag, as in `--recur`.
    pub fn has_start_of(&self, names: &str) -> bool {
        let starts = |flag: &Flag<'_>| {
            flag.name.len() > 2
                && names.split_ascii_whitespace().any(|name| name.starts_with(&flag.name))
        };
        self.has(names) || self.flags.iter().any(starts)
    }

    pub fn values(&self, names: &str) -> impl Iterator<Item = &Word> {
        self.named(names).filter_map(Flag::likely_value)
    }

    /// The last value given, which is the one that programs use.
    pub fn value(&self, names: &str) -> Option<&Word> {
        self.values(names).last()
    }

    pub fn words(&self) -> Vec<&'w Word> {
        self.operands.iter().map(|operand| operand.word).collect()
    }

    /// The text of an operand, or nothing.
    pub fn operand(&self, index: usize) -> &'w str {
        self.operands.get(index).map_or("", |operand| &operand.word.text)
    }

    /// Whether the last of these flags is switched on: not `--dry-run=false` or `=none`.
    pub fn is_on(&self, names: &str) -> bool {
        let is_off = |value: &Word| {
            value.unknown || among(&value.text.to_ascii_lowercase(), "false none no 0 off")
        };
        self.named(names).last().is_some_and(|flag| !flag.likely_value().is_some_and(is_off))
    }

    pub fn is_dry_run(&self) -> bool {
        self.is_on("--dry-run --dryrun -dry-run --dry_run --what-if --noop")
            && !self.has("--no-dry-run --no-dryrun")
    }
}
