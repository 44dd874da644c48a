//! Measures the quality of the moves that a player found by itself, in positions with more than one
//! legal move.
//!
//! The game's evaluator grades a position: it gives each legal move a score. A move's loss is the
//! best score minus the move's own.

use aireversi_games::Game;
use serde::Serialize;

use super::{Grades, RateVsChance, Turn, mean};
use crate::evaluators::evaluator;
use crate::stats::{Confidence, InterimLooks, Mean, Proportion};
use aireversi_games::Baseline;

#[derive(Serialize)]
pub struct MoveQuality {
    /// The number of graded moves. Random moves played for the player are left out.
    pub moves: usize,
    /// The number of those moves that were graded by solving the game.
    pub exact: usize,
    /// The mean loss per move compared with the evaluator's best move, in the evaluator's unit.
    pub lost: Mean,
    /// The mean loss of a random legal move in the same positions.
    pub chance: f64,
    /// How much less the player loses than a random move in the same position. For example, if a
    /// random move loses 5 and the player's move loses 2, the player has saved 3.
    pub saved: Mean,
    /// Like `saved`, but compared with the weakest baseline (a simple reference player). `None` if
    /// the game has no baselines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub saved_on_baseline: Option<Mean>,
    /// The upper confidence bound of `lost`. The verdict, which is the report's conclusion about
    /// the player's level of skill, is based on it.
    #[serde(skip)]
    pub max_loss_for_verdict: f64,
    /// `saved` with the confidence interval that the verdict uses. That interval is wider in an
    /// unfinished run.
    #[serde(skip)]
    pub saved_for_verdict: Mean,
    /// `saved_on_baseline` with the confidence interval that the verdict uses.
    #[serde(skip)]
    pub saved_on_baseline_for_verdict: Option<Mean>,
    /// How often the player chose a best move.
    pub best: RateVsChance,
}

impl MoveQuality {
    /// Returns `None` if fewer than two moves were graded. Forced moves and repeated positions do
    /// not count.
    pub(super) fn of(
        game: &dyn Game,
        turns: &[Turn],
        grades: &Grades,
        looks: InterimLooks,
    ) -> Option<Self> {
        let confidence = looks.for_intervals();
        let choices = turns.iter().filter(|turn| !turn.is_repeat && turn.legal.count_ones(..) > 1);
        let graded = choices.filter_map(|turn| {
            let grade = grades.get(&turn.position)?;
            Some((turn.game, grade.loss(turn.own?.name())?, grade))
        });
        let graded: Vec<_> = graded.collect();
        let each = |value: &dyn Fn(f64, f64) -> f64| {
            Vec::from_iter(graded.iter().map(|(_, lost, grade)| value(*lost, grade.random_loss())))
        };
        let best_share = graded.iter().map(|(_, _, grade)| {
            let top = grade.best().1;
            let best = grade.scores.values().filter(|&&score| score == top);
            best.count() as f64 / grade.scores.len() as f64
        });
        let on_baseline = |baseline: &Baseline| {
            let saved = graded.iter().filter_map(|(_, lost, grade)| {
                let legal = Vec::from_iter(grade.scores.keys().map(String::as_str));
                Some(grade.loss((baseline.pick)(0, "", &legal)?)? - lost)
            });
            Vec::from_iter(saved)
        };
        let lost = each(&|lost, _| lost);
        let chance = mean(each(&|_, at_random| at_random))?;
        let saved = each(&|lost, at_random| at_random - lost);
        let saved_on_baseline =
            evaluator(game).baselines.last().map(on_baseline).unwrap_or_default();
        Some(Self {
            saved_on_baseline: Mean::of(&saved_on_baseline, confidence),
            max_loss_for_verdict: max_loss(&lost, chance, looks.for_verdicts())?,
            saved_for_verdict: Mean::of(&saved, looks.for_verdicts())?,
            saved_on_baseline_for_verdict: Mean::of(&saved_on_baseline, looks.for_verdicts()),
            moves: graded.len(),
            exact: graded.iter().filter(|(_, _, grade)| grade.exact).count(),
            lost: mean_loss(&lost, chance, confidence)?,
            chance,
            saved: Mean::of(&saved, confidence)?,
            best: RateVsChance {
                rate: Proportion::of(graded.iter().map(|&(game, lost, _)| (game, lost == 0.0)))
                    .rate(confidence)?,
                chance: mean(best_share)?,
            },
        })
    }
}

/// Returns the mean of these losses. `chance` is the mean loss of a random move.
pub(super) fn mean_loss(lost: &[f64], chance: f64, confidence: Confidence) -> Option<Mean> {
    let mean = Mean::of(lost, confidence)?.at_least_zero();
    Some(Mean { high: mean.high.max(max_loss(lost, chance, confidence)?), ..mean })
}

/// Returns an upper bound of the mean loss. A good player loses nothing in most moves, so a small
/// sample may miss its rare mistakes. The bound allows for them by adding one random move.
fn max_loss(lost: &[f64], chance: f64, confidence: Confidence) -> Option<f64> {
    Some(Mean::of(&[lost, &[chance]].concat(), confidence)?.high)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_mistake_does_not_lower_the_upper_bound_of_the_loss() {
        let high = |mistake| {
            let lost = [&[0.0; 11][..], &[mistake]].concat();
            mean_loss(&lost, 11.0, Confidence::PLAIN).unwrap().high
        };
        assert!(2.0 < high(0.0) && high(0.0) < high(1.5));
    }
}
