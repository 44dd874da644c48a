//! Seeded randomness that is the same on every machine and in every version.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng as _, SeedableRng};
use sha2::{Digest, Sha256};

/// A stream of random numbers. Ranges and shuffles are implemented here because `rand` may change
/// its algorithms, and a stopped run must resume with the same games.
pub struct Rng(ChaCha8Rng);

impl Rng {
    /// Creates a stream from a seed and a label that says what the numbers are for. Different
    /// labels give independent streams, so using more numbers for one purpose does not affect
    /// another.
    pub fn new(seed: u64, purpose: &str) -> Self {
        let key = Sha256::new().chain_update(seed.to_le_bytes()).chain_update(purpose).finalize();
        Self(ChaCha8Rng::from_seed(key.into()))
    }

    /// Returns the next 64 bits.
    pub fn next_u64(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Returns a number in `0..bound`. The numbers are uniform except for a negligible bias, of at
    /// most `bound` parts in 2^64.
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.next_u64()) * bound as u128) >> 64) as usize
    }

    /// Returns a number in `0.0..1.0`.
    pub fn fraction(&mut self) -> f64 {
        // An `f64` has 53 bits of precision, so the top 53 random bits are used.
        (self.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Returns a random item, or `None` if `items` is empty.
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }

    /// Returns a random item, with a probability that is proportional to `exp(logit(item))`.
    pub fn pick_by_logit<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        logit: impl Fn(&T) -> f64,
    ) -> Option<T> {
        // Adding Gumbel noise to each logit and taking the highest gives exactly that probability.
        let noisy = items.into_iter().map(|it| (logit(&it) - (-self.fraction().ln()).ln(), it));
        noisy.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, item)| item)
    }

    /// Puts `items` in a random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_gives_the_same_numbers_in_every_version() {
        let mut rng = Rng::new(1, "pinned");
        let mut items = [0, 1, 2, 3, 4, 5];
        rng.shuffle(&mut items);
        assert_eq!((items, rng.below(1_000_000)), ([1, 0, 2, 5, 3, 4], 498_938));
    }

    #[test]
    fn an_item_is_picked_in_proportion_to_the_exponential_of_its_logit() {
        let mut rng = Rng::new(3, "logits");
        let picks = (0..40_000).filter_map(|_| rng.pick_by_logit([1.0_f64, 3.0], |it| it.ln()));
        let ones = picks.filter(|&it| it == 1.0).count();
        assert!((9_700..10_300).contains(&ones), "{ones}");
    }

    #[test]
    fn every_order_is_equally_likely() {
        let mut rng = Rng::new(2, "orders");
        let mut counts = std::collections::HashMap::new();
        for _ in 0..60_000 {
            let mut items = [0, 1, 2];
            rng.shuffle(&mut items);
            *counts.entry(items).or_insert(0) += 1;
        }
        assert_eq!(counts.len(), 6);
        assert!(counts.values().all(|count| (9_600..10_400).contains(count)), "{counts:?}");
    }
}
