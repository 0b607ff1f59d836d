//! Replaces known secret values in text, whole or as it streams.

use aho_corasick::{AhoCorasick, MatchKind};

/// What stands in for a secret. Tools refuse to write it, so it is not spelled out here: an agent
/// can then still rewrite this file.
pub const MASK: &str = concat!("[hidden", " by Reins]");

/// A shorter value is a placeholder such as `ollama`, and masking it would garble ordinary text.
const SHORTEST: usize = 7;

#[derive(Default)]
pub(crate) struct Masker {
    /// Sorted.
    secrets: Vec<String>,
    /// `None` when there is nothing to find.
    finder: Option<AhoCorasick>,
}

impl Masker {
    /// Each line of a value counts by itself, since tools number lines and change their endings.
    pub(crate) fn new(values: impl IntoIterator<Item = String>) -> Self {
        let mut secrets = Vec::new();
        for value in values {
            let lines = value.lines().map(str::trim);
            let wanted = |line: &&str| line.len() >= SHORTEST && !MASK.contains(line);
            secrets.extend(lines.filter(wanted).map(str::to_owned));
        }
        secrets.sort_unstable();
        secrets.dedup();
        let finder = (!secrets.is_empty()).then(|| {
            AhoCorasick::builder()
                .match_kind(MatchKind::LeftmostLongest)
                .build(&secrets)
                .expect("building fails only past two thousand million states")
        });
        Self { secrets, finder }
    }

    pub(crate) fn finds(&self, text: &str) -> bool {
        self.finder.as_ref().is_some_and(|finder| finder.is_match(text))
    }

    /// The length of the longest secret, in bytes.
    pub(crate) fn longest(&self) -> usize {
        self.secrets.iter().map(String::len).max().unwrap_or(0)
    }

    pub(crate) fn mask(&self, text: &str) -> String {
        self.mask_before(text, text.len()).0
    }

    /// Masks and removes as much of `pending` as no later text can turn into a secret.
    pub(crate) fn drain(&self, pending: &mut String) -> String {
        let could_grow = |start: &usize| {
            let rest = &pending.as_bytes()[*start..];
            let next = self.secrets.partition_point(|secret| secret.as_bytes() <= rest);
            self.secrets.get(next).is_some_and(|secret| secret.as_bytes().starts_with(rest))
        };
        let mut starts = pending.len().saturating_sub(self.longest())..pending.len();
        let open = starts.find(could_grow).unwrap_or(pending.len());
        let (masked, used) = self.mask_before(pending, open);
        pending.drain(..used);
        masked
    }

    /// Masks `text[..end]`, finishing a secret that starts there. Also returns the bytes used.
    pub(crate) fn mask_before(&self, text: &str, end: usize) -> (String, usize) {
        let mut masked = String::with_capacity(end);
        let mut used = 0;
        let found = self.finder.iter().flat_map(|finder| finder.find_iter(text));
        for secret in found.take_while(|secret| secret.start() < end) {
            masked.push_str(&text[used..secret.start()]);
            masked.push_str(MASK);
            used = secret.end();
        }
        masked.push_str(&text[used..end.max(used)]);
        (masked, end.max(used))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_is_masked_alike_wherever_it_is_cut() {
        let masker = Masker::new(["sk-12345", "sk-12345-long", "clé-éééé", "true"].map(Into::into));
        let text = "a sk-12345-long sk-sk-12345 true clé-ééééclé-éééé sk-123 sk-12345";
        let expected = format!("a {MASK} sk-{MASK} true {MASK}{MASK} sk-123 {MASK}");
        let characters: Vec<char> = text.chars().collect();
        for size in 1..=characters.len() {
            let (mut pending, mut shown) = (String::new(), String::new());
            for piece in characters.chunks(size) {
                pending.extend(piece);
                shown += &masker.drain(&mut pending);
            }
            assert_eq!(shown + &masker.mask(&pending), expected, "pieces of {size}");
        }
    }
}
