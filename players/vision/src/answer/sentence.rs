//! Splits a model's reply into sentences, and finds the values that stand alone. A *value* is a
//! possible answer, such as `D3`. Names such as `Filler` and `Stop` are the kinds of token, which
//! `kind.rs` defines.

use std::collections::HashSet;

use super::kind::Kind::*;
use super::phrase::{has, skip, split_end, starts, until};
use super::token::Token;

/// The maximum number of tokens in a line that is treated as the heading of the next line.
const MAX_HEADING: usize = 6;

/// Returns whether the tokens name one value and say nothing about it, as in "D3" or "the square
/// D3."
pub(super) fn is_lone(tokens: &[Token]) -> bool {
    let rest = skip(tokens, &[Bullet, Filler, Dash, Move, Place]);
    starts(rest, &[Value, Labelled, Object])
        && skip(&rest[1..], &[Filler, Dash, Place, Stop]).is_empty()
}

/// Splits the tokens into sentences, each of which includes the token that ends it.
///
/// Some lines are joined first, because the meaning of a value that is alone on its line depends on
/// the lines around it. A line is joined to the label or heading above it, and the items of a list
/// are joined into one line.
pub(super) fn sentences(tokens: &[Token]) -> Vec<Vec<Token>> {
    let mut joined: Vec<Token> = Vec::new();
    let mut above: &[Token] = &[];
    for line in tokens.split(|token| token.kind == Newline) {
        if line.iter().all(|token| matches!(token.kind, Filler | Dash)) {
            continue;
        }
        let is_heading = above.len() <= MAX_HEADING
            && !has(above, &[Stop, Question, Value, Labelled, Object])
            && !starts(above, &[Bullet]);
        match above.last().map(|token| token.kind) {
            None | Some(Colon | Tag | Comma) => {}
            _ if starts(line, &[Or]) => {}
            Some(Is | Choose | Or | And) if is_lone(line) => {}
            _ if is_lone(line) && is_lone(above) && !has(above, &[Stop]) => {
                joined.push(Token::new(Comma))
            }
            _ if is_lone(line) && is_heading => joined.push(Token::new(Colon)),
            _ => joined.push(Token::new(Newline)),
        }
        joined.extend_from_slice(line);
        above = line;
    }
    let sentences = joined.split_inclusive(|token| matches!(token.kind, Stop | Question | Newline));
    sentences.map(<[Token]>::to_vec).collect()
}

/// Returns the indices of the sentences that choose a value by naming it alone, at the start or the
/// end of the reply.
pub(super) fn lone_choices(sentences: &[Vec<Token>]) -> Vec<usize> {
    let is_text = |at: &usize| !starts(&sentences[*at], &[Newline, Stop]);
    let mut texts = (0..sentences.len()).filter(is_text);
    let first = texts.next();
    let last = texts.next_back();
    // This is whether the sentence before the last one is a question.
    let follows_question =
        texts.next_back().or(first).is_some_and(|at| has(&sentences[at], &[Question]));
    let mut values = HashSet::new();
    let mut found = Vec::new();
    for (at, sentence) in sentences.iter().enumerate() {
        // A value still stands alone if a reason follows it, as in "D3, because it is safe" or "D3
        // (flips D4)". An opening bracket is a `Dash` token.
        let mut words = until(skip(sentence, &[So, Comma, Filler]), &[Because, Newline]);
        if let Some(dash) = words.windows(2).position(|it| it[0].kind == Dash && it[1].kind == Flip)
        {
            words = &words[..dash];
        }
        let words = split_end(words, &[Comma]).0;
        if !is_lone(words) || has(words, &[Object]) {
            continue;
        }
        values.extend(words.iter().filter(|it| it.is_value()).map(|it| &it.values));
        let starts_line = at > 0 && has(&sentences[at - 1], &[Newline]);
        let concludes = (starts_line && !follows_question) || starts(sentence, &[So]);
        if !starts(words, &[Bullet]) && (Some(at) == first || (Some(at) == last && concludes)) {
            found.push(at);
        }
    }
    // If several different values each stand alone, they are the headings of candidate moves, and
    // none of them is a choice.
    if values.len() > 1 { Vec::new() } else { found }
}
