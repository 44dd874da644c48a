//! One end of a 95% interval, by profile likelihood. It uses no prior, so a bound that the games
//! do not give does not exist.

use super::likelihood::{PairScore, dot, maximise, moved};

/// Half the 95% point of chi-squared with one degree of freedom.
const DROP: f64 = 1.920_729_410_347_062;

/// Each bound is found as if this much of a pair had gone the other way, which keeps the
/// coverage of few and one-sided results.
const CONTINUITY: f64 = 0.55;

const TOLERANCE: f64 = 1e-6;

/// The least plausible value of `contrast · strengths`. The contrast sums to zero, and is
/// positive for one player or negative for one.
pub fn lower_bound(pair_scores: &[PairScore], contrast: &[f64], near: &[f64]) -> Option<f64> {
    if !is_bounded(pair_scores, contrast) {
        return None;
    }
    let pair_scores = with_setback(pair_scores, contrast);
    let top = maximise(&pair_scores, near.to_vec(), None);
    let lowered = |from: &[f64], by: f64| {
        maximise(&pair_scores, moved(from, contrast, -by / dot(contrast, contrast)), Some(contrast))
    };
    let floor = top.height - DROP;
    let mut here = top;
    let mut stride = 0.5;
    while here.height > floor {
        here = lowered(&here.strengths, stride);
        stride *= 2.0;
    }
    // The profile is concave, so from outside Newton's method never overshoots.
    for _ in 0..50 {
        if floor - here.height < TOLERANCE {
            break;
        }
        here = lowered(&here.strengths, (here.height - floor) / here.slope);
    }
    Some(dot(contrast, &here.strengths))
}

/// A player can be no endless way below those that it took points from, nor below those that
/// they took points from. Against anyone else, it might be.
fn is_bounded(pair_scores: &[PairScore], contrast: &[f64]) -> bool {
    let players = 0..contrast.len();
    let (raised, lowered): (Vec<_>, Vec<_>) = players
        .filter(|&player| contrast[player] != 0.0)
        .partition(|&player| contrast[player] > 0.0);
    // The search starts from whichever side is a single player.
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

/// Shares out the continuity correction over the contests that bear on the contrast.
fn with_setback(pair_scores: &[PairScore], contrast: &[f64]) -> Vec<PairScore> {
    let bearing =
        |pair_score: &PairScore| contrast[pair_score.players[0]] - contrast[pair_score.players[1]];
    let total: f64 = pair_scores.iter().map(|pair_score| bearing(pair_score).abs()).sum();
    let set_back = |&(mut pair_score): &PairScore| {
        let bearing = bearing(&pair_score);
        let (favoured, other) = if bearing > 0.0 { (0, 1) } else { (1, 0) };
        let share = CONTINUITY * bearing.abs() / total;
        pair_score.points[other] += share;
        // Some of any point that was taken must stay, or the bound would cease to exist.
        pair_score.points[favoured] -= share.min(pair_score.points[favoured] / 2.0);
        pair_score
    };
    pair_scores.iter().map(set_back).collect()
}
