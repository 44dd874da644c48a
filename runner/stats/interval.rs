//! Computes one bound of a rating's confidence interval by profile likelihood: the rating is
//! lowered, with the players' strengths fitted again at each step, until the games become too
//! unlikely. No prior is used, so a bound may not exist. For example, a player that lost every game
//! has no lower bound.
//!
//! Strengths are ratings in natural log-odds. A contrast has one weight per player, and selects the
//! value to bound. For example, `[1, -1, 0]` selects the first player's lead over the second.

use nalgebra::DVector;

use super::Confidence;
use super::likelihood::{PairingScore, maximise};

/// The continuity correction. Games are played in pairs, one with each colour, and each bound is
/// computed as if 0.55 of a pair (1.1 games) had had the opposite result. Without it, the intervals
/// of small samples and one-sided results would miss the true value too often.
const CONTINUITY: f64 = 0.55;

const TOLERANCE: f64 = 1e-6;

/// Returns the lower bound of `contrast · strengths`, or `None` if there is no bound. The contrast
/// must sum to zero, and have either exactly one positive or exactly one negative entry. `initial`
/// holds the strengths from which the fit starts.
pub fn lower_bound(
    pairing_scores: &[PairingScore],
    contrast: &DVector<f64>,
    initial: &DVector<f64>,
    confidence: Confidence,
) -> Option<f64> {
    if !is_bounded(pairing_scores, contrast) {
        return None;
    }
    let pairing_scores = with_continuity_correction(pairing_scores, contrast);
    let optimum = maximise(&pairing_scores, initial.clone(), None);
    let lowered = |from: &DVector<f64>, by: f64| {
        maximise(&pairing_scores, from - contrast * (by / contrast.norm_squared()), Some(contrast))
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
    Some(contrast.dot(&current.strengths))
}

/// Returns whether the contrast has a finite lower bound. A player cannot be infinitely weaker than
/// an opponent that it took points from, directly or through a chain of other players. It may be
/// infinitely weaker than anyone else.
fn is_bounded(pairing_scores: &[PairingScore], contrast: &DVector<f64>) -> bool {
    let with_sign =
        |sign: f64| Vec::from_iter((0..contrast.len()).filter(|&it| sign * contrast[it] > 0.0));
    let sides = [1.0, -1.0].map(with_sign);
    // `sides[0]` holds the players with a positive weight, and `sides[1]` those with a negative
    // one. The search starts from a side that has only one player. From side 0, it goes from each
    // player to those that it took points from. From side 1, it goes the other way.
    let start = usize::from(sides[0].len() != 1);
    let mut reached = vec![false; contrast.len()];
    reached[sides[start][0]] = true;
    let mut grew = true;
    while std::mem::take(&mut grew) {
        for PairingScore { players, points, .. } in pairing_scores {
            for side in (0..2).filter(|&side| points[side] > 0.0) {
                let from = players[side ^ start];
                let to = players[side ^ start ^ 1];
                if reached[from] && !reached[to] {
                    reached[to] = true;
                    grew = true;
                }
            }
        }
    }
    sides[1 - start].iter().all(|&goal| reached[goal])
}

/// Distributes the continuity correction over the pairings that affect the contrast.
fn with_continuity_correction(
    pairing_scores: &[PairingScore],
    contrast: &DVector<f64>,
) -> Vec<PairingScore> {
    let weight = |pairing_score: &PairingScore| {
        contrast[pairing_score.players[0]] - contrast[pairing_score.players[1]]
    };
    let total: f64 = pairing_scores.iter().map(|pairing_score| weight(pairing_score).abs()).sum();
    let corrected = |&(mut pairing_score): &PairingScore| {
        let weight = weight(&pairing_score);
        let favoured = usize::from(weight <= 0.0);
        let share = CONTINUITY * weight.abs() / total;
        pairing_score.points[1 - favoured] += share;
        // A player that scored must keep some of its points, or the bound would no longer exist.
        pairing_score.points[favoured] -= share.min(pairing_score.points[favoured] / 2.0);
        pairing_score
    };
    pairing_scores.iter().map(corrected).collect()
}
