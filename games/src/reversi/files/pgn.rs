//! A format with tags and numbered moves that is based on chess PGN. Othello has no single standard
//! for it.

use std::ops::Range;

use super::{Entry, ImportedGame, escaped, span, unescaped};
use crate::NotationError;
use crate::reversi::ReversiPosition;

const TURNS_PER_LINE: usize = 12;

/// Reads all games in `text`. A new game starts when a tag or the move number `1.` follows moves,
/// or when a tag is repeated.
pub fn read(text: &str) -> impl Iterator<Item = Entry> {
    let mut tokens = tokens(text).peekable();
    std::iter::from_fn(move || {
        let mut imported = ImportedGame::default();
        let mut place = tokens.peek()?.0.clone();
        let mut first_error = None;
        let mut tags = Vec::new();
        while let Some((at, token)) = tokens.next_if(|(_, token)| match token {
            Token::Tag(key, _) => imported.moves.is_empty() && !tags.contains(key),
            Token::Word(word) => {
                imported.moves.is_empty() || !word.starts_with("1.") || word.starts_with("1..")
            }
        }) {
            let parsed = match token {
                Token::Tag(key, value) => {
                    let parsed = take_tag(&mut imported, &key, value);
                    tags.push(key);
                    parsed
                }
                Token::Word(word) => take_word(&mut imported, word),
            };
            if let (None, Err(error)) = (&first_error, parsed) {
                (place, first_error) = (at, Some(error));
            }
        }
        Some((place, first_error.map_or(Ok(Some(imported)), Err)))
    })
}

enum Token<'a> {
    /// A tag's key, in lower case, and its value.
    Tag(String, String),
    Word(&'a str),
}

/// Splits `text` into tokens, skipping comments and variations.
fn tokens(text: &str) -> impl Iterator<Item = (Range<usize>, Token<'_>)> {
    let mut rest = text;
    let mut depth = 0u32;
    std::iter::from_fn(move || {
        loop {
            rest = rest.trim_start();
            let past = |end: char| rest.find(end).map_or(rest.len(), |at| at + 1);
            let (length, token) = match rest.chars().next()? {
                '{' => (past('}'), None),
                ';' | '%' | '#' => (past('\n'), None),
                bracket @ ('(' | ')') => {
                    depth = if bracket == '(' { depth + 1 } else { depth.saturating_sub(1) };
                    (1, None)
                }
                first => match tag(&rest[..if first == '[' { past('\n') } else { 0 }]) {
                    Some((length, tag)) => {
                        depth = 0;
                        (length, Some(tag))
                    }
                    None => {
                        let length = rest
                            .find(|c: char| c.is_whitespace() || "{();".contains(c))
                            .unwrap_or(rest.len());
                        (length, (depth == 0).then_some(Token::Word(&rest[..length])))
                    }
                },
            };
            let part;
            (part, rest) = rest.split_at(length);
            if let Some(token) = token {
                return Some((span(text, part), token));
            }
        }
    })
}

/// Parses the tag at the start of a line. Returns its length in bytes and the tag.
fn tag(line: &str) -> Option<(usize, Token<'static>)> {
    let (key, value) = line.strip_prefix('[')?.split_once('"')?;
    let (value, after) = unescaped(value, '"')?;
    let after = after.trim_start().strip_prefix(']')?;
    Some((line.len() - after.len(), Token::Tag(key.trim().to_lowercase(), value)))
}

fn take_tag(imported: &mut ImportedGame, key: &str, value: String) -> Result<(), NotationError> {
    match key {
        "black" => imported.players[0] = Some(value),
        "white" => imported.players[1] = Some(value),
        "termination" => imported.is_forfeit = value == "forfeit",
        "fen" => imported.start = fen(&value)?,
        "result" => {
            let discs = value.split_once('-').and_then(|(black, white)| {
                Some((black.parse::<u8>().ok()?, white.parse::<u8>().ok()?))
            });
            // `1-0` gives only the winner, so it has no margin. Any empty squares go to the winner.
            imported.margin = discs
                .map(|(black, white)| (i32::from(black), i32::from(white)))
                .filter(|(black, white)| (2..=64).contains(&(black + white)))
                .map(|(black, white)| (black - white).signum() * (64 - 2 * black.min(white)));
        }
        _ => {}
    }
    Ok(())
}

fn take_word(imported: &mut ImportedGame, word: &str) -> Result<(), NotationError> {
    let written = word.rsplit('.').next().unwrap_or("").trim_end_matches(['!', '?']);
    let is_result = written == "*" || written.starts_with(|c: char| c.is_ascii_digit() || c == '$');
    if written.is_empty() || is_result {
        Ok(())
    } else {
        imported.push(if written == "@@@@" { "pass" } else { written.trim_start_matches('@') })
    }
}

/// Parses a FEN as Edax writes it: row 8 comes first, `p` is Black and `P` is White.
fn fen(text: &str) -> Result<ReversiPosition, NotationError> {
    let mut fields = text.split_whitespace();
    let marks =
        fields.next().unwrap_or("").rsplit('/').flat_map(str::chars).map(|mark| match mark {
            'p' => "X".to_owned(),
            'P' => "O".to_owned(),
            _ => mark.to_digit(10).map_or(mark.to_string(), |count| "-".repeat(count as usize)),
        });
    let side = if fields.next() == Some("w") { 'O' } else { 'X' };
    format!("{} {side}", String::from_iter(marks)).parse()
}

fn to_fen(position: &ReversiPosition) -> String {
    let text = position.to_string();
    let rows = (0..8).rev().map(|row| {
        let marks = text[8 * row..][..8].replace('X', "p").replace('O', "P");
        (1..=8)
            .rev()
            .fold(marks, |marks, count| marks.replace(&"-".repeat(count), &count.to_string()))
    });
    format!(
        "{} {} - - 0 1",
        Vec::from_iter(rows).join("/"),
        if text.ends_with('O') { 'w' } else { 'b' }
    )
}

/// Writes one game, ending with a newline. Passes are omitted, as in converted WTHOR files.
pub fn write(imported: &ImportedGame) -> String {
    let result = imported
        .margin
        .map_or("*".to_owned(), |margin| format!("{}-{}", 32 + margin / 2, 32 - margin / 2));
    let [black, white] = imported.players.clone().map(|name| Some(name.unwrap_or("?".to_owned())));
    let tags = [
        ("Event", Some("?".to_owned())),
        ("Black", black),
        ("White", white),
        ("Result", Some(result.clone())),
        ("Termination", imported.is_forfeit.then(|| "forfeit".to_owned())),
        (
            "FEN",
            (imported.start.to_string() != ReversiPosition::START.to_string())
                .then(|| to_fen(&imported.start)),
        ),
    ];
    let mut text = String::from_iter(
        tags.into_iter()
            .filter_map(|(key, value)| Some(format!("[{key} \"{}\"]\n", escaped(&value?, '"')))),
    );
    for (index, played) in imported.moves.iter().enumerate() {
        text.push(if index % TURNS_PER_LINE == 0 { '\n' } else { ' ' });
        if index % 2 == 0 {
            text += &format!("{}. ", index / 2 + 1);
        }
        text += &played.name().to_uppercase();
    }
    format!("{text} {result}\n")
}
