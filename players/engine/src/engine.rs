//! The engine's public API.

use aireversi_games::Rng;
use aireversi_games::reversi::{Board, Square, squares};

use crate::Budget;
use crate::evaluation::{DISC, Weights};
use crate::kernel::{Instructions, Kernel, Task};
use crate::search::{IterationResult, SearchDepth, Searcher, SharedSearch, Workspace, iterations};
use crate::table::TableMemory;

pub const MAX_THREADS: usize = 256;

/// The result of a search.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SearchResult {
    /// The best move, or `None` if the side to move has no legal move.
    pub best: Option<Square>,
    /// The expected final lead in discs, for the side to move.
    pub score: f64,
    /// The depth in plies of the deepest search that finished within the budget.
    pub depth: u32,
    pub nodes: u64,
    /// Whether the game was solved, so that `score` is its result under perfect play.
    pub exact: bool,
}

/// A move with its score, as returned by [`Engine::analyse`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScoredSquare {
    pub square: Square,
    /// The expected final lead in discs, for the side that plays the move.
    pub score: f64,
    /// The search depth in plies, including the move itself.
    pub depth: u32,
    /// Whether `score` is the result of perfect play.
    pub exact: bool,
}

/// Picks one of `moves`, which must not be empty, with a probability that is proportional to
/// `exp(score / temperature)`. The trainers use this to vary their games.
pub fn sample_move(moves: &[ScoredSquare], temperature: f64, rng: &mut Rng) -> Square {
    rng.pick_by_logit(moves, |it| it.score / temperature).expect("there is a legal move").square
}

/// A Reversi engine. It keeps its memory between searches to avoid allocating it again. With one
/// thread and no time limit, a search gives the same result on every machine, whatever was searched
/// before.
pub struct Engine {
    /// The CPU instruction set to search with. It affects only the speed.
    pub instructions: Instructions,
    weights: Weights,
    memory: TableMemory,
    /// The working memory of each thread.
    workspaces: Vec<Workspace>,
}

/// The work that every thread of a search runs. Only the main thread's result is used. The other
/// threads help by filling the shared transposition table. This is a trait because a closure cannot
/// be generic over the kernel, which is the code for one CPU instruction set.
trait SearchJob: Sync {
    type Output: Send;

    fn work<K: Kernel>(&self, searcher: &mut Searcher<K>) -> Self::Output;
}

impl Default for Engine {
    fn default() -> Self {
        Self::with_weights(Weights::bundled())
    }
}

impl Engine {
    pub fn with_weights(weights: Weights) -> Self {
        Self {
            instructions: Instructions::default(),
            weights,
            memory: TableMemory::new(),
            workspaces: vec![Workspace::new()],
        }
    }

    pub fn set_threads(&mut self, threads: usize) {
        self.workspaces.resize_with(threads.clamp(1, MAX_THREADS), Workspace::new);
    }

    /// Forgets what earlier searches found, so that one game does not influence the next.
    pub fn new_game(&mut self) {
        self.memory.clear();
    }

    /// Searches for the best move within the budget, by iterative deepening.
    pub fn search(&mut self, board: Board, budget: Budget) -> SearchResult {
        struct Search(Board, Vec<SearchDepth>);
        impl SearchJob for Search {
            type Output = IterationResult;

            fn work<K: Kernel>(&self, searcher: &mut Searcher<K>) -> IterationResult {
                let mut progress = IterationResult::NONE;
                for &search_depth in &self.1 {
                    if searcher.run_iteration(self.0, search_depth, &mut progress).is_err()
                        || is_exact(self.0, progress)
                    {
                        break;
                    }
                }
                progress
            }
        }
        let (progress, nodes) = self.run(
            board,
            budget,
            Search(board, iterations(board.empty().count_ones(), budget.depth)),
        );
        to_search_result(board, progress, nodes)
    }

    /// Solves the position exactly, with no limit on time or nodes.
    pub fn solve(&mut self, board: Board) -> SearchResult {
        self.search(board, Budget::default())
    }

    /// Scores every legal move, and returns the best first. All moves share the budget.
    pub fn analyse(&mut self, board: Board, budget: Budget) -> Vec<ScoredSquare> {
        struct Analyse(Vec<Board>, Vec<SearchDepth>);
        impl SearchJob for Analyse {
            type Output = Vec<IterationResult>;

            fn work<K: Kernel>(&self, searcher: &mut Searcher<K>) -> Vec<IterationResult> {
                let mut finished = vec![IterationResult::NONE; self.0.len()];
                for &search_depth in &self.1 {
                    // Scores from different depths are not comparable. The results of this
                    // iteration are therefore kept only if it completes for every move. An exact
                    // score is the exception, and is kept at once.
                    let mut round = finished.clone();
                    for (index, &child) in self
                        .0
                        .iter()
                        .enumerate()
                        .filter(|&(index, &child)| !is_exact(child, finished[index]))
                        .collect::<Vec<_>>()
                    {
                        if searcher.run_iteration(child, search_depth, &mut round[index]).is_err() {
                            return finished;
                        }
                        if is_exact(child, round[index]) {
                            finished[index] = round[index];
                        }
                    }
                    finished = round;
                }
                finished
            }
        }
        let children: Vec<_> =
            squares(board.moves()).map(|square| board.play_unchecked(square)).collect();
        // The move itself is one ply, so each child is searched to the depth limit minus one. Depth
        // 0 comes first, so that every move gets a score.
        let deeper_iterations = iterations(
            board.empty().count_ones().saturating_sub(1),
            budget.depth.map(|depth| depth.saturating_sub(1)),
        );
        let depths = std::iter::once(SearchDepth::selective(0)).chain(
            deeper_iterations.into_iter().filter(|_| budget.depth.is_none_or(|depth| depth > 1)),
        );
        let (found, _) = self.run(board, budget, Analyse(children.clone(), depths.collect()));
        let scored = |((square, child), progress)| {
            let SearchResult { score, depth, exact, .. } = to_search_result(child, progress, 0);
            // Unlike `-score`, the subtraction does not turn a draw into -0.0.
            ScoredSquare { square, score: 0.0 - score, depth: depth + 1, exact }
        };
        let mut moves: Vec<_> =
            squares(board.moves()).zip(children).zip(found).map(scored).collect();
        moves.sort_by(|a, b| b.score.total_cmp(&a.score));
        moves
    }

    /// Returns the fixed-depth minimax result, with no selective pruning. The board must have a
    /// legal move and more empty squares than `depth`, and the engine must have one thread. Its
    /// result does not depend on pruning or move ordering.
    pub fn minimax(&mut self, board: Board, depth: u32) -> SearchResult {
        struct Minimax(Board, u32);
        impl SearchJob for Minimax {
            type Output = IterationResult;

            fn work<K: Kernel>(&self, searcher: &mut Searcher<K>) -> IterationResult {
                searcher.minimax(self.0, self.1).unwrap_or(IterationResult::NONE)
            }
        }
        assert!(self.workspaces.len() == 1 && (1..board.empty().count_ones()).contains(&depth));
        let (progress, nodes) = self.run(board, Budget::depth(depth), Minimax(board, depth));
        to_search_result(board, progress, nodes)
    }

    /// Returns the static evaluation of a board, in discs.
    pub fn evaluate(&mut self, board: Board) -> f64 {
        struct Evaluate(Board);
        impl SearchJob for Evaluate {
            type Output = IterationResult;

            fn work<K: Kernel>(&self, searcher: &mut Searcher<K>) -> IterationResult {
                let mut progress = IterationResult::NONE;
                searcher
                    .run_iteration(self.0, SearchDepth::selective(0), &mut progress)
                    .map_or(IterationResult::NONE, |()| progress)
            }
        }
        to_search_result(board, self.run(board, Budget::depth(0), Evaluate(board)).0, 0).score
    }

    /// Runs `job` on all threads. Returns the main thread's result and the total node count.
    fn run<J: SearchJob>(&mut self, board: Board, budget: Budget, job: J) -> (J::Output, u64) {
        struct Run<'a, J>(&'a mut Engine, u32, Budget, J);
        impl<J: SearchJob> Task for Run<'_, J> {
            type Output = (J::Output, u64);

            fn run<K: Kernel>(self) -> Self::Output {
                let Run(Engine { weights, memory, workspaces, .. }, table_bits, budget, job) = self;
                // The result of a search that only the clock limits varies anyway. So it may use
                // what the searches for the earlier moves of the game have found.
                let is_timed =
                    matches!(budget, Budget { time: Some(_), nodes: None, depth: None, .. });
                let table = memory.next_table(table_bits, is_timed);
                let shared = SharedSearch::new(workspaces.len(), budget);
                let work = |thread_id, workspace: &mut Workspace| {
                    let mut searcher =
                        Searcher::<K>::new(weights.network(), table, &shared, thread_id, workspace);
                    (job.work(&mut searcher), searcher.nodes())
                };
                let (main, others) = workspaces.split_first_mut().expect("there is a thread");
                std::thread::scope(|scope| {
                    let helpers: Vec<_> = others
                        .iter_mut()
                        .zip(1..)
                        .map(|(workspace, thread_id)| {
                            scope.spawn(move || work(thread_id, workspace).1)
                        })
                        .collect();
                    let (output, nodes) = work(0, main);
                    shared.stop();
                    (
                        output,
                        nodes
                            + helpers
                                .into_iter()
                                .map(|helper| helper.join().expect("a search does not panic"))
                                .sum::<u64>(),
                    )
                })
            }
        }
        let table_bits = table_bits(board.empty().count_ones(), budget);
        self.instructions.run(Run(self, table_bits, budget, job))
    }
}

/// Chooses the size of the transposition table, and returns log2 of its number of buckets. The
/// number of empty squares and each limit in the budget give an estimate of the size that the
/// search needs. The smallest estimate is used, because a small table stays in the CPU caches.
fn table_bits(empties: u32, budget: Budget) -> u32 {
    let by_nodes = budget.nodes.map(|nodes| (nodes / 16).max(1).ilog2());
    let by_time = budget.time.map(|time| (time.as_micros() * 2).max(1).ilog2());
    let by_depth = budget.depth.map(|depth| depth.saturating_add(4));
    [by_nodes, by_time, by_depth]
        .into_iter()
        .flatten()
        .fold(empties.saturating_sub(6), u32::min)
        .clamp(8, TableMemory::MAX_BITS)
}

/// Returns whether the search reached the end of the game without any selective pruning.
fn is_exact(board: Board, progress: IterationResult) -> bool {
    progress.search_depth == SearchDepth::full_width(board.empty().count_ones())
}

fn to_search_result(board: Board, progress: IterationResult, nodes: u64) -> SearchResult {
    let score = f64::from(progress.score) / f64::from(DISC);
    SearchResult {
        best: progress.best,
        score,
        depth: progress.search_depth.depth,
        nodes,
        exact: is_exact(board, progress),
    }
}

#[cfg(test)]
mod tests;
