//! Photographs a drawing of the board from a little to the side, in uneven light.

use super::Layout;
use super::texture::{lerp, noise, smoothstep, speckle};
use crate::Picture;
use crate::canvas::{Canvas, Point};

/// The sine and the cosine of the angle by which the board is turned, which is 5 degrees.
const TURN: (f32, f32) = (0.0872, 0.9962);
/// How much larger things appear at the right edge and at the bottom edge than in the middle.
const PERSPECTIVE: (f32, f32) = (0.02, 0.12);
/// The width and the height of the scene at its middle, in sides of the board.
const FIELD: (f32, f32) = (1.18, 1.23);
/// How far the middle of the board is to the left of and above that of the picture, in half sides.
const OFFSET: (f32, f32) = (0.085, 0.1);

/// The factors of red, green and blue in full shade, which is bluish, and in the warm lamplight.
const SHADE: [f32; 3] = [0.66, 0.69, 0.74];
const LAMPLIGHT: [f32; 3] = [1.12, 1.08, 0.99];
/// The largest change that the grain makes to a colour channel.
const GRAIN: f32 = 4.0;
/// A larger picture has larger grains, which keeps its file small. A grain of more than
/// `MAX_GRAIN_SIDE` pixels would look like a block.
const GRAINS_PER_SIDE: u32 = 256;
const MAX_GRAIN_SIDE: u32 = 3;

/// Returns the point of the drawing that appears at this point of a picture of `size` pixels.
pub fn drawn_at((x, y): Point, size: u32, layout: Layout) -> Point {
    let half = size as f32 / 2.0;
    let (x, y) = (x / half - 1.0 + OFFSET.0, y / half - 1.0 + OFFSET.1);
    let scale = layout.board_side() as f32 / 2.0 / (1.0 + PERSPECTIVE.0 * x + PERSPECTIVE.1 * y);
    let (x, y) = (x * scale * FIELD.0, y * scale * FIELD.1);
    let (sin, cos) = TURN;
    let middle = layout.side as f32 / 2.0;
    (middle + x * cos - y * sin, middle + x * sin + y * cos)
}

pub fn photograph(drawing: &Canvas, size: u32, layout: Layout) -> Picture {
    let grain_side = size.div_ceil(GRAINS_PER_SIDE).min(MAX_GRAIN_SIDE) as f32;
    let photograph = Canvas::from_fn(size, |(x, y)| {
        let colour = drawing.sample(drawn_at((x, y), size, layout));
        let light = light((x / size as f32, y / size as f32));
        let grain = GRAIN * speckle((x / grain_side) as i32, (y / grain_side) as i32);
        std::array::from_fn(|at| (colour[at] * lerp(SHADE[at], LAMPLIGHT[at], light) + grain) as u8)
    });
    photograph.finish()
}

/// Returns how much of the lamp's light reaches a point, from 0 to 1. The coordinates are from 0 to
/// 1 too. The lamp is above the top left, and something casts a soft shadow on the bottom right.
fn light((x, y): Point) -> f32 {
    let from_lamp = (x - 0.25) * (x - 0.25) + (y - 0.2) * (y - 0.2);
    let shadow = smoothstep((x + 0.7 * y + 0.05 * noise(x * 3.0, y * 3.0) - 1.08) * 9.0);
    (1.0 - 0.35 * shadow) / (1.0 + 1.3 * from_lamp)
}
