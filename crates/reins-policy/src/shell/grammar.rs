//! Rewrites tokens into forms that the parser reads rightly and in one pass, and keeps from it
//! those on which it would recurse or backtrack without bound.

use brush_parser::{SourceSpan, Token};

use super::NESTING_LIMIT;
use super::parse::Failure;
use crate::text::among;

/// The grammar tries each bracket of an expression twice.
const BACKTRACKING_LIMIT: usize = 6;
/// The most tokens in a `((…))` or a `[[…]]`.
const EXPRESSION_LIMIT: usize = 256;

fn word(text: impl Into<String>) -> Token {
    Token::Word(text.into(), SourceSpan::default())
}

fn line_break() -> Token {
    Token::Operator("\n".to_owned(), SourceSpan::default())
}

/// The tokens to parse, and how deep their blocks go.
///
/// The grammar has no `select`, which becomes `for`. It tries each item of a `case` twice, at every
/// level, so that becomes an `if` which expands each pattern and runs each item.
pub fn prepare(tokens: Vec<Token>) -> Result<(Vec<Token>, usize), Failure> {
    let mut prepared = Vec::with_capacity(tokens.len());
    let mut open: Vec<&str> = Vec::new();
    let mut deepest = 0;
    let mut at_command = true;
    let mut index = 0;
    while let Some(token) = tokens.get(index) {
        let text = token.to_str();
        let is_operator = matches!(token, Token::Operator(..));
        let before = index.checked_sub(1).map_or("", |before| tokens[before].to_str());
        let in_case = open.last() == Some(&"esac");
        let mut token = token.clone();
        let mut starts_item = false;
        if is_operator || at_command {
            match text {
                "(" => open.push(")"),
                "{" => open.push("}"),
                "if" => open.push("fi"),
                "while" | "until" => open.push("done"),
                "for" | "select" => {
                    open.push("done");
                    token = word("for");
                }
                "case" => {
                    open.push("esac");
                    index = case_head(&tokens, index, &mut prepared).ok_or(Failure::Syntax)?;
                    starts_item = true;
                }
                ";;" | ";&" | ";;&" if in_case => starts_item = true,
                "esac" if in_case => {
                    open.pop();
                    prepared.push(line_break());
                    token = word("fi");
                }
                "coproc" if before == "coproc" => return Err(Failure::Syntax),
                "[[" => {
                    let length = expression(&tokens[index..], "]]").ok_or(Failure::Syntax)?;
                    deepest = deepest.max(length / 4);
                    prepared.extend_from_slice(&tokens[index..index + length]);
                    index += length;
                    token = tokens[index].clone();
                }
                _ if open.last() == Some(&text) => drop(open.pop()),
                _ => {}
            }
            if open.len() > NESTING_LIMIT {
                return Err(Failure::TooDeep);
            }
            deepest = deepest.max(open.len());
        }
        index += 1;
        if starts_item {
            index = patterns(&tokens, index, &mut prepared).ok_or(Failure::Syntax)?;
            at_command = true;
            continue;
        }
        prepared.push(token);
        let leads = "{ } ! if then elif else fi while until do done esac time coproc";
        at_command = if is_operator {
            !text.contains(['<', '>'])
        } else {
            among(before, "function coproc time") || (at_command && among(text, leads))
        };
    }
    Ok((disambiguate(prepared), deepest))
}

/// An assignment that expands a word and does nothing else.
fn expansion(token: &Token) -> Option<[Token; 2]> {
    matches!(token, Token::Word(..)).then(|| [word(format!("_={}", token.to_str())), line_break()])
}

fn after_breaks(tokens: &[Token], index: usize) -> usize {
    index + tokens.iter().skip(index).take_while(|token| token.to_str() == "\n").count()
}

/// Takes `case WORD in`, and gives the place of the `in`.
fn case_head(tokens: &[Token], index: usize, prepared: &mut Vec<Token>) -> Option<usize> {
    prepared.push(word("if"));
    prepared.extend(expansion(tokens.get(index + 1)?)?);
    prepared.extend([word("then"), word("_=")]);
    let end = after_breaks(tokens, index + 2);
    (tokens.get(end)?.to_str() == "in").then_some(end)
}

/// Takes the `a|b)` that starts an item, if one follows, and gives the place after it.
fn patterns(tokens: &[Token], index: usize, prepared: &mut Vec<Token>) -> Option<usize> {
    prepared.push(line_break());
    let mut index = after_breaks(tokens, index);
    match tokens.get(index)?.to_str() {
        "esac" => return Some(index),
        "(" => index += 1,
        _ => {}
    }
    loop {
        prepared.extend(expansion(tokens.get(index)?)?);
        index += 2;
        match tokens.get(index - 1)?.to_str() {
            ")" => return Some(index),
            "|" => {}
            _ => return None,
        }
    }
}

/// The length of the expression that `tokens` starts with, if it ends soon and is shallow.
fn expression(tokens: &[Token], closer: &str) -> Option<usize> {
    let mut depth = 0_usize;
    for (length, token) in tokens.iter().take(EXPRESSION_LIMIT).enumerate() {
        match token.to_str() {
            "(" if depth == BACKTRACKING_LIMIT => return None,
            "(" => depth += 1,
            ")" => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth == 0 && token.to_str() == closer {
            return Some(length);
        }
    }
    None
}

/// The grammar takes `( (a) )` for arithmetic, which would hide `a`; a line break between the
/// brackets makes it the subshell that it is. It also panics on a huge file descriptor.
fn disambiguate(mut tokens: Vec<Token>) -> Vec<Token> {
    let is_open = |token: &Token| matches!(token, Token::Operator(text, _) if text == "(");
    let touch =
        |first: &Token, second: &Token| first.location().end.index == second.location().start.index;
    let mut breaks = vec![false; tokens.len()];
    for index in 1..tokens.len() {
        let from = &tokens[index - 1..];
        if is_open(&from[0]) && is_open(&from[1]) {
            let closes =
                |end: usize| from[end - 1].to_str() == ")" && touch(&from[end - 1], &from[end]);
            breaks[index] =
                !(touch(&from[0], &from[1]) && expression(from, ")").is_some_and(closes));
        }
        let redirects =
            matches!(&from[1], Token::Operator(text, _) if text.starts_with(['<', '>']));
        if let Token::Word(text, _) = &mut tokens[index - 1]
            && redirects
            && text.bytes().all(|byte| byte.is_ascii_digit())
        {
            text.truncate(9);
        }
    }
    let mut separated = Vec::with_capacity(tokens.len());
    for (token, needs_break) in tokens.into_iter().zip(breaks) {
        if needs_break {
            separated.push(line_break());
        }
        separated.push(token);
    }
    separated
}
