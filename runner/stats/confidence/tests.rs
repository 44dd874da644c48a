//! Checks by simulation that looking at a run's results many times seldom gives a false verdict. A
//! run "errs" if it calls one of two equal players stronger.

use aireversi_games::Rng;

use super::*;
use crate::stats::{Mean, PairId, Paired, PairingResults, Pairs};

const SEEDS: u64 = 2000;

/// Returns the looks at a run that has finished after this many extensions and rounds.
fn at_end(extensions: usize, rounds: usize) -> InterimLooks {
    InterimLooks { extensions, rounds: rounds as f64, is_finished: true }
}

/// Plays a match in which the first player wins each game with the probability `score`. For each of
/// the `looks`, `pairs_per_step` more pairs of games are played. Returns whether a player is called
/// stronger at any look.
fn has_verdict(
    rng: &mut Rng,
    score: f64,
    pairs_per_step: usize,
    looks: impl Iterator<Item = InterimLooks>,
) -> bool {
    let mut pairing = PairingResults { players: [0, 1], results: [0; 3], pairs: Pairs::new(1) };
    for looks in looks {
        for _ in 0..pairs_per_step {
            let wins = (0..2).filter(|_| rng.fraction() < score).count();
            pairing.results[0] += wins as u64;
            pairing.results[2] += 2 - wins as u64;
            pairing.pairs.add(2 * wins, PairId::of([pairing.pairs.count(), 0]));
        }
        if pairing.lead(looks.for_verdicts()).excludes_zero() {
            return true;
        }
    }
    false
}

#[test]
fn a_match_of_equal_players_that_is_extended_again_and_again_seldom_gets_a_verdict() {
    let count = |looks: fn(usize) -> InterimLooks| {
        let errs =
            |&seed: &u64| has_verdict(&mut Rng::new(seed, "extend"), 0.5, 20, (0..25).map(looks));
        (0..SEEDS).filter(errs).count()
    };
    let plain = count(|_| InterimLooks::ONE);
    let widened = count(|step| at_end(step, 20 * (step + 1)));
    println!("of {SEEDS} matches, {plain} err with plain intervals and {widened} with wider ones");
    assert!(plain > 300 && widened <= 100, "{plain} and {widened} of {SEEDS}");
}

#[test]
fn a_match_of_equal_players_that_is_stopped_again_and_again_seldom_gets_a_verdict() {
    let looks = |step: usize| InterimLooks { is_finished: step == 50, ..at_end(0, 2 * step) };
    let errs = |&seed: &u64| has_verdict(&mut Rng::new(seed, "stop"), 0.5, 2, (1..=50).map(looks));
    let errors = (0..SEEDS / 2).filter(errs).count();
    println!("{errors} of {} matches err", SEEDS / 2);
    assert!(errors <= 50, "{errors}");
}

#[test]
fn extending_finds_a_real_lead() {
    let looks = |step| at_end(step, 20 * (step + 1));
    let finds =
        |&seed: &u64| has_verdict(&mut Rng::new(seed, "lead"), 0.64, 20, (0..10).map(looks));
    let found = (0..200).filter(finds).count();
    println!("a lead of 100 Elo is found in {found} of 200 matches");
    assert!(found >= 190, "{found}");
}

/// The first look is the one at the run's first planned end, and should err in 5% of the runs. This
/// test uses normally distributed values. They are the worst case, because the plain 95% interval
/// of their mean misses the true value exactly 5% of the time.
#[test]
fn all_later_looks_together_add_at_most_one_percent() {
    const RUNS: usize = 20_000;
    let mut rng = Rng::new(1, "normal");
    let normal = Normal::standard();
    // The run starts with 100 rounds and is doubled six times. It is seen after every 20 rounds.
    let looks = (1..=320).map(|step: usize| InterimLooks {
        extensions: step.div_ceil(5).next_power_of_two().ilog2() as usize,
        rounds: 20.0 * step as f64,
        is_finished: step.is_multiple_of(5) && (step / 5).is_power_of_two(),
    });
    let levels = Vec::from_iter(looks.map(InterimLooks::for_verdicts));
    let mut first_errors = 0;
    let mut added_errors = 0;
    for _ in 0..RUNS {
        let mut sum = 0.0;
        let misses = Vec::from_iter(levels.iter().zip(1..).filter_map(|(level, steps)| {
            sum += normal.inverse_cdf(rng.fraction());
            (sum.abs() > level.z * f64::from(steps).sqrt()).then_some(*level)
        }));
        if misses.contains(&Confidence::PLAIN) {
            first_errors += 1;
        } else if !misses.is_empty() {
            added_errors += 1;
        }
    }
    println!("of {RUNS} runs, {first_errors} err at the first end and {added_errors} elsewhere");
    assert!((900..1100).contains(&first_errors) && (1..=200).contains(&added_errors));
}

#[test]
fn a_probe_of_equal_players_that_is_extended_again_and_again_seldom_gets_a_verdict() {
    let errs = |&seed: &u64| {
        let mut rng = Rng::new(seed, "probe");
        let mut differences = Vec::new();
        (0..12).any(|step| {
            differences.extend((0..30).map(|_| rng.below(2) as f64 - rng.below(2) as f64));
            let confidence = at_end(step, differences.len()).for_verdicts();
            let found = Paired::of(&differences, 1, confidence).difference();
            found.low > 0.0 || found.high < 0.0
        })
    };
    let errors = (0..SEEDS).filter(errs).count();
    println!("{errors} of {SEEDS} probes err");
    assert!(errors <= 100, "{errors}");
}

#[test]
fn any_looks_give_finite_intervals_that_contain_the_plain_one() {
    for count in [2, 3, 10, 1000, 100_000] {
        let values = Vec::from_iter((0..count).map(|index| f64::from(index % 2) / 2.0));
        let plain = Mean::of(&values, Confidence::PLAIN).unwrap();
        for extensions in [1, 2, 30, 100_000] {
            for rounds in [0, 1, 10, 100_000_000] {
                for is_finished in [false, true] {
                    let level =
                        InterimLooks { is_finished, ..at_end(extensions, rounds) }.for_intervals();
                    let wide = Mean::of(&values, level).unwrap();
                    assert!(wide.high.is_finite() && wide.high > plain.high, "{count} {level:?}");
                    let paired = Paired::of(&values, 5000, level).difference();
                    assert!(paired.high > plain.high.min(0.99), "{count} {level:?}");
                }
            }
        }
    }
}
