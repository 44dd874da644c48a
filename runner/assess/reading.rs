//! Measures how accurately a player transcribes the board that it is shown.

use std::collections::HashMap;

use aireversi_games::Rng;
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal};
use statrs::statistics::Statistics;

use super::{RateVsChance, max_p_value_for_sight, mean};
use crate::stats::{InterimLooks, Proportion, Rate};

const SHUFFLES: u32 = 1999;
const EMPTY: u8 = b'-';
/// The mark of a square that the player listed as both black and white.
const UNSURE: u8 = b'?';

/// The true board and the player's transcription of it, each with one character per cell.
#[derive(Clone)]
pub struct BoardReading {
    pub truth: String,
    /// `None` if the reply contained no board.
    pub read: Option<String>,
}

#[derive(Serialize)]
pub struct Reading {
    pub pictures: usize,
    /// The share of replies that contained a board.
    pub parsed: Rate,
    /// `None` if no reply contained a board.
    #[serde(flatten)]
    pub accuracy: Option<Accuracy>,
}

/// The accuracy of the replies that contained a board.
#[derive(Serialize)]
pub struct Accuracy {
    pub boards: usize,
    /// The share of squares read correctly. Its `chance` is the score for calling every square
    /// empty.
    pub squares: RateVsChance,
    /// The share of squares that are correct when each reply is scored against the boards of the
    /// other pictures. A player that does not look at the picture scores as well here as in
    /// `squares`.
    pub squares_elsewhere: Option<f64>,
    /// The share of occupied squares that were read correctly.
    pub occupied: Rate,
    /// The same as `squares_elsewhere`, for occupied squares only.
    pub occupied_elsewhere: Option<f64>,
    /// The share of boards that were read without any mistake.
    pub exact: Rate,
    /// The share of squares that the player called empty.
    pub called_empty: f64,
    /// The share of discs that the player read as the opposite colour.
    pub swapped: f64,
    /// The p-value: the probability of an equal or better score when the replies are assigned to
    /// the positions at random.
    pub p: f64,
    #[serde(skip)]
    is_significant: bool,
    /// For each square, row by row, the share of boards in which it was misread.
    pub errors: Vec<f64>,
}

impl BoardReading {
    /// Returns the share of squares that were read correctly.
    pub fn accuracy(&self) -> Option<f64> {
        let right = matches(self.read.as_ref()?.as_bytes(), self.truth.as_bytes());
        Some(f64::from(right) / self.truth.len() as f64)
    }
}

fn matches(read: &[u8], truth: &[u8]) -> u32 {
    read.iter().zip(truth).map(|(read, truth)| u32::from(read == truth)).sum()
}

/// Scores one point for each correct square and one for each square whose occupancy is correct, so
/// a disc of the wrong colour earns partial credit.
fn similarity(read: &[u8], truth: &[u8]) -> u32 {
    let same_occupancy = read
        .iter()
        .zip(truth)
        .map(|(&read, &truth)| u32::from((read == EMPTY) == (truth == EMPTY)));
    matches(read, truth) + same_occupancy.sum::<u32>()
}

impl Reading {
    /// `looks` says how often the run's results have been judged, which widens the intervals.
    pub fn of(board_readings: &[BoardReading], looks: InterimLooks) -> Option<Self> {
        let parsed = Proportion::of(
            (0..).zip(board_readings.iter().map(|board_reading| board_reading.read.is_some())),
        )
        .rate(looks.for_intervals())?;
        let boards = board_readings.iter().filter_map(|board_reading| {
            Some((board_reading.read.as_ref()?.as_bytes(), board_reading.truth.as_bytes()))
        });
        Some(Self {
            pictures: board_readings.len(),
            parsed,
            accuracy: Accuracy::of(&Vec::from_iter(boards), looks),
        })
    }

    pub fn depends_on_position(&self) -> bool {
        self.accuracy.as_ref().is_some_and(|accuracy| accuracy.is_significant)
    }
}

impl Accuracy {
    /// Takes pairs of a transcription and the true board.
    fn of(boards: &[(&[u8], &[u8])], looks: InterimLooks) -> Option<Self> {
        let size = boards.first()?.1.len();
        let cells = || {
            (0..).zip(boards).flat_map(|(board, (read, truth))| {
                (0..size).map(move |cell| (board, cell, read[cell], truth[cell]))
            })
        };
        let right = |counts: fn(u8) -> bool| {
            Proportion::of(
                cells()
                    .filter(|&(.., truth)| counts(truth))
                    .map(|(board, _, read, truth)| (board, read == truth)),
            )
            .rate(looks.for_intervals())
        };
        // For each cell and mark, this counts the true boards that have that mark in that cell.
        let mut truths = HashMap::<_, f64>::new();
        cells().for_each(|(_, cell, _, truth)| *truths.entry((cell, truth)).or_default() += 1.0);
        let rate_on_other_boards = |counts: fn(u8) -> bool| {
            let hits =
                cells().filter(|&(_, _, read, _)| counts(read)).map(|(_, cell, read, truth)| {
                    truths.get(&(cell, read)).unwrap_or(&0.0) - f64::from(read == truth)
                });
            let tries = cells().filter(|&(.., truth)| counts(truth)).count() * (boards.len() - 1);
            (tries > 0).then(|| hits.fold(0.0, |sum, hits| sum + hits) / tries as f64)
        };
        let error = |cell: usize| {
            mean(boards.iter().map(|(read, truth)| f64::from(read[cell] != truth[cell])))
        };
        let test = PermutationTest::of(boards);
        Some(Self {
            boards: boards.len(),
            squares: RateVsChance {
                rate: right(|_| true)?,
                chance: mean(cells().map(|(.., truth)| f64::from(truth == EMPTY)))?,
            },
            squares_elsewhere: rate_on_other_boards(|_| true),
            occupied: right(|mark| mark != EMPTY)?,
            occupied_elsewhere: rate_on_other_boards(|mark| mark != EMPTY),
            exact: Proportion::of((0..).zip(boards.iter().map(|(read, truth)| read == truth)))
                .rate(looks.for_intervals())?,
            called_empty: mean(cells().map(|(_, _, read, _)| f64::from(read == EMPTY)))?,
            swapped: mean(
                cells()
                    .filter(|&(.., truth)| truth != EMPTY)
                    .map(|(_, _, read, truth)| f64::from(![truth, EMPTY, UNSURE].contains(&read))),
            )?,
            p: test.p_value(),
            is_significant: test.passes(max_p_value_for_sight(looks)),
            errors: (0..size).filter_map(error).collect(),
        })
    }
}

/// Tests whether the replies fit their own pictures better than they do when shuffled among the
/// pictures. The prompt is the same for every picture, so a blind player's replies fit all the
/// pictures equally well.
struct PermutationTest {
    /// The score of the replies in their true order.
    own: f64,
    shuffled: Vec<f64>,
}

impl PermutationTest {
    fn of(boards: &[(&[u8], &[u8])]) -> Self {
        let (mut replies, truths): (Vec<_>, Vec<_>) = boards.iter().copied().unzip();
        let score = |replies: &[&[u8]]| {
            let each = replies.iter().zip(&truths).map(|(read, truth)| similarity(read, truth));
            f64::from(each.sum::<u32>())
        };
        let own = score(&replies);
        let mut rng = Rng::new(0, "shuffles");
        let shuffled = (0..SHUFFLES).map(|_| {
            rng.shuffle(&mut replies);
            score(&replies)
        });
        Self { own, shuffled: shuffled.collect() }
    }

    /// Returns the number of shuffles that score at least as well as the true order.
    fn as_good(&self) -> usize {
        self.shuffled.iter().filter(|&&score| score >= self.own).count()
    }

    fn p_value(&self) -> f64 {
        (self.as_good() + 1) as f64 / f64::from(SHUFFLES + 1)
    }

    /// Returns whether the result is significant at `level`. A strict level can be below the
    /// smallest p-value that the shuffles can give. The true order must then beat every shuffle,
    /// and the p-value is taken from a normal distribution that is fitted to their scores.
    fn passes(&self, level: f64) -> bool {
        let scores = &self.shuffled;
        let z = (self.own - scores.mean()) / scores.std_dev();
        self.p_value() < level || (self.as_good() == 0 && Normal::standard().sf(z) < level)
    }
}
