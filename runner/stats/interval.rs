//! One end of a 95% interval, by profile likelihood. It uses no prior, so a bound that the games
//! do not give does not exist.

use super::likelihood::{Contest, dot, maximise, moved};

/// Half the 95% point of chi-squared with one degree of freedom.
const DROP: f64 = 1.920_729_410_347_062;

/// Each bound is found as if this much of a pair had gone the other way, which keeps the
/// coverage of few and one-sided results.
const CONTINUITY: f64 = 0.55;

const TOLERANCE: f64 = 1e-6;

/// The least plausible value of `contrast · strengths`. The contrast sums to zero, and is
/// positive for one player or negative for one.
pub fn lower_bound(contests: &[Contest], contrast: &[f64], near: &[f64]) -> Option<f64> {
    if !is_bounded(contests, contrast) {
        return None;
    }
    let contests = with_setback(contests, contrast);
    let top = maximise(&contests, near.to_vec(), None);
    let lowered = |from: &[f64], by: f64| {
        maximise(&contests, moved(from, contrast, -by / dot(contrast, contrast)), Some(contrast))
    };
    let floor = top.height - DROP;
    let (mut here, mut stride) = (top, 0.5);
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
fn is_bounded(contests: &[Contest], contrast: &[f64]) -> bool {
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
        for Contest { players, points } in contests {
            for side in (0..2).filter(|&side| points[side] > 0.0) {
                let (from, to) = (players[side ^ scorer], players[side ^ scorer ^ 1]);
                if reached[from] && !reached[to] {
                    (reached[to], grew) = (true, true);
                }
            }
        }
    }
    goals.into_iter().all(|goal| reached[goal])
}

/// Shares out the continuity correction over the contests that bear on the contrast.
fn with_setback(contests: &[Contest], contrast: &[f64]) -> Vec<Contest> {
    let bearing = |contest: &Contest| contrast[contest.players[0]] - contrast[contest.players[1]];
    let total: f64 = contests.iter().map(|contest| bearing(contest).abs()).sum();
    let set_back = |&(mut contest): &Contest| {
        let bearing = bearing(&contest);
        let (favoured, other) = if bearing > 0.0 { (0, 1) } else { (1, 0) };
        let share = CONTINUITY * bearing.abs() / total;
        contest.points[other] += share;
        // Some of any point that was taken must stay, or the bound would cease to exist.
        contest.points[favoured] -= share.min(contest.points[favoured] / 2.0);
        contest
    };
    contests.iter().map(set_back).collect()
}
