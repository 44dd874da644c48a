//! Tetris as a turn-based game for one player. `docs/tetris.md` gives the rules.
//!
//! The playing field is called the *well*. A move is written `ROT,X`, where `ROT` is the number of
//! clockwise quarter turns and `X` is the leftmost column that the rotated piece occupies.

mod diagram;
pub mod picture;
mod piece;
mod position;
mod well;

use std::ops::RangeInclusive;
use std::sync::LazyLock;

pub use piece::{Piece, Shape};
pub use position::TetrisPosition;
pub use well::{FULL_ROW, HEIGHT, Landing, WIDTH, Well};

use crate::{Assets, BundledPrompt, Game, GameInfo, Metric, Move, NotationError, Position};

/// The [`Game`] of Tetris.
pub struct Tetris;

/// The length of the shortest game: five vertical I pieces reach the top of the well.
const MIN_PIECES: u64 = 5;

/// All 40 moves. The index of the move `ROT,X` is `10 * ROT + X`.
static MOVES: LazyLock<Vec<Move>> = LazyLock::new(|| {
    let named = |code: u16| Move { code, name: format!("{},{}", code / 10, code % 10).leak() };
    (0..40).map(named).collect()
});

/// Returns the move `ROT,X`.
pub fn placement(rotation: usize, column: usize) -> Move {
    MOVES[rotation * WIDTH + column]
}

impl From<Landing> for Move {
    fn from(landing: Landing) -> Self {
        placement(landing.rotation, landing.column)
    }
}

impl Game for Tetris {
    fn name(&self) -> &'static str {
        "tetris"
    }

    fn sides(&self) -> &'static [&'static str] {
        &["solo"]
    }

    fn info(&self) -> &'static GameInfo {
        &GameInfo {
            columns: "0123456789",
            rows: HEIGHT,
            has_named_cells: false,
            marks: "X",
            cell: "cell",
            token: "block",
            japanese: &[
                ("tetris", "テトリス"),
                ("cell", "マス"),
                ("block", "ブロック"),
                ("target_rot", "回転"),
                ("target_x", "列"),
                ("lines", "ライン"),
                ("pieces", "ミノ"),
                ("holes", "穴"),
                ("points", "点"),
                ("blocked", "進路がふさがっている"),
                ("sticks out", "はみ出す"),
            ],
            move_fields: &["target_rot", "target_x"],
            facts: &["piece"],
            metrics: &[
                Metric { name: "lines", is_used_for_ranking: true },
                Metric { name: "pieces", is_used_for_ranking: true },
                Metric { name: "holes", is_used_for_ranking: false },
            ],
            score_decimals: 1,
            default_max_turns: Some(1000),
            view_keys: &[
                "coordinates",
                "colours",
                "grid_lines",
                "rotations",
                "next_piece",
                "choices",
            ],
            // The pieces T, J and L have the most placements: their four rotations fit in 8, 9, 8
            // and 9 columns.
            max_choices: 34,
            hides_legal_moves: false,
            min_probe_moves: 6,
            position_count: None,
            default_opponent: None,
            // `parse_move` needs the comma, but the code that reads a person's input adds it.
            legend: "Beside the well, the piece to place is shown in its rotations, 0 to 3.\n\
                A move is a rotation, and the leftmost column that the piece is to occupy: 1,4 or 1 4.",
        }
    }

    fn assets(&self) -> &'static Assets {
        &Assets {
            prompts: &[
                BundledPrompt {
                    name: "en",
                    text: include_str!("prompts/en.toml"),
                    for_choices: Some(include_str!("prompts/en-choices.toml")),
                },
                BundledPrompt {
                    name: "ja",
                    text: include_str!("prompts/ja.toml"),
                    for_choices: Some(include_str!("prompts/ja-choices.toml")),
                },
            ],
            openings: None,
            board_script: include_str!("web/board.js"),
            play_script: include_str!("web/play.js"),
            style: include_str!("web/style.css"),
        }
    }

    /// Returns the possible lengths of a complete game. The position is ignored, because the runner
    /// asks only about a game's start, which in Tetris is always an empty well.
    fn turns_left(&self, _position: &dyn Position, max_turns: Option<u32>) -> RangeInclusive<u64> {
        let limit = u64::from(max_turns.unwrap_or(u32::MAX));
        MIN_PIECES.min(limit)..=limit
    }

    fn start(&self, seed: u64) -> Box<dyn Position> {
        Box::new(TetrisPosition::start(seed))
    }

    fn parse_position(&self, text: &str) -> Result<Box<dyn Position>, NotationError> {
        Ok(Box::new(text.parse::<TetrisPosition>()?))
    }

    fn all_moves(&self) -> &'static [Move] {
        &MOVES
    }

    fn parse_cells(&self, text: &str) -> Option<String> {
        let mark = |cell: char| match cell.to_ascii_uppercase() {
            '-' | '.' => Some('-'),
            '?' => Some('?'),
            letter => "XIOTSZJL".contains(letter).then_some('X'),
        };
        let cells: String =
            text.split_whitespace().next()?.chars().map(mark).collect::<Option<_>>()?;
        (cells.len() == WIDTH * HEIGHT).then_some(cells)
    }

    fn parse_move(&self, text: &str) -> Option<Move> {
        let (rotation, column) = text.split_once(',')?;
        match (rotation.trim().as_bytes(), column.trim().as_bytes()) {
            (&[rotation @ b'0'..=b'3'], &[column @ b'0'..=b'9']) => {
                Some(placement((rotation - b'0').into(), (column - b'0').into()))
            }
            _ => None,
        }
    }

    fn parse_transcript(&self, text: &str) -> Result<Vec<Move>, NotationError> {
        let read = |(word, number): (&str, u32)| {
            self.parse_move(word).ok_or_else(|| {
                NotationError(format!("move {number}, {word:?}, is not ROT,X from 0,0 to 3,9"))
            })
        };
        text.split_whitespace().zip(1..).map(read).collect()
    }

    fn transcript(&self, moves: &[Move]) -> String {
        Vec::from_iter(moves.iter().map(|played| played.name())).join(" ")
    }
}

#[cfg(test)]
mod tests;
