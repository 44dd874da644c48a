//! Plays matches of Reversi between simulated players from few openings, and counts the verdicts.
//!
//! A verdict says that one player is stronger. It comes from the rating interval, or from an SPRT
//! (a test that stops as soon as the result is clear). Between equal players, any verdict is false.

use aireversi_games::reversi::{Reversi, ReversiPosition};
use aireversi_games::{Game, Move, Position, Rng, Status, hash_of, replay};
use serde_json::json;

use super::*;
use crate::arbiter::GameResult;
use crate::plan::TournamentSpec;
use crate::report::tournament::move_digests::MoveDigests;
use crate::schedule::Schedule;
use crate::stats::{Confidence, EloModel, Sprt};

const SEEDS: u64 = 200;
const GAMES: u64 = 200;

#[derive(Clone, Copy, Debug)]
enum Style {
    /// Chooses by a hash of the position, but at random once at most this many squares are empty.
    RandomFrom(u32),
    /// Chooses by a hash of the position, and at random in one move of this many.
    RandomOneIn(usize),
    /// Takes a corner if it can, and otherwise chooses at random.
    Corners,
}

impl Style {
    /// Chooses a move. The hash stands in for an engine's evaluation, so mirrored positions get the
    /// same value. Each player has its own `salt`, and thus its own preferences.
    fn choose(self, position: &ReversiPosition, salt: u64, rng: &mut Rng) -> Move {
        let legal = position.legal_moves();
        let is_random = match self {
            Self::RandomFrom(empties) => position.board().empty().count_ones() <= empties,
            Self::RandomOneIn(moves) => rng.below(moves) == 0,
            Self::Corners => match legal.iter().find(|it| [0, 7, 56, 63].contains(&it.index())) {
                Some(&corner) => return corner,
                None => true,
            },
        };
        let value = |&chosen: &Move| {
            let mut next = *position;
            next.try_play(chosen).unwrap();
            (next.canonical_hash() ^ salt).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        if is_random {
            *rng.pick(&legal).unwrap()
        } else {
            legal.into_iter().max_by_key(value).unwrap()
        }
    }
}

fn play(schedule: &Schedule, id: u64, styles: &[Style], rng: &mut Rng) -> GameResult {
    let players = Vec::from_iter(schedule.players_of(id));
    let mut moves = Reversi.parse_transcript(&schedule.opening_of(id).transcript).unwrap();
    let mut position = ReversiPosition::START;
    replay(&mut position, &moves).unwrap();
    while let Status::ToMove(seat) = position.status() {
        let salt = hash_of((schedule.plan.seed, players[seat]));
        let chosen = styles[players[seat]].choose(&position, salt, rng);
        replay(&mut position, &[chosen]).unwrap();
        moves.push(chosen);
    }
    let Status::Over { winner } = position.status() else { panic!("{position} is not over") };
    let name = |seat: usize| &schedule.plan.players[players[seat]].name;
    let result = json!({
        "id": id, "players": [name(0), name(1)], "transcript": Reversi.transcript(&moves),
        "score": position.score(), "winner": winner.map(name), "end": "finished",
    });
    serde_json::from_value(result).unwrap()
}

fn plan(players: usize, seed: u64, openings: &[String]) -> TournamentSpec {
    let sprt = Sprt { elo0: 0.0, elo1: 100.0, alpha: 0.05, beta: 0.05, model: EloModel::Logistic };
    TournamentSpec {
        seed,
        sprt: (players == 2).then_some(sprt),
        openings: openings.iter().map(|opening| opening.clone().into()).collect(),
        ..TournamentSpec::example(players, GAMES)
    }
}

fn tally<'a>(plan: &'a TournamentSpec, styles: &[Style]) -> Tally<'a> {
    let schedule = Schedule::of(plan);
    let mut rng = Rng::new(plan.seed, "moves");
    let mut tally = Tally::new(plan);
    let mut digests = MoveDigests::new(styles.len());
    for id in 0..schedule.total_games() {
        tally.add(&schedule, &play(&schedule, id, styles, &mut rng), &mut digests);
    }
    tally
}

/// Plays one match for each seed. Returns the number of matches in which the rating interval calls
/// a player stronger, and the number in which the SPRT does so for the first player.
fn verdicts(styles: [Style; 2], openings: impl Fn(u64) -> Vec<String>) -> [u64; 2] {
    let mut counts = [0; 2];
    for seed in 0..SEEDS {
        let plan = plan(2, seed, &openings(seed));
        let tally = tally(&plan, &styles);
        counts[0] +=
            u64::from(tally.pairs.pairing_results[0].lead(Confidence::PLAIN).excludes_zero());
        let verdict = tally.sprt_state.unwrap().outcome().verdict;
        counts[1] += u64::from(verdict == crate::sprt::Verdict::Accepted);
    }
    println!("{styles:?}, {} openings: {counts:?} of {SEEDS}", openings(0).len());
    counts
}

#[track_caller]
fn assert_seldom_errs(style: Style, openings: impl Fn(u64) -> Vec<String>) {
    let counts = verdicts([style; 2], openings);
    assert!(counts.iter().all(|&count| count <= SEEDS / 20), "{style:?}: {counts:?} of {SEEDS}");
}

/// Returns one opening, which has no moves.
fn start(_seed: u64) -> Vec<String> {
    vec![String::new()]
}

/// Returns the first 8 moves of each of the first `count` bundled openings.
fn bundled(count: usize) -> Vec<String> {
    let lines = Reversi.assets().openings.unwrap().lines().filter(|line| !line.starts_with('#'));
    lines.take(count).map(|line| line[..16].to_owned()).collect()
}

#[test]
fn equal_players_that_vary_only_late_seldom_get_a_verdict_from_one_opening() {
    for empties in [8, 24, 40, 49, 53] {
        assert_seldom_errs(Style::RandomFrom(empties), start);
    }
}

#[test]
fn equal_players_that_vary_now_and_then_seldom_get_a_verdict_from_one_opening() {
    assert_seldom_errs(Style::RandomOneIn(30), start);
}

#[test]
fn equal_players_seldom_get_a_verdict_from_a_few_openings() {
    for count in [5, 25] {
        assert_seldom_errs(Style::RandomFrom(8), |_| bundled(count));
    }
}

#[test]
fn mirrored_and_transposed_openings_count_as_one() {
    let openings = ["d3c3c4e3", "c4c3d3e3", "c4c3d3c5", "f5f6e6d6", "e6f6f5f4"].map(String::from);
    let plan = plan(2, 1, &openings);
    let tally = tally(&plan, &[Style::RandomFrom(8); 2]);
    assert!(tally.pairs.pairing_results[0].pairs.effective() < 1.01);
    assert!(tally.sprt_state.unwrap().outcome().effective_pairs < 1.01);
}

#[test]
fn openings_that_are_cut_from_one_of_the_players_games_seldom_give_a_verdict() {
    assert_seldom_errs(Style::RandomFrom(8), |seed| {
        let plan = plan(2, seed, &start(seed));
        let styles = [Style::RandomFrom(0); 2];
        let game = play(&Schedule::of(&plan), 0, &styles, &mut Rng::new(seed, "unused"));
        let cuts = 0..(game.transcript.len() / 2).min(40);
        cuts.map(|moves| game.transcript[..2 * moves].to_owned()).collect()
    });
}

#[test]
fn a_round_robin_of_equal_players_from_one_opening_seldom_rates_one_above_the_mean() {
    let errs = |&seed: &u64| {
        let plan = TournamentSpec { games: 40, ..plan(4, seed, &start(seed)) };
        let tally = tally(&plan, &[Style::RandomFrom(8); 4]);
        Ratings::fit(4, &tally.pairs.pairing_results, Confidence::PLAIN).rating(0).excludes_zero()
    };
    let errors = (0..SEEDS).filter(errs).count() as u64;
    assert!(errors <= SEEDS / 20, "{errors} of {SEEDS}");
}

#[test]
fn players_that_really_vary_are_told_apart_from_one_opening() {
    let counts = verdicts([Style::Corners, Style::RandomFrom(60)], start);
    assert!(counts.iter().all(|&count| count >= SEEDS * 19 / 20), "{counts:?} of {SEEDS}");
}

#[test]
fn pairs_from_distinct_openings_count_in_full() {
    let plan = TournamentSpec { games: 4000, sprt: None, ..plan(2, 1, &bundled(2000)) };
    assert_eq!(
        tally(&plan, &[Style::RandomFrom(0); 2]).pairs.pairing_results[0].pairs.effective(),
        2000.0
    );
}
