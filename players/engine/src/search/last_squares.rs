//! Solves positions with so few empty squares that a hash table, or ordering the moves by their
//! replies, would cost more time than it saves.
//!
//! Each function returns whether the side to move (the *mover*) ends the game with a lead of more
//! than `threshold` discs. The threshold is odd and every final lead is even, so the two are never
//! equal. There is one function for each number of empty squares, and each is inlined into its
//! caller, so that the boards stay in registers.

use std::hint::select_unpredictable;

use aireversi_games::reversi::{Board, Square};

use crate::children::Node;
use crate::kernel::{Bitboard, Kernel};
use crate::stability::{COLUMN_A, CORNERS, EDGES, LINES, loses_by_stability, neighbours};

/// The number of empty squares of the positions that [`solve`] takes.
pub const EMPTIES: u32 = 6;

/// A board, with its discs in the registers of a kernel.
#[derive(Clone, Copy)]
pub struct Position<B> {
    mover: B,
    opponent: B,
    empty: u64,
}

impl<B: Bitboard> Position<B> {
    #[inline(always)]
    pub fn of(board: Board) -> Self {
        Self { mover: B::new(board.mover), opponent: B::new(board.opponent), empty: board.empty() }
    }

    #[inline(always)]
    pub fn board(self) -> Board {
        let opponent = self.opponent.bits();
        Board { mover: !(opponent | self.empty), opponent }
    }

    #[inline(always)]
    fn moves(self) -> u64 {
        B::legal_moves(self.mover, self.opponent)
    }

    #[inline(always)]
    fn passed(self) -> Self {
        Self { mover: self.opponent, opponent: self.mover, ..self }
    }

    #[inline(always)]
    fn flips(self, square: Square) -> B {
        B::flipped(self.mover, self.opponent, square)
    }

    #[inline(always)]
    fn after(self, square: Square) -> Self {
        let flips = self.flips(square);
        Self {
            mover: self.opponent.toggled(flips),
            opponent: self.mover.toggled(B::of_square(square)).toggled(flips),
            empty: self.empty ^ square.bit(),
        }
    }

    /// Solves the position by trying its legal `moves`, after a pass if there are none.
    #[inline(always)]
    fn try_moves(
        mut self,
        mut moves: u64,
        mut threshold: i32,
        mut solve_child: impl FnMut(Self, i32) -> bool,
    ) -> bool {
        let passes = moves == 0;
        if passes {
            (self, threshold) = (self.passed(), -threshold);
            moves = self.moves();
            if moves == 0 {
                // The game is over. The sides have been swapped, so the comparison is too.
                return self.board().final_margin() < threshold;
            }
        }
        // A move on a square with no empty neighbour allows no reply nearby, so it comes first.
        let preferences = [!neighbours(self.empty), CORNERS, EDGES];
        loop {
            let mut preferred = moves;
            for better in preferences {
                let both = preferred & better;
                preferred = select_unpredictable(both != 0, both, preferred);
            }
            let square = first(preferred);
            moves ^= square.bit();
            let wins = !solve_child(self.after(square), -threshold);
            // One combined branch is mispredicted less often than two.
            if wins | (moves == 0) {
                return wins != passes;
            }
        }
    }
}

#[inline(always)]
fn first(squares: u64) -> Square {
    Square::new(squares.trailing_zeros() as usize)
}

/// Solves a node with [`EMPTIES`] empty squares, and adds the positions that it visits to `nodes`.
#[inline(always)]
pub fn solve<K: Kernel>(node: Node, threshold: i32, nodes: &mut u64) -> bool {
    let mut visited = 0;
    let position = Position::of(node.board);
    let exceeds = solve_six::<K>(position, Some(node.moves), threshold, &mut visited);
    *nodes += visited;
    exceeds
}

/// Defines the function `$name` for positions with `$empties` empty squares. It takes their legal
/// moves if the caller knows them, and calls `$solve_child` after each move.
macro_rules! level {
    ($name:ident, $empties:literal, $solve_child:ident) => {
        #[inline(always)]
        fn $name<K: Kernel>(
            position: Position<K::Bitboard>,
            moves: Option<u64>,
            threshold: i32,
            nodes: &mut u64,
        ) -> bool {
            *nodes += 1;
            if loses_by_stability(position.board(), $empties, threshold) {
                return false;
            }
            let moves = match moves {
                Some(moves) => moves,
                None => position.moves(),
            };
            position.try_moves(
                moves,
                threshold,
                #[inline(always)]
                |child, threshold| $solve_child::<K>(child, None, threshold, nodes),
            )
        }
    };
}

level!(solve_six, 6, solve_five);
level!(solve_five, 5, solve_four);
level!(solve_four, 4, solve_by_kernel);

/// Each kernel may solve the last three squares in its own way. They count as one node, so that all
/// kernels count the same.
#[inline(always)]
fn solve_by_kernel<K: Kernel>(
    position: Position<K::Bitboard>,
    _moves: Option<u64>,
    threshold: i32,
    nodes: &mut u64,
) -> bool {
    *nodes += 1;
    K::solve_last_three(position, threshold)
}

#[inline(always)]
pub fn solve_three<B: Bitboard>(position: Position<B>, threshold: i32) -> bool {
    position.try_moves(
        position.moves(),
        threshold,
        #[inline(always)]
        |child, threshold| solve_two(child, threshold),
    )
}

/// Plays out both orders of the two squares, which is faster than branching on the first result.
#[inline(always)]
fn solve_two<B: Bitboard>(mut position: Position<B>, mut threshold: i32) -> bool {
    let low = first(position.empty);
    let high = first(position.empty ^ low.bit());
    for passed in [false, true] {
        let flips = [position.flips(low).bits(), position.flips(high).bits()];
        if flips[0] | flips[1] != 0 {
            let opponent = position.opponent.bits();
            let low_wins = (flips[0] != 0) & !solve_one(opponent ^ flips[0], high, -threshold);
            let high_wins = (flips[1] != 0) & !solve_one(opponent ^ flips[1], low, -threshold);
            return (low_wins | high_wins) != passed;
        }
        (position, threshold) = (position.passed(), -threshold);
    }
    position.board().final_margin() > threshold
}

/// Solves a board on which only `square` is empty, and the mover has the discs `mover`.
#[inline(always)]
fn solve_one(mover: u64, square: Square, threshold: i32) -> bool {
    let is_enough = |discs: i32| 2 * discs - 64 > threshold;
    let discs = mover.count_ones() as i32;
    let gained = last_flip_count(mover, square);
    let may_win = is_enough(discs + gained + 1);
    if may_win & (gained == 0) {
        // The mover must pass. If the opponent must too, the square goes to the side with 32 or
        // more discs, and `discs >> 5` is 1 exactly if that side is the mover.
        let lost = last_flip_count(!mover, square);
        return is_enough(select_unpredictable(lost != 0, discs - lost, discs + (discs >> 5)));
    }
    may_win
}

/// The number of discs that a move flips on a line with no other empty square. The first index is
/// the move's place on the line, and the second has one bit for each of the player's own discs.
static FLIP_COUNTS: [[u8; 256]; 8] = {
    let mut counts = [[0; 256]; 8];
    let mut entry = 0u32;
    while entry < 8 * 256 {
        let (place, own) = (entry / 256, entry % 256);
        let above = own >> (place + 1);
        let below = own & ((1 << place) - 1);
        let up = if above == 0 { 0 } else { above.trailing_zeros() };
        let down = if below == 0 { 0 } else { place - 1 - below.ilog2() };
        counts[place as usize][own as usize] = (up + down) as u8;
        entry += 1;
    }
    counts
};

/// Returns how many discs the player with the discs `own` flips by filling the last empty square.
#[inline(always)]
fn last_flip_count(own: u64, square: Square) -> i32 {
    let index = square.index() % 64;
    let (row, column) = (index / 8, index % 8);
    // The multiplications gather a line's discs in the top byte, in the order of their columns, or
    // for a column in the order of their rows.
    let by_column = |line: u64| ((own & line).wrapping_mul(COLUMN_A) >> 56) as usize;
    let by_row = ((own >> column & COLUMN_A).wrapping_mul(0x0102_0408_1020_4080) >> 56) as usize;
    let [_, diagonal, _, other_diagonal] = LINES[index];
    let count = FLIP_COUNTS[column][usize::from((own >> (8 * row)) as u8)]
        + FLIP_COUNTS[column][by_column(diagonal)]
        + FLIP_COUNTS[column][by_column(other_diagonal)]
        + FLIP_COUNTS[row][by_row];
    count.into()
}
