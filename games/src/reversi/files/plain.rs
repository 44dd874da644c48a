//! One game on each line: a transcript, a position as in OBF, or a position and then a transcript.

use super::{Entry, ImportedGame, span};
use crate::reversi::{Reversi, ReversiPosition};
use crate::{Game, NotationError};

/// A line ends at a `#` or a `;`, after which OBF has its scores. One that begins with `%` is a comment.
pub fn read(text: &str) -> impl Iterator<Item = Entry> {
    let lines =
        text.split(['\n', '\r']).filter_map(|line| line.split(['#', ';']).next()).map(str::trim);
    lines
        .filter(|line| !line.is_empty() && !line.starts_with('%'))
        .map(move |line| (span(text, line), read_line(line).map(Some)))
}

/// Reads what [`write`] writes.
pub fn read_line(line: &str) -> Result<ImportedGame, NotationError> {
    let mut words = line.split_whitespace();
    let (start, moves) = match words.next() {
        Some(board) if board.starts_with(|mark| "XOxo-.*".contains(mark)) => {
            let position = format!("{board} {}", words.next().unwrap_or("")).replace('*', "X");
            (position.parse()?, String::from_iter(words))
        }
        _ => (ReversiPosition::START, line.to_owned()),
    };
    Ok(ImportedGame { start, moves: Reversi.parse_transcript(&moves)?, ..ImportedGame::default() })
}

/// The position is left out if it is the usual start and there are moves.
pub fn write(imported: &ImportedGame) -> String {
    let start = imported.start.to_string();
    let moves = Reversi.transcript(&imported.moves);
    if start == ReversiPosition::START.to_string() && !moves.is_empty() {
        moves
    } else {
        format!("{start} {moves}").trim_end().to_owned()
    }
}
