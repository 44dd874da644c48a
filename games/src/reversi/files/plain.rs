//! Reversi games in plain text: transcripts (lists of moves, such as `f5d6c3`), positions on one
//! line, and diagrams of eight rows, in any mixture.

use std::iter::Peekable;

use super::diagram::{Row, is_frame};
use super::line::{Line, starts_with_score, without_comment};
use super::text::{content_lines, leading_move_count, seems_game, span, starts_paragraph};
use super::{Entry, FileError, FileGame, board};
use crate::reversi::transcript::{self, is_separator, normalized};
use crate::reversi::{Colour, Reversi, ReversiPosition};
use crate::{Game, Position, Status, replay};

/// Reads all games in `text`.
pub fn read(text: &str) -> impl Iterator<Item = Entry> {
    let lines = content_lines(text).map(without_comment).filter(|line| !is_frame(line));
    let mut reader = Reader { text, lines: lines.peekable(), place: text };
    std::iter::from_fn(move || {
        reader.place = reader.lines.next()?;
        let game = reader.game();
        Some((span(text, reader.place), game.map(Some)))
    })
}

/// Parses one line in the format that [`write()`] produces.
pub fn read_line(line: &str) -> Result<FileGame, FileError> {
    Line::parse(line)?.game()
}

/// Returns whether `line` may be the first line of a file in this format.
pub(super) fn is_first_line(line: &str) -> bool {
    let line = without_comment(line);
    let (before, annotation) = line.split_once(';').unwrap_or((line, ""));
    // A line with scores is OBF even if its position is mistyped. Its semicolons must not make it
    // look like a table.
    Line::parse(before).is_ok()
        || (before.len() >= 64 && starts_with_score(annotation))
        || is_frame(line)
        || Row::parse(line).is_some()
        || board::side_to_move(line).is_some()
}

/// Writes one game. The position is omitted if it is the standard start and the game has moves.
pub fn write(imported: &FileGame) -> String {
    let start = imported.start.to_string();
    let moves = Reversi.transcript(&imported.moves);
    if start == ReversiPosition::START.to_string() && !moves.is_empty() {
        moves
    } else {
        format!("{start} {moves}").trim_end().to_owned()
    }
}

struct Reader<'a, Lines: Iterator<Item = &'a str>> {
    text: &'a str,
    lines: Peekable<Lines>,
    /// The line that an error points to. It is usually the first line of the game.
    place: &'a str,
}

impl<'a, Lines: Iterator<Item = &'a str> + Clone> Reader<'a, Lines> {
    /// Reads the game that starts at `self.place`.
    fn game(&mut self) -> Result<FileGame, FileError> {
        let side_above = board::side_to_move(self.place);
        let first = match side_above {
            Some(_) => self.lines.next_if(|line| is_board(line)).ok_or(FileError::NoBoard)?,
            None => self.place,
        };
        let line = if is_board(first) {
            let start = self.position(first, side_above)?;
            Line { start: Some(start), turns: Vec::new(), result: None }
        } else {
            Line::parse(first)?
        };
        self.with_continuation(line)
    }

    /// Reads a board whose side to move is written above it, beside it or below it.
    fn position(
        &mut self,
        first: &str,
        side_above: Option<Colour>,
    ) -> Result<ReversiPosition, FileError> {
        let mut sides = Vec::from_iter(side_above);
        let diagram = Row::parse(&normalized(first));
        let is_one_line = diagram.is_none();
        let marks = match diagram {
            Some(row) => self.diagram(row, &mut sides)?,
            None => board::leading_marks(first).0,
        };
        if sides.is_empty() {
            let below = self.lines.next_if(|line| board::side_to_move(line).is_some());
            sides.extend(below.and_then(board::side_to_move));
            // The engine Zebra ends a file that holds a position with one line of free text.
            if is_one_line && below.is_some() && self.lines.clone().nth(1).is_none() {
                self.lines.next_if(|line| is_prose(line));
            }
        }
        match sides.split_first() {
            Some((&side, others)) if others.iter().all(|&other| other == side) => {
                board::position(&marks, side)
            }
            _ => Err(FileError::NoSideToMove),
        }
    }

    /// Reads the rest of a diagram, and returns one character for each square. Adds each side to
    /// move that the diagram names to `sides`.
    fn diagram(&mut self, first: Row, sides: &mut Vec<Colour>) -> Result<String, FileError> {
        let mut rows = vec![first];
        while rows.len() < 8 {
            let row = self.lines.peek().and_then(|line| Row::parse(&normalized(line)));
            rows.push(row.ok_or(FileError::DiagramRows)?);
            self.lines.next();
        }
        if !rows.iter().zip(1..).all(|(row, number)| row.label.is_none_or(|label| label == number))
        {
            return Err(FileError::DiagramRows);
        }
        sides.extend(rows.iter().filter_map(|row| row.to_move));
        Ok(rows.into_iter().map(|row| row.marks).collect())
    }

    /// Returns the game that starts with `line`, including any further lines that it is wrapped
    /// over.
    ///
    /// The lines below are examined for as long as their moves legally continue the game. They are
    /// joined only if they finish it, and if they are not all legal games by themselves. If they
    /// neither finish it nor are such games, they are refused, because a mistyped opening can
    /// happen to continue the opening above it.
    ///
    /// Lines that are also legal games by themselves, such as `e6f4` below `f5f6`, are read as
    /// separate games, because in a long list of openings one line can continue another by chance.
    /// But they are refused as ambiguous if they finish a game that has moves on its first line, or
    /// are laid out like one game: the first line is a pair such as `f5 f6`, or the lines make up a
    /// whole paragraph.
    fn with_continuation(&mut self, mut line: Line) -> Result<FileGame, FileError> {
        let alone = line.game()?;
        let Ok(mut position) = alone.end() else { return Ok(alone) };
        let mut ahead = self.lines.clone();
        let mut are_separate_games = true;
        let is_move_pair = line.turns.len() == 2 && self.place.contains(is_separator);
        let is_first = starts_paragraph(self.text, self.place);
        let mut is_one_paragraph = true;
        let mut looks_like_one_game = false;
        let mut last = None;
        while line.result.is_none() && !is_over(&position) {
            let Some(text) = ahead.peek().copied() else { break };
            let Ok(next) = Line::parse(text) else { break };
            let mut after = position;
            if next.start.is_some() || replay(&mut after, &transcript::moves(&next.turns)).is_err()
            {
                break;
            }
            are_separate_games &= next.game().is_ok_and(|game| game.end().is_ok());
            position = after;
            line.turns.extend(next.turns);
            line.result = next.result;
            last = ahead.next();
            is_one_paragraph &= !starts_paragraph(self.text, text);
            let is_last = ahead.peek().is_none_or(|below| starts_paragraph(self.text, below));
            looks_like_one_game |= is_one_paragraph && (is_move_pair || (is_first && is_last));
        }
        let Some(last) = last else { return Ok(alone) };
        if are_separate_games
            && !looks_like_one_game
            && (alone.moves.is_empty() || !is_over(&position))
        {
            return Ok(alone);
        }
        self.lines = ahead;
        if are_separate_games || !is_over(&position) {
            self.place = last;
            return Err(FileError::UnclearContinuation);
        }
        line.game()
    }
}

/// Returns whether `line` is a row of a diagram, or a whole board with no side to move after it.
fn is_board(line: &str) -> bool {
    let (marks, rest) = board::leading_marks(line);
    (rest.is_empty() && marks.len() == 64 && marks.chars().all(board::is_mark))
        || Row::parse(&normalized(line)).is_some()
}

fn is_prose(line: &str) -> bool {
    leading_move_count(line) == 0 && !seems_game(line) && !is_first_line(line)
}

fn is_over(position: &ReversiPosition) -> bool {
    matches!(position.status(), Status::Over { .. })
}
