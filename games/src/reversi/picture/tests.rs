use sha2::{Digest, Sha256};

use super::*;
use crate::{Position, Rng};

const ALL_COORDINATES: [Coordinates; 3] =
    [Coordinates::Cells, Coordinates::Edges, Coordinates::None];

/// Returns a position in which about half of the squares have a disc.
fn random_position(rng: &mut Rng) -> ReversiPosition {
    let [taken, colours] = [(); 2].map(|()| rng.next_u64());
    ReversiPosition::new(taken & colours, taken & !colours, Colour::Black)
}

/// Returns the relative luminance of the web accessibility guidelines (WCAG), plus the 0.05 that
/// their contrast ratio adds.
fn luminance([red, green, blue, _]: [u8; 4]) -> f64 {
    let linear = |channel: u8| ((f64::from(channel) / 255.0 + 0.055) / 1.055).powf(2.4);
    0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue) + 0.05
}

/// Returns the pixels of a square whose distance from its middle, in cells, is within `distances`.
fn pixels_of(picture: &Picture, region: &[Range<usize>], distances: Range<f64>) -> Vec<[u8; 4]> {
    let size = picture.pixels().len().isqrt();
    let indices = Vec::from_iter(region.iter().cloned().flatten());
    let point = |index: usize| [index % size, index / size].map(|along| along as f64);
    let count = indices.len() as f64;
    let [x, y] = [0, 1].map(|axis| indices.iter().map(|&it| point(it)[axis]).sum::<f64>() / count);
    let distance = |index| (point(index)[0] - x).hypot(point(index)[1] - y) / count.sqrt();
    let chosen = indices.into_iter().filter(|&index| distances.contains(&distance(index)));
    chosen.map(|index| picture.pixels()[index]).collect()
}

#[test]
fn the_picture_shows_the_side_to_move_only_if_legal_moves_are_marked() {
    let mut played = ReversiPosition::START;
    played.try_play(Square::parse("f5").unwrap().into()).unwrap();
    let other_to_move: ReversiPosition = played.to_string().replace(" O", " X").parse().unwrap();
    for style in Style::ALL {
        let plain = View { style, size: 128, ..View::DEFAULT };
        let same = |view: View| played.picture(&view).png() == other_to_move.picture(&view).png();
        assert!(same(plain) && !same(View { legal_marks: true, ..plain }));
    }
}

/// A saved run draws its missing pictures again, so no style may change by accident.
#[test]
fn each_style_keeps_its_pixels() {
    let position = random_position(&mut Rng::new(1, "pinned"));
    let hashes = Style::ALL.map(|style| {
        let mut hash = Sha256::new();
        for (size, coordinates) in [450, 131, 128].into_iter().zip(ALL_COORDINATES) {
            let view = View { style, size, coordinates, legal_marks: true, ..View::DEFAULT };
            hash.update(position.picture(&view).pixels().as_flattened());
        }
        u32::from_be_bytes(hash.finalize()[..4].try_into().unwrap())
    });
    assert_eq!(hashes, [1448599875, 3493749585, 3994072358, 1430098346]);
}

/// Uneven light must not make a disc in one corner look like an empty square in another.
#[test]
fn every_black_disc_is_darker_and_every_white_disc_lighter_than_every_empty_square() {
    let mut rng = Rng::new(1, "discs");
    for style in Style::ALL {
        for (size, coordinates) in [333, 128, 150].into_iter().zip(ALL_COORDINATES) {
            let view = View { style, size, coordinates, ..View::DEFAULT };
            let position = random_position(&mut rng);
            let (picture, sprites) = (position.picture(&view), Sprites::of(&view));
            let mut seen = Vec::from_iter(squares(u64::MAX).map(|square| {
                let pixels = pixels_of(&picture, &sprites.regions[square.index()], 0.22..0.3);
                let mean = pixels.iter().copied().map(luminance).sum::<f64>() / pixels.len() as f64;
                (mean, position.disc(square).map_or(1, |colour| 2 * colour as usize))
            }));
            seen.sort_by(|a, b| a.0.total_cmp(&b.0));
            assert!(seen.is_sorted_by_key(|(_, kind)| kind), "{view:?}: {seen:?}");
        }
    }
}

/// The web accessibility guidelines (WCAG) require a contrast of 4.5 to 1 for small text.
#[test]
fn every_label_has_enough_contrast_with_its_background() {
    let contrast = |pixels: Vec<[u8; 4]>| {
        let values = || pixels.iter().copied().map(luminance);
        values().fold(0.0, f64::max) / values().fold(f64::MAX, f64::min)
    };
    for style in Style::ALL {
        let Sprites { empty, discs, regions, .. } = Sprites::of(&View { style, ..View::DEFAULT });
        for (index, region) in regions.iter().enumerate() {
            for picture in [&empty, &discs[0], &discs[1]] {
                let ratio = contrast(pixels_of(picture, region, 0.0..0.2));
                assert!(ratio >= 4.5, "{style:?}, square {index}: {ratio}");
            }
        }
    }
    fn edge_contrast<T: Theme>() -> f64 {
        let layout = T::layout(&View::DEFAULT);
        let in_frame = (layout.padding + layout.margin) / 2 * (layout.side + 1);
        let [red, green, blue] = T::EDGE_INK;
        let ratio = luminance([red, green, blue, 255])
            / luminance(T::board(layout).finish().pixels()[in_frame as usize]);
        ratio.max(1.0 / ratio)
    }
    let ratios = [
        edge_contrast::<flat::Flat>(),
        edge_contrast::<wood::Wood>(),
        edge_contrast::<newspaper::Newspaper>(),
        edge_contrast::<photo::Photo>(),
    ];
    assert!(ratios.iter().all(|&ratio| ratio >= 4.5), "{ratios:?}");
}

#[test]
fn the_photograph_shows_the_whole_board_and_nothing_beyond_the_drawing() {
    for size in [*View::SIZES.start(), 333, *View::SIZES.end()] {
        let view = View { size, ..View::DEFAULT };
        let Layout { side, padding, .. } = photo::Photo::layout(&view);
        let end = size as f32;
        for along in (0..=size).map(|along| along as f32) {
            for edge in [(along, 0.0), (along, end), (0.0, along), (end, along)] {
                let (x, y) = photo::Photo::drawn_at(edge, &view);
                let from_outside = x.min(y).min(side as f32 - x.max(y));
                assert!((0.0..padding as f32).contains(&from_outside), "{size}: {edge:?}");
            }
        }
    }
}

#[test]
fn a_file_of_the_default_size_has_at_most_150_kilobytes_in_any_style() {
    let position = random_position(&mut Rng::new(1, "files"));
    for style in Style::ALL {
        let bytes =
            position.picture(&View { style, legal_marks: true, ..View::DEFAULT }).png().len();
        assert!(bytes <= 150_000, "{bytes} bytes in {style:?}");
    }
}
