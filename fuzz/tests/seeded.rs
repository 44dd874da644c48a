//! Runs each fuzz target on its samples, and on random mutations of them from a fixed seed.

use std::io::ErrorKind;
use std::net::TcpListener;
use std::panic::catch_unwind;
use std::path::Path;

use aireversi_fuzz::TARGETS;
use aireversi_games::Rng;

/// Tokens that often trigger bugs in parsers.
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

/// Replaces a random range of `input` with a byte, a digit, an edge token, a piece of `other`, or
/// nothing.
fn mutate(input: &mut Vec<u8>, other: &[u8], rng: &mut Rng) {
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

fn run_target(name: &str, cases: u32) {
    let (_, target) = TARGETS.into_iter().find(|(known, _)| *known == name).unwrap();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds").join(name);
    let mut paths = Vec::from_iter(folder.read_dir().unwrap().map(|entry| entry.unwrap().path()));
    paths.sort();
    let samples = Vec::from_iter(paths.iter().map(|path| std::fs::read(path).unwrap()));
    for (sample, path) in samples.iter().zip(&paths) {
        assert!(target(sample), "the sample {} was not parsed", path.display());
    }
    let mut rng = Rng::new(1, name);
    let mut parsed = 0;
    for _ in 0..cases {
        let [mut input, other] = [(); 2].map(|()| rng.pick(&samples).unwrap().clone());
        (0..=rng.below(3)).for_each(|_| mutate(&mut input, &other, &mut rng));
        let outcome = catch_unwind(|| target(&input));
        parsed += u32::from(outcome.unwrap_or_else(|_| panic!("on b\"{}\"", input.escape_ascii())));
    }
    // If hardly any input is parsed, the mutations test only the first error path of each parser.
    assert!(parsed > cases / 50, "only {parsed} of {cases} mutated inputs were parsed");
}

#[test]
fn lines() {
    run_target("lines", 20_000);
}

#[test]
fn consoles() {
    run_target("consoles", 1000);
}

#[test]
fn games() {
    run_target("games", 20_000);
}

#[test]
fn replies() {
    run_target("replies", 2000);
}

#[test]
fn settings() {
    run_target("settings", 2000);
}

#[test]
fn settings_sends_no_request_to_an_address_in_its_input() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let address = listener.local_addr().unwrap();
    let (_, target) = TARGETS.into_iter().find(|(name, _)| *name == "settings").unwrap();
    let is_valid = |model: &str| {
        target(format!("--- t.toml\nplayers = ['http://{address}/v1{model}', 'random']").as_bytes())
    };
    // `#m` names the model. Without it, the runner would have to ask the server for the name, and
    // the fuzz target must fail instead of sending that request.
    assert!(is_valid("#m") && !is_valid(""));
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn records() {
    run_target("records", 1000);
}
