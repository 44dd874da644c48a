//! Parses the lines of a Reversi board that is drawn as eight rows of text, with or without labels.

use super::board::{is_mark, side_to_move};
use crate::reversi::Colour;

/// One row of a diagram.
pub struct Row {
    /// The row's number, if it is labelled.
    pub label: Option<u32>,
    /// One character for each of its eight squares.
    pub marks: String,
    /// The side to move, if it is written beside the row.
    pub to_move: Option<Colour>,
}

impl Row {
    /// Parses `line`, or returns `None` if it is not a row.
    pub fn parse(line: &str) -> Option<Self> {
        let label = line.chars().next()?.to_digit(10);
        let mut rest = &line[usize::from(label.is_some())..];
        let mut marks = String::new();
        while marks.len() < 8 {
            let mut letters = rest.trim_start_matches(is_padding).chars();
            marks.push(letters.next().filter(|&mark| is_mark(mark))?);
            rest = letters.as_str();
        }
        let beside = rest.trim_start_matches(is_padding);
        let to_move = match beside.strip_prefix(|digit: char| digit.is_ascii_digit()) {
            // The engine Edax repeats the row's number on the right, and writes the side to move
            // and other notes after it.
            Some(note) if label.is_some() => side_to_move(note),
            _ if beside.is_empty() => None,
            // Any other text must be set apart from the squares, and must name a side.
            _ if beside.len() < rest.len() => Some(side_to_move(beside)?),
            _ => return None,
        };
        Some(Self { label, marks, to_move })
    }
}

/// Returns whether `line` holds only the labels of the columns, or is a line of the grid.
pub fn is_frame(line: &str) -> bool {
    let letters = line.chars().filter(|&letter| !is_padding(letter));
    letters.clone().map(|letter| letter.to_ascii_lowercase()).eq('a'..='h')
        || (line.contains("+-") && letters.clone().all(|letter| matches!(letter, '+' | '-')))
}

/// Returns whether `letter` is ignored between squares. Brackets are ignored because this project's
/// diagrams put them around the last move.
fn is_padding(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, '|' | '[' | ']')
}
