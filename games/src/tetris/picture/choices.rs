//! Draws a picture from which a player chooses a Tetris move by its number. Each place where the
//! piece can land is shown in a small numbered copy of the well (the playing field), in the order
//! of [`Position::choices`].

use super::{BACKGROUND, Painter, STACK, colour};
use crate::canvas::Canvas;
use crate::tetris::{HEIGHT, TetrisPosition, WIDTH};
use crate::{Picture, Position, View};

pub fn draw(position: &TetrisPosition, view: &View) -> Picture {
    // The picture is larger than usual because it holds up to 34 wells.
    let side = view.size * 3 / 2;
    // This is the height of the number above each well, in pixels.
    let label = side / 26;
    let choices = position.choices();
    let mut painter = Painter { canvas: Canvas::new(side, side, BACKGROUND), view };
    let header = if view.next_piece { 2 * label } else { 0 };
    if view.next_piece {
        painter.text("Next", (side / 2 - 3 * label / 2, label), label * 2 / 3);
        painter.preview(position.next, 0, (side / 2, label / 4), label / 2, 3);
    }

    // Only five empty rows are kept above the highest block, so that the wells can be drawn larger.
    let rows = position.well().headroom().saturating_sub(5)..HEIGHT;
    let count = choices.len().max(1) as u32;
    // The picture is a grid of tiles, with one well in each. `across` is the number of tiles in a
    // row, and the value that gives the largest cells is chosen.
    let tile = |across: u32| (side / across, (side - header) / count.div_ceil(across));
    let cell = |across: u32| {
        let (width, height) = tile(across);
        let by_height = height.saturating_sub(label) / (rows.len() as u32 + 1);
        (width.saturating_sub(label / 2) / WIDTH as u32).min(by_height)
    };
    let across = (1..=count).rev().max_by_key(|&across| cell(across)).unwrap_or(1);
    let (width, height) = tile(across);
    let cell = cell(across);

    for (&chosen, index) in choices.iter().zip(0..) {
        let landing = position.landing(chosen).expect("a choice is legal");
        let middle = index % across * width + width / 2;
        let top = header + index / across * height;
        painter.text(&(index + 1).to_string(), (middle, top + label / 2), label * 4 / 5);
        let corner = (middle - WIDTH as u32 * cell / 2, top + label);
        painter.well(corner, cell, rows.clone(), |x, y| match position.block(x, y) {
            Some(_) => Some(STACK),
            None => landing.cells().any(|it| it == (x, y)).then(|| colour(position.piece, view)),
        });
    }
    painter.canvas.finish()
}
