//! Measures the time and the money that a player's moves take.

use serde::Serialize;

use crate::stats::{Confidence, Mean};

/// Each figure is `None` if fewer than two values of it are known.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Expense {
    /// The time of a move, with all its attempts.
    pub seconds_per_move: Option<Mean>,
    /// The cost of a move in US dollars. Only a model with a price has it.
    pub cost_per_move: Option<Mean>,
}

impl Expense {
    /// Each sample holds the seconds and the dollars of one move, or their means in one game.
    pub fn of(samples: &[(f64, Option<f64>)], confidence: Confidence) -> Self {
        let mean = |values: Vec<f64>| Some(Mean::of(&values, confidence)?.at_least_zero());
        Self {
            seconds_per_move: mean(samples.iter().map(|(seconds, _)| *seconds).collect()),
            cost_per_move: mean(samples.iter().filter_map(|(_, dollars)| *dollars).collect()),
        }
    }
}
