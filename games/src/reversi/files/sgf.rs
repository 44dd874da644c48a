//! The Smart Game Format (SGF), with squares such as `d3`, as the engine Edax writes it.
//!
//! A game is a list of `KEY[VALUE]` properties. `GM` is the kind of game, `FF` the version of the
//! format, `SZ` the size of the board, `PL` the side to move at the start, and `RE` the result.

use super::properties::Properties;
use super::{FileError, FileGame, board};
use crate::NotationError;
use crate::reversi::{Colour, ReversiPosition, Square};

/// The value of `GM` for Reversi.
const REVERSI: &str = "2";

/// The properties that set up a position. They add Black's discs, add White's discs, and clear
/// squares.
const SETUP_KEYS: [&str; 3] = ["AB", "AW", "AE"];

/// Returns whether a game is in SGF and not in GGF, another format with the same syntax.
pub fn is_format(properties: &Properties) -> bool {
    properties.value("GM").is_some_and(|game| game.parse::<u32>().is_ok())
        || ["FF", "SZ"].iter().chain(&SETUP_KEYS).any(|key| properties.value(key).is_some())
}

/// Returns the game that the properties describe, or `None` if its board is not 8x8.
pub fn imported_game(properties: &Properties) -> Result<Option<FileGame>, FileError> {
    if properties.value("GM").is_some_and(|game| game != REVERSI) {
        return Err(FileError::OtherGame);
    }
    if properties.value("SZ").is_some_and(|size| !matches!(size, "8" | "8:8")) {
        return Ok(None);
    }
    let turns = properties.turns(&SETUP_KEYS)?;
    let to_move = match properties.value("PL") {
        Some(side) => board::colour(side),
        None => turns.first().and_then(|turn| turn.colour),
    };
    let game = FileGame::new(start(properties, to_move)?, &turns)?;
    let mut game = FileGame { players: properties.players(), ..game };
    match properties.value("RE").map(|result| result.split_once('+').ok_or(result)) {
        Some(Ok((winner @ ("B" | "W"), by))) if !by.is_empty() => {
            // The winner's lead in discs follows the `+`. A word in its place gives the cause of a
            // forfeit.
            let discs = by.parse::<f64>().ok().map(|discs| discs.round().clamp(0.0, 64.0) as i32);
            game.is_forfeit = discs.is_none();
            game.margin = Some(discs.unwrap_or(64) * if winner == "B" { 1 } else { -1 });
        }
        Some(Err("0" | "Draw")) => game.margin = Some(0),
        _ => {}
    }
    Ok(Some(game))
}

fn start(properties: &Properties, to_move: Option<Colour>) -> Result<ReversiPosition, FileError> {
    let [black, white, emptied] = SETUP_KEYS.map(|key| {
        properties.values(key).try_fold(0, |set, name| {
            let square = Square::parse(name)
                .ok_or_else(|| NotationError(format!("{key} has a square outside a1 to h8")))?;
            Ok::<u64, FileError>(set | square.bit())
        })
    });
    let black = black?;
    let white = white?;
    if black & white != 0 || emptied? != 0 {
        return Err(FileError::EditedBoard);
    }
    if black | white != 0 {
        return Ok(ReversiPosition::new(black, white, to_move.ok_or(FileError::NoSideToMove)?));
    }
    let standard = |colour| board::discs(&ReversiPosition::START, colour);
    let to_move = properties.value("PL").and(to_move).unwrap_or(Colour::Black);
    Ok(ReversiPosition::new(standard(Colour::Black), standard(Colour::White), to_move))
}
