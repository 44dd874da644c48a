//! The Bradley-Terry likelihood and its maximization. The model rates players from their scores
//! against each other. Strengths are in natural log-odds: a player with a lead of `d` is expected
//! to score `1 / (1 + exp(-d))` per game.

/// A ridge penalty that is too small to affect any reported figure. It ensures that a maximum
/// exists even when, for example, one player won every game.
const RIDGE: f64 = 1e-9;
const MAX_STEP_SIZE: f64 = 4.0;
const TOLERANCE: f64 = 1e-11;
const MAX_STEPS: usize = 300;

/// The points that two players scored against each other.
#[derive(Clone, Copy)]
pub struct PairScore {
    pub players: [usize; 2],
    pub points: [f64; 2],
}

pub struct Optimum {
    pub strengths: Vec<f64>,
    pub log_likelihood: f64,
    /// The derivative of the maximum log-likelihood with respect to `contrast · strengths` (see
    /// `maximise`). It is 0 if no contrast was given.
    pub slope: f64,
}

/// Maximizes the likelihood by Newton's method, beginning at `start`.
///
/// A `contrast` has one weight per player. For example, `[1, -1, 0]` selects the first player's
/// lead over the second. If one is given, `contrast · strengths` keeps the value it has at `start`.
pub fn maximise(pair_scores: &[PairScore], start: Vec<f64>, contrast: Option<&[f64]>) -> Optimum {
    let mut optimum = Optimum {
        log_likelihood: log_likelihood(pair_scores, &start),
        strengths: start,
        slope: 0.0,
    };
    for _ in 0..MAX_STEPS {
        let (gradient, curvature) = derivatives(pair_scores, &optimum.strengths);
        let mut step = curvature.solve(&gradient);
        if let Some(contrast) = contrast {
            // This removes the part of the step that would change `contrast · strengths`. The slope
            // is the Lagrange multiplier of that condition.
            let response = curvature.solve(contrast);
            optimum.slope = dot(contrast, &step) / dot(contrast, &response);
            step = moved(&step, &response, -optimum.slope);
        }
        let gain = dot(&gradient, &step);
        let longest = step.iter().fold(0.0, |longest, part| part.abs().max(longest));
        // The step is limited to `MAX_STEP_SIZE`, and halved until the likelihood does not fall.
        let lengths =
            (0..40).map(|halvings| (MAX_STEP_SIZE / longest).min(1.0) / 2f64.powi(halvings));
        let mut candidates = lengths
            .map(|length| moved(&optimum.strengths, &step, length))
            .map(|to| (log_likelihood(pair_scores, &to), to));
        // Near the maximum, an improvement can be smaller than the rounding error.
        let min_accepted = optimum.log_likelihood - 1e-13 * optimum.log_likelihood.abs();
        let Some((log_likelihood, strengths)) =
            candidates.find(|(log_likelihood, _)| *log_likelihood >= min_accepted)
        else {
            break;
        };
        (optimum.log_likelihood, optimum.strengths) = (log_likelihood, strengths);
        if gain < TOLERANCE {
            break;
        }
    }
    optimum
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn moved(from: &[f64], direction: &[f64], length: f64) -> Vec<f64> {
    from.iter().zip(direction).map(|(from, direction)| from + length * direction).collect()
}

fn log_likelihood(pair_scores: &[PairScore], strengths: &[f64]) -> f64 {
    let fit = pair_scores.iter().map(|&PairScore { players: [a, b], points: [won, lost] }| {
        let lead = strengths[a] - strengths[b];
        let upsets = if lead > 0.0 { lost } else { won };
        // This is `won * ln(p) + lost * ln(1 - p)`, where `p` is the expected score of `a`, in a
        // form that cannot overflow.
        -(won + lost) * (-lead.abs()).exp().ln_1p() - upsets * lead.abs()
    });
    // There are two penalties: the ridge, and the squared sum of the strengths. The second only
    // centres the strengths on zero, because the fit depends on their differences alone.
    fit.sum::<f64>()
        - (RIDGE * dot(strengths, strengths) + strengths.iter().sum::<f64>().powi(2)) / 2.0
}

/// Returns the gradient of `log_likelihood`, and the factored negative of its Hessian.
fn derivatives(pair_scores: &[PairScore], strengths: &[f64]) -> (Vec<f64>, Cholesky) {
    let count = strengths.len();
    let sum = strengths.iter().sum::<f64>();
    let mut gradient: Vec<_> = strengths.iter().map(|strength| -RIDGE * strength - sum).collect();
    let mut curvature: Vec<_> = (0..count).map(|row| vec![1.0; row + 1]).collect();
    for &PairScore { players: [a, b], points: [won, lost] } in pair_scores {
        let odds = (strengths[a] - strengths[b]).exp();
        let win_probability = 1.0 / (1.0 + 1.0 / odds);
        let loss_probability = 1.0 / (1.0 + odds);
        gradient[a] += won * loss_probability - lost * win_probability;
        gradient[b] -= won * loss_probability - lost * win_probability;
        let information = (won + lost) * win_probability * loss_probability;
        curvature[a][a] += information;
        curvature[b][b] += information;
        curvature[a.max(b)][a.min(b)] -= information;
    }
    (gradient, Cholesky::of(curvature))
}

/// The lower triangular Cholesky factor of a symmetric matrix.
struct Cholesky(Vec<Vec<f64>>);

impl Cholesky {
    /// Factors the matrix whose lower triangle is `rows`, after adding `RIDGE` to its diagonal.
    fn of(mut rows: Vec<Vec<f64>>) -> Self {
        for index in 0..rows.len() {
            let (above, [row, ..]) = rows.split_at_mut(index) else { unreachable!() };
            for (column, earlier) in above.iter().enumerate() {
                row[column] = (row[column] - dot(&row[..column], earlier)) / earlier[column];
            }
            row[index] = ((row[index] - dot(&row[..index], &row[..index])).max(0.0) + RIDGE).sqrt();
        }
        Self(rows)
    }

    fn solve(&self, right_side: &[f64]) -> Vec<f64> {
        let mut solution = right_side.to_vec();
        for (index, row) in self.0.iter().enumerate() {
            solution[index] = (solution[index] - dot(&solution[..index], row)) / row[index];
        }
        for (index, row) in self.0.iter().enumerate().rev() {
            let value = solution[index] / row[index];
            solution[index] = value;
            solution[..index]
                .iter_mut()
                .zip(row)
                .for_each(|(earlier, factor)| *earlier -= factor * value);
        }
        solution
    }
}
