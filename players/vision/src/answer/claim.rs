//! Finding the places where a sentence says that a value is the answer.
//!
//! In prose, every word from the start of the clause to the value must be known. A negation or a
//! qualifier that the table lacks therefore hides a choice, and never makes one.

use super::kind::Kind::{self, *};
use super::phrase::{MAX_PHRASE, has, since, skip, split_end, starts, until};
use super::token::Token;

/// How a choice is made known, from the weakest way to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    /// "The best move for White is D3", where White may be the opponent.
    Sided,
    /// The value alone, at the start or the end of the reply.
    Lone,
    /// "Move: D3", which may also head one candidate of several.
    Label,
    /// "I play D3".
    Prose,
    /// JSON, a tag or "Answer: D3".
    Structured,
    Final,
}

const CLAUSE_BREAKS: [Kind; 8] = [Comma, Dash, Colon, So, But, And, Bullet, Wait];
const NEUTRAL: [Kind; 4] = [Filler, At, Place, Side];
const UNREAL: [Kind; 7] = [Suppose, If, Hedge, Not, Wrong, Opponent, Other];

/// The positions of the values that the sentence chooses.
pub(super) fn claims(sentence: &[Token]) -> Vec<(usize, Rank)> {
    let mut claims = Vec::new();
    // The first rules out every value from here on, and the second all but objects.
    let mut is_unreal = false;
    let mut is_other_side = false;
    let mut names_side = false;
    let mut is_reason = false;
    for (at, token) in sentence.iter().enumerate() {
        let before = &sentence[at.saturating_sub(MAX_PHRASE)..at];
        let after = &sentence[at + 1..sentence.len().min(at + 1 + MAX_PHRASE)];
        match token.kind {
            So | But => {
                // In "if so, I play D3" the condition goes on.
                is_unreal &= before.last().is_some_and(|it| it.kind == If);
                is_other_side = false;
                names_side = false;
            }
            Suppose | If => is_unreal = true,
            Because => is_reason = true,
            Opponent | Colour => names_side = !is_reason,
            // A label such as "Rejected:" covers all that follows it, but "No:" starts afresh.
            Colon => {
                let label = since(before, &[Comma, Colon, So, But]);
                is_unreal |= has(label, &UNREAL) && !(label.len() == 1 && starts(label, &[Not]));
                is_other_side |= has(label, &[Colour]);
            }
            _ if token.is_value() => {
                let is_real = !is_unreal && (token.kind == Object || !is_other_side);
                if is_real && !is_listed(token, before, after) {
                    claims.extend(rank(token, before, after).map(|rank| (at, rank)));
                }
                // What follows "White plays C3" is a line of play.
                is_other_side |= names_side;
            }
            _ => {}
        }
    }
    claims
}

/// Whether another value is offered beside this one.
fn is_listed(value: &Token, before: &[Token], after: &[Token]) -> bool {
    const BETWEEN: [Kind; 10] = [Comma, Dash, Or, And, Bullet, Filler, At, Place, Hedge, Verb];
    let differs = |it: &Token| it.kind == Part || (it.is_value() && it.values != value.values);
    let (earlier, gap) = split_end(before, &BETWEEN);
    let follows_other = earlier.last().is_some_and(|it| differs(it) && it.kind == value.kind);
    let next = skip(skip(after, &BETWEEN), &[Move]);
    // The second square in `{"move": "D3"} - D4 is flipped` is no alternative.
    let is_remark = value.kind == Object && next.len() > 1 && starts(&next[1..], &[Word, Is]);
    follows_other
        || has(gap, &[Or])
        || (next.first().is_some_and(differs) && !is_remark)
        || starts(skip(after, &[Comma, Dash, Filler, Place]), &[Or])
}

fn rank(value: &Token, before: &[Token], after: &[Token]) -> Option<Rank> {
    let announced = announced(before);
    let clause = since(before, &CLAUSE_BREAKS);
    if value.kind == Object {
        // An object is an answer by its form, so it takes a known word to make it something else.
        let tail = until(until(after, &CLAUSE_BREAKS), &[Because]);
        let is_real = !has(clause, &UNREAL) && !has(tail, &[If, Hedge, Question]);
        let is_final = announced >= Some(Rank::Structured);
        return is_real.then_some(if is_final { Rank::Final } else { Rank::Structured });
    }
    let rest = skip(after, &[Filler, At, Place]);
    if starts(rest, &[Chosen]) {
        let end = skip(&rest[1..], &[Filler]);
        let is_own = !has(since(before, &[So, But]), &[Opponent, Colour]);
        let is_whole = end.is_empty() || starts(end, &[Stop, Newline, Comma, Dash, So]);
        return (is_own && is_whole).then_some(Rank::Prose);
    }
    let starts_clause = skip(clause, &[Filler, At, Place, Move]).is_empty();
    if starts(rest, &[Is, Dash]) && (starts_clause || announced.is_some()) {
        let tail = skip(&rest[1..], &[Filler, Best, My, Final, Answer, Move, Place, Side]);
        let words = &rest[1..rest.len() - tail.len()];
        if singles_out(words) && ends_well(tail) {
            return announced.max(Some(rank_of(words, before, Rank::Prose)));
        }
    }
    let is_unlabelled = before.len() == clause.len() || !has(before, &[Colon, Word]);
    let labelled =
        (value.kind == Labelled && starts_clause && is_unlabelled).then_some(Rank::Label);
    // "Move D3: flips one" heads a candidate.
    let is_heading = |rank| rank == Rank::Label && starts(after, &[Colon]);
    announced.or(labelled).filter(|&rank| ends_well(after) && !is_heading(rank))
}

/// The rank of the words that lead up to a value, if they announce it.
fn announced(before: &[Token]) -> Option<Rank> {
    // In "I choose option 3" the noun belongs to the value.
    let before = match before {
        [.., link, noun] if noun.kind == Move && link.kind != Best => &before[..before.len() - 1],
        _ => before,
    };
    let (lead, gap) = split_end(before, &[Filler, At, Place, Side, Colon, Is, Dash, Verb, Bullet]);
    let cue_end = match lead.last().map(|token| token.kind) {
        Some(Choose | Tag | Answer | Move | Best | Final) => lead.len(),
        // "Square: D3" and "Play D3" have no cue but a word of the gap.
        _ => lead.len() + 1 + gap.iter().rposition(|it| matches!(it.kind, Verb | Place))?,
    };
    let (lead, gap) = before.split_at(cue_end);
    let words = since(lead, &CLAUSE_BREAKS);
    let cue = words.last()?.kind;
    if cue == Tag {
        let is_final = has(before, &[Final]);
        let rank = if is_final { Rank::Final } else { Rank::Structured };
        return (!has(words, &UNREAL)).then_some(rank);
    }
    let known = [Filler, Is, At, Side, Best, My, Final, Answer, Move, Place, Choose, Verb, Better];
    let usual = match cue {
        _ if !skip(words, &known).is_empty() => return None,
        Choose => Rank::Prose,
        Verb if has(before, &UNREAL) => return None,
        Verb if words.len() == 1 || has(words, &[Side]) => Rank::Label,
        _ if cue == Verb || !has(gap, &[Colon, Is, Dash]) => return None,
        _ if singles_out(words) => Rank::Prose,
        // "A legal move is D3" and "the move for White is D3" only describe.
        Move if !starts(words, &[At]) && !has(gap, &[Side]) => Rank::Label,
        Place if words.len() == 1 && has(gap, &[Colon]) => Rank::Label,
        _ => return None,
    };
    Some(rank_of(words, before, usual))
}

/// Whether a noun phrase names the one choice. "My move" does, but "my square" may hold a disc.
fn singles_out(words: &[Token]) -> bool {
    has(words, &[Best, Answer])
        || (has(words, &[My, Final]) && has(words, &[Move]))
        || words.last().is_some_and(|it| it.kind == Final)
}

fn rank_of(words: &[Token], before: &[Token], usual: Rank) -> Rank {
    if has(words, &[Final]) {
        Rank::Final
    } else if has(words, &[Answer]) {
        Rank::Structured
    } else if (has(words, &[Side]) || has(before, &[Side])) && !has(words, &[My, Choose]) {
        Rank::Sided
    } else {
        usual
    }
}

/// Whether what follows a choice leaves it a choice: not "if it is free", "?" or "is taken".
fn ends_well(after: &[Token]) -> bool {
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
