//! Reversi positions that are written on one line: as 64 *marks*, which are one character per
//! square in the style of any known program, or as a FEN (the notation for chess positions).

use super::FileError;
use crate::reversi::transcript::is_separator;
use crate::reversi::{Colour, ReversiPosition, Square, squares};

/// Text with fewer marks than this is not treated as a board, because letters such as `o` and `b`
/// also occur in ordinary words.
const MIN_MARKS: usize = 16;

/// Returns the colour of the disc that `mark` stands for.
fn colour_of_mark(mark: char) -> Option<Colour> {
    match mark.to_ascii_uppercase() {
        'X' | '*' | 'B' => Some(Colour::Black),
        'O' | 'W' => Some(Colour::White),
        _ => None,
    }
}

/// Returns whether `mark` stands for a disc or for an empty square.
pub fn is_mark(mark: char) -> bool {
    matches!(mark, '-' | '.' | '_') || colour_of_mark(mark).is_some()
}

/// Parses the name or the mark of a side.
pub fn colour(word: &str) -> Option<Colour> {
    match word.to_ascii_lowercase().as_str() {
        "black" => Some(Colour::Black),
        "white" => Some(Colour::White),
        other => colour_of_mark(other.parse().ok()?),
    }
}

/// Parses a phrase such as `O`, `White to move` or `Black (x) to play:`.
pub fn side_to_move(phrase: &str) -> Option<Colour> {
    const FILLERS: [&str; 8] = ["", "to", "move", "moves", "play", "side", "turn", "s"];
    let words = phrase.split(|letter: char| is_separator(letter) || "():.;'’".contains(letter));
    let mut colours = words
        .filter(|word| !FILLERS.iter().any(|filler| filler.eq_ignore_ascii_case(word)))
        .map(colour);
    let first = colours.next()??;
    colours.all(|other| other == Some(first)).then_some(first)
}

/// Returns whether `text` starts like a board or a FEN.
pub fn seems_position(text: &str) -> bool {
    let marks = text.chars().filter(|letter| !letter.is_whitespace()).take(64);
    let marks = Vec::from_iter(marks);
    // Three quarters must be marks. That holds for a damaged board too, but not for a list of moves
    // or a sentence.
    let count = marks.iter().filter(|&&mark| is_mark(mark)).count();
    (count >= MIN_MARKS && 4 * count >= 3 * marks.len()) || seems_fen(text)
}

/// Returns whether the first word of `text` has the eight rows of a FEN.
pub fn seems_fen(text: &str) -> bool {
    text.split_whitespace().next().is_some_and(|word| word.matches('/').count() == 7)
}

/// Splits off the first word of `text`.
pub fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim_start_matches(is_separator);
    text.split_at(text.find(is_separator).unwrap_or(text.len()))
}

/// Splits `line` into the marks of its board and the remaining text. The marks may be one word, or
/// have spaces between the rows or the squares.
pub fn leading_marks(line: &str) -> (String, &str) {
    let (first, mut rest) = first_word(line);
    let mut marks = first.to_owned();
    while marks.len() < 64 {
        let (word, after) = first_word(rest);
        if word.is_empty() || word.len() != first.len() {
            break;
        }
        marks += word;
        rest = after;
    }
    (marks, rest)
}

/// Parses the marks of the squares a1 to h8.
pub fn position(marks: &str, to_move: Colour) -> Result<ReversiPosition, FileError> {
    let marks = marks.to_ascii_uppercase();
    // Some programs write Black as `*`. But if the board also contains `X`, then `X` is Black and
    // `*` marks a legal move, as in this project's own diagrams.
    let stars_are_moves = marks.contains('X');
    let mut mark_of_colour = [None; 2];
    let mut starred = 0;
    let mut standard = String::new();
    for (index, mark) in marks.chars().enumerate() {
        if mark == '*' && stars_are_moves {
            starred |= Square::new(index).bit();
            standard.push('-');
        } else if let Some(colour) = colour_of_mark(mark) {
            let first = *mark_of_colour[colour as usize].get_or_insert(mark);
            if first != mark {
                return Err(FileError::MixedMarks(first, mark));
            }
            standard.push(colour.letter());
        } else {
            standard.push(if is_mark(mark) { '-' } else { mark });
        }
    }
    let position: ReversiPosition = format!("{standard} {}", to_move.letter()).parse()?;
    if starred != 0 && starred != position.board().moves() {
        return Err(FileError::MixedMarks('X', '*'));
    }
    Ok(position)
}

/// Parses a FEN as the engine Edax writes it: row 8 comes first, `p` is Black and `P` is White.
/// Returns the position and the text after the FEN.
pub fn leading_fen(text: &str) -> Result<(ReversiPosition, &str), FileError> {
    let (rows, rest) = first_word(text);
    // A FEN with two kings is a chess position.
    if rows.contains('k') && rows.contains('K') {
        return Err(FileError::OtherGame);
    }
    let mut marks = String::new();
    for (index, row) in rows.rsplit('/').enumerate() {
        for mark in row.chars() {
            match mark {
                'p' => marks.push('X'),
                'P' => marks.push('O'),
                '1'..='8' => marks.extend(('1'..=mark).map(|_| '-')),
                _ => return Err(FileError::FenRows),
            }
        }
        if marks.len() != 8 * (index + 1) {
            return Err(FileError::FenRows);
        }
    }
    let (side, mut rest) = first_word(rest);
    let to_move = colour(side).ok_or(FileError::NoSideToMove)?;
    // The last four fields matter only in chess.
    for _ in 0..4 {
        let (field, after) = first_word(rest);
        if field == "-" || field.parse::<u32>().is_ok() {
            rest = after;
        }
    }
    Ok((position(&marks, to_move)?, rest))
}

/// Writes `position` as a FEN.
pub fn to_fen(position: &ReversiPosition) -> String {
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

/// Returns the squares that hold a disc of `colour`, with one bit per square.
pub fn discs(position: &ReversiPosition, colour: Colour) -> u64 {
    squares(u64::MAX).filter(|&square| position.disc(square) == Some(colour)).map(Square::bit).sum()
}
