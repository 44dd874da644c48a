//! The specification ("spec") of a tournament or a probe, with every name, path and default
//! resolved. It holds everything that determines what is played. A probe is a run that asks each
//! player about the same fixed positions instead of playing games.

pub mod bundled_model;
mod clock;
mod file_hash;
mod file_monitor;
mod fingerprint;
mod growth;
mod held_out;
mod identity;
mod ladder;
mod limits;
mod model;
mod opening;
mod player_spec;
mod probe;
mod relocation;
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
pub use file_hash::{folder_entries, is_run_folder};
pub use file_monitor::{FileMonitor, PlayerChanged};
pub use fingerprint::{Fingerprint, is_code, is_env_file, is_interpreter};
pub use growth::EarlierSize;
pub use held_out::{HeldOutSet, canonical_board};
pub use ladder::{LADDER, RatingGoal, Rung};
pub use limits::Limits;
pub use model::{CONTEXT_FLAGS, MAX_SLOTS, Managed, Model, ModelHost, Price, Restart, Weights};
pub use opening::{Opening, first_position};
pub use player_spec::{
    Builtin, Kind, MAX_ATTEMPTS, MAX_NAME_BYTES, Observed, OnFailure, PlayerSpec, Program,
    Protocol, is_valid_name,
};
pub use probe::{MAX_POSITIONS, ProbeSpec, Task, diagnosis_questions};
pub use run_spec::{RunSpec, mark_unequal_clocks};
pub use sample::{DEFAULT_PROBE_POSITIONS, DEFAULT_PROBE_SEED, sample};
pub use settings::{MODEL_KEY, V0_1_MAX_TOKENS};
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
    /// In a gauntlet, the players who play against all the others but not against each other.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub challengers: Vec<String>,
    /// The number of games that each lineup (each group of players who meet in a game) plays.
    pub games: u64,
    /// The number of pieces after which a game of Tetris is stopped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_pieces: Option<u32>,
    pub seed: u64,
    pub players: Vec<PlayerSpec>,
    /// The size of the tournament before each addition of players, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_sizes: Vec<EarlierSize>,
    /// The maximum number of managed models in memory at once. A model is managed if the runner
    /// starts its server. This setting affects only the order of the games.
    #[serde(default)]
    pub max_loaded: usize,
    /// The sequential probability ratio test that ends the run once its result is clear, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sprt: Option<Sprt>,
    /// The goal of a gauntlet that rates its first player. Each of its rounds is played against only
    /// one of the other players, so `games` limits the number of all its games.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rating: Option<RatingGoal>,
    /// The player that ratings are relative to. It does not affect any game.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub anchor: Option<String>,
    /// The part of the tournament that this run folder holds, if the tournament is split between
    /// several machines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// One opening per round. In a round, every lineup plays the same opening. If there are more
    /// rounds than openings, the list repeats.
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
    /// Joins the players' names with `-v-`, for use in a folder name.
    pub fn joined_names(&self) -> String {
        Vec::from_iter(self.players.iter().map(|player| player.name.as_str())).join("-v-")
    }

    /// Returns the lineups: the groups of players who play a game together, as indices into
    /// `players`. In a gauntlet, the challenger comes first. The lineups of players that were added
    /// later follow the earlier ones.
    pub fn lineups(&self) -> Vec<Vec<usize>> {
        let is_challenger = |player: usize| self.challengers.contains(&self.players[player].name);
        let count = self.players.len();
        let pairs = (0..count).flat_map(|a| (a + 1..count).map(move |b| [a, b]));
        let mut lineups: Vec<Vec<usize>> = match self.format {
            Format::Solo => (0..count).map(|player| vec![player]).collect(),
            Format::RoundRobin | Format::Sprt => pairs.map(Vec::from).collect(),
            Format::Gauntlet => pairs
                .filter(|&[a, b]| is_challenger(a) != is_challenger(b))
                .map(|[a, b]| if is_challenger(a) { vec![a, b] } else { vec![b, a] })
                .collect(),
        };
        lineups.sort_by_key(|lineup| self.earlier_sizes.partition_point(|it| !it.has_all(lineup)));
        lineups
    }

    /// Returns the number of players in a game. This is also the number of games that a lineup
    /// plays per round, because each player takes each seat once.
    pub fn seats(&self) -> u64 {
        self.game.sides().len() as u64
    }

    pub fn is_one_game(&self) -> bool {
        self.games == 1 && self.players.len() as u64 == self.seats()
    }

    /// Returns the managed servers that these players need, in ascending order. A server is
    /// identified by the index of the first player that uses it.
    pub fn managed_servers(&self, players: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let first_user = |player: usize| {
            let model = self.players[player].model.as_ref().filter(|model| model.is_managed())?;
            self.players.iter().position(|other| {
                other.model.as_ref().is_some_and(|other| other.shares_server_with(model))
            })
        };
        BTreeSet::from_iter(players.into_iter().filter_map(first_user)).into_iter().collect()
    }

    /// Returns the lineup that needs the most managed servers at once, and the number of servers.
    pub fn lineup_with_most_servers(&self) -> (Vec<usize>, usize) {
        let with_need = |lineup: Vec<usize>| {
            let need = self.managed_servers(lineup.iter().copied()).len();
            (lineup, need)
        };
        let needs = self.lineups().into_iter().map(with_need);
        // `max_by_key` returns the last of equal items, so reversing makes the first lineup win a
        // tie.
        needs.rev().max_by_key(|&(_, count)| count).unwrap_or_default()
    }

    fn validation_error(&self) -> Option<String> {
        let game = self.game.name();
        let seats = self.seats();
        let players = self.players.len();
        let challengers =
            self.players.iter().filter(|player| self.challengers.contains(&player.name)).count();
        if (self.format == Format::Solo) != self.game.is_solo() {
            let must = if self.game.is_solo() { "must" } else { "cannot" };
            Some(format!("`format` {must} be `solo` for {game}"))
        } else if (players as u64) < seats || players > MAX_PLAYERS {
            Some(format!("`players` must have {seats} to {MAX_PLAYERS} entries, not {players}"))
        } else if self.format == Format::Gauntlet && (challengers == 0 || challengers == players) {
            Some("`challengers` must name some of the players, but not all".to_owned())
        } else if self.games.saturating_mul(self.lineups().len() as u64) > MAX_GAMES {
            Some(format!("`games` is too high: a tournament has at most {MAX_GAMES} in total"))
        } else if self.sprt.is_some() && (players, seats) != (2, 2) {
            Some("`sprt` needs a two-player game and exactly two players".to_owned())
        } else if self.rating.as_ref().is_some_and(|goal| {
            goal.rung_ratings.len() != players - 1 || self.challengers != [&*self.players[0].name]
        }) {
            Some("`rating` needs a rating for each player but the first".to_owned())
        } else if self.openings.is_empty() {
            Some("`openings` is empty".to_owned())
        } else {
            let (_, needed) = self.lineup_with_most_servers();
            (needed > self.max_loaded).then(|| format!("`max_loaded` must be at least {needed}"))
        }
    }
}

/// Returns the runner's cache folder, or `None` if the user has no home folder.
fn cache_folder() -> Option<std::path::PathBuf> {
    Some(dirs::cache_dir()?.join("aireversi-tour"))
}

/// Serializes a game as its name.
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
