//! The specification of a run, which is either a tournament or a probe. A probe is a run that asks
//! each player about the same fixed positions instead of playing games.

use std::collections::BTreeSet;

use aireversi_games::Game;
use serde_json::{Value, json};

use super::{Clock, Fingerprint, Model, PlayerSpec, ProbeSpec, Shard, TournamentSpec};
use crate::diagnostic::{Diagnostic, Diagnostics};

#[derive(Clone)]
pub enum RunSpec {
    Tournament(TournamentSpec),
    Probe(ProbeSpec),
}

impl RunSpec {
    pub fn game(&self) -> &'static dyn Game {
        match self {
            Self::Tournament(plan) => plan.game,
            Self::Probe(probe) => probe.game,
        }
    }

    pub fn players(&self) -> &[PlayerSpec] {
        match self {
            Self::Tournament(plan) => &plan.players,
            Self::Probe(probe) => &probe.players,
        }
    }

    pub fn players_mut(&mut self) -> &mut [PlayerSpec] {
        match self {
            Self::Tournament(plan) => &mut plan.players,
            Self::Probe(probe) => &mut probe.players,
        }
    }

    pub fn has_model(&self) -> bool {
        self.players().iter().any(|player| player.model.is_some())
    }

    /// Returns the maximum number of managed models in memory at once. A model is managed if the
    /// runner starts its server.
    pub fn max_loaded(&self) -> usize {
        match self {
            Self::Tournament(plan) => plan.max_loaded,
            Self::Probe(_) => 1,
        }
    }

    pub fn noun(&self) -> &'static str {
        match self {
            Self::Tournament(_) => "tournament",
            Self::Probe(_) => "probe",
        }
    }

    /// Returns the word for one unit of the run's work: "game" in a tournament, and "trial" (one
    /// question to one player) in a probe.
    pub fn unit(&self) -> &'static str {
        match self {
            Self::Tournament(_) => "game",
            Self::Probe(_) => "trial",
        }
    }

    /// Returns this run's part of a tournament that is split between several machines.
    pub fn shard(&self) -> Option<Shard> {
        match self {
            Self::Tournament(plan) => plan.shard,
            Self::Probe(_) => None,
        }
    }

    pub fn is_one_game(&self) -> bool {
        matches!(self, Self::Tournament(plan) if plan.is_one_game())
    }

    /// Returns the player that the run rates against the ladder, if it is such a run.
    pub fn rated_player(&self) -> Option<&PlayerSpec> {
        matches!(self, Self::Tournament(plan) if plan.rating.is_some()).then(|| &self.players()[0])
    }

    pub fn has_human(&self) -> bool {
        self.players().iter().any(PlayerSpec::is_human)
    }

    pub fn mark_unequal_clocks(&mut self) {
        mark_unequal_clocks(self.players_mut());
        // The rungs of the ladder are meant to differ, and no clock limits their search.
        if let Self::Tournament(TournamentSpec { rating: Some(_), players, .. }) = self {
            players.iter_mut().skip(1).for_each(|rung| rung.shows_clock = false);
        }
    }

    /// Prepares this newly built spec for resuming or extending the `recorded` run. It takes over
    /// the ids of that run's games, and copies two more things from it.
    ///
    /// The first is the list of hashes of each player's files, unless one of those files has
    /// changed. The recorded list is preferred because files that the player turned out to write,
    /// such as its log, have been removed from it.
    ///
    /// The second is the clock. A player that was recorded with `Clock::DEFAULT` keeps it, even if
    /// a new run would give it `Clock::DEADLINE_ONLY`.
    pub fn continue_from(&mut self, recorded: &Self) {
        self.keep_ids_of(recorded);
        for (player, recorded) in self.players_mut().iter_mut().zip(recorded.players()) {
            player.fingerprint.continue_from(&recorded.fingerprint);
            if player.clock == Some(Clock::DEADLINE_ONLY) && recorded.clock == Some(Clock::DEFAULT)
            {
                player.clock = recorded.clock;
            }
        }
    }

    /// Returns the reason why this run cannot be played, if there is one. A spec that `config`
    /// built is always valid, but one that was read from a file may not be.
    pub fn validation_error(&self) -> Option<String> {
        let of_players = self.players().iter().find_map(PlayerSpec::validation_error);
        of_players.or_else(|| self.earlier_sizes_error()).or_else(|| match self {
            Self::Tournament(plan) => plan.validation_error(),
            Self::Probe(probe) => probe.validation_error(),
        })
    }

    /// Returns whether only another version can continue this run. The vision player of 0.1.0 does
    /// not count, because its runs are upgraded when they are resumed.
    pub fn needs_other_version(&self) -> bool {
        let mut players = self.players().iter();
        players.any(|it| it.is_of_other_revision(self.game()) && !it.is_v0_1_vision_player())
    }

    /// Fails if a bundled player has changed since this run was saved, so that no run mixes two
    /// versions of a player.
    pub fn check_revisions(&self) -> Result<(), Diagnostics> {
        let fix = "continue with the version that began this run, or begin a new run in another \
            folder; `report` and `export` still work on this run";
        let mut diagnostics = Diagnostics::default();
        for player in self.players().iter().filter(|it| it.is_of_other_revision(self.game())) {
            let cause = format!(
                "{} is no longer the player that began this run: it plays differently in this \
                 version of aireversi-tour",
                player.name
            );
            diagnostics.push(Diagnostic::new(cause).fix(fix));
        }
        diagnostics.check()
    }

    /// Describes the first difference from `other`. Settings that cannot change a result are
    /// ignored. The text completes the sentence "It differs in ...".
    pub fn difference(&self, other: &Self) -> Option<String> {
        if self.noun() != other.noun() {
            return Some(format!("not being a {}", other.noun()));
        }
        // This returns the first key whose value differs between two JSON objects.
        let changed = |ours: &Value, theirs: &Value| {
            let mut keys = ours.as_object()?.keys().chain(theirs.as_object()?.keys());
            keys.find(|key| ours[key] != theirs[key]).cloned()
        };
        let ours = self.normalized();
        let theirs = other.normalized();
        for (index, (player, counterpart)) in self.players().iter().zip(other.players()).enumerate()
        {
            let name = &player.name;
            match changed(&ours["players"][index], &theirs["players"][index]).as_deref() {
                // The lists of players differ, which the last line of this function reports.
                Some("name") => break,
                Some("fingerprint" | "program") => return Some(format!("the program of {name}")),
                Some(key) => return Some(format!("`{key}` of {name}")),
                None => {}
            }
            if let Some(file) = player.fingerprint.changed_file(&counterpart.fingerprint) {
                return Some(format!("the program of {name}: {} has changed", file.display()));
            }
        }
        changed(&ours, &theirs).map(|key| format!("`{key}`"))
    }

    /// Returns the spec as JSON, without the settings that cannot change a result.
    fn normalized(&self) -> Value {
        let normalized = |player: &PlayerSpec| PlayerSpec {
            model: player.model.clone().map(Model::normalized),
            program: player.program.clone().relative_to(player.cwd.as_deref()),
            startup_timeout: None,
            fingerprint: Fingerprint {
                revision: player.fingerprint.revision,
                ..Fingerprint::default()
            },
            ..player.clone()
        };
        let players = self.players().iter().map(normalized).collect();
        match self.clone() {
            Self::Tournament(mut plan) => {
                plan.challengers.sort();
                json!(TournamentSpec { players, max_loaded: 0, anchor: None, shard: None, ..plan })
            }
            Self::Probe(probe) => json!(ProbeSpec { players, ..probe }),
        }
    }
}

/// Sets `shows_clock` on the players that have a clock, if their clocks are unequal. The results
/// then show each such player's clock after its name.
///
/// Players without a clock, such as people, are left out of the comparison. The exception is a
/// model without a clock: it makes the clocks unequal if another model has one.
pub fn mark_unequal_clocks(players: &mut [PlayerSpec]) {
    let has_timed_model = players.iter().any(|it| it.model.is_some() && it.clock.is_some());
    let limits = |player: &PlayerSpec| match player.clock {
        Some(clock) => Some(clock.to_string()),
        None => (player.model.is_some() && has_timed_model).then(String::new),
    };
    let are_unequal = BTreeSet::from_iter(players.iter().filter_map(limits)).len() > 1;
    for player in players {
        player.shows_clock = are_unequal && player.clock.is_some();
    }
}
