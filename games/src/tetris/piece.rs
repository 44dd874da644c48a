//! The seven pieces of Tetris, and their shapes.

use crate::Rng;

/// A tetromino, named after the letter that it resembles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Piece {
    I,
    O,
    T,
    S,
    Z,
    J,
    L,
}

/// A piece in one rotation, in the smallest box that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// A bit mask for each row, from the top. Bit 0 is the leftmost column.
    pub(super) rows: [u16; 4],
    /// The width in cells.
    pub width: usize,
    /// The height in cells.
    pub height: usize,
}

/// The rows of each piece in rotation 0, in the order of `Piece::ALL`.
const UNROTATED: [&[&str]; 7] = [
    &["####"],
    &["##", "##"],
    &[".#.", "###"],
    &[".##", "##."],
    &["##.", ".##"],
    &["#..", "###"],
    &["..#", "###"],
];

static SHAPES: std::sync::LazyLock<[[Shape; 4]; 7]> = std::sync::LazyLock::new(|| {
    UNROTATED.map(|rows| {
        let mut shape = Shape::from_text(rows);
        std::array::from_fn(|_| {
            let next = shape.rotated_clockwise();
            std::mem::replace(&mut shape, next)
        })
    })
});

impl Piece {
    /// All seven pieces.
    pub const ALL: [Self; 7] = [Self::I, Self::O, Self::T, Self::S, Self::Z, Self::J, Self::L];

    /// Returns the piece's letter in upper case.
    pub fn name(self) -> &'static str {
        &"IOTSZJL"[self as usize..][..1]
    }

    /// Parses a piece's letter, ignoring case.
    pub fn parse(text: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|piece| piece.name().eq_ignore_ascii_case(text))
    }

    /// Returns the shape after `rotation` clockwise quarter turns, from 0 to 3.
    pub fn shape(self, rotation: usize) -> &'static Shape {
        &SHAPES[self as usize][rotation]
    }

    /// Returns the number of distinct rotations. For example, S has 2, because two quarter turns
    /// give the same shape as none.
    pub fn distinct_rotations(self) -> usize {
        match self {
            Self::O => 1,
            Self::I | Self::S | Self::Z => 2,
            Self::T | Self::J | Self::L => 4,
        }
    }

    /// Returns the piece at index `number` in the sequence for this seed. Pieces are dealt in
    /// groups of seven, called bags, and each bag contains every piece once in a random order.
    pub(super) fn dealt(seed: u64, number: u32) -> Self {
        let mut bag = Self::ALL;
        Rng::new(seed, &format!("bag {}", number / 7)).shuffle(&mut bag);
        bag[number as usize % 7]
    }
}

impl Shape {
    fn from_text(rows: &[&str]) -> Self {
        Self::from_fn(rows[0].len(), rows.len(), |x, y| rows[y].as_bytes()[x] == b'#')
    }

    fn rotated_clockwise(&self) -> Self {
        Self::from_fn(self.height, self.width, |x, y| self.has(y, self.height - 1 - x))
    }

    fn from_fn(width: usize, height: usize, has: impl Fn(usize, usize) -> bool) -> Self {
        let row = |y| (0..width).filter(|&x| y < height && has(x, y)).map(|x| 1 << x).sum();
        Self { rows: std::array::from_fn(row), width, height }
    }

    /// Returns whether the shape has a block at this column and row of its box.
    pub fn has(&self, x: usize, y: usize) -> bool {
        x < self.width && y < self.height && self.rows[y] >> x & 1 == 1
    }

    /// Returns the column and row of each block.
    pub fn cells(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..16).map(|index| (index % 4, index / 4)).filter(|&(x, y)| self.has(x, y))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_turn_clockwise() {
        let turns =
            [&["#..", "###"][..], &["##", "#.", "#."], &["###", "..#"], &[".#", ".#", "##"]];
        for (rotation, rows) in turns.into_iter().enumerate() {
            assert_eq!(*Piece::J.shape(rotation), Shape::from_text(rows));
        }
    }

    #[test]
    fn rotations_repeat_exactly_after_the_distinct_ones() {
        for piece in Piece::ALL {
            let period = (1..4).find(|&turns| piece.shape(turns) == piece.shape(0)).unwrap_or(4);
            assert_eq!(period, piece.distinct_rotations(), "{piece:?}");
        }
    }

    #[test]
    fn each_bag_holds_every_piece_and_the_deal_never_changes() {
        let deal = |seed| String::from_iter((0..700).map(|n| Piece::dealt(seed, n).name()));
        for bag in deal(2).as_bytes().chunks(7) {
            assert!(b"IOTSZJL".iter().all(|piece| bag.contains(piece)));
        }
        assert_eq!(&deal(1)[..14], "JTSZLIOZIOLJST");
    }
}
