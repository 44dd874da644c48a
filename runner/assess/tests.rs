//! Tests the assessment with simulated players of known ability, in games and on the positions of
//! real probes (runs that ask about fixed positions).
//!
//! A player is "credited" if the assessment concludes that it sees the board. `GAMES[0]` is
//! Reversi.

use aireversi_games::tetris::Tetris;
use aireversi_games::{GAMES, Game, Move, ParsedAction, Position, Rng, Status};

use super::move_quality::MoveQuality;
use super::skill::Skill;
use super::turn::{Answer, PublicInfo, legal_moves};
use super::verdict::{Plays, Reads};
use super::*;
use crate::evaluators::evaluator;
use crate::plan::sample;
use crate::stats::InterimLooks;

const ATTEMPTS: usize = 6;
const REPEATS: u64 = 200;

/// A simulated player, which returns the moves that it would try, in order.
type Guesser<'a> = &'a dyn Fn(&dyn Position, &mut Rng) -> Vec<Move>;

/// Builds a turn in which the player tries `guesses` until one is legal. `kind` is the game that is
/// played, such as Reversi, and `game` is the id of one game of it.
fn turn(kind: &dyn Game, game: u64, position: &dyn Position, guesses: Vec<Move>) -> Turn {
    let own = guesses.iter().take(ATTEMPTS).position(|&guess| position.is_legal(guess));
    let answer = |&named: &Move| Answer {
        action: Some(ParsedAction { word: named.name().into(), named: Some(named) }),
        rejection: None,
        strict: None,
        tokens: None,
    };
    let Status::ToMove(seat) = position.status() else { panic!("no move in {position}") };
    Turn {
        game,
        is_repeat: false,
        public_info: PublicInfo { seat, facts: position.facts() },
        position: position.to_string(),
        legal: legal_moves(position),
        answer_counts: (kind.all_moves().len(), position.legal_moves().len()),
        illegal_reasons: Vec::new(),
        answers: guesses.iter().take(own.map_or(ATTEMPTS, |at| at + 1)).map(answer).collect(),
        own: own.map(|at| guesses[at]),
        ms: 0,
    }
}

fn assess(turns: &[Turn], control_set: &ControlSet) -> Playing {
    let grades = Grades::load(&["no folder"], GAMES[0]);
    Playing::of(GAMES[0], turns, None, ATTEMPTS as u32, control_set, &grades, InterimLooks::ONE)
        .unwrap()
}

/// Assesses the guesser in a probe of 100 positions.
fn probed(guesser: Guesser, seed: u64, control_set: &ControlSet) -> Playing {
    let mut rng = Rng::new(seed, "guesser");
    let positions = (0..100).zip(sample(GAMES[0], seed));
    assess(
        &Vec::from_iter(
            positions.map(|(id, (_, it))| turn(GAMES[0], id, &*it, guesser(&*it, &mut rng))),
        ),
        control_set,
    )
}

/// Assesses the guesser in games against a random player. When the guesser finds no legal move, a
/// random one is played for it.
fn in_games(guesser: Guesser, seed: u64, games: u64) -> Playing {
    let mut rng = Rng::new(seed, "games");
    let mut turns = Vec::new();
    for game in 0..games {
        let mut position = GAMES[0].start(0);
        while let Some(&random) = rng.pick(&position.legal_moves()) {
            let mut chosen = random;
            if position.status() == Status::ToMove(game as usize % 2) {
                turns.push(turn(GAMES[0], game, &*position, guesser(&*position, &mut rng)));
                chosen = turns[turns.len() - 1].own.unwrap_or(random);
            }
            aireversi_games::replay(&mut *position, &[chosen]).unwrap();
        }
    }
    assess(&turns, &ControlSet::of_games(GAMES[0], &turns, &Grades::load(&["no folder"], GAMES[0])))
}

fn uniform(_: &dyn Position, rng: &mut Rng) -> Vec<Move> {
    let mut all = GAMES[0].all_moves().to_vec();
    rng.shuffle(&mut all);
    all
}

/// Guesses from a fixed set of squares that are often legal. Each colour has its own set.
fn favourites(position: &dyn Position, rng: &mut Rng) -> Vec<Move> {
    let is_black = position.status() == Status::ToMove(0);
    let mut own =
        GAMES[0].parse_transcript(if is_black { "b7c1g6h3d2h7" } else { "g2f8b3a6e7a2" }).unwrap();
    rng.shuffle(&mut own);
    own
}

#[test]
fn blind_guessers_are_seldom_credited_with_sight() {
    let control_set = ControlSet::of_probes(GAMES[0], 100);
    for guesser in [&uniform as Guesser, &favourites] {
        let credited = |playing: &dyn Fn(u64) -> Playing| {
            (0..REPEATS).filter(|&seed| playing(seed).depends_on_position()).count()
        };
        let counts = [
            credited(&|seed| probed(guesser, seed, &control_set)),
            credited(&|seed| in_games(guesser, seed, 2)),
            credited(&|seed| in_games(guesser, seed, 12)),
        ];
        assert!(counts.iter().all(|&count| count <= 6), "{counts:?} of {REPEATS}");
    }
}

#[test]
fn favourite_squares_beat_uniform_guessing_and_uniform_guessing_scores_chance() {
    let control_set = ControlSet::of_probes(GAMES[0], 100);
    let lead = |guesser: Guesser, of: fn(Playing) -> f64| {
        mean((0..100).map(|seed| of(probed(guesser, seed, &control_set)))).unwrap()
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
    let control_set = ControlSet::of_probes(GAMES[0], 100);
    let sometimes_seeing = |position: &dyn Position, rng: &mut Rng| {
        if rng.below(4) == 0 { position.legal_moves() } else { uniform(position, rng) }
    };
    let verdict = |seed| {
        Verdict::of(
            GAMES[0],
            Some(&probed(&sometimes_seeing, seed, &control_set)),
            OtherResults::default(),
        )
    };
    let credited = (0..50).filter(|&seed| verdict(seed).plays == Plays::Legal).count();
    assert!(credited >= 35, "{credited} of 50");
}

#[test]
fn the_level_of_skill_follows_how_often_a_player_finds_the_best_move() {
    let game = aireversi_games::by_name("tictactoe").unwrap();
    let folder = tempfile::tempdir().unwrap();
    let mut grades = Grades::load(&[&folder], game);
    let positions = Vec::from_iter(sample(game, 1).take(2000).map(|(_, position)| position));
    grades.add(positions.iter().map(ToString::to_string));
    let skill = |count: usize, best_share: f64| {
        let mut rng = Rng::new(1, "skill");
        let turns = Vec::from_iter(positions[..count].iter().zip(0..).map(|(position, id)| {
            let mut moves = position.legal_moves();
            rng.shuffle(&mut moves);
            if rng.fraction() < best_share {
                let grade = grades.get(&position.to_string()).unwrap();
                moves.retain(|it| grade.loss(it.name()) == Some(0.0));
            }
            turn(game, id, &**position, moves)
        }));
        Skill::of(&MoveQuality::of(game, &turns, &grades, InterimLooks::ONE).unwrap())
    };
    let levels = [0.0, 0.3, 0.7, 0.87, 1.0].map(|best_share| skill(2000, best_share));
    assert_eq!(
        levels,
        [None, None, Some(Skill::Good), Some(Skill::VeryGood), Some(Skill::NearBest)]
    );
    assert_eq!(skill(15, 1.0), Some(Skill::Good), "a few perfect moves prove less");
}

/// Assesses a simulated reader on 30 positions. `reader` gets the true board, with one character
/// per square, and returns the board that it writes down.
fn reading(seed: u64, reader: impl Fn(&str, &mut Rng) -> String) -> Reading {
    reading_after(InterimLooks::ONE, seed, reader)
}

fn reading_after(
    looks: InterimLooks,
    seed: u64,
    reader: impl Fn(&str, &mut Rng) -> String,
) -> Reading {
    let mut rng = Rng::new(seed, "reader");
    let board_reading = |(_, position): (_, Box<dyn Position>)| {
        let truth = GAMES[0].parse_cells(&position.to_string()).unwrap();
        BoardReading { read: Some(reader(&truth, &mut rng)), truth }
    };
    Reading::of(&Vec::from_iter(sample(GAMES[0], seed).take(30).map(board_reading)), looks).unwrap()
}

#[test]
fn exact_partial_and_blind_readings_of_the_board_get_the_matching_verdicts() {
    let reads = |reading: Reading| {
        Verdict::of(
            GAMES[0],
            None,
            OtherResults { reading: Some(&reading), ..OtherResults::default() },
        )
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
fn a_reader_passes_after_any_number_of_extensions_and_a_blind_one_does_not() {
    let looks = InterimLooks { extensions: 100, rounds: 30.0, is_finished: true };
    assert!(reading_after(looks, 1, |truth, _| truth.replace('O', "X")).depends_on_position());
    let plausible = |_: &str, rng: &mut Rng| {
        sample(GAMES[0], rng.next_u64()).next().unwrap().1.to_string()[..64].to_owned()
    };
    assert!((0..50).all(|seed| !reading_after(looks, seed, plausible).depends_on_position()));
}

#[test]
fn a_blind_guesser_is_seldom_credited_however_often_its_probe_is_extended() {
    let control_set = ControlSet::of_probes(GAMES[0], 100);
    let grades = Grades::load(&["no folder"], GAMES[0]);
    let is_credited = |&seed: &u64| {
        let mut rng = Rng::new(seed, "guesser");
        let positions = (0..200).zip(sample(GAMES[0], seed));
        let turns = Vec::from_iter(
            positions.map(|(id, (_, it))| turn(GAMES[0], id, &*it, uniform(&*it, &mut rng))),
        );
        [20, 40, 60, 100, 200].into_iter().enumerate().any(|(extensions, size)| {
            let looks = InterimLooks { extensions, rounds: size as f64, is_finished: true };
            sight::SightTest::of(GAMES[0], &turns[..size], &control_set, &grades, looks)
                .is_some_and(|test| test.is_significant())
        })
    };
    let credited = (0..REPEATS).filter(is_credited).count();
    assert!(credited <= 4, "{credited} of {REPEATS}");
}

#[test]
fn reading_is_scored_square_by_square() {
    let board_reading = |truth: &str, read: Option<&str>| BoardReading {
        truth: truth.to_owned(),
        read: read.map(String::from),
    };
    let found = Reading::of(
        &[
            board_reading("XO--", Some("XX--")),
            board_reading("OOX-", Some("OOX-")),
            board_reading("XXXX", None),
        ],
        InterimLooks::ONE,
    )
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

/// Assesses the guesser in `games` games of Tetris, or in a probe if `games` is `None`. Only the
/// probe uses `of_probes`, the other positions against which the answers are also scored.
fn at_tetris(guesser: Guesser, seed: u64, games: Option<u64>, of_probes: &ControlSet) -> Playing {
    let mut rng = Rng::new(seed, "games");
    let mut turns = Vec::new();
    for game in 0..games.unwrap_or(0) {
        let mut position = Tetris.start(rng.next_u64());
        while let Some(&random) =
            rng.pick(&position.legal_moves()).filter(|_| turns.len() < 50 * (game as usize + 1))
        {
            turns.push(turn(&Tetris, game, &*position, guesser(&*position, &mut rng)));
            position.try_play(turns[turns.len() - 1].own.unwrap_or(random)).unwrap();
        }
    }
    let positions = (0..).zip(sample(&Tetris, seed)).take(games.map_or(50, |_| 0));
    turns.extend(positions.map(|(id, (_, it))| turn(&Tetris, id, &*it, guesser(&*it, &mut rng))));
    let mut grades = Grades::load(&["no folder"], &Tetris);
    grades.add(turns.iter().map(|turn| turn.position.clone()));
    let of_games = ControlSet::of_games(&Tetris, &turns, &grades);
    let control_set = if games.is_some() { &of_games } else { of_probes };
    Playing::of(&Tetris, &turns, None, ATTEMPTS as u32, control_set, &grades, InterimLooks::ONE)
        .unwrap()
}

#[test]
fn at_tetris_knowing_only_the_piece_is_not_credited_but_seeing_half_of_the_time_is() {
    let control_set = ControlSet::of_probes(&Tetris, 100);
    let credited = |guesser: Guesser, repeats| {
        [None, Some(6), Some(20)].map(|games| {
            (0..repeats)
                .filter(|&seed| at_tetris(guesser, seed, games, &control_set).depends_on_position())
                .count()
        })
    };
    // This guesser knows only the piece, and prefers the moves that are best or nearly best on an
    // empty board.
    let piece_only = |position: &dyn Position, rng: &mut Rng| {
        let empty = format!("{:-<200} {} O", "", position.facts()[0]);
        let grade = (evaluator(&Tetris).new_grader)()(&empty).unwrap();
        let mut moves = Tetris.parse_position(&empty).unwrap().legal_moves();
        rng.shuffle(&mut moves);
        moves.sort_by_key(|it| grade.loss(it.name()).unwrap() > 4.0);
        moves
    };
    let any = |_: &dyn Position, rng: &mut Rng| {
        let mut all = Tetris.all_moves().to_vec();
        rng.shuffle(&mut all);
        all
    };
    for guesser in [&piece_only as Guesser, &any] {
        let counts = credited(guesser, 100);
        assert!(counts.iter().all(|&count| count <= 4), "{counts:?} of 100");
    }
    let sometimes_seeing = |position: &dyn Position, rng: &mut Rng| match rng.below(2) {
        0 => {
            let grade = (evaluator(&Tetris).new_grader)()(&position.to_string());
            Vec::from_iter(grade.and_then(|grade| Tetris.parse_move(grade.best().0)))
        }
        _ => any(position, rng),
    };
    let counts = credited(&sometimes_seeing, 20);
    assert!(counts.iter().all(|&count| count >= 17), "{counts:?} of 20");
}
