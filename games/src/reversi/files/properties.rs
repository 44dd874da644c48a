//! The syntax that two formats of game files share, GGF (Generic Game Format) and SGF (Smart Game
//! Format). Each game is a list of `KEY[VALUE]` properties in parentheses.

use super::text::{COMMENT_STARTS, content_lines, seems_game, span, unescaped};
use super::{Entry, FileError, FileGame};
use crate::reversi::Colour;
use crate::reversi::transcript::{self, WrittenTurn};

/// The properties of one game, in order and with keys in upper case. Only the main line is kept,
/// without the variations (alternative moves).
pub struct Properties(pub Vec<(String, String)>);

impl Properties {
    /// Returns the first value of `wanted`.
    pub fn value(&self, wanted: &str) -> Option<&str> {
        self.values(wanted).next()
    }

    /// Returns all values of `wanted`.
    pub fn values(&self, wanted: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(key, _)| key == wanted).map(|(_, value)| value.trim())
    }

    /// Returns the names of Black and White.
    pub fn players(&self) -> [Option<String>; 2] {
        ["PB", "PW"].map(|key| self.value(key).map(String::from))
    }

    /// Returns the moves and passes. `setup_keys` are the keys of the properties that set up the
    /// board. It is an error if one of them comes after a move.
    pub fn turns(&self, setup_keys: &[&str]) -> Result<Vec<WrittenTurn>, FileError> {
        let mut turns = Vec::new();
        for (key, value) in &self.0 {
            if let Some(colour) = mover(key) {
                // GGF may add an evaluation and a time, as in `d3/1.5/0.2`. SGF leaves the value of
                // a pass empty.
                let played = match value.split('/').next().unwrap_or("").trim() {
                    "" => None,
                    written => transcript::parse_turn(written, &turns)?,
                };
                turns.push(WrittenTurn { colour: Some(colour), played });
            } else if !turns.is_empty() && setup_keys.contains(&key.as_str()) {
                return Err(FileError::EditedBoard);
            }
        }
        Ok(turns)
    }
}

/// Returns the side that moves, if `key` is the key of a move.
pub fn mover(key: &str) -> Option<Colour> {
    match key {
        "B" => Some(Colour::Black),
        "W" => Some(Colour::White),
        _ => None,
    }
}

/// Returns the offset of the first `(;` in `text` that is not commented out. SGF allows spaces
/// between the two characters.
pub fn find_game(text: &str) -> Option<usize> {
    text.match_indices('(').map(|(at, _)| at).find(|&at| {
        text[at + 1..].trim_start().starts_with(';')
            && !text[..at].trim_end_matches([' ', '\t']).ends_with(COMMENT_STARTS)
    })
}

/// Reads all games in `text`, and converts the properties of each with `interpret`. Text between
/// games, such as the number of games, is skipped. If that text seems to hold moves or a position,
/// it is reported as an error.
pub fn read(
    text: &str,
    interpret: fn(&Properties) -> Result<Option<FileGame>, FileError>,
) -> impl Iterator<Item = Entry> {
    let mut rest = text;
    let mut is_in_damaged_game = false;
    std::iter::from_fn(move || {
        let (between, game) = rest.split_at(find_game(rest).unwrap_or(rest.len()));
        rest = game;
        let has_moves =
            |line: &&str| seems_game(line) || line.contains("B[") || line.contains("W[");
        if let Some(line) = content_lines(between).find(has_moves).filter(|_| !is_in_damaged_game) {
            return Some((span(text, line), Err(FileError::MovesBetweenGames)));
        }
        let place = span(text, game.get(..1)?);
        let parsed = parse(game);
        is_in_damaged_game = parsed.is_none();
        let Some((properties, after)) = parsed else {
            rest = &game[1..];
            return Some((place, Err(FileError::Unclosed { open: "(;", close: ";)" })));
        };
        rest = after;
        Some((place, interpret(&properties)))
    })
}

/// Parses the game that `text` starts with, and returns it with the text after it. Where the game
/// branches, the first branch is the main line.
pub fn parse(text: &str) -> Option<(Properties, &str)> {
    let mut found = Vec::new();
    let mut rest = text.strip_prefix('(')?;
    let mut depth = 1usize;
    let mut is_main_line = true;
    while depth > 0 {
        rest = rest.trim_start_matches(|letter: char| letter.is_whitespace() || letter == ';');
        if let Some(after) = rest.strip_prefix('(') {
            depth += 1;
            rest = after;
        } else if let Some(after) = rest.strip_prefix(')') {
            depth -= 1;
            is_main_line = false;
            rest = after;
        } else {
            let (key, after) = rest.split_at(rest.find(|it: char| !it.is_ascii_alphabetic())?);
            let key = key.to_ascii_uppercase();
            rest = after.trim_start();
            // `GM` names the kind of game. A second `GM` starts the next game, so the end of this
            // one is missing.
            let is_next_game = key == "GM" && (depth > 1 || found.iter().any(|(it, _)| *it == key));
            if key.is_empty() || is_next_game || !rest.starts_with('[') {
                return None;
            }
            while let Some(inside) = rest.trim_start().strip_prefix('[') {
                let (value, after) = unescaped(inside, ']')?;
                found.extend(is_main_line.then(|| (key.clone(), value)));
                rest = after;
            }
        }
    }
    Some((Properties(found), rest))
}
