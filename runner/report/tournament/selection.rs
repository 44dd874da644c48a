//! Which games are looked at turn by turn. The choice does not depend on the order in which they
//! ended, and its memory does not grow with the run.

use std::collections::{BTreeMap, BTreeSet};

use crate::arbiter::{End, GameResult};
use crate::mistake::Mistake;
use crate::plan::Plan;
use crate::record::Bookmark;

const MOST_REPLAYS: usize = 32;
const MOST_FORFEITS: usize = 8;

/// The games of a player that are assessed. Grading is quick beside a model's answer, but not
/// beside a program's.
const MOST_ASSESSED: usize = 40;
const MOST_ASSESSED_OF_A_MODEL: usize = 2000;

pub struct Selection<'a> {
    plan: &'a Plan,
    wanted: BTreeMap<u64, Option<Bookmark>>,
    /// The first that each player lost in each way.
    forfeits: BTreeMap<(usize, End), (u64, Bookmark)>,
    /// Keyed so that games of an assessed player come first, and then the earliest.
    earliest: BTreeMap<(bool, u64), Bookmark>,
    /// By player.
    assessed: Vec<BTreeMap<u64, Bookmark>>,
}

fn keep_least<K: Ord, V>(
    kept: &mut BTreeMap<K, V>,
    most: usize,
    key: K,
    value: impl FnOnce() -> V,
) {
    if kept.len() < most || kept.last_key_value().is_some_and(|(last, _)| key < *last) {
        kept.insert(key, value());
    }
    if kept.len() > most {
        kept.pop_last();
    }
}

impl<'a> Selection<'a> {
    pub fn new(plan: &'a Plan, wanted: &[u64]) -> Self {
        Self {
            plan,
            wanted: wanted.iter().map(|&id| (id, None)).collect(),
            forfeits: BTreeMap::new(),
            earliest: BTreeMap::new(),
            assessed: vec![BTreeMap::new(); plan.players.len()],
        }
    }

    pub fn consider(
        &mut self,
        game: &GameResult,
        mut players: impl Iterator<Item = usize> + Clone,
        bookmark: &Bookmark,
    ) {
        let (id, entrants) = (game.id, &self.plan.players);
        self.wanted.entry(id).and_modify(|place| *place = Some(bookmark.clone()));
        for (seat, player) in players.clone().enumerate() {
            if game.culprit() == Some(seat) {
                let first = self
                    .forfeits
                    .entry((player, game.end))
                    .or_insert_with(|| (id, bookmark.clone()));
                if id < first.0 {
                    *first = (id, bookmark.clone());
                }
            }
            if entrants[player].is_assessed() {
                let most = if entrants[player].model.is_some() {
                    MOST_ASSESSED_OF_A_MODEL
                } else {
                    MOST_ASSESSED
                };
                keep_least(&mut self.assessed[player], most, id, || bookmark.clone());
            }
        }
        // Solo games are shown deal by deal, so that each has others to be compared with.
        let is_plain =
            !self.plan.game.is_solo() && !players.any(|player| entrants[player].is_assessed());
        keep_least(&mut self.earliest, MOST_REPLAYS, (is_plain, id), || bookmark.clone());
    }

    pub fn games_of(&self, player: usize) -> impl Iterator<Item = &Bookmark> {
        self.assessed[player].values()
    }

    /// The most wanted first, each with whether it was asked for.
    pub fn replays(self) -> Result<Vec<(bool, Bookmark)>, Mistake> {
        let (mut replays, mut seen) =
            (Vec::new(), BTreeSet::from_iter(self.wanted.keys().copied()));
        for (id, shelved) in self.wanted {
            let missing = || {
                Mistake::new(format!("the record has no game {id}"))
                    .fix("`export --format csv` lists the games")
            };
            replays.push((true, shelved.ok_or_else(missing)?));
        }
        let earliest = self.earliest.into_iter().map(|((_, id), shelved)| (id, shelved));
        let others = self
            .forfeits
            .into_values()
            .take(MOST_FORFEITS)
            .chain(earliest)
            .filter(|(id, _)| seen.insert(*id));
        replays.extend(others.take(MOST_REPLAYS).map(|(_, shelved)| (false, shelved)));
        Ok(replays)
    }
}
