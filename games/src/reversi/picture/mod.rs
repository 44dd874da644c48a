//! The board as a picture. It shows neither the side to move nor the last move. Each [`Style`] has
//! a module that implements [`Theme`].

mod camera;
mod flat;
mod layout;
mod newspaper;
mod photo;
#[cfg(test)]
mod tests;
mod texture;
mod wood;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex};

use layout::Layout;

use super::{Colour, ReversiPosition, Square, squares};
use crate::canvas::{Canvas, Font, Point, Rgb};
use crate::picture::reduce_to_one_palette;
use crate::{Coordinates, Picture, Style, View};

/// How one style draws the board.
///
/// A disc or a ring must stay inside its square, with its shadow. A picture is put together square
/// by square, so anything outside would be cut off.
trait Theme {
    const FONT: Font = Font::Sans;
    /// The colour of the labels along the edges.
    const EDGE_INK: Rgb;
    /// The colour of the label of an empty square.
    const SQUARE_INK: Rgb;
    /// The colours of the labels on a black disc and on a white disc.
    const DISC_INKS: [Rgb; 2];
    /// Whether the style has textures or gradients. Its colours are then reduced to a palette,
    /// which makes the files several times smaller.
    const IS_SHADED: bool = true;

    fn layout(view: &View) -> Layout {
        Layout::new(view.size, 0, view.coordinates)
    }

    /// Draws the empty board, without labels.
    fn board(layout: Layout) -> Canvas;

    /// Draws a disc in a square whose side is `cell` pixels long.
    fn disc(canvas: &mut Canvas, centre: Point, cell: f32, colour: Colour);

    /// Draws the mark of a legal move.
    fn ring(canvas: &mut Canvas, centre: Point, cell: f32);

    /// Turns the complete drawing into the picture.
    fn finish(canvas: Canvas, _view: &View) -> Picture {
        canvas.finish()
    }

    /// Returns the point of the drawing that `finish` shows at this point of the picture.
    fn drawn_at(point: Point, _view: &View) -> Point {
        point
    }
}

/// Four pre-rendered boards: empty, all black, all white, and with the ring that marks a legal move
/// on every square. A picture copies each cell from one of them, which is a hundred times faster
/// than drawing it.
struct Sprites {
    empty: Picture,
    discs: [Picture; 2],
    rings: Picture,
    /// For each square, the indices of the pixels that show it.
    regions: [Vec<Range<usize>>; 64],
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
        picture.copy_pixels(sprite, &sprites.regions[square.index()]);
    }
    picture
}

impl Sprites {
    fn of(view: &View) -> Self {
        match view.style {
            Style::Default => Self::drawn_by::<flat::Flat>(view),
            Style::Wood => Self::drawn_by::<wood::Wood>(view),
            Style::Newspaper => Self::drawn_by::<newspaper::Newspaper>(view),
            Style::Photo => Self::drawn_by::<photo::Photo>(view),
        }
    }

    fn drawn_by<T: Theme>(view: &View) -> Self {
        let layout = T::layout(view);
        let mut bare = T::board(layout);
        if view.coordinates != Coordinates::None {
            label_edges::<T>(&mut bare, layout);
        }
        let cell = layout.cell as f32;
        let sprite = |ink: Rgb, mark: &dyn Fn(&mut Canvas, Point)| {
            let mut canvas = bare.clone();
            for square in squares(u64::MAX) {
                let centre = layout.centre(square);
                mark(&mut canvas, centre);
                if view.coordinates == Coordinates::Cells {
                    canvas.text_in(
                        T::FONT,
                        &square.name().to_uppercase(),
                        centre,
                        cell * 0.29,
                        ink,
                    );
                }
            }
            T::finish(canvas, view)
        };
        let discs = |colour: Colour| {
            sprite(T::DISC_INKS[colour as usize], &|canvas, at| T::disc(canvas, at, cell, colour))
        };
        let mut pictures = [
            sprite(T::SQUARE_INK, &|_, _| {}),
            discs(Colour::Black),
            discs(Colour::White),
            sprite(T::SQUARE_INK, &|canvas, centre| T::ring(canvas, centre, cell)),
        ];
        if T::IS_SHADED {
            reduce_to_one_palette(&mut pictures);
        }
        let [empty, black, white, rings] = pictures;
        Self { empty, discs: [black, white], rings, regions: regions::<T>(view) }
    }
}

fn label_edges<T: Theme>(canvas: &mut Canvas, layout: Layout) {
    let near = (layout.padding + layout.margin) as f32 / 2.0;
    let size = layout.board_side() as f32 * 0.04;
    // The squares a1, b2 … h8 have each column and each row once, so they give all the labels.
    for diagonal in (0..8).map(|index| Square::new(index * 9)) {
        let along = layout.centre(diagonal).0;
        let name = diagonal.name().to_uppercase();
        for edge in [near, layout.side as f32 - near] {
            canvas.text_in(T::FONT, &name[..1], (along, edge), size, T::EDGE_INK);
            canvas.text_in(T::FONT, &name[1..], (edge, along), size, T::EDGE_INK);
        }
    }
}

fn regions<T: Theme>(view: &View) -> [Vec<Range<usize>>; 64] {
    let layout = T::layout(view);
    let size = view.size as usize;
    let mut regions = [const { Vec::<Range<usize>>::new() }; 64];
    for index in 0..size * size {
        let centre = ((index % size) as f32 + 0.5, (index / size) as f32 + 0.5);
        let Some(square) = layout.square_at(T::drawn_at(centre, view)) else { continue };
        let region = &mut regions[square.index()];
        match region.last_mut().filter(|run| run.end == index) {
            Some(run) => run.end += 1,
            None => region.push(index..index + 1),
        }
    }
    regions
}
