//! Draws the picture of the tic-tac-toe board that vision models see. The picture shows neither the
//! side to move nor the last move.

use super::position::MARKS;
use super::{MOVES, TicTacToePosition};
use crate::canvas::{Canvas, Rgb};
use crate::{Coordinates, Picture, Position, View};

const PAPER: Rgb = [250, 248, 240];
const GRID: Rgb = [44, 36, 32];
const LABEL: Rgb = [96, 92, 86];
/// The colours of X and O.
const MARK_COLOURS: [Rgb; 2] = [[24, 78, 186], [196, 40, 34]];
/// The colour of the rings that mark the legal squares.
const RING: Rgb = [255, 190, 0];

pub fn draw(position: &TicTacToePosition, view: &View) -> Picture {
    let margin = view.size / if view.coordinates == Coordinates::None { 32 } else { 10 };
    let cell = (view.size - 2 * margin) / 3;
    let line_width = (cell / 32).max(1);
    let mut canvas = Canvas::new(view.size, view.size, PAPER);
    for line in 0..=3 {
        let start = margin - line_width / 2;
        let length = 3 * cell + line_width;
        canvas.rectangle((start + line * cell, start), (line_width, length), GRID);
        canvas.rectangle((start, start + line * cell), (length, line_width), GRID);
    }

    let side = cell as f32;
    let middle = |index: usize| margin as f32 + (index as f32 + 0.5) * side;
    for square in MOVES {
        let name = square.name().to_uppercase();
        let x = middle(square.index() % 3);
        let y = middle(square.index() / 3);
        if let Some(seat) = position.squares[square.index()] {
            canvas.text(&MARKS[seat].to_string(), (x, y), 0.72 * side, MARK_COLOURS[seat]);
        } else if view.legal_marks && position.is_legal(square) {
            canvas.ring((x, y), 0.1 * side, 0.05 * side, RING);
        }
        if view.coordinates == Coordinates::Cells {
            canvas.text(&name, (x - 0.35 * side, y - 0.39 * side), 0.13 * side, LABEL);
        }
        // Only the diagonal squares a1, b2 and c3 (indices 0, 4 and 8) draw their column letter and
        // row number in the margin, so that each label is drawn once.
        if view.coordinates != Coordinates::None && square.index() % 4 == 0 {
            let edge = margin as f32 / 2.0;
            canvas.text(&name[..1], (x, edge), 0.2 * side, GRID);
            canvas.text(&name[1..], (edge, y), 0.2 * side, GRID);
        }
    }
    canvas.finish()
}
