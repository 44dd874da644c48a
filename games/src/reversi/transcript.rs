//! Parses a transcript, which is the list of a game's moves, in the ways that programs and people
//! write it.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use super::{Colour, Square};
use crate::{Move, NotationError};

/// The spellings of a pass. They are tried in order, so `pass` must come before `pa`.
const PASSES: [&str; 5] = ["pass", "pa", "ps", "--", "@@@@"];

/// One turn as it was written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WrittenTurn {
    /// The side that made the move, if the notation names it.
    pub colour: Option<Colour>,
    /// The move, or `None` for a pass.
    pub played: Option<Move>,
}

/// Replaces full-width characters, unusual spaces and typographic dashes with their ASCII forms.
pub fn normalized(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    let ascii = |letter| match letter {
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        '、' => ',',
        other => other,
    };
    text.nfkc().map(ascii).collect()
}

/// Parses the turns at the start of `text`, which must have been through [`normalized`]. Returns
/// the turns and the remaining text.
pub fn leading_turns(text: &str) -> (Vec<WrittenTurn>, &str) {
    // The engine Logistello writes `+` before Black's moves and `-` before White's.
    let has_signs = text.starts_with('+');
    let mut turns = Vec::new();
    let mut next_number = 1;
    let mut rest = text;
    loop {
        let mut ahead = rest.trim_start_matches(is_separator);
        if let Some(after) = after_move_number(ahead, next_number) {
            next_number += 1;
            ahead = after.trim_start();
        }
        let mut colour = None;
        if let Some(after) = ahead.strip_prefix(['+', '-']).filter(|_| !ahead.starts_with("--")) {
            let signed = if ahead.starts_with('+') { Colour::Black } else { Colour::White };
            colour = has_signs.then_some(signed);
            ahead = after.trim_start_matches(|letter| is_separator(letter) || letter == '-');
        }
        let Some((played, after)) = leading_turn(ahead) else { return (turns, rest) };
        turns.push(WrittenTurn { colour, played });
        rest = after;
    }
}

/// Parses a transcript that contains nothing but turns.
pub fn parse(text: &str) -> Result<Vec<WrittenTurn>, NotationError> {
    let text = normalized(text);
    let (turns, rest) = leading_turns(&text);
    if rest.chars().all(is_separator) { Ok(turns) } else { Err(unexpected(&turns, rest)) }
}

/// Parses a word that must be one square or a pass. `earlier` holds the turns before it, and only
/// serves to number the move in an error.
pub fn parse_turn(word: &str, earlier: &[WrittenTurn]) -> Result<Option<Move>, NotationError> {
    match leading_turn(word) {
        Some((played, "")) => Ok(played),
        _ => Err(not_a_square(earlier, word)),
    }
}

/// Returns the error for the text `rest`, at which [`leading_turns`] stopped after `turns`.
pub fn unexpected(turns: &[WrittenTurn], rest: &str) -> NotationError {
    let word = rest.split(is_separator).find(|word| !word.is_empty()).unwrap_or(rest);
    not_a_square(turns, &String::from_iter(word.chars().take(2)))
}

/// Returns the moves of `turns`, without the passes.
pub fn moves(turns: &[WrittenTurn]) -> Vec<Move> {
    turns.iter().filter_map(|turn| turn.played).collect()
}

/// Returns whether `letter` may stand between two moves.
pub fn is_separator(letter: char) -> bool {
    letter.is_whitespace() || letter == ','
}

fn not_a_square(earlier: &[WrittenTurn], written: &str) -> NotationError {
    let number = moves(earlier).len() + 1;
    let shown = String::from_iter(written.chars().take(20));
    NotationError(format!("move {number}, {shown:?}, is not a square from a1 to h8"))
}

fn after_move_number(text: &str, expected: u32) -> Option<&str> {
    let after = text.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let number = &text[..text.len() - after.len()];
    after.strip_prefix('.').filter(|_| number.parse() == Ok(expected))
}

/// Parses the square or pass at the start of `text`, and returns it with the text after it.
fn leading_turn(text: &str) -> Option<(Option<Move>, &str)> {
    let is_written =
        |pass: &&str| text.get(..pass.len()).is_some_and(|start| start.eq_ignore_ascii_case(pass));
    if let Some(pass) = PASSES.into_iter().find(is_written) {
        return Some((None, &text[pass.len()..]));
    }
    let (column, after) = text.split_at_checked(1)?;
    let (row, after) = after.trim_start().split_at_checked(1)?;
    let name = [column.as_bytes()[0], row.as_bytes()[0]];
    Some((Some(Square::parse(str::from_utf8(&name).ok()?)?.into()), after))
}
