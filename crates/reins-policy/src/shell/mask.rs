//! Hides substitutions from the tokenizer.
//!
//! It recurses into them without a limit, ends one at the bracket of a `case` pattern, and panics on
//! a heredoc that is cut off inside one. Their insides are parsed later, each by itself.

use super::scan::{self, Unclosed};

/// Stands on both sides of the number of a hidden part. It is a private-use character.
const MARK: char = '\u{e000}';

pub struct Masked<'s> {
    /// The script, with no `$(`, `${` or `$[` left anywhere in it.
    pub text: String,
    hidden: Vec<&'s str>,
}

impl<'s> Masked<'s> {
    pub fn new(script: &'s str) -> Result<Self, Unclosed> {
        let mut spans = scan::substitutions(script)?.into_iter().peekable();
        let mut masked = Self { text: String::with_capacity(script.len()), hidden: Vec::new() };
        let mut copied = 0;
        for (at, found) in script.match_indices(['$', MARK]) {
            let after = &script[at + found.len()..];
            let end = match spans.next_if(|span| span.start == at) {
                Some(span) => span.end,
                None if at < copied => continue,
                None if found != "$" || after.starts_with(['(', '{', '[']) => at + found.len(),
                None => continue,
            };
            masked.text.push_str(&script[copied..at]);
            masked.text.push_str(&format!("{MARK}{}{MARK}", masked.hidden.len()));
            masked.hidden.push(&script[at..end]);
            copied = end;
        }
        masked.text.push_str(&script[copied..]);
        Ok(masked)
    }

    /// Puts back what was hidden in a token.
    pub fn restore(&self, token: &mut String) {
        if token.contains(MARK) {
            let hidden = |number: &str| self.hidden.get(number.parse::<usize>().ok()?).copied();
            let parts = token.split(MARK).enumerate().map(|(index, part)| {
                if index % 2 == 0 { part } else { hidden(part).unwrap_or_default() }
            });
            *token = parts.collect();
        }
    }
}
