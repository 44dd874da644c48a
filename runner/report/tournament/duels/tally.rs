//! Wins, draws and losses, by pairs of games.

use std::collections::HashMap;

use crate::arbiter::{End, GameResult};
use crate::plan::Plan;
use crate::schedule::Schedule;
use crate::sequence::Sequence;
use crate::stats::{Meeting, Pairs};

pub struct Tally {
    /// One for each lineup of the schedule.
    pub meetings: Vec<Meeting>,
    pub sequence: Option<Sequence>,
    /// Games whose return game has not been read, by pair.
    halves: HashMap<u64, Half>,
}

/// For the pairing's first player.
struct Half {
    half_points: usize,
    hash: u64,
    /// In discs, if the game was played out.
    margin: Option<f64>,
}

impl Tally {
    pub fn new(plan: &Plan) -> Self {
        let meeting = |lineup: Vec<usize>| Meeting {
            players: [lineup[0], lineup[1]],
            results: [0; 3],
            pairs: Pairs::default(),
        };
        let meetings = plan.lineups().into_iter().map(meeting).collect();
        Self { meetings, sequence: Sequence::of(plan), halves: HashMap::new() }
    }

    pub fn add(&mut self, schedule: &Schedule, game: &GameResult) {
        self.sequence.iter_mut().for_each(|sequence| sequence.add(game));
        let (half_points, hash) = game.half_of_pair();
        let meeting = &mut self.meetings[schedule.lineup_of(game.id)];
        meeting.results[2 - half_points] += 1;
        let discs = |seat: usize| {
            game.score
                .get(seat)
                .map(|&discs| f64::from(discs))
                .filter(|_| game.end == End::Finished)
        };
        let margin = discs(game.first_seat())
            .zip(discs(1 - game.first_seat()))
            .map(|(own, other)| own - other);
        match self.halves.remove(&(game.id / 2)) {
            Some(other) => {
                meeting.pairs.add(half_points + other.half_points, hash ^ other.hash);
                if let Some((a, b)) = margin.zip(other.margin) {
                    meeting.pairs.add_margin((a + b) / 2.0);
                }
            }
            None => _ = self.halves.insert(game.id / 2, Half { half_points, hash, margin }),
        }
    }
}
