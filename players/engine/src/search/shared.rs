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
    soft_deadline: Option<Instant>,
    max_nodes: u64,
    spent: AtomicU64,
    over: AtomicBool,
    thread_states: Vec<ThreadState>,
}

/// One thread's shared state, aligned to avoid false sharing.
#[repr(align(128))]
struct ThreadState {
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
        let new_state = |_| ThreadState {
            overtaken: Padded(AtomicU32::new(0)),
            path: std::array::from_fn(|_| AtomicU64::new(0)),
        };
        Self {
            deadline: budget.time.and_then(|time| Instant::now().checked_add(time)),
            soft_deadline: budget.soft_time.and_then(|time| Instant::now().checked_add(time)),
            max_nodes: budget.nodes.unwrap_or(u64::MAX),
            spent: AtomicU64::new(0),
            over: AtomicBool::new(false),
            thread_states: (0..threads).map(new_state).collect(),
        }
    }

    pub(super) fn is_past_soft_deadline(&self) -> bool {
        self.soft_deadline.is_some_and(|soft_deadline| Instant::now() >= soft_deadline)
    }

    pub fn stop(&self) {
        self.over.store(true, Relaxed);
    }

    #[inline(always)]
    pub(super) fn is_parallel(&self) -> bool {
        self.thread_states.len() > 1
    }

    /// Returns the node count of the first budget check. The first ply is always searched, so that
    /// even a zero budget gives a reasonable move.
    pub(super) fn first_check(&self) -> u64 {
        self.max_nodes.clamp(2, NODES_PER_CHECK)
    }

    /// Charges `nodes` to the budget. Returns how many more may be searched before the next call.
    #[cold]
    pub(super) fn spend(&self, nodes: u64) -> Result<u64, Halt> {
        let left = self.max_nodes.saturating_sub(self.spent.fetch_add(nodes, Relaxed) + nodes);
        if left == 0
            || self.over.load(Relaxed)
            || self.deadline.is_some_and(|end| Instant::now() >= end)
        {
            return Err(Halt::OutOfBudget);
        }
        Ok(left.min(NODES_PER_CHECK))
    }

    #[inline(always)]
    pub(super) fn enter(&self, thread_id: usize, empties: u32, search: u64) {
        self.thread_states[thread_id].path[empties as usize].store(search, Relaxed);
    }

    #[inline(always)]
    pub(super) fn is_busy_with(&self, empties: u32, search: u64) -> bool {
        self.thread_states.iter().any(|state| state.path[empties as usize].load(Relaxed) == search)
    }

    /// Leaves a node and, if it was `finished`, aborts the other threads in it. A thread that has
    /// just left the node may be aborted needlessly, which only makes it repeat a search.
    #[inline(always)]
    pub(super) fn leave(&self, thread_id: usize, empties: u32, search: u64, finished: bool) {
        self.enter(thread_id, empties, 0);
        for other in self
            .thread_states
            .iter()
            .filter(|other| finished && other.path[empties as usize].load(Relaxed) == search)
        {
            other.overtaken.0.fetch_max(empties + 1, Relaxed);
        }
    }

    #[inline(always)]
    pub(super) fn is_overtaken(&self, thread_id: usize, empties: u32) -> bool {
        self.thread_states[thread_id].overtaken.0.load(Relaxed) > empties
    }

    /// Returns whether an aborted thread has unwound far enough, and clears its abort signal if so.
    pub(super) fn recover(&self, thread_id: usize, empties: u32) -> bool {
        self.thread_states[thread_id]
            .overtaken
            .0
            .fetch_update(Relaxed, Relaxed, |at| (at <= empties + 1).then_some(0))
            .is_ok()
    }
}
