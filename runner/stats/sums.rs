//! Computes the mean of a count per game, such as the lines cleared in Tetris, and its confidence
//! interval. Only exact sums are stored, so the result does not depend on the order of the games.

use super::mean::Moments;
use super::{Confidence, Mean};

/// A player can be declared ahead on any of several metrics, so the allowed probability of a false
/// verdict is divided among them. Each metric in turn gets this share of what is left, and the last
/// gets the rest. For example, 5% is divided into 4%, 0.8% and 0.2%.
const ERROR_SHARE: f64 = 0.8;

#[derive(Clone, Copy, Default)]
pub struct Sums {
    count: u64,
    sum: i128,
    squares: i128,
    /// The sum of the absolute values.
    absolute: i128,
    /// Whether the count was 0 in some game. For a difference, both counts must have been 0.
    has_zero: bool,
}

impl Sums {
    pub fn add(&mut self, value: u32) {
        self.add_difference(value, 0);
    }

    /// Adds the lead of one count over another.
    pub fn add_difference(&mut self, own: u32, other: u32) {
        let value = i128::from(own) - i128::from(other);
        self.count += 1;
        self.sum += value;
        self.squares += value.pow(2);
        self.absolute += value.abs();
        self.has_zero |= own == 0 && other == 0;
    }

    /// Returns the sums of the negated values.
    pub fn negated(self) -> Self {
        Self { sum: -self.sum, ..self }
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn mean(&self) -> Option<f64> {
        (self.count > 0).then(|| self.sum as f64 / self.count as f64)
    }

    /// Returns the mean with Student's interval. Returns `None` if all values are equal, because
    /// they then give no estimate of the variance.
    fn interval(&self, confidence: Confidence) -> Option<Mean> {
        let count = self.count as f64;
        let spread = self.spread();
        let moments = Moments { mean: self.mean()?, variance: spread as f64 / count.powi(2) };
        Mean::of_moments(count, moments, confidence).filter(|_| spread > 0)
    }

    /// Works like `interval`, for values that count events and so are never negative.
    ///
    /// If a value is 0, the events may be rare. A sample that happens to have few of them then has
    /// a small variance too, so Student's interval is narrowest just when it is most wrong. It is
    /// therefore widened to include the Poisson interval of the total.
    pub fn count_interval(&self, confidence: Confidence) -> Option<Mean> {
        let mut interval = self.interval(confidence)?;
        if self.has_zero {
            let poisson = self.poisson_interval(self.sum, confidence);
            interval.low = interval.low.min(poisson.low);
            interval.high = interval.high.max(poisson.high);
        }
        Some(Mean { low: interval.low.max(0.0), ..interval })
    }

    /// Works like `count_interval`, for differences between two counts. The total of the positive
    /// differences (gains) and that of the negative ones (losses) each get a Poisson interval. The
    /// two margins of error are combined as `sqrt(a² + b²)`.
    pub fn lead_interval(&self, confidence: Confidence) -> Option<Mean> {
        let mut interval = self.interval(confidence)?;
        if self.has_zero {
            let gains = self.poisson_interval((self.absolute + self.sum) / 2, confidence);
            let losses = self.poisson_interval((self.absolute - self.sum) / 2, confidence);
            let error =
                |less: Mean, more: Mean| (less.mean - less.low).hypot(more.high - more.mean);
            interval.low = interval.low.min(interval.mean - error(gains, losses));
            interval.high = interval.high.max(interval.mean + error(losses, gains));
        }
        Some(interval)
    }

    /// Returns whether a player is shown to be ahead, given its leads in the metrics that rank the
    /// players. `leads` starts with the most important metric, and the first significant difference
    /// decides.
    pub fn is_significantly_ahead(
        leads: impl Iterator<Item = Self>,
        confidence: Confidence,
    ) -> bool {
        let mut leads = leads.filter(|lead| lead.spread() > 0).peekable();
        let mut left = 1.0;
        while let Some(lead) = leads.next() {
            let share = if leads.peek().is_some() { left * ERROR_SHARE } else { left };
            left -= share;
            // This is a continuity correction: totals come in whole numbers.
            let margin = 0.5 / lead.count as f64;
            if let Some(Mean { low, high, .. }) = lead.lead_interval(confidence.share(share))
                && (low > margin || high < -margin)
            {
                return low > 0.0;
            }
        }
        false
    }

    /// Returns the number of events per game with its Poisson interval, given the total of all
    /// games.
    fn poisson_interval(&self, events: i128, confidence: Confidence) -> Mean {
        let count = self.count as f64;
        // Events that come in bursts vary more than Poisson's model allows. They are counted in
        // bursts whose size is the variance divided by the mean (the quasi-Poisson model).
        let burst = (self.spread() as f64 / ((count - 1.0) * self.absolute as f64)).max(1.0);
        let bursts = events as f64 / burst;
        let bound = |shape, z| gamma_quantile(shape, z) * burst / count;
        Mean {
            mean: events as f64 / count,
            low: if events == 0 { 0.0 } else { bound(bursts, -confidence.z).max(0.0) },
            high: bound(bursts + 1.0, confidence.z),
        }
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

    const PLAIN: Confidence = Confidence::PLAIN;

    fn of(values: &[u32]) -> Sums {
        let mut sums = Sums::default();
        values.iter().for_each(|&value| sums.add(value));
        sums
    }

    #[test]
    fn a_count_has_students_interval_unless_a_value_is_zero() {
        let interval = |values| of(values).count_interval(PLAIN).unwrap();
        assert!((interval(&[1, 2, 3, 4, 5]).high - 4.9632).abs() < 1e-3);
        // The exact Poisson interval for one event ends at 5.572.
        let rare = interval(&[0, 0, 0, 0, 0, 0, 0, 0, 0, 1]);
        assert!(rare.low == 0.0 && (rare.high - 0.5572).abs() < 2e-3);
    }

    fn at_most_one(rng: &mut Rng, mean: f64) -> u32 {
        u32::from(rng.fraction() < mean)
    }

    fn poisson(rng: &mut Rng, mean: f64) -> u32 {
        let mut time = 0.0;
        let is_in_time = |_: &u32| {
            time -= (1.0 - rng.fraction()).ln();
            time < mean
        };
        (0..).take_while(is_in_time).count() as u32
    }

    /// Draws a count in which each event makes a further one more likely.
    fn geometric(rng: &mut Rng, mean: f64) -> u32 {
        (0..).take_while(|_| rng.fraction() < mean / (1.0 + mean)).count() as u32
    }

    /// Returns the share of the intervals that contain `truth`.
    fn coverage(
        samples: &[Sums],
        interval: fn(&Sums, Confidence) -> Option<Mean>,
        truth: f64,
    ) -> f64 {
        let shown = Vec::from_iter(samples.iter().filter_map(|it| interval(it, PLAIN)));
        let held = shown.iter().filter(|it| (it.low..=it.high).contains(&truth));
        held.count() as f64 / shown.len() as f64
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
                    let coverage = |interval| coverage(&samples, interval, mean);
                    worst_student = worst_student.min(coverage(Sums::interval));
                    worst = worst.min(coverage(Sums::count_interval));
                }
            }
        }
        println!("The lowest coverage is {worst:.3}, and {worst_student:.3} for Student's t.");
        assert!(worst >= 0.95 && worst_student < 0.9);
    }

    #[test]
    fn the_interval_of_a_lead_in_a_rare_count_covers_it_95_times_in_100() {
        let mut rng = Rng::new(1, "rare leads");
        let mut worst_student = 1.0_f64;
        let mut worst = 1.0_f64;
        for draw in [at_most_one, poisson, geometric] {
            for [own, other] in [[0.1, 0.0], [0.5, 0.0], [0.5, 0.1], [0.3, 0.3]] {
                for games in [3, 6, 12, 30, 100] {
                    let sample = |_| {
                        let mut sums = Sums::default();
                        for _ in 0..games {
                            sums.add_difference(draw(&mut rng, own), draw(&mut rng, other));
                        }
                        sums
                    };
                    let samples = Vec::from_iter((0..2000).map(sample));
                    let coverage = |interval| coverage(&samples, interval, own - other);
                    worst_student = worst_student.min(coverage(Sums::interval));
                    worst = worst.min(coverage(Sums::lead_interval));
                }
            }
        }
        println!("The lowest coverage is {worst:.3}, and {worst_student:.3} for Student's t.");
        assert!(worst >= 0.95 && worst_student < 0.92);
    }

    /// Returns the leads in lines and in pieces of one simulated Tetris player over an equal one.
    fn equal_leads(rng: &mut Rng, games: u32, lines: impl Fn(&mut Rng) -> u32) -> [Sums; 2] {
        let mut leads = [Sums::default(); 2];
        for _ in 0..games {
            let [own, other] = [(); 2].map(|()| {
                let lines = lines(rng);
                // Each cleared line uses up 2.5 pieces. `left` more are on the board at the end.
                let left: usize = (0..3).map(|_| 3 + rng.below(6)).sum();
                [lines, lines * 5 / 2 + left as u32]
            });
            (0..2).for_each(|metric| leads[metric].add_difference(own[metric], other[metric]));
        }
        leads
    }

    #[test]
    fn one_of_two_equal_players_is_shown_to_lead_in_at_most_5_runs_in_100() {
        const RUNS: usize = 2000;
        let mut rng = Rng::new(1, "equal players");
        let mut worst_student = 0;
        let mut worst = 0;
        for draw in [poisson, geometric] {
            for mean in [0.02, 0.1, 0.5, 2.5, 20.0] {
                for games in [3, 6, 12, 30] {
                    let run = |_| equal_leads(&mut rng, games, |rng| draw(rng, mean));
                    let runs = Vec::from_iter((0..RUNS).map(run));
                    let by_student = |leads: &&[Sums; 2]| {
                        let mut intervals = leads.iter().filter_map(|it| it.interval(PLAIN));
                        intervals.any(|it| it.low > 0.0 || it.high < 0.0)
                    };
                    let has_verdict = |leads: &&[Sums; 2]| {
                        let either = [**leads, leads.map(Sums::negated)];
                        either
                            .iter()
                            .any(|it| Sums::is_significantly_ahead(it.iter().copied(), PLAIN))
                    };
                    worst_student = worst_student.max(runs.iter().filter(by_student).count());
                    worst = worst.max(runs.iter().filter(has_verdict).count());
                }
            }
        }
        println!("At most {worst} of {RUNS} err, and {worst_student} by Student's t alone.");
        assert!(worst <= RUNS / 20 && worst_student > RUNS / 12);
    }

    #[test]
    fn a_lead_in_a_later_metric_counts_unless_the_player_is_behind_in_an_earlier_one() {
        let ahead = of(&[8, 9, 10, 11]);
        let shows = |lines| Sums::is_significantly_ahead([lines, ahead].into_iter(), PLAIN);
        assert!(
            shows(of(&[0; 4])) && shows(of(&[0, 0, 0, 1]).negated()) && !shows(ahead.negated())
        );
    }

    #[test]
    fn there_is_a_t_interval_only_if_the_values_differ() {
        let Mean { mean, low, high } = of(&[1, 2, 3, 4, 5]).negated().interval(PLAIN).unwrap();
        assert!(mean == -3.0 && (low + 4.9632).abs() < 1e-3 && (high + 1.0368).abs() < 1e-3);
        assert!(of(&[7; 9]).interval(PLAIN).is_none() && of(&[7; 9]).mean() == Some(7.0));
    }
}
