//! Draws shapes and text with tiny-skia.

use skrifa::instance::{LocationRef, Size};
use skrifa::outline::OutlinePen;
use skrifa::{FontRef, MetadataProvider};
use tiny_skia::{
    Color, FillRule, GradientStop, Paint, PathBuilder, Pixmap, RadialGradient, SpreadMode, Stroke,
    StrokeDash, Transform,
};

use crate::Picture;
pub use crate::picture::Rgb;
use crate::picture::opaque;

/// The distances in pixels from the left and from the top.
pub type Point = (f32, f32);

#[derive(Clone, Copy)]
pub enum Font {
    Sans,
    Serif,
}

#[derive(Clone)]
pub(crate) struct Canvas(Pixmap);

impl Canvas {
    pub fn new(width: u32, height: u32, background: Rgb) -> Self {
        let mut canvas = Self(Pixmap::new(width, height).expect("a view has a size"));
        canvas.rectangle((0, 0), (width, height), background);
        canvas
    }

    /// Creates a square canvas. `colour_at` is called with the centre of each pixel.
    pub fn from_fn(side: u32, colour_at: impl Fn(Point) -> Rgb) -> Self {
        let mut canvas = Self::new(side, side, Rgb::default());
        canvas.map_pixels(|point, _| colour_at(point));
        canvas
    }

    /// Replaces the colour of each pixel. `change` gets the pixel's centre and its colour.
    pub fn map_pixels(&mut self, change: impl Fn(Point, Rgb) -> Rgb) {
        let width = self.0.width() as usize;
        for (y, row) in self.0.data_mut().as_chunks_mut().0.chunks_exact_mut(width).enumerate() {
            for (x, pixel) in row.iter_mut().enumerate() {
                let [red, green, blue, _] = *pixel;
                *pixel = opaque(change((x as f32 + 0.5, y as f32 + 0.5), [red, green, blue]));
            }
        }
    }

    /// Returns the colour at a point, interpolated between the four nearest pixels. tiny-skia can
    /// do this only for affine transforms, which have no perspective.
    pub fn sample(&self, (x, y): Point) -> [f32; 3] {
        let neighbours = |along: f32, length: u32| {
            let first = ((along - 0.5) as usize).min(length as usize - 2);
            let share = (along - 0.5 - first as f32).clamp(0.0, 1.0);
            [(first, 1.0 - share), (first + 1, share)]
        };
        let pixels = self.0.data().as_chunks::<4>().0;
        let mut colour = [0.0; 3];
        for (row, row_share) in neighbours(y, self.0.height()) {
            for (column, share) in neighbours(x, self.0.width()) {
                let pixel = pixels[row * self.0.width() as usize + column];
                for (sum, channel) in colour.iter_mut().zip(pixel) {
                    *sum += f32::from(channel) * share * row_share;
                }
            }
        }
        colour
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

    pub fn disc(&mut self, centre: Point, radius: f32, colour: Rgb) {
        self.fill_circle(centre, radius, &paint(colour));
    }

    /// Draws a disc whose colour changes from the point `highlight`, at 0, to the rim, at 1.
    pub fn shaded_disc(
        &mut self,
        centre: Point,
        radius: f32,
        highlight: Point,
        shades: &[(f32, Rgb)],
    ) {
        let stops = shades.iter().map(|&(at, colour)| (at, colour, u8::MAX));
        self.fill_circle(centre, radius, &gradient(highlight, centre, radius, stops));
    }

    /// Draws a translucent disc that fades out towards its rim.
    pub fn shadow(&mut self, centre: Point, radius: f32, colour: Rgb) {
        let stops = [(0.75, colour, 170), (0.9, colour, 70), (1.0, colour, 0)];
        self.fill_circle(centre, radius, &gradient(centre, centre, radius, stops));
    }

    fn fill_circle(&mut self, (x, y): Point, radius: f32, paint: &Paint) {
        if let Some(circle) = PathBuilder::from_circle(x, y, radius) {
            self.0.fill_path(&circle, paint, FillRule::Winding, Transform::identity(), None);
        }
    }

    pub fn ring(&mut self, centre: Point, radius: f32, width: f32, colour: Rgb) {
        self.stroke_circle(centre, radius, &Stroke { width, ..Stroke::default() }, colour);
    }

    pub fn dashed_ring(&mut self, centre: Point, radius: f32, width: f32, dashes: u8, colour: Rgb) {
        let period = std::f32::consts::TAU * radius / f32::from(dashes);
        let dash = StrokeDash::new(vec![0.65 * period, 0.35 * period], 0.0);
        self.stroke_circle(centre, radius, &Stroke { width, dash, ..Stroke::default() }, colour);
    }

    fn stroke_circle(&mut self, (x, y): Point, radius: f32, stroke: &Stroke, colour: Rgb) {
        if let Some(circle) = PathBuilder::from_circle(x, y, radius) {
            self.0.stroke_path(&circle, &paint(colour), stroke, Transform::identity(), None);
        }
    }

    /// Draws text with its bounding box centred on a point.
    pub fn text(&mut self, text: &str, centre: Point, size: f32, colour: Rgb) {
        self.text_in(Font::Sans, text, centre, size, colour);
    }

    pub fn text_in(&mut self, font: Font, text: &str, (x, y): Point, size: f32, colour: Rgb) {
        let file = match font {
            Font::Sans => dejavu::sans::bold(),
            Font::Serif => dejavu::serif::bold(),
        };
        let font = FontRef::new(file).expect("the embedded font is valid");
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

/// Returns a paint that changes from the point `start` to the circle around `centre`. Each stop is
/// a share of that way, a colour and its alpha.
fn gradient(
    start: Point,
    centre: Point,
    radius: f32,
    stops: impl IntoIterator<Item = (f32, Rgb, u8)>,
) -> Paint<'static> {
    let stops = stops.into_iter().map(|(at, [red, green, blue], alpha)| {
        GradientStop::new(at, Color::from_rgba8(red, green, blue, alpha))
    });
    let (mode, transform) = (SpreadMode::Pad, Transform::identity());
    let shader = RadialGradient::new(
        start.into(),
        0.0,
        centre.into(),
        radius,
        stops.collect(),
        mode,
        transform,
    );
    Paint { shader: shader.expect("the gradient has stops and a radius"), ..Paint::default() }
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
