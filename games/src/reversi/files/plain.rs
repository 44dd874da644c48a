//! A format with one game per line. A line is a transcript, an OBF position, or a position followed
//! by a transcript.

use super::{Entry, ImportedGame, span};
use crate::reversi::{Reversi, ReversiPosition};
use crate::{Game, NotationError};

/// Reads all games in `text`. Anything after `#` or `;` is ignored, including OBF's scores. A line
/// that starts with `%` is a comment.
pub fn read(text: &str) -> impl Iterator<Item = Entry> {
    let lines =
        text.split(['\n', '\r']).filter_map(|line| line.split(['#', ';']).next()).map(str::trim);
    lines
        .filter(|line| !line.is_empty() && !line.starts_with('%'))
        .map(move |line| (span(text, line), read_line(line).map(Some)))
}

/// Parses one line in the format that [`write()`] produces.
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

/// Writes one game. The position is omitted if it is the standard start and the game has moves.
pub fn write(imported: &ImportedGame) -> String {
    let start = imported.start.to_string();
    let moves = Reversi.transcript(&imported.moves);
    if start == ReversiPosition::START.to_string() && !moves.is_empty() {
        moves
    } else {
        format!("{start} {moves}").trim_end().to_owned()
    }
}
