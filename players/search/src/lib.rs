//! The bundled Reversi player, which plays at five levels of strength.
//!
//! The top level, `strongest`, uses the crate `aireversi-engine`, whose documentation defines the
//! search terms that are used here. The four lower levels use the simple alpha-beta search in this
//! crate, with hand-written evaluation functions. Their play must never change, so that ratings
//! measured against them stay comparable.
//!
//! ```
//! use aireversi_games::{Game, reversi::Reversi};
//!
//! let position = Reversi.start(0);
//! let mut grader = (aireversi_search::EVALUATOR.new_grader)();
//! let grade = grader(&position.to_string()).unwrap();
//! assert_eq!(grade.scores.len(), position.legal_moves().len());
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

/// The version of the behaviour of the four lower levels. It is saved with each run (a tournament,
/// for example), so that no run mixes the results of two versions.
pub const CLASSIC_REVISION: u32 = 3;

/// The same for `strongest` and for the grades of [`EVALUATOR`], which share an engine. Increase it
/// whenever a change can give a different move or grade for the same position and node limit. A
/// test of node counts detects such a change.
pub const ENGINE_REVISION: u32 = 7;
