//! Finds the discs in a Reversi picture. It assumes only that the board is green and square.

use crate::bitmap::Bitmap;

/// Returns the black discs and the white discs as bitboards, with one bit per square in reading
/// order. Returns `None` if no board is found.
pub fn read(bitmap: &Bitmap) -> Option<[u64; 2]> {
    let pixels = &bitmap.pixels;
    let width = bitmap.width;
    let is_green = |&[red, green, blue]: &[u8; 3]| green.saturating_sub(red.max(blue)) > 20;
    // The first and the last green pixel are the board's top left and bottom right corners.
    let first = pixels.iter().position(is_green)?;
    let last = pixels.iter().rposition(is_green)?;
    let left = (first % width) as f32;
    let top = (first / width) as f32;
    let cell = (last / width + 1 - first / width) as f32 / 8.0;

    let mut discs = [0; 2];
    for square in 0..64 {
        // The sample point is above the cell's centre, where it hits the disc but not the square's
        // name, which may be printed there.
        let x = left + cell * ((square % 8) as f32 + 0.5);
        let y = top + cell * ((square / 8) as f32 + 0.25);
        match pixels.get(y as usize * width + x as usize)? {
            [..80, ..60, ..80] => discs[0] |= 1 << square,
            [180..=255, 180..=255, 180..=255] => discs[1] |= 1 << square,
            _ => {}
        }
    }
    Some(discs)
}

#[cfg(test)]
mod tests {
    use aireversi_games::reversi::{Colour, ReversiPosition};
    use aireversi_games::{Coordinates, Position, Rng, View};

    use super::*;

    fn assert_reads(positions: usize, size: u32) {
        let mut rng = Rng::new(size.into(), "discs");
        for coordinates in [Coordinates::Cells, Coordinates::Edges, Coordinates::None] {
            for view in [false, true].map(|legal_marks| View {
                size,
                coordinates,
                legal_marks,
                ..View::DEFAULT
            }) {
                for _ in 0..positions {
                    let [a, b, colours] = [(); 3].map(|()| rng.next_u64());
                    // About a quarter, a half, three quarters or all of the squares have a disc.
                    let taken = [a & b, a, a | b, u64::MAX][rng.below(4)];
                    let discs = [taken & colours, taken & !colours];
                    let position = ReversiPosition::new(discs[0], discs[1], Colour::Black);
                    assert_eq!(
                        read(&Bitmap::decode(&position.picture(&view).png()).unwrap()),
                        Some(discs),
                        "{view:?} {position}"
                    );
                }
            }
        }
    }

    #[test]
    fn a_thousand_positions_are_read_with_any_labels_and_marks() {
        assert_reads(1000, 512);
    }

    #[test]
    fn other_sizes_are_read_too() {
        for size in (128..160).chain([224, 333, 1024, 2048]) {
            assert_reads(5, size);
        }
    }
}
