//! The learned evaluation function, which estimates the final lead in discs of the side to move. It
//! is a small neural network whose inputs are the disc patterns that `patterns` defines. A pattern
//! is a fixed group of squares, such as an edge.
//!
//! Each arrangement of discs in a pattern selects one *row* of weights, which has one weight per
//! hidden unit. The score is computed in three steps:
//!
//! - For each of the board's eight symmetries, the rows that the patterns select are added up.
//!   Three more rows, for each side's mobility (its number of legal moves) and for the number of
//!   empty squares, are added to each total.
//! - The positive part of each total is taken (a ReLU). This step makes the effect of one pattern
//!   on the score depend on the other patterns.
//! - The output layer, called the *head*, computes a weighted sum of the totals and of their
//!   positive parts. Each number of empty squares has its own head.

use std::borrow::Cow;

use aireversi_games::reversi::Board;
use zerocopy::little_endian::I16;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::children::Node;
use crate::kernel::{Accumulator, Kernel};
use crate::patterns::{HIDDEN_UNITS, PATTERN_ROWS, PLACEMENTS, SYMMETRIES};

/// The unit of scores: a lead of one disc has this score.
pub const DISC: i32 = 128;

/// The fixed-point scale of the weights in a head. The weighted sum is divided by this number to
/// give a score.
pub const HEAD_SCALE: i32 = 256;

/// The network distinguishes 0 to 31 legal moves for each side, and treats more moves as 31.
const MOBILITY_BUCKETS: usize = 32;

/// The number of weight rows. The rows of the patterns come first, followed by the rows for each
/// side's mobility and for the number of empty squares. The table is padded so that the last
/// pattern's offset plus any 16-bit index is in range, which avoids a bounds check.
pub const ROWS: usize = PLACEMENTS[PLACEMENTS.len() - 1].offset + (1 << 16);

/// The weights, in the layout of `weights.bin`.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Network {
    pub rows: [[i8; HIDDEN_UNITS]; ROWS],
    /// The output layers, indexed by the number of empty squares.
    pub heads: [Head; 64],
}

/// The output layer for positions with one particular number of empty squares.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Head {
    /// The weight of the total of each hidden unit.
    pub total_weights: [I16; HIDDEN_UNITS],
    /// The weight of the positive part of each total.
    pub relu_weights: [I16; HIDDEN_UNITS],
    /// The amounts that are added directly to the score, for each number of legal moves. The first
    /// half is for the mover's moves, and the second half for the opponent's.
    pub mobility_scores: [I16; 2 * MOBILITY_BUCKETS],
}

/// Aligns the weights so that no row straddles two cache lines.
#[repr(align(64))]
struct Aligned<T: ?Sized>(T);

static BUNDLED: &Aligned<[u8]> = &Aligned(*include_bytes!("../weights.bin"));

/// The bytes of a [`Network`].
#[derive(Clone)]
pub struct Weights(Cow<'static, [u8]>);

/// The inputs of the network that are counts instead of patterns.
#[derive(Clone, Copy)]
pub struct CountFeatures {
    pub empties: usize,
    /// The mobility of the mover and of the opponent, as indices into [`Head::mobility_scores`].
    pub mobility: [usize; 2],
}

impl CountFeatures {
    pub fn of(board: Board) -> Self {
        Self::new(Node::of(board), board.passed().moves())
    }

    #[inline(always)]
    fn new(node: Node, opponent_moves: u64) -> Self {
        let count = |moves: u64| (moves.count_ones() as usize).min(MOBILITY_BUCKETS - 1);
        let mobility = [count(node.moves), MOBILITY_BUCKETS + count(opponent_moves)];
        Self { empties: node.empties() as usize % 64, mobility }
    }

    /// Returns the indices of the three weight rows that these counts select.
    #[inline(always)]
    pub fn rows(self) -> [usize; 3] {
        [self.mobility[0], self.mobility[1], 2 * MOBILITY_BUCKETS + self.empties]
            .map(|row| PATTERN_ROWS + row)
    }
}

impl Weights {
    pub fn bundled() -> Self {
        Self(Cow::Borrowed(&BUNDLED.0))
    }

    pub fn of(network: &Network) -> Self {
        Self(Cow::Owned(network.as_bytes().to_vec()))
    }

    pub(crate) fn network(&self) -> &Network {
        Network::ref_from_bytes(&self.0).expect("the weights have the size of a network")
    }
}

impl Network {
    /// Evaluates a node, which must have a legal move. `opponent_moves` holds the moves that the
    /// opponent would have if the mover passed.
    #[inline(always)]
    pub(crate) fn score<K: Kernel>(&self, node: Node, opponent_moves: u64) -> i32 {
        let counts = CountFeatures::new(node, opponent_moves);
        let indices = K::pattern_indices(node.board);
        // Loading the indices from memory is faster than extracting them from a vector register.
        let indices = std::hint::black_box(&indices);
        let head = &self.heads[counts.empties];
        let mut common = K::Accumulator::ZERO;
        for row in counts.rows() {
            common = common.plus(K::Accumulator::widen(&self.rows[row]));
        }
        let mut totals = K::Accumulator::ZERO;
        let mut positive_parts = K::Accumulator::ZERO;
        for symmetry in 0..SYMMETRIES {
            let mut total = common;
            // `PLACEMENTS` has the first shape in its eight symmetries, then the second, and so on.
            for shape in 0..PLACEMENTS.len() / SYMMETRIES {
                let lane = shape * SYMMETRIES + symmetry;
                total = total.plus(K::Accumulator::widen(
                    &self.rows[PLACEMENTS[lane].offset + usize::from(indices[lane])],
                ));
            }
            (totals, positive_parts) =
                (totals.plus(total), positive_parts.plus(total.positive_part()));
        }
        let weighted_sum = totals.dot(&head.total_weights) + positive_parts.dot(&head.relu_weights);
        let [own, other] =
            counts.mobility.map(|count| i32::from(head.mobility_scores[count].get()));
        (weighted_sum / HEAD_SCALE + own + other).clamp(-64 * DISC + 1, 64 * DISC - 1)
    }
}

#[cfg(test)]
mod tests {
    use aireversi_games::Rng;

    use super::*;
    use crate::Engine;

    #[test]
    fn rotation_and_reflection_leave_the_score_as_it_is() {
        let mut rng = Rng::new(1, "symmetry");
        let mut engine = Engine::default();
        for _ in 0..2000 {
            let filled = rng.next_u64() | rng.next_u64();
            let theirs = rng.next_u64();
            let board = Board { mover: filled & !theirs, opponent: filled & theirs };
            assert_eq!(engine.evaluate(board), engine.evaluate(board.canonical()));
        }
    }

    #[test]
    fn the_bundled_weights_are_complete_and_within_4_mb() {
        assert_eq!(BUNDLED.0.len(), size_of::<Network>());
        assert!(BUNDLED.0.len() <= 4_000_000);
    }
}
