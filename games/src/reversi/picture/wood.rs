//! A board of light wood in a dark frame, with glossy, rounded discs.

use super::texture::{brighten, mix, smoothstep, wood_grain};
use super::{Layout, Theme};
use crate::canvas::{Canvas, Point, Rgb};
use crate::reversi::Colour;

/// The lightest and the darkest colour of each wood.
const BOARD: [Rgb; 2] = [[228, 178, 110], [184, 124, 62]];
const FRAME: [Rgb; 2] = [[112, 68, 40], [58, 32, 18]];
const GRID: Rgb = [72, 42, 20];
const SHADOW: Rgb = [44, 22, 6];
const RING: Rgb = [16, 72, 190];

/// The colours of a black and of a white disc, from its highlight to its rim.
const SHADES: [[(f32, Rgb); 4]; 2] = [
    [(0.0, [96, 97, 104]), (0.28, [56, 57, 63]), (0.6, [22, 22, 26]), (1.0, [4, 4, 6])],
    [
        (0.0, [255, 255, 255]),
        (0.45, [246, 245, 240]),
        (0.8, [222, 220, 214]),
        (1.0, [172, 170, 166]),
    ],
];

pub struct Wood;

impl Theme for Wood {
    const EDGE_INK: Rgb = [250, 228, 180];
    const SQUARE_INK: Rgb = [58, 30, 12];
    const DISC_INKS: [Rgb; 2] = [[214, 214, 220], [70, 66, 64]];

    fn board(layout: Layout) -> Canvas {
        let frame_width = layout.margin as f32 / layout.cell as f32;
        let mut canvas = Canvas::from_fn(layout.side, |point| {
            let (x, y) = layout.in_cells(point);
            if layout.square_at(point).is_none() {
                return frame((x, y), frame_width);
            }
            // The raised frame casts a shadow from the top left.
            let light = 0.72 + 0.28 * smoothstep(x.min(y) * 7.0);
            brighten(mix(BOARD[0], BOARD[1], wood_grain((y, x))), light)
        });
        layout.draw_grid(&mut canvas, GRID);
        layout.draw_dots(&mut canvas, GRID);
        canvas
    }

    fn disc(canvas: &mut Canvas, (x, y): Point, cell: f32, colour: Colour) {
        canvas.shadow((x + cell * 0.04, y + cell * 0.05), cell * 0.45, SHADOW);
        let highlight = (x - cell * 0.17, y - cell * 0.21);
        canvas.shaded_disc((x, y), cell * 0.4, highlight, &SHADES[colour as usize]);
    }

    fn ring(canvas: &mut Canvas, centre: Point, cell: f32) {
        canvas.ring(centre, cell * 0.35, cell * 0.075, RING);
    }
}

/// Returns the colour of the frame, which is four strips with mitred corners and rounded edges. The
/// point and the width are in cells.
fn frame((x, y): Point, width: f32) -> Rgb {
    let (right, down) = (x - 4.0, y - 4.0);
    let (along, across) = if right.abs() > down.abs() { (y + 20.0, right) } else { (x, down) };
    let outwards = (across.abs() - 4.0) / width;
    let slope = smoothstep(outwards * 5.0 - 4.0) - smoothstep(1.0 - outwards * 5.0);
    let wood = mix(FRAME[0], FRAME[1], wood_grain((along, across * 2.0)));
    brighten(wood, 1.0 - 0.4 * slope * across.signum())
}
