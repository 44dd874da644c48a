//! Reads a probe from a file or from the command line, and turns it into a `ProbeSpec`.
//!
//! A probe is a run that asks each player about the same fixed positions, instead of playing games.
//! A probe file can also ask for variants, which are copies of a player with different settings.

use std::collections::BTreeMap;
use std::path::Path;

use aireversi_games::GAMES;
use schemars::JsonSchema;
use serde::Deserialize;

use super::grid::{Grid, GridTable};
use super::openings::check_start_positions;
use super::player_list::{
    check_keys_stay_private, check_no_duplicates, game_named, make_names_unique,
};
use super::registry::PlayerTables;
use super::{ClockTable, Located, PlayerRegistry, PositionChoice, Source, Spanned};
use crate::diagnostic::{Diagnostic, Diagnostics, Location};
use crate::plan::{
    DEFAULT_PROBE_POSITIONS, DEFAULT_PROBE_SEED, MAX_PLAYERS, PlayerSpec, ProbeSpec, Task,
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProbeFile {
    /// The name of the game.
    #[schemars(extend("enum" = Vec::from_iter(GAMES.iter().map(|game| game.name()))))]
    game: Option<Spanned<String>>,
    /// The players, each given as a name or as the path of a manifest, program or library.
    #[schemars(length(min = 1, max = MAX_PLAYERS))]
    players: Spanned<Vec<Spanned<String>>>,
    /// How many positions each player is asked about, or the path of a file of positions.
    positions: Option<Spanned<PositionChoice>>,
    /// Whether to add the tasks `legal` and `choose`, and name the first step at which each player
    /// fails.
    diagnose: Option<Spanned<bool>>,
    /// The random seed for the positions.
    seed: Option<u64>,
    /// The tasks to skip. A task is one kind of question that is asked about each position.
    skip: Option<Spanned<Vec<Task>>>,
    /// The players' time limits. They do not apply to models.
    clock: Option<Spanned<ClockTable>>,
    /// Player settings to compare, each with a list of values. Each player is tested once with
    /// every combination of the values.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, serde_json::Value>")]
    grid: GridTable,
    /// Player settings to compare, each with a list of values. Each value is tested separately, and
    /// is not combined with the other values in this table.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, serde_json::Value>")]
    vary: GridTable,
    /// Inline player manifests, by name. A manifest without a program changes the settings of the
    /// existing player with that name.
    #[serde(default)]
    player: PlayerTables,
}

/// The settings of a probe before validation. Command-line flags may still change them.
pub struct ProbeRequest {
    pub game: Located<String>,
    players: Located<Vec<Located<String>>>,
    pub positions: Located<PositionChoice>,
    pub diagnose: Located<bool>,
    pub seed: u64,
    pub skip: Located<Vec<Task>>,
    clock: Located<ClockTable>,
    grid: Grid,
    registry: PlayerRegistry,
}

impl ProbeRequest {
    /// Builds a request from the command's arguments: either the path of one probe file, or a list
    /// of players. A TOML file's keys show whether it is a probe file or a manifest.
    pub fn of(words: Vec<String>) -> Result<Self, Diagnostics> {
        for word in words.iter().filter(|word| word.to_lowercase().ends_with(".toml")) {
            let source = Source::read_named_on_command_line(Path::new(word))?;
            let keys: toml::Table = source.parse()?;
            match ["players", "player", "positions", "diagnose", "grid", "vary"]
                .iter()
                .any(|&key| keys.contains_key(key))
            {
                true if words.len() == 1 => return Self::read(source),
                true => {
                    return Err(Diagnostic::new(format!("{word} is a probe file, not a player"))
                        .fix("give it as the only argument, and list all the players in its `players`")
                        .into());
                }
                false => {}
            }
        }
        Ok(Self {
            game: Located::unlocated(GAMES[0].name().to_owned()),
            players: Located::unlocated(words.into_iter().map(Located::unlocated).collect()),
            positions: Located::unlocated(PositionChoice::Count(DEFAULT_PROBE_POSITIONS as i64)),
            diagnose: Located::unlocated(false),
            seed: DEFAULT_PROBE_SEED,
            skip: Located::unlocated(Vec::new()),
            clock: Located::unlocated(ClockTable::default()),
            grid: Grid::default(),
            registry: PlayerRegistry::of_working_folder()?,
        })
    }

    fn read(source: Source) -> Result<Self, Diagnostics> {
        let (file, default): (ProbeFile, _) = (source.parse()?, Self::of(Vec::new())?);
        Ok(Self {
            game: file.game.map_or(default.game, |game| source.located(game)),
            players: source.located_list(file.players),
            positions: file.positions.map_or(default.positions, |count| source.located(count)),
            diagnose: file.diagnose.map_or(default.diagnose, |it| source.located(it)),
            seed: file.seed.unwrap_or(default.seed),
            skip: file.skip.map_or(default.skip, |skip| source.located(skip)),
            clock: file.clock.map_or(default.clock, |clock| source.located(clock)),
            grid: Grid::of(&source, file.grid, file.vary)?,
            registry: default.registry.with_tables(source, file.player),
        })
    }

    /// Validates the probe and builds its spec. All errors are reported together.
    pub fn plan(mut self) -> Result<ProbeSpec, Diagnostics> {
        let mut diagnostics = Diagnostics::default();
        let game = game_named(&self.game)?;
        self.registry.game = game;
        diagnostics.record(self.clock.value.check(&self.clock.location));
        // A path on the command line is relative to the working folder, even with a probe file.
        let is_in_file = self.positions.location.is_in_file();
        let folder = if is_in_file { self.registry.folder() } else { Path::new("") };
        let positions = diagnostics.record(self.positions.choose(game, folder, self.seed));
        let positions = positions.unwrap_or_default();
        let tasks = diagnostics.record(self.tasks()).unwrap_or_default();
        let players = diagnostics.record(self.specs()).unwrap_or_default();
        diagnostics.record(check_keys_stay_private(&players));
        diagnostics.record(check_start_positions(&players, &positions, &self.positions.location));
        self.registry.check_tables(&mut diagnostics, &self.players.value);
        diagnostics.check()?;
        Ok(ProbeSpec {
            game,
            seed: self.seed,
            players,
            tasks,
            earlier_sizes: Vec::new(),
            own_positions: matches!(self.positions.value, PositionChoice::File(_)),
            positions,
        })
    }

    fn tasks(&self) -> Result<Vec<Task>, Diagnostic> {
        let Located { value: skipped, location } = &self.skip;
        let Located { value: diagnoses, location: asked_at } = &self.diagnose;
        let game = self.registry.game;
        if skipped.contains(&Task::Play) {
            let cause = "the task `play` cannot be skipped: a probe always plays";
            return Err(location.diagnostic(cause).fix("skip only read, blank or text"));
        }
        if *diagnoses && !game.info().hides_legal_moves {
            let cause =
                format!("{} has no diagnosis, since its legal moves are plain", game.name());
            return Err(asked_at.diagnostic(cause).fix("probe without it"));
        }
        let is_needed = |task: &&Task| **task == Task::Read || task.is_for_diagnosis();
        if let Some(task) = skipped.iter().find(is_needed).filter(|_| *diagnoses) {
            let cause = format!("a diagnosis needs the task `{}`", task.word());
            return Err(location.diagnostic(cause).fix("skip only blank or text"));
        }
        let is_asked =
            |task: &Task| !skipped.contains(task) && (*diagnoses || !task.is_for_diagnosis());
        Ok(Task::ALL.into_iter().filter(is_asked).collect())
    }

    /// Builds every player of the probe, including the variants that `[grid]` and `[vary]` ask for.
    fn specs(&self) -> Result<Vec<PlayerSpec>, Diagnostics> {
        let Located { value: wanted, location } = &self.players;
        let bad_count = |location: &Location| {
            location
                .diagnostic(format!("a probe takes 1 to {MAX_PLAYERS} players, variants included"))
        };
        if !(1..=MAX_PLAYERS).contains(&wanted.len()) {
            return Err(bad_count(location).into());
        }
        let mut diagnostics = Diagnostics::default();
        diagnostics.record(check_no_duplicates(wanted));
        let mut bases = Vec::from_iter(
            wanted.iter().filter_map(|player| diagnostics.record(self.player_spec(player))),
        );
        diagnostics.check()?;
        make_names_unique(&mut bases, wanted);
        let variants = Vec::from_iter(bases.iter().map(|base| self.grid.variants(base)));
        if variants.iter().map(Vec::len).sum::<usize>() > MAX_PLAYERS {
            return Err(bad_count(location)
                .fix("move settings from [grid] to [vary], which tries each by itself")
                .into());
        }
        self.grid.warn_of_unused_settings(&bases);
        let mut specs = Vec::<PlayerSpec>::new();
        for ((base, wanted), variants) in bases.iter().zip(wanted).zip(variants) {
            let first = specs.len();
            for changes in variants {
                let variant = match changes.is_empty() {
                    true => base.clone(),
                    false => {
                        self.registry.variant(wanted, &base.name, &changes, self.clock.value)?
                    }
                };
                let mut earlier = specs[first..].iter();
                if let Some(twin) =
                    earlier.find(|it| it.request_settings() == variant.request_settings())
                {
                    tracing::warn!(
                        "`{}` is left out, because it has the same settings as `{}`",
                        variant.name,
                        twin.name
                    );
                    continue;
                }
                if specs.iter().any(|earlier| earlier.name == variant.name) {
                    let cause = format!("two variants would be named `{}`", variant.name);
                    return Err(wanted
                        .location
                        .diagnostic(cause)
                        .fix("give their prompt files different names")
                        .into());
                }
                specs.push(variant);
            }
        }
        Ok(specs)
    }

    fn player_spec(&self, wanted: &Located<String>) -> Result<PlayerSpec, Diagnostics> {
        let spec = self.registry.spec(wanted, self.clock.value)?;
        let refusal: Diagnostic =
            wanted.location.diagnostic("a probe cannot ask a person").fix("use `play`");
        if spec.is_human() { Err(refusal.into()) } else { Ok(spec) }
    }
}
