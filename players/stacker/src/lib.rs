//! Two bundled Tetris players, and the evaluator that scores every legal Tetris move, so that any
//! player's choice can be graded. `stacker` searches for the best placement of each piece.
//! `column-4` always drops the piece in column 4, and serves as a baseline for comparison.
//!
//! ```
//! use aireversi_games::{Game, tetris::Tetris};
//!
//! let position = Tetris.start(1);
//! let mut grader = (aireversi_stacker::EVALUATOR.new_grader)();
//! let grade = grader(&position.to_string()).unwrap();
//! assert_eq!(grade.scores.len(), position.legal_moves().len());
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

/// The version of these players' behaviour, which is saved with each run (a tournament, for
/// example). Increase it whenever a change can give a different move or score in the same position,
/// so that no run mixes the results of two versions.
pub const REVISION: u32 = 1;

fn only_tetris(game: &NewGame) -> Result<(), String> {
    if game.game == Tetris.name() { Ok(()) } else { Err("it plays only tetris".to_owned()) }
}
