//! Calls the shell parser, and keeps from it the inputs on which it would recurse or backtrack
//! without bound.

use std::panic::catch_unwind;

use brush_parser::ast::Program;
use brush_parser::{ParserOptions, SourceSpan, Token, TokenizerOptions};

use super::NESTING_LIMIT;
use super::scan::{self, Unclosed};
use crate::text::among;

pub enum Failure {
    Syntax,
    TooDeep,
}

/// The grammar tries each `case` item, and each bracket of an expression, twice.
const BACKTRACKING_LIMIT: usize = 6;
/// The most tokens in a `((…))` or a `[[…]]`.
const EXPRESSION_LIMIT: usize = 256;

pub fn parse(script: &str) -> Result<Program, Failure> {
    parse_tokens(tokenize(script)?)
}

/// The simple commands of a script whose words are whole, but whose grammar is broken.
pub fn pieces(script: &str) -> Option<Vec<Program>> {
    // In a substitution, the tokenizer takes the bracket of a `case` pattern for its end.
    let tokens = tokenize(script).ok().filter(|_| !script.contains("esac"))?;
    let separates = |token: &Token| matches!(token, Token::Operator(text, _) if !text.contains(['<', '>']) && text != "|");
    let is_keyword = |token: &&Token| among(token.to_str(), "{ ! if then elif else while until do");
    let read =
        |piece: &[Token]| parse_tokens(piece.iter().skip_while(is_keyword).cloned().collect()).ok();
    let mut programs = Vec::new();
    for pipeline in tokens.split(separates).filter(|pipeline| !pipeline.is_empty()) {
        match read(pipeline) {
            Some(program) => programs.push(program),
            None => programs.extend(pipeline.split(|token| token.to_str() == "|").filter_map(
                |command| {
                    let dangling = command
                        .iter()
                        .rev()
                        .take_while(|token| matches!(token, Token::Operator(..)))
                        .count();
                    read(&command[..command.len() - dangling])
                },
            )),
        }
    }
    Some(programs)
}

fn tokenize(script: &str) -> Result<Vec<Token>, Failure> {
    // The tokenizer may never end if a heredoc's line does not, and a last backslash swallows one break.
    let source = with_heredoc_tags(script) + "\n\n";
    match scan::closing(&source, 0, 0) {
        Err(Unclosed::TooDeep) => return Err(Failure::TooDeep),
        Err(Unclosed::Crowded) => return Err(Failure::Syntax),
        _ => {}
    }
    // The tokenizer recurses once for each open substitution, whatever the scan made of them.
    let is_opener = |pair: &&[u8]| pair[0] == b'$' && b"({[".contains(&pair[1]);
    let stack = (256 << 10) + (16 << 10) * script.as_bytes().windows(2).filter(is_opener).count();
    // It panics on some heredocs that are cut off inside a substitution.
    let tokenize = || {
        catch_unwind(|| brush_parser::uncached_tokenize_str(&source, &TokenizerOptions::default()))
    };
    stacker::maybe_grow(stack, stack, tokenize).ok().and_then(Result::ok).ok_or(Failure::Syntax)
}

/// The script with a tag for each `<<` that has an empty one, on which the tokenizer may never end.
fn with_heredoc_tags(script: &str) -> String {
    let mut parts = script.split("<<");
    let mut tagged = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (dash, rest) = part.split_at(usize::from(part.starts_with('-')));
        let rest = rest.trim_start_matches([' ', '\t']);
        let first = rest.trim_start_matches(['\'', '"', '\\', '$']).chars().next();
        let is_empty = !part.starts_with('<')
            && first.is_none_or(|first| first.is_whitespace() || ";&|()<>}]#".contains(first));
        tagged.extend(if is_empty {
            ["<<", dash, "_", rest]
        } else if part.starts_with('<') {
            ["<<", part, "", ""]
        } else {
            ["<<", dash, rest, ""]
        });
    }
    tagged
}

fn parse_tokens(tokens: Vec<Token>) -> Result<Program, Failure> {
    let stack = (256 << 10) + (32 << 10) * nesting(&tokens)?;
    let tokens = disambiguate(tokens);
    stacker::maybe_grow(stack, stack, || {
        brush_parser::parse_tokens(&tokens, &ParserOptions::default())
    })
    .map_err(|_| Failure::Syntax)
}

/// How deep the blocks go.
fn nesting(tokens: &[Token]) -> Result<usize, Failure> {
    let mut open: Vec<&str> = Vec::new();
    let mut deepest = 0;
    let mut at_command = true;
    let mut after_coproc = false;
    for (index, token) in tokens.iter().enumerate() {
        let text = token.to_str();
        let is_operator = matches!(token, Token::Operator(..));
        if is_operator || at_command {
            match text {
                "(" => open.push(")"),
                "{" => open.push("}"),
                "if" => open.push("fi"),
                "case" => open.push("esac"),
                "for" | "while" | "until" => open.push("done"),
                "coproc" if after_coproc => return Err(Failure::Syntax),
                "[[" => {
                    deepest =
                        deepest.max(expression(&tokens[index..], "]]").ok_or(Failure::Syntax)? / 4)
                }
                _ if open.last() == Some(&text) => drop(open.pop()),
                _ => {}
            }
            let cases = || open.iter().filter(|closer| **closer == "esac").count();
            if open.len() > NESTING_LIMIT || (text == "case" && cases() > BACKTRACKING_LIMIT) {
                return Err(Failure::TooDeep);
            }
            deepest = deepest.max(open.len());
        }
        let names_block = index > 0 && among(tokens[index - 1].to_str(), "function coproc time");
        after_coproc = at_command && text == "coproc";
        at_command = if is_operator {
            !text.contains(['<', '>'])
        } else {
            names_block
                || (at_command
                    && among(
                        text,
                        "{ } ! if then elif else fi while until do done esac time coproc",
                    ))
        };
    }
    Ok(deepest)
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
            separated.push(Token::Operator("\n".to_owned(), SourceSpan::default()));
        }
        separated.push(token);
    }
    separated
}
