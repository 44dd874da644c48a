//! Counts games as they are read, without keeping them in memory.

use std::collections::BTreeMap;

use super::move_digests::MoveDigests;
use super::{head_to_head, solo};
use crate::arbiter::{GameResult, OwnMoves, Termination};
use crate::plan::TournamentSpec;
use crate::schedule::Schedule;
use crate::stats::Proportion;

pub struct Tally<'a> {
    pub schedule: Schedule<'a>,
    pub scores: Scores<'a>,
    /// The forfeits, by player and cause.
    pub forfeits: BTreeMap<(usize, Termination), Forfeits>,
    /// For each player, how often it found a legal move by itself.
    pub own_moves: Vec<OwnTally>,
    /// Hashes of the games, which show whether two players made the same moves.
    pub digests: MoveDigests,
}

pub enum Scores<'a> {
    HeadToHead(Box<head_to_head::Tally<'a>>),
    Solo(solo::Tally),
}

#[derive(Clone, Copy, Default)]
pub struct OwnTally {
    pub turns: u64,
    /// The number of turns in which the player found a legal move by itself.
    pub own: u64,
    /// The number of answers. A player may try several in one turn.
    pub answers: u64,
    /// The number of answers that named no move.
    pub unreadable: u64,
    /// The value of `own` that random guessing would be expected to reach.
    pub by_chance: f64,
    /// The ratio of `own` to `turns`, with the sums that its confidence interval needs.
    pub share: Proportion,
}

pub struct Forfeits {
    pub count: u64,
    /// The forfeited game with the lowest id, regardless of the order in which the games ended.
    pub first: GameResult,
}

impl OwnTally {
    /// Adds the player's moves of one game.
    pub fn add(&mut self, moves: OwnMoves) {
        self.turns += u64::from(moves.turns);
        self.own += u64::from(moves.own);
        self.answers += u64::from(moves.answers);
        self.unreadable += u64::from(moves.unreadable);
        self.by_chance += moves.by_chance;
        self.share.add(moves.own, moves.turns);
    }
}

impl<'a> Tally<'a> {
    pub fn new(plan: &'a TournamentSpec) -> Self {
        Self {
            schedule: Schedule::of(plan),
            scores: match plan.game.is_solo() {
                true => Scores::Solo(solo::Tally::new(plan)),
                false => Scores::HeadToHead(head_to_head::Tally::new(plan).into()),
            },
            forfeits: BTreeMap::new(),
            own_moves: vec![OwnTally::default(); plan.players.len()],
            digests: MoveDigests::new(plan.players.len()),
        }
    }

    pub fn add(&mut self, game: GameResult) -> anyhow::Result<()> {
        match &mut self.scores {
            Scores::HeadToHead(tally) => tally.add(&self.schedule, &game, &mut self.digests),
            Scores::Solo(tally) => tally.add(&self.schedule, &game, &mut self.digests)?,
        }
        for (player, moves) in self.schedule.players_of(game.id).zip(&game.own_moves) {
            self.own_moves[player].add(moves.unwrap_or_default());
        }
        if let Some(loser) =
            game.forfeiting_seat().and_then(|seat| self.schedule.players_of(game.id).nth(seat))
        {
            let key = (loser, game.end);
            let forfeits = match self.forfeits.remove(&key) {
                Some(Forfeits { count, first }) => Forfeits {
                    count: count + 1,
                    first: std::cmp::min_by_key(first, game, |game| game.id),
                },
                None => Forfeits { count: 1, first: game },
            };
            self.forfeits.insert(key, forfeits);
        }
        Ok(())
    }
}
