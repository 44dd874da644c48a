//! Measures how much the games of a pairing (two players that meet) share their moves, and so how
//! many independent pairs they are worth. A pair is one opening played once with each colour.
//!
//! Two games that pass through the same positions tend to end alike, whichever player is stronger.
//! If all games have the same opening, their results cannot show how strong that tendency is. So
//! the correlation of two games is not measured. It is assumed from the number of moves that they
//! share, and is deliberately set high.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};

use aireversi_games::hash_of;

/// Games are compared in segments of this many moves. Games seldom share a whole segment by chance.
const SEGMENT_MOVES: usize = 4;

/// The first segment of a game has only this many moves.
const FIRST_MOVES: usize = 2;

/// The correlation of two games that share only their first segment. It matters only with hundreds
/// of pairs from one opening.
const MIN_CORRELATION: f64 = 0.001;

/// The correlation begins to rise once two games have this fraction of their moves in common. Only
/// the moves after the opening count.
const RISES_FROM: f64 = 0.02;

/// The correlation reaches 1, so that two games count as one, once they have this fraction of their
/// moves in common. A strong player has often decided a game by then.
const IDENTICAL_FROM: f64 = 0.45;

/// Overlap is ignored if it would divide the number of pairs by less than this. Games from
/// different openings now and then meet by chance, and that should not change the results.
pub(super) const MIN_DESIGN_EFFECT: f64 = 1.05;

/// The most pairs of one pairing whose traces are kept.
const MAX_KEPT_PAIRS: usize = 8192;

/// This number of kept pairs is divided equally among the pairings of a tournament, but each gets
/// at least `MIN_KEPT_PAIRS`.
const KEPT_PAIRS_PER_TOURNAMENT: usize = 65_536;
const MIN_KEPT_PAIRS: usize = 16;

/// The segments that a game passed through after its opening.
pub struct Trace {
    /// A hash of each segment. The last one ends with the game. The first and the last may overlap
    /// their neighbours.
    segments: Box<[u64]>,
    /// The number of moves from the opening to the end of the second segment.
    second_end: u32,
    /// The number of moves after the opening.
    moves: u32,
}

/// Adds up the correlations between pairs of games, which arrive one at a time.
#[derive(Default)]
pub struct Overlap {
    /// How many of the first `MAX_KEPT_PAIRS` pairs passed through each segment.
    visits: HashMap<u64, u32>,
    pairs: usize,
    /// The sum of each pair's correlations with all earlier pairs.
    correlations: f64,
}

/// A random sample of a pairing's pairs. It does not depend on the order in which they are offered.
pub struct PairSample {
    capacity: usize,
    /// The sampled pairs, by the hash of their number. Those with the lowest hashes are kept.
    pairs: BTreeMap<u64, [Trace; 2]>,
    mean_correlation: OnceCell<f64>,
}

impl Trace {
    /// Traces a game that has this many `moves` after its opening. `hash_after` returns the hash of
    /// the position after some of them. It is called with rising counts, and only at the ends of
    /// segments, because hashing a position is slow.
    ///
    /// `empty_cells` is the number of empty squares at the end of the opening. From the second
    /// segment on, segments end when that number is a multiple of `SEGMENT_MOVES`, so they line up
    /// in games whose openings differ in length. `seat` is the side that the pairing's first player
    /// had. Games with different seats never share a segment.
    pub fn new(
        moves: usize,
        empty_cells: usize,
        seat: usize,
        mut hash_after: impl FnMut(usize) -> u64,
    ) -> Self {
        let second_end = SEGMENT_MOVES + empty_cells % SEGMENT_MOVES;
        let ends = [FIRST_MOVES].into_iter().chain((second_end..).step_by(SEGMENT_MOVES));
        let ends = Vec::from_iter(ends.take_while(|&end| end < moves).chain([moves]));
        let start_of = |end: usize| end.saturating_sub(SEGMENT_MOVES);
        let mut is_needed = vec![false; moves + 1];
        for &end in &ends {
            is_needed[start_of(end)] = true;
            is_needed[end] = true;
        }
        let hash = |count: usize| if is_needed[count] { hash_after(count) } else { 0 };
        let positions = Vec::from_iter((0..=moves).map(hash));
        let segment = |&end: &usize| hash_of((seat, positions[start_of(end)], positions[end]));
        Self {
            segments: ends.iter().map(segment).collect(),
            second_end: second_end as u32,
            moves: moves as u32,
        }
    }

    /// Returns the correlation with a game that shares the first `segments` segments and no more.
    fn correlation(&self, segments: usize) -> f64 {
        if segments == 0 {
            0.0
        } else if segments == self.segments.len() {
            1.0
        } else if segments == 1 {
            MIN_CORRELATION
        } else {
            let shared = self.second_end as usize + SEGMENT_MOVES * (segments - 2);
            let share = shared as f64 / f64::from(self.moves);
            let rise = (share - RISES_FROM) / (IDENTICAL_FROM - RISES_FROM);
            rise.powi(2).clamp(MIN_CORRELATION, 1.0)
        }
    }
}

impl Overlap {
    pub fn add(&mut self, pair: &[Trace; 2]) {
        let with_kept = pair.iter().map(|game| self.correlation_with_kept(game)).sum::<f64>() / 2.0;
        // Only the first `MAX_KEPT_PAIRS` pairs are kept. If there were more, the sum is scaled up
        // to estimate the sum over all earlier pairs.
        self.correlations += with_kept * (self.pairs as f64 / MAX_KEPT_PAIRS as f64).max(1.0);
        if self.pairs < MAX_KEPT_PAIRS {
            for &segment in pair.iter().flat_map(|game| &game.segments) {
                *self.visits.entry(segment).or_default() += 1;
            }
        }
        self.pairs += 1;
    }

    /// Returns the number of independent pairs that the pairs so far are worth.
    pub fn effective_pairs(&self) -> f64 {
        let pairs = self.pairs as f64;
        effective_pairs(pairs, self.mean_correlation(), pairs)
    }

    /// Returns the sum of a game's correlations with the games of the kept pairs.
    fn correlation_with_kept(&self, game: &Trace) -> f64 {
        let mut sum = 0.0;
        // This is the number of kept games that share the current segment or a later one.
        let mut companions = 0;
        for (index, segment) in game.segments.iter().enumerate().rev() {
            // A game that reaches a later segment by other moves has the same prospects there, so
            // it counts as sharing the earlier segments too.
            companions = companions.max(self.visits.get(segment).copied().unwrap_or(0));
            sum += f64::from(companions) * (game.correlation(index + 1) - game.correlation(index));
        }
        sum
    }

    fn mean_correlation(&self) -> f64 {
        let pairs = self.pairs as f64;
        if self.pairs < 2 { 0.0 } else { 2.0 * self.correlations / (pairs * (pairs - 1.0)) }
    }
}

impl PairSample {
    /// Creates the sample for one pairing. `pairings` is the number of pairings in the tournament.
    pub fn new(pairings: usize) -> Self {
        let capacity = (KEPT_PAIRS_PER_TOURNAMENT / pairings).clamp(MIN_KEPT_PAIRS, MAX_KEPT_PAIRS);
        Self { capacity, pairs: BTreeMap::new(), mean_correlation: OnceCell::new() }
    }

    /// Returns whether the pair with this number would enter the sample. Once that is false, it
    /// stays false, so the pair's games need not be replayed.
    pub fn wants(&self, number: u64) -> bool {
        self.pairs.len() < self.capacity
            || self.pairs.last_key_value().is_some_and(|(&last, _)| hash_of(number) < last)
    }

    pub fn add(&mut self, number: u64, pair: [Trace; 2]) {
        self.pairs.insert(hash_of(number), pair);
        if self.pairs.len() > self.capacity {
            self.pairs.pop_last();
        }
        self.mean_correlation.take();
    }

    /// Estimates from the sample how many independent pairs all the pairing's `pairs` are worth.
    /// The result is never more than `at_most`.
    pub(super) fn effective_pairs(&self, pairs: f64, at_most: f64) -> f64 {
        let mean_correlation = self.mean_correlation.get_or_init(|| {
            let mut overlap = Overlap::default();
            self.pairs.values().for_each(|pair| overlap.add(pair));
            overlap.mean_correlation()
        });
        effective_pairs(pairs, *mean_correlation, at_most)
    }
}

fn effective_pairs(pairs: f64, mean_correlation: f64, at_most: f64) -> f64 {
    // The correlations multiply the variance of the pairs' mean by this factor.
    let design_effect = 1.0 + (pairs - 1.0) * mean_correlation;
    let effective = (pairs / design_effect).max(1.0);
    if effective * MIN_DESIGN_EFFECT < at_most { effective } else { at_most }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns a pair of 52-move games that follow `line` for `shared` moves, and then go their own
    /// way.
    fn pair(number: u64, line: u64, shared: usize) -> [Trace; 2] {
        let position = |moves| hash_of((moves, line, (moves > shared).then_some(number)));
        [0, 1].map(|seat| Trace::new(52, 52, seat, position))
    }

    /// Returns the effective number of pairs by `Overlap` and by `PairSample`, for pairs that take
    /// turns among `lines` different lines of play.
    fn worth(pairs: u64, lines: u64, shared: usize) -> [f64; 2] {
        let mut overlap = Overlap::default();
        let mut sample = PairSample::new(1);
        for number in 0..pairs {
            overlap.add(&pair(number, number % lines, shared));
            if sample.wants(number) {
                sample.add(number, pair(number, number % lines, shared));
            }
        }
        assert!(sample.pairs.len() <= MAX_KEPT_PAIRS);
        assert!(overlap.visits.len() <= MAX_KEPT_PAIRS * 2 * 14);
        [overlap.effective_pairs(), sample.effective_pairs(pairs as f64, pairs as f64)]
    }

    #[test]
    fn pairs_are_worth_less_the_longer_they_run_together() {
        let by_shared = [1, 3, 4, 8, 16, 24, 44].map(|shared| worth(100, 1, shared)[0].round());
        assert_eq!(by_shared, [100.0, 91.0, 37.0, 9.0, 2.0, 1.0, 1.0]);
        assert_eq!(worth(100, 100, 52), [100.0; 2]);
        assert_eq!(worth(100, 5, 44).map(f64::round), [5.0; 2]);
    }

    #[test]
    fn a_run_too_large_to_keep_is_estimated_from_a_part() {
        for lines in [2500, 10_000] {
            let [in_order, sampled] = worth(40_000, lines, 44).map(|found| found / lines as f64);
            assert!((0.95..1.05).contains(&sampled), "{sampled} for {lines}");
            // The first pairs have come up more often than the rest, so they overstate the overlap.
            assert!((0.8..=1.0).contains(&in_order), "{in_order} for {lines}");
        }
    }

    #[test]
    fn the_sample_is_the_same_in_any_order() {
        let worth = |numbers: &mut dyn Iterator<Item = u64>| {
            let mut sample = PairSample::new(1000);
            numbers.for_each(|number| sample.add(number, pair(number, number % 7, 12)));
            sample.effective_pairs(500.0, 500.0)
        };
        assert_eq!(worth(&mut (0..500)), worth(&mut (0..500).rev()));
    }
}
