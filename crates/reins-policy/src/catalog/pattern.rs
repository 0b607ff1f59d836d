//! The patterns of a rule.

use crate::options::Options;
use crate::text::wildcard;

enum Element {
    Operand(&'static str),
    Later(&'static str),
    Flag { names: String, values: Option<&'static str> },
    Not(Box<Element>),
    End,
}

pub struct Pattern(Vec<Element>);

/// A command's operands, for matching.
pub struct Subject<'o> {
    pub options: &'o Options<'o>,
    /// The operands in lower case.
    pub operands: Vec<String>,
}

/// What to make of a word that follows a flag which may take a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    IsValue,
    IsOperandIfItFits,
}

impl Pattern {
    pub fn parse(text: &'static str) -> Self {
        Self(text.split(' ').filter(|word| *word != "_").map(Element::parse).collect())
    }

    /// How many operands the pattern takes, if it matches.
    pub fn matches(&self, subject: &Subject<'_>, doubt: Doubt) -> Option<usize> {
        self.0.iter().try_fold(0, |taken, element| element.matches(subject, taken, doubt))
    }
}

impl Element {
    fn parse(word: &'static str) -> Self {
        if let Some(inner) = word.strip_prefix('!') {
            Self::Not(Box::new(if inner.starts_with('-') {
                Self::parse(inner)
            } else {
                Self::Later(inner)
            }))
        } else if let Some(inner) = word.strip_prefix('~') {
            Self::Later(inner)
        } else if word.starts_with('-') {
            let (names, values) =
                word.split_once('=').map_or((word, None), |(names, values)| (names, Some(values)));
            Self::Flag { names: names.replace('|', " "), values }
        } else if word == "$" {
            Self::End
        } else {
            Self::Operand(word)
        }
    }

    fn matches(&self, subject: &Subject<'_>, taken: usize, doubt: Doubt) -> Option<usize> {
        let fits =
            |choices: &str, text: &str| choices.split('|').any(|choice| wildcard(choice, text));
        let mut rest =
            subject.options.operands.iter().zip(&subject.operands).enumerate().skip(taken);
        match self {
            Self::Operand(choices) => {
                let may_count = doubt == Doubt::IsOperandIfItFits;
                let (index, (_, text)) = rest.find(|(_, (operand, text))| {
                    !operand.doubtful || (may_count && fits(choices, text))
                })?;
                fits(choices, text).then_some(index + 1)
            }
            Self::Later(choices) => {
                rest.find(|(_, (_, text))| fits(choices, text)).map(|(index, _)| index + 1)
            }
            Self::Flag { names, values: None } => subject.options.has(names).then_some(taken),
            Self::Flag { names, values: Some(values) } => {
                let mut given = subject.options.values(names);
                given.any(|value| fits(values, &value.text.to_ascii_lowercase())).then_some(taken)
            }
            Self::Not(inner) => inner.matches(subject, taken, doubt).is_none().then_some(taken),
            Self::End => rest.next().is_none().then_some(taken),
        }
    }
}
