//! Finds where a substitution ends.
//!
//! The parser hands over words as they were written. Its own word parser backtracks without bound,
//! so words are taken apart with this single pass instead.

use super::NESTING_LIMIT;

#[derive(Debug, PartialEq, Eq)]
pub enum Unclosed {
    AtEnd,
    TooDeep,
    /// So much follows a heredoc on its line that the tokenizer would take quadratic time.
    Crowded,
}

/// The offset of the `closer` that ends the construct whose inside starts at `start`. With a
/// `closer` of 0 the text is a whole script.
pub fn closing(text: &str, start: usize, closer: u8) -> Result<usize, Unclosed> {
    let bytes = text.as_bytes();
    let mut open = vec![closer];
    let mut heredocs: Vec<&str> = Vec::new();
    let mut first_heredoc = 0;
    let mut cases = 0_usize;
    let mut at = start;
    while let (Some(&byte), Some(&inner)) = (bytes.get(at), open.last()) {
        let rest = &bytes[at..];
        let in_code = inner == b')' || inner == 0;
        let starts_word = at == start || b" \t\n;(&|".contains(&bytes[at - 1]);
        match byte {
            b'\\' if inner != b'\'' => at += 1,
            // The bracket after a `case` pattern closes nothing.
            b')' if inner == b')' && cases == open.len() => {}
            _ if byte == inner && inner != 0 => {
                open.pop();
                if open.is_empty() {
                    return Ok(at);
                }
            }
            _ if inner == b'\'' || inner == b'`' => {}
            b'$' if rest.starts_with(b"$(") || rest.starts_with(b"${") => {
                open.push(if rest[1] == b'(' { b')' } else { b'}' });
                at += 1;
            }
            b'`' => open.push(byte),
            _ if inner == b'"' => {}
            b'$' if rest.starts_with(b"$'") => at = ansi_end(bytes, at + 2),
            b'"' | b'\'' => open.push(byte),
            _ if !in_code => {}
            b'(' => open.push(b')'),
            b'#' if starts_word => at = line_end(bytes, at) - 1,
            b'c' if starts_word && starts_case(rest) => cases = open.len(),
            b'e' if starts_word && rest.starts_with(b"esac") => cases = 0,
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
    Err(Unclosed::AtEnd)
}

/// The offset of the quote that ends a `$'…'`.
pub fn ansi_end(bytes: &[u8], mut at: usize) -> usize {
    while at < bytes.len() && bytes[at] != b'\'' {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    at.min(bytes.len())
}

fn starts_case(code: &[u8]) -> bool {
    let words = code[..code.len().min(200)].split(u8::is_ascii_whitespace);
    let mut words = words.filter(|word| !word.is_empty());
    words.next() == Some(b"case") && words.nth(1) == Some(b"in")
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
