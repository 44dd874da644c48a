//! Draws shapes and text with tiny-skia.

use skrifa::instance::{LocationRef, Size};
use skrifa::outline::OutlinePen;
use skrifa::{FontRef, MetadataProvider};
use tiny_skia::{FillRule, Paint, PathBuilder, Pixmap, Stroke, Transform};

use crate::Picture;
pub use crate::picture::Rgb;
use crate::picture::opaque;

#[derive(Clone)]
pub(crate) struct Canvas(Pixmap);

impl Canvas {
    pub fn new(width: u32, height: u32, background: Rgb) -> Self {
        let mut canvas = Self(Pixmap::new(width, height).expect("a view has a size"));
        canvas.rectangle((0, 0), (width, height), background);
        canvas
    }

    /// Fills the part of a rectangle that lies on the canvas. It writes the pixels directly,
    /// because tiny-skia is slow for the thousands of small cells in a picture of Tetris.
    pub fn rectangle(&mut self, (x, y): (u32, u32), (width, height): (u32, u32), colour: Rgb) {
        let canvas_width = self.0.width() as usize;
        let columns = canvas_width.min(x as usize)..canvas_width.min((x + width) as usize);
        let rows = self.0.data_mut().as_chunks_mut().0.chunks_exact_mut(canvas_width);
        for row in rows.skip(y as usize).take(height as usize) {
            row[columns.clone()].fill(opaque(colour));
        }
    }

    pub fn disc(&mut self, (x, y): (f32, f32), radius: f32, colour: Rgb) {
        if let Some(circle) = PathBuilder::from_circle(x, y, radius) {
            self.0.fill_path(
                &circle,
                &paint(colour),
                FillRule::Winding,
                Transform::identity(),
                None,
            );
        }
    }

    pub fn ring(&mut self, (x, y): (f32, f32), radius: f32, width: f32, colour: Rgb) {
        if let Some(circle) = PathBuilder::from_circle(x, y, radius) {
            let stroke = Stroke { width, ..Stroke::default() };
            self.0.stroke_path(&circle, &paint(colour), &stroke, Transform::identity(), None);
        }
    }

    /// Draws text with its bounding box centred on a point.
    pub fn text(&mut self, text: &str, (x, y): (f32, f32), size: f32, colour: Rgb) {
        let font = FontRef::new(dejavu::sans::bold()).expect("the embedded font is valid");
        let scale = (Size::new(size), LocationRef::default());
        let mut pen = Pen { path: PathBuilder::new(), x: 0.0 };
        for id in text.chars().filter_map(|letter| font.charmap().map(letter)) {
            if let Some(glyph) = font.outline_glyphs().get(id) {
                glyph.draw(scale, &mut pen).expect("the embedded font is valid");
            }
            pen.x += font.glyph_metrics(scale.0, scale.1).advance_width(id).unwrap_or(0.0);
        }
        let Some(path) = pen.path.finish() else { return };
        let ink = path.bounds();
        // Moving the text vertically by whole pixels keeps small letters sharp.
        let centred = Transform::from_translate(
            x - ink.left() - ink.width() / 2.0,
            (y - ink.top() - ink.height() / 2.0).round(),
        );
        self.0.fill_path(&path, &paint(colour), FillRule::Winding, centred, None);
    }

    pub fn finish(self) -> Picture {
        Picture::from_rgba(self.0.width() as usize, self.0.take())
    }
}

fn paint([red, green, blue]: Rgb) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, u8::MAX);
    paint
}

/// Converts glyph outlines to a path. The y axis points up in a glyph and down in the path.
struct Pen {
    path: PathBuilder,
    /// The horizontal offset of the current glyph.
    x: f32,
}

impl OutlinePen for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.path.move_to(self.x + x, -y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.path.line_to(self.x + x, -y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.path.quad_to(self.x + x1, -y1, self.x + x, -y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.path.cubic_to(self.x + x1, -y1, self.x + x2, -y2, self.x + x, -y);
    }

    fn close(&mut self) {
        self.path.close();
    }
}
