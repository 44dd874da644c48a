//! The file formats in which Othello programs store games and positions.

pub mod ggf;
pub mod pgn;
pub mod plain;
pub mod wthor;

use std::ops::Range;

use super::{PASSES, ReversiPosition, numbered_move};
use crate::{Move, NotationError, Position, Seat, Status, replay};

/// A complete or partial game from a file. Its moves have valid syntax, but may be illegal.
#[derive(Clone, Debug, PartialEq)]
pub struct ImportedGame {
    /// The position before the first move.
    pub start: ReversiPosition,
    /// The moves, without passes.
    pub moves: Vec<Move>,
    /// The names of Black and White.
    pub players: [Option<String>; 2],
    /// Black's discs minus White's, if the file gives a result.
    pub margin: Option<i32>,
    /// Whether the game ended by forfeit. The margin then shows only who won.
    pub is_forfeit: bool,
}

/// One entry of a file, with its byte range. A game on a board that is not 8x8 is `Ok(None)`.
pub type Entry = (Range<usize>, Result<Option<ImportedGame>, NotationError>);

/// Detects the format of `text` and reads its games. The format is GGF, PGN, or one transcript or
/// position per line.
pub fn read(text: &str) -> Box<dyn Iterator<Item = Entry> + '_> {
    let mut lines = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with(['#', '%']));
    match lines.next() {
        Some(first) if first.contains("(;") => Box::new(ggf::read(text)),
        Some(first) if first.starts_with('[') || first.starts_with("1.") => {
            Box::new(pgn::read(text))
        }
        _ => Box::new(plain::read(text)),
    }
}

impl Default for ImportedGame {
    fn default() -> Self {
        Self {
            start: ReversiPosition::START,
            moves: Vec::new(),
            players: [None, None],
            margin: None,
            is_forfeit: false,
        }
    }
}

impl ImportedGame {
    /// Returns the position after all moves, and after a forced pass if one follows them.
    pub fn end(&self) -> Result<ReversiPosition, NotationError> {
        let mut position = self.start;
        replay(&mut position, &self.moves).map(|()| position)
    }

    /// Returns the turns up to the first illegal move. A pass has `None` as its move.
    pub fn turns(&self) -> Vec<(Seat, Option<Move>)> {
        let mut position = self.start;
        let mut turns = Vec::new();
        for &next in &self.moves {
            if let Status::MustPass(seat) = position.status() {
                turns.push((seat, None));
                position.pass();
            }
            let (Status::ToMove(seat), Ok(())) = (position.status(), position.try_play(next))
            else {
                break;
            };
            turns.push((seat, Some(next)));
        }
        turns
    }

    /// Parses and appends a move. A pass in any spelling is skipped, because the rules imply it.
    fn push(&mut self, written: &str) -> Result<(), NotationError> {
        if !PASSES.iter().any(|pass| pass.eq_ignore_ascii_case(written)) {
            self.moves.push(numbered_move(written, self.moves.len() + 1)?);
        }
        Ok(())
    }
}

/// Returns the byte range of `part` in `text`. `part` must be a slice of `text`.
fn span(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// Escapes backslashes and `end` with a backslash, and replaces control characters with spaces.
fn escaped(name: &str, end: char) -> String {
    name.replace('\\', "\\\\").replace(end, &format!("\\{end}")).replace(char::is_control, " ")
}

/// Returns the unescaped text up to the first unescaped `end`, and the text after that `end`.
fn unescaped(text: &str, end: char) -> Option<(String, &str)> {
    let mut value = String::new();
    let mut letters = text.chars();
    loop {
        match letters.next()? {
            '\\' => value.push(letters.next()?),
            letter if letter == end => return Some((value, letters.as_str())),
            letter => value.push(letter),
        }
    }
}

#[cfg(test)]
mod tests;
