//! Cuts inline code of any language into names, strings and marks.

#[derive(Debug, PartialEq, Eq)]
pub enum Token<'c> {
    Name(&'c str),
    Text(&'c str),
    Backticks(&'c str),
    Mark(char),
}

pub fn texts<'t>(tokens: &'t [Token<'_>]) -> impl Iterator<Item = &'t str> {
    tokens.iter().filter_map(|token| match token {
        Token::Text(text) | Token::Backticks(text) => Some(*text),
        _ => None,
    })
}

/// The arguments of the call whose name `after` follows, in brackets or not.
pub fn arguments<'t, 'c>(after: &'t [Token<'c>]) -> &'t [Token<'c>] {
    let inside = match after {
        [Token::Mark('('), rest @ ..] => rest,
        [Token::Text(_) | Token::Name(_) | Token::Mark('$' | '%'), ..] => after,
        _ => return &[],
    };
    let mut depth = 0_usize;
    let end = inside.iter().position(|token| {
        match token {
            Token::Mark('(') => depth += 1,
            Token::Mark(')') if depth > 0 => depth -= 1,
            Token::Mark(')' | ';' | '\n') => return depth == 0,
            _ => {}
        }
        false
    });
    &inside[..end.unwrap_or(inside.len())]
}

pub fn tokenize(code: &str, has_hash_comments: bool) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut rest = code;
    let is_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    while let Some(letter) = rest.chars().next() {
        let mut length = letter.len_utf8();
        if is_name(letter) {
            length = rest.find(|letter| !is_name(letter)).unwrap_or(rest.len());
            tokens.push(Token::Name(&rest[..length]));
        } else if "'\"`".contains(letter) {
            let quote =
                &rest[..if rest.starts_with("'''") || rest.starts_with("\"\"\"") { 3 } else { 1 }];
            let inside = &rest[quote.len()..];
            let mut ends = inside.match_indices(quote).map(|(at, _)| at);
            let end = ends
                .find(|at| !inside[..*at].ends_with('\\') || inside[..*at].ends_with("\\\\"))
                .unwrap_or(inside.len());
            tokens.push(if letter == '`' {
                Token::Backticks(&inside[..end])
            } else {
                Token::Text(&inside[..end])
            });
            length = rest.len().min(end + 2 * quote.len());
        } else if rest.starts_with(if has_hash_comments { "# " } else { "// " }) {
            length = rest.find('\n').unwrap_or(rest.len());
        } else if letter == '\n' || !letter.is_whitespace() {
            tokens.push(Token::Mark(letter));
        }
        rest = &rest[length..];
    }
    tokens
}
