//! The rules, notation and rendering of the games that aireversi-tour runs. This crate does no I/O.
//!
//! ```
//! let game = aireversi_games::by_name("reversi").unwrap();
//! let mut position = game.start(0);
//! position.try_play(game.parse_move("F5").unwrap()).unwrap();
//! assert_eq!(position.score(), [4, 1]);
//! ```
#![warn(missing_docs)]

mod action_space;
mod assets;
mod canvas;
mod evaluator;
mod game;
mod info;
mod picture;
pub mod reversi;
mod rng;
pub mod tetris;
pub mod tictactoe;
mod view;

pub use action_space::{ActionSpace, ParsedAction};
pub use assets::{Assets, BundledPrompt};
pub use evaluator::{Baseline, Evaluator, Grade, GradeFn, random_move};
pub use game::{Game, IllegalMove, Move, NotationError, Position, Seat, Status, hash_of, replay};
pub use info::{GameInfo, Metric};
pub use picture::Picture;
pub use rng::Rng;
pub use view::{Coordinates, Style, View};

/// Every game, with the default first.
pub const GAMES: &[&dyn Game] = &[&reversi::Reversi, &tetris::Tetris, &tictactoe::TicTacToe];

/// Finds a game by its name, ignoring case and hyphens.
pub fn by_name(name: &str) -> Option<&'static dyn Game> {
    GAMES.iter().copied().find(|game| game.name().eq_ignore_ascii_case(&name.replace('-', "")))
}
