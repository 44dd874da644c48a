//! The positions of a probe.

use std::collections::HashSet;

use aireversi_games::{Game, Move, Position, Rng, replay};

use super::Probe;
use crate::kit::Kit;

/// Nearer to the start, there are too few positions for each to be new.
const FEWEST_MOVES: usize = 6;

/// A game that has not ended by then is cut.
const MOST_MOVES: usize = 60;
/// Steps of this size, around a circle, are spread evenly however many are taken.
const GOLDEN_STEP: f64 = 0.618_033_988_749_895;

/// Distinct positions without end, each from a careless game of its own, with the moves that lead to
/// it. Any first few cover all phases of the game.
pub fn sample(
    game: &'static dyn Game,
    seed: u64,
) -> impl Iterator<Item = (Vec<Move>, Box<dyn Position>)> {
    let (mut rng, mut seen) = (Rng::new(seed, "positions"), HashSet::new());
    let (first_phase, wander) = (rng.fraction(), Kit::of(game).wander);
    (0..).map(move |number| {
        let phase = (first_phase + number as f64 * GOLDEN_STEP).fract();
        let start = || game.start(Probe::game_seed(seed, number));
        loop {
            let (mut position, mut moves) = (start(), Vec::new());
            while moves.len() < MOST_MOVES
                && let Some(next) = wander(&*position, &mut rng)
            {
                replay(&mut *position, &[next]).expect("the move is legal");
                moves.push(next);
            }
            let Some(span) = moves.len().checked_sub(FEWEST_MOVES + 1) else { continue };
            moves.truncate(FEWEST_MOVES + (phase * (span + 1) as f64) as usize);
            let mut position = start();
            replay(&mut *position, &moves).expect("they were played just now");
            if seen.insert(position.to_string()) {
                return (moves, position);
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use aireversi_games::GAMES;

    use super::*;

    #[test]
    fn thirty_positions_cover_every_phase_and_each_has_a_move() {
        for seed in 0..50 {
            let mut by_phase = [0; 3];
            for (moves, position) in sample(GAMES[0], seed).take(30) {
                assert!(!position.legal_moves().is_empty());
                by_phase[(moves.len() - FEWEST_MOVES) / 18] += 1;
            }
            assert!(by_phase.iter().all(|count| (8..=12).contains(count)), "{by_phase:?}");
        }
    }
}
