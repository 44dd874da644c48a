//! The Tetris players: a heuristic search, and a baseline that always picks column 4.
//!
//! ```
//! use aireversi_games::{Game, tetris::Tetris};
//!
//! let position = Tetris.start(1);
//! let best = (aireversi_stacker::EVALUATOR.hint)(&*position).unwrap();
//! assert!(position.is_legal(best));
//! ```

mod constant;
mod evaluation;
mod evaluator;
mod search;

use aireversi_games::Game;
use aireversi_games::tetris::Tetris;
use aireversi_protocol::NewGame;
pub use constant::{ColumnFour, column_four};
pub use evaluator::EVALUATOR;
pub use search::{Stacker, best, scored};

/// Increase this whenever the same position may give a different move or score, so that no run
/// mixes two versions.
pub const REVISION: u32 = 1;

fn only_tetris(game: &NewGame) -> Result<(), String> {
    if game.game == Tetris.name() { Ok(()) } else { Err("it plays only tetris".to_owned()) }
}
