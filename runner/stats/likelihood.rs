//! The Bradley-Terry likelihood, and its maximum. Strengths are natural log-odds.

/// A pull towards zero, too weak to show in any figure. It gives a maximum even to results
/// that have none, such as a clean sweep.
const RIDGE: f64 = 1e-9;
const LONGEST_STEP: f64 = 4.0;
const SETTLED: f64 = 1e-11;
const MOST_STEPS: usize = 300;

/// The points that two players took from each other.
#[derive(Clone, Copy)]
pub struct Contest {
    pub players: [usize; 2],
    pub points: [f64; 2],
}

pub struct Summit {
    pub strengths: Vec<f64>,
    pub height: f64,
    /// How fast the height changes with the value that the contrast is held at.
    pub slope: f64,
}

/// Climbs from `start` by Newton's method. With a `contrast`, its product with the strengths
/// keeps the value that it has at the start.
pub fn maximise(contests: &[Contest], start: Vec<f64>, contrast: Option<&[f64]>) -> Summit {
    let mut summit = Summit { height: height(contests, &start), strengths: start, slope: 0.0 };
    for _ in 0..MOST_STEPS {
        let (gradient, curvature) = derivatives(contests, &summit.strengths);
        let mut step = curvature.solve(&gradient);
        if let Some(contrast) = contrast {
            let response = curvature.solve(contrast);
            summit.slope = dot(contrast, &step) / dot(contrast, &response);
            step = moved(&step, &response, -summit.slope);
        }
        let gain = dot(&gradient, &step);
        let longest = step.iter().fold(0.0, |longest, part| part.abs().max(longest));
        let lengths =
            (0..40).map(|halvings| (LONGEST_STEP / longest).min(1.0) / 2f64.powi(halvings));
        let mut tries = lengths
            .map(|length| moved(&summit.strengths, &step, length))
            .map(|to| (height(contests, &to), to));
        // Close to the top, a rise is smaller than the rounding of the height.
        let no_lower = summit.height - 1e-13 * summit.height.abs();
        let Some((height, strengths)) = tries.find(|(height, _)| *height >= no_lower) else {
            break;
        };
        (summit.height, summit.strengths) = (height, strengths);
        if gain < SETTLED {
            break;
        }
    }
    summit
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn moved(from: &[f64], direction: &[f64], length: f64) -> Vec<f64> {
    from.iter().zip(direction).map(|(from, direction)| from + length * direction).collect()
}

fn height(contests: &[Contest], strengths: &[f64]) -> f64 {
    let fit = contests.iter().map(|&Contest { players: [a, b], points: [won, lost] }| {
        let lead = strengths[a] - strengths[b];
        let upsets = if lead > 0.0 { lost } else { won };
        -(won + lost) * (-lead.abs()).exp().ln_1p() - upsets * lead.abs()
    });
    // Only differences count, so holding the sum at zero changes nothing else.
    fit.sum::<f64>()
        - (RIDGE * dot(strengths, strengths) + strengths.iter().sum::<f64>().powi(2)) / 2.0
}

fn derivatives(contests: &[Contest], strengths: &[f64]) -> (Vec<f64>, Cholesky) {
    let (count, sum) = (strengths.len(), strengths.iter().sum::<f64>());
    let mut gradient: Vec<_> = strengths.iter().map(|strength| -RIDGE * strength - sum).collect();
    let mut curvature: Vec<_> = (0..count).map(|row| vec![1.0; row + 1]).collect();
    for &Contest { players: [a, b], points: [won, lost] } in contests {
        let odds = (strengths[a] - strengths[b]).exp();
        let (wins, loses) = (1.0 / (1.0 + 1.0 / odds), 1.0 / (1.0 + odds));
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
