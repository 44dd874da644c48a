//! Tests the ratings and their intervals. An interval "covers" if it contains the true value.
//!
//! A pair is one opening played twice, with the colours swapped. A pentanomial holds the numbers of
//! pairs in which the first player scored 0, ½, 1, 1½ and 2 points. A sweep is winning every game.

use aireversi_games::{Rng, hash_of};

use super::*;
use crate::stats::PairId;

const PLAIN: Confidence = Confidence::PLAIN;

/// Builds the results of a pairing (two players that meet) in which all pairs of games are
/// distinct.
fn pairing(players: [usize; 2], pentanomial: [u64; 5]) -> PairingResults {
    with_ids(players, pentanomial, |number| PairId::of([number, hash_of(players)]))
}

fn with_ids(
    players: [usize; 2],
    pentanomial: [u64; 5],
    id: impl Fn(u64) -> PairId,
) -> PairingResults {
    let mut pairs = Pairs::new(1);
    for (half_points, &count) in pentanomial.iter().enumerate() {
        (0..count).for_each(|_| pairs.add(half_points, id(pairs.count())));
    }
    let [none, half, one, most, both] = pentanomial;
    PairingResults {
        players,
        results: [one + most + 2 * both, half + most, one + half + 2 * none],
        pairs,
    }
}

fn expected_score(elo: f64) -> f64 {
    1.0 / (1.0 + 10f64.powf(-elo / 400.0))
}

fn covers(estimate: Estimate, truth: f64) -> bool {
    estimate.elo_low.is_none_or(|low| low <= truth)
        && estimate.elo_high.is_none_or(|high| truth <= high)
}

/// Returns the probabilities of a pair's five results. `draws` is the probability of a draw in an
/// even game. `bias` is the advantage in Elo that an opening gives one colour. `echo` is the
/// probability that the second game repeats the result of the first.
fn pair_chances(elo: f64, draws: f64, bias: f64, echo: f64) -> [f64; 5] {
    let game = |elo| {
        let score = expected_score(elo);
        let drawn = draws * 2.0 * score.min(1.0 - score);
        [1.0 - score - drawn / 2.0, drawn, score - drawn / 2.0]
    };
    let mut chances = [0.0; 5];
    for (a, first) in game(elo + bias).into_iter().enumerate() {
        chances[2 * a] += echo * first;
        for (b, second) in game(elo - bias).into_iter().enumerate() {
            chances[a + b] += (1.0 - echo) * first * second;
        }
    }
    chances
}

fn true_elo(chances: [f64; 5]) -> f64 {
    let score: f64 =
        chances.iter().zip(0..).map(|(chance, points)| chance * f64::from(points) / 4.0).sum();
    ELO_PER_LOG_ODDS * (score / (1.0 - score)).ln()
}

fn sample(rng: &mut Rng, chances: [f64; 5], pairs: u64) -> [u64; 5] {
    let mut counts = [0; 5];
    for _ in 0..pairs {
        let mut left = rng.fraction();
        let beyond = |chance: &f64| {
            left -= chance;
            left < 0.0
        };
        counts[chances.iter().position(beyond).unwrap_or(4)] += 1;
    }
    counts
}

/// Returns every pentanomial that this many pairs can have.
fn all_outcomes(pairs: u64) -> Vec<[u64; 5]> {
    let digits = |code: u64| {
        std::array::from_fn::<_, 4, _>(|at| code / (pairs + 1).pow(at as u32) % (pairs + 1))
    };
    let completed = |[a, b, c, d]: [u64; 4]| Some([a, b, c, d, pairs.checked_sub(a + b + c + d)?]);
    (0..(pairs + 1).pow(4)).map(digits).filter_map(completed).collect()
}

fn probability(outcome: [u64; 5], chances: [f64; 5]) -> f64 {
    let factorial = |n: u64| (1..=n).map(|k| k as f64).product::<f64>();
    let terms = outcome
        .iter()
        .zip(chances)
        .map(|(&count, chance)| chance.powi(count as i32) / factorial(count));
    factorial(outcome.iter().sum()) * terms.product::<f64>()
}

/// The coverage is computed exactly, by summing over every possible result of the pairs.
#[test]
fn intervals_cover_95_percent_from_six_pairs_on() {
    for pairs in (6..=20).chain([25, 30]) {
        let estimates: Vec<_> = all_outcomes(pairs)
            .into_iter()
            .map(|outcome| (outcome, pairing([0, 1], outcome).lead(PLAIN)))
            .collect();
        let mut least = 1.0f64;
        for (draws, bias, echo) in [
            (0.0, 0.0, 0.0),
            (0.05, 0.0, 0.0),
            (0.5, 0.0, 0.0),
            (0.05, 300.0, 0.0),
            (0.05, 0.0, 0.5),
            (0.0, 0.0, 1.0),
        ] {
            for elo in (0..=800).step_by(10) {
                let chances = pair_chances(f64::from(elo), draws, bias, echo);
                let covering =
                    estimates.iter().filter(|(_, estimate)| covers(*estimate, true_elo(chances)));
                least =
                    least.min(covering.map(|(outcome, _)| probability(*outcome, chances)).sum());
            }
        }
        println!("{pairs} pairs: at least {least:.4}");
        assert!(least >= 0.95, "{pairs} pairs cover only {least}");
    }
}

#[test]
fn intervals_of_many_pairs_are_no_wider_than_they_must_be() {
    let mut rng = Rng::new(1, "many pairs");
    for (pairs, most) in [(50, 0.985), (1000, 0.965)] {
        let chances = pair_chances(60.0, 0.05, 100.0, 0.0);
        let trials =
            (0..4000).map(|_| pairing([0, 1], sample(&mut rng, chances, pairs)).lead(PLAIN));
        let coverage =
            trials.filter(|&estimate| covers(estimate, true_elo(chances))).count() as f64 / 4000.0;
        println!("{pairs} pairs: {coverage:.4}");
        assert!((0.943..most).contains(&coverage), "{pairs} pairs cover {coverage}");
    }
}

#[test]
fn a_round_robin_covers_every_players_rating() {
    let mut rng = Rng::new(1, "round robin");
    for spacing in [0.0, 100.0, 300.0, 600.0] {
        let truth = [2.0, 1.0, 0.0, -1.0, -2.0].map(|steps| steps * spacing);
        let mut covered = [0; 5];
        for _ in 0..600 {
            let pairings = (0..5).flat_map(|a| (a + 1..5).map(move |b| [a, b]));
            let play = |[a, b]: [usize; 2]| {
                pairing(
                    [a, b],
                    sample(&mut rng, pair_chances(truth[a] - truth[b], 0.05, 0.0, 0.0), 6),
                )
            };
            let ratings = Ratings::fit(5, &pairings.map(play).collect::<Vec<_>>(), PLAIN);
            (0..5).for_each(|player| {
                covered[player] += u32::from(covers(ratings.rating(player), truth[player]))
            });
        }
        println!("{spacing} Elo apart: {covered:?} of 600");
        assert!(covered.iter().all(|&count| count >= 570), "{spacing} apart: {covered:?} of 600");
    }
}

#[test]
fn a_clean_sweep_has_a_finite_rating_and_one_bound() {
    let lead = pairing([0, 1], [0, 0, 0, 0, 6]).lead(PLAIN);
    // The fit adds one virtual draw to the 12 wins, so the odds are 12.5 to 0.5.
    assert!((lead.elo.unwrap() - 400.0 * 25f64.log10()).abs() < 1e-5);
    // At the exact lower bound, winning all six pairs has a probability of 2.5%.
    assert!((expected_score(lead.elo_low.unwrap()) - 0.025f64.powf(1.0 / 6.0)).abs() < 0.005);
    assert!(lead.elo_high.is_none());
}

#[test]
fn repeats_do_not_narrow_an_interval() {
    let played = |times| {
        let mut pairing = pairing([0, 1], [0; 5]);
        for (identity, half_points) in (0..times).flat_map(|_| (0..).zip([4, 4, 2, 2, 2, 0])) {
            pairing.pairs.add(half_points, PairId::of([identity, 0]));
        }
        pairing.results = [7 * times, 0, 5 * times];
        pairing.lead(PLAIN)
    };
    let once = played(1);
    let often = played(500);
    assert!((once.elo_low.unwrap() - often.elo_low.unwrap()).abs() < 0.01, "{once:?} {often:?}");
    assert!((once.elo_high.unwrap() - often.elo_high.unwrap()).abs() < 0.01, "{once:?} {often:?}");
}

/// Players 0 and 1 each meet some copies of a third player. Each copy plays the same games. In half
/// of the pairings the copy is listed first, which must make no difference.
#[test]
fn copies_of_a_player_neither_narrow_nor_widen_an_interval() {
    let leads = |copies: usize| {
        let mut pairing_results = Vec::new();
        for copy in 2..2 + copies {
            for (player, mut pentanomial) in
                [[3, 0, 9, 1, 17], [9, 2, 12, 0, 7]].into_iter().enumerate()
            {
                let games = |number| [number, hash_of(player)];
                pairing_results.push(if copy % 2 == 0 {
                    with_ids([player, copy], pentanomial, |number| PairId::of(games(number)))
                } else {
                    pentanomial.reverse();
                    with_ids([copy, player], pentanomial, |number| {
                        let [first, second] = games(29 - number);
                        PairId::of([second, first])
                    })
                });
            }
        }
        let ratings = Ratings::fit(2 + copies, &pairing_results, PLAIN);
        [ratings.lead(0, 1), ratings.lead(0, 2)]
    };
    for copies in [2, 5] {
        for (one, several) in leads(1).into_iter().zip(leads(copies)) {
            let width = |it: Estimate| it.elo_high.unwrap() - it.elo_low.unwrap();
            // The fit allows for copies by correcting only the variance, so the width of a skewed
            // interval still changes a little.
            assert!((width(several) / width(one) - 1.0).abs() < 0.05, "{one:?} {several:?}");
        }
    }
}

/// The ratings maximise the likelihood exactly if each player's expected score equals its actual
/// score. Both scores include the one virtual draw that the fit adds to each pairing.
#[test]
fn an_uneven_schedule_gets_one_joint_fit() {
    let pairing_results = [
        pairing([0, 1], [1, 0, 3, 1, 5]),
        pairing([0, 2], [40, 3, 50, 2, 5]),
        pairing([0, 3], [0, 0, 0, 0, 1]),
        pairing([2, 1], [2, 0, 1, 0, 0]),
    ];
    let ratings = Ratings::fit(5, &pairing_results, PLAIN);
    let elo = [0, 1, 2, 3].map(|player| ratings.rating(player).elo.unwrap());
    let mut surplus = [0.0; 4];
    for pairing @ PairingResults { players: [a, b], results: [wins, draws, _], .. } in
        &pairing_results
    {
        let scored = *wins as f64 + (*draws + 1) as f64 / 2.0;
        let above_expectation =
            scored - (pairing.games() + 1) as f64 * expected_score(elo[*a] - elo[*b]);
        surplus[*a] += above_expectation;
        surplus[*b] -= above_expectation;
    }
    assert!(surplus.iter().all(|points| points.abs() < 1e-5), "{surplus:?}");
    assert!(elo.iter().sum::<f64>().abs() < 1e-5);
    assert!(ratings.rating(4).elo.is_none());
}

#[test]
fn a_sweep_by_one_player_leaves_both_bounds_on_the_lead_between_the_others() {
    let pairing_results = [
        pairing([0, 1], [0, 0, 0, 0, 6]),
        pairing([0, 2], [0, 0, 0, 0, 6]),
        pairing([1, 2], [1, 0, 2, 0, 3]),
    ];
    let ratings = Ratings::fit(3, &pairing_results, PLAIN);
    let bounds = |estimate: Estimate| (estimate.elo_low.is_some(), estimate.elo_high.is_some());
    assert_eq!(
        [0, 1, 2].map(|player| bounds(ratings.rating(player))),
        [(true, false), (false, true), (false, true)]
    );
    assert_eq!(bounds(ratings.lead(1, 2)), (true, true));
}

#[test]
fn a_rating_against_rated_opponents_is_unbiased_and_its_interval_covers() {
    const RUNS: usize = 400;
    // A strong player meets weak opponents once each, before its level is found.
    let opponents = [300.0, 600.0, 900.0, 1200.0, 1450.0, 1600.0];
    let pairs = [1, 1, 1, 1, 48, 48];
    let truth = 1500.0;
    let mut rng = Rng::new(1, "games");
    let estimates = [(); RUNS].map(|()| {
        let pairings = Vec::from_iter((0..opponents.len()).map(|index| {
            let mut wins =
                || usize::from(rng.fraction() < expected_score(truth - opponents[index]));
            let mut pentanomial = [0; 5];
            (0..pairs[index]).for_each(|_| pentanomial[2 * (wins() + wins())] += 1);
            pairing([0, index + 1], pentanomial)
        }));
        Ratings::against_rated(&pairings, &opponents)
    });
    let bias = estimates.iter().map(|it| it.elo.unwrap() - truth).sum::<f64>() / RUNS as f64;
    let covered = estimates.iter().filter(|&&it| covers(it, truth)).count();
    assert!(bias.abs() < 4.0 && covered * 100 >= 95 * RUNS, "{bias}, {covered}");
}

#[test]
fn single_games_give_the_interval_of_as_many_coin_tosses() {
    let mut singles = PairingResults { players: [0, 1], results: [7, 0, 3], pairs: Pairs::new(1) };
    (0..10).for_each(|game| singles.pairs.add_single(if game < 7 { 2 } else { 0 }));
    let of_singles = singles.lead(PLAIN);
    // Pairs that end 2-0 or 0-2 are coin tosses too.
    let of_pairs = pairing([0, 1], [3, 0, 0, 0, 7]).lead(PLAIN);
    assert_eq!((of_singles.elo_low, of_singles.elo_high), (of_pairs.elo_low, of_pairs.elo_high));
}
