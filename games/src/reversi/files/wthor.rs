//! The `.wtb` files of WTHOR, the French Othello federation's database of games. Player names are
//! stored in other files, which are not read.

use super::{Entry, FileError, FileGame};
use crate::NotationError;
use crate::reversi::Square;

// The length of the file's header, an offset in that header, and two offsets in each game, all in
// bytes.
const HEADER: usize = 16;
const BOARD_SIZE_AT: usize = 12;
const BLACK_DISCS_AT: usize = 6;
const MOVES_AT: usize = 8;

/// Reads all games in `file`. Fails if its size does not match a WTHOR header.
pub fn read(file: &[u8]) -> Result<impl Iterator<Item = Entry>, NotationError> {
    let (header, games) = file
        .split_first_chunk::<HEADER>()
        .ok_or_else(|| NotationError("it is shorter than a WTHOR header".to_owned()))?;
    let count = u32::from_le_bytes([header[4], header[5], header[6], header[7]]) as usize;
    // A file of 10x10 games has room for 96 moves per game. Such games are not supported, so each
    // is returned as `None`.
    let is_ten = header[BOARD_SIZE_AT] == 10;
    let length = MOVES_AT + if is_ten { 96 } else { 60 };
    if games.len() != count * length {
        return Err(NotationError(format!(
            "its header lists {count} games, but its size corresponds to {:.1}",
            games.len() as f64 / length as f64
        )));
    }
    Ok(games.chunks(length).zip((HEADER..).step_by(length)).map(move |(game, at)| {
        (at..at + length, (!is_ten).then(|| imported_game(game)).transpose())
    }))
}

fn imported_game(game: &[u8]) -> Result<FileGame, FileError> {
    let square = |&code: &u8| match (code / 10, code % 10) {
        (row @ 1..=8, column @ 1..=8) => {
            Ok(Square::new(usize::from(8 * (row - 1) + column - 1)).into())
        }
        _ => Err(NotationError(format!("{code} is not a valid square code"))),
    };
    // Zeros pad a short game. A zero before a later move is damage, and is reported as a bad code.
    let codes = &game[MOVES_AT..];
    let length = codes.iter().rposition(|&code| code != 0).map_or(0, |last| last + 1);
    let moves = codes[..length].iter().map(square).collect::<Result<_, _>>()?;
    Ok(FileGame {
        moves,
        margin: Some(2 * i32::from(game[BLACK_DISCS_AT]) - 64),
        ..FileGame::default()
    })
}
