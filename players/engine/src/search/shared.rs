//! What the threads of one search share: the budget, and where each of them is.
//!
//! All threads search the same tree. Each puts off a move that another is searching, so they part
//! ways at nodes that need all their moves, and meet again at the last. Whoever finishes a node
//! calls off the others that are in it.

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

/// On cache lines of its own.
#[repr(align(128))]
struct Seat {
    /// The empty squares of the highest node that the thread is to give up, plus one.
    overtaken: Padded,
    /// The searches that it is in, by their empty squares.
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

    /// The first ply is free, so that even no budget at all gives a sane move.
    pub(super) fn first_check(&self) -> u64 {
        self.most_nodes.clamp(2, NODES_PER_CHECK)
    }

    /// Books nodes, and returns how many more may be searched before the next call.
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

    /// A thread that has just moved on may be called off in vain. It then only searches again.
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

    /// Whether a thread that is unwinding has come up far enough.
    pub(super) fn recover(&self, seat: usize, empties: u32) -> bool {
        self.seats[seat]
            .overtaken
            .0
            .fetch_update(Relaxed, Relaxed, |at| (at <= empties + 1).then_some(0))
            .is_ok()
    }
}
