//! Plays games between players of mixed strength, and takes a dataset's positions from them. The
//! result depends only on the seed, and not on the number of threads.

use std::collections::HashSet;

use aireversi_games::{Game, GradeFn, Position, Rng, Status, hash_of, replay};
use rayon::prelude::*;

use super::{DatasetWriter, Example, Split};
use crate::diagnostic::Diagnostic;
use crate::evaluators::evaluator;
use crate::plan::{HeldOutSet, canonical_board};

/// Each side of each game picks one of these temperatures, and then chooses its moves with a
/// probability that is proportional to `exp(score / temperature)`. They are multiples of the loss of
/// a random move in the position, so that they suit every game. The last one plays at random.
const TEMPERATURES: [f64; 6] = [0.05, 0.1, 0.2, 0.4, 1.0, f64::INFINITY];

/// A game that has not ended after this many moves is cut short.
const MAX_MOVES: usize = 100;

/// The most positions that one game gives to the training split. It gives only one to the test
/// split, because the intervals of a probe assume that its positions are independent.
const TRAINING_POSITIONS_PER_GAME: usize = 8;

/// This many games are played in parallel before their positions are graded and written.
const MAX_GAMES_PER_ROUND: usize = 128;

/// After this many games without a new position, the game is assumed to have no more.
const MAX_FRUITLESS_GAMES: u64 = 2000;

/// One board in this many is reserved for test splits. Which ones are depends on the board alone, so
/// that the test split of one dataset is not in the training split of any other.
const BOARDS_PER_TEST_BOARD: usize = 5;

/// The games of the test split have lower numbers than this.
const FIRST_TRAINING_GAME: u64 = 1_000_000;

/// The number of positions in each split.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub train: usize,
    pub test: usize,
}

/// Writes both splits. No board of the test split or of the default probe is in another row, in any
/// symmetry, and no position is in the training split twice.
pub fn generate(
    game: &'static dyn Game,
    seed: u64,
    sizes: Sizes,
    writer: &mut DatasetWriter,
) -> anyhow::Result<()> {
    let held_out = HeldOutSet::of(game);
    let is_for_testing = |board: &str| Rng::new(0, board).below(BOARDS_PER_TEST_BOARD) == 0;
    let mut seen = HashSet::new();
    let mut source = Source { game, seed, next_game: 0, writer };
    source.fill(Split::Test, sizes.test, 1, |position| {
        let board = canonical_board(game, position);
        is_for_testing(&board) && !held_out.contains(position) && seen.insert(hash_of(board))
    })?;
    source.next_game = source.next_game.max(FIRST_TRAINING_GAME);
    source.fill(Split::Train, sizes.train, TRAINING_POSITIONS_PER_GAME, |position| {
        !is_for_testing(&canonical_board(game, position))
            && !held_out.contains(position)
            && seen.insert(hash_of(position.to_string()))
    })
}

struct Source<'a, 'w> {
    game: &'static dyn Game,
    seed: u64,
    /// The number of the first game that has not been played.
    next_game: u64,
    writer: &'a mut DatasetWriter<'w>,
}

impl Source<'_, '_> {
    /// Writes `count` positions that `accept` agrees to, with at most `per_game` from each game.
    fn fill(
        &mut self,
        split: Split,
        count: usize,
        per_game: usize,
        mut accept: impl FnMut(&dyn Position) -> bool,
    ) -> anyhow::Result<()> {
        let Self { game, seed, .. } = *self;
        let evaluator = evaluator(game);
        let mut remaining = count;
        let mut last_fruitful = self.next_game;
        while remaining > 0 {
            let first = self.next_game;
            if first > last_fruitful + MAX_FRUITLESS_GAMES {
                let found = count - remaining;
                let option = if split == Split::Test { "--test-positions" } else { "--positions" };
                let cause = format!(
                    "{} has only {found} positions for the split `{}`",
                    game.name(),
                    split.name()
                );
                return Err(Diagnostic::new(cause).fix(format!("lower {option}")).into());
            }
            self.next_game += remaining.div_ceil(per_game).min(MAX_GAMES_PER_ROUND) as u64;
            let games = (first..self.next_game).into_par_iter();
            let games = games.map_init(evaluator.new_quick_grader, |grader, number| {
                (number, play(game, Rng::new(seed, &format!("dataset game {number}")), grader))
            });
            let mut chosen = Vec::new();
            for (number, positions) in games.collect::<Vec<_>>() {
                let accepted = positions.into_iter().filter(|position| accept(&**position));
                for position in accepted.take(per_game.min(remaining)) {
                    chosen.push((number, position));
                    remaining -= 1;
                    last_fruitful = number;
                }
            }
            let examples = chosen.into_par_iter().map_init(
                evaluator.new_grader,
                |grader, (game_number, position)| {
                    let grade =
                        grader(&position.to_string()).expect("the position has a legal move");
                    Example { position, game_number, grade }
                },
            );
            self.writer.add(split, &examples.collect::<Vec<_>>())?;
        }
        Ok(())
    }
}

/// Plays one game, and returns the positions that had more than one legal move, in a random order.
fn play(game: &dyn Game, mut rng: Rng, grader: &mut GradeFn) -> Vec<Box<dyn Position>> {
    let temperatures =
        Vec::from_iter(game.sides().iter().map(|_| TEMPERATURES[rng.below(TEMPERATURES.len())]));
    let mut position = game.start(rng.next_u64());
    let mut positions = Vec::new();
    for _ in 0..MAX_MOVES {
        let Status::ToMove(seat) = position.status() else { break };
        let legal = position.legal_moves();
        let mut next = legal[0];
        if legal.len() > 1 {
            let grade = grader(&position.to_string()).expect("the position has a legal move");
            // The minimum avoids dividing 0 by 0 when all moves are equally good.
            let temperature = temperatures[seat] * grade.random_loss().max(f64::EPSILON);
            let picked =
                rng.pick_by_logit(legal, |it| -grade.loss(it.name()).unwrap_or(0.0) / temperature);
            next = picked.expect("there are legal moves");
            positions.push(dyn_clone::clone_box(&*position));
        }
        replay(&mut *position, &[next]).expect("the move is legal");
    }
    rng.shuffle(&mut positions);
    positions
}
