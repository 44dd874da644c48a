//! Which cells are filled, and where a piece can come to rest.

use super::{Piece, Shape};

/// In cells.
pub const WIDTH: usize = 10;
/// In cells.
pub const HEIGHT: usize = 20;
/// A row with no gap.
pub const FULL_ROW: u16 = (1 << WIDTH) - 1;

/// The blocks at rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Well {
    /// From the top. Bit 0 is column 0, the leftmost.
    pub rows: [u16; HEIGHT],
}

/// Where a piece comes to rest, before any line is cleared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Landing {
    /// Quarter turns clockwise.
    pub rotation: usize,
    /// The piece, so turned.
    pub shape: &'static Shape,
    /// The leftmost column that it occupies.
    pub column: usize,
    /// The highest row that it occupies, counted from the top.
    pub row: usize,
}

impl Landing {
    /// The column and row of each block.
    pub fn cells(self) -> impl Iterator<Item = (usize, usize)> {
        self.shape.cells().map(move |(x, y)| (self.column + x, self.row + y))
    }
}

impl Well {
    /// Whether a block is at this column and row.
    pub fn has(&self, x: usize, y: usize) -> bool {
        self.rows[y] >> x & 1 == 1
    }

    /// How many rows at the top are empty.
    pub fn headroom(&self) -> usize {
        self.rows.iter().take_while(|&&row| row == 0).count()
    }

    /// Empty cells with a block somewhere above them.
    pub fn holes(&self) -> u32 {
        let mut covered = 0;
        let holes_in = |&row: &u16| {
            covered |= row;
            (covered & !row).count_ones()
        };
        self.rows.iter().map(holes_in).sum()
    }

    /// Every place that the piece can reach, in its distinct rotations. It appears under the middle
    /// of the ceiling, is turned there, slides along the ceiling, and drops.
    pub fn landings(&self, piece: Piece) -> impl Iterator<Item = Landing> {
        let middle = |shape: &Shape| (WIDTH - shape.width) / 2;
        let headroom = self.headroom();
        let appears = self.fits(piece.shape(0), middle(piece.shape(0)), 0);
        let rotations = 0..if appears { piece.distinct_rotations() } else { 0 };
        rotations.flat_map(move |rotation| {
            let shape = piece.shape(rotation);
            let is_free = |&column: &usize| self.fits(shape, column, 0);
            let first = (0..=middle(shape)).rev().take_while(is_free).last();
            let last = (middle(shape)..).take_while(is_free).last();
            first.zip(last).into_iter().flat_map(|(first, last)| first..=last).map(move |column| {
                let mut row = headroom.saturating_sub(shape.height);
                while self.fits(shape, column, row + 1) {
                    row += 1;
                }
                Landing { rotation, shape, column, row }
            })
        })
    }

    /// Sets a piece down and clears the full rows. Returns which they were, with bit 0 for the top.
    pub fn settle(&mut self, Landing { shape, column, row, .. }: Landing) -> u32 {
        let mut cleared = 0;
        for (y, blocks) in (row..).zip(&shape.rows[..shape.height]) {
            self.rows[y] |= blocks << column;
            if self.rows[y] == FULL_ROW {
                cleared |= 1 << y;
                self.rows.copy_within(..y, 1);
                self.rows[0] = 0;
            }
        }
        cleared
    }

    fn fits(&self, shape: &Shape, column: usize, row: usize) -> bool {
        column + shape.width <= WIDTH
            && row + shape.height <= HEIGHT
            && self.rows[row..].iter().zip(shape.rows).all(|(row, own)| row & own << column == 0)
    }
}
