//! The search that each thread of the Reversi engine runs. `Searcher` holds the state of one
//! thread, and its methods are split between these modules:
//!
//! - `root` runs iterative deepening, which is a series of ever deeper searches.
//! - `tree` is the recursive alpha-beta search.
//! - `leaves` evaluates positions, and searches to depth 1.
//! - `order` decides in which order the moves of a node are tried, and `queue` holds them.
//!   `history` remembers which squares have caused cutoffs.
//! - `pruning` skips nodes whose result a shallow search can predict.
//! - `solver` solves positions with few empty squares, and `last_squares` those with very few.
//! - `shared` coordinates the threads.

mod history;
pub(crate) mod last_squares;
mod leaves;
mod order;
mod pruning;
mod queue;
mod root;
mod shared;
mod solver;
mod tree;

use std::marker::PhantomData;

use aireversi_games::reversi::Square;

use history::History;
use leaves::EvaluationCache;
pub use root::{IterationResult, iterations};
pub use shared::SharedSearch;
use solver::Solver;

use crate::children::Children;
use crate::evaluation::{DISC, Network};
use crate::kernel::Kernel;
use crate::table::Table;

/// A bound that is greater than every score. `DISC` is the score of a lead of one disc.
pub const INFINITY: i32 = 66 * DISC;

/// The depth and selectivity of a search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SearchDepth {
    /// The depth in plies, not counting passes. If it equals the number of empty squares, the
    /// search reaches the end of the game.
    pub depth: u32,
    /// How sure ProbCut (see `pruning`) must be of its prediction before it skips a node. Level 0
    /// skips the most nodes, higher levels skip fewer, and [`SearchDepth::NO_PROBCUT`] skips none.
    pub confidence_level: u32,
}

impl SearchDepth {
    /// The confidence level of a *full-width* search, which uses neither ProbCut nor any other
    /// pruning.
    pub const NO_PROBCUT: u32 = 7;

    /// Returns the settings for a search that does not use ProbCut.
    #[inline(always)]
    pub fn full_width(depth: u32) -> Self {
        Self { depth, confidence_level: Self::NO_PROBCUT }
    }

    /// Returns the settings for a search in which ProbCut skips as many nodes as it can.
    #[inline(always)]
    pub fn selective(depth: u32) -> Self {
        Self { depth, confidence_level: 0 }
    }

    /// Packs the depth and the confidence level into one number, which is higher for a more
    /// reliable search. The depth counts first, and the confidence level breaks ties.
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
pub enum Abort {
    /// The budget ran out, or the main thread has finished.
    OutOfBudget,
    /// Another thread has finished this node or one of its ancestors.
    FinishedByOtherThread,
}

/// The buffers that a thread reuses between searches.
pub struct Workspace {
    /// One buffer of children for each number of empty squares. A node and its ancestors all have
    /// different numbers of empty squares, so they never overwrite each other's children.
    children_by_empties: Vec<Children<64>>,
    solver: Solver,
    evaluations: EvaluationCache,
}

impl Workspace {
    pub fn new() -> Self {
        Self {
            children_by_empties: (0..=64).map(|_| Children::EMPTY).collect(),
            solver: Solver::new(),
            evaluations: EvaluationCache::new(),
        }
    }
}

/// The state of one thread during one search. `K` is the kernel, which is the code for the SIMD
/// instruction set in use.
pub(crate) struct Searcher<'a, K> {
    weights: &'a Network,
    table: Table<'a>,
    shared: &'a SharedSearch,
    /// The thread's index. The main thread is 0.
    thread_id: usize,
    children_by_empties: &'a mut [Children<64>],
    solver: &'a mut Solver,
    evaluations: &'a mut EvaluationCache,
    history: History,
    /// Positions with at most this many empty squares are given to the solver.
    max_solver_empties: u32,
    /// The node count at which the budget is checked next.
    next_check: u64,
    /// The node count at which the budget was last checked.
    last_check: u64,
    /// The number of results so far that relied on ProbCut. If it does not grow during the search
    /// of a node, that node's result is as reliable as if ProbCut had been off.
    selective_results: u64,
    /// Whether the thread is inside a shallow helper search, for move ordering or for ProbCut.
    in_shallow_search: bool,
    /// The number of empty squares at the root, by which the root node is recognized.
    root_empties: u32,
    /// The best move that has been found at the root so far.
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
            evaluations: &mut workspace.evaluations,
            history: History::EMPTY,
            max_solver_empties: shared.max_solver_empties(),
            next_check: shared.nodes_until_first_check(),
            last_check: 0,
            selective_results: 0,
            in_shallow_search: false,
            root_empties: 0,
            root_best: None,
            kernel: PhantomData,
        }
    }

    /// Returns the number of nodes that this thread has visited. The count is stored in the solver,
    /// but it includes the nodes outside the solver too.
    pub fn nodes(&self) -> u64 {
        self.solver.nodes
    }

    /// Counts a node that has `empties` empty squares. Fails if the thread must stop searching it.
    #[inline(always)]
    fn count_node(&mut self, empties: u32) -> Result<(), Abort> {
        self.solver.nodes += 1;
        if self.nodes() >= self.next_check {
            self.next_check = self.nodes() + self.shared.spend(self.nodes() - self.last_check)?;
            self.last_check = self.nodes();
        }
        if self.shared.must_abort(self.thread_id, empties) {
            Err(Abort::FinishedByOtherThread)
        } else {
            Ok(())
        }
    }
}
