//! The ladder: bundled Reversi players, called *rungs*, whose ratings were measured once. It gives
//! the results of all runs one scale, on which `random` is 0. `benchmarks/ladder.py` measures it,
//! and writes `ladder.json`.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::stats::Estimate;

/// A player can be rated up to this many Elo beyond the ends of the ladder.
const MAX_GAP: f64 = 300.0;

pub static LADDER: LazyLock<Ladder> =
    LazyLock::new(|| serde_json::from_str(include_str!("ladder.json")).expect("it is bundled"));

#[derive(Deserialize)]
pub struct Ladder {
    /// The name of the grader that measured each `loss`.
    pub grader: String,
    /// The rungs, weakest first.
    pub rungs: Vec<Rung>,
}

#[derive(Deserialize)]
pub struct Rung {
    /// The name of a level, followed in brackets by any options that change it.
    pub name: String,
    /// The options of the bundled player `search`, or `None` for the player `random`.
    pub options: Option<Map<String, Value>>,
    pub elo: f64,
    /// What the rung loses a move in a probe, as a share of what a random move loses. Only the
    /// rungs that a probe can tell apart have it, and it falls from each of them to the next.
    pub loss: Option<f64>,
}

/// The settings of a run that rates its first player against the ladder. The other players are the
/// rungs.
#[derive(Clone, Serialize, Deserialize)]
pub struct RatingGoal {
    /// The run ends once the rating's interval is at most twice this wide, in Elo.
    pub precision: f64,
    /// The rating of each rung, in the order of the players.
    pub rung_ratings: Vec<f64>,
}

impl RatingGoal {
    /// Returns whether the run has played enough.
    pub fn is_reached(&self, rating: &Estimate) -> bool {
        rating.is_within(self.precision) || self.is_out_of_range(rating)
    }

    /// Returns whether the player is shown to be so far from every rung that more games would tell
    /// little.
    pub fn is_out_of_range(&self, rating: &Estimate) -> bool {
        let mut rungs = self.rung_ratings.iter();
        rungs.clone().all(|rung| rating.elo_high.is_some_and(|high| high < rung - MAX_GAP))
            || rungs.all(|rung| rating.elo_low.is_some_and(|low| low > rung + MAX_GAP))
    }
}

impl Ladder {
    /// Returns the rungs that are bundled players with their own settings, weakest first.
    pub fn levels(&self) -> impl DoubleEndedIterator<Item = &Rung> {
        self.rungs.iter().filter(|rung| !rung.name.contains('['))
    }
}
