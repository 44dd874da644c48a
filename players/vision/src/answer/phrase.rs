//! Functions that match and split the tokens of a model's reply (its words, phrases and punctuation
//! marks) by their kind.

use super::kind::Kind;
use super::token::Token;

/// The maximum length of a phrase in tokens. Looking no further than this from a possible answer
/// keeps the parsing time linear in the length of the reply.
pub(super) const MAX_PHRASE: usize = 24;

pub(super) fn has(tokens: &[Token], kinds: &[Kind]) -> bool {
    tokens.iter().any(|token| kinds.contains(&token.kind))
}

pub(super) fn starts(tokens: &[Token], kinds: &[Kind]) -> bool {
    tokens.first().is_some_and(|token| kinds.contains(&token.kind))
}

/// Skips the leading tokens of these kinds, up to `MAX_PHRASE` of them.
pub(super) fn skip<'a>(tokens: &'a [Token], kinds: &[Kind]) -> &'a [Token] {
    &tokens[tokens.iter().take(MAX_PHRASE).take_while(|it| kinds.contains(&it.kind)).count()..]
}

/// Splits off the trailing tokens of these kinds.
pub(super) fn split_end<'a>(tokens: &'a [Token], kinds: &[Kind]) -> (&'a [Token], &'a [Token]) {
    let count = tokens.iter().rev().take_while(|it| kinds.contains(&it.kind)).count();
    tokens.split_at(tokens.len() - count)
}

/// Returns the tokens before the first token of these kinds.
pub(super) fn until<'a>(tokens: &'a [Token], kinds: &[Kind]) -> &'a [Token] {
    tokens.split(|token| kinds.contains(&token.kind)).next().unwrap_or_default()
}

/// Returns the tokens after the last token of these kinds.
pub(super) fn since<'a>(tokens: &'a [Token], kinds: &[Kind]) -> &'a [Token] {
    tokens.rsplit(|token| kinds.contains(&token.kind)).next().unwrap_or_default()
}
