//! The Reversi player with five levels. `strongest` uses `aireversi-engine`. The four lower levels
//! use a plain alpha-beta search with hand-written evaluation. They are frozen, so that ratings
//! against them stay comparable.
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

/// Increase this whenever the same seed, position and node budget may give a different move, so
/// that no run mixes two versions. A test of node counts detects such a change.
pub const REVISION: u32 = 3;
