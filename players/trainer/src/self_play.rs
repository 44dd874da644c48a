//! Games of the engine against itself, which supply the positions to learn from.

use std::sync::Arc;

use aireversi_engine::Engine;
use aireversi_engine::evaluation::{STAGES, Weights, stage};
use aireversi_games::Rng;
use aireversi_games::reversi::{Board, squares};
use rayon::prelude::*;

const GAMES_PER_BATCH: u64 = 1000;

/// Searches evaluate nothing closer to the end than this.
const FEWEST_EMPTIES: u32 = 5;

/// Neighbouring positions of a game are much alike, so early on only this share is worth a label.
const SHARE_KEPT: f64 = 0.5;

/// Searches meet the positions after bad moves too, so some games have them. One of these
/// shares of a game's moves is random.
const NOISES: [f64; 4] = [0.0, 0.01, 0.03, 0.1];

struct Game {
    board: Board,
    /// It opens with random moves, down to this many empty squares.
    random_until: u32,
    noise: f64,
}

/// Positions by stage, each with a move.
pub fn positions(weights: &Arc<Weights>, round: u64, games: u64, depth: u32) -> Vec<Vec<Board>> {
    // The games of a batch advance together, so that one stage's weights stay in the cache.
    let batch = |engine: &mut Engine, batch: u64| {
        let (mut rng, mut kept) = (Rng::new(round, &format!("batch {batch}")), Vec::new());
        let mut games: Vec<_> = (0..GAMES_PER_BATCH).map(|_| Game::new(&mut rng)).collect();
        for _ in FEWEST_EMPTIES..=60 {
            games.retain_mut(Game::goes_on);
            for game in &mut games {
                let is_late = game.board.empty().count_ones() <= crate::LATE_FROM;
                kept.extend((is_late || rng.fraction() < SHARE_KEPT).then_some(game.board));
                game.advance(engine, depth, &mut rng);
            }
        }
        kept
    };
    let batches = (0..games.div_ceil(GAMES_PER_BATCH)).into_par_iter();
    let batches: Vec<_> =
        batches.map_init(|| Engine::with_weights(weights.clone()), batch).collect();
    let mut positions = vec![Vec::new(); STAGES];
    batches
        .into_iter()
        .flatten()
        .for_each(|board| positions[stage(board.empty().count_ones())].push(board));
    positions
}

impl Game {
    fn new(rng: &mut Rng) -> Self {
        Self {
            board: Board::START,
            random_until: 56 - rng.below(9) as u32,
            noise: NOISES[rng.below(NOISES.len())],
        }
    }

    /// Passes if it must.
    fn goes_on(&mut self) -> bool {
        if self.board.moves() == 0 {
            self.board = self.board.passed();
        }
        self.board.moves() != 0
    }

    fn advance(&mut self, engine: &mut Engine, depth: u32, rng: &mut Rng) {
        let chosen = match self.board.empty().count_ones() > self.random_until
            || rng.fraction() < self.noise
        {
            true => rng.pick(&Vec::from_iter(squares(self.board.moves()))).copied(),
            false => engine.minimax(self.board, depth).best,
        };
        self.board = self.board.play_unchecked(chosen.expect("there is a move"));
    }
}
