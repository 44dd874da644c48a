//! The Generic Game Format (GGF), which the GGS game server and the program NBoard use.
//!
//! A game is a list of `KEY[VALUE]` properties. `GM` names the game, `TY` and `BO` give the size of
//! the board and the start position, `B` and `W` are moves, `RE` is the result, `KM` is the komi (a
//! handicap in discs), and `TI` or `TB` is the clock.

use super::properties::{self, Properties, mover};
use super::text::escaped;
use super::{Entry, FALLBACK_MARK, FileError, FileGame, board, sgf};
use crate::reversi::ReversiPosition;
use crate::{Move, Seat};

/// The property for a comment. It is used to mark fallback moves, which were chosen at random
/// because the player gave no legal move. A new property cannot be used for that, because NBoard
/// and the engine NTest reject any property that they do not know.
const COMMENT: &str = "CO";

/// Reads all games in `text`. Games in SGF (the Smart Game Format) are read too, because the syntax
/// is the same.
pub fn read(text: &str) -> impl Iterator<Item = Entry> {
    properties::read(text, |properties| match sgf::is_format(properties) {
        true => sgf::imported_game(properties),
        false => imported_game(properties),
    })
}

/// Returns the game that the properties describe, or `None` if its board is not 8x8.
fn imported_game(properties: &Properties) -> Result<Option<FileGame>, FileError> {
    let value = |key| properties.value(key);
    let is_reversi =
        |game: &str| ["othello", "reversi"].iter().any(|name| name.eq_ignore_ascii_case(game));
    if !value("GM").is_none_or(is_reversi) {
        return Err(FileError::OtherGame);
    }
    let size = value("BO").or(value("TY")).and_then(|text| {
        text.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())
    });
    if size.is_some_and(|size| size != "8") {
        return Ok(None);
    }
    let turns = properties.turns(&["BO"])?;
    let start = match value("BO") {
        Some(written) => {
            let mut marks = String::from_iter(written.split_whitespace().skip(1));
            let to_move = marks.pop().and_then(|side| board::colour(&side.to_string()));
            board::position(&marks, to_move.ok_or(FileError::NoSideToMove)?)?
        }
        None if turns.is_empty() => return Err(FileError::NoMoves),
        None => ReversiPosition::START,
    };
    // The result has the komi subtracted. A letter follows it if the game ended early.
    let (result, ending) =
        value("RE").map_or(("", ""), |text| text.split_once(':').unwrap_or((text, "")));
    let komi = value("KM").and_then(|komi| komi.parse().ok()).unwrap_or(0.0);
    let mut game = FileGame {
        players: properties.players(),
        margin: result.parse::<f64>().ok().map(|result| (result + komi).round() as i32),
        is_forfeit: !ending.is_empty(),
        ..FileGame::new(start, &turns)?
    };
    let mut turns = turns.iter();
    let mut last_move = None;
    for (key, value) in &properties.0 {
        if mover(key).is_some() {
            last_move = turns.next().and_then(|turn| turn.played);
        } else if key == COMMENT && value == FALLBACK_MARK {
            game.fallbacks.extend(last_move.take());
        }
    }
    Ok(Some(game))
}

/// Returns Black's total time for the game, in seconds.
pub fn seconds(game: &str) -> Option<u64> {
    let (properties, _) = properties::parse(&game[properties::find_game(game)?..])?;
    let (_, clock) = properties.0.iter().find(|(key, _)| key == "TI" || key == "TB")?;
    let mut fields = clock.split('/').next()?.split(':');
    fields.try_fold(0u64, |sum, field| sum.checked_mul(60)?.checked_add(field.parse().ok()?))
}

/// Writes one game on one line.
pub fn write(imported: &FileGame) -> String {
    let [black, white] =
        imported.players.each_ref().map(|name| escaped(name.as_deref().unwrap_or("?"), ']'));
    let ending = if imported.is_forfeit { ":r" } else { "" };
    let result = imported.margin.map_or("?".to_owned(), |margin| format!("{margin:+}.000{ending}"));
    let fallbacks = imported.fallback_counts().map_or(String::new(), |[black, white]| {
        format!("{COMMENT}[random fallback moves: Black {black}, White {white}]")
    });
    let play = marked_play(&imported.start.to_string(), &imported.turns(), &imported.fallbacks);
    format!("(;GM[Othello]PC[?]PB[{black}]PW[{white}]{fallbacks}RE[{result}]TI[00:00]{play};)")
}

/// Writes the properties for a game's `start` position and its turns.
pub fn play(start: &str, turns: &[(Seat, Option<Move>)]) -> String {
    marked_play(start, turns, &[])
}

fn marked_play(start: &str, turns: &[(Seat, Option<Move>)], fallbacks: &[Move]) -> String {
    let mut text = format!("TY[8]BO[8 {}]", start.replace('X', "*"));
    for &(seat, played) in turns {
        text +=
            &format!("{}[{}]", ["B", "W"][seat], played.map_or("PA", Move::name).to_uppercase());
        if played.is_some_and(|played| fallbacks.contains(&played)) {
            text += &format!("{COMMENT}[{FALLBACK_MARK}]");
        }
    }
    text
}
