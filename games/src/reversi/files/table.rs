//! Reads Reversi games from the tables of spreadsheets and data sets, with commas, semicolons or
//! tabs between the cells. A cell holds a game as a position or as a transcript, such as `f5d6c3`.

use std::ops::Range;

use csv::{ReaderBuilder, StringRecord};

use super::line::Line;
use super::result::WrittenResult;
use super::text::{LINE_ENDS, is_blank, leading_squares, seems_game};
use super::{Entry, FileError, ImportedGame, board};
use crate::reversi::transcript::{self, normalized};

/// The separators between cells. If two fit a file equally well, the later one is used.
pub const DELIMITERS: [char; 3] = [',', ';', '\t'];

/// The number of rows from which the separator is chosen.
const SAMPLE_ROWS: usize = 100;

// The names of the columns, as `column_name` spells them. `OTHER_GAME_COLUMNS` holds the other names that
// a column of Reversi moves or positions may have.
const MOVES: &[&str] = &["transcript", "moves", "gamemoves", "movelist", "kifu", "棋譜"];
const OTHER_GAME_COLUMNS: &[&str] = &["opening", "openings", "position", "positions", "board"];
const START: &[&str] = &["start", "startposition", "startingposition", "initialposition", "fen"];
const BLACK: &[&str] = &["black", "blackplayer", "blackname"];
const WHITE: &[&str] = &["white", "whiteplayer", "whitename"];
const RESULT: &[&str] = &["result", "score"];

struct Row {
    span: Range<usize>,
    cells: StringRecord,
}

impl Row {
    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or("").trim_matches(is_blank)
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
fn rows(text: &str, delimiter: char) -> impl Iterator<Item = Row> {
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
        is_read.then(|| Row { span: super::text::span(text, written), cells })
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

/// Measures how well `delimiter` fits: by the number of rows that have a game in a cell, and then
/// by the number of cells in the row above the first game, which is probably the header.
fn fit(text: &str, delimiter: char) -> (usize, usize) {
    let has_game =
        |row: &Row| row.game_columns().any(|column| Line::parse(row.cell(column)).is_ok());
    let sample = Vec::from_iter(rows(text, delimiter).take(SAMPLE_ROWS));
    let header = sample.iter().take_while(|row| !has_game(row)).last().or(sample.first());
    (sample.iter().filter(|row| has_game(row)).count(), header.map_or(0, |row| row.cells.len()))
}

/// Where the parts of a game are in a row.
struct Columns {
    header: Option<Row>,
    /// The column of transcripts or positions.
    games: usize,
    /// The column of the positions from which the transcripts start.
    start: Option<usize>,
    players: [Option<usize>; 2],
    result: Option<usize>,
}

impl Columns {
    /// Finds the columns by their contents and their names. Returns `None` for a single column with
    /// no known name, because that is plain text.
    fn find(text: &str, delimiter: char, first_game: &Row) -> Result<Option<Self>, FileError> {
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
            // Transcripts of one move do not seem to be games, so only their name finds them.
            others.extend(named(MOVES).or_else(|| start.take()));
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
        let players = [named(BLACK), named(WHITE)];
        let result = named(RESULT);
        Ok(Some(Self { header, games, start, players, result }))
    }

    /// Returns the game in `row`, or `None` if the row is a title, a header or a note.
    fn game(&self, row: &Row) -> Result<Option<ImportedGame>, FileError> {
        let optional = |column: Option<usize>| Some(row.cell(column?)).filter(|it| !it.is_empty());
        if let Some(header) = &self.header
            && (row.span.start <= header.span.start || row.cells == header.cells)
        {
            return Ok(None);
        }
        if self.is_misaligned(row) {
            return Err(FileError::MisalignedRow);
        }
        let written = row.cell(self.games);
        let start = optional(self.start);
        if (written.is_empty() && start.is_none()) || written.starts_with('#') {
            return Ok(None);
        }
        let mut line = Line::parse(start.unwrap_or(written))?;
        if start.is_some() {
            line.turns.extend(transcript::parse(written)?);
        }
        let result = optional(self.result).and_then(|cell| WrittenResult::parse(&normalized(cell)));
        line.result = line.result.or(result);
        let players = self.players.map(|column| optional(column).map(String::from));
        Ok(Some(ImportedGame { players, ..line.game()? }))
    }

    /// Returns whether reading only the column of games might lose moves or whole games.
    fn is_misaligned(&self, row: &Row) -> bool {
        // A separator among the moves has split them over several cells.
        let is_split = match &self.header {
            Some(header) => {
                (header.cells.len()..row.cells.len()).any(|it| !row.cell(it).is_empty())
            }
            None => leading_squares(row.cell(self.games + 1)) > 0,
        };
        let is_displaced = row.cell(self.games).is_empty()
            && row.game_columns().any(|column| Some(column) != self.start);
        // A quote that is never closed puts all later rows into its cell.
        let holds_rows = |cell: &str| {
            let mut later_lines = cell.split(LINE_ENDS).skip(1);
            later_lines
                .any(|line| line.split(DELIMITERS).any(|it| seems_game(it.trim_matches('"'))))
        };
        let has_open_quote =
            row.cells.iter().enumerate().any(|(at, cell)| at != self.games && holds_rows(cell));
        is_split || is_displaced || has_open_quote
    }
}
