//! Principal-variation search, to a depth or to the end of the game.

use aireversi_games::reversi::Square;

use super::solver::{self, stable_ceiling};
use super::{Halt, INFINITY, SearchDepth, Searcher};
use crate::children::{Batch, Node};
use crate::evaluation::DISC;
use crate::kernel::Kernel;
use crate::table::{Entry, Key};

/// Threads share out a node only if it is worth a tenth of a millisecond or so.
const SHARED_DEPTH: u32 = 6;
const SHARED_EMPTIES: u32 = 14;

/// From this depth, looking all children up costs less than it saves.
const CHILD_LOOKUP_DEPTH: u32 = 5;

/// The best of the moves that a node has tried so far.
struct Best {
    score: i32,
    square: Option<Square>,
}

/// The odd margin, in discs, that a final score must beat to be `beta` or more.
#[inline(always)]
fn bar(beta: i32) -> i32 {
    2 * (beta - 1).div_euclid(2 * DISC) + 1
}

/// Tells one search of a node from any other.
#[inline(always)]
fn identity(key: Key, beta: i32, search_depth: SearchDepth) -> u64 {
    key.check ^ (beta as u64) << 16 ^ u64::from(search_depth.quality())
}

impl<K: Kernel> Searcher<'_, K> {
    /// The score of a node, or a bound on it if it lies outside the window. A search to the end
    /// of the game must have a null window.
    #[inline(always)]
    pub(super) fn search(
        &mut self,
        mut node: Node,
        mut alpha: i32,
        mut beta: i32,
        search_depth: SearchDepth,
    ) -> Result<i32, Halt> {
        if search_depth.depth >= node.empties() && node.empties() <= solver::MAX_EMPTIES {
            let bar = bar(beta);
            return Ok(DISC * if self.solver.beats::<K>(node, bar) { bar + 1 } else { bar - 1 });
        }
        let mut sign = 1;
        if node.moves == 0 {
            (node, alpha, beta, sign) = (Node::of(node.board.passed()), -beta, -alpha, -1);
            if node.moves == 0 {
                return Ok(-DISC * node.board.final_margin());
            }
        }
        let score = match search_depth.depth {
            0 => self.evaluate(node),
            1 => K::enter(
                #[inline(always)]
                move || self.one_ply(node, beta),
            ),
            _ => self.branch(node, alpha, beta, search_depth)?,
        };
        Ok(sign * score)
    }

    #[inline(always)]
    pub(super) fn evaluate(&mut self, node: Node) -> i32 {
        K::enter(
            #[inline(always)]
            move || self.leaf(node, node.board.passed().moves()),
        )
    }

    #[inline(always)]
    pub(super) fn leaf(&mut self, node: Node, threats: u64) -> i32 {
        self.solver.nodes += 1;
        let (seen, threats, sign) = match (node.moves, threats) {
            (0, 0) => return DISC * node.board.final_margin(),
            (0, _) => (Node { board: node.board.passed(), moves: threats }, 0, -1),
            _ => (node, threats, 1),
        };
        sign * self.weights.score::<K>(seen, threats)
    }

    #[inline(always)]
    fn one_ply(&mut self, node: Node, beta: i32) -> i32 {
        self.solver.nodes += 1;
        let level = node.empties() as usize;
        let mut moves = node.moves;
        let mut best = -INFINITY;
        while moves != 0 {
            let left = moves.count_ones() as usize;
            let batch = Batch::<K>::take(node.board, &mut moves);
            self.children_by_ply[level].put(0, batch, batch.moves());
            self.children_by_ply[level].note(0, batch.threats());
            for index in 0..left.min(K::WIDTH) {
                best = best.max(-self.leaf(
                    self.children_by_ply[level].child(index),
                    self.children_by_ply[level].notes[index],
                ));
                if best >= beta {
                    return best;
                }
            }
        }
        best
    }

    /// Searches a node that has a move, in company if it is large.
    #[inline(always)]
    pub(super) fn branch(
        &mut self,
        node: Node,
        alpha: i32,
        beta: i32,
        search_depth: SearchDepth,
    ) -> Result<i32, Halt> {
        K::enter(
            #[inline(always)]
            move || {
                let key = Key::of(node.board);
                let empties = node.empties();
                let is_shared = self.is_shared(empties, search_depth);
                let search = identity(key, beta, search_depth);
                loop {
                    if is_shared {
                        self.shared.enter(self.seat, empties, search);
                    }
                    let outcome = self.visit(node, key, alpha, beta, search_depth);
                    if is_shared {
                        self.shared.leave(self.seat, empties, search, outcome.is_ok());
                    }
                    // Whoever overtook it has left the result in the table.
                    if !(is_shared
                        && outcome == Err(Halt::Overtaken)
                        && self.shared.recover(self.seat, empties))
                    {
                        return outcome;
                    }
                }
            },
        )
    }

    #[inline(always)]
    fn is_shared(&self, empties: u32, search_depth: SearchDepth) -> bool {
        let is_large = search_depth.depth
            >= if search_depth.depth < empties { SHARED_DEPTH } else { SHARED_EMPTIES };
        self.shared.has_company() && !self.scouting && is_large
    }

    #[inline(always)]
    fn visit(
        &mut self,
        node: Node,
        key: Key,
        alpha: i32,
        beta: i32,
        search_depth: SearchDepth,
    ) -> Result<i32, Halt> {
        let empties = node.empties();
        let guesses = self.guesses;
        let is_root = empties == self.root_empties && !self.scouting;
        let to_the_end = search_depth.depth >= empties;
        self.count_node(empties)?;

        // 1. What is known already.
        let known = self.table.look_up(key);
        let mut favourite =
            known.and_then(|known| known.best).filter(|square| node.moves & square.bit() != 0);
        if let Some(score) = known.and_then(|known| self.settled(known, alpha, beta, search_depth))
        {
            if is_root && score > alpha {
                self.root_best = favourite.or(self.root_best);
            }
            return Ok(score);
        }
        if to_the_end && let Some(ceiling) = stable_ceiling(node.board, bar(beta)) {
            return Ok(DISC * ceiling);
        }

        // 2. What a short search makes likely.
        if is_root {
            favourite = self.root_best.or(favourite);
        } else if alpha + 1 == beta
            && let Some(score) = self.probcut(node, beta, search_depth)?
        {
            self.guesses += 1;
            return Ok(score);
        }

        // 3. What is known of its children.
        let count = self.generate_children(node);
        let mut best = Best { score: -INFINITY, square: None };
        if search_depth.depth >= CHILD_LOOKUP_DEPTH {
            best = self.refuted_child(node, count, beta, search_depth).unwrap_or(best);
        }

        // 4. The move that was best before, which most often spares ordering the others.
        let favourite =
            favourite.map(|square| (node.moves & (square.bit() - 1)).count_ones() as usize);
        if let Some(index) = favourite.filter(|_| best.score < beta) {
            self.try_child(node, index, (alpha, beta), search_depth, &mut best)?;
        }

        // 5. The others; last of all, those that another thread was searching.
        if best.score < beta {
            let mut queue = self.order(node, count, favourite, (alpha, beta), search_depth)?;
            let shares_children = self.is_shared(empties - 1, search_depth.below());
            while best.score < beta
                && let Some((index, may_wait)) = queue.take()
            {
                let child = self.children_by_ply[empties as usize].child(index);
                if shares_children && may_wait && best.score > -INFINITY {
                    let search = identity(
                        Key::of(child.board),
                        -alpha.max(best.score),
                        search_depth.below(),
                    );
                    if self.shared.is_busy_with(empties - 1, search) {
                        queue.put_off(index);
                        continue;
                    }
                }
                self.try_child(node, index, (alpha, beta), search_depth, &mut best)?;
            }
        }

        let Best { score, square } = best;
        if is_root {
            self.root_best = square.or(self.root_best);
        }
        let quality = if self.guesses == guesses {
            SearchDepth::sure(search_depth.depth)
        } else {
            search_depth
        }
        .quality();
        let lower = if score > alpha { score } else { -INFINITY };
        let upper = if score < beta { score } else { INFINITY };
        self.table.store(key, Entry { lower, upper, quality, best: square });
        Ok(score)
    }

    /// After the first, a move gets the full window only once a null window shows it to be better.
    #[inline(always)]
    fn try_child(
        &mut self,
        node: Node,
        index: usize,
        (alpha, beta): (i32, i32),
        search_depth: SearchDepth,
        best: &mut Best,
    ) -> Result<(), Halt> {
        let child = self.children_by_ply[node.empties() as usize].child(index);
        let alpha = alpha.max(best.score);
        let mut ceiling = if best.score == -INFINITY { beta } else { alpha + 1 };
        loop {
            let score = -self.search(child, -ceiling, -alpha, search_depth.below())?;
            if score > alpha {
                best.square = Some(child.move_from(node.board));
                // So that a search that runs out of time has what it has found.
                if node.empties() == self.root_empties && !self.scouting {
                    self.root_best = best.square;
                }
            }
            if score < ceiling || score >= beta {
                best.score = best.score.max(score);
                return Ok(());
            }
            ceiling = beta;
        }
    }

    #[inline(always)]
    fn settled(
        &mut self,
        known: Entry,
        alpha: i32,
        beta: i32,
        search_depth: SearchDepth,
    ) -> Option<i32> {
        if known.quality < search_depth.quality()
            || !(known.lower >= beta || known.upper <= alpha || known.lower == known.upper)
        {
            return None;
        }
        self.guesses += u64::from(known.quality % 8 != SearchDepth::SURE);
        Some(if known.lower >= beta { known.lower } else { known.upper })
    }

    #[inline(always)]
    fn refuted_child(
        &mut self,
        node: Node,
        count: usize,
        beta: i32,
        search_depth: SearchDepth,
    ) -> Option<Best> {
        let level = node.empties() as usize;
        for index in 0..count {
            self.table.prefetch::<K>(Key::of(self.children_by_ply[level].child(index).board));
        }
        for index in 0..count {
            let child = self.children_by_ply[level].child(index);
            if let Some(known) =
                self.table.look_up(Key::of(child.board)).filter(|known| known.upper <= -beta)
                && let Some(score) = self.settled(known, -beta, -beta + 1, search_depth.below())
            {
                return Some(Best { score: -score, square: Some(child.move_from(node.board)) });
            }
        }
        None
    }
}
