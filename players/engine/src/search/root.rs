//! Iterative deepening at the root: midgame searches of increasing depth, then endgame searches of
//! increasing confidence.

use aireversi_games::reversi::{Board, Square, squares};

use super::{Halt, INFINITY, SearchDepth, Searcher};
use crate::children::Node;
use crate::evaluation::DISC;
use crate::kernel::Kernel;

const ASPIRATION: i32 = DISC;

/// The midgame iterations stop this many plies before the end of the game, and the endgame searches
/// follow.
const SOLVE_GAP: u32 = 11;

/// For each confidence level from 1, the minimum number of empty squares at which a selective
/// endgame search pays for itself by improving the exact search's move ordering.
const SELECTIVE_FROM: [u32; 3] = [17, 23, 27];

/// The result of the last completed iteration.
#[derive(Clone, Copy)]
pub struct Progress {
    /// The best move. It may come from a later, aborted iteration that had found a better move.
    pub best: Option<Square>,
    pub score: i32,
    pub search_depth: SearchDepth,
}

impl Progress {
    pub const NONE: Self =
        Self { best: None, score: 0, search_depth: SearchDepth { depth: 0, certainty: 0 } };
}

/// Returns the iterations to run. Each one improves the move ordering of the next.
pub fn ladder(empties: u32, deepest: Option<u32>) -> Vec<SearchDepth> {
    if let Some(deepest) = deepest.filter(|&deepest| deepest < empties) {
        return (1..=deepest.max(1)).map(SearchDepth::bold).collect();
    }
    let midgame = (1..=empties.saturating_sub(SOLVE_GAP).max(1))
        .filter(|&depth| depth < empties)
        .map(SearchDepth::bold);
    let selective = (1..)
        .zip(SELECTIVE_FROM)
        .filter(|&(_, from)| empties >= from)
        .map(|(certainty, _)| SearchDepth { depth: empties, certainty });
    midgame.chain(selective).chain([SearchDepth::sure(empties)]).collect()
}

impl<K: Kernel> Searcher<'_, K> {
    /// Runs one iteration and updates `progress`. The side to move may have to pass.
    pub fn refine(
        &mut self,
        board: Board,
        search_depth: SearchDepth,
        progress: &mut Progress,
    ) -> Result<(), Halt> {
        if progress.search_depth.depth > 0 && self.shared.has_had_enough() {
            return Err(Halt::Spent);
        }
        let (node, sign) = match (Node::of(board), Node::of(board.passed())) {
            (Node { moves: 0, .. }, Node { moves: 0, .. }) => {
                *progress = Progress {
                    best: None,
                    score: DISC * board.final_margin(),
                    search_depth: SearchDepth::sure(board.empty().count_ones()),
                };
                return Ok(());
            }
            (Node { moves: 0, .. }, passed) => (passed, -1),
            (node, _) => (node, 1),
        };
        (self.root_empties, self.root_best) =
            (node.empties(), progress.best.or(squares(node.moves).next()));
        let guess = sign * progress.score;
        let guesses = self.guesses;
        let score = match search_depth.depth {
            0 => Ok(self.evaluate(node)),
            depth if depth < node.empties() => self.aspire(node, guess, search_depth),
            _ => self.close_in(node, guess, search_depth),
        };
        progress.best = self.root_best.filter(|_| sign == 1);
        progress.score = sign * score?;
        progress.search_depth = if self.guesses == guesses {
            SearchDepth::sure(search_depth.depth)
        } else {
            search_depth
        };
        Ok(())
    }

    /// Searches with an aspiration window around `guess`, and widens the side that fails.
    fn aspire(&mut self, node: Node, guess: i32, search_depth: SearchDepth) -> Result<i32, Halt> {
        let mut width = if search_depth.depth < 4 { 2 * INFINITY } else { ASPIRATION };
        let mut alpha = guess - width;
        let mut beta = guess + width;
        loop {
            let score =
                self.search_root(node, alpha.max(-INFINITY), beta.min(INFINITY), search_depth)?;
            width *= 2;
            match score {
                _ if score <= alpha => alpha = score - width,
                _ if score >= beta => beta = score + width,
                _ => return Ok(score),
            }
        }
    }

    /// Finds the final score with a series of null-window searches, as in MTD(f).
    fn close_in(&mut self, node: Node, guess: i32, search_depth: SearchDepth) -> Result<i32, Halt> {
        // The bounds are in units of two discs, because every final margin is even.
        let mut lower = -32;
        let mut upper = 32;
        let mut target = (guess + DISC).div_euclid(2 * DISC);
        let mut asked = 0;
        while lower < upper {
            target = target.clamp(lower + 1, upper);
            let beta = (2 * target - 1) * DISC;
            // The guess is usually close. The step grows in case it is not.
            let stride = 1 << (asked / 2).min(4);
            if self.search_root(node, beta - 1, beta, search_depth)? >= beta {
                (lower, target) =
                    (target, (target + stride).min((target + upper + 1).div_euclid(2)));
            } else {
                (upper, target) =
                    (target - 1, (target - stride).max((lower + target + 1).div_euclid(2)));
            }
            asked += 1;
        }
        Ok(2 * lower * DISC)
    }

    fn search_root(
        &mut self,
        node: Node,
        alpha: i32,
        beta: i32,
        search_depth: SearchDepth,
    ) -> Result<i32, Halt> {
        loop {
            match self.branch(node, alpha, beta, search_depth) {
                // The abort signal was meant for an earlier search, so it is cleared and the search
                // is retried.
                Err(Halt::Overtaken) => _ = self.shared.recover(self.seat, 64),
                outcome => return outcome,
            }
        }
    }

    /// Runs a non-selective search to a fixed depth before the end of the game. Ties are broken by
    /// static evaluation and then by square, so that the result does not depend on search tuning.
    pub fn minimax(&mut self, board: Board, depth: u32) -> Result<Progress, Halt> {
        let mut glance = |square| {
            Ok((
                self.scout(Node::of(board.play_unchecked(square)), -INFINITY, INFINITY, 0)?,
                square,
            ))
        };
        let mut moves =
            squares(board.moves()).map(&mut glance).collect::<Result<Vec<_>, Halt>>()?;
        moves.sort();
        let mut best =
            Progress { best: None, score: -INFINITY, search_depth: SearchDepth::sure(depth) };
        for (_, square) in moves {
            let child = Node::of(board.play_unchecked(square));
            let score = -self.search(child, -INFINITY, -best.score, best.search_depth.below())?;
            if score > best.score {
                (best.best, best.score) = (Some(square), score);
            }
        }
        Ok(best)
    }
}
