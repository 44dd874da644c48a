//! A Reversi engine: a learned pattern evaluation, a selective search and a fast exact solver.
//!
//! ```
//! use aireversi_engine::{Budget, Engine};
//! use aireversi_games::reversi::Board;
//!
//! let found = Engine::default().search(Board::START, Budget::nodes(10_000));
//! assert!(found.best.is_some() && !found.exact);
//! ```

mod bench;
mod budget;
mod children;
mod engine;
pub mod evaluation;
mod kernel;
pub mod patterns;
mod perft;
mod search;
pub mod stability;
mod table;

pub use bench::{Cost, bench};
pub use budget::Budget;
pub use engine::{Engine, MAX_THREADS, Scored, SearchResult};
pub use kernel::Instructions;
pub use perft::perft;
