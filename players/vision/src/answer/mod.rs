//! Finds the final answer in a model's reply, which may be JSON or free prose.
//!
//! The parser is cautious. It must never play a move that the model did not choose, whereas an
//! unreadable reply only causes a retry. So a *value* (a possible answer, such as `D3`) counts only
//! if the reply says that it is the model's choice.
//!
//! The reply is split into tokens (`token.rs`) and sentences (`sentence.rs`). Each sentence is
//! searched for *claims*, which are statements that a value is the answer (`claim.rs`), and for
//! words that take back an earlier claim (`doubt.rs`). Each claim has a [`Rank`] that says how
//! explicit it is, and the ranks decide between claims that disagree. Names such as `So` and `Wait`
//! are the kinds of token, which `kind.rs` defines.

mod claim;
mod doubt;
mod json;
mod kind;
mod phrase;
mod sentence;
#[cfg(test)]
mod tests;
mod token;

use std::collections::HashSet;

use self::claim::{Rank, claims};
use self::doubt::casts_doubt;
use self::kind::Kind::*;
use self::phrase::{has, starts};
use self::sentence::{lone_choices, sentences};
use self::token::{Token, tokenize};
use crate::AnswerSchema;

/// Returns the answer that the text chooses, as one lower-case value for each field of the schema.
/// Returns `None` unless the text clearly chooses exactly one answer. A number in the answer may be
/// outside the schema's range.
pub(crate) fn find_answer(schema: &AnswerSchema, text: &str) -> Option<Vec<String>> {
    let text = text
        .to_lowercase()
        .replace(['“', '”', '„'], "\"")
        .replace(['‘', '’'], "'")
        .replace('−', "-");
    let sentences = sentences(&tokenize(schema, &text));
    let lone = lone_choices(&sentences);
    let mut named = HashSet::new();
    let mut state = State::Open;
    let mut is_supposing = false;
    for (index, sentence) in sentences.iter().enumerate() {
        let mut claims = claims(sentence);
        if claims.is_empty() && lone.contains(&index) {
            claims.extend(sentence.iter().position(Token::is_value).map(|at| (at, Rank::Lone)));
        }
        // A word such as "suppose" makes the rest of its paragraph hypothetical, up to a sentence
        // that starts with "so" or "but". Only the most explicit claims count there.
        is_supposing &= !starts(sentence, &[So, But]);
        claims.retain(|(_, rank)| !is_supposing || *rank >= Rank::Structured);
        is_supposing = (is_supposing || has(sentence, &[Suppose])) && !has(sentence, &[Newline]);
        let mut read_up_to = 0;
        for (at, rank) in claims {
            let values = &sentence[at].values[..];
            // A claim such as "the best move for White is D3" is skipped if D3 is new and other
            // squares were named before it. It then probably describes the opponent's reply to
            // those squares.
            if rank == Rank::ForNamedSide && !named.is_empty() && !named.contains(values) {
                continue;
            }
            state = state.after_lead_in(&sentence[read_up_to..at]).after_claim(values, rank);
            read_up_to = at;
        }
        state = state.after_remark(&sentence[read_up_to..]);
        named.extend(sentence.iter().filter(|it| it.is_value()).map(|it| &it.values[..]));
    }
    match state {
        State::Chosen(values, _) if !values.is_empty() => Some(values.to_vec()),
        _ => None,
    }
}

/// What the reply has chosen in the part that has been read so far.
#[derive(Clone, Copy)]
enum State<'a> {
    /// Nothing is chosen yet, or the choice was taken back.
    Open,
    /// One answer is chosen. The values are empty if it is not a move, such as a pass.
    Chosen(&'a [String], Rank),
    /// Different values are chosen, and nothing says which one is final.
    Conflict(Rank),
}

impl<'a> State<'a> {
    /// Returns the state after a claim. A claim for a different value replaces the current choice
    /// only if it has a higher rank and is explicit enough. Otherwise the two usually conflict.
    fn after_claim(self, values: &'a [String], rank: Rank) -> Self {
        match self {
            Self::Chosen(old, old_rank) if old == values => {
                Self::Chosen(values, rank.max(old_rank))
            }
            Self::Chosen(_, old_rank) if rank == Rank::ForNamedSide && old_rank > rank => self,
            Self::Chosen(_, old_rank) if rank <= old_rank || rank < Rank::Structured => {
                Self::Conflict(rank.max(old_rank))
            }
            Self::Conflict(old_rank) if rank <= old_rank || rank < Rank::Prose => self,
            _ => Self::Chosen(values, rank),
        }
    }

    /// Returns the state after the tokens that come before a claim, which may take back the current
    /// choice. Only the tokens up to the last word of doubt, such as "wait" or "but", are checked.
    /// The words after it, such as "I play", only introduce the claim.
    fn after_lead_in(self, tokens: &[Token]) -> Self {
        let end =
            tokens.iter().rposition(|it| matches!(it.kind, Wait | Wrong | Not | Better | But));
        self.after_remark(&tokens[..end.map_or(0, |end| end + 1)])
    }

    /// Returns the state after tokens that make no claim, but may take back an earlier claim.
    fn after_remark(self, tokens: &[Token]) -> Self {
        match self {
            Self::Chosen(values, rank) if casts_doubt(tokens, values, rank) => Self::Open,
            Self::Conflict(_) if has(tokens, &[Wait]) => Self::Open,
            _ => self,
        }
    }
}
