//! A diagram as a newspaper prints it: black ink on rough paper, with a screen of small dots that
//! makes the squares grey.

use super::texture::{mix, noise, smoothstep};
use super::{Layout, Theme};
use crate::canvas::{Canvas, Font, Point, Rgb};
use crate::reversi::Colour;
use crate::{Picture, View};

const PAPER: Rgb = [240, 235, 220];
const WHITE_DISC: Rgb = [255, 255, 252];
const STAIN: Rgb = [196, 186, 160];
const INK: Rgb = [28, 27, 30];
/// A white disc is a black circle, so a ring differs from it in both its colour and its dashes.
const RING: Rgb = [204, 30, 36];

/// The number of dots of the screen along the side of a square, if the picture is large enough.
const DOTS_PER_CELL: u32 = 12;

pub struct Newspaper;

impl Theme for Newspaper {
    const FONT: Font = Font::Serif;
    const EDGE_INK: Rgb = INK;
    const SQUARE_INK: Rgb = INK;
    const DISC_INKS: [Rgb; 2] = [PAPER, INK];

    fn board(layout: Layout) -> Canvas {
        let Layout { side, margin, cell, half_line, .. } = layout;
        let mut canvas = Canvas::from_fn(side, |point| match layout.square_at(point) {
            Some(_) => mix(PAPER, INK, screen(point, cell)),
            None => PAPER,
        });
        layout.draw_grid(&mut canvas, INK);
        layout.draw_dots(&mut canvas, INK);
        // The line around the squares is thicker than the others, if the labels leave room for it.
        let width = margin / 14;
        let start = margin - half_line - width;
        let length = 8 * cell + 2 * (half_line + width);
        for along in [start, start + length - width] {
            canvas.rectangle((along, start), (width, length), INK);
            canvas.rectangle((start, along), (length, width), INK);
        }
        canvas
    }

    fn disc(canvas: &mut Canvas, centre: Point, cell: f32, colour: Colour) {
        canvas.disc(centre, cell * 0.41, INK);
        if colour == Colour::White {
            canvas.disc(centre, cell * 0.365, WHITE_DISC);
        }
    }

    fn ring(canvas: &mut Canvas, centre: Point, cell: f32) {
        canvas.dashed_ring(centre, cell * 0.35, cell * 0.075, 10, RING);
    }

    /// Adds the stains and fibres of the paper, which also show through the ink.
    fn finish(mut canvas: Canvas, view: &View) -> Picture {
        let scale = 1.0 / view.size as f32;
        canvas.map_pixels(|(x, y), colour| {
            let (x, y) = (x * scale, y * scale);
            let stain = 0.06 + 0.04 * noise(x * 4.0, y * 4.0) + 0.05 * noise(x * 150.0, y * 210.0);
            // A few distinct tones compress much better than a smooth range.
            mix(colour, STAIN, (stain * 25.0).round().max(0.0) / 25.0)
        });
        canvas.finish()
    }
}

/// Returns how much ink the screen puts on a pixel, from 0 to 1. Its dots lie in diagonal rows,
/// and are a whole number of pixels apart, so that they form no moiré pattern.
fn screen((x, y): Point, cell: u32) -> f32 {
    let period = (2 * (cell / DOTS_PER_CELL / 2)) as f32;
    if period < 4.0 {
        // The dots would be smaller than a pixel, so they merge into an even grey.
        return 0.16;
    }
    let [x, y] = [x, y].map(|along| ((along - 0.5) % period - period / 2.0).abs());
    // Each tile of the screen has one dot in its middle, and one at its corners.
    let [to_middle, to_corner] =
        [(x, y), (period / 2.0 - x, period / 2.0 - y)].map(|(x, y)| (x * x + y * y).sqrt());
    0.1 + 0.3 * smoothstep(period * 0.19 + 0.5 - to_middle.min(to_corner))
}
