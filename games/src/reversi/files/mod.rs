//! The file formats in which Othello programs and people store games and positions.
//!
//! A reader never guesses. If a text can be understood in two ways that give different games, the
//! reader refuses it. It skips only text that cannot be a game.

mod board;
mod diagram;
mod egaroucid;
mod error;
mod game;
pub mod ggf;
mod line;
pub mod pgn;
pub mod plain;
mod properties;
mod result;
mod sensei;
mod sgf;
mod table;
mod text;
pub mod wthor;

use std::ops::Range;

pub use error::{FileError, OtherFormat};
pub use game::FileGame;
use text::{content_lines, is_blank, seems_game, span};

/// The comment that follows a fallback move in GGF and PGN. Such a move was chosen at random
/// because the player gave no legal move.
const FALLBACK_MARK: &str = "fallback";

/// One entry of a file, with its byte range. A game on a board that is not 8x8 is `Ok(None)`.
pub type Entry = (Range<usize>, Result<Option<FileGame>, FileError>);

/// Detects the format of `text` and reads its games.
pub fn read(text: &str) -> Box<dyn Iterator<Item = Entry> + '_> {
    let Some(first) = content_lines(text).next() else { return Box::new(std::iter::empty()) };
    let place = span(text, first);
    let content = &text[place.start..];
    let only = |game: Result<_, _>| Box::new(std::iter::once((place.clone(), game.map(Some))));
    if is_json(content) {
        only(egaroucid::read(content))
    } else if first.starts_with('<') {
        only(Err(FileError::Unsupported(OtherFormat::Markup)))
    } else if sensei::is_format(text) {
        Box::new(sensei::read(text))
    } else if pgn::is_first_line(first) {
        Box::new(pgn::read(text))
    } else if plain::is_first_line(first) {
        Box::new(plain::read(text))
    } else if properties::find_game(content).is_some() && !table::is_from_run(text) {
        Box::new(ggf::read(text))
    } else if let Some(entries) = table::read(text) {
        entries
    } else if is_other_table(text) {
        only(Err(FileError::NoGameColumn))
    } else {
        Box::new(plain::read(text))
    }
}

/// Returns whether `text` starts like JSON. PGN may also start with a bracket or a brace, but a
/// word follows it there.
fn is_json(text: &str) -> bool {
    let inside = text.strip_prefix(['{', '[']).map(|inside| inside.trim_start_matches(is_blank));
    inside.is_some_and(|inside| inside.starts_with(['"', '{', '[']))
}

/// Returns whether `text` is a table without games: each line has several cells, and the `plain`
/// reader reports each line as unknown.
fn is_other_table(text: &str) -> bool {
    content_lines(text).all(|line| {
        line.contains(table::DELIMITERS)
            && !seems_game(line)
            && plain::read_line(line) == Err(FileError::UnknownLine)
    })
}

#[cfg(test)]
mod tests;
