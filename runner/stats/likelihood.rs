//! The Bradley-Terry likelihood and its maximization. The model rates players from their scores
//! against each other. Strengths are in natural log-odds: a player with a lead of `d` is expected
//! to score `1 / (1 + exp(-d))` per game.

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};

/// A ridge penalty that is too small to affect any reported figure. It ensures that a maximum
/// exists even when, for example, one player won every game.
const RIDGE: f64 = 1e-9;
const MAX_STEP_SIZE: f64 = 4.0;
const TOLERANCE: f64 = 1e-11;
const MAX_STEPS: usize = 300;

/// The points that two players scored against each other.
#[derive(Clone, Copy)]
pub struct PairingScore {
    pub players: [usize; 2],
    pub points: [f64; 2],
    /// A known strength that the second player has in this pairing, on top of its fitted one.
    pub handicap: f64,
}

impl PairingScore {
    /// Returns the first player's lead.
    fn lead(&self, strengths: &DVector<f64>) -> f64 {
        strengths[self.players[0]] - strengths[self.players[1]] - self.handicap
    }
}

pub struct Optimum {
    pub strengths: DVector<f64>,
    pub log_likelihood: f64,
    /// The derivative of the maximum log-likelihood with respect to `contrast · strengths` (see
    /// `maximise`). It is 0 if no contrast was given.
    pub slope: f64,
}

struct Derivatives {
    gradient: DVector<f64>,
    /// The negative of the Hessian, factored.
    curvature: Cholesky<f64, Dyn>,
}

/// Maximizes the likelihood by Newton's method, beginning at `start`.
///
/// A `contrast` has one weight per player. For example, `[1, -1, 0]` selects the first player's
/// lead over the second. If one is given, `contrast · strengths` keeps the value it has at `start`.
pub fn maximise(
    pairing_scores: &[PairingScore],
    start: DVector<f64>,
    contrast: Option<&DVector<f64>>,
) -> Optimum {
    let mut optimum = Optimum {
        log_likelihood: log_likelihood(pairing_scores, &start),
        strengths: start,
        slope: 0.0,
    };
    for _ in 0..MAX_STEPS {
        let Derivatives { gradient, curvature } = derivatives(pairing_scores, &optimum.strengths);
        let mut step = curvature.solve(&gradient);
        if let Some(contrast) = contrast {
            // This removes the part of the step that would change `contrast · strengths`. The slope
            // is the Lagrange multiplier of that condition.
            let response = curvature.solve(contrast);
            optimum.slope = contrast.dot(&step) / contrast.dot(&response);
            step -= response * optimum.slope;
        }
        let gain = gradient.dot(&step);
        let longest = step.amax();
        // The step is limited to `MAX_STEP_SIZE`, and halved until the likelihood does not fall.
        let lengths =
            (0..40).map(|halvings| (MAX_STEP_SIZE / longest).min(1.0) / 2f64.powi(halvings));
        let mut candidates = lengths.map(|length| {
            let strengths = &optimum.strengths + &step * length;
            Optimum {
                log_likelihood: log_likelihood(pairing_scores, &strengths),
                strengths,
                ..optimum
            }
        });
        // Near the maximum, an improvement can be smaller than the rounding error.
        let min_accepted = optimum.log_likelihood - 1e-13 * optimum.log_likelihood.abs();
        match candidates.find(|it| it.log_likelihood >= min_accepted) {
            Some(better) => optimum = better,
            None => break,
        }
        if gain < TOLERANCE {
            break;
        }
    }
    optimum
}

/// Returns, for each pairing, how far the estimate of `contrast · strengths` moves if the pairing's
/// score rises by one standard deviation.
pub fn influences(
    pairing_scores: &[PairingScore],
    strengths: &DVector<f64>,
    contrast: &DVector<f64>,
) -> Vec<f64> {
    let response = derivatives(pairing_scores, strengths).curvature.solve(contrast);
    let influence =
        |it @ &PairingScore { players: [a, b], points: [won, lost], .. }: &PairingScore| {
            // The divisor is 1 / √(p (1 - p)), where `p` is the expected score.
            let deviation = (won + lost).sqrt() / (2.0 * (it.lead(strengths) / 2.0).cosh());
            (response[a] - response[b]) * deviation
        };
    pairing_scores.iter().map(influence).collect()
}

fn log_likelihood(pairing_scores: &[PairingScore], strengths: &DVector<f64>) -> f64 {
    let fit = pairing_scores.iter().map(|it @ &PairingScore { points: [won, lost], .. }| {
        let lead = it.lead(strengths);
        let upsets = if lead > 0.0 { lost } else { won };
        // This is `won * ln(p) + lost * ln(1 - p)`, where `p` is the first player's expected score, in a
        // form that cannot overflow.
        -(won + lost) * (-lead.abs()).exp().ln_1p() - upsets * lead.abs()
    });
    // There are two penalties: the ridge, and the squared sum of the strengths. The second only
    // centres the strengths on zero, because the fit depends on their differences alone.
    fit.sum::<f64>() - (RIDGE * strengths.norm_squared() + strengths.sum().powi(2)) / 2.0
}

/// Returns the derivatives of `log_likelihood`.
fn derivatives(pairing_scores: &[PairingScore], strengths: &DVector<f64>) -> Derivatives {
    let count = strengths.len();
    let mut gradient = (strengths * -RIDGE).add_scalar(-strengths.sum());
    // Only the lower triangle is read.
    let mut curvature = DMatrix::from_diagonal_element(count, count, RIDGE).add_scalar(1.0);
    for it @ &PairingScore { players: [a, b], points: [won, lost], .. } in pairing_scores {
        let odds = it.lead(strengths).exp();
        let win_probability = 1.0 / (1.0 + 1.0 / odds);
        let loss_probability = 1.0 / (1.0 + odds);
        gradient[a] += won * loss_probability - lost * win_probability;
        gradient[b] -= won * loss_probability - lost * win_probability;
        let information = (won + lost) * win_probability * loss_probability;
        curvature[(a, a)] += information;
        curvature[(b, b)] += information;
        curvature[(a.max(b), a.min(b))] -= information;
    }
    // Rounding can cancel the ridge if the players fall into groups that have not met.
    let curvature = Cholesky::new_with_substitute(curvature, RIDGE).expect("the ridge is positive");
    Derivatives { gradient, curvature }
}
