//! One thread's search. `root` deepens it, `tree` searches a node through the shared table,
//! `order` and `probcut` decide what to try, and `solver` takes over near the end of the game.

mod order;
mod probcut;
mod root;
mod shared;
mod solver;
mod tree;

use std::marker::PhantomData;

use aireversi_games::reversi::Square;

pub use root::{Progress, ladder};
pub use shared::SharedSearch;
use solver::Solver;

use crate::children::Children;
use crate::evaluation::{DISC, Network};
use crate::kernel::Kernel;
use crate::table::Table;

/// Beyond every score.
pub const INFINITY: i32 = 66 * DISC;

/// How thorough a search is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SearchDepth {
    /// In plies; a pass is none. When it equals the empty squares, the search is to the end.
    pub depth: u32,
    /// How sure ProbCut must be to cut, from 0 to [`SearchDepth::SURE`], at which it never does.
    pub certainty: u32,
}

impl SearchDepth {
    pub const SURE: u32 = 7;

    #[inline(always)]
    pub fn sure(depth: u32) -> Self {
        Self { depth, certainty: Self::SURE }
    }

    #[inline(always)]
    pub fn bold(depth: u32) -> Self {
        Self { depth, certainty: 0 }
    }

    #[inline(always)]
    fn quality(self) -> u32 {
        self.depth * 8 + self.certainty
    }

    #[inline(always)]
    fn below(self) -> Self {
        Self { depth: self.depth - 1, ..self }
    }
}

/// Why a search of a node was given up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// The budget is spent, or the search is over.
    Spent,
    /// Another thread has finished this node or one above it.
    Overtaken,
}

/// What a thread keeps from one search to the next.
pub struct Workspace {
    /// By the number of empty squares, which no two nodes in the midst of their moves share.
    children_by_ply: Vec<Children<64>>,
    solver: Solver,
}

impl Workspace {
    pub fn new() -> Self {
        Self { children_by_ply: (0..=64).map(|_| Children::EMPTY).collect(), solver: Solver::new() }
    }
}

pub(crate) struct Searcher<'a, K> {
    weights: &'a Network,
    table: Table<'a>,
    shared: &'a SharedSearch,
    /// Its place in the crew.
    seat: usize,
    children_by_ply: &'a mut [Children<64>],
    solver: &'a mut Solver,
    /// When the budget is next looked at, and when it last was.
    next_check: u64,
    last_check: u64,
    /// Rises with each result that is not certain. A search during which it stood still is sure.
    guesses: u64,
    /// Whether this is a short search that only advises a deeper one.
    scouting: bool,
    root_empties: u32,
    root_best: Option<Square>,
    kernel: PhantomData<K>,
}

impl<'a, K: Kernel> Searcher<'a, K> {
    pub fn new(
        weights: &'a Network,
        table: Table<'a>,
        shared: &'a SharedSearch,
        seat: usize,
        workspace: &'a mut Workspace,
    ) -> Self {
        workspace.solver.forget();
        Self {
            weights,
            table,
            shared,
            seat,
            children_by_ply: &mut workspace.children_by_ply,
            solver: &mut workspace.solver,
            next_check: shared.first_check(),
            last_check: 0,
            guesses: 0,
            scouting: false,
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
        if self.shared.is_overtaken(self.seat, empties) { Err(Halt::Overtaken) } else { Ok(()) }
    }
}
