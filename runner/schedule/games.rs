//! Maps each game id of a tournament to the game's players, opening and seeds.
//!
//! A lineup is the set of players in a game, and a seat is one side of the game, such as black. In
//! a round, every lineup plays the same opening (or the same game seed), once for each way of
//! rotating its players through the seats. The id of a game is
//! `(round * lineups + lineup) * seats + rotation`. With two seats, games `2n` and `2n + 1` are
//! therefore a pair: the same players and opening, with the colours swapped. If players were added
//! later, `Numbering` replaces `round * lineups + lineup`, so that the earlier games keep their ids.

use std::collections::BTreeMap;
use std::ops::Range;

use aireversi_games::{Position, Rng};

use super::numbering::{Cell, Numbering, TableSize};
use super::{ScheduledGame, SeatSpec, Seeds};
use crate::plan::{Opening, PlayerSpec, Shard, TournamentSpec, first_position};

/// The minimum number of rounds in a block. If the models do not all fit in memory, they take
/// turns, and a block is the range of rounds that each set of models plays before the next set is
/// loaded. As an exception, the first block has only one round, so that every model gets a game
/// early.
const MIN_BLOCK_ROUNDS: u64 = 2;

pub struct Schedule<'a> {
    pub plan: &'a TournamentSpec,
    /// The players of each lineup, as indices into the tournament's players.
    pub lineups: Vec<Vec<usize>>,
    /// The numbers of the matchups. A matchup is one lineup in one round.
    numbering: Numbering,
}

impl<'a> Schedule<'a> {
    pub fn of(plan: &'a TournamentSpec) -> Self {
        let lineups = plan.lineups();
        let earlier = plan.earlier_sizes.iter().map(|size| TableSize {
            rows: size.rounds,
            columns: lineups.partition_point(|lineup| size.has_all(lineup)) as u64,
        });
        Self { plan, numbering: Numbering::new(earlier, lineups.len()), lineups }
    }

    /// Returns the number of games that this run plays: those of its shard if the tournament is
    /// split into shards (parts for separate machines), and otherwise all games.
    pub(super) fn own_games(&self) -> u64 {
        let total = self.max_games();
        let seats = self.plan.seats();
        self.plan.shard.map_or(total, |shard| seats * shard.share_of(total / seats))
    }

    /// Returns the ids of the games that this run plays, in the order of play.
    pub(super) fn own_order(&self) -> Box<dyn Iterator<Item = u64> + Send> {
        let Some(shard) = self.plan.shard else { return self.order() };
        let shard_of = self.shard_assigner(shard.count);
        Box::new(self.order().filter(move |&id| shard_of(id) == shard))
    }

    /// Returns a function that maps each id to one of `count` shards. The rounds of each lineup are
    /// spread over the shards in turn, so that every shard gets its share of a slow player's games.
    pub fn shard_assigner(&self, count: u64) -> impl Fn(u64) -> Shard + Send + use<> {
        let lineups = self.lineups.len() as u64;
        let seats = self.plan.seats();
        let rounds = self.plan.games / seats;
        move |id| Shard {
            count,
            // This is `lineup * rounds + round`, modulo the number of shards.
            number: (id / seats % lineups * rounds + id / seats / lineups) % count + 1,
        }
    }

    /// Returns every id in the order of play, which is normally round by round. If the models do
    /// not all fit in memory, each set of models plays a block of rounds before the next is loaded.
    fn order(&self) -> Box<dyn Iterator<Item = u64> + Send> {
        let plan = self.plan;
        let total = self.total_games();
        if plan.managed_servers(0..plan.players.len()).len() <= plan.max_loaded {
            return Box::new(0..total);
        }
        // The lineups are grouped by the set of model servers that they need.
        let mut groups = BTreeMap::<_, Vec<u64>>::new();
        for (lineup, index) in self.lineups.iter().zip(0..) {
            groups.entry(plan.managed_servers(lineup.iter().copied())).or_default().push(index);
        }
        let mut groups = Vec::from_iter(groups.into_values());
        let numbering = self.numbering.clone();
        // A block has an eighth as many rounds as were played before it. Model swaps thus become
        // rare, but no model gets far ahead.
        let next_block =
            |block: &Range<u64>| Some(block.end..block.end + (block.end / 8).max(MIN_BLOCK_ROUNDS));
        let seats = plan.seats();
        let rounds = plan.games.div_ceil(plan.seats());
        let blocks = std::iter::successors(Some(0..1), next_block)
            .take_while(move |block| block.start < rounds);
        let batches = blocks.flat_map(move |block| {
            let batches: Vec<_> =
                groups.iter().map(|group| (block.clone(), group.clone())).collect();
            // The next block begins with the models that are loaded already.
            groups.reverse();
            batches
        });
        let cells = batches.flat_map(|(block, group)| {
            block.flat_map(move |row| {
                group.clone().into_iter().map(move |column| Cell { row, column })
            })
        });
        // A matchup has one game for each rotation of the seats.
        let matchups = cells.map(move |cell| numbering.number(cell));
        let ids = matchups.flat_map(move |matchup| seats * matchup..seats * (matchup + 1));
        Box::new(ids.filter(move |&id| id < total))
    }

    /// Returns the number of ids.
    pub fn total_games(&self) -> u64 {
        self.plan.games * self.lineups.len() as u64
    }

    /// Returns the most games that may be played. A run that rates a player uses only some ids.
    pub fn max_games(&self) -> u64 {
        if self.plan.rating.is_some() { self.plan.games } else { self.total_games() }
    }

    /// Returns the id of the first game that a lineup plays in a round.
    pub fn first_id(&self, round: u64, lineup: usize) -> u64 {
        self.numbering.number(Cell { row: round, column: lineup as u64 }) * self.plan.seats()
    }

    /// Returns the index in `lineups` of a game's players.
    pub fn lineup_of(&self, id: u64) -> usize {
        self.numbering.cell(id / self.plan.seats()).column as usize
    }

    /// Returns a game's players in seat order.
    pub fn players_of(&self, id: u64) -> impl Iterator<Item = usize> + Clone {
        let lineup = &self.lineups[self.lineup_of(id)];
        let rotation = (id % self.plan.seats()) as usize;
        lineup[rotation..].iter().chain(&lineup[..rotation]).copied()
    }

    pub fn specs_of(&self, id: u64) -> Vec<&'a PlayerSpec> {
        self.players_of(id).map(|player| &self.plan.players[player]).collect()
    }

    /// Returns a player's seeds for a game. In a solo game they do not depend on which other
    /// players take part. A report can therefore compute how a baseline (a simple reference player)
    /// would have played, even if the baseline was not in the run.
    pub fn seeds_of(&self, id: u64, name: &str) -> Seeds {
        let number = if self.plan.game.is_solo() { self.round_of(id) } else { id };
        Seeds::from(Rng::new(self.plan.seed, &format!("game {number} of {name}")))
    }

    /// Returns the position before the game's opening moves.
    pub fn first_position(&self, id: u64) -> anyhow::Result<Box<dyn Position>> {
        Ok(first_position(
            self.plan.game,
            self.opening_of(id).start.as_deref(),
            self.game_seed(id),
        )?)
    }

    pub fn opening_of(&self, id: u64) -> &'a Opening {
        &self.plan.openings[(self.round_of(id) % self.plan.openings.len() as u64) as usize]
    }

    /// Returns the seed of a game. It has 53 bits, so that every JSON parser reads it exactly.
    fn game_seed(&self, id: u64) -> u64 {
        Rng::new(self.plan.seed, &format!("round {}", self.round_of(id))).next_u64() >> 11
    }

    pub fn round_of(&self, id: u64) -> u64 {
        self.numbering.cell(id / self.plan.seats()).row
    }

    pub fn scheduled(&self, id: u64) -> anyhow::Result<ScheduledGame<'a>> {
        let plan = self.plan;
        let opening = self.opening_of(id);
        let seat = |player: usize| {
            let spec = &plan.players[player];
            SeatSpec { player, spec, seeds: self.seeds_of(id, &spec.name) }
        };
        Ok(ScheduledGame {
            id,
            seats: self.players_of(id).map(seat).collect(),
            start: opening.start.as_deref(),
            opening: plan.game.parse_transcript(&opening.transcript)?,
            game_seed: self.game_seed(id),
            max_turns: plan.max_pieces,
            trial_key: None,
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn two_neighbouring_games_are_one_opening_with_the_seats_swapped() {
        let plan = TournamentSpec::example(3, 4);
        let schedule = Schedule::of(&plan);
        let mut seen = BTreeSet::new();
        for id in (0..schedule.total_games()).step_by(2) {
            let [first, second] = [id, id + 1].map(|id| schedule.scheduled(id).unwrap());
            let names = |game: &ScheduledGame| [0, 1].map(|at| game.seats[at].spec.name.clone());
            assert!(names(&first).iter().eq(names(&second).iter().rev()));
            assert_eq!(first.opening, second.opening);
            assert!(seen.insert((names(&first), plan.game.transcript(&first.opening))));
        }
        assert_eq!(seen.len(), 6);
    }

    #[test]
    fn the_shards_share_out_every_game_once_and_keep_pairs_together() {
        let mut all = Vec::new();
        for number in 1..=4 {
            let shard = Some(Shard { number, count: 4 });
            let plan = TournamentSpec { shard, ..TournamentSpec::example(3, 6) };
            let schedule = Schedule::of(&plan);
            let own = Vec::from_iter(schedule.own_order());
            assert_eq!(own.len() as u64, schedule.own_games());
            assert!(own.iter().all(|id| own.contains(&(id ^ 1))));
            all.extend(own);
        }
        all.sort();
        assert_eq!(all, Vec::from_iter(0..18));
    }
}
