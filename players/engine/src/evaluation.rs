//! The learned evaluation function: a small network whose inputs are disc patterns.
//!
//! Each configuration of a pattern selects a row of weights, with one weight per hidden unit. For
//! each of the board's eight symmetries (views), the rows of all patterns are summed. The score is
//! a weighted sum of these totals and of their positive parts (ReLU). The ReLU lets one pattern
//! change the value of another.

use std::borrow::Cow;

use aireversi_games::reversi::Board;
use zerocopy::little_endian::I16;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::children::Node;
use crate::kernel::{Kernel, Units};
use crate::patterns::{ENTRIES, PLACEMENTS, UNITS, VIEWS};

/// The score of one disc. Scores are from the point of view of the side to move.
pub const DISC: i32 = 128;

/// The fixed-point scale of the output weights. Their weighted sum is divided by this to get a
/// score.
pub const HEAD_STEPS: i32 = 256;

/// The number of mobility buckets per side. Higher move counts share the last bucket.
const MOBILITIES: usize = 32;

/// The number of weight rows. The pattern rows come first, then the rows for each side's mobility
/// and for the number of empty squares. Padding keeps every 16-bit index in range, so that no
/// bounds check is needed.
pub const ROWS: usize = PLACEMENTS[PLACEMENTS.len() - 1].offset + (1 << 16);

/// The weights, in the layout of `weights.bin`.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Network {
    pub rows: [[i8; UNITS]; ROWS],
    /// The output layers, indexed by the number of empty squares.
    pub heads: [Head; 64],
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Head {
    pub of_totals: [I16; UNITS],
    pub of_positive_parts: [I16; UNITS],
    /// The scores for the mover's mobility, followed by those for the opponent's mobility.
    pub of_mobility: [I16; 2 * MOBILITIES],
}

/// Aligns the weights so that no row straddles two cache lines.
#[repr(align(64))]
struct Aligned<T: ?Sized>(T);

static BUNDLED: &Aligned<[u8]> = &Aligned(*include_bytes!("../weights.bin"));

/// The bytes of a [`Network`].
#[derive(Clone)]
pub struct Weights(Cow<'static, [u8]>);

/// The evaluation's inputs other than the patterns.
#[derive(Clone, Copy)]
pub struct Counts {
    pub empties: usize,
    /// The mobility of the mover and of the opponent, as indices into [`Head::of_mobility`].
    pub mobility: [usize; 2],
}

impl Counts {
    pub fn of(board: Board) -> Self {
        Self::new(Node::of(board), board.passed().moves())
    }

    #[inline(always)]
    fn new(node: Node, opponent_moves: u64) -> Self {
        let count = |moves: u64| (moves.count_ones() as usize).min(MOBILITIES - 1);
        let mobility = [count(node.moves), MOBILITIES + count(opponent_moves)];
        Self { empties: node.empties() as usize % 64, mobility }
    }

    /// Returns the indices of the rows that are added in every view.
    #[inline(always)]
    pub fn rows(self) -> [usize; 3] {
        [self.mobility[0], self.mobility[1], 2 * MOBILITIES + self.empties].map(|row| ENTRIES + row)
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
    /// Evaluates a node, which must have a legal move.
    #[inline(always)]
    pub(crate) fn score<K: Kernel>(&self, node: Node, opponent_moves: u64) -> i32 {
        let counts = Counts::new(node, opponent_moves);
        let indices = K::pattern_indices(node.board);
        // Loading the indices from memory is faster than extracting them from a vector register.
        let indices = std::hint::black_box(&indices);
        let head = &self.heads[counts.empties];
        let mut common = K::Units::ZERO;
        for row in counts.rows() {
            common = common.plus(K::Units::widen(&self.rows[row]));
        }
        let mut totals = K::Units::ZERO;
        let mut positive_parts = K::Units::ZERO;
        for view in 0..VIEWS {
            let mut total = common;
            for shape in 0..PLACEMENTS.len() / VIEWS {
                let lane = shape * VIEWS + view;
                total = total.plus(K::Units::widen(
                    &self.rows[PLACEMENTS[lane].offset + usize::from(indices[lane])],
                ));
            }
            (totals, positive_parts) =
                (totals.plus(total), positive_parts.plus(total.positive_part()));
        }
        let weighed = totals.dot(&head.of_totals) + positive_parts.dot(&head.of_positive_parts);
        let [own, other] = counts.mobility.map(|count| i32::from(head.of_mobility[count].get()));
        (weighed / HEAD_STEPS + own + other).clamp(-64 * DISC + 1, 64 * DISC - 1)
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
