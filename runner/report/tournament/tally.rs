//! Counting games as they are read, without keeping them.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::arbiter::{End, GameResult};
use crate::plan::Plan;
use crate::schedule::{GameSet, Schedule};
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
    /// Games whose return game has not been read, by pair: half points and a hash of the game.
    halves: HashMap<u64, (usize, u64)>,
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
            halves: HashMap::new(),
        }
    }

    pub fn add(&mut self, game: GameResult) {
        if !self.counted.insert(game.id) {
            return;
        }
        let winner = game.winner.as_ref().map(|winner| usize::from(*winner != game.players[0]));
        let first_players_seat = (game.id % 2) as usize;
        let half_points = winner.map_or(1, |seat| if seat == first_players_seat { 2 } else { 0 });
        let meeting = &mut self.meetings[self.schedule.pairing_of(game.id)];
        meeting.results[2 - half_points] += 1;

        let mut hasher = DefaultHasher::new();
        (first_players_seat, &game.transcript, winner).hash(&mut hasher);
        match self.halves.remove(&(game.id / 2)) {
            Some((other_points, other_hash)) => {
                meeting.pairs.add(half_points + other_points, hasher.finish() ^ other_hash)
            }
            None => _ = self.halves.insert(game.id / 2, (half_points, hasher.finish())),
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

        if let Some(winner) = winner.filter(|_| game.end.is_forfeit()) {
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
