//! Detects that a model takes back its choice later in the reply, as in "Wait, D3 is illegal". Weak
//! evidence is enough, because dropping a valid choice by mistake costs only a retry.
//!
//! A *value* is a possible answer, such as `D3`, and a `Rank` says how explicitly it was chosen.
//! Names such as `So`, `Wrong` and `Hedge` are the kinds of token, which `kind.rs` defines.

use super::claim::Rank;
use super::kind::Kind::{self, *};
use super::phrase::{has, skip, starts, until};
use super::token::Token;

const CLAUSE_STARTS: [Kind; 6] = [Comma, Dash, But, So, Because, And];

/// Returns whether `tokens` cast doubt on the choice. They are a sentence, or the part of a
/// sentence that starts at the chosen value.
pub(super) fn casts_doubt(tokens: &[Token], chosen: &[String], rank: Rank) -> bool {
    let is_chosen = |token: &Token| token.values == chosen;
    // A choice is weak if it was stated less explicitly than in JSON or as "Answer: D3".
    let is_weak = rank < Rank::Structured;
    let starts_at_choice = tokens.first().is_some_and(is_chosen);
    // A clause without a value refers to the last value that was named, which is initially the
    // choice.
    let mut is_about_chosen = true;
    // This is set while the clauses list the discs that a move flips, as in "flipping D4, E4 and
    // F4". Those squares are not rival moves.
    let mut is_about_flipped = false;
    let mut is_supposed = false;
    for clause in tokens.chunk_by(|_, next| !CLAUSE_STARTS.contains(&next.kind)) {
        let words = skip(skip(clause, &CLAUSE_STARTS), &[Filler, Bullet]);
        let has_key = clause.iter().any(|it| matches!(it.kind, Key(_)));
        let is_named = |it: &&Token| it.is_value() || (it.kind == Part && has_key);
        let last_named = clause.iter().rfind(is_named);
        is_about_chosen = last_named.map_or(is_about_chosen || starts(clause, &[But]), is_chosen);
        let is_list_end = last_named.is_none() || words.len() <= 2;
        is_about_flipped = (is_about_flipped && is_list_end)
            || (last_named.is_some() && has(until(clause, &[Value]), &[Flip]));
        is_supposed |= has(clause, &[Suppose, If]);

        // The clause is a bare negation, such as "No."
        let is_no = starts(words, &[Not]) && skip(&words[1..], &[Stop, Newline]).is_empty();
        let is_wrong = has(clause, &[Wrong]);
        let doubts = if clause.iter().any(is_chosen) {
            is_wrong || negates(words, chosen)
        } else if is_supposed || has(clause, &[Other, Opponent]) {
            false
        } else if is_about_chosen {
            is_wrong || announces_answer(words, rank)
        } else {
            (!is_about_flipped && prefers(clause, is_weak)) || announces_answer(words, rank)
        };
        // In "I play D3, but ..." and "I play D3, White plays C3", the model is only considering
        // the move, and has not chosen it.
        let goes_on = starts(clause, &[But])
            || (starts(clause, &[Comma, And]) && starts(words, &[Opponent, Colour]));
        if doubts || is_no || starts(words, &[Wait]) || (is_weak && starts_at_choice && goes_on) {
            return true;
        }
    }
    // If a list item starts with a different value, the reply is a list of candidates. An earlier
    // "Move: D3" or lone "D3" was then the heading of a candidate too, and not a choice.
    let item = skip(tokens, &[Bullet]);
    let heads_item = item.first().is_some_and(|it| it.is_value() && !is_chosen(it))
        && starts(&item[1..], &[Dash, Colon]);
    let has_other = |kind| tokens.iter().any(|it| it.kind == kind && !is_chosen(it));
    (is_weak && has_other(Object))
        || (rank <= Rank::Label && (heads_item || has_other(Labelled)))
        || (rank == Rank::Prose && starts(tokens, &[But]))
}

/// Returns whether a clause recommends another value. A hedged recommendation, such as "C4 might be
/// better", counts only if `is_weak` is set, which means that the current choice was stated less
/// explicitly than in JSON.
fn prefers(clause: &[Token], is_weak: bool) -> bool {
    has(clause, &[Better, Best, Choose, Chosen])
        && !has(clause, &[Not, Colour, Side, Wrong])
        && (is_weak || !has(clause, &[Hedge]))
}

/// Returns whether the words negate the choice, as in "not D3" or "D3 is not the best".
fn negates(words: &[Token], chosen: &[String]) -> bool {
    words.iter().enumerate().any(|(at, word)| {
        let object = skip(&words[at + 1..], &[Verb, Filler, At, Place, Move]);
        let predicate = skip(&words[at + 1..], &[Is, Filler]);
        let is_denied = starts(predicate, &[Not])
            && starts(skip(&predicate[1..], &[Filler]), &[Best, My, Answer, Stop, Newline]);
        (word.kind == Not && object.first().is_some_and(|it| it.values == chosen))
            || (word.values == chosen && is_denied)
    })
}

/// Returns whether the words announce an answer that outranks `rank`. Such an answer replaces the
/// earlier choice even if its value cannot be parsed.
fn announces_answer(words: &[Token], rank: Rank) -> bool {
    let rest = skip(words, &[My, Final, Answer, Move]);
    let label = &words[..words.len() - rest.len()];
    starts(rest, &[Colon, Is])
        && (has(label, &[Final]) || (has(label, &[Answer]) && rank < Rank::Structured))
}
