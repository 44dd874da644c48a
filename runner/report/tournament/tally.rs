//! Counting games as they are read, without keeping them.

use std::collections::{BTreeMap, HashMap};

use crate::arbiter::{End, GameResult};
use crate::plan::Plan;
use crate::schedule::{GameSet, Schedule};
use crate::sequence::Sequence;
use crate::stats::{Meeting, Pairs, Share};

pub struct Tally<'a> {
    pub schedule: Schedule<'a>,
    pub counted: GameSet,
    /// One for each pairing of the schedule.
    pub meetings: Vec<Meeting>,
    /// By player and cause.
    pub forfeits: BTreeMap<(usize, End), Forfeits>,
    /// By player.
    pub own_moves: Vec<OwnTally>,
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

#[derive(Clone, Copy, Default)]
pub struct OwnTally {
    pub turns: u64,
    pub own: u64,
    pub answers: u64,
    pub unreadable: u64,
    pub by_chance: f64,
    pub share: Share,
}

pub struct Forfeits {
    pub count: u64,
    /// The one with the lowest id, whatever order the games ended in.
    pub first: GameResult,
}

impl<'a> Tally<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let schedule = Schedule::of(plan);
        let meeting = |&players| Meeting { players, results: [0; 3], pairs: Pairs::default() };
        let meetings = schedule.pairings.iter().map(meeting).collect();
        Self {
            schedule,
            counted: GameSet::default(),
            meetings,
            forfeits: BTreeMap::new(),
            own_moves: vec![OwnTally::default(); plan.players.len()],
            sequence: Sequence::of(plan),
            halves: HashMap::new(),
        }
    }

    pub fn add(&mut self, game: GameResult) {
        if !self.counted.insert(game.id) {
            return;
        }
        self.sequence.iter_mut().for_each(|sequence| sequence.add(&game));
        let (half_points, hash) = game.half_of_pair();
        let meeting = &mut self.meetings[self.schedule.pairing_of(game.id)];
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
                margin
                    .zip(other.margin)
                    .into_iter()
                    .for_each(|(a, b)| meeting.pairs.add_margin((a + b) / 2.0));
            }
            None => _ = self.halves.insert(game.id / 2, Half { half_points, hash, margin }),
        }

        for (player, moves) in self.schedule.players_of(game.id).into_iter().zip(&game.own_moves) {
            let (tally, moves) = (&mut self.own_moves[player], moves.unwrap_or_default());
            tally.turns += u64::from(moves.turns);
            tally.own += u64::from(moves.own);
            tally.answers += u64::from(moves.answers);
            tally.unreadable += u64::from(moves.unreadable);
            tally.by_chance += moves.by_chance;
            tally.share.add(moves.own, moves.turns);
        }

        if let Some(winner) = game.winning_seat().filter(|_| game.end.is_forfeit()) {
            let key = (self.schedule.players_of(game.id)[1 - winner], game.end);
            let forfeits = match self.forfeits.remove(&key) {
                Some(Forfeits { count, first }) => Forfeits {
                    count: count + 1,
                    first: std::cmp::min_by_key(first, game, |game| game.id),
                },
                None => Forfeits { count: 1, first: game },
            };
            self.forfeits.insert(key, forfeits);
        }
    }
}
