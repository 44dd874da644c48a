//! Decodes a PNG into pixels.

use std::io::Cursor;

pub struct Bitmap {
    pub width: usize,
    /// The pixels in row-major order, from the top left.
    pub pixels: Vec<[u8; 3]>,
}

impl Bitmap {
    pub fn decode(png: &[u8]) -> Option<Self> {
        let mut decoder = png::Decoder::new(Cursor::new(png));
        // Most pictures have a palette, which this expands to RGB.
        decoder.set_transformations(png::Transformations::EXPAND);
        let mut reader = decoder.read_info().ok()?;
        let mut pixels = vec![[0; 3]; reader.output_buffer_size()? / 3];
        let frame = reader.next_frame(pixels.as_flattened_mut()).ok()?;
        (frame.color_type == png::ColorType::Rgb)
            .then_some(Self { width: frame.width as usize, pixels })
    }

    pub fn height(&self) -> usize {
        self.pixels.len() / self.width
    }

    pub fn at(&self, x: usize, y: usize) -> Option<[u8; 3]> {
        self.pixels.get(y * self.width + x).copied().filter(|_| x < self.width)
    }
}
