//! A photograph of a board of green cloth in a black frame, on a wooden table. This module draws
//! the scene from above, and `camera` adds the perspective and the light.

use super::texture::{brighten, mix, noise, smoothstep, speckle, wood_grain};
use super::{Layout, Theme, camera};
use crate::canvas::{Canvas, Point, Rgb};
use crate::reversi::Colour;
use crate::{Picture, View};

/// The lightest and the darkest colour of the table.
const TABLE: [Rgb; 2] = [[206, 176, 138], [160, 122, 86]];
const FRAME: Rgb = [40, 40, 44];
const FRAME_SIDE: Rgb = [16, 16, 19];
const CLOTH: Rgb = [30, 114, 72];
const GRID: Rgb = [14, 40, 28];
const SHADOW: Rgb = [2, 18, 10];
const RING: Rgb = [255, 206, 40];

/// The colours of the face of a black and of a white disc, from its brightest point to its edge.
const FACES: [[(f32, Rgb); 3]; 2] = [
    [(0.0, [70, 71, 77]), (0.6, [32, 32, 36]), (1.0, [22, 22, 25])],
    [(0.0, [250, 250, 246]), (0.85, [238, 238, 232]), (1.0, [222, 222, 216])],
];
/// The colours of the side of a black and of a white disc.
const SIDES: [Rgb; 2] = [[6, 6, 8], [158, 160, 156]];

/// These lengths are in cells.
const CORNER_RADIUS: f32 = 0.2;
const BOARD_THICKNESS: f32 = 0.16;

pub struct Photo;

impl Theme for Photo {
    const EDGE_INK: Rgb = [232, 230, 222];
    const SQUARE_INK: Rgb = [240, 253, 244];
    const DISC_INKS: [Rgb; 2] = [[222, 222, 226], [52, 52, 58]];

    /// The padding is the part of the table that the camera sees.
    fn layout(view: &View) -> Layout {
        Layout::new(view.size, view.size * 3 / 10, view.coordinates)
    }

    fn board(layout: Layout) -> Canvas {
        let mut canvas = Canvas::from_fn(layout.side, |point| match layout.square_at(point) {
            Some(_) => cloth(layout.in_cells(point)),
            None => surroundings(point, layout),
        });
        layout.draw_grid(&mut canvas, GRID);
        layout.draw_dots(&mut canvas, GRID);
        canvas
    }

    fn disc(canvas: &mut Canvas, (x, y): Point, cell: f32, colour: Colour) {
        // A hand never puts a disc exactly in the middle of its square.
        let slip = |a: f32, b: f32| cell * 0.025 * speckle(a as i32, b as i32);
        let (x, y) = (x + slip(x, y), y + slip(y + 1.0, x) - cell * 0.02);
        let radius = cell * 0.37;
        canvas.shadow((x + cell * 0.045, y + cell * 0.07), cell * 0.43, SHADOW);
        canvas.disc((x, y + cell * 0.055), radius, SIDES[colour as usize]);
        let brightest = (x - cell * 0.2, y - cell * 0.22);
        canvas.shaded_disc((x, y), radius, brightest, &FACES[colour as usize]);
    }

    fn ring(canvas: &mut Canvas, centre: Point, cell: f32) {
        canvas.ring(centre, cell * 0.35, cell * 0.08, RING);
    }

    fn finish(canvas: Canvas, view: &View) -> Picture {
        camera::photograph(&canvas, view.size, Self::layout(view))
    }

    fn drawn_at(point: Point, view: &View) -> Point {
        camera::drawn_at(point, view.size, Self::layout(view))
    }
}

/// Returns the colour of the cloth at a point in cells. The raised frame shades its top and left.
fn cloth((x, y): Point) -> Rgb {
    let light = 0.6 + 0.4 * smoothstep(x.min(y) * 6.0);
    brighten(CLOTH, light + 0.035 * noise(x * 1.5, y * 1.5))
}

/// Returns the colour of the frame or the table at a point of the canvas.
fn surroundings(point: Point, layout: Layout) -> Rgb {
    let cell = layout.cell as f32;
    let (x, y) = layout.in_cells(point);
    let half_side = layout.board_side() as f32 / 2.0 / cell;
    // This is the distance from the board's outline, moved by an offset. It is negative inside.
    let outside = |right: f32, down: f32| {
        let [x, y] = [x - right, y - down].map(|it| (it - 4.0).abs() - half_side + CORNER_RADIUS);
        let (beside, below) = (x.max(0.0), y.max(0.0));
        (beside * beside + below * below).sqrt() + x.max(y).min(0.0) - CORNER_RADIUS
    };
    let coverage = |distance: f32| (0.5 - distance * cell).clamp(0.0, 1.0);
    let table = mix(TABLE[0], TABLE[1], wood_grain((x + 0.2 * y, 0.6 * (y - 0.2 * x))));
    let table = brighten(table, 0.4 + 0.6 * smoothstep(outside(0.14, 0.28) * 2.0 + 0.45));
    let below = mix(table, FRAME_SIDE, coverage(outside(0.0, BOARD_THICKNESS)));
    // The rounded edge of the frame reflects the lamp.
    let edge = outside(0.0, 0.0);
    let frame = brighten(FRAME, 1.0 + 1.1 * smoothstep(1.0 + edge * 14.0));
    mix(below, frame, coverage(edge))
}
