//! Times drawing and encoding the pictures of every game, and reports the sizes of the files.

use std::io::Cursor;
use std::time::{Duration, Instant};

use aireversi_games::{GAMES, Game, Rng, Style, View, replay};

const PICTURES: usize = 300;

fn main() {
    println!("game       view      size  median ms  mean kB  largest kB  without a palette");
    for &game in GAMES {
        for size in [256, 512, 768, 1024, 2048] {
            let plain = View { size, ..View::DEFAULT };
            measure(game, plain);
            measure(game, View { legal_marks: true, choices: true, ..plain }.for_game(game));
            let styled = Style::ALL.map(|style| View { style, ..plain }.for_game(game));
            styled.into_iter().filter(|view| *view != plain).for_each(|view| measure(game, view));
        }
    }
}

/// Prints one row of the table, from the positions of random games. The `view` column names the
/// picture's style, or the help that it gives a player, such as `rings` on the legal moves.
fn measure(game: &dyn Game, view: View) {
    let mut rng = Rng::new(1, "benchmark");
    let mut times: Vec<Duration> = Vec::new();
    let mut files = Vec::new();
    while files.len() < PICTURES {
        let mut position = game.start(rng.next_u64());
        while let Some(&next) = rng.pick(&position.legal_moves()) {
            let started = Instant::now();
            let file = position.picture(&view).png();
            times.push(started.elapsed());
            files.push(file);
            replay(&mut *position, &[next]).unwrap();
        }
    }
    times.sort();
    let sizes = || files.iter().map(|file| file.len() as f64 / 1000.0);
    let is_rgb = |file: &&Vec<u8>| {
        png::Decoder::new(Cursor::new(file)).read_info().unwrap().info().palette.is_none()
    };
    println!(
        "{:10} {:9} {:4} {:10.2} {:8.1} {:11.1} {:17.0}%",
        game.name(),
        view.labels().first().unwrap_or(&"default"),
        view.size,
        times[times.len() / 2].as_secs_f64() * 1000.0,
        sizes().sum::<f64>() / files.len() as f64,
        sizes().fold(0.0, f64::max),
        100.0 * files.iter().filter(is_rgb).count() as f64 / files.len() as f64,
    );
}
