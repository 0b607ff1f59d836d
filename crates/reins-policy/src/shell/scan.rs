//! Finds where a substitution ends.
//!
//! The parser hands over words as they were written. Its own word parser backtracks without bound,
//! so words are taken apart with this single pass instead.

use std::ops::Range;

use super::NESTING_LIMIT;

#[derive(Debug, PartialEq, Eq)]
pub enum Unclosed {
    AtEnd,
    TooDeep,
    /// So much follows a heredoc on its line that the tokenizer would take quadratic time.
    Crowded,
}

/// The offset of the `closer` that ends the construct whose inside starts at `start`.
pub fn closing(text: &str, start: usize, closer: u8) -> Result<usize, Unclosed> {
    scan(text, start, closer, &mut Vec::new())
}

/// The outermost `$(…)`, `${…}` and `$[…]` of a script, but for those in heredocs and backticks.
pub fn substitutions(script: &str) -> Result<Vec<Range<usize>>, Unclosed> {
    let mut spans = Vec::new();
    scan(script, 0, 0, &mut spans).map(|_| spans)
}

/// With a `closer` of 0 the text is a whole script, and its end closes it.
fn scan(
    text: &str,
    start: usize,
    closer: u8,
    spans: &mut Vec<Range<usize>>,
) -> Result<usize, Unclosed> {
    let bytes = text.as_bytes();
    let mut open = vec![closer];
    let mut heredocs: Vec<&str> = Vec::new();
    let mut first_heredoc = 0;
    // Each of these holds how many constructs were open where it began.
    let mut cases: Vec<usize> = Vec::new();
    let mut arithmetic: Option<usize> = None;
    let mut outermost: Option<(usize, usize)> = None;
    let mut at = start;
    while let (Some(&byte), Some(&inner)) = (bytes.get(at), open.last()) {
        let rest = &bytes[at..];
        let in_code = inner == b')' || inner == 0;
        let starts_word = at == start || b" \t\n;(&|".contains(&bytes[at - 1]);
        let in_case = cases.last() == Some(&open.len());
        let is_keyword = |keyword| starts_word && is_keyword(text, start, at, keyword);
        match byte {
            b'\\' if inner != b'\'' => at += 1,
            // The bracket after a `case` pattern closes nothing.
            b')' if inner == b')' && in_case => {}
            _ if byte == inner && inner != 0 => {
                open.pop();
                if open.is_empty() {
                    return Ok(at);
                }
                arithmetic = arithmetic.filter(|depth| *depth < open.len());
                let ended = outermost.take_if(|(depth, _)| *depth == open.len());
                spans.extend(ended.map(|(_, from)| from..at + 1));
            }
            _ if inner == b'\'' || inner == b'`' => {}
            b'$' if matches!(rest.get(1), Some(b'(' | b'{' | b'[')) => {
                outermost.get_or_insert((open.len(), at));
                if rest.starts_with(b"$((") {
                    arithmetic.get_or_insert(open.len());
                }
                open.push(match rest[1] {
                    b'(' => b')',
                    b'{' => b'}',
                    _ => b']',
                });
                at += 1;
            }
            b'`' => open.push(byte),
            _ if inner == b'"' => {}
            b'$' if rest.starts_with(b"$'") => at = ansi_end(bytes, at + 2),
            b'"' | b'\'' => open.push(byte),
            _ if !in_code => {}
            b'(' => {
                if rest.starts_with(b"((") {
                    arithmetic.get_or_insert(open.len());
                }
                open.push(b')');
            }
            b'#' | b'<' if arithmetic.is_some() => {}
            b'#' if starts_word => at = line_end(bytes, at) - 1,
            b'c' if is_keyword("case") => cases.push(open.len()),
            b'e' if in_case && is_keyword("esac") => drop(cases.pop()),
            b'<' if rest.starts_with(b"<<<") => at += 2,
            b'<' if rest.starts_with(b"<<") => {
                if heredocs.is_empty() {
                    first_heredoc = at;
                }
                heredocs.extend(heredoc_tag(&text[at + 2..]));
                at += 1;
            }
            b'\n' if !heredocs.is_empty() && at - first_heredoc > 8 << 10 => {
                return Err(Unclosed::Crowded);
            }
            b'\n' => {
                for tag in heredocs.drain(..) {
                    while at < bytes.len() {
                        let line = at + 1;
                        at = line_end(bytes, line);
                        if text[line..at].trim_start_matches('\t') == tag {
                            break;
                        }
                    }
                }
            }
            _ => {}
        }
        if open.len() > 2 * NESTING_LIMIT + 2 {
            return Err(Unclosed::TooDeep);
        }
        at += 1;
    }
    if closer == 0 && outermost.is_none() { Ok(bytes.len()) } else { Err(Unclosed::AtEnd) }
}

/// The offset of the quote that ends a `$'…'`.
pub fn ansi_end(bytes: &[u8], mut at: usize) -> usize {
    while at < bytes.len() && bytes[at] != b'\'' {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    at.min(bytes.len())
}

/// Whether `keyword` is the word at `at`, and stands where a command starts.
fn is_keyword(text: &str, start: usize, at: usize, keyword: &str) -> bool {
    let is_whole =
        |after: &str| after.is_empty() || after.starts_with([' ', '\t', '\n', ';', ')', '|', '&']);
    text[at..].strip_prefix(keyword).is_some_and(is_whole) && {
        let before = text[start..at].trim_end_matches([' ', '\t']);
        before.is_empty()
            || before.ends_with(['\n', ';', '&', '|', '(', ')', '{', '}', '!'])
            || ["then", "else", "do", "fi", "done", "esac"]
                .iter()
                .any(|word| before.ends_with(word))
    }
}

fn line_end(bytes: &[u8], from: usize) -> usize {
    bytes[from..].iter().position(|byte| *byte == b'\n').map_or(bytes.len(), |length| from + length)
}

/// The word that will end a heredoc. A number is a shift in arithmetic instead.
fn heredoc_tag(after: &str) -> Option<&str> {
    let tag = after.trim_start_matches(['-', ' ', '\t']).trim_start_matches(['\'', '"', '\\']);
    let length = tag.find(|letter| " \t\n'\";&|()<>".contains(letter)).unwrap_or(tag.len());
    Some(&tag[..length]).filter(|tag| !tag.bytes().all(|byte| byte.is_ascii_digit()))
}
