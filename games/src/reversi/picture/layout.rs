//! The board's geometry. Cell sizes are whole pixels, so that grid lines are sharp and all discs
//! look the same.

use crate::Coordinates;
use crate::canvas::{Canvas, Point, Rgb};
use crate::reversi::Square;

#[derive(Clone, Copy)]
pub struct Layout {
    /// The length of a side of the canvas.
    pub side: u32,
    /// The distance from the edge of the canvas to the board's frame, which has the labels.
    pub padding: u32,
    /// The distance from the edge of the canvas to the squares.
    pub margin: u32,
    pub cell: u32,
    /// Half the width of a grid line. One half lies on each of the two adjacent cells.
    pub half_line: u32,
}

impl Layout {
    /// Lays out a board whose side, with its frame, is `board_side` pixels long.
    pub fn new(board_side: u32, padding: u32, coordinates: Coordinates) -> Self {
        let min_frame = board_side / if coordinates == Coordinates::None { 64 } else { 16 };
        let cell = (board_side - 2 * min_frame) / 8;
        let side = board_side + 2 * padding;
        Self { side, padding, margin: (side - 8 * cell) / 2, cell, half_line: (cell / 48).max(1) }
    }

    pub fn board_side(&self) -> u32 {
        self.side - 2 * self.padding
    }

    pub fn centre(&self, square: Square) -> Point {
        let index = square.index() as u32;
        let along = |cells: u32| (self.margin + cells * self.cell) as f32 + self.cell as f32 / 2.0;
        (along(index % 8), along(index / 8))
    }

    /// Returns a point's distance from the top left corner of the squares, in cells.
    pub fn in_cells(&self, (x, y): Point) -> Point {
        let cells = |along: f32| (along - self.margin as f32) / self.cell as f32;
        (cells(x), cells(y))
    }

    pub fn square_at(&self, point: Point) -> Option<Square> {
        let (x, y) = self.in_cells(point);
        let is_inside = (0.0..8.0).contains(&x) && (0.0..8.0).contains(&y);
        is_inside.then(|| Square::new(y as usize * 8 + x as usize))
    }

    /// Draws the lines between and around the squares.
    pub fn draw_grid(&self, canvas: &mut Canvas, colour: Rgb) {
        let start = self.margin - self.half_line;
        let width = 2 * self.half_line;
        let length = 8 * self.cell + width;
        for along in (0..=8).map(|line| start + line * self.cell) {
            canvas.rectangle((along, start), (width, length), colour);
            canvas.rectangle((start, along), (length, width), colour);
        }
    }

    /// Draws the four dots that a real board has at the corners of its middle sixteen squares.
    pub fn draw_dots(&self, canvas: &mut Canvas, colour: Rgb) {
        let along = |line: u32| (self.margin + line * self.cell) as f32;
        for (x, y) in [(2, 2), (2, 6), (6, 2), (6, 6)] {
            canvas.disc((along(x), along(y)), self.cell as f32 * 0.07, colour);
        }
    }
}
