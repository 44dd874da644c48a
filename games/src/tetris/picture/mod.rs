//! Draws the Tetris well (the playing field) as a picture: alone, with a panel that shows the
//! current and next pieces, or once for each place where the piece can land.

mod choices;

use std::ops::Range;

use super::{HEIGHT, Piece, TetrisPosition, WIDTH};
use crate::canvas::{Canvas, Rgb};
use crate::{Coordinates, Picture, View};

const BACKGROUND: Rgb = [36, 40, 56];
const INK: Rgb = [244, 244, 240];
const EMPTY_CELL: Rgb = [0, 0, 0];
const GRID: Rgb = [72, 76, 88];
/// The colour of the border around a well. A well has a border unless it fills the whole picture.
/// Nothing else has this colour, so a program can use it to find the wells.
pub const FRAME: Rgb = [170, 176, 200];
/// The colour of the existing blocks in a picture that shows the moves as numbered choices.
pub const STACK: Rgb = [122, 122, 122];
const PLAIN_BLOCK: Rgb = [232, 232, 232];
/// The colour of each piece, in the order of `Piece::ALL`.
const COLOURS: [Rgb; 7] = [
    [0, 214, 230],
    [250, 214, 0],
    [184, 96, 240],
    [64, 208, 72],
    [240, 56, 56],
    [64, 120, 255],
    [255, 148, 24],
];

type Point = (u32, u32);

struct Painter<'a> {
    canvas: Canvas,
    view: &'a View,
}

pub(super) fn draw(position: &TetrisPosition, view: &View) -> Picture {
    if view.choices {
        return choices::draw(position, view);
    }
    // A cell is 20 pixels wide at the default size.
    let cell = view.size * 5 / 128;
    let has_numbers = view.coordinates != Coordinates::None;
    let has_panel = view.rotations || view.next_piece;
    let (left, top) = if has_numbers || has_panel { (cell, cell * 3 / 2) } else { (0, 0) };
    let well_width = WIDTH as u32 * cell;
    let well_height = HEIGHT as u32 * cell;
    let width = well_width + 2 * left + if has_panel { 12 * cell } else { 0 };
    let mut painter =
        Painter { canvas: Canvas::new(width, well_height + 2 * top, BACKGROUND), view };

    painter.well((left, top), cell, 0..HEIGHT, |x, y| {
        position.block(x, y).map(|piece| colour(piece, view))
    });
    for x in (0..WIDTH as u32).filter(|_| has_numbers) {
        for y in [top / 2, well_height + top * 3 / 2] {
            painter.text(&x.to_string(), (left + x * cell + cell / 2, y), cell * 3 / 4);
        }
    }
    let panel = well_width + 2 * left;
    let mut y = top / 2;
    let middle = panel + 11 * cell / 2;
    if view.rotations {
        let title = format!("Place this {}", position.piece.name());
        painter.text(&title, (middle, y), cell * 9 / 10);
        // The four rotations are drawn in two rows of two.
        for rotation in 0..4 {
            let corner = (panel + rotation % 2 * 6 * cell, y + (9 + rotation / 2 * 27) * cell / 4);
            let label = (corner.0 + 5 * cell / 2, corner.1 - cell * 2 / 3);
            painter.text(&format!("Rotation {rotation}"), label, cell * 4 / 5);
            painter.preview(position.piece, rotation as usize, corner, cell, 5);
        }
        y += 33 * cell / 2;
    }
    if view.next_piece {
        painter.text("Next", (middle, y), cell * 9 / 10);
        painter.preview(position.next, 0, (panel + 3 * cell, y + cell * 3 / 4), cell, 3);
    }
    painter.canvas.finish()
}

fn colour(piece: Piece, view: &View) -> Rgb {
    if view.colours { COLOURS[piece as usize] } else { PLAIN_BLOCK }
}

impl Painter<'_> {
    fn text(&mut self, text: &str, (x, y): Point, size: u32) {
        self.canvas.text(text, (x as f32, y as f32), size as f32, INK);
    }

    /// Draws one cell, whose side is `cell` pixels. If grid lines are on, its right and bottom
    /// edges are left unpainted, so that the colour behind them forms the lines.
    fn cell(&mut self, corner: Point, cell: u32, colour: Rgb) {
        let side = cell - if self.view.grid_lines && cell > 3 { cell.div_ceil(24) } else { 0 };
        self.canvas.rectangle(corner, (side, side), colour);
    }

    fn well(
        &mut self,
        (left, top): Point,
        cell: u32,
        rows: Range<usize>,
        block: impl Fn(usize, usize) -> Option<Rgb>,
    ) {
        let width = WIDTH as u32 * cell;
        let height = rows.len() as u32 * cell;
        if left > 0 {
            let edge = cell.div_ceil(12);
            let framed = (width + 2 * edge, height + 2 * edge);
            self.canvas.rectangle((left - edge, top - edge), framed, FRAME);
        }
        self.canvas.rectangle((left, top), (width, height), GRID);
        for (y, row) in rows.zip(0..) {
            for x in 0..WIDTH {
                let corner = (left + x as u32 * cell, top + row * cell);
                self.cell(corner, cell, block(x, y).unwrap_or(EMPTY_CELL));
            }
        }
    }

    /// Draws a piece centred in a box that is five cells wide and `rows` cells high. `cell` is the
    /// side of a cell in pixels.
    fn preview(&mut self, piece: Piece, rotation: usize, (left, top): Point, cell: u32, rows: u32) {
        let shape = piece.shape(rotation);
        self.canvas.rectangle((left, top), (5 * cell, rows * cell), EMPTY_CELL);
        let left = left + (5 - shape.width as u32) * cell / 2;
        let top = top + (rows - shape.height as u32) * cell / 2;
        for (x, y) in shape.cells() {
            let corner = (left + x as u32 * cell, top + y as u32 * cell);
            self.cell(corner, cell, colour(piece, self.view));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Position;

    const BARE: View = View {
        coordinates: Coordinates::None,
        grid_lines: false,
        rotations: false,
        next_piece: false,
        ..View::DEFAULT
    };

    fn position(pieces: &str) -> TetrisPosition {
        format!("{:->200} {pieces}", "TTT--OO--I").parse().unwrap()
    }

    #[test]
    fn the_bare_picture_has_cells_of_20_pixels_and_hides_the_current_and_next_pieces() {
        let png = position("T O").picture(&BARE).png();
        // These bytes of the PNG header are the width, 200, and the height, 400.
        assert_eq!(png[16..24], [0, 0, 0, 200, 0, 0, 1, 144]);
        assert!(png == position("S Z").picture(&BARE).png());
    }

    #[test]
    fn each_option_changes_the_picture_and_a_hidden_next_piece_does_not() {
        let views = [
            BARE,
            View { coordinates: Coordinates::Edges, ..BARE },
            View { grid_lines: true, ..BARE },
            View { rotations: true, ..BARE },
            View { next_piece: true, ..BARE },
            View { colours: false, ..BARE },
        ];
        let pictures = views.map(|view| position("T O").picture(&view).png());
        assert_eq!(std::collections::HashSet::from(pictures).len(), views.len());
        for choices in [false, true] {
            let view = View { next_piece: false, choices, ..View::DEFAULT };
            assert!(position("T O").picture(&view) == position("T I").picture(&view));
        }
    }
}
