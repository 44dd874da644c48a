//! Which game each id stands for.
//!
//! A round is one opening, which every pairing plays twice, with the colours swapped. Ids count
//! through the rounds in order, so games `2n` and `2n + 1` are a pair.

use std::collections::BTreeMap;
use std::ops::Range;

use aireversi_games::{Position, Rng};

use super::{Fixture, Seating, first_position};
use crate::plan::{Opening, Plan, Shard};

/// In rounds. Only the first is shorter, so that every model soon has a game.
const SHORTEST_BLOCK: u64 = 2;

pub struct Schedule<'a> {
    plan: &'a Plan,
    /// Indices into the plan's players.
    pub pairings: Vec<[usize; 2]>,
}

impl<'a> Schedule<'a> {
    pub fn of(plan: &'a Plan) -> Self {
        Self { plan, pairings: plan.pairings() }
    }

    /// How many games are this folder's to play.
    pub(super) fn own_games(&self) -> u64 {
        self.plan.shard.map_or(self.total_games(), |shard| shard.share_of(self.total_games()))
    }

    pub(super) fn own_order(&self) -> Box<dyn Iterator<Item = u64> + Send> {
        let Some(shard) = self.plan.shard else { return self.order() };
        let shard_of = self.dealer(shard.count);
        Box::new(self.order().filter(move |&id| shard_of(id) == shard))
    }

    /// Gives each id its shard. One pairing is dealt out after another, so that every shard has its
    /// share of a slow player.
    pub fn dealer(&self, count: u64) -> impl Fn(u64) -> Shard + Send + use<> {
        let (pairings, rounds) = (self.pairings.len() as u64, self.plan.games / 2);
        move |id| Shard {
            count,
            number: (id / 2 % pairings * rounds + id / 2 / pairings) % count + 1,
        }
    }

    /// Every id, in the order of play. That is by rounds, unless the models do not all fit in
    /// memory: then each set of them plays a block of rounds before the next is loaded.
    fn order(&self) -> Box<dyn Iterator<Item = u64> + Send> {
        let (plan, total) = (self.plan, self.total_games());
        if plan.managed_servers(0..plan.players.len()).len() <= plan.max_loaded {
            return Box::new(0..total);
        }
        let mut groups = BTreeMap::<_, Vec<u64>>::new();
        for (&pairing, index) in self.pairings.iter().zip(0..) {
            groups.entry(plan.managed_servers(pairing)).or_default().push(index);
        }
        let (mut groups, pairings): (Vec<_>, _) =
            (groups.into_values().collect(), self.pairings.len() as u64);
        // Blocks grow with the run, so that swaps stay few and no model is ever far ahead.
        let next_block =
            |block: &Range<u64>| Some(block.end..block.end + (block.end / 8).max(SHORTEST_BLOCK));
        let rounds = plan.games.div_ceil(2);
        let blocks = std::iter::successors(Some(0..1), next_block)
            .take_while(move |block| block.start < rounds);
        let stints = blocks.flat_map(move |block| {
            let stints: Vec<_> =
                groups.iter().map(|group| (block.clone(), group.clone())).collect();
            // The next block begins with the models that are loaded already.
            groups.reverse();
            stints
        });
        let pairs = stints.flat_map(move |(block, group)| {
            block.flat_map(move |round| {
                group.clone().into_iter().map(move |pairing| round * pairings + pairing)
            })
        });
        Box::new(pairs.flat_map(|pair| [2 * pair, 2 * pair + 1]).filter(move |&id| id < total))
    }

    pub fn total_games(&self) -> u64 {
        self.plan.games * self.pairings.len() as u64
    }

    /// The index in `pairings` of a game's players.
    pub fn pairing_of(&self, id: u64) -> usize {
        (id / 2 % self.pairings.len() as u64) as usize
    }

    /// A game's players in seat order.
    pub fn players_of(&self, id: u64) -> [usize; 2] {
        let [first, second] = self.pairings[self.pairing_of(id)];
        if id.is_multiple_of(2) { [first, second] } else { [second, first] }
    }

    /// Before its opening.
    pub fn first_position(&self, id: u64) -> anyhow::Result<Box<dyn Position>> {
        Ok(first_position(
            self.plan.game,
            self.opening_of(id).start.as_deref(),
            self.game_seed(id),
        )?)
    }

    fn opening_of(&self, id: u64) -> &'a Opening {
        &self.plan.openings[(self.round_of(id) % self.plan.openings.len() as u64) as usize]
    }

    fn game_seed(&self, id: u64) -> u64 {
        Rng::new(self.plan.seed, &format!("round {}", self.round_of(id))).next_u64()
    }

    fn round_of(&self, id: u64) -> u64 {
        id / 2 / self.pairings.len() as u64
    }

    pub fn fixture(&self, id: u64) -> anyhow::Result<Fixture<'a>> {
        let plan = self.plan;
        let opening = self.opening_of(id);
        let seat = |player: usize| {
            let entrant = &plan.players[player];
            Seating::new(
                player,
                entrant,
                Rng::new(plan.seed, &format!("game {id} of {}", entrant.name)),
            )
        };
        Ok(Fixture {
            id,
            seats: self.players_of(id).map(seat).into(),
            start: opening.start.as_deref(),
            opening: plan.game.parse_transcript(&opening.transcript)?,
            game_seed: self.game_seed(id),
            errand: None,
        })
    }
}
