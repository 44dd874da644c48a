//! Reads Reversi games from the tables of spreadsheets and data sets, with commas, semicolons or
//! tabs between the cells. A cell holds a game as a position or as a transcript, such as `f5d6c3`.

use std::ops::Range;

use csv::{ReaderBuilder, StringRecord};

use super::line::Line;
use super::result::{WrittenResult, margin_of_discs};
use super::text::{LINE_ENDS, is_blank, leading_move_count, seems_game};
use super::{Entry, FileError, FileGame, board};
use crate::Move;
use crate::reversi::transcript::{self, normalized};

/// The separators between cells. If two fit a file equally well, the later one is used.
pub const DELIMITERS: [char; 3] = [',', ';', '\t'];

/// The number of rows from which the separator is chosen.
const SAMPLE_ROWS: usize = 100;

// The accepted names of each column, in lower case and without spaces or punctuation. The column of
// games may have a name from `MOVES` or from `OTHER_GAME_COLUMNS`.
const MOVES: &[&str] = &["transcript", "moves", "gamemoves", "movelist", "kifu", "棋譜"];
const OTHER_GAME_COLUMNS: &[&str] = &["opening", "openings", "position", "positions", "board"];
const START: &[&str] = &["start", "startposition", "startingposition", "initialposition", "fen"];
const BLACK: &[&str] = &["black", "blackplayer", "blackname"];
const WHITE: &[&str] = &["white", "whiteplayer", "whitename"];
const RESULT: &[&str] = &["result", "score"];
const BLACK_SCORE: &[&str] = &["blackscore"];
const WHITE_SCORE: &[&str] = &["whitescore"];
const WINNER: &[&str] = &["winner"];
const END: &[&str] = &["end"];
const FALLBACK_TURNS: &[&str] = &["fallbackturns"];
/// The column that explains a forfeit, in a table that the tournament runner has exported. It
/// quotes the player's output, so it may hold any text, even whole games.
const DETAIL: &[&str] = &["detail"];

/// The values in the `END` column of a game that was not played to its end.
const FORFEITS: &[&str] = &["resign", "illegal", "timeout", "crash", "protocol"];

struct Row<'a> {
    span: Range<usize>,
    /// The row as it is in the file, with its quotes.
    written: &'a str,
    cells: StringRecord,
}

impl Row<'_> {
    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or("").trim_matches(is_blank)
    }

    /// Returns the cell in `column`, or `None` if there is no such column or the cell is empty.
    fn optional_cell(&self, column: Option<usize>) -> Option<&str> {
        Some(self.cell(column?)).filter(|cell| !cell.is_empty())
    }

    fn column_named(&self, names: &[&str]) -> Option<usize> {
        (0..self.cells.len()).find(|&column| self.is_named(column, names))
    }

    fn is_named(&self, column: usize, names: &[&str]) -> bool {
        names.contains(&column_name(self.cell(column)).as_str())
    }

    fn game_columns(&self) -> impl Iterator<Item = usize> {
        (0..self.cells.len()).filter(|&column| seems_game(self.cell(column)))
    }
}

fn column_name(cell: &str) -> String {
    cell.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Returns the rows of `text` that are not empty.
fn rows(text: &str, delimiter: char) -> impl Iterator<Item = Row<'_>> {
    let mut reader = ReaderBuilder::new()
        .delimiter(delimiter as u8)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let all = std::iter::from_fn(move || {
        let start = reader.position().byte() as usize;
        let mut cells = StringRecord::new();
        let is_read = reader.read_record(&mut cells).expect("a flexible reader accepts any text");
        let written = text[start..reader.position().byte() as usize].trim_matches(is_blank);
        is_read.then(|| Row { span: super::text::span(text, written), written, cells })
    });
    all.filter(|row| (0..row.cells.len()).any(|column| !row.cell(column).is_empty()))
}

/// Reads all games in `text`. Returns `None` if it is not a table with a column of games.
pub fn read(text: &str) -> Option<Box<dyn Iterator<Item = Entry> + '_>> {
    let delimiter = DELIMITERS.into_iter().max_by_key(|&delimiter| fit(text, delimiter))?;
    let first_game = rows(text, delimiter).find(|row| row.game_columns().next().is_some())?;
    let columns = match Columns::find(text, delimiter, &first_game) {
        Ok(columns) => columns?,
        Err(error) => return Some(Box::new(std::iter::once((first_game.span, Err(error))))),
    };
    let entries = rows(text, delimiter).filter_map(move |row| {
        let game = columns.game(&row).transpose()?;
        Some((row.span, game.map(Some)))
    });
    Some(Box::new(entries))
}

/// Returns whether `text` starts with the header of a table that the tournament runner has
/// exported. Such a file is a table even if its `DETAIL` cells quote games in another format.
pub fn is_from_run(text: &str) -> bool {
    DELIMITERS.into_iter().any(|delimiter| has_run_header(text, delimiter))
}

fn has_run_header(text: &str, delimiter: char) -> bool {
    let header = rows(text, delimiter).next();
    header.is_some_and(|row| [MOVES, DETAIL].iter().all(|names| row.column_named(names).is_some()))
}

/// Measures how well `delimiter` fits: by whether it gives the header of an exported table, then by
/// the number of rows that have a game in a cell, and then by the number of cells in the row above
/// the first game, which is probably the header.
fn fit(text: &str, delimiter: char) -> (bool, usize, usize) {
    let has_game =
        |row: &Row| row.game_columns().any(|column| Line::parse(row.cell(column)).is_ok());
    let sample = Vec::from_iter(rows(text, delimiter).take(SAMPLE_ROWS));
    let header = sample.iter().take_while(|row| !has_game(row)).last().or(sample.first());
    let games = sample.iter().filter(|row| has_game(row)).count();
    (has_run_header(text, delimiter), games, header.map_or(0, |row| row.cells.len()))
}

/// Where the parts of a game are in a row.
struct Columns<'a> {
    header: Option<Row<'a>>,
    /// The column of transcripts or positions.
    games: usize,
    /// The column of the positions from which the transcripts start.
    start: Option<usize>,
    players: [Option<usize>; 2],
    result: Option<usize>,
    scores: [Option<usize>; 2],
    winner: Option<usize>,
    end: Option<usize>,
    fallback_turns: Option<usize>,
    detail: Option<usize>,
}

impl<'a> Columns<'a> {
    /// Finds the columns by their contents and their names. Returns `None` for a single column with
    /// no known name, because that is plain text.
    fn find(text: &'a str, delimiter: char, first_game: &Row) -> Result<Option<Self>, FileError> {
        let mut candidates = std::collections::BTreeSet::new();
        rows(text, delimiter).for_each(|row| candidates.extend(row.game_columns()));
        let above = || rows(text, delimiter).take_while(|row| row.span != first_game.span);
        let has_known_name = |row: &Row| {
            let names = [MOVES, OTHER_GAME_COLUMNS, START].concat();
            candidates.iter().any(|&column| row.is_named(column, &names))
        };
        let known_header = above().find(has_known_name);
        if known_header.is_none() && first_game.cells.len() == 1 {
            return Ok(None);
        }
        // A cell with a digit may be a damaged game, so it is never taken for a header or a title.
        let has_no_digit = |row: &Row| {
            candidates.iter().all(|&column| !row.cell(column).contains(char::is_numeric))
        };
        let header = known_header.or_else(|| above().take_while(has_no_digit).last());
        let named = |names| header.as_ref()?.column_named(names);
        let mut start = named(START).filter(|column| candidates.contains(column));
        let mut others = Vec::from_iter(candidates.into_iter().filter(|&it| Some(it) != start));
        if others.is_empty() {
            // `seems_game` needs two moves, so a column of single moves is found only by its name.
            others.extend(named(MOVES).or_else(|| start.take()));
        }
        if others.len() > 1 {
            others.retain(|&column| Some(column) != named(DETAIL));
        }
        if others.len() > 1 {
            let header = header.as_ref().ok_or(FileError::SeveralGameColumns)?;
            let has_positions = |&column: &usize| {
                rows(text, delimiter).any(|row| board::seems_position(row.cell(column)))
            };
            if others.iter().any(has_positions) {
                return Err(FileError::SeveralGameColumns);
            }
            others.retain(|&column| header.is_named(column, MOVES));
        }
        let [games] = others[..] else { return Err(FileError::SeveralGameColumns) };
        Ok(Some(Self {
            games,
            start,
            players: [named(BLACK), named(WHITE)],
            result: named(RESULT),
            scores: [named(BLACK_SCORE), named(WHITE_SCORE)],
            winner: named(WINNER),
            end: named(END),
            fallback_turns: named(FALLBACK_TURNS),
            detail: named(DETAIL),
            header,
        }))
    }

    /// Returns the game in `row`, or `None` if the row is a title, a header or a note.
    fn game(&self, row: &Row) -> Result<Option<FileGame>, FileError> {
        if let Some(header) = &self.header
            && (row.span.start <= header.span.start || row.cells == header.cells)
        {
            return Ok(None);
        }
        if self.is_misaligned(row) {
            return Err(FileError::MisalignedRow);
        }
        if (0..row.cells.len()).any(|column| self.holds_rows(row, column)) {
            return Err(FileError::RowsInCell);
        }
        let written = row.cell(self.games);
        let start = row.optional_cell(self.start);
        if (written.is_empty() && start.is_none()) || written.starts_with('#') {
            return Ok(None);
        }
        let mut line = Line::parse(start.unwrap_or(written))?;
        if start.is_some() {
            line.turns.extend(transcript::parse(written)?);
        }
        let result =
            row.optional_cell(self.result).and_then(|cell| WrittenResult::parse(&normalized(cell)));
        line.result = line.result.or(result);
        let game = line.game()?;
        let is_forfeit = row.optional_cell(self.end).is_some_and(|end| FORFEITS.contains(&end));
        // After a forfeit, the scores are only the discs on the board, and the loser may have more.
        let margin = if is_forfeit { self.forfeit_margin(row) } else { self.score_margin(row) };
        let players = self.players.map(|column| row.optional_cell(column).map(String::from));
        let fallbacks = self.fallbacks(row, &game)?;
        let margin = game.margin.or(margin);
        Ok(Some(FileGame { players, fallbacks, margin, is_forfeit, ..game }))
    }

    /// Returns the moves of the turns that the row lists as fallbacks (random moves, played for a
    /// player that gave no legal move). Turns are numbered from 1, and passes count.
    fn fallbacks(&self, row: &Row, game: &FileGame) -> Result<Vec<Move>, FileError> {
        // If the game has an illegal move, the later turns are unknown, so the list is ignored. The
        // illegal move is reported elsewhere.
        let numbers = row.optional_cell(self.fallback_turns).filter(|_| game.end().is_ok());
        let Some(numbers) = numbers else { return Ok(Vec::new()) };
        let turns = game.turns();
        let played = |number: &str| turns.get(number.parse::<usize>().ok()?.checked_sub(1)?)?.1;
        let checked = |it: &str| played(it).ok_or_else(|| FileError::FallbackTurn(it.to_owned()));
        numbers.split_whitespace().map(checked).collect()
    }

    fn score_margin(&self, row: &Row) -> Option<i32> {
        let [black, white] = self.scores.map(|column| row.optional_cell(column)?.parse().ok());
        margin_of_discs(black?, white?)
    }

    /// Returns Black's lead after a forfeit, which counts as losing all 64 discs.
    fn forfeit_margin(&self, row: &Row) -> Option<i32> {
        let winner = row.optional_cell(self.winner)?;
        let seat = self.players.iter().position(|&it| row.optional_cell(it) == Some(winner))?;
        Some([64, -64][seat])
    }

    /// Returns whether reading only the column of games might lose moves or whole games.
    fn is_misaligned(&self, row: &Row) -> bool {
        // A separator among the moves has split them over several cells.
        let is_split = match &self.header {
            Some(header) => {
                (header.cells.len()..row.cells.len()).any(|it| !row.cell(it).is_empty())
            }
            None => leading_move_count(row.cell(self.games + 1)) > 0,
        };
        let is_displaced = row.cell(self.games).is_empty()
            && row.game_columns().any(|column| Some(column) != self.start);
        is_split || is_displaced
    }

    /// Returns whether a stray quote seems to have put later rows into the cell in `column`.
    fn holds_rows(&self, row: &Row, column: usize) -> bool {
        let cell = &row.cells[column];
        if column == self.games || !cell.contains(LINE_ENDS) {
            return false;
        }
        let is_game = |part: &str| seems_game(part.trim_matches('"'));
        let mut later_lines = cell.split(LINE_ENDS).skip(1).map(|line| line.split(DELIMITERS));
        let is_closed = row.written.contains(&format!("\"{}\"", cell.replace('"', "\"\"")));
        if is_closed {
            // A second stray quote, such as a ditto mark, may have closed the first one. The lines
            // between them then have a game in the same column as the other rows.
            Some(column) != self.detail
                && later_lines.any(|mut parts| parts.nth(self.games).is_some_and(is_game))
        } else {
            later_lines.any(|mut parts| parts.any(is_game))
        }
    }
}
