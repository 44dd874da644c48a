//! The interface for grading moves. To grade a position is to give each of its legal moves a score,
//! so that a player's move can be compared with the best move and with a random move.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Move, Position, Rng};

/// Grades the moves of one game. A simple game provides its evaluator through [`Game::evaluator`].
/// If grading needs an engine, the engine's crate provides the evaluator.
///
/// [`Game::evaluator`]: crate::Game::evaluator
pub struct Evaluator {
    /// The name of the game.
    pub game: &'static str,
    /// The evaluator's version, its search depth, and the number of empty squares from which it
    /// searches to the end of the game. A number that does not apply is 0. It is saved with each
    /// grade, and grades of different revisions are never shown together.
    pub revision: [u32; 3],
    /// The unit of the scores, as a plural noun.
    pub unit: &'static str,
    /// Returns a phrase that tells the reader of a report what each move was compared with. It is
    /// inserted in the sentence "This shows the {unit} that a move loses against {method}." The
    /// argument is the `revision` that made the grades, which may be an earlier one.
    pub method: fn([u32; 3]) -> String,
    /// Returns the same phrase in Japanese, as a noun phrase.
    pub japanese_method: fn([u32; 3]) -> String,
    /// Creates a grader for one thread.
    pub new_grader: fn() -> GradeFn,
    /// Creates a faster and rougher grader, which chooses the moves of the games that a dataset's
    /// positions come from. If grading is fast anyway, this is the same as `new_grader`.
    pub new_quick_grader: fn() -> GradeFn,
    /// Returns the next move of a rollout, or `None` if the game is over. A rollout is a game that
    /// is played only to produce a position for a probe, which asks players about single positions.
    pub rollout_move: fn(&dyn Position, &mut Rng) -> Option<Move>,
    /// In a one-player game, the simple bundled players that every player's results are compared
    /// with, strongest first. The list is empty for other games.
    pub baselines: &'static [Baseline],
}

/// Grades a position that is given as text. It returns `None` if there is no legal move.
pub type GradeFn = Box<dyn FnMut(&str) -> Option<Grade>>;

/// A simple player that others are compared with. Its moves can be computed without starting its
/// process.
pub struct Baseline {
    /// The name of the bundled player.
    pub name: &'static str,
    /// Returns the move that the player would choose. The arguments are its seed, the position as
    /// text, and the legal moves.
    pub pick: for<'a> fn(u64, &str, &[&'a str]) -> Option<&'a str>,
}

/// The scores of all legal moves in one position.
#[derive(Clone, Serialize, Deserialize)]
pub struct Grade {
    /// The score of each legal move, for the side that plays it.
    pub scores: BTreeMap<String, f64>,
    /// Whether the scores are the results of perfect play.
    pub exact: bool,
}

/// Picks any legal move. This suits [`Evaluator::rollout_move`] in most games.
pub fn random_move(position: &dyn Position, rng: &mut Rng) -> Option<Move> {
    rng.pick(&position.legal_moves()).copied()
}

impl Grade {
    /// Returns the best move and its score. If several moves tie, it returns the first by name.
    pub fn best(&self) -> (&str, f64) {
        let best = self.scores.iter().rev().max_by(|a, b| a.1.total_cmp(b.1));
        best.map_or(("", 0.0), |(name, &score)| (name, score))
    }

    /// Returns how much less a move scores than the best one.
    pub fn loss(&self, played: &str) -> Option<f64> {
        Some(self.best().1 - self.scores.get(played)?)
    }

    /// Returns the loss of the worst legal move.
    pub fn max_loss(&self) -> f64 {
        let best = self.best().1;
        self.scores.values().map(|score| best - score).fold(0.0, f64::max)
    }

    /// Returns the mean loss of the legal moves, which is the expected loss of a random move.
    pub fn random_loss(&self) -> f64 {
        let best = self.best().1;
        self.scores.values().map(|score| best - score).sum::<f64>() / self.scores.len() as f64
    }
}
