//! The search of one thread. `root` does iterative deepening, `tree` is the principal-variation
//! search, `order` sorts moves, `probcut` prunes, and `solver` handles the last empty squares.

mod order;
mod probcut;
mod root;
mod shared;
mod solver;
mod tree;

use std::marker::PhantomData;

use aireversi_games::reversi::Square;

pub use root::{Progress, iterations};
pub use shared::SharedSearch;
use solver::Solver;

use crate::children::Children;
use crate::evaluation::{DISC, Network};
use crate::kernel::Kernel;
use crate::table::Table;

/// A bound that is greater than every score.
pub const INFINITY: i32 = 66 * DISC;

/// The depth and selectivity of a search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SearchDepth {
    /// The depth in plies, not counting passes. If it equals the number of empty squares, the
    /// search reaches the end of the game.
    pub depth: u32,
    /// The ProbCut confidence level. 0 prunes the most, and [`SearchDepth::NO_PROBCUT`] disables
    /// ProbCut.
    pub confidence_level: u32,
}

impl SearchDepth {
    pub const NO_PROBCUT: u32 = 7;

    #[inline(always)]
    pub fn full_width(depth: u32) -> Self {
        Self { depth, confidence_level: Self::NO_PROBCUT }
    }

    #[inline(always)]
    pub fn selective(depth: u32) -> Self {
        Self { depth, confidence_level: 0 }
    }

    #[inline(always)]
    fn quality(self) -> u32 {
        self.depth * 8 + self.confidence_level
    }

    #[inline(always)]
    fn one_ply_less(self) -> Self {
        Self { depth: self.depth - 1, ..self }
    }
}

/// The reason why the search of a node was aborted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// The budget ran out, or the main thread has finished.
    OutOfBudget,
    /// Another thread has finished this node or one of its ancestors.
    Overtaken,
}

/// The buffers that a thread reuses between searches.
pub struct Workspace {
    /// The child buffers, indexed by the number of empty squares. Two nodes that are iterating over
    /// their moves at the same time never have the same number.
    children_by_empties: Vec<Children<64>>,
    solver: Solver,
}

impl Workspace {
    pub fn new() -> Self {
        Self {
            children_by_empties: (0..=64).map(|_| Children::EMPTY).collect(),
            solver: Solver::new(),
        }
    }
}

pub(crate) struct Searcher<'a, K> {
    weights: &'a Network,
    table: Table<'a>,
    shared: &'a SharedSearch,
    /// The thread's index. The main thread is 0.
    thread_id: usize,
    children_by_empties: &'a mut [Children<64>],
    solver: &'a mut Solver,
    /// The node counts at the next budget check and at the previous one.
    next_check: u64,
    last_check: u64,
    /// Counts the results that depend on ProbCut. If a search leaves it unchanged, the result of
    /// that search does not depend on selective pruning.
    selective_results: u64,
    /// Whether this is a shallow search for move ordering or ProbCut.
    in_shallow_search: bool,
    root_empties: u32,
    root_best: Option<Square>,
    kernel: PhantomData<K>,
}

impl<'a, K: Kernel> Searcher<'a, K> {
    pub fn new(
        weights: &'a Network,
        table: Table<'a>,
        shared: &'a SharedSearch,
        thread_id: usize,
        workspace: &'a mut Workspace,
    ) -> Self {
        workspace.solver.reset();
        Self {
            weights,
            table,
            shared,
            thread_id,
            children_by_empties: &mut workspace.children_by_empties,
            solver: &mut workspace.solver,
            next_check: shared.first_check(),
            last_check: 0,
            selective_results: 0,
            in_shallow_search: false,
            root_empties: 0,
            root_best: None,
            kernel: PhantomData,
        }
    }

    pub fn nodes(&self) -> u64 {
        self.solver.nodes
    }

    #[inline(always)]
    fn count_node(&mut self, empties: u32) -> Result<(), Halt> {
        self.solver.nodes += 1;
        if self.nodes() >= self.next_check {
            self.next_check = self.nodes() + self.shared.spend(self.nodes() - self.last_check)?;
            self.last_check = self.nodes();
        }
        if self.shared.is_overtaken(self.thread_id, empties) {
            Err(Halt::Overtaken)
        } else {
            Ok(())
        }
    }
}
