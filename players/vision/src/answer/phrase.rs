//! Looking at runs of tokens by their kinds.

use super::kind::Kind;
use super::token::Token;

/// No phrase is longer, in tokens. Looking no further from a value keeps the time linear.
pub(super) const MAX_PHRASE: usize = 24;

pub(super) fn has(tokens: &[Token], kinds: &[Kind]) -> bool {
    tokens.iter().any(|token| kinds.contains(&token.kind))
}

pub(super) fn starts(tokens: &[Token], kinds: &[Kind]) -> bool {
    tokens.first().is_some_and(|token| kinds.contains(&token.kind))
}

/// What is left after the leading tokens of these kinds.
pub(super) fn skip<'a>(tokens: &'a [Token], kinds: &[Kind]) -> &'a [Token] {
    &tokens[tokens.iter().take(MAX_PHRASE).take_while(|it| kinds.contains(&it.kind)).count()..]
}

/// Splits off the trailing tokens of these kinds.
pub(super) fn split_end<'a>(tokens: &'a [Token], kinds: &[Kind]) -> (&'a [Token], &'a [Token]) {
    let count = tokens.iter().rev().take_while(|it| kinds.contains(&it.kind)).count();
    tokens.split_at(tokens.len() - count)
}

/// What comes before the first token of these kinds.
pub(super) fn until<'a>(tokens: &'a [Token], kinds: &[Kind]) -> &'a [Token] {
    tokens.split(|token| kinds.contains(&token.kind)).next().unwrap_or_default()
}

/// What comes after the last token of these kinds.
pub(super) fn since<'a>(tokens: &'a [Token], kinds: &[Kind]) -> &'a [Token] {
    tokens.rsplit(|token| kinds.contains(&token.kind)).next().unwrap_or_default()
}
