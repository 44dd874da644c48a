//! The board as a picture. It shows neither the side to move nor the last move.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use super::{Colour, ReversiPosition, Square, squares};
use crate::canvas::{Canvas, Rgb};
use crate::{Coordinates, Picture, View};

const FRAME: Rgb = [44, 36, 32];
const FRAME_INK: Rgb = [240, 230, 208];
const GRID: Rgb = [12, 66, 38];
const FELT: Rgb = [22, 114, 66];
const FELT_INK: Rgb = [200, 238, 212];
const SHADOW: Rgb = [14, 80, 46];
const RING: Rgb = [255, 214, 0];

struct Disc {
    face: Rgb,
    rim: Rgb,
    ink: Rgb,
}

const BLACK: Disc = Disc { face: [18, 18, 20], rim: [0, 0, 0], ink: [190, 190, 196] };
const WHITE: Disc = Disc { face: [250, 250, 246], rim: [200, 202, 196], ink: [84, 84, 92] };

/// Four pre-rendered boards: empty, all black, all white, and with the ring that marks a legal move
/// on every square. A picture copies each cell from one of them, which is a hundred times faster
/// than drawing it.
struct Sprites {
    layout: Layout,
    empty: Picture,
    discs: [Picture; 2],
    rings: Picture,
}

static SPRITES: LazyLock<Mutex<HashMap<View, Arc<Sprites>>>> = LazyLock::new(Mutex::default);

pub fn draw(position: &ReversiPosition, view: &View) -> Picture {
    let sprites =
        SPRITES.lock().unwrap().entry(*view).or_insert_with(|| Sprites::of(view).into()).clone();
    let ringed = if view.legal_marks { position.board().moves() } else { 0 };
    let mut picture = sprites.empty.clone();
    for square in squares(!position.board().empty() | ringed) {
        let sprite = position
            .disc(square)
            .map_or(&sprites.rings, |colour: Colour| &sprites.discs[colour as usize]);
        let (x, y) = sprites.layout.corner(square);
        picture.copy_square(sprite, (x as usize, y as usize), sprites.layout.cell as usize);
    }
    picture
}

/// The board's geometry. Cell sizes are whole pixels, so that grid lines are sharp and all discs
/// look the same.
#[derive(Clone, Copy)]
struct Layout {
    margin: u32,
    cell: u32,
    /// Half the width of a grid line. One half lies on each of the two adjacent cells.
    half_line: u32,
}

impl Layout {
    fn of(view: &View) -> Self {
        let min_margin = view.size / if view.coordinates == Coordinates::None { 64 } else { 16 };
        let cell = (view.size - 2 * min_margin) / 8;
        Self { margin: (view.size - 8 * cell) / 2, cell, half_line: (cell / 48).max(1) }
    }

    fn corner(&self, square: Square) -> (u32, u32) {
        let index = square.index() as u32;
        (self.margin + index % 8 * self.cell, self.margin + index / 8 * self.cell)
    }

    fn centre(&self, square: Square) -> (f32, f32) {
        let (x, y) = self.corner(square);
        (x as f32 + self.cell as f32 / 2.0, y as f32 + self.cell as f32 / 2.0)
    }
}

impl Sprites {
    fn of(view: &View) -> Self {
        let layout = Layout::of(view);
        let bare = bare_board(view, layout);
        let cell = layout.cell as f32;
        let sprite = |ink: Rgb, mark: &dyn Fn(&mut Canvas, (f32, f32))| {
            let mut canvas = bare.clone();
            for square in squares(u64::MAX) {
                mark(&mut canvas, layout.centre(square));
                if view.coordinates == Coordinates::Cells {
                    canvas.text(
                        &square.name().to_uppercase(),
                        layout.centre(square),
                        cell * 0.29,
                        ink,
                    );
                }
            }
            canvas.finish()
        };
        let disc_sprite = |disc: Disc| {
            sprite(disc.ink, &|canvas, (x, y)| {
                canvas.disc((x + cell * 0.015, y + cell * 0.035), cell * 0.41, SHADOW);
                canvas.disc((x, y), cell * 0.41, disc.rim);
                canvas.disc((x, y), cell * 0.385, disc.face);
            })
        };
        Self {
            layout,
            empty: sprite(FELT_INK, &|_, _| {}),
            discs: [BLACK, WHITE].map(disc_sprite),
            rings: sprite(FELT_INK, &|canvas, centre| {
                canvas.ring(centre, cell * 0.35, cell * 0.085, RING)
            }),
        }
    }
}

fn bare_board(view: &View, layout: Layout) -> Canvas {
    let Layout { margin, cell, half_line } = layout;
    let mut canvas = Canvas::new(view.size, view.size, FRAME);
    let grid = 8 * cell + 2 * half_line;
    canvas.rectangle((margin - half_line, margin - half_line), (grid, grid), GRID);
    for (x, y) in squares(u64::MAX).map(|square| layout.corner(square)) {
        canvas.rectangle(
            (x + half_line, y + half_line),
            (cell - 2 * half_line, cell - 2 * half_line),
            FELT,
        );
    }
    if view.coordinates != Coordinates::None {
        let near = margin as f32 / 2.0;
        let size = view.size as f32 * 0.04;
        // The squares a1, b2 … h8 have each column and each row once, so they give all the labels.
        for diagonal in (0..8).map(|index| Square::new(index * 9)) {
            let along = layout.centre(diagonal).0;
            let name = diagonal.name().to_uppercase();
            for edge in [near, view.size as f32 - near] {
                canvas.text(&name[..1], (along, edge), size, FRAME_INK);
                canvas.text(&name[1..], (edge, along), size, FRAME_INK);
            }
        }
    }
    canvas
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Position;

    #[test]
    fn the_picture_shows_the_side_to_move_only_if_legal_moves_are_marked() {
        let mut played = ReversiPosition::START;
        played.try_play(Square::parse("f5").unwrap().into()).unwrap();
        let other_to_move: ReversiPosition =
            played.to_string().replace(" O", " X").parse().unwrap();
        let same = |view: View| played.picture(&view).png() == other_to_move.picture(&view).png();
        assert!(same(View::default()) && !same(View { legal_marks: true, ..View::default() }));
    }

    /// The web accessibility guidelines (WCAG) require a contrast of 4.5 to 1 for small text.
    #[test]
    fn every_label_has_enough_contrast_with_its_background() {
        let linear = |channel: u8| ((f64::from(channel) / 255.0 + 0.055) / 1.055).powf(2.4);
        let luminance =
            |[r, g, b]: Rgb| 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
        for (ink, ground) in
            [(FRAME_INK, FRAME), (FELT_INK, FELT), (BLACK.ink, BLACK.face), (WHITE.ink, WHITE.face)]
        {
            let ratio = luminance(ink) / luminance(ground);
            assert!(ratio.max(1.0 / ratio) >= 4.5, "{ink:?} on {ground:?}: {ratio}");
        }
    }
}
