//! A tournament or a probe, with every name, path and default resolved: all that decides what is played.

mod clock;
mod fingerprint;
mod limits;
mod model;
mod opening;
mod player_spec;
mod probe;
mod run_spec;
mod sample;
mod settings;
mod shard;
mod time;

use std::collections::BTreeSet;

use aireversi_games::Game;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use clock::Clock;
pub use fingerprint::{Fingerprint, HashCache};
pub use limits::Limits;
pub use model::{CONTEXT_FLAGS, MAX_SLOTS, Managed, Model, ModelHost, Price, Restart, Weights};
pub use opening::Opening;
pub use player_spec::{
    Builtin, Kind, MAX_ATTEMPTS, MAX_NAME_BYTES, Observed, OnFailure, PlayerSpec, Program,
    Protocol, is_name,
};
pub use probe::{MAX_POSITIONS, ProbeSpec, Task};
pub use run_spec::RunSpec;
pub use sample::sample;
pub use settings::{FIRST_MAX_TOKENS, FIRST_VISION_REVISION, SUBJECT};
pub use shard::Shard;
pub use time::HumanDuration;

use crate::stats::Sprt;

pub const MAX_PLAYERS: usize = 128;
pub const MAX_GAMES: u64 = 100_000_000;

#[derive(Clone, Serialize, Deserialize)]
pub struct TournamentSpec {
    #[serde(with = "game_name")]
    pub game: &'static dyn Game,
    pub format: Format,
    /// The players of a gauntlet that meet the others and not each other.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub challengers: Vec<String>,
    /// For each lineup.
    pub games: u64,
    /// The moves after which a game is stopped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_pieces: Option<u32>,
    pub seed: u64,
    pub players: Vec<PlayerSpec>,
    /// Managed models in memory at once. It changes the order of the games, and nothing else.
    #[serde(default)]
    pub max_loaded: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sprt: Option<Sprt>,
    /// The player that ratings are measured from. It changes no game.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub anchor: Option<String>,
    /// The slice that this folder is for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// One for each round, and again from the first when they run out.
    pub openings: Vec<Opening>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    #[default]
    RoundRobin,
    Gauntlet,
    Sprt,
    Solo,
}

impl TournamentSpec {
    /// For the name of a folder.
    pub fn opponents(&self) -> String {
        Vec::from_iter(self.players.iter().map(|player| player.name.as_str())).join("-v-")
    }

    /// Who sits at a table together, as indices into `players`. A challenger comes first.
    pub fn lineups(&self) -> Vec<Vec<usize>> {
        let challenges = |player: usize| self.challengers.contains(&self.players[player].name);
        let count = self.players.len();
        let everyone = (0..count).flat_map(|a| (a + 1..count).map(move |b| [a, b]));
        match self.format {
            Format::Solo => (0..count).map(|player| vec![player]).collect(),
            Format::RoundRobin | Format::Sprt => everyone.map(Vec::from).collect(),
            Format::Gauntlet => everyone
                .filter(|&[a, b]| challenges(a) != challenges(b))
                .map(|[a, b]| if challenges(a) { vec![a, b] } else { vec![b, a] })
                .collect(),
        }
    }

    /// Also the games that a lineup plays in a round, so that each player has each seat.
    pub fn seats(&self) -> u64 {
        self.game.sides().len() as u64
    }

    pub fn is_one_game(&self) -> bool {
        self.games == 1 && self.players.len() as u64 == self.seats()
    }

    /// The managed servers that these players need, in order, each as the first player to name it.
    pub fn managed_servers(&self, players: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let first_to_name = |player: usize| {
            let model = self.players[player].model.as_ref().filter(|model| model.is_managed())?;
            self.players.iter().position(|other| {
                other.model.as_ref().is_some_and(|other| other.shares_server_with(model))
            })
        };
        BTreeSet::from_iter(players.into_iter().filter_map(first_to_name)).into_iter().collect()
    }

    /// The lineup that needs the most managed servers at once, and how many.
    pub fn hungriest_lineup(&self) -> (Vec<usize>, usize) {
        let with_need = |lineup: Vec<usize>| {
            let need = self.managed_servers(lineup.iter().copied()).len();
            (lineup, need)
        };
        let needs = self.lineups().into_iter().map(with_need);
        needs.rev().max_by_key(|&(_, count)| count).unwrap_or_default()
    }

    fn flaw(&self) -> Option<&'static str> {
        let challengers =
            self.players.iter().filter(|player| self.challengers.contains(&player.name)).count();
        if (self.format == Format::Solo) != self.game.is_solo() {
            Some("its format does not suit its game")
        } else if (self.players.len() as u64) < self.seats()
            || (self.format == Format::Gauntlet && challengers % self.players.len() == 0)
        {
            Some("it pairs no players")
        } else if self.players.len() > MAX_PLAYERS
            || self.games.saturating_mul(self.lineups().len() as u64) > MAX_GAMES
        {
            Some("it has too many players or games")
        } else if self.sprt.is_some() && (self.players.len(), self.seats()) != (2, 2) {
            Some("its SPRT is not of two players")
        } else if self.hungriest_lineup().1 > self.max_loaded {
            Some("its `max_loaded` is too low")
        } else {
            self.openings.is_empty().then_some("it has no opening")
        }
    }
}

mod game_name {
    use serde::de::Error;
    use serde::{Deserializer, Serializer};

    use super::{Deserialize, Game};

    pub fn serialize<S: Serializer>(game: &&dyn Game, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(game.name())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<&'static dyn Game, D::Error> {
        let name = String::deserialize(from)?;
        aireversi_games::by_name(&name).ok_or_else(|| Error::custom(format!("unknown game {name}")))
    }
}

#[cfg(test)]
impl TournamentSpec {
    /// Returns a round robin of Reversi between the players `p0`, `p1` and so on.
    pub fn example(players: usize, games: u64) -> Self {
        let player = |number| {
            serde_json::json!({
                "name": format!("p{number}"), "program": { "builtin": "random" }, "protocol": "line",
                "options": {}, "attempts": 1, "on_failure": "forfeit", "cores": 1, "fingerprint": {},
                "clock": { "nodes": 1, "deadline": "10s", "margin": "200ms" },
            })
        };
        let spec = serde_json::json!({
            "game": "reversi", "format": "round-robin", "games": games, "seed": 1,
            "players": Vec::from_iter((0..players).map(player)), "openings": ["f5d6", "f5f6"],
        });
        serde_json::from_value(spec).unwrap()
    }
}
