//! The well, which is the playing field of Tetris. This module tracks its filled cells, and finds
//! the places where a piece can land.

use super::{Piece, Shape};

/// The width of the well in cells.
pub const WIDTH: usize = 10;
/// The height of the well in cells.
pub const HEIGHT: usize = 20;
/// The bit mask of a row in which every cell is filled.
pub const FULL_ROW: u16 = (1 << WIDTH) - 1;

/// The blocks that have landed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Well {
    /// A bit mask for each row, from the top. Bit 0 is column 0, the leftmost.
    pub rows: [u16; HEIGHT],
}

/// Where a piece comes to rest, before any line is cleared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Landing {
    /// The number of clockwise quarter turns.
    pub rotation: usize,
    /// The shape of the piece in that rotation.
    pub shape: &'static Shape,
    /// The leftmost column that the piece occupies.
    pub column: usize,
    /// The highest row that the piece occupies, counted from the top.
    pub row: usize,
}

impl Landing {
    /// Returns the column and row of each block.
    pub fn cells(self) -> impl Iterator<Item = (usize, usize)> {
        self.shape.cells().map(move |(x, y)| (self.column + x, self.row + y))
    }
}

impl Well {
    /// Returns whether there is a block at this column and row.
    pub fn has(&self, x: usize, y: usize) -> bool {
        self.rows[y] >> x & 1 == 1
    }

    /// Returns the number of empty rows at the top.
    pub fn headroom(&self) -> usize {
        self.rows.iter().take_while(|&&row| row == 0).count()
    }

    /// Counts the empty cells that have a block somewhere above them.
    pub fn holes(&self) -> u32 {
        let mut covered = 0;
        let holes_in = |&row: &u16| {
            covered |= row;
            (covered & !row).count_ones()
        };
        self.rows.iter().map(holes_in).sum()
    }

    /// Returns every landing that the piece can reach, skipping rotations that repeat a shape. The
    /// piece spawns at the top centre, rotates there, slides along the top, and then drops.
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

    /// Places a piece and clears the full rows. Returns a bit mask of the cleared rows, in which
    /// bit 0 is the top row.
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
            && self.rows[row..].iter().zip(shape.rows).all(|(row, bits)| row & bits << column == 0)
    }
}
