//! A Reversi engine at five levels: alpha-beta search with an exact endgame.
//!
//! ```
//! use aireversi_games::reversi::Board;
//! use aireversi_search::{Budget, Engine, Level};
//!
//! let found = Engine::default().search(Board::START, Level::Advanced, Budget::nodes(10_000));
//! assert!(found.best.is_some() && found.nodes <= 10_000);
//! ```

mod bot;
mod budget;
mod endgame;
mod engine;
mod evaluation;
mod level;
mod midgame;
mod move_list;
mod openings;
mod stability;
mod table;

pub use bot::SearchBot;
pub use budget::Budget;
pub use engine::{Engine, Finding};
pub use level::Level;
pub use openings::balanced_openings;

/// Rises whenever the same seed, position and node budget may give another move, so that no run
/// mixes the two. A test of node counts notices such a change.
pub const REVISION: u32 = 1;
