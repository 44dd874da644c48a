//! Computes one bound of a rating's confidence interval by profile likelihood: the rating is
//! lowered, with the players' strengths fitted again at each step, until the games become too
//! unlikely. Only the games are used, so there is no bound where they do not determine one.
//!
//! Strengths are ratings in natural log-odds. A contrast has one weight per player, and selects the
//! value to bound. For example, `[1, -1, 0]` selects the first player's lead over the second.

use super::Confidence;
use super::likelihood::{PairScore, dot, maximise, moved};

/// The continuity correction. Each bound is computed as if this fraction of a pair of games had had
/// the opposite result. Without it, the intervals of small samples and one-sided results would miss
/// the true value too often.
const CONTINUITY: f64 = 0.55;

const TOLERANCE: f64 = 1e-6;

/// Returns the lower bound of `contrast · strengths`, or `None` if there is no bound. The contrast
/// must sum to zero, and have either exactly one positive or exactly one negative entry.
pub fn lower_bound(
    pair_scores: &[PairScore],
    contrast: &[f64],
    initial: &[f64],
    confidence: Confidence,
) -> Option<f64> {
    if !is_bounded(pair_scores, contrast) {
        return None;
    }
    let pair_scores = with_continuity_correction(pair_scores, contrast);
    let optimum = maximise(&pair_scores, initial.to_vec(), None);
    let lowered = |from: &[f64], by: f64| {
        maximise(&pair_scores, moved(from, contrast, -by / dot(contrast, contrast)), Some(contrast))
    };
    // By Wilks's theorem, the log-likelihood at a bound is this far below its maximum.
    let threshold = optimum.log_likelihood - confidence.z.powi(2) / 2.0;
    let mut current = optimum;
    let mut stride = 0.5;
    while current.log_likelihood > threshold {
        current = lowered(&current.strengths, stride);
        stride *= 2.0;
    }
    // `current` is now outside the interval, and Newton's method moves it back to the bound. The
    // log-likelihood is concave along this path, so the steps never overshoot.
    for _ in 0..50 {
        if threshold - current.log_likelihood < TOLERANCE {
            break;
        }
        current = lowered(&current.strengths, (current.log_likelihood - threshold) / current.slope);
    }
    Some(dot(contrast, &current.strengths))
}

/// Returns whether the contrast has a finite lower bound. A player cannot be infinitely weaker than
/// an opponent that it took points from, directly or through a chain of other players. It may be
/// infinitely weaker than anyone else.
fn is_bounded(pair_scores: &[PairScore], contrast: &[f64]) -> bool {
    let players = 0..contrast.len();
    let (raised, lowered): (Vec<_>, Vec<_>) = players
        .filter(|&player| contrast[player] != 0.0)
        .partition(|&player| contrast[player] > 0.0);
    // The search starts from whichever side is a single player. If `scorer` is 0, it goes from each
    // player to those that it took points from. If `scorer` is 1, it goes the other way.
    let (start, goals, scorer) =
        if raised.len() == 1 { (raised[0], lowered, 0) } else { (lowered[0], raised, 1) };
    let mut reached = vec![false; contrast.len()];
    reached[start] = true;
    let mut grew = true;
    while std::mem::take(&mut grew) {
        for PairScore { players, points } in pair_scores {
            for side in (0..2).filter(|&side| points[side] > 0.0) {
                let from = players[side ^ scorer];
                let to = players[side ^ scorer ^ 1];
                if reached[from] && !reached[to] {
                    (reached[to], grew) = (true, true);
                }
            }
        }
    }
    goals.into_iter().all(|goal| reached[goal])
}

/// Distributes the continuity correction over the pairings that affect the contrast.
fn with_continuity_correction(pair_scores: &[PairScore], contrast: &[f64]) -> Vec<PairScore> {
    let weight =
        |pair_score: &PairScore| contrast[pair_score.players[0]] - contrast[pair_score.players[1]];
    let total: f64 = pair_scores.iter().map(|pair_score| weight(pair_score).abs()).sum();
    let corrected = |&(mut pair_score): &PairScore| {
        let weight = weight(&pair_score);
        let (favoured, other) = if weight > 0.0 { (0, 1) } else { (1, 0) };
        let share = CONTINUITY * weight.abs() / total;
        pair_score.points[other] += share;
        // A player that scored must keep some of its points, or the bound would no longer exist.
        pair_score.points[favoured] -= share.min(pair_score.points[favoured] / 2.0);
        pair_score
    };
    pair_scores.iter().map(corrected).collect()
}
