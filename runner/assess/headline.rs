//! Sums up a player's moves in a probe as one figure, and names the bundled level that it matches.

use serde::Serialize;

use super::move_quality::mean_loss;
use super::{Grader, Grades, Turn, mean};
use crate::plan::{LADDER, Rung};
use crate::stats::{Confidence, Mean};

/// What a player loses a move, in the turns that have a choice of moves. A turn in which it found no
/// legal move counts as the worst legal move, so that failing never improves the figure.
#[derive(Clone, Copy, Serialize)]
pub struct Loss {
    #[serde(flatten)]
    pub lost: Mean,
    /// The mean loss of a random legal move in the same positions.
    pub chance: f64,
    pub turns: usize,
}

/// The bundled level whose strength is nearest to the player's, and the weakest and the strongest
/// level that the interval of its loss allows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct PlaysLike {
    pub level: &'static str,
    pub low: &'static str,
    pub high: &'static str,
}

impl Loss {
    /// Returns `None` if fewer than two turns had a choice.
    pub fn of<'a>(
        turns: impl IntoIterator<Item = &'a Turn>,
        grades: &Grades,
        confidence: Confidence,
    ) -> Option<Self> {
        let choices = turns.into_iter().filter(|turn| turn.legal.count_ones(..) > 1);
        let graded = choices.filter_map(|turn| {
            let grade = grades.get(&turn.position)?;
            let lost = turn.own.and_then(|own| grade.loss(own.name()));
            Some((lost.unwrap_or_else(|| grade.max_loss()), grade.random_loss()))
        });
        Self::of_turns(graded, confidence)
    }

    /// Takes the player's loss in each turn, with the loss of a random move there.
    pub fn of_turns(
        turns: impl Iterator<Item = (f64, f64)>,
        confidence: Confidence,
    ) -> Option<Self> {
        let (lost, at_random): (Vec<_>, Vec<_>) = turns.unzip();
        let chance = mean(at_random)?;
        Some(Self { lost: mean_loss(&lost, chance, confidence)?, chance, turns: lost.len() })
    }
}

impl PlaysLike {
    /// Returns `None` unless the ladder was measured with this grader. The loss must be from
    /// sampled positions of Reversi, as the ladder's is.
    pub fn of(Loss { lost, chance, .. }: Loss, grader: Grader) -> Option<Self> {
        (grader.to_string() == LADDER.grader && chance > 0.0).then(|| {
            let [level, low, high] =
                [lost.mean, lost.high, lost.low].map(|it| nearest(it / chance));
            // Losses cannot show a level above these two. `beginner` beats `random` although it
            // loses more a move, and the grader is too weak to rank anything above `champion`.
            let high = match high {
                "random" => "beginner",
                "champion" => "strongest",
                other => other,
            };
            Self { level, low, high }
        })
    }
}

/// Returns the level whose rating is nearest to that of a player with this loss, which is a share of
/// a random move's loss. The rating is interpolated between the rungs whose loss is known.
fn nearest(loss: f64) -> &'static str {
    let known = Vec::from_iter(LADDER.rungs.iter().filter_map(|it| Some((it.loss?, it.elo))));
    let loss = loss.clamp(known[known.len() - 1].0, known[0].0);
    let next = known.partition_point(|&(of_rung, _)| of_rung > loss).max(1);
    let (weaker_loss, weaker_elo) = known[next - 1];
    let (stronger_loss, stronger_elo) = known[next];
    let progress = (weaker_loss / loss).ln() / (weaker_loss / stronger_loss).ln();
    let elo = weaker_elo + progress * (stronger_elo - weaker_elo);
    let distance = |level: &&Rung| (level.elo - elo).abs();
    let level = LADDER.levels().min_by(|a, b| distance(a).total_cmp(&distance(b)));
    &level.expect("the ladder has levels").name
}

#[cfg(test)]
mod tests {
    use aireversi_games::reversi::Reversi;

    use super::*;
    use crate::evaluators::evaluator;

    fn placed(low: f64, mean: f64, high: f64) -> [&'static str; 3] {
        let loss = Loss { lost: Mean { mean, low, high }, chance: 11.8, turns: 300 };
        let found = PlaysLike::of(loss, Grader(evaluator(&Reversi).revision));
        let found = found.expect("after a change of the grader, run benchmarks/ladder.py");
        [found.low, found.level, found.high]
    }

    #[test]
    fn a_loss_is_placed_at_the_nearest_level_with_the_range_of_its_interval() {
        assert_eq!(placed(3.3, 3.8, 4.3), ["intermediate"; 3]);
        assert_eq!(placed(0.6, 1.5, 3.0), ["intermediate", "advanced", "strongest"]);
        assert_eq!(placed(0.0, 0.0, 0.1), ["champion", "champion", "strongest"]);
        assert_eq!(placed(13.0, 14.8, 16.0), ["random", "random", "beginner"]);
    }

    #[test]
    fn the_ladder_rises_in_rating_and_falls_in_loss() {
        assert!(LADDER.rungs.is_sorted_by(|a, b| a.elo <= b.elo && b.elo - a.elo < 400.0));
        assert!(LADDER.rungs.iter().filter_map(|it| it.loss).is_sorted_by(|a, b| a > b));
    }
}
