//! Lets the engine play against itself, and labels each position with the score of every legal
//! move. The output depends only on the options, and not on the number of threads.

use std::io::{self, Write};
use std::ops::RangeInclusive;

use aireversi_engine::{Budget, Engine, ScoredSquare, sample_move};
use aireversi_games::reversi::{Board, Reversi, ReversiPosition};
use aireversi_games::{Position, Rng, Status};
use aireversi_tour::toolkit::HeldOutSet;
use rayon::prelude::*;
use zerocopy::{Immutable, IntoBytes};

use crate::cells::cell_flags;

/// This many games are played in parallel, and then written in order.
const GAMES_PER_ROUND: u64 = 1024;

/// Scores are stored in units of 1/256 disc, so a lead of 1.5 discs is stored as 384.
const SCORE_STEPS_PER_DISC: f64 = 256.0;

/// Each game opens with up to this many random moves, which are not labelled. Otherwise the same
/// few opening positions would fill a tenth of the data.
const MAX_RANDOM_OPENING_MOVES: usize = 9;

/// Each side of each game picks one of these temperatures, in discs. It then chooses its moves with
/// a probability that is proportional to `exp(score / temperature)`. The low temperatures give
/// close games, like those of a match. The high ones give the odd positions that arise from weak or
/// random play.
const TEMPERATURES: [f64; 12] = [0.3, 0.3, 0.5, 0.5, 0.5, 1.0, 1.0, 1.0, 1.5, 2.0, 4.0, 100.0];

/// The temperature of the side that leads rises by this much for each disc of its lead. Its mistakes
/// keep the game close, and only in a close game does a better move change the result.
const TEMPERATURE_PER_DISC: f64 = 0.25;

/// The model makes its worst mistakes with this many empty squares, so every such position is
/// labelled.
const LATE_GAME_EMPTIES: RangeInclusive<u32> = 5..=28;

/// The search depth that chooses the move in a position that is not labelled.
const UNLABELLED_DEPTH: u32 = 2;

#[derive(clap::Args)]
pub struct Options {
    /// The number of positions
    #[arg(long)]
    count: usize,
    /// The seed of the games
    #[arg(long)]
    seed: u64,
    /// How many moves the engine looks ahead
    #[arg(long)]
    depth: u32,
    /// Score the moves exactly when at most this many squares are empty
    #[arg(long)]
    exact_from: u32,
    /// The share of the positions outside the late game that are labelled
    #[arg(long)]
    other_share: f64,
}

/// One labelled position. `positions.py` reads this layout.
#[derive(IntoBytes, Immutable)]
#[repr(C)]
struct Record {
    /// The score of each legal move for the side to move, and 0 for the other squares.
    scores: [i16; 64],
    /// The result of [`cell_flags`].
    cells: [u8; 64],
    /// The side to move: 0 for Black and 1 for White.
    side: u16,
}

/// Writes `options.count` records. The positions on which the `probe` command tests models by
/// default are held out, so that the model is not trained on its test.
pub fn write(options: &Options, out: &mut (impl Write + Send)) -> io::Result<()> {
    let held_out = HeldOutSet::of(&Reversi);
    let mut remaining = options.count;
    let mut first_game = 0;
    let mut unwritten: Vec<Record> = Vec::new();
    while remaining > 0 {
        // A game usually gives more than 32 records, so fewer games are played near the end.
        let games = GAMES_PER_ROUND.min(remaining.div_ceil(32) as u64);
        let play = |engine: &mut Engine, game| play_game(engine, options, game, &held_out);
        let round = (first_game..first_game + games).into_par_iter();
        // The previous round is written while this one is played, so that the cores do not wait for
        // the program that reads the output.
        let (written, records) = rayon::join(
            || out.write_all(unwritten.as_bytes()),
            || round.map_init(Engine::default, play).flatten_iter().collect(),
        );
        written?;
        unwritten = records;
        unwritten.truncate(remaining);
        remaining -= unwritten.len();
        first_game += games;
    }
    out.write_all(unwritten.as_bytes())?;
    out.flush()
}

fn play_game(
    engine: &mut Engine,
    options: &Options,
    game: u64,
    held_out: &HeldOutSet,
) -> Vec<Record> {
    let mut rng = Rng::new(options.seed, &format!("training game {game}"));
    let temperatures = [(); 2].map(|()| TEMPERATURES[rng.below(TEMPERATURES.len())]);
    let mut random_moves = 0..rng.below(MAX_RANDOM_OPENING_MOVES + 1);
    let mut position = ReversiPosition::START;
    let mut records = Vec::new();
    loop {
        let side = match position.status() {
            Status::ToMove(side) => side,
            Status::MustPass(_) => {
                position.pass();
                continue;
            }
            Status::Over { .. } => return records,
        };
        let board = position.board();
        let next = if random_moves.next().is_some() {
            *rng.pick(&position.legal_moves()).expect("there is a legal move")
        } else {
            let empties = board.empty().count_ones();
            let is_labelled =
                LATE_GAME_EMPTIES.contains(&empties) || rng.fraction() < options.other_share;
            let budget = match is_labelled {
                true if empties <= options.exact_from => Budget::default(),
                true => Budget::depth(options.depth),
                false => Budget::depth(UNLABELLED_DEPTH),
            };
            let scored = engine.analyse(board, budget);
            if is_labelled && !held_out.contains(&position) {
                records.push(Record::new(board, side, &scored));
            }
            let temperature = temperatures[side] + TEMPERATURE_PER_DISC * scored[0].score.max(0.0);
            sample_move(&scored, temperature, &mut rng).into()
        };
        position.try_play(next).expect("the move is legal");
    }
}

impl Record {
    fn new(board: Board, side: usize, scored: &[ScoredSquare]) -> Self {
        let mut scores = [0; 64];
        for it in scored {
            scores[it.square.index()] = (it.score * SCORE_STEPS_PER_DISC).round() as i16;
        }
        let cells = cell_flags(if side == 0 { board } else { board.passed() });
        Self { scores, cells, side: side as u16 }
    }
}

#[cfg(test)]
mod tests {
    use aireversi_games::reversi::{Colour, Square, squares};

    use super::*;

    const OPTIONS: Options =
        Options { count: 2000, seed: 1, depth: 1, exact_from: 4, other_share: 0.9 };

    #[test]
    fn the_records_are_the_same_on_any_number_of_threads() {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let mut bytes = Vec::new();
            pool.install(|| write(&OPTIONS, &mut bytes)).unwrap();
            bytes
        });
        assert_eq!(one.len(), OPTIONS.count * size_of::<Record>());
        assert!(one == three);
    }

    #[test]
    fn most_late_positions_are_close() {
        let held_out = HeldOutSet::of(&Reversi);
        let mut engine = Engine::default();
        let records = (0..200).flat_map(|game| play_game(&mut engine, &OPTIONS, game, &held_out));
        let is_late = |it: &Record| it.cells.iter().filter(|&cell| cell & 3 == 0).count() == 14;
        let leads = Vec::from_iter(records.filter(is_late).map(|it| {
            let legal =
                it.cells.iter().zip(it.scores).filter(|(cell, _)| *cell & 4 << it.side != 0);
            f64::from(legal.map(|(_, score)| score).max().unwrap()) / SCORE_STEPS_PER_DISC
        }));
        let close = leads.iter().filter(|lead| lead.abs() <= 12.0).count();
        assert!(2 * close > leads.len(), "{close} of {}", leads.len());
    }

    #[test]
    fn no_record_is_a_position_of_the_default_probe() {
        let held_out = HeldOutSet::of(&Reversi);
        let mut engine = Engine::default();
        // About one game in ten passes through an opening position that is held out.
        for record in (0..300).flat_map(|game| play_game(&mut engine, &OPTIONS, game, &held_out)) {
            let discs = |flag: u8| {
                let with_flag = squares(u64::MAX).filter(|it| record.cells[it.index()] & flag != 0);
                with_flag.map(Square::bit).sum()
            };
            assert!(!held_out.contains(&ReversiPosition::new(discs(1), discs(2), Colour::Black)));
        }
    }
}
