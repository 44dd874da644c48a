//! Each target on its samples, and on seeded damage to them.

use std::panic::catch_unwind;
use std::path::Path;

use aireversi_fuzz::TARGETS;
use aireversi_games::Rng;

/// What parsers stumble over.
const EDGE_TOKENS: [&str; 16] = [
    "\n",
    "\r\n",
    "\0",
    "é",
    "\u{feff}",
    "\u{1b}",
    "\"",
    "\\",
    "[",
    "]",
    "-1",
    "0",
    "1e308",
    "4294967296",
    "18446744073709551615",
    "null",
];

fn damage(input: &mut Vec<u8>, other: &[u8], rng: &mut Rng) {
    let start = rng.below(input.len() + 1);
    let end = input.len().min(start + [0, 1, 1, 3, 40, usize::MAX / 2][rng.below(6)]);
    let from = rng.below(other.len());
    let new = match rng.below(5) {
        0 => vec![rng.below(256) as u8],
        1 => vec![b'0' + rng.below(10) as u8],
        2 => EDGE_TOKENS[rng.below(EDGE_TOKENS.len())].into(),
        3 => other[from..other.len().min(from + rng.below(60))].into(),
        _ => Vec::new(),
    };
    input.splice(start..end, new);
}

fn holds(name: &str, cases: u32) {
    let (_, target) = TARGETS.into_iter().find(|(own, _)| *own == name).unwrap();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds").join(name);
    let mut paths = Vec::from_iter(folder.read_dir().unwrap().map(|entry| entry.unwrap().path()));
    paths.sort();
    let samples = Vec::from_iter(paths.iter().map(|path| std::fs::read(path).unwrap()));
    for (sample, path) in samples.iter().zip(&paths) {
        assert!(target(sample), "{} is not read", path.display());
    }
    let mut rng = Rng::new(1, name);
    let mut read = 0;
    for _ in 0..cases {
        let [mut input, other] = [(); 2].map(|()| rng.pick(&samples).unwrap().clone());
        (0..=rng.below(3)).for_each(|_| damage(&mut input, &other, &mut rng));
        let outcome = catch_unwind(|| target(&input));
        read += u32::from(outcome.unwrap_or_else(|_| panic!("on b\"{}\"", input.escape_ascii())));
    }
    assert!(read > cases / 50, "only {read} of {cases} got past the first refusal");
}

#[test]
fn lines() {
    holds("lines", 20_000);
}

#[test]
fn consoles() {
    holds("consoles", 1000);
}

#[test]
fn games() {
    holds("games", 20_000);
}

#[test]
fn replies() {
    holds("replies", 2000);
}

#[test]
fn settings() {
    holds("settings", 2000);
}

#[test]
fn records() {
    holds("records", 1000);
}
