//! The files in which Othello programs keep games and positions.

pub mod ggf;
pub mod pgn;
pub mod plain;
pub mod wthor;

use std::ops::Range;

use super::{PASSES, ReversiPosition, numbered_move};
use crate::{Move, NotationError, Position, Seat, Status, replay};

/// A game, or the beginning of one, whose moves are well written but not yet known to be legal.
#[derive(Clone, Debug, PartialEq)]
pub struct ImportedGame {
    /// Where the moves begin.
    pub start: ReversiPosition,
    /// Without passes.
    pub moves: Vec<Move>,
    /// Black, then White.
    pub players: [Option<String>; 2],
    /// Black's discs less White's, if the file says.
    pub margin: Option<i32>,
    /// Whether it was decided off the board, so that its margin says only who won.
    pub is_forfeit: bool,
}

/// One entry of a file, with its bytes there. A game on a board of another size is `Ok(None)`.
pub type Entry = (Range<usize>, Result<Option<ImportedGame>, NotationError>);

/// Reads GGF, PGN, or a transcript or position on each line, whichever the text is.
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
    /// The position after its moves, and after any pass that is then due.
    pub fn end(&self) -> Result<ReversiPosition, NotationError> {
        let mut position = self.start;
        replay(&mut position, &self.moves).map(|()| position)
    }

    /// Each turn with its passes, as far as the moves are legal.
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

    /// A pass, however it is spelt, follows from the rules and is left out.
    fn push(&mut self, written: &str) -> Result<(), NotationError> {
        if !PASSES.iter().any(|pass| pass.eq_ignore_ascii_case(written)) {
            self.moves.push(numbered_move(written, self.moves.len() + 1)?);
        }
        Ok(())
    }
}

/// Where `part` is in `text`, of which it must be a slice.
fn span(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// A name on one line, with a backslash before `end` and before itself.
fn escaped(name: &str, end: char) -> String {
    name.replace('\\', "\\\\").replace(end, &format!("\\{end}")).replace(char::is_control, " ")
}

/// The text before the first `end` that has no backslash, and what follows that.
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
