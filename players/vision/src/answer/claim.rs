//! Finds the claims in one sentence of a model's reply. A *value* is a possible answer, such as
//! `D3`, and a *claim* is a statement that a value is the answer. A *cue* is a phrase that shows
//! what a sentence says about a value, such as "I play" or "not". `cues.toml` lists them. Names
//! such as `So`, `Place` and `Part` are the kinds of token, which `kind.rs` defines. `Object` is a
//! JSON object with an answer.
//!
//! In prose, a clause makes a claim only if every word from its start to the value is a known cue.
//! This makes the parser safe against words that are missing from `cues.toml`, such as an unusual
//! negation. An unknown word can cause a real choice to be missed, but cannot turn a rejected move
//! into a choice.

use super::kind::Kind::{self, *};
use super::phrase::{MAX_PHRASE, has, since, skip, split_end, starts, until};
use super::token::Token;

/// How explicitly a choice is stated, from the weakest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    /// "The best move for White is D3", where White may be the opponent.
    ForNamedSide,
    /// The value alone, at the start or the end of the reply.
    Lone,
    /// "Move: D3", which may be only the heading of one of several candidate moves.
    Label,
    /// "I play D3".
    Prose,
    /// JSON, a tag or "Answer: D3".
    Structured,
    /// "Final answer: D3", or a JSON object that is introduced as the answer.
    Final,
}

/// The kinds of token that separate two clauses.
const CLAUSE_BREAKS: [Kind; 8] = [Comma, Dash, Colon, So, But, And, Bullet, Wait];
/// The kinds of token that can stand before a value without changing what is said about it.
const NEUTRAL: [Kind; 4] = [Filler, At, Place, Side];
/// The kinds of token that show that a clause does not state the model's own choice.
const NON_ASSERTING: [Kind; 7] = [Suppose, If, Hedge, Not, Wrong, Opponent, Other];

/// Returns the token index and rank of each value that the sentence chooses.
pub(super) fn claims(sentence: &[Token]) -> Vec<(usize, Rank)> {
    let mut claims = Vec::new();
    // While `is_hypothetical` is set, no value counts as a claim. While `is_other_side` is set, the
    // sentence is taken to describe the opponent's moves, and only a JSON object counts.
    let mut is_hypothetical = false;
    let mut is_other_side = false;
    // `names_a_player` is set once the opponent or a colour is named. `is_reason` is set after
    // "because", where such a name does not count.
    let mut names_a_player = false;
    let mut is_reason = false;
    for (at, token) in sentence.iter().enumerate() {
        let before = &sentence[at.saturating_sub(MAX_PHRASE)..at];
        let after = &sentence[at + 1..sentence.len().min(at + 1 + MAX_PHRASE)];
        match token.kind {
            So | But => {
                // In "if so, I play D3" the condition continues past "so".
                is_hypothetical &= before.last().is_some_and(|it| it.kind == If);
                is_other_side = false;
                names_a_player = false;
            }
            Suppose | If => is_hypothetical = true,
            Because => is_reason = true,
            Opponent | Colour => names_a_player = !is_reason,
            // A label such as "Rejected:" applies to everything after it, but "No:" does not.
            Colon => {
                let label = since(before, &[Comma, Colon, So, But]);
                is_hypothetical |=
                    has(label, &NON_ASSERTING) && !(label.len() == 1 && starts(label, &[Not]));
                is_other_side |= has(label, &[Colour]);
            }
            _ if token.is_value() => {
                let is_asserted = !is_hypothetical && (token.kind == Object || !is_other_side);
                if is_asserted && !is_listed(token, before, after) {
                    claims.extend(rank(token, before, after).map(|rank| (at, rank)));
                }
                // Values after "White plays C3" belong to an imagined sequence of moves, and are
                // not choices.
                is_other_side |= names_a_player;
            }
            _ => {}
        }
    }
    claims
}

/// Returns whether this value is listed together with an alternative, as in "D3 or C4".
fn is_listed(value: &Token, before: &[Token], after: &[Token]) -> bool {
    const BETWEEN: [Kind; 10] = [Comma, Dash, Or, And, Bullet, Filler, At, Place, Hedge, Verb];
    let differs = |it: &Token| it.kind == Part || (it.is_value() && it.values != value.values);
    let (earlier, gap) = split_end(before, &BETWEEN);
    let follows_other = earlier.last().is_some_and(|it| differs(it) && it.kind == value.kind);
    let next = skip(skip(after, &BETWEEN), &[Move]);
    // The second square in `{"move": "D3"} - D4 is flipped` is not an alternative.
    let is_remark = value.kind == Object && next.len() > 1 && starts(&next[1..], &[Word, Is]);
    follows_other
        || has(gap, &[Or])
        || (next.first().is_some_and(differs) && !is_remark)
        || starts(skip(after, &[Comma, Dash, Filler, Place]), &[Or])
}

/// Returns how explicitly the tokens around a value state that it is the choice, or `None` if they
/// do not state that.
fn rank(value: &Token, before: &[Token], after: &[Token]) -> Option<Rank> {
    let announced = announced(before);
    let clause = since(before, &CLAUSE_BREAKS);
    if value.kind == Object {
        // A JSON object counts as an answer unless a known word says otherwise.
        let tail = until(until(after, &CLAUSE_BREAKS), &[Because]);
        let is_asserted = !has(clause, &NON_ASSERTING) && !has(tail, &[If, Hedge, Question]);
        let is_final = announced >= Some(Rank::Structured);
        return is_asserted.then_some(if is_final { Rank::Final } else { Rank::Structured });
    }
    let rest = skip(after, &[Filler, At, Place]);
    // In some languages, such as Japanese, the verb of choosing follows the value.
    if starts(rest, &[Chosen]) {
        let end = skip(&rest[1..], &[Filler]);
        let is_own = !has(since(before, &[So, But]), &[Opponent, Colour]);
        let is_complete = end.is_empty() || starts(end, &[Stop, Newline, Comma, Dash, So]);
        return (is_own && is_complete).then_some(Rank::Prose);
    }
    // The value may also come first, as in "D3 is the best move".
    let starts_clause = skip(clause, &[Filler, At, Place, Move]).is_empty();
    if starts(rest, &[Is, Dash]) && (starts_clause || announced.is_some()) {
        let tail = skip(&rest[1..], &[Filler, Best, My, Final, Answer, Move, Place, Side]);
        let words = &rest[1..rest.len() - tail.len()];
        if singles_out(words) && has_valid_ending(tail) {
            return announced.max(Some(rank_of(words, before, Rank::Prose)));
        }
    }
    // A value that carries its own labels, such as `rot = 1, x = 4`, is a claim even without a cue,
    // unless an earlier clause has a colon or an unknown word.
    let has_plain_context = before.len() == clause.len() || !has(before, &[Colon, Word]);
    let labelled =
        (value.kind == Labelled && starts_clause && has_plain_context).then_some(Rank::Label);
    // "Move D3: flips one" is the heading of a candidate, not a choice.
    let is_heading = |rank| rank == Rank::Label && starts(after, &[Colon]);
    announced.or(labelled).filter(|&rank| has_valid_ending(after) && !is_heading(rank))
}

/// Returns the rank of the claim if the words before a value introduce it as the choice, as "I
/// play" and "Final answer:" do.
fn announced(before: &[Token]) -> Option<Rank> {
    // In "I choose option 3" the cue is "I choose", so the noun "option" is dropped.
    let before = match before {
        [.., link, noun] if noun.kind == Move && link.kind != Best => &before[..before.len() - 1],
        _ => before,
    };
    let (lead, gap) = split_end(before, &[Filler, At, Place, Side, Colon, Is, Dash, Verb, Bullet]);
    let cue_end = match lead.last().map(|token| token.kind) {
        Some(Choose | Tag | Answer | Move | Best | Final) => lead.len(),
        // In "Square: D3" and "Play D3", the only cue is one of the words in `gap`.
        _ => lead.len() + 1 + gap.iter().rposition(|it| matches!(it.kind, Verb | Place))?,
    };
    let (lead, gap) = before.split_at(cue_end);
    let words = since(lead, &CLAUSE_BREAKS);
    let cue = words.last()?.kind;
    if cue == Tag {
        let is_final = has(before, &[Final]);
        let rank = if is_final { Rank::Final } else { Rank::Structured };
        return (!has(words, &NON_ASSERTING)).then_some(rank);
    }
    let known = [Filler, Is, At, Side, Best, My, Final, Answer, Move, Place, Choose, Verb, Better];
    let default_rank = match cue {
        _ if !skip(words, &known).is_empty() => return None,
        Choose => Rank::Prose,
        Verb if has(before, &NON_ASSERTING) => return None,
        Verb if words.len() == 1 || has(words, &[Side]) => Rank::Label,
        _ if cue == Verb || !has(gap, &[Colon, Is, Dash]) => return None,
        _ if singles_out(words) => Rank::Prose,
        // "A legal move is D3" and "the move for White is D3" are descriptions, not choices.
        Move if !starts(words, &[At]) && !has(gap, &[Side]) => Rank::Label,
        Place if words.len() == 1 && has(gap, &[Colon]) => Rank::Label,
        _ => return None,
    };
    Some(rank_of(words, before, default_rank))
}

/// Returns whether a noun phrase refers to the chosen move. "My move" does, but "my square" may
/// mean a square that already holds a disc.
fn singles_out(words: &[Token]) -> bool {
    has(words, &[Best, Answer])
        || (has(words, &[My, Final]) && has(words, &[Move]))
        || words.last().is_some_and(|it| it.kind == Final)
}

/// Returns the rank of a claim that is made with `words`. The result is the parameter `usual`,
/// unless the words call the value "final" or the "answer", or say which side it is for.
fn rank_of(words: &[Token], before: &[Token], usual: Rank) -> Rank {
    if has(words, &[Final]) {
        Rank::Final
    } else if has(words, &[Answer]) {
        Rank::Structured
    } else if (has(words, &[Side]) || has(before, &[Side])) && !has(words, &[My, Choose]) {
        Rank::ForNamedSide
    } else {
        usual
    }
}

/// Returns whether the words after a value allow it to be a choice. For example, they do not in "D3
/// if it is free", "D3?" and "D3 is taken".
fn has_valid_ending(after: &[Token]) -> bool {
    let remark = skip(after, &[Filler, Place, Side]);
    let breaks =
        [Stop, Newline, Comma, Dash, Colon, So, But, And, Because, Link, Flip, At, Better, Not];
    let next = skip(remark, &[At, And, Filler, Better]);
    let negates_it =
        starts(next, &[Not]) && !skip(&next[1..], &NEUTRAL).first().is_some_and(Token::is_value);
    (remark.is_empty() || starts(remark, &breaks))
        && !negates_it
        && !starts(next, &[Is, Hedge])
        && !has(until(remark, &[Because, Link, Flip, And, So, But]), &[Suppose, If, Question])
}
