//! The state that the threads of one search share: the budget, and each thread's current path.
//!
//! The parallel search is similar to ABDADA. All threads search the same tree, and each defers a
//! move that another thread is searching. The threads therefore split up at all-nodes, and join
//! again on the last move. A thread that finishes a node aborts the other threads in that node.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use super::Halt;
use crate::Budget;

/// The clock is read about every tenth of a millisecond.
const NODES_PER_CHECK: u64 = 4096;

pub struct SharedSearch {
    deadline: Option<Instant>,
    enough: Option<Instant>,
    most_nodes: u64,
    spent: AtomicU64,
    over: AtomicBool,
    seats: Vec<Seat>,
}

/// One thread's shared state, aligned to avoid false sharing.
#[repr(align(128))]
struct Seat {
    /// One more than the number of empty squares of the highest node that the thread must abort, or
    /// 0 if there is none.
    overtaken: Padded,
    /// The IDs of the node searches on the thread's current path, indexed by empty squares.
    path: [AtomicU64; 65],
}

#[repr(align(128))]
struct Padded(AtomicU32);

impl SharedSearch {
    pub fn new(threads: usize, budget: Budget) -> Self {
        let seat = |_| Seat {
            overtaken: Padded(AtomicU32::new(0)),
            path: std::array::from_fn(|_| AtomicU64::new(0)),
        };
        Self {
            deadline: budget.time.and_then(|time| Instant::now().checked_add(time)),
            enough: budget.enough_time.and_then(|time| Instant::now().checked_add(time)),
            most_nodes: budget.nodes.unwrap_or(u64::MAX),
            spent: AtomicU64::new(0),
            over: AtomicBool::new(false),
            seats: (0..threads).map(seat).collect(),
        }
    }

    pub(super) fn has_had_enough(&self) -> bool {
        self.enough.is_some_and(|enough| Instant::now() >= enough)
    }

    pub fn dismiss(&self) {
        self.over.store(true, Relaxed);
    }

    #[inline(always)]
    pub(super) fn has_company(&self) -> bool {
        self.seats.len() > 1
    }

    /// Returns the node count of the first budget check. The first ply is always searched, so that
    /// even a zero budget gives a reasonable move.
    pub(super) fn first_check(&self) -> u64 {
        self.most_nodes.clamp(2, NODES_PER_CHECK)
    }

    /// Charges `nodes` to the budget. Returns how many more may be searched before the next call.
    #[cold]
    pub(super) fn spend(&self, nodes: u64) -> Result<u64, Halt> {
        let left = self.most_nodes.saturating_sub(self.spent.fetch_add(nodes, Relaxed) + nodes);
        if left == 0
            || self.over.load(Relaxed)
            || self.deadline.is_some_and(|end| Instant::now() >= end)
        {
            return Err(Halt::Spent);
        }
        Ok(left.min(NODES_PER_CHECK))
    }

    #[inline(always)]
    pub(super) fn enter(&self, seat: usize, empties: u32, search: u64) {
        self.seats[seat].path[empties as usize].store(search, Relaxed);
    }

    #[inline(always)]
    pub(super) fn is_busy_with(&self, empties: u32, search: u64) -> bool {
        self.seats.iter().any(|seat| seat.path[empties as usize].load(Relaxed) == search)
    }

    /// Leaves a node and, if it was `finished`, aborts the other threads in it. A thread that has
    /// just left the node may be aborted needlessly, which only makes it repeat a search.
    #[inline(always)]
    pub(super) fn leave(&self, seat: usize, empties: u32, search: u64, finished: bool) {
        self.enter(seat, empties, 0);
        for other in self
            .seats
            .iter()
            .filter(|other| finished && other.path[empties as usize].load(Relaxed) == search)
        {
            other.overtaken.0.fetch_max(empties + 1, Relaxed);
        }
    }

    #[inline(always)]
    pub(super) fn is_overtaken(&self, seat: usize, empties: u32) -> bool {
        self.seats[seat].overtaken.0.load(Relaxed) > empties
    }

    /// Returns whether an aborted thread has unwound far enough, and clears its abort signal if so.
    pub(super) fn recover(&self, seat: usize, empties: u32) -> bool {
        self.seats[seat]
            .overtaken
            .0
            .fetch_update(Relaxed, Relaxed, |at| (at <= empties + 1).then_some(0))
            .is_ok()
    }
}
