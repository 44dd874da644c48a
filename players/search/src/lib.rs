//! The five levels as a player. `strongest` is `aireversi-engine`. The four below it are a plain
//! alpha-beta search with rules of thumb, kept as it is so that the ladder stays the same.
//!
//! ```
//! use aireversi_games::{Game, reversi::Reversi};
//!
//! let position = Reversi.start(0);
//! let best = (aireversi_search::EVALUATOR.hint)(&*position).unwrap();
//! assert!(position.is_legal(best));
//! ```

mod bot;
mod budget;
mod classic;
pub mod console;
mod endgame;
mod evaluation;
mod evaluator;
mod level;
mod midgame;
mod move_list;
mod openings;
mod table;

pub use bot::SearchBot;
use classic::Classic;
pub use evaluator::EVALUATOR;
pub use level::Level;
pub use openings::balanced_openings;

/// Rises whenever the same seed, position and node budget may give another move, so that no run
/// mixes the two. A test of node counts notices such a change.
pub const REVISION: u32 = 3;
