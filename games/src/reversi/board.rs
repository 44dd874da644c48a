//! The rules of Reversi, implemented on bitboards. A bitboard is a set of squares stored in a
//! `u64`, with one bit per square.

use std::cmp::Ordering;

use super::Square;

/// All squares except those in columns a and h. When a bitboard is shifted sideways, this mask
/// stops a line of discs from wrapping around the edge into the next row.
pub const INNER_COLUMNS: u64 = 0x7e7e_7e7e_7e7e_7e7e;

/// The squares diagonally next to a corner.
pub const X_SQUARES: u64 = 0x0042_0000_0000_4200;

/// For each square, the rays to the east, south-west, south and south-east. A ray is the set of
/// squares from a square (exclusive) to the edge. Along these rays, the bit index rises.
pub const RISING_RAYS: [[u64; 4]; 64] = rays(1);
/// For each square, the rays in the four opposite directions, along which the bit index falls.
pub const FALLING_RAYS: [[u64; 4]; 64] = rays(-1);

/// Builds `RISING_RAYS` if `sign` is 1, and `FALLING_RAYS` if it is -1.
const fn rays(sign: i32) -> [[u64; 4]; 64] {
    const STEPS: [(i32, i32); 4] = [(1, 0), (-1, 1), (0, 1), (1, 1)];
    let mut table = [[0; 4]; 64];
    let mut entry = 0;
    while entry < 256 {
        let square = entry / 4;
        let direction = entry % 4;
        let dx = STEPS[direction].0 * sign;
        let dy = STEPS[direction].1 * sign;
        let mut x = square as i32 % 8 + dx;
        let mut y = square as i32 / 8 + dy;
        while 0 <= x && x < 8 && 0 <= y && y < 8 {
            table[square][direction] |= 1 << (y * 8 + x);
            (x, y) = (x + dx, y + dy);
        }
        entry += 1;
    }
    table
}

/// The discs, seen from the side to move. Bit 0 is a1, bit 1 is b1, and bit 63 is h8.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Board {
    /// The discs of the side to move.
    pub mover: u64,
    /// The discs of the other side.
    pub opponent: u64,
}

impl Board {
    /// The standard start, Black to move.
    pub const START: Self = Self { mover: 0x0008_1000_0000, opponent: 0x0010_0800_0000 };

    /// Returns a board with `empties` empty squares that is reached by random play.
    pub fn random(rng: &mut crate::Rng, empties: u32) -> Self {
        let mut board = Self::START;
        while board.empty().count_ones() > empties {
            board = match rng.pick(&Vec::from_iter(super::squares(board.moves()))) {
                Some(&square) => board.play_unchecked(square),
                None if board.passed().moves() != 0 => board.passed(),
                None => Self::START,
            };
        }
        board
    }

    /// Returns the empty squares.
    #[inline]
    pub fn empty(self) -> u64 {
        !(self.mover | self.opponent)
    }

    /// Returns the legal moves of the side to move.
    #[inline]
    pub fn moves(self) -> u64 {
        let inner = self.opponent & INNER_COLUMNS;
        // For one axis, this finds the squares just past each line of opposing discs that starts
        // next to one of the mover's discs. `step` is the difference in bit index between
        // neighbours on the axis, and `runs` holds the opposing discs. `up` and `down` grow along
        // the lines in both directions. A line has at most 6 discs, so they grow by 1 disc twice,
        // then by 2 discs twice.
        let along = |step: u32, runs: u64| {
            let mut up = runs & (self.mover << step);
            let mut down = runs & (self.mover >> step);
            up |= runs & (up << step);
            down |= runs & (down >> step);
            let pairs_up = runs & (runs << step);
            let pairs_down = pairs_up >> step;
            for _ in 0..2 {
                up |= pairs_up & (up << (2 * step));
                down |= pairs_down & (down >> (2 * step));
            }
            (up << step) | (down >> step)
        };
        (along(1, inner) | along(7, inner) | along(8, self.opponent) | along(9, inner))
            & self.empty()
    }

    /// Returns the discs that a move on this empty square would flip, or 0 if the move is illegal.
    #[inline]
    pub fn flips(self, square: Square) -> u64 {
        let mut flips = 0;
        for ray in RISING_RAYS[square.index()] {
            // `anchor` is the nearest square on the ray without an opposing disc (the lowest bit of
            // `stops`) if the mover has a disc there, and 0 otherwise. The discs before it flip.
            let stops = ray & !self.opponent;
            let anchor = stops & stops.wrapping_neg() & self.mover;
            flips |= ray & anchor.saturating_sub(1);
        }
        for ray in FALLING_RAYS[square.index()] {
            // On these rays, the nearest square is the highest bit. Setting bit 0 keeps `ilog2`
            // defined if the opponent owns the entire ray. The masks then remove that bit.
            let anchor = (1 << ((ray & !self.opponent) | 1).ilog2()) & ray & self.mover;
            flips |= ray & (anchor.wrapping_neg() << 1);
        }
        flips
    }

    /// Returns the board after a move, which the caller must know to be legal.
    #[inline]
    #[must_use]
    pub fn play_unchecked(self, square: Square) -> Self {
        self.with_flips(square, self.flips(square))
    }

    /// Returns the board after a move whose [`Board::flips`] are already known.
    #[inline]
    #[must_use]
    pub fn with_flips(self, square: Square, flips: u64) -> Self {
        Self { mover: self.opponent ^ flips, opponent: self.mover ^ flips ^ square.bit() }
    }

    /// Returns the same discs with the other side to move.
    #[inline]
    #[must_use]
    pub fn passed(self) -> Self {
        Self { mover: self.opponent, opponent: self.mover }
    }

    /// Returns the mover's score minus the opponent's if the game ends here. The empty squares
    /// count for the winner.
    #[inline]
    pub fn final_margin(self) -> i32 {
        let own = self.mover.count_ones() as i32;
        let other = self.opponent.count_ones() as i32;
        match own.cmp(&other) {
            Ordering::Greater => 64 - 2 * other,
            Ordering::Less => 2 * own - 64,
            Ordering::Equal => 0,
        }
    }

    /// Returns the canonical form, which is the same for all eight rotations and reflections.
    #[must_use]
    pub fn canonical(self) -> Self {
        let mut image = self;
        let mut least = self;
        // Alternating between two reflections whose axes are 45 degrees apart visits all eight
        // symmetries.
        for reflect in [u64::swap_bytes, transpose].into_iter().cycle().take(7) {
            image = Self { mover: reflect(image.mover), opponent: reflect(image.opponent) };
            least = least.min(image);
        }
        least
    }
}

/// Reflects the squares in the diagonal from a1 to h8. It swaps blocks of 4 by 4 squares, then
/// blocks of 2 by 2, and then single squares.
fn transpose(mut set: u64) -> u64 {
    for (distance, blocks) in
        [(28, 0x0f0f_0f0f_0000_0000), (14, 0x3333_0000_3333_0000), (7, 0x5500_5500_5500_5500)]
    {
        let differing = blocks & (set ^ (set << distance));
        set ^= differing ^ (differing >> distance);
    }
    set
}

#[cfg(test)]
mod tests {
    use super::super::{naive, squares};
    use super::*;
    use crate::Rng;

    #[test]
    fn flips_and_moves_agree_with_the_simple_reference_implementation() {
        let mut rng = Rng::new(1, "boards");
        for round in 0..30_000 {
            // Varying the density produces long runs and full rays, which are rare in random games.
            let mut bits = |ors: u32| (0..=ors).fold(0, |set, _| set | rng.next_u64());
            let filled = bits(round % 4);
            let theirs = bits(round / 4 % 4);
            let board = Board { mover: filled & !theirs, opponent: filled & theirs };
            let mut moves = 0;
            for square in squares(board.empty()) {
                let flips = naive::flips(board, square);
                assert_eq!(board.flips(square), flips, "{board:?} {square}");
                moves |= if flips == 0 { 0 } else { square.bit() };
            }
            assert_eq!(board.moves(), moves, "{board:?}");
        }
    }

    #[test]
    fn symmetry_leaves_the_known_numbers_of_distinct_openings() {
        let mut boards = std::collections::BTreeSet::from([Board::START]);
        for expected in [1, 3, 14, 60, 322, 1773] {
            let children = |&board: &Board| {
                squares(board.moves()).map(move |square| board.play_unchecked(square).canonical())
            };
            boards = boards.iter().flat_map(children).collect();
            assert_eq!(boards.len(), expected);
        }
    }
}
