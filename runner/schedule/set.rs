//! A set of the ids of games, or of trials (questions about fixed positions).

use fixedbitset::FixedBitSet;

#[derive(Default)]
pub struct IdSet(FixedBitSet);

impl IdSet {
    /// Adds the id, and returns whether it was new.
    pub fn insert(&mut self, id: u64) -> bool {
        let index = id as usize;
        // The size is doubled, so that a run of millions of games does not copy the set for every
        // game.
        self.0.grow((index + 1).next_power_of_two());
        !self.0.put(index)
    }

    pub fn contains(&self, id: u64) -> bool {
        self.0.contains(id as usize)
    }

    pub fn count(&self) -> u64 {
        self.0.count_ones(..) as u64
    }
}
