//! How good a player's own moves were, where it had more than one to choose from.

use serde::Serialize;

use super::{Beside, Grades, Turn, mean};
use crate::stats::{Mean, Share};

#[derive(Serialize)]
pub struct Choice {
    pub moves: usize,
    /// How many of them were graded by solving the game.
    pub exact: usize,
    /// Discs a move, against the engine's best.
    pub lost: Mean,
    /// What a random legal move loses in the same positions.
    pub chance: f64,
    /// That less `lost`, position by position.
    pub saved: Mean,
    pub best: Beside,
}

impl Choice {
    /// `None` for fewer than two such moves.
    pub(super) fn of(turns: &[Turn], grades: &Grades) -> Option<Self> {
        let graded = turns.iter().filter(|turn| turn.legal.count_ones() > 1).filter_map(|turn| {
            let grade = grades.get(&turn.position)?;
            Some((turn.game, grade.loss(turn.own?.name())?, grade))
        });
        let graded: Vec<_> = graded.collect();
        let each = |value: &dyn Fn(f64, f64) -> f64| {
            Vec::from_iter(graded.iter().map(|(_, lost, grade)| value(*lost, grade.random_loss())))
        };
        let best_share = graded.iter().map(|(_, _, grade)| {
            let best = grade.scores.keys().filter(|name| grade.loss(name) == Some(0.0));
            best.count() as f64 / grade.scores.len() as f64
        });
        Some(Self {
            moves: graded.len(),
            exact: graded.iter().filter(|(_, _, grade)| grade.exact).count(),
            lost: Mean::of(&each(&|lost, _| lost))
                .map(|lost| Mean { low: lost.low.max(0.0), ..lost })?,
            chance: mean(each(&|_, at_random| at_random))?,
            saved: Mean::of(&each(&|lost, at_random| at_random - lost))?,
            best: Beside {
                rate: Share::of(graded.iter().map(|&(game, lost, _)| (game, lost == 0.0)))
                    .rate()?,
                chance: mean(best_share)?,
            },
        })
    }
}
