//! Finds stable discs, which are discs that can never be flipped for the rest of the game.
//!
//! A set of squares is a `u64` with one bit per square. Bit 0 is a1, bit 7 is h1, and bit 63 is h8.

const COLUMN_A: u64 = 0x0101_0101_0101_0101;
const COLUMN_H: u64 = COLUMN_A << 7;
const SIDE_COLUMNS: u64 = COLUMN_A | COLUMN_H;
const END_ROWS: u64 = 0xff00_0000_0000_00ff;
pub const EDGES: u64 = SIDE_COLUMNS | END_ROWS;
pub const CORNERS: u64 = SIDE_COLUMNS & END_ROWS;

/// Returns the squares adjacent to any square of `set`. The result may include squares of `set`.
#[inline]
pub fn neighbours(set: u64) -> u64 {
    let sideways = ((set & !COLUMN_H) << 1) | ((set & !COLUMN_A) >> 1);
    let row = set | sideways;
    sideways | (row << 8) | (row >> 8)
}

/// Returns discs of `own` that are certainly stable. Some other stable discs may be missed.
///
/// Four lines pass through a disc: its row, its column and two diagonals. The disc cannot be
/// flipped along a line if the line is full, if the line ends at the disc, or if a neighbour on the
/// line is a stable disc of the same colour. The disc is stable if this holds for all four lines.
#[inline(always)]
pub fn stable_discs(own: u64, empty: u64) -> u64 {
    // The bit in column A of `rows` is set if that row has an empty square. `columns` has every
    // square of the columns that have an empty square.
    let rows = [4, 2, 1].into_iter().fold(empty, |folded, shift| folded | folded >> shift);
    let columns =
        [8, 16, 32].into_iter().fold(empty, |folded, shift| folded | folded.rotate_left(shift));
    // Each entry is the shift that moves one square along a line, and the squares that cannot be
    // flipped in that direction because their line ends there or is full.
    let protected = [
        (1, SIDE_COLUMNS | !((rows & COLUMN_A) * 0xff)),
        (8, END_ROWS | !columns),
        (7, EDGES | !diagonals_through(empty, 7, [!COLUMN_H, !COLUMN_A])),
        (9, EDGES | !diagonals_through(empty, 9, [!COLUMN_A, !COLUMN_H])),
    ];
    let mut stable = 0;
    loop {
        let mut grown = own;
        for (step, protected) in protected {
            // A shift may carry a bit across the side of the board. That is harmless, because the
            // bit lands on an edge square that is already in `protected`.
            grown &= protected | (stable << step) | (stable >> step);
        }
        if grown == stable {
            return stable;
        }
        stable = grown;
    }
}

/// Returns all squares on the diagonals in direction `step` that contain a square of `set`.
/// `open_up` and `open_down` are the squares that a left or right shift reaches without wrapping.
#[inline(always)]
fn diagonals_through(set: u64, step: u32, [mut open_up, mut open_down]: [u64; 2]) -> u64 {
    let mut up = set;
    let mut down = set;
    for stride in [step, 2 * step, 4 * step] {
        up |= open_up & (up << stride);
        down |= open_down & (down >> stride);
        open_up &= open_up << stride;
        open_down &= open_down >> stride;
    }
    up | down
}

#[cfg(test)]
mod tests {
    use aireversi_games::Rng;
    use aireversi_games::reversi::{Board, squares};

    use super::*;

    #[test]
    fn a_stable_disc_is_never_flipped_afterwards() {
        let mut rng = Rng::new(1, "stability");
        for _ in 0..3_000 {
            let mut board = Board::START;
            let mut stable = 0;
            while board.moves() | board.passed().moves() != 0 {
                stable |= stable_discs(board.mover, board.empty());
                board = match rng.pick(&Vec::from_iter(squares(board.moves()))) {
                    Some(&square) => {
                        assert_eq!(board.flips(square) & stable, 0, "{board:?} {square}");
                        board.play_unchecked(square)
                    }
                    None => board.passed(),
                };
            }
        }
    }

    #[test]
    fn an_unbroken_line_from_a_corner_and_every_disc_of_a_full_board_are_stable() {
        let own = 0b1_0111;
        assert_eq!(stable_discs(own, !own), 0b111);
        assert_eq!(stable_discs(0x1234_5678_9abc_def0, 0), 0x1234_5678_9abc_def0);
    }
}
