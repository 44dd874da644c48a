//! Describes a board to the Python scripts, as one byte of flags per square.

use aireversi_games::reversi::Board;

/// Returns the flags of each square, from a1 to h8. From the lowest bit, they say that the square
/// has a black disc, has a white disc, is a legal move for Black, and is a legal move for White.
/// The mover of `board` must be Black.
pub fn cell_flags(board: Board) -> [u8; 64] {
    let sets = [board.mover, board.opponent, board.moves(), board.passed().moves()];
    std::array::from_fn(|square| {
        sets.iter().zip(0..).map(|(set, bit)| ((set >> square & 1) as u8) << bit).sum()
    })
}

#[cfg(test)]
mod tests {
    use aireversi_games::reversi::Square;

    use super::*;

    #[test]
    fn the_start_has_each_flag_on_the_expected_squares() {
        let flags = cell_flags(Board::START);
        let of = |name| flags[Square::parse(name).unwrap().index()];
        assert_eq!(["a1", "e4", "d4", "d3", "e3"].map(of), [0, 1, 2, 4, 8]);
    }
}
