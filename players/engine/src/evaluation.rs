//! The learned evaluation function, which estimates the final lead in discs of the side to move. It
//! is a small neural network whose inputs are the patterns that `patterns` defines. A pattern is
//! the contents of a fixed group of squares, such as an edge.
//!
//! Each pattern selects one *row* of weights. The score is computed in three steps:
//!
//! - For each of the board's eight symmetries, the rows that the patterns select are added up.
//!   Three more rows, for each side's number of legal moves and for the number of empty squares,
//!   are added to each total.
//! - The first half of each total holds *gates*, and the second half *values*. Each value is
//!   multiplied by its gate, or by 0 if the gate is negative. This step makes the effect of one
//!   pattern depend on the others. Neighbouring products are added, and the mean over the eight
//!   symmetries gives the position's *features*.
//! - The *head*, a network with one hidden layer, turns the features into a score. Each number of
//!   empty squares has its own head.
//!
//! The trainer's `evaluation.py` computes the same function in floating point, and gives the scales of
//! the integers here.

use std::sync::{Arc, LazyLock};

use memmap2::MmapMut;
use zerocopy::{FromBytes, Immutable, KnownLayout, transmute};

use crate::kernel::{BLOCK_BYTES, Vector};
use crate::memory;
use crate::patterns::{FIRST_ROWS, Inputs, SHAPE_COUNT, SYMMETRIES};

const _: () = assert!(cfg!(target_endian = "little"), "the weights are stored in little-endian");

/// The unit of scores: a lead of one disc has this score.
pub const DISC: i32 = 128;

/// The network is not trained on positions with fewer empty squares than this. They are solved
/// instead, which is cheap.
pub const MIN_EMPTIES: u32 = 5;

const ROW_LENGTH: usize = 128;
const FEATURES: usize = ROW_LENGTH / 4;
const HIDDEN_UNITS: usize = 32;

/// The sums of the hidden units and of the output are shifted right by this many bits.
const HIDDEN_SHIFT: u32 = 9;
const OUTPUT_SHIFT: u32 = 8;

type Row = [i8; ROW_LENGTH];

/// The weights, in the layout of `weights.bin`.
#[derive(FromBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(crate) struct Network {
    pattern_rows: [Row; FIRST_ROWS[SHAPE_COUNT]],
    /// The rows for the number of empty squares, of the mover's moves and of the opponent's moves.
    count_rows: [[Row; 64]; 3],
    /// The heads, indexed by the number of empty squares.
    heads: [Head; 64],
}

#[derive(FromBytes, Immutable)]
#[repr(C)]
pub(crate) struct Head {
    /// For each two neighbouring features, their weights in each hidden unit.
    hidden_weights: [[[i16; 2]; HIDDEN_UNITS]; FEATURES / 2],
    hidden_biases: [i32; HIDDEN_UNITS],
    /// The output is a weighted sum of the hidden units and of the features themselves.
    unit_weights: [i16; HIDDEN_UNITS],
    feature_weights: [i16; FEATURES],
    bias: i32,
    /// This keeps every head at the start of a cache line.
    _padding: [u8; 60],
}

static BUNDLED: &[u8] = include_bytes!("../weights.bin");

/// The weights of the evaluation. Clones share their memory.
#[derive(Clone)]
pub struct Weights(Arc<MmapMut>);

impl Weights {
    pub fn bundled() -> Self {
        static WEIGHTS: LazyLock<Weights> =
            LazyLock::new(|| Weights::from_bytes(BUNDLED).expect("the weights are complete"));
        WEIGHTS.clone()
    }

    /// Reads the contents of a file of weights. Returns `None` if they have the wrong size.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        (bytes.len() == size_of::<Network>()).then(|| {
            let mut map = memory::allocate(bytes.len());
            map[..bytes.len()].copy_from_slice(bytes);
            Self(Arc::new(map))
        })
    }

    pub(crate) fn network(&self) -> &Network {
        Network::ref_from_prefix(&self.0).expect("the memory holds a network").0
    }
}

impl Network {
    /// Evaluates a position, in which the mover must have a legal move.
    #[inline(always)]
    pub(crate) fn score<V: Vector>(&self, inputs: Inputs) -> i32 {
        let empties = inputs.board.empty().count_ones() as usize % 64;
        let features = self.features::<V>(inputs, empties);
        self.heads[empties].score::<V>(features).clamp(-64 * DISC + 1, 64 * DISC - 1)
    }

    #[inline(always)]
    fn features<V: Vector>(&self, inputs: Inputs, empties: usize) -> [i16; FEATURES] {
        let indices = inputs.indices_by::<V>();
        // Loading the indices from memory is faster than extracting them from a vector register.
        let indices = std::hint::black_box(&indices);
        let mut common = Total::<V>::zero();
        common.add(&self.count_rows[0][empties]);
        common.add(&self.count_rows[1][inputs.moves[0].count_ones() as usize % 64]);
        common.add(&self.count_rows[2][inputs.moves[1].count_ones() as usize % 64]);
        let gate_vectors = Total::<V>::VECTORS / 2;
        let mut sums = Total::<V>::zero().0;
        for symmetry in 0..SYMMETRIES {
            let mut total = common;
            for shape in 0..SHAPE_COUNT {
                let rows = &self.pattern_rows[FIRST_ROWS[shape]..FIRST_ROWS[shape + 1]];
                total.add(&rows[usize::from(indices[shape][symmetry])]);
            }
            for (part, sum) in sums[..gate_vectors].iter_mut().enumerate() {
                let gates = total.0[part].max_i8(V::new_zeroed());
                let products = gates.dot_pairs_u8_i8(total.0[gate_vectors + part]);
                *sum = sum.add_i16(products.eighth_i16());
            }
        }
        let mut features = [0; FEATURES];
        for (part, sum) in sums[..gate_vectors].iter().enumerate() {
            sum.store_in(&mut features, part);
        }
        features
    }
}

/// A sum of rows. The array is long enough for the smallest vector type, and larger types use only
/// its start.
#[derive(Clone, Copy)]
struct Total<V>([V; ROW_LENGTH / BLOCK_BYTES]);

impl<V: Vector> Total<V> {
    const VECTORS: usize = ROW_LENGTH / V::BYTES;

    #[inline(always)]
    fn zero() -> Self {
        Self([V::new_zeroed(); _])
    }

    /// Training keeps the totals small, so they rarely saturate.
    #[inline(always)]
    fn add(&mut self, row: &Row) {
        for part in 0..Self::VECTORS {
            self.0[part] = self.0[part].saturating_add_i8(V::load(row, part));
        }
    }
}

impl Head {
    /// The trainer limits the weights so that the sums of these products cannot overflow.
    #[inline(always)]
    fn score<V: Vector>(&self, features: [i16; FEATURES]) -> i32 {
        let pairs: [i32; FEATURES / 2] = transmute!(features);
        let mut hidden = [0i32; HIDDEN_UNITS];
        for part in 0..size_of_val(&hidden) / V::BYTES {
            let mut sums = V::load(&self.hidden_biases, part);
            for (&pair, weights) in pairs.iter().zip(&self.hidden_weights) {
                sums = sums.add_i32(V::splat_i32(pair).dot_pairs_i16(V::load(weights, part)));
            }
            sums.store_in(&mut hidden, part);
        }
        let mut output = self.bias;
        for (&sum, &weight) in hidden.iter().zip(&self.unit_weights) {
            output += (sum >> HIDDEN_SHIFT).clamp(0, i16::MAX.into()) * i32::from(weight);
        }
        for (&feature, &weight) in features.iter().zip(&self.feature_weights) {
            output += i32::from(feature) * i32::from(weight);
        }
        output >> OUTPUT_SHIFT
    }
}

#[cfg(test)]
mod tests {
    use aireversi_games::Rng;
    use aireversi_games::reversi::Board;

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
    fn the_bundled_weights_are_complete_and_under_10_mb() {
        assert_eq!(BUNDLED.len(), size_of::<Network>());
        assert!(BUNDLED.len() < 10_000_000);
    }
}
