//! Calls the shell parser, on a whole script or on what can be saved of a broken one.

use brush_parser::ast::Program;
use brush_parser::{ParserOptions, Token, TokenizerOptions};

use super::grammar::prepare;
use super::mask::Masked;
use super::scan::Unclosed;
use crate::text::among;

pub enum Failure {
    Syntax,
    TooDeep,
}

pub fn parse(script: &str) -> Result<Program, Failure> {
    parse_tokens(tokenize(script)?)
}

/// The simple commands of a script whose words are whole, but whose grammar is broken.
pub fn pieces(script: &str) -> Option<Vec<Program>> {
    let tokens = tokenize(script).ok()?;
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
    let masked = Masked::new(&source).map_err(|unclosed| match unclosed {
        Unclosed::TooDeep => Failure::TooDeep,
        Unclosed::AtEnd | Unclosed::Crowded => Failure::Syntax,
    })?;
    let mut tokens =
        brush_parser::uncached_tokenize_str(&masked.text, &TokenizerOptions::default())
            .map_err(|_| Failure::Syntax)?;
    for token in &mut tokens {
        if let Token::Word(text, _) = token {
            masked.restore(text);
        }
    }
    Ok(tokens)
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
    let (tokens, depth) = prepare(tokens)?;
    let stack = (256 << 10) + (32 << 10) * depth;
    stacker::maybe_grow(stack, stack, || {
        brush_parser::parse_tokens(&tokens, &ParserOptions::default())
    })
    .map_err(|_| Failure::Syntax)
}
