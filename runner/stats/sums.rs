//! Computes the mean of integers without storing them. The result does not depend on their order.

use super::{Confidence, Mean};

#[derive(Clone, Copy, Default)]
pub struct Sums {
    count: u64,
    sum: i128,
    squares: i128,
    has_zero: bool,
}

impl Sums {
    pub fn add(&mut self, value: i64) {
        self.count += 1;
        self.sum += i128::from(value);
        self.squares += i128::from(value).pow(2);
        self.has_zero |= value == 0;
    }

    /// Returns the sums of the negated values.
    pub fn negated(self) -> Self {
        Self { sum: -self.sum, ..self }
    }

    pub fn mean(&self) -> Option<f64> {
        (self.count > 0).then(|| self.sum as f64 / self.count as f64)
    }

    /// Returns the mean with its interval. Returns `None` if all values are equal, because they
    /// then give no estimate of the variance.
    pub fn interval(&self, confidence: Confidence) -> Option<Mean> {
        let count = self.count as f64;
        let spread = self.spread();
        Mean::of_moments(count, (self.mean()?, spread as f64 / count.powi(2)), confidence)
            .filter(|_| spread > 0)
    }

    /// Works like `interval`, for values that count events and so are never negative.
    ///
    /// If a value is 0, the events may be rare. A sample that happens to have few of them then has
    /// a small variance too, so Student's interval is narrowest just when it is most wrong. It is
    /// therefore widened to include the Poisson interval of the total.
    pub fn count_interval(&self, confidence: Confidence) -> Option<Mean> {
        let mut interval = self.interval(confidence)?;
        if self.has_zero {
            let count = self.count as f64;
            let total = self.sum as f64;
            // Events that come in bursts vary more than Poisson's model allows. They are counted
            // in bursts whose size is the variance divided by the mean (the quasi-Poisson model).
            let burst = (self.spread() as f64 / ((count - 1.0) * total)).max(1.0);
            let bursts = total / burst;
            let bound = |shape, z| gamma_quantile(shape, z) * burst / count;
            interval.low = interval.low.min(bound(bursts, -confidence.z));
            interval.high = interval.high.max(bound(bursts + 1.0, confidence.z));
        }
        Some(Mean { low: interval.low.max(0.0), ..interval })
    }

    /// Returns the variance times the square of the count. As an integer, it is exact.
    fn spread(&self) -> i128 {
        i128::from(self.count) * self.squares - self.sum.pow(2)
    }
}

/// Returns the quantile of a gamma distribution that corresponds to the standard normal quantile
/// `z`, by the approximation of Wilson and Hilferty.
fn gamma_quantile(shape: f64, z: f64) -> f64 {
    shape * (1.0 - 1.0 / (9.0 * shape) + z / (3.0 * shape.sqrt())).powi(3)
}

#[cfg(test)]
mod tests {
    use aireversi_games::Rng;

    use super::*;

    fn of(values: &[i64]) -> Sums {
        let mut sums = Sums::default();
        values.iter().for_each(|&value| sums.add(value));
        sums
    }

    #[test]
    fn a_count_has_students_interval_unless_a_value_is_zero() {
        let interval = |values| of(values).count_interval(Confidence::PLAIN).unwrap();
        assert!((interval(&[1, 2, 3, 4, 5]).high - 4.9632).abs() < 1e-3);
        // The exact Poisson interval for one event ends at 5.572.
        let rare = interval(&[0, 0, 0, 0, 0, 0, 0, 0, 0, 1]);
        assert!(rare.low == 0.0 && (rare.high - 0.5572).abs() < 2e-3);
    }

    fn at_most_one(rng: &mut Rng, mean: f64) -> i64 {
        i64::from(rng.fraction() < mean)
    }

    fn poisson(rng: &mut Rng, mean: f64) -> i64 {
        let mut time = 0.0;
        let is_in_time = |_: &i64| {
            time -= (1.0 - rng.fraction()).ln();
            time < mean
        };
        (0..).take_while(is_in_time).count() as i64
    }

    /// Draws a count in which each event makes a further one more likely.
    fn geometric(rng: &mut Rng, mean: f64) -> i64 {
        (0..).take_while(|_| rng.fraction() < mean / (1.0 + mean)).count() as i64
    }

    #[test]
    fn the_interval_of_a_rare_count_covers_the_mean_95_times_in_100() {
        let mut rng = Rng::new(1, "rare counts");
        let mut worst_student = 1.0_f64;
        let mut worst = 1.0_f64;
        for draw in [at_most_one, poisson, geometric] {
            for mean in [0.02, 0.1, 0.3, 0.5, 0.8] {
                for games in [3, 6, 12, 30, 100] {
                    let sample = |_| of(&Vec::from_iter((0..games).map(|_| draw(&mut rng, mean))));
                    let samples = Vec::from_iter((0..2000).map(sample));
                    let coverage = |interval: fn(&Sums, Confidence) -> Option<Mean>| {
                        let shown = samples.iter().filter_map(|it| interval(it, Confidence::PLAIN));
                        let held =
                            Vec::from_iter(shown.map(|it| (it.low..=it.high).contains(&mean)));
                        held.iter().filter(|&&is_held| is_held).count() as f64 / held.len() as f64
                    };
                    worst_student = worst_student.min(coverage(Sums::interval));
                    worst = worst.min(coverage(Sums::count_interval));
                }
            }
        }
        println!("The lowest coverage is {worst:.3}, and {worst_student:.3} for Student's t.");
        assert!(worst >= 0.95 && worst_student < 0.9);
    }

    #[test]
    fn there_is_a_t_interval_only_if_the_values_differ() {
        let Mean { mean, low, high } =
            of(&[1, 2, 3, 4, 5]).negated().interval(Confidence::PLAIN).unwrap();
        assert!(mean == -3.0 && (low + 4.9632).abs() < 1e-3 && (high + 1.0368).abs() < 1e-3);
        assert!(
            of(&[7; 9]).interval(Confidence::PLAIN).is_none() && of(&[7; 9]).mean() == Some(7.0)
        );
    }
}
