//! The queue from which the search takes the children of a node, most promising first.

/// The costs of deferred moves start here, above the costs of all other moves. A move is deferred,
/// which means put at the end of the queue, if another thread is already searching it.
const DEFERRED_COST: i32 = 1 << 22;

/// A priority queue of a node's children. It is not sorted in advance, because a cutoff often ends
/// the search after the first few children.
pub struct MoveQueue {
    /// Each key is `cost * 64 + index`, where `index` identifies the child.
    keys: [i32; 64],
    length: usize,
    /// The number of moves that have been deferred.
    deferred: i32,
}

/// A child that was taken from a [`MoveQueue`].
#[derive(Clone, Copy)]
pub struct QueuedMove {
    pub index: usize,
    pub cost: i32,
}

impl QueuedMove {
    #[inline(always)]
    pub fn was_deferred(self) -> bool {
        self.cost >= DEFERRED_COST
    }
}

impl MoveQueue {
    pub const EMPTY: Self = Self { keys: [0; 64], length: 0, deferred: 0 };

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.length
    }

    #[inline(always)]
    pub fn push(&mut self, index: usize, cost: i32) {
        self.keys[self.length % 64] = cost * 64 + index as i32;
        self.length += 1;
    }

    /// Removes the child with the lowest cost.
    #[inline(always)]
    pub fn take(&mut self) -> Option<QueuedMove> {
        self.length = self.length.checked_sub(1)?;
        // `least` starts as the last key, and is swapped with each smaller key. It ends as the
        // smallest key, and all the others remain in the array.
        let mut least = self.keys[self.length % 64];
        for key in &mut self.keys[..self.length % 64] {
            (least, *key) = (least.min(*key), least.max(*key));
        }
        Some(QueuedMove { index: (least & 63) as usize, cost: least >> 6 })
    }

    #[inline(always)]
    pub fn defer(&mut self, index: usize) {
        self.deferred += 1;
        self.push(index, DEFERRED_COST + self.deferred);
    }
}
