//! Matching and showing words. Lists of words are written as one string, with spaces between.

/// Whether `word` is in the space-separated `list`.
pub fn among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|each| each == word)
}

/// Whether `word` matches a pattern in the space-separated `list`.
pub fn like(word: &str, list: &str) -> bool {
    // Most patterns fail on their first or last byte.
    let fits = |wanted: Option<&u8>, found| wanted == found || matches!(wanted, Some(b'*' | b'?'));
    let (first, last) = (word.as_bytes().first(), word.as_bytes().last());
    list.split_ascii_whitespace().any(|pattern| {
        fits(pattern.as_bytes().first(), first)
            && fits(pattern.as_bytes().last(), last)
            && wildcard(pattern, word)
    })
}

/// Whether `text` matches `pattern`, in which `*` is any run and `?` is any one byte.
pub fn wildcard(pattern: &str, text: &str) -> bool {
    let same = |wanted: &u8, found: &u8| *wanted == b'?' || wanted == found;
    sequence(pattern.as_bytes(), text.as_bytes(), |wanted| *wanted == b'*', same)
}

/// Matches `items` against `pattern`, some of whose elements stand for any run of items.
pub fn sequence<P, T>(
    pattern: &[P],
    items: &[T],
    is_run: impl Fn(&P) -> bool,
    same: impl Fn(&P, &T) -> bool,
) -> bool {
    let (mut wanted, mut found) = (0, 0);
    let mut last_run = None;
    while found < items.len() {
        match (pattern.get(wanted), last_run) {
            (Some(element), _) if is_run(element) => {
                wanted += 1;
                last_run = Some((wanted, found));
            }
            (Some(element), _) if same(element, &items[found]) => {
                wanted += 1;
                found += 1;
            }
            (_, Some((after_run, start))) => {
                (wanted, found) = (after_run, start + 1);
                last_run = Some((wanted, found));
            }
            (_, None) => return false,
        }
    }
    pattern[wanted..].iter().all(is_run)
}

/// The lower-case words of a name such as `db:migrate`, `delete-bucket` or `deployProd`.
pub fn name_parts(name: &str) -> Vec<String> {
    let mut parts = vec![String::new()];
    let mut after_lower = false;
    for letter in name.chars() {
        if !letter.is_alphanumeric() || (after_lower && letter.is_uppercase()) {
            parts.push(String::new());
        }
        if let Some(part) = parts.last_mut().filter(|_| letter.is_alphanumeric()) {
            part.push(letter.to_ascii_lowercase());
        }
        after_lower = letter.is_lowercase();
    }
    parts.retain(|part| !part.is_empty());
    parts
}

/// The last part of a path.
pub fn base_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or(path)
}

/// `text` as part of a one-line reason: cut short, with what is invisible made visible.
pub fn brief(text: &str) -> String {
    let mut shown = String::new();
    for (count, letter) in text.chars().enumerate() {
        if count == 80 {
            shown.push('…');
            break;
        }
        match letter {
            '"' | '\'' | '\\' => shown.push(letter),
            _ => shown.extend(letter.escape_debug()),
        }
    }
    shown
}
