//! Makes sure that the name which the judge sees is the ref that would move.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::listing::Listing;

/// Elsewhere a server may do anything with a name: `refs/for/main%submit` merges into `main`.
const NAMESPACES: &[&str] = &["refs/heads/", "refs/tags/", "refs/notes/"];

pub(super) fn short_name(name: &str) -> Option<&str> {
    NAMESPACES.iter().find_map(|namespace| name.strip_prefix(namespace))
}

pub(super) struct Names<'a> {
    listing: &'a Listing,
    /// The remote's refs, by what a disk that ignores case makes of their names.
    folded: HashMap<String, &'a str>,
}

impl<'a> Names<'a> {
    pub fn new(listing: &'a Listing) -> Self {
        let folded = listing.pushable().map(|(name, _)| (fold(name), name.as_str())).collect();
        Self { listing, folded }
    }

    /// Why that ref cannot be pushed, if it cannot.
    pub fn objection(&self, name: &str) -> Option<String> {
        let Some(short) = short_name(name) else {
            return Some("only branches, tags and notes can be pushed from the sandbox".into());
        };
        if !is_well_formed(short) {
            return Some("not a valid ref name".into());
        }
        if short == "HEAD" || ["refs/", "heads/", "tags/"].iter().any(|it| short.starts_with(it)) {
            return Some("git would confuse this name with another ref".into());
        }
        match self.listing.refs.get(name) {
            Some(existing) => existing.target.as_ref().map(|target| {
                format!("on the remote this is a symbolic ref to {target}; push to that by name")
            }),
            None => (self.folded.get(&fold(name)))
                .map(|other| format!("on some disks this is the same ref as {other}")),
        }
    }

    /// The branches that `name` could be a symbolic ref to, for all that the remote has told.
    pub fn possible_targets(&self, name: &str) -> Vec<&'a str> {
        let hidden = self.listing.refs.get(name).filter(|_| !self.listing.shows_symbolic_refs);
        let Some(hidden) = hidden else { return Vec::new() };
        let twins = self.listing.refs.iter().filter(|(other, it)| {
            it.id == hidden.id && *other != name && other.starts_with("refs/heads/")
        });
        twins.map(|(other, _)| other.as_str()).collect()
    }
}

fn fold(name: &str) -> String {
    name.to_uppercase().to_lowercase().nfc().collect()
}

/// The rules of `git check-ref-format`.
fn is_well_formed(name: &str) -> bool {
    let is_bad = |part: &str| part.is_empty() || part.starts_with('.') || part.ends_with(".lock");
    !(name.contains(|it: char| it.is_control() || " ~^:?*[\\".contains(it))
        || name.contains("..")
        || name.contains("@{")
        || name.ends_with('.')
        || name.split('/').any(is_bad))
}
