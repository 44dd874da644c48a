//! The Bradley-Terry likelihood, and its maximum. Strengths are natural log-odds.

/// A pull towards zero, too weak to show in any figure. It gives a maximum even to results
/// that have none, such as a clean sweep.
const RIDGE: f64 = 1e-9;
const MAX_STEP_SIZE: f64 = 4.0;
const TOLERANCE: f64 = 1e-11;
const MAX_STEPS: usize = 300;

/// The points that two players took from each other.
#[derive(Clone, Copy)]
pub struct PairScore {
    pub players: [usize; 2],
    pub points: [f64; 2],
}

pub struct Optimum {
    pub strengths: Vec<f64>,
    pub height: f64,
    /// How fast the height changes with the value that the contrast is held at.
    pub slope: f64,
}

/// Climbs from `start` by Newton's method. With a `contrast`, its product with the strengths
/// keeps the value that it has at the start.
pub fn maximise(pair_scores: &[PairScore], start: Vec<f64>, contrast: Option<&[f64]>) -> Optimum {
    let mut optimum = Optimum { height: height(pair_scores, &start), strengths: start, slope: 0.0 };
    for _ in 0..MAX_STEPS {
        let (gradient, curvature) = derivatives(pair_scores, &optimum.strengths);
        let mut step = curvature.solve(&gradient);
        if let Some(contrast) = contrast {
            let response = curvature.solve(contrast);
            optimum.slope = dot(contrast, &step) / dot(contrast, &response);
            step = moved(&step, &response, -optimum.slope);
        }
        let gain = dot(&gradient, &step);
        let longest = step.iter().fold(0.0, |longest, part| part.abs().max(longest));
        let lengths =
            (0..40).map(|halvings| (MAX_STEP_SIZE / longest).min(1.0) / 2f64.powi(halvings));
        let mut tries = lengths
            .map(|length| moved(&optimum.strengths, &step, length))
            .map(|to| (height(pair_scores, &to), to));
        // Close to the top, a rise is smaller than the rounding of the height.
        let no_lower = optimum.height - 1e-13 * optimum.height.abs();
        let Some((height, strengths)) = tries.find(|(height, _)| *height >= no_lower) else {
            break;
        };
        (optimum.height, optimum.strengths) = (height, strengths);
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

fn height(pair_scores: &[PairScore], strengths: &[f64]) -> f64 {
    let fit = pair_scores.iter().map(|&PairScore { players: [a, b], points: [won, lost] }| {
        let lead = strengths[a] - strengths[b];
        let upsets = if lead > 0.0 { lost } else { won };
        -(won + lost) * (-lead.abs()).exp().ln_1p() - upsets * lead.abs()
    });
    // Only differences count, so holding the sum at zero changes nothing else.
    fit.sum::<f64>()
        - (RIDGE * dot(strengths, strengths) + strengths.iter().sum::<f64>().powi(2)) / 2.0
}

fn derivatives(pair_scores: &[PairScore], strengths: &[f64]) -> (Vec<f64>, Cholesky) {
    let count = strengths.len();
    let sum = strengths.iter().sum::<f64>();
    let mut gradient: Vec<_> = strengths.iter().map(|strength| -RIDGE * strength - sum).collect();
    let mut curvature: Vec<_> = (0..count).map(|row| vec![1.0; row + 1]).collect();
    for &PairScore { players: [a, b], points: [won, lost] } in pair_scores {
        let odds = (strengths[a] - strengths[b]).exp();
        let wins = 1.0 / (1.0 + 1.0 / odds);
        let loses = 1.0 / (1.0 + odds);
        gradient[a] += won * loses - lost * wins;
        gradient[b] -= won * loses - lost * wins;
        let bend = (won + lost) * wins * loses;
        curvature[a][a] += bend;
        curvature[b][b] += bend;
        curvature[a.max(b)][a.min(b)] -= bend;
    }
    (gradient, Cholesky::of(curvature))
}

/// The lower triangle of a matrix's square root.
struct Cholesky(Vec<Vec<f64>>);

impl Cholesky {
    /// Takes a lower triangle, and adds the ridge to it.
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
