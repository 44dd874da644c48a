//! The default style: a green board in flat colours. `tiny-vlm` was trained on these pixels, and
//! saved runs were played with them, so they must not change.

use super::{Layout, Theme};
use crate::canvas::{Canvas, Point, Rgb};
use crate::reversi::Colour;

const FRAME: Rgb = [44, 36, 32];
const GRID: Rgb = [12, 66, 38];
const FELT: Rgb = [22, 114, 66];
const SHADOW: Rgb = [14, 80, 46];
const RING: Rgb = [255, 214, 0];
const FACES: [Rgb; 2] = [[18, 18, 20], [250, 250, 246]];
const RIMS: [Rgb; 2] = [[0, 0, 0], [200, 202, 196]];

pub struct Flat;

impl Theme for Flat {
    const EDGE_INK: Rgb = [240, 230, 208];
    const SQUARE_INK: Rgb = [200, 238, 212];
    const DISC_INKS: [Rgb; 2] = [[190, 190, 196], [84, 84, 92]];
    const IS_SHADED: bool = false;

    fn board(layout: Layout) -> Canvas {
        let Layout { side, margin, cell, .. } = layout;
        let mut canvas = Canvas::new(side, side, FRAME);
        canvas.rectangle((margin, margin), (8 * cell, 8 * cell), FELT);
        layout.draw_grid(&mut canvas, GRID);
        canvas
    }

    fn disc(canvas: &mut Canvas, (x, y): Point, cell: f32, colour: Colour) {
        canvas.disc((x + cell * 0.015, y + cell * 0.035), cell * 0.41, SHADOW);
        canvas.disc((x, y), cell * 0.41, RIMS[colour as usize]);
        canvas.disc((x, y), cell * 0.385, FACES[colour as usize]);
    }

    fn ring(canvas: &mut Canvas, centre: Point, cell: f32) {
        canvas.ring(centre, cell * 0.35, cell * 0.085, RING);
    }
}
