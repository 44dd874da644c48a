//! Times drawing and encoding a 512 px board, and compares that with only encoding it with the png
//! crate's default settings.

use std::hint::black_box;
use std::io::Cursor;
use std::time::Instant;

use aireversi_games::reversi::ReversiPosition;
use aireversi_games::{Position, Rng, View, replay};

fn main() {
    let mut positions = Vec::new();
    let mut rng = Rng::new(1, "benchmark");
    while positions.len() < 1000 {
        let mut position = ReversiPosition::START;
        while let Some(&next) = rng.pick(&position.legal_moves()) {
            positions.push(position);
            replay(&mut position, &[next]).unwrap();
        }
    }
    let started = Instant::now();
    let files: Vec<_> =
        positions.iter().map(|position| position.picture(&View::default()).png()).collect();
    let ours = started.elapsed() / files.len() as u32;

    let mut peer = std::time::Duration::ZERO;
    for file in &files {
        let mut pixels = vec![0; 512 * 512 * 3];
        png::Decoder::new(Cursor::new(file)).read_info().unwrap().next_frame(&mut pixels).unwrap();
        let started = Instant::now();
        let mut output = Vec::new();
        let mut encoder = png::Encoder::new(&mut output, 512, 512);
        encoder.set_color(png::ColorType::Rgb);
        encoder.write_header().unwrap().write_image_data(&pixels).unwrap();
        black_box(output);
        peer += started.elapsed() / files.len() as u32;
    }
    let kilobytes = files.iter().map(Vec::len).sum::<usize>() / files.len() / 1000;
    println!("draw and encode: {ours:.2?} a board, {kilobytes} kB");
    println!(
        "default PNG encoding alone: {peer:.2?}; ours takes {:.2} of that",
        ours.div_duration_f64(peer)
    );
}
