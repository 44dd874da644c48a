//! Finds the games that are missing from the shards of a tournament. A shard is one of the parts
//! into which a tournament is split for several machines, and has its own run folder.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::plan::Shard;
use crate::schedule::{IdSet, Schedule};
use crate::text::{Bilingual, Noun, tr};

/// The maximum number of game ids or shards that are listed.
const MAX_NAMED: usize = 20;

#[derive(Serialize)]
pub struct Missing {
    games: u64,
    /// The lowest ids of the missing games.
    first_ids: Vec<u64>,
    /// The shards that the missing games belong to. This is empty if the folders split the
    /// tournament in different ways, such as shards 1/2 and 1/3.
    shards: Vec<Shard>,
}

impl Missing {
    /// `counted` holds the games that were found, and `shards` the shards of the folders that were
    /// read. Returns `None` if no game is missing, or if no folder is a shard.
    pub fn of(counted: &IdSet, schedule: &Schedule, shards: &[Shard]) -> Option<Self> {
        let total = schedule.total_games();
        let count = shards.first()?.count;
        let ids = || (0..total).filter(|&id| !counted.contains(id));
        let have_same_count = shards.iter().all(|shard| shard.count == count);
        let mut incomplete = BTreeSet::new();
        incomplete
            .extend(ids().take_while(|_| have_same_count).map(schedule.shard_assigner(count)));
        let games = total - counted.count();
        (games > 0).then(|| Self {
            games,
            first_ids: ids().take(MAX_NAMED).collect(),
            shards: incomplete.into_iter().collect(),
        })
    }

    pub fn note(&self) -> Bilingual {
        let list = |names: Vec<String>, all: usize| {
            let list = Bilingual::list(&names);
            if all > names.len() { tr!("{list} and more", "{list} など") } else { list }
        };
        let which = match self.shards.len() {
            0 => tr!(
                "ids {}",
                "対局番号 {}",
                list(self.first_ids.iter().map(u64::to_string).collect(), self.games as usize)
            ),
            count => tr!(
                "from shard {}",
                "シャード {}",
                list(self.shards.iter().take(MAX_NAMED).map(Shard::to_string).collect(), count)
            ),
        };
        tr!(
            "Missing: {}, {which}.",
            "{}が欠けています（{which}）。",
            Noun::Game.counted(self.games)
        )
    }
}
