//! The learned evaluation: a sum of weights for patterns of discs, and for each side's mobility.

pub mod patterns;

use std::sync::{Arc, LazyLock, OnceLock};

use aireversi_games::reversi::Board;

pub use patterns::Indices;
use patterns::{ENTRIES, PLACEMENTS};

use crate::brood::Node;
use crate::kernel::Kernel;

/// Scores and weights are in this fraction of a disc, for the side to move.
pub const DISC: i32 = 128;

/// A stage of the game has four plies, and weights of its own.
pub const STAGES: usize = 12;
pub const FEATURES: usize = PLACEMENTS.len() + 2;

/// For either side's number of moves, up to 31, at each number of empty squares.
const MOBILITY_ENTRIES: usize = 2 * 32 * 64;

/// With room to spare, so that any 16-bit index is within it and needs no check.
type Table = [i16; ENTRIES + (1 << 16)];

static WEIGHT_NUMBERS: LazyLock<Vec<u32>> = LazyLock::new(|| {
    let mut numbers = patterns::weight_numbers();
    let first = numbers.iter().max().map_or(0, |last| last + 1);
    numbers.extend((first..).take(MOBILITY_ENTRIES));
    numbers
});

static BUNDLED: LazyLock<Arc<Weights>> =
    LazyLock::new(|| Weights::from_bytes(include_bytes!("../../weights.bin").into()).into());

pub struct Weights {
    /// Little-endian 16-bit weights, stage after stage.
    file: std::borrow::Cow<'static, [u8]>,
    /// Each stage with its reflections written out, made when it is first needed.
    tables: [OnceLock<Box<Table>>; STAGES],
}

#[inline(always)]
pub fn stage(empties: u32) -> usize {
    (empties.saturating_sub(6) as usize / 4).min(STAGES - 1)
}

pub fn weights_per_stage() -> usize {
    WEIGHT_NUMBERS[WEIGHT_NUMBERS.len() - 1] as usize + 1
}

/// The weights of its stage whose sum is a board's evaluation.
pub fn features(board: Board) -> [u32; FEATURES] {
    let (indices, numbers) = (patterns::indices(board), &**WEIGHT_NUMBERS);
    let mobility = mobility_entries(Node::of(board), board.passed().moves());
    std::array::from_fn(|feature| match PLACEMENTS.get(feature) {
        Some(placement) => numbers[placement.offset + usize::from(indices[feature])],
        None => numbers[mobility[feature - PLACEMENTS.len()]],
    })
}

#[inline(always)]
fn mobility_entries(node: Node, threats: u64) -> [usize; 2] {
    let row = ENTRIES + node.empties() as usize % 64 * 64;
    [
        row + node.moves.count_ones().min(31) as usize,
        row + 32 + threats.count_ones().min(31) as usize,
    ]
}

impl Weights {
    pub fn bundled() -> Arc<Self> {
        BUNDLED.clone()
    }

    /// Weights that the file does not reach are zero.
    pub fn from_bytes(file: std::borrow::Cow<'static, [u8]>) -> Self {
        Self { file, tables: Default::default() }
    }

    /// Readies every stage now, and not on a clock.
    pub fn prepare(&self) {
        (0..STAGES).for_each(|stage| _ = self.table(stage));
    }

    #[inline(always)]
    fn table(&self, stage: usize) -> &Table {
        self.tables[stage].get_or_init(|| {
            let weights =
                self.file.as_chunks().0.get(stage * weights_per_stage()..).unwrap_or_default();
            let weight = |&number: &u32| {
                weights.get(number as usize).map_or(0, |&bytes| i16::from_le_bytes(bytes))
            };
            let mut table: Vec<_> = WEIGHT_NUMBERS.iter().map(weight).collect();
            table.resize(size_of::<Table>() / 2, 0);
            table.try_into().expect("it has been given that length")
        })
    }

    /// For a node that has a move. `threats` are the moves that the other side would have.
    #[inline(always)]
    pub(crate) fn score<K: Kernel>(&self, node: Node, threats: u64) -> i32 {
        let (table, indices) = (self.table(stage(node.empties())), K::pattern_indices(node.board));
        let [own, other] = mobility_entries(node, threats);
        // Read from memory, the indices are faster than when picked out of their vector.
        let (indices, mut sum) =
            (std::hint::black_box(&indices), i32::from(table[own]) + i32::from(table[other]));
        for (placement, &index) in PLACEMENTS.iter().zip(indices) {
            sum += i32::from(table[placement.offset + usize::from(index)]);
        }
        sum.clamp(-64 * DISC + 1, 64 * DISC - 1)
    }
}

#[cfg(test)]
mod tests {
    use aireversi_games::Rng;

    use super::*;

    #[test]
    fn rotation_and_reflection_leave_the_features_as_they_are() {
        let mut rng = Rng::new(1, "symmetry");
        for _ in 0..2000 {
            let (filled, theirs) = (rng.next_u64() | rng.next_u64(), rng.next_u64());
            let board = Board { mover: filled & !theirs, opponent: filled & theirs };
            let [mut seen, mut turned] = [board, board.canonical()].map(features);
            seen.sort();
            turned.sort();
            assert_eq!(seen, turned);
        }
    }

    #[test]
    fn the_bundled_weights_are_whole_and_within_4_mb() {
        assert_eq!(BUNDLED.file.len(), 2 * STAGES * weights_per_stage());
        assert!(BUNDLED.file.len() <= 4_000_000);
    }
}
