//! Tic-tac-toe on 3x3 squares, with a1 at the top left. X moves first.
//!
//! This is the smallest game here, and the worked example of `docs/adding-a-game.md`.

mod picture;
mod position;
mod solver;

pub use position::TicTacToePosition;

use crate::{Assets, BundledPrompt, Evaluator, Game, GameInfo, Move, NotationError, Position};

/// The [`Game`] of tic-tac-toe.
pub struct TicTacToe;

const NAME: &str = "tictactoe";

/// A move for each square, row by row.
const MOVES: [Move; 9] = Move::numbered(["a1", "b1", "c1", "a2", "b2", "c2", "a3", "b3", "c3"]);

impl Game for TicTacToe {
    fn name(&self) -> &'static str {
        NAME
    }

    fn sides(&self) -> &'static [&'static str] {
        &["x", "o"]
    }

    fn info(&self) -> &'static GameInfo {
        &GameInfo {
            columns: "ABC",
            rows: 3,
            token: "mark",
            japanese: &[
                ("tictactoe", "三目並べ"),
                ("square", "マス"),
                ("mark", "印"),
                ("points", "点"),
                ("occupied", "空きマスでない"),
            ],
            score_decimals: 2,
            position_count: Some(4520),
            default_opponent: Some("perfect"),
            legend: "X moves first, and three marks in a row win. A move is an empty square: b2.",
            ..GameInfo::BOARD_GAME
        }
    }

    fn assets(&self) -> &'static Assets {
        &Assets {
            prompts: &[
                BundledPrompt {
                    name: "en",
                    text: include_str!("prompts/en.toml"),
                    for_choices: None,
                },
                BundledPrompt {
                    name: "ja",
                    text: include_str!("prompts/ja.toml"),
                    for_choices: None,
                },
            ],
            openings: Some(include_str!("openings.txt")),
            board_script: include_str!("web/board.js"),
            play_script: include_str!("web/play.js"),
            style: include_str!("web/style.css"),
        }
    }

    fn evaluator(&self) -> Option<&'static Evaluator> {
        Some(&solver::EVALUATOR)
    }

    fn start(&self, _seed: u64) -> Box<dyn Position> {
        Box::new(TicTacToePosition::default())
    }

    fn parse_position(&self, text: &str) -> Result<Box<dyn Position>, NotationError> {
        Ok(Box::new(text.parse::<TicTacToePosition>()?))
    }

    fn all_moves(&self) -> &'static [Move] {
        &MOVES
    }
}
