//! Turns what programs write for a terminal into text, however it is cut into pieces.

use encoding_rs::{Decoder, UTF_8};
use vte::{Params, Parser, Perform};

/// A line that grows past this many bytes is passed on, and can no longer be redrawn.
const OPEN_LINE_LIMIT: usize = 8 * 1024;

/// Decodes, and removes escape sequences and all control characters but `\n`, `\r` and `\t`.
pub(super) struct Plain {
    decoder: Decoder,
    /// Present while the current line has held an escape. It lasts for that line only, so that a
    /// stray escape in binary data cannot swallow all that follows.
    parser: Option<Parser>,
}

impl Default for Plain {
    fn default() -> Self {
        Self { decoder: UTF_8.new_decoder_with_bom_removal(), parser: None }
    }
}

impl Plain {
    pub(super) fn push(&mut self, bytes: &[u8], is_last: bool) -> String {
        let mut text = String::with_capacity(3 * (bytes.len() + 4));
        let _ = self.decoder.decode_to_string(bytes, &mut text, is_last);
        if self.parser.is_none() && !has_controls(text.as_bytes()) {
            return text;
        }
        let mut printed = Printed(String::with_capacity(text.len()));
        for line in text.split_inclusive('\n') {
            let body = line.strip_suffix('\n');
            let parser = self.parser.get_or_insert_default();
            parser.advance(&mut printed, body.unwrap_or(line).as_bytes());
            if body.is_some() {
                printed.0.push('\n');
                self.parser = None;
            }
        }
        printed.0
    }
}

fn has_controls(mut bytes: &[u8]) -> bool {
    while let [first, rest @ ..] = bytes {
        // 0xC2 leads the second block of control characters.
        if matches!(first, 0..=0x08 | 0x0B | 0x0C | 0x0E..=0x1F | 0x7F | 0xC2) {
            return true;
        }
        bytes = rest;
    }
    false
}

struct Printed(String);

impl Perform for Printed {
    fn print(&mut self, character: char) {
        if !character.is_control() {
            self.0.push(character);
        }
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\t' | b'\r' => self.0.push(char::from(byte)),
            // Dropping it would join the names that `find -print0` lists.
            0 => self.0.push('␀'),
            0x08 if !self.0.ends_with(['\n', '\r']) => drop(self.0.pop()),
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, parameters: &Params, _: &[u8], _: bool, action: char) {
        // "Go to the first column" is how Node's tools spell a carriage return.
        if action == 'G' && parameters.iter().flatten().all(|column| *column <= 1) {
            self.0.push('\r');
        }
    }
}

/// Keeps only the last drawing of a line that is redrawn after `\r`, as a progress bar is.
#[derive(Default)]
pub(super) struct Lines {
    open: String,
    /// The next text replaces the open line.
    returned: bool,
}

impl Lines {
    /// Returns the text that can no longer change.
    pub(super) fn push(&mut self, text: &str) -> String {
        let mut settled = String::new();
        for (index, piece) in text.split('\r').enumerate() {
            self.returned |= index > 0;
            if piece.is_empty() {
                continue;
            }
            if std::mem::take(&mut self.returned) && !piece.starts_with('\n') {
                self.open.clear();
            }
            let (closed, open) = piece.split_at(piece.rfind('\n').map_or(0, |end| end + 1));
            if !closed.is_empty() {
                settled.push_str(&self.finish());
                settled.push_str(closed);
            }
            self.open.push_str(open);
            if self.open.len() > OPEN_LINE_LIMIT {
                settled.push_str(&self.finish());
            }
        }
        settled
    }

    pub(super) fn open(&self) -> &str {
        &self.open
    }

    pub(super) fn finish(&mut self) -> String {
        std::mem::take(&mut self.open)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_reads_the_same_wherever_it_is_cut() {
        let cases: [(&[u8], &str); 9] = [
            ("éa日本語 🙂x\n".as_bytes(), "éa日本語 🙂x\n"),
            (b"a\xffb\xe2\x82", "a\u{fffd}b\u{fffd}"),
            (b"a\0b\x07\x7f\xc2\x85\tc", "a␀b\tc"),
            (b"\x1b[1;31mred\x1b[0m \x1b(Bplain", "red plain"),
            (b"\x1b]8;;http://a.test\x1b\\link\x1b]8;;\x07!", "link!"),
            (b"\x1b]never closed\nnext\n", "\nnext\n"),
            (b"first\n10%\r50%\r100%\r\ndone\r", "first\n100%\ndone"),
            (b"one\r\ntwo\r\r\n", "one\ntwo\n"),
            (b"step 1\x1b[2K\x1b[1Gstep 2\n", "step 2\n"),
        ];
        for (bytes, expected) in cases {
            for size in 1..=bytes.len() {
                let (mut plain, mut lines) = (Plain::default(), Lines::default());
                let mut text = String::new();
                for piece in bytes.chunks(size) {
                    text += &lines.push(&plain.push(piece, false));
                }
                text += &lines.push(&plain.push(&[], true));
                assert_eq!(text + &lines.finish(), expected, "pieces of {size}");
            }
        }
    }
}
