//! The JSON in which the Othello program Egaroucid saves one game. The file holds the board after
//! every move, and the moves are recovered by comparing each board with the next.

use serde::Deserialize;
use serde_json::Value;

use super::result::margin_of_discs;
use super::{FileError, FileGame, OtherFormat, board};
use crate::replay;
use crate::reversi::{Colour, ReversiPosition, squares};

/// One board. Bit 63 is a1, and bit 0 is h8.
#[derive(Deserialize)]
struct SavedBoard {
    board_player: u64,
    board_opponent: u64,
    /// The side to move, which is 0 for Black and 1 for White.
    player: u8,
}

impl SavedBoard {
    fn position(&self) -> Option<ReversiPosition> {
        let mover = self.board_player.reverse_bits();
        let opponent = self.board_opponent.reverse_bits();
        match self.player {
            _ if mover & opponent != 0 => None,
            0 => Some(ReversiPosition::new(mover, opponent, Colour::Black)),
            1 => Some(ReversiPosition::new(opponent, mover, Colour::White)),
            _ => None,
        }
    }
}

/// Reads the game in `text`. Any other kind of JSON is refused.
pub fn read(text: &str) -> Result<FileGame, FileError> {
    let first = serde_json::Deserializer::from_str(text).into_iter::<Value>().next();
    let json = first.transpose().map_err(damaged)?.unwrap_or_default();
    let mut positions = Vec::new();
    for (key, entry) in json.as_object().into_iter().flatten() {
        if entry.get("board_player").is_some() || entry.get("board_opponent").is_some() {
            let position = SavedBoard::deserialize(entry).ok().and_then(|saved| saved.position());
            positions.push(position.ok_or_else(|| FileError::EgaroucidBoard(key.clone()))?);
        }
    }
    positions.sort_by_key(|position| position.board().empty().count_zeros());
    let Some((&start, later)) = positions.split_first() else {
        // The app Othello Quest saves a list at `position.moves`. Its format is recognised only so
        // that the error can name it.
        let is_quest = json["position"]["moves"].is_array();
        let format = if is_quest { OtherFormat::QuestJson } else { OtherFormat::Json };
        return Err(FileError::Unsupported(format));
    };
    // Only the first value was parsed above, so that a file with one value per line is reported as
    // another format and not as damaged. A file from Egaroucid must end after that value.
    serde_json::from_str::<serde::de::IgnoredAny>(text).map_err(damaged)?;

    let mut moves = Vec::new();
    let mut position = start;
    for saved in later {
        let added = squares(position.board().empty() & !saved.board().empty()).next();
        let played = added.ok_or(FileError::EditedBoard)?.into();
        let has_saved_discs = |position: &ReversiPosition| {
            [Colour::Black, Colour::White]
                .into_iter()
                .all(|colour| board::discs(position, colour) == board::discs(saved, colour))
        };
        if replay(&mut position, &[played]).is_err() || !has_saved_discs(&position) {
            return Err(FileError::EditedBoard);
        }
        moves.push(played);
    }
    let name = |key| json[key].as_str().filter(|name| !name.is_empty()).map(String::from);
    let discs = |key| u8::deserialize(&json[key]).ok();
    Ok(FileGame {
        start,
        moves,
        players: [name("black_player"), name("white_player")],
        margin: discs("black_discs")
            .zip(discs("white_discs"))
            .and_then(|(black, white)| margin_of_discs(black, white)),
        ..FileGame::default()
    })
}

fn damaged(error: serde_json::Error) -> FileError {
    FileError::Json(error.to_string())
}
