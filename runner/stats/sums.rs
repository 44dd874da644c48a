//! Computes the mean of integers without storing them. The result does not depend on their order.

use super::{Confidence, Mean};

#[derive(Clone, Copy, Default)]
pub struct Sums {
    count: u64,
    sum: i128,
    squares: i128,
}

impl Sums {
    pub fn add(&mut self, value: i64) {
        self.count += 1;
        self.sum += i128::from(value);
        self.squares += i128::from(value).pow(2);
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
        // This is the variance times the square of the count. As an integer, it is exact.
        let spread = i128::from(self.count) * self.squares - self.sum.pow(2);
        Mean::of_moments(count, (self.mean()?, spread as f64 / count.powi(2)), confidence)
            .filter(|_| spread > 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(values: &[i64]) -> Sums {
        let mut sums = Sums::default();
        values.iter().for_each(|&value| sums.add(value));
        sums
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
