//! How a file spells its text, so that what is written into it is spelled the same way.

use std::io::Read;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// How much of a file's start is searched for a NUL, which marks it as binary. Git does the same.
const BINARY_PROBE: usize = 8000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Convention {
    encoding: &'static Encoding,
    /// The length of its byte order mark.
    pub bom: usize,
}

impl Convention {
    pub const UTF_8: Self = Self { encoding: UTF_8, bom: 0 };

    /// `None` for a binary file. With no mark, a file is UTF-8 unless most of what is not ASCII in
    /// it is not UTF-8 either. Then it is Windows-1252, which gives every byte a character.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let (encoding, bom) = Encoding::for_bom(bytes)
            .unwrap_or_else(|| (if is_mostly_utf8(bytes) { UTF_8 } else { WINDOWS_1252 }, 0));
        let convention = Self { encoding, bom };
        let start = &bytes[bom..bytes.len().min(BINARY_PROBE)];
        (!convention.decode(start).contains('\0')).then_some(convention)
    }

    /// As `of`, for only the start of a file, which may end in the middle of a character.
    pub(super) fn of_start(bytes: &[u8]) -> Option<Self> {
        Self::of(
            &bytes[..bytes.iter().rposition(u8::is_ascii).map_or(bytes.len(), |last| last + 1)],
        )
    }

    /// Turns a stream of a whole file, with its mark, into UTF-8.
    pub(super) fn decoding(self, file: impl Read) -> impl Read {
        let encoding = Some(self.encoding).filter(|encoding| *encoding != UTF_8);
        DecodeReaderBytesBuilder::new().encoding(encoding).strip_bom(true).build(file)
    }

    pub fn name(self) -> &'static str {
        self.encoding.name()
    }

    /// The size of a code unit, in bytes.
    pub fn width(self) -> usize {
        if self.encoding == UTF_16LE || self.encoding == UTF_16BE { 2 } else { 1 }
    }

    /// `bytes` are from after the mark.
    pub fn decode(self, bytes: &[u8]) -> String {
        self.encoding.decode_without_bom_handling(bytes).0.into_owned()
    }

    /// `None` if the encoding lacks one of the characters.
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        if self.width() == 2 {
            let order = if self.encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            return Some(text.encode_utf16().flat_map(order).collect());
        }
        let (bytes, _, lacks_some) = self.encoding.encode(text);
        (!lacks_some).then(|| bytes.into_owned())
    }
}

fn is_mostly_utf8(bytes: &[u8]) -> bool {
    if str::from_utf8(bytes).is_ok() {
        return true;
    }
    let (mut good, mut bad) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        good += chunk.valid().bytes().filter(|byte| *byte >= 0xC0).count();
        bad += usize::from(!chunk.invalid().is_empty());
    }
    good >= bad
}
