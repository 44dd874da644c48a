//! Parses one line or table cell that holds a Reversi position, moves, or both, and perhaps a
//! result.

use super::result::WrittenResult;
use super::text::{COMMENT_STARTS, is_numeric_moves, seems_more_moves};
use super::{FileError, FileGame, board};
use crate::reversi::transcript::{self, WrittenTurn, is_separator, normalized};
use crate::reversi::{Colour, ReversiPosition, Square};

/// What one line says about a game.
pub struct Line {
    /// The position before the turns, if the line gives one.
    pub start: Option<ReversiPosition>,
    pub turns: Vec<WrittenTurn>,
    pub result: Option<WrittenResult>,
}

impl Line {
    pub fn parse(line: &str) -> Result<Self, FileError> {
        let line = normalized(without_comment(line));
        let (line, annotation) = line.split_once(';').unwrap_or((&line, ""));
        if is_digit_board(line) {
            return Err(FileError::DigitBoard);
        }
        let mut start = None;
        let mut moves = line;
        if board::seems_position(line) {
            let (position, rest) = leading_position(line)?;
            start = Some(position);
            moves = rest.trim_start();
        }
        if start.is_some() && moves.is_empty() && is_edax_transcript(annotation) {
            moves = annotation.trim_end_matches(';');
        } else if seems_more_moves(annotation) {
            return Err(FileError::MovesInComment);
        }
        let (turns, rest) = transcript::leading_turns(moves);
        if start.is_none() && turns.iter().all(|turn| turn.played.is_none()) {
            let is_numeric = line.len() >= 4 && line.split(is_separator).all(is_numeric_moves);
            return Err(if is_numeric { FileError::NumericMoves } else { FileError::UnknownLine });
        }
        if rest.chars().all(is_separator) {
            return Ok(Self { start, turns, result: None });
        }
        let result = trailing_result(rest).ok_or_else(|| transcript::unexpected(&turns, rest))?;
        Ok(Self { start, turns, result: Some(result) })
    }

    pub fn game(&self) -> Result<FileGame, FileError> {
        let game = FileGame::new(self.start.unwrap_or(ReversiPosition::START), &self.turns)?;
        Ok(FileGame { margin: self.result.and_then(|result| result.margin), ..game })
    }
}

/// Returns `line` without its comment.
pub fn without_comment(line: &str) -> &str {
    line.split(COMMENT_STARTS).next().unwrap_or(line).trim()
}

fn leading_position(line: &str) -> Result<(ReversiPosition, &str), FileError> {
    if board::seems_fen(line) {
        return board::leading_fen(line);
    }
    let (marks, rest) = board::leading_marks(line);
    if let Some(to_move) = board::side_to_move(rest) {
        return Ok((board::position(&marks, to_move)?, ""));
    }
    let (side, rest) = board::first_word(rest);
    match board::colour(side) {
        Some(to_move) => Ok((board::position(&marks, to_move)?, rest)),
        // An error in the board is reported first, because it may be why the side to move was not
        // found.
        None => board::position(&marks, Colour::Black).and(Err(FileError::NoSideToMove)),
    }
}

/// Returns whether the text after a position's `;` starts with the score of a move, as in the
/// `A2:+38` of the OBF format.
pub fn starts_with_score(annotation: &str) -> bool {
    annotation
        .trim_start()
        .split_once(':')
        .is_some_and(|(square, score)| square.len() == 2 && !score.starts_with(char::is_alphabetic))
}

/// Returns whether the text after a position's `;` is a list of moves, as the engine Edax writes
/// it.
fn is_edax_transcript(annotation: &str) -> bool {
    let word = annotation.split(char::is_whitespace).next().unwrap_or("");
    // A square anywhere in the word is enough, so that a mistyped list of moves gives an error
    // instead of being skipped as a comment.
    !starts_with_score(word)
        && (0..word.len()).any(|at| word.get(at..at + 2).and_then(Square::parse).is_some())
}

fn trailing_result(rest: &str) -> Option<WrittenResult> {
    // The engine Logistello writes a result such as `: +12 10`. The first number is Black's lead in
    // discs, and the second is a flag for a complete game.
    if let Some(fields) = rest.trim_start().strip_prefix(':') {
        let (margin, flag) = board::first_word(fields);
        return WrittenResult::parse(margin)
            .filter(|_| flag.trim().bytes().all(|digit| digit.is_ascii_digit()));
    }
    let is_padding = |letter| is_separator(letter) || matches!(letter, '(' | ')');
    WrittenResult::parse(&rest.strip_prefix(is_padding)?.replace(is_padding, ""))
}

fn is_digit_board(line: &str) -> bool {
    let (marks, _) = board::leading_marks(line);
    marks.len() == 64 && marks.contains('1') && marks.chars().all(|mark| "012.-".contains(mark))
}
