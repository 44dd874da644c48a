//! Finds stable discs, which are discs that can never be flipped for the rest of the game.
//!
//! A set of squares is a `u64` with one bit per square. Bit 0 is a1, bit 7 is h1, and bit 63 is h8.

use aireversi_games::reversi::{Board, FALLING_RAYS, RISING_RAYS};

pub(crate) const COLUMN_A: u64 = 0x0101_0101_0101_0101;
const COLUMN_H: u64 = COLUMN_A << 7;
const SIDE_COLUMNS: u64 = COLUMN_A | COLUMN_H;
const END_ROWS: u64 = 0xff00_0000_0000_00ff;
pub const EDGES: u64 = SIDE_COLUMNS | END_ROWS;
pub const CORNERS: u64 = SIDE_COLUMNS & END_ROWS;

/// The differences in bit index between neighbours on a row, a diagonal, a column and the other
/// diagonal. Every array of four lines is in this order.
pub(crate) const STEPS: [u64; 4] = [1, 7, 8, 9];

/// The squares at which the lines of each direction end.
const LINE_ENDS: [u64; 4] = [SIDE_COLUMNS, EDGES, END_ROWS, EDGES];

/// The four lines through each square, without the square itself.
pub(crate) static LINES: [[u64; 4]; 64] = {
    let mut lines = [[0; 4]; 64];
    let mut entry = 0;
    while entry < 4 * 64 {
        let (square, direction) = (entry / 4, entry % 4);
        lines[square][direction] = RISING_RAYS[square][direction] | FALLING_RAYS[square][direction];
        entry += 1;
    }
    lines
};

/// Finding stable discs is slow, so [`loses_by_stability`] looks for them only if the opponent has
/// at least this many discs more than it needs stable ones.
const SPARE_DISCS: i32 = 9;

/// [`loses_by_stability`] follows chains of stable discs for this many squares. Few chains are
/// longer, and a fixed number of steps needs no branch.
const CHAIN_LENGTH: u32 = 6;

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
    let open_lines = [
        (rows & COLUMN_A) * 0xff,
        diagonals_through(empty, 7, [!COLUMN_H, !COLUMN_A]),
        columns,
        diagonals_through(empty, 9, [!COLUMN_A, !COLUMN_H]),
    ];
    let mut stable = 0;
    loop {
        let grown = grow(stable, own, open_lines);
        if grown == stable {
            return stable;
        }
        stable = grown;
    }
}

/// Tries to prove that the mover's final lead in discs is below `threshold`, because the mover can
/// never win the opponent's stable discs. This is fast if the board has few empty squares, whose
/// number is `empties`.
#[inline(always)]
pub(crate) fn loses_by_stability(board: Board, empties: u32, threshold: i32) -> bool {
    let needed = (65 - threshold) >> 1;
    if (board.opponent.count_ones() as i32) < needed + SPARE_DISCS {
        return false;
    }
    let mut open_lines = [0; 4];
    let mut empty = board.empty();
    for _ in 0..empties {
        let lines = &LINES[empty.trailing_zeros() as usize % 64];
        open_lines = std::array::from_fn(|direction| open_lines[direction] | lines[direction]);
        empty &= empty.wrapping_sub(1);
    }
    let [row, diagonal, column, other] = open_lines;
    follow_chains(board.opponent, row, diagonal, column, other).count_ones() as i32 >= needed
}

/// Returns the stable discs of `own` that [`CHAIN_LENGTH`] steps find. If this were inlined into a
/// kernel, the compiler would put the four directions into one vector, which is slower.
#[inline(never)]
fn follow_chains(own: u64, row: u64, diagonal: u64, column: u64, other_diagonal: u64) -> u64 {
    let open_lines = [row, diagonal, column, other_diagonal];
    (0..CHAIN_LENGTH).fold(0, |stable, _| grow(stable, own, open_lines))
}

/// Returns the discs of `own` that are stable, given that those of `stable` are. `open_lines` has,
/// for each direction, the squares whose line has an empty square.
#[inline(always)]
fn grow(stable: u64, mut own: u64, open_lines: [u64; 4]) -> u64 {
    for direction in 0..4 {
        // A shift may carry a bit across the side of the board. That is harmless, because the bit
        // lands on a square at which the line ends.
        let beside_stable = (stable << STEPS[direction]) | (stable >> STEPS[direction]);
        own &= !open_lines[direction] | LINE_ENDS[direction] | beside_stable;
    }
    own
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
    fn a_loss_by_stability_is_claimed_only_with_enough_stable_discs() {
        let mut rng = Rng::new(1, "loses by stability");
        let mut claims = 0;
        for empties in (0..3_000).map(|round| 4 + round % 12) {
            let board = Board::random(&mut rng, empties);
            let stable = stable_discs(board.opponent, board.empty());
            let best_margin = 64 - 2 * stable.count_ones() as i32;
            assert!(!loses_by_stability(board, empties, best_margin - 1), "{board:?}");
            claims += u32::from(loses_by_stability(board, empties, best_margin + 1));
        }
        assert!(claims > 1500, "{claims}");
    }

    #[test]
    fn an_unbroken_line_from_a_corner_and_every_disc_of_a_full_board_are_stable() {
        let own = 0b1_0111;
        assert_eq!(stable_discs(own, !own), 0b111);
        assert_eq!(stable_discs(0x1234_5678_9abc_def0, 0), 0x1234_5678_9abc_def0);
    }
}
