//! A picture, and its encoding as a PNG file.

use std::ops::Range;

use color_quant::NeuQuant;
use rustc_hash::FxHashMap;
use zlib_rs::{DeflateConfig, ReturnCode};

use crate::Rng;

pub type Rgb = [u8; 3];

/// A pixel as the drawing library tiny-skia stores it: red, green, blue and alpha. The alpha is
/// always 255.
type Pixel = [u8; 4];

/// The PNG filter that stores a row as it is.
const FILTER_NONE: u8 = 0;
/// The PNG filter that stores the difference from the row above.
const FILTER_UP: u8 = 2;

/// Image data of up to this many bytes is compressed at the zlib level [`THOROUGH_LEVEL`]. A
/// picture of 512 by 512 pixels with a palette is within the limit.
const MAX_THOROUGH_BYTES: usize = 300_000;
const THOROUGH_LEVEL: i32 = 4;
/// The compression level for larger data. It takes at most half the time of [`THOROUGH_LEVEL`], and
/// its files are about an eighth larger.
const FAST_LEVEL: i32 = 2;

/// A palette is chosen from about this many pixels, however large the pictures are.
const PALETTE_SAMPLES: usize = 60_000;

/// An opaque picture.
#[derive(Clone, PartialEq, Eq)]
pub struct Picture {
    width: usize,
    /// The bytes of the pixels in row-major order, from the top left.
    rgba: Vec<u8>,
}

impl Picture {
    /// Creates a square picture of one colour.
    pub fn plain(size: usize, colour: Rgb) -> Self {
        Self::from_rgba(size, opaque(colour).repeat(size * size))
    }

    pub(crate) fn from_rgba(width: usize, rgba: Vec<u8>) -> Self {
        Self { width, rgba }
    }

    /// Changes one pixel.
    pub fn set(&mut self, (x, y): (usize, usize), colour: Rgb) {
        let index = y * self.width + x;
        self.pixels_mut()[index] = opaque(colour);
    }

    /// Copies the pixels with these indices from another picture of the same size.
    pub(crate) fn copy_pixels(&mut self, from: &Self, runs: &[Range<usize>]) {
        for run in runs {
            self.pixels_mut()[run.clone()].copy_from_slice(&from.pixels()[run.clone()]);
        }
    }

    /// Encodes the picture as a PNG file without metadata. The file has a palette if the picture
    /// has at most 256 colours, and is in RGB otherwise. No pixel is changed in either case.
    pub fn png(&self) -> Vec<u8> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.width as u32, self.height() as u32);
        let mut palette = Palette::default();
        let scanlines = match self.scanlines(1, |row, out| palette.write_indices(row, out)) {
            Ok(indexed) => {
                encoder.set_color(png::ColorType::Indexed);
                encoder.set_palette(palette.colours.into_flattened());
                indexed
            }
            Err(TooManyColours) => {
                encoder.set_color(png::ColorType::Rgb);
                let Ok(rgb) = self.scanlines(3, write_rgb);
                rgb
            }
        };
        let written = encoder
            .write_header()
            .and_then(|mut writer| writer.write_chunk(png::chunk::IDAT, &compress(&scanlines)));
        written.expect("the header is valid, and writing to a Vec cannot fail");
        file
    }

    /// Returns the uncompressed image data of a PNG file, in which each row begins with its filter.
    ///
    /// A row that repeats the one above gets `FILTER_UP` and becomes zeros, which saves converting
    /// its pixels. Any other row is left unfiltered, so that equal shapes stay equal bytes, which
    /// compress well. The png crate cannot choose filters in this way.
    fn scanlines<E>(
        &self,
        bytes_per_pixel: usize,
        mut write_row: impl FnMut(&[Pixel], &mut [u8]) -> Result<(), E>,
    ) -> Result<Vec<u8>, E> {
        let line_length = 1 + self.width * bytes_per_pixel;
        let mut data = vec![0; line_length * self.height()];
        let mut above = None;
        for (row, line) in self.pixels().chunks(self.width).zip(data.chunks_mut(line_length)) {
            if above.replace(row) == Some(row) {
                line[0] = FILTER_UP;
            } else {
                line[0] = FILTER_NONE;
                write_row(row, &mut line[1..])?;
            }
        }
        Ok(data)
    }

    fn height(&self) -> usize {
        self.pixels().len() / self.width
    }

    pub(crate) fn pixels(&self) -> &[Pixel] {
        self.rgba.as_chunks().0
    }

    fn pixels_mut(&mut self) -> &mut [Pixel] {
        self.rgba.as_chunks_mut().0
    }
}

pub(crate) fn opaque([red, green, blue]: Rgb) -> Pixel {
    [red, green, blue, u8::MAX]
}

/// Changes each pixel to the nearest of 256 colours that all the pictures share. Any picture that
/// is put together from them then gets a palette in its file.
pub(crate) fn reduce_to_one_palette(pictures: &mut [Picture]) {
    let count: usize = pictures.iter().map(|picture| picture.pixels().len()).sum();
    // Random pixels are used because evenly spaced ones could all fall on the lines of a grid.
    let mut rng = Rng::new(0, "palette");
    let samples = Vec::from_iter((0..PALETTE_SAMPLES.min(count)).map(|index| {
        let pixels = pictures[index % pictures.len()].pixels();
        pixels[rng.below(pixels.len())]
    }));
    let palette = NeuQuant::new(1, 256, samples.as_flattened());
    let mut nearest = FxHashMap::default();
    for pixel in pictures.iter_mut().flat_map(Picture::pixels_mut) {
        *pixel = *nearest.entry(*pixel).or_insert_with(|| {
            let found = palette.lookup(palette.index_of(pixel));
            let [red, green, blue, _] = found.expect("the index is in the palette");
            opaque([red, green, blue])
        });
    }
}

/// The colours of a picture, in the order in which they first appear.
#[derive(Default)]
struct Palette {
    colours: Vec<Rgb>,
    indices: FxHashMap<u32, u8>,
}

/// The error for a picture whose colours do not fit into a palette.
struct TooManyColours;

impl Palette {
    fn write_indices(&mut self, row: &[Pixel], out: &mut [u8]) -> Result<(), TooManyColours> {
        // Most pixels repeat their left neighbour, and so need no lookup.
        let mut previous = row[0];
        let mut index = self.index(previous)?;
        for (&pixel, byte) in row.iter().zip(out) {
            if pixel != previous {
                previous = pixel;
                index = self.index(pixel)?;
            }
            *byte = index;
        }
        Ok(())
    }

    /// Returns the index of a pixel's colour, and adds the colour if it is new.
    #[inline]
    fn index(&mut self, pixel @ [red, green, blue, _]: Pixel) -> Result<u8, TooManyColours> {
        let key = u32::from_le_bytes(pixel);
        if let Some(&index) = self.indices.get(&key) {
            return Ok(index);
        }
        let index = u8::try_from(self.colours.len()).or(Err(TooManyColours))?;
        self.colours.push([red, green, blue]);
        self.indices.insert(key, index);
        Ok(index)
    }
}

fn write_rgb(row: &[Pixel], out: &mut [u8]) -> Result<(), std::convert::Infallible> {
    for (&[red, green, blue, _], rgb) in row.iter().zip(out.as_chunks_mut().0) {
        *rgb = [red, green, blue];
    }
    Ok(())
}

fn compress(data: &[u8]) -> Vec<u8> {
    let level = if data.len() <= MAX_THOROUGH_BYTES { THOROUGH_LEVEL } else { FAST_LEVEL };
    let mut buffer = vec![0; zlib_rs::compress_bound(data.len())];
    let (compressed, code) = zlib_rs::compress_slice(&mut buffer, data, DeflateConfig::new(level));
    assert_eq!(code, ReturnCode::Ok, "the buffer is large enough for any data");
    compressed.to_vec()
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;
    use crate::{Coordinates, GAMES, Game, Position, View, replay};

    /// Checks that the picture's file decodes to its pixels, and returns the file's colour type.
    fn assert_round_trip(picture: &Picture) -> png::ColorType {
        let mut decoder = png::Decoder::new(Cursor::new(picture.png()));
        decoder.ignore_checksums(false);
        decoder.set_transformations(png::Transformations::ALPHA | png::Transformations::EXPAND);
        let mut reader = decoder.read_info().unwrap();
        let mut decoded = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut decoded).unwrap();
        reader.finish().unwrap();
        assert!(Picture::from_rgba(frame.width as usize, decoded) == *picture);
        reader.info().color_type
    }

    /// Calls `check` for every `step`th position of a random game.
    fn each_position(game: &dyn Game, step: usize, mut check: impl FnMut(&dyn Position)) {
        let mut rng = Rng::new(1, "pictures");
        let mut position = game.start(1);
        let mut moves = 0;
        while let Some(&next) = rng.pick(&position.legal_moves()) {
            replay(&mut *position, &[next]).unwrap();
            moves += 1;
            if moves % step == 0 {
                check(&*position);
            }
        }
    }

    #[test]
    fn up_to_256_colours_get_a_palette_and_no_pixel_changes() {
        let mut rng = Rng::new(1, "colours");
        for count in [1, 2, 255, 256, 257, 1000] {
            let colours = Vec::from_iter((0..count).map(|it| [it as u8, (it >> 8) as u8, 7]));
            let mut picture = Picture::plain(41, colours[0]);
            // The last rows stay plain, so that some rows repeat.
            for index in 0..41 * 35 {
                let colour = colours.get(index).or_else(|| rng.pick(&colours)).unwrap();
                picture.set((index % 41, index / 41), *colour);
            }
            let expected = if count <= 256 { png::ColorType::Indexed } else { png::ColorType::Rgb };
            assert_eq!(assert_round_trip(&picture), expected, "{count}");
        }
    }

    #[test]
    fn the_file_of_every_game_and_size_has_the_pixels_that_were_drawn() {
        for &game in GAMES {
            for size in [128, 333, 512, 1024] {
                let aided = View { size, legal_marks: true, choices: true, ..View::DEFAULT };
                for view in [View { size, ..View::DEFAULT }, aided.for_game(game)] {
                    each_position(game, game.info().rows, |position| {
                        assert_round_trip(&position.picture(&view));
                    });
                }
            }
        }
    }

    #[test]
    fn a_file_of_the_default_size_has_at_most_25_kilobytes() {
        for &game in GAMES {
            for coordinates in [Coordinates::Cells, Coordinates::Edges, Coordinates::None] {
                for has_aids in [false, true] {
                    let plain = View { coordinates, ..View::DEFAULT };
                    let view = View { legal_marks: has_aids, choices: has_aids, ..plain };
                    each_position(game, 2, |position| {
                        let bytes = position.picture(&view.for_game(game)).png().len();
                        assert!(bytes <= 25_000, "{bytes} bytes for {position} in {view:?}");
                    });
                }
            }
        }
    }
}
