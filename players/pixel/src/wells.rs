//! Finds the wells in a Tetris picture, and picks the best move from them.
//!
//! A *well* is the playing field. A picture usually shows one. A picture *with choices* shows
//! several numbered wells, each with the piece placed in a different way.

use aireversi_games::Move;
use aireversi_games::tetris::picture::{FRAME, STACK};
use aireversi_games::tetris::{HEIGHT, Piece, WIDTH, Well};
use aireversi_stacker::{best, scored};

use crate::bitmap::Bitmap;

/// One well as read from a picture. `all` holds every block, and `coloured` lists the blocks whose
/// colour is not `STACK`. A picture with choices draws all earlier blocks in that colour, so there
/// `coloured` is the piece that was just placed.
#[derive(Default)]
struct DetectedWell {
    all: Well,
    coloured: Vec<(usize, usize)>,
}

/// Returns the best move, or the number of the best choice if the picture shows choices. A picture
/// with choices is recognized by being square, which no other Tetris picture is.
pub fn answer(bitmap: &Bitmap, piece: Piece) -> Option<String> {
    let wells = wells(bitmap);
    let first = wells.first()?;
    let mut well = first.all;
    if bitmap.width != bitmap.height() {
        return Some(Move::from(best(&well, piece, None)?.0).to_string());
    }
    // Removing the placed piece from the first choice gives the well before the move.
    first.coloured.iter().for_each(|&(x, y)| well.rows[y] &= !(1 << x));
    let scores = scored(&well, piece, None);
    let score = |seen: &DetectedWell| {
        scores.iter().find(|(it, _)| it.cells().eq(seen.coloured.iter().copied())).map(|it| it.1)
    };
    let numbered = wells.iter().zip(1..).filter_map(|(seen, number)| Some((number, score(seen)?)));
    numbered.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(number, _)| format!("{number}"))
}

/// Returns the cells of the first well, row by row, with `X` for a block and `-` for an empty cell.
pub fn cells(bitmap: &Bitmap) -> Option<String> {
    let well = wells(bitmap).first()?.all;
    let cell = |index| if well.has(index % WIDTH, index / WIDTH) { 'X' } else { '-' };
    Some((0..WIDTH * HEIGHT).map(cell).collect())
}

/// Returns the wells in reading order. If there is no frame, the entire picture is one well.
fn wells(bitmap: &Bitmap) -> Vec<DetectedWell> {
    let is_frame = |x, y| bitmap.at(x, y) == Some(FRAME);
    let points = (1..bitmap.height()).flat_map(|y| (1..bitmap.width).map(move |x| (x, y)));
    // A well's top left pixel touches the frame on its left, at its top, and at its top left.
    let corners = points.filter(|&(x, y)| {
        is_frame(x - 1, y) && is_frame(x, y - 1) && is_frame(x - 1, y - 1) && !is_frame(x, y)
    });
    let framed = corners.filter_map(|(left, top)| {
        let width = (left..bitmap.width).position(|x| is_frame(x, top))?;
        let height = (top..bitmap.height()).position(|y| is_frame(left, y))?;
        read(bitmap, left, top, width, height)
    });
    match Vec::from_iter(framed) {
        none if none.is_empty() => {
            Vec::from_iter(read(bitmap, 0, 0, bitmap.width, bitmap.height()))
        }
        found => found,
    }
}

/// Reads the well in the given rectangle. If the well is cropped, its top rows are taken as empty.
fn read(
    bitmap: &Bitmap,
    left: usize,
    top: usize,
    width: usize,
    height: usize,
) -> Option<DetectedWell> {
    let cell = width / WIDTH;
    let mut seen = DetectedWell::default();
    let first_row = HEIGHT.checked_sub(height.checked_div(cell)?)?;
    for (x, y) in (first_row..HEIGHT).flat_map(|y| (0..WIDTH).map(move |x| (x, y))) {
        let colour = bitmap.at(left + x * cell, top + (y - first_row) * cell)?;
        // The background is dark, so a bright pixel belongs to a block.
        if colour.iter().any(|&channel| channel > 100) {
            seen.all.rows[y] |= 1 << x;
            seen.coloured.extend((colour != STACK).then_some((x, y)));
        }
    }
    Some(seen)
}

#[cfg(test)]
mod tests {
    use aireversi_games::tetris::{Tetris, TetrisPosition};
    use aireversi_games::{ActionSpace, Coordinates, Game, Position, Rng, View};

    use super::*;

    #[test]
    fn the_best_placement_is_found_however_the_picture_is_drawn() {
        let mut rng = Rng::new(1, "wells");
        for seed in 0..60 {
            let mut view = View { size: [128, 300, 512][seed as usize % 3], ..View::DEFAULT };
            view.coordinates = [Coordinates::Edges, Coordinates::None][rng.below(2)];
            view.switches().into_iter().for_each(|(_, switch)| *switch = rng.below(2) == 0);
            let mut position = TetrisPosition::start(seed);
            while let Some(&next) = rng.pick(&position.legal_moves()) {
                let bitmap = Bitmap::decode(&position.picture(&view).png()).unwrap();
                let said = answer(&bitmap, position.piece).unwrap();
                let action = ActionSpace::new(&Tetris, &position, Some(&view)).read(&said).unwrap();
                let landing = position.landing(action.named.unwrap()).unwrap();
                let (_, top) = best(position.well(), position.piece, None).unwrap();
                let scores = scored(position.well(), position.piece, None);
                assert!(scores.contains(&(landing, top)), "{view:?} {position}");
                if !view.choices {
                    assert_eq!(cells(&bitmap), Tetris.parse_cells(&position.to_string()));
                }
                position.try_play(next).unwrap();
            }
        }
    }
}
