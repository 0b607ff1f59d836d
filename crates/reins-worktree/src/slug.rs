//! Turns a space's name into the name of its folder and branch.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// In bytes, which is what file systems count.
const LONGEST: usize = 40;

/// Lower-case words joined by hyphens. Letters of every script are kept.
pub fn slug(name: &str) -> String {
    let folded: String = name.nfkc().flat_map(char::to_lowercase).collect();
    let mut slug = String::new();
    for character in folded.nfc().filter(|character| !matches!(character, '\'' | '’')) {
        // Many scripts write vowels as marks on a letter.
        let marks_a_letter =
            is_combining_mark(character) && slug.ends_with(|last: char| !last.is_ascii());
        if character.is_alphanumeric() || marks_a_letter {
            slug.push(character);
        } else if !is_combining_mark(character) && !slug.is_empty() && !slug.ends_with('-') {
            slug.push('-');
        }
    }
    if slug.len() > LONGEST {
        let last_word_end = slug.as_bytes()[..=LONGEST].iter().rposition(|&byte| byte == b'-');
        let end = last_word_end.filter(|&end| end >= LONGEST / 2);
        slug.truncate(end.unwrap_or(slug.floor_char_boundary(LONGEST)));
    }
    match slug.trim_end_matches('-') {
        "" => "space".to_owned(),
        name if is_device_name(name) => format!("{name}-space"),
        name => name.to_owned(),
    }
}

/// Windows, and shares that it serves, cannot hold a file or branch by these names.
fn is_device_name(name: &str) -> bool {
    matches!(
        name.as_bytes(),
        b"con"
            | b"prn"
            | b"aux"
            | b"nul"
            | [b'c', b'o', b'm', b'0'..=b'9']
            | [b'l', b'p', b't', b'0'..=b'9']
    )
}
