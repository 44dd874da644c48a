//! Counting the game tree, to compare the rules with other programs'.

use super::{Board, squares};

/// The leaves `depth` plies below `board`. A pass is a ply; a game that ends sooner is one leaf.
pub fn perft(board: Board, depth: u32) -> u64 {
    if depth == 0 {
        return 1;
    }
    match board.moves() {
        0 if board.passed().moves() == 0 => 1,
        0 => perft(board.passed(), depth - 1),
        moves if depth == 1 => moves.count_ones().into(),
        moves => squares(moves).map(|square| perft(board.play_unchecked(square), depth - 1)).sum(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_the_published_counts() {
        let counts =
            [4, 12, 56, 244, 1_396, 8_200, 55_092, 390_216, 3_005_288, 24_571_284, 212_258_800];
        for (depth, expected) in (1..).zip(counts) {
            assert_eq!(perft(Board::START, depth), expected, "depth {depth}");
        }
    }
}
