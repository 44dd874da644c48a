//! Counts the leaves of the game tree to a fixed depth, which is known as *perft*. The correct
//! counts for Reversi are well known, so perft tests the engine's move generator as well as
//! measuring its speed. No hash table is used.
//!
//! A `Kernel` is the code for one SIMD instruction set, and handles one move in each lane of a
//! vector.

use aireversi_games::reversi::Board;

use crate::children::{Batch, Children, Node};
use crate::kernel::{Instructions, Kernel, Task};

/// Counts the leaves `depth` plies below `board`. A pass counts as a ply, and a game that ends
/// earlier counts as one leaf.
pub fn perft(instructions: Instructions, board: Board, depth: u32) -> u64 {
    instructions.run(Perft { node: Node::of(board), depth })
}

struct Perft {
    node: Node,
    depth: u32,
}

impl Task for Perft {
    type Output = u64;

    fn run<K: Kernel>(self) -> u64 {
        count::<K>(self.node, self.depth)
    }
}

#[inline(always)]
fn count<K: Kernel>(node: Node, depth: u32) -> u64 {
    K::with_target_features(
        node,
        #[inline(always)]
        move |node| match (node.moves, depth) {
            (_, 0) | (0, 1) => 1,
            (moves, 1) => moves.count_ones().into(),
            (0, _) => match Node::of(node.board.passed()) {
                Node { moves: 0, .. } => 1,
                passed => count::<K>(passed, depth - 1),
            },
            (_, 2) => grandchildren::<K>(node),
            (mut moves, _) => {
                let mut siblings = Children::<8>::EMPTY;
                let mut leaves = 0;
                while moves != 0 {
                    let moves_left = moves.count_ones() as usize;
                    let batch = Batch::<K>::take(node.board, &mut moves);
                    siblings.store_batch(0, batch, batch.moves());
                    for index in 0..moves_left.min(K::WIDTH) {
                        leaves += count::<K>(siblings.child(index), depth - 1);
                    }
                }
                leaves
            }
        },
    )
}

/// Counts the leaves two plies below a node, without visiting them one by one.
#[inline(always)]
fn grandchildren<K: Kernel>(Node { board, mut moves }: Node) -> u64 {
    let mut leaves = K::splat(0);
    while moves != 0 {
        let batch = Batch::<K>::take(board, &mut moves);
        let replies = batch.moves();
        // Each lane holds one child's replies. A child with no legal reply counts as one leaf. An
        // unused lane, in which `batch.bit` (the square played) is 0, counts as none.
        leaves = leaves.add(
            replies.or(replies.where_zero().mask(1)).popcount().and(batch.bit.where_zero().not()),
        );
    }
    leaves.sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kernel_gives_the_published_counts() {
        let counts =
            [1, 4, 12, 56, 244, 1_396, 8_200, 55_092, 390_216, 3_005_288, 24_571_284, 212_258_800];
        for instructions in Instructions::available() {
            for (depth, expected) in (0..).zip(counts) {
                assert_eq!(perft(instructions, Board::START, depth), expected, "{instructions:?}");
            }
        }
    }
}
