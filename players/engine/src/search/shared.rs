//! The state that the threads of one search share: the budget, and the nodes that each thread is
//! currently searching.
//!
//! The parallel search is similar to the ABDADA algorithm. All threads search the same tree. When a
//! thread is about to search a move that another thread is already searching, it defers that move
//! and tries the other moves first. The threads therefore spread out over the moves of a node, and
//! work together again on the last unfinished move. When one thread finishes a node, it tells the
//! other threads in that node to abort it.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use super::Abort;
use super::solver::MAX_EMPTIES;
use crate::Budget;

/// The number of nodes between two checks of the budget. That many nodes take about 0.1 ms to
/// search.
const NODES_PER_CHECK: u64 = 4096;

/// A node limit below this is small compared with the longest calls of the solver.
const SMALL_NODE_LIMIT: u64 = 1_000_000;

/// The budget and the thread states of one search. The search is aborted at `deadline`. After
/// `soft_deadline`, the current iteration of iterative deepening may finish, but no new one starts.
pub struct SharedSearch {
    deadline: Option<Instant>,
    soft_deadline: Option<Instant>,
    max_nodes: u64,
    nodes_spent: AtomicU64,
    is_stopped: AtomicBool,
    thread_states: Vec<ThreadState>,
}

/// The part of a thread's state that other threads use. The alignment keeps each thread's state in
/// its own cache lines, to avoid false sharing.
#[repr(align(128))]
struct ThreadState {
    /// The signal to abort. The thread must abort every node that has fewer empty squares than this
    /// value, so 0 means that there is nothing to abort.
    abort_below: Padded,
    /// The ID of each node that the thread is currently searching, indexed by the number of empty
    /// squares of the node. An unused slot holds 0.
    path: [AtomicU64; 65],
}

#[repr(align(128))]
struct Padded(AtomicU32);

impl SharedSearch {
    pub fn new(threads: usize, budget: Budget) -> Self {
        let new_state = |_| ThreadState {
            abort_below: Padded(AtomicU32::new(0)),
            path: std::array::from_fn(|_| AtomicU64::new(0)),
        };
        Self {
            deadline: budget.time.and_then(|time| Instant::now().checked_add(time)),
            soft_deadline: budget.soft_time.and_then(|time| Instant::now().checked_add(time)),
            max_nodes: budget.nodes.unwrap_or(u64::MAX),
            nodes_spent: AtomicU64::new(0),
            is_stopped: AtomicBool::new(false),
            thread_states: (0..threads).map(new_state).collect(),
        }
    }

    /// Returns the most empty squares that a position may have to be given to the solver. The
    /// solver cannot be interrupted, so under a small node limit it gets only small positions.
    pub(super) fn max_solver_empties(&self) -> u32 {
        if self.max_nodes < SMALL_NODE_LIMIT { MAX_EMPTIES - 2 } else { MAX_EMPTIES }
    }

    pub(super) fn is_past_soft_deadline(&self) -> bool {
        self.soft_deadline.is_some_and(|soft_deadline| Instant::now() >= soft_deadline)
    }

    pub fn stop(&self) {
        self.is_stopped.store(true, Relaxed);
    }

    #[inline(always)]
    pub(super) fn is_parallel(&self) -> bool {
        self.thread_states.len() > 1
    }

    /// Returns the node count at which a thread first checks the budget. The check is late enough
    /// for a search to depth 1 to finish, so that even a zero budget gives a reasonable move.
    pub(super) fn nodes_until_first_check(&self) -> u64 {
        self.max_nodes.clamp(2, NODES_PER_CHECK)
    }

    /// Charges `nodes` to the budget. Returns how many more may be searched before the next call.
    #[cold]
    pub(super) fn spend(&self, nodes: u64) -> Result<u64, Abort> {
        let left =
            self.max_nodes.saturating_sub(self.nodes_spent.fetch_add(nodes, Relaxed) + nodes);
        if left == 0
            || self.is_stopped.load(Relaxed)
            || self.deadline.is_some_and(|end| Instant::now() >= end)
        {
            return Err(Abort::OutOfBudget);
        }
        Ok(left.min(NODES_PER_CHECK))
    }

    /// Announces to the other threads that this thread is searching a node. `empties` is the node's
    /// number of empty squares, and `search_id` identifies its position and how it is searched
    /// (`beta`, depth and confidence level).
    #[inline(always)]
    pub(super) fn enter(&self, thread_id: usize, empties: u32, search_id: u64) {
        self.thread_states[thread_id].path[empties as usize].store(search_id, Relaxed);
    }

    /// Returns whether any thread is searching this node.
    #[inline(always)]
    pub(super) fn is_busy_with(&self, empties: u32, search_id: u64) -> bool {
        self.thread_states
            .iter()
            .any(|state| state.path[empties as usize].load(Relaxed) == search_id)
    }

    /// Announces that this thread has left a node. If it `finished` the node, the other threads in
    /// that node are told to abort it. Another thread may get the signal just after it has left the
    /// node itself. That is harmless: it aborts the wrong node, and then searches that node again.
    #[inline(always)]
    pub(super) fn leave(&self, thread_id: usize, empties: u32, search_id: u64, finished: bool) {
        self.enter(thread_id, empties, 0);
        for other in self
            .thread_states
            .iter()
            .filter(|other| finished && other.path[empties as usize].load(Relaxed) == search_id)
        {
            other.abort_below.0.fetch_max(empties + 1, Relaxed);
        }
    }

    #[inline(always)]
    pub(super) fn must_abort(&self, thread_id: usize, empties: u32) -> bool {
        self.thread_states[thread_id].abort_below.0.load(Relaxed) > empties
    }

    /// Clears the abort signal of a thread that has returned to a node with `empties` empty
    /// squares. If an ancestor of that node must be aborted too, it keeps the signal and returns
    /// false.
    pub(super) fn try_clear_abort(&self, thread_id: usize, empties: u32) -> bool {
        self.thread_states[thread_id]
            .abort_below
            .0
            .fetch_update(Relaxed, Relaxed, |at| (at <= empties + 1).then_some(0))
            .is_ok()
    }
}
