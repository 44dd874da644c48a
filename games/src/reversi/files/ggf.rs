//! The Generic Game Format (GGF), which the GGS server and NBoard use.

use std::fmt::Write;

use super::{Entry, ImportedGame, escaped, span, unescaped};
use crate::{Move, NotationError, Seat};

/// Reads all games in `text`. Any text between games, such as a count, is skipped.
pub fn read(text: &str) -> impl Iterator<Item = Entry> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = &rest[rest.find("(;")?..];
        let start = span(text, rest).start;
        let game = properties(&rest[2..]);
        let Some((properties, after)) = game else {
            rest = &rest[2..];
            return Some((
                start..start + 2,
                Err(NotationError("this game does not end with `;)`".to_owned())),
            ));
        };
        rest = after;
        Some((start..start + 2, imported_game(&properties)))
    })
}

/// Returns the `KEY[VALUE]` properties of one game, and the text after the game.
fn properties(mut rest: &str) -> Option<(Vec<(String, String)>, &str)> {
    let mut found = Vec::new();
    loop {
        rest = rest.trim_start();
        if let Some(after) = rest.strip_prefix(";)") {
            return Some((found, after));
        }
        let (key, after) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_alphabetic())?);
        let (value, after) = unescaped(after.strip_prefix('[')?, ']')?;
        found.push((key.to_ascii_uppercase(), value));
        rest = after;
    }
}

fn imported_game(properties: &[(String, String)]) -> Result<Option<ImportedGame>, NotationError> {
    let value = |wanted: &str| {
        properties.iter().find(|(key, _)| key == wanted).map(|(_, value)| value.trim())
    };
    let size = value("BO").or(value("TY")).and_then(|text| {
        text.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())
    });
    if size.is_some_and(|size| size != "8") {
        return Ok(None);
    }
    let mut imported = ImportedGame {
        players: ["PB", "PW"].map(|key| value(key).map(String::from)),
        ..ImportedGame::default()
    };
    if let Some(board) = value("BO") {
        let mut marks = String::from_iter(board.split_whitespace().skip(1)).replace('*', "X");
        let side = marks.pop().unwrap_or('?');
        imported.start = format!("{marks} {side}").parse()?;
    }
    for (_, written) in properties.iter().filter(|(key, _)| key == "B" || key == "W") {
        imported.push(written.split('/').next().unwrap_or("").trim())?;
    }
    // The result has the komi subtracted. A letter follows it if the game ended early.
    let (result, ending) =
        value("RE").map_or(("", ""), |text| text.split_once(':').unwrap_or((text, "")));
    let komi = value("KM").and_then(|komi| komi.parse().ok()).unwrap_or(0.0);
    imported.margin = result.parse::<f64>().ok().map(|result| (result + komi).round() as i32);
    imported.is_forfeit = !ending.is_empty();
    Ok(Some(imported))
}

/// Returns Black's total time for the game, in seconds.
pub fn seconds(game: &str) -> Option<u64> {
    let (properties, _) = properties(game.split_once("(;")?.1)?;
    let (_, clock) = properties.iter().find(|(key, _)| key == "TI" || key == "TB")?;
    let mut fields = clock.split('/').next()?.split(':');
    fields.try_fold(0u64, |sum, field| sum.checked_mul(60)?.checked_add(field.parse().ok()?))
}

/// Writes one game on one line.
pub fn write(imported: &ImportedGame) -> String {
    let [black, white] =
        imported.players.each_ref().map(|name| escaped(name.as_deref().unwrap_or("?"), ']'));
    let ending = if imported.is_forfeit { ":r" } else { "" };
    let result = imported.margin.map_or("?".to_owned(), |margin| format!("{margin:+}.000{ending}"));
    let play = play(&imported.start.to_string(), &imported.turns());
    format!("(;GM[Othello]PC[?]PB[{black}]PW[{white}]RE[{result}]TI[00:00]{play};)")
}

/// Writes the properties for a game's `start` position and its turns.
pub fn play(start: &str, turns: &[(Seat, Option<Move>)]) -> String {
    let mut text = format!("TY[8]BO[8 {}]", start.replace('X', "*"));
    for &(seat, played) in turns {
        write!(text, "{}[{}]", ["B", "W"][seat], played.map_or("PA", Move::name).to_uppercase())
            .expect("writing to a String cannot fail");
    }
    text
}
