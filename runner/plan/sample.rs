//! Samples the positions of a probe, a run that asks each player about the same fixed positions
//! instead of playing games.

use std::collections::HashSet;

use aireversi_games::{Game, Move, Position, Rng, replay};

use super::ProbeSpec;
use crate::evaluators::evaluator;

pub const DEFAULT_PROBE_SEED: u64 = 1;
pub const DEFAULT_PROBE_POSITIONS: usize = 100;

/// A game that has not ended after this many moves is cut short.
const MAX_MOVES: usize = 60;

/// The fractional part of the golden ratio. Its multiples modulo 1 are spread evenly, however many
/// are taken.
const GOLDEN_STEP: f64 = 0.618_033_988_749_895;

/// Each position is taken at a wanted phase of its game, from 0 (the start) to 1 (the end). If this
/// many games give no new position at that phase, random phases are tried instead.
const MAX_TRIES_IN_PHASE: usize = 100;

/// After this many games without a new position, the game is assumed to have no more positions.
const MAX_TRIES: usize = 500_000;

/// Returns distinct positions, each with the moves that lead to it. Each comes from a separate
/// rollout, a game that is played only for this purpose. Even a short prefix of the sequence covers
/// all phases of the game. The sequence ends only when the game has no more positions.
pub fn sample(
    game: &'static dyn Game,
    seed: u64,
) -> impl Iterator<Item = (Vec<Move>, Box<dyn Position>)> {
    let mut rng = Rng::new(seed, "positions");
    let mut seen = HashSet::new();
    let first_phase = rng.fraction();
    let min_moves = game.info().min_probe_moves;
    (0..game.info().position_count.unwrap_or(usize::MAX)).map_while(move |number| {
        let start = || game.start(ProbeSpec::game_seed(seed, number));
        let own_phase = (first_phase + number as f64 * GOLDEN_STEP).fract();
        (0..MAX_TRIES).find_map(|tries| {
            let phase = if tries < MAX_TRIES_IN_PHASE { own_phase } else { rng.fraction() };
            let mut moves = rollout(game, &mut *start(), &mut rng);
            // The game is cut to a length from `min_moves` to `moves.len() - 1`, so that the
            // position still has a legal move. `lengths` is the number of those lengths.
            let lengths = moves.len().checked_sub(min_moves).filter(|&count| count > 0)?;
            moves.truncate(min_moves + (phase * lengths as f64) as usize);
            let mut position = start();
            replay(&mut *position, &moves).expect("they were played just now");
            seen.insert(position.to_string()).then_some((moves, position))
        })
    })
}

fn rollout(game: &dyn Game, position: &mut dyn Position, rng: &mut Rng) -> Vec<Move> {
    let rollout_move = evaluator(game).rollout_move;
    let mut moves = Vec::new();
    while moves.len() < MAX_MOVES
        && let Some(next) = rollout_move(position, rng)
    {
        replay(position, &[next]).expect("the move is legal");
        moves.push(next);
    }
    moves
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
                // Reversi's opening, middle game and endgame are taken to last 18 moves each.
                by_phase[(moves.len() - GAMES[0].info().min_probe_moves) / 18] += 1;
            }
            assert!(by_phase.iter().all(|count| (8..=12).contains(count)), "{by_phase:?}");
        }
    }

    #[test]
    fn a_small_game_gives_each_of_its_positions_and_then_ends() {
        for &game in GAMES.iter().filter(|game| game.info().position_count.is_some()) {
            assert_eq!(Some(sample(game, 1).count()), game.info().position_count);
        }
    }
}
