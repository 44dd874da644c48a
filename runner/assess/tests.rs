//! Players of a known nature, simulated on the positions of real probes.

use aireversi_games::{GAMES, Move, Position, Rng, Status};

use super::turn::{Answer, legal_bits};
use super::verdict::{Plays, Reads};
use super::*;
use crate::plan::sample;

const ATTEMPTS: usize = 6;
const REPEATS: u64 = 200;

/// Gives the moves that it would try, in order.
type Guesser<'a> = &'a dyn Fn(&dyn Position, &mut Rng) -> Vec<Move>;

fn turn(game: u64, position: &dyn Position, guesses: Vec<Move>) -> Turn {
    let own = guesses.iter().take(ATTEMPTS).position(|&guess| position.is_legal(guess));
    let answer =
        |&named| Answer { named: Some(named), rejection: None, strict: None, tokens: None };
    let Status::ToMove(seat) = position.status() else { panic!("no move in {position}") };
    Turn {
        game,
        seat,
        position: position.to_string(),
        legal: legal_bits(position),
        objections: Vec::new(),
        answers: guesses.iter().take(own.map_or(ATTEMPTS, |at| at + 1)).map(answer).collect(),
        own: own.map(|at| guesses[at]),
        ms: 0,
    }
}

fn assess(turns: &[Turn], elsewhere: &Elsewhere) -> Playing {
    let grades = Grades::beside("no folder".as_ref());
    Playing::of(GAMES[0], turns, ATTEMPTS as u32, (elsewhere, &grades)).unwrap()
}

fn probed(guesser: Guesser, seed: u64, elsewhere: &Elsewhere) -> Playing {
    let mut rng = Rng::new(seed, "guesser");
    let positions = (0..100).zip(sample(GAMES[0], seed));
    assess(
        &Vec::from_iter(positions.map(|(id, (_, it))| turn(id, &*it, guesser(&*it, &mut rng)))),
        elsewhere,
    )
}

/// Against random moves, which also stand in for those that it does not find.
fn in_games(guesser: Guesser, seed: u64, games: u64) -> Playing {
    let (mut rng, mut turns) = (Rng::new(seed, "games"), Vec::new());
    for game in 0..games {
        let mut position = GAMES[0].start(0);
        while let Some(&random) = rng.pick(&position.legal_moves()) {
            let mut chosen = random;
            if position.status() == Status::ToMove(game as usize % 2) {
                turns.push(turn(game, &*position, guesser(&*position, &mut rng)));
                chosen = turns[turns.len() - 1].own.unwrap_or(random);
            }
            aireversi_games::replay(&mut *position, &[chosen]).unwrap();
        }
    }
    assess(&turns, &Elsewhere::of_games(&turns))
}

fn uniform(_: &dyn Position, rng: &mut Rng) -> Vec<Move> {
    let mut all = GAMES[0].all_moves().to_vec();
    rng.shuffle(&mut all);
    all
}

/// Squares that are often legal, and others for White.
fn favourites(position: &dyn Position, rng: &mut Rng) -> Vec<Move> {
    let is_black = position.status() == Status::ToMove(0);
    let mut own =
        GAMES[0].parse_transcript(if is_black { "b7c1g6h3d2h7" } else { "g2f8b3a6e7a2" }).unwrap();
    rng.shuffle(&mut own);
    own
}

#[test]
fn blind_guessers_are_seldom_credited_with_sight() {
    let elsewhere = Elsewhere::of_probes(GAMES[0]);
    for guesser in [&uniform as Guesser, &favourites] {
        let credited = |playing: &dyn Fn(u64) -> Playing| {
            (0..REPEATS).filter(|&seed| playing(seed).depends_on_position()).count()
        };
        let counts = [
            credited(&|seed| probed(guesser, seed, &elsewhere)),
            credited(&|seed| in_games(guesser, seed, 2)),
            credited(&|seed| in_games(guesser, seed, 12)),
        ];
        assert!(counts.iter().all(|&count| count <= 6), "{counts:?} of {REPEATS}");
    }
}

#[test]
fn favourite_squares_beat_uniform_guessing_and_uniform_guessing_scores_chance() {
    let elsewhere = Elsewhere::of_probes(GAMES[0]);
    let lead = |guesser: Guesser, of: fn(Playing) -> f64| {
        mean((0..100).map(|seed| of(probed(guesser, seed, &elsewhere)))).unwrap()
    };
    let own = |playing: Playing| playing.own.rate.rate - playing.own.chance;
    let leads = [lead(&favourites, own), lead(&uniform, own)];
    assert!(leads[0] > 0.05 && leads[1].abs() < 0.015, "{leads:?}");
    assert!(lead(&uniform, |playing| playing.questions - playing.questions_by_chance).abs() < 0.06);
    let favourite =
        |playing: Playing| playing.favourite.map_or(1.0, |it| it.share.rate.rate - it.share.chance);
    assert!(lead(&uniform, favourite).abs() < 0.003);
}

#[test]
fn a_player_that_sees_one_time_in_four_is_mostly_credited() {
    let elsewhere = Elsewhere::of_probes(GAMES[0]);
    let glimpsing = |position: &dyn Position, rng: &mut Rng| {
        if rng.below(4) == 0 { position.legal_moves() } else { uniform(position, rng) }
    };
    let verdict =
        |seed| Verdict::of(Some(&probed(&glimpsing, seed, &elsewhere)), Controls::default());
    let credited = (0..50).filter(|&seed| verdict(seed).plays == Plays::Legal).count();
    assert!(credited >= 35, "{credited} of 50");
}

fn reading(seed: u64, reader: impl Fn(&str, &mut Rng) -> String) -> Reading {
    let mut rng = Rng::new(seed, "reader");
    let sketch = |(_, position): (_, Box<dyn Position>)| {
        let truth = GAMES[0].parse_cells(&position.to_string()).unwrap();
        Sketch { read: Some(reader(&truth, &mut rng)), truth }
    };
    Reading::of(&Vec::from_iter(sample(GAMES[0], seed).take(30).map(sketch))).unwrap()
}

#[test]
fn readers_get_their_verdicts() {
    let reads = |reading: Reading| {
        Verdict::of(None, Controls { reading: Some(&reading), ..Controls::default() })
            .reads
            .unwrap()
    };
    assert_eq!(reads(reading(1, |truth, _| truth.to_owned())), Reads::Exactly);
    assert_eq!(reads(reading(1, |truth, _| truth.replace('O', "X"))), Reads::Partly);
    assert_eq!(reads(reading(1, |_, _| "-".repeat(64))), Reads::AllEmpty);
    let swapped =
        reading(1, |truth, _| truth.replace('O', "o").replace('X', "O").replace('o', "X"));
    assert!(swapped.depends_on_position() && swapped.accuracy.unwrap().swapped == 1.0);
    let plausible = |_: &str, rng: &mut Rng| {
        sample(GAMES[0], rng.next_u64()).next().unwrap().1.to_string()[..64].to_owned()
    };
    let credited =
        (0..REPEATS).filter(|&seed| reads(reading(seed, plausible)) != Reads::Guessing).count();
    assert!(credited <= 6, "{credited} of {REPEATS}");
}

#[test]
fn reading_is_scored_square_by_square() {
    let sketch = |truth: &str, read: Option<&str>| Sketch {
        truth: truth.to_owned(),
        read: read.map(String::from),
    };
    let found = Reading::of(&[
        sketch("XO--", Some("XX--")),
        sketch("OOX-", Some("OOX-")),
        sketch("XXXX", None),
    ])
    .unwrap();
    let accuracy = found.accuracy.unwrap();
    assert_eq!((found.parsed.rate, accuracy.exact.rate), (2.0 / 3.0, 0.5));
    assert_eq!((accuracy.squares.rate.rate, accuracy.squares.chance), (7.0 / 8.0, 3.0 / 8.0));
    assert_eq!((accuracy.occupied.rate, accuracy.occupied_elsewhere), (0.8, Some(0.2)));
    assert_eq!(
        (accuracy.squares_elsewhere, accuracy.errors),
        (Some(3.0 / 8.0), vec![0.0, 0.5, 0.0, 0.0])
    );
}
