//! The Reversi engine behind the player `strongest`. It combines a learned evaluation function, a
//! selective midgame search and an exact endgame solver. `docs/engine.md` gives an overview.
//!
//! The comments in this crate use these terms:
//!
//! - A *bitboard* is a `u64` with one bit per square. Bit 0 is a1, and bit 63 is h8.
//! - The *mover* is the side to move. Every score is from the mover's point of view.
//! - *Empties* is the number of empty squares, and a *ply* is one move by one side.
//! - *Mobility* is the number of legal moves that a side has.
//! - The *final margin* is the mover's lead in discs at the end of the game. Any squares that are
//!   still empty count for the winner, so the margin is always even.
//! - The *window* of an alpha-beta search is the range of scores between `alpha` and `beta`. A
//!   search *fails high* if its score is at least `beta`, and *fails low* if it is at most `alpha`.
//! - A *null window* has `beta == alpha + 1`. It only tests whether the score reaches `beta`.
//! - A *selective* search skips moves that are probably irrelevant, so its result may be wrong.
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
mod memory;
pub mod patterns;
mod perft;
mod search;
pub mod stability;
mod table;

pub use bench::{Cost, bench};
pub use budget::Budget;
pub use engine::{Engine, MAX_THREADS, ScoredSquare, SearchResult, sample_move};
pub use kernel::Instructions;
pub use perft::perft;
