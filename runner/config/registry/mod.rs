//! Turns a player's name or path into a `PlayerSpec`. It finds the player's manifest (the TOML file
//! or table that describes the player), and merges it with the manifests that it `extends`.

mod listing;
mod lookup;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use aireversi_games::{GAMES, Game, View};

pub use listing::Listing;
use lookup::{Definition, Scope};

use super::grid::GridValue;
use super::manifest::Manifest;
use super::player_builder::PlayerBuilder;
use super::{ClockTable, Located, Presentation, Source, Spanned, program};
use crate::diagnostic::{Diagnostic, Diagnostics, Location};
use crate::plan::{Builtin, MAX_NAME_BYTES, PlayerSpec, Program, Protocol, is_valid_name};

const MAX_EXTENDS_DEPTH: usize = 32;

/// The `[player.NAME]` tables of a file, by name.
pub type PlayerTables = BTreeMap<Spanned<String>, Manifest>;

/// The players that are available to one tournament file, probe file or command line. A probe is a
/// run that asks each player about the same fixed positions instead of playing games.
pub struct PlayerRegistry {
    pub game: &'static dyn Game,
    /// The protocol of programs that are given as paths.
    pub protocol: Protocol,
    working_folder: PathBuf,
    /// The tournament file or probe file, if there is one, and its `[player.NAME]` tables.
    file: Option<(Source, PlayerTables)>,
}

impl PlayerRegistry {
    pub fn of_working_folder() -> Result<Self, Diagnostic> {
        let found = std::env::current_dir();
        let working_folder = found
            .map_err(|error| Diagnostic::new(format!("cannot use the working folder: {error}")))?;
        Ok(Self { game: GAMES[0], protocol: Protocol::Line, working_folder, file: None })
    }

    pub(super) fn with_tables(self, source: Source, tables: PlayerTables) -> Self {
        Self { file: Some((source, tables)), ..self }
    }

    /// Returns the folder that the tournament's relative paths are resolved against.
    pub(super) fn folder(&self) -> &Path {
        self.scope().folder.unwrap_or(&self.working_folder)
    }

    fn scope(&self) -> Scope<'_> {
        Scope { folder: self.file.as_ref().map(|(source, _)| &*source.folder), sees_tables: true }
    }

    /// Builds the player that `wanted` refers to.
    pub fn spec(
        &self,
        wanted: &Located<String>,
        clock: ClockTable,
    ) -> Result<PlayerSpec, Diagnostics> {
        self.spec_with_aid(wanted, clock, None)
    }

    /// Builds the player like `spec`. If the player sees a picture, `aid` can override whether that
    /// picture shows the legal moves. `Some(true)` shows them, as rings (`legal_marks`) or by
    /// number (`choices`), `Some(false)` hides them, and `None` keeps the player's own setting.
    pub(super) fn spec_with_aid(
        &self,
        wanted: &Located<String>,
        clock: ClockTable,
        aid: Option<bool>,
    ) -> Result<PlayerSpec, Diagnostics> {
        let (name, mut builder) = self.player(wanted)?;
        let name = checked_name(name, &wanted.location)?;
        if let Some((view, aid)) = builder.view()?.zip(aid) {
            builder.view =
                Some(Located::unlocated(View { legal_marks: aid, choices: aid, ..view }));
        }
        builder.build(name, self.game, clock, &wanted.location)
    }

    /// Builds a variant, which is a copy of the player with some settings changed by a probe file.
    /// The label of each change is appended to the variant's name.
    pub(super) fn variant(
        &self,
        wanted: &Located<String>,
        name: &str,
        changes: &[&GridValue],
        clock: ClockTable,
    ) -> Result<PlayerSpec, Diagnostics> {
        let (_, mut builder) = self.player(wanted)?;
        let mut name = name.to_owned();
        for GridValue { label, change } in changes {
            builder = change.apply(builder)?;
            name = format!("{name} {label}");
        }
        builder.build(checked_name(name, &wanted.location)?, self.game, clock, &wanted.location)
    }

    /// Returns the first game that all these players support. A player whose games are not known is
    /// taken to support every game.
    pub fn game_of(&self, names: &[&str]) -> Option<&'static dyn Game> {
        let games_of = |name: &&str| {
            let wanted = Located::unlocated((*name).to_owned());
            let (wanted, _) = self.split(&wanted, self.scope(), &[]).ok()?;
            let found = self.find(&wanted, self.scope(), &[]).ok()?;
            self.builder(found, &wanted.location, &mut Vec::new()).ok()?.games()
        };
        let known = Vec::from_iter(names.iter().filter_map(games_of));
        GAMES.iter().copied().find(|game| known.iter().all(|games| games.contains(&game.name())))
    }

    /// Returns the settings for drawing a player's picture. This does not check that the player is
    /// ready to play.
    pub fn view(&self, wanted: &Located<String>) -> Result<View, Diagnostics> {
        let (_, builder) = self.player(wanted)?;
        Ok(builder.view()?.map(|view| view.for_game(self.game)).ok_or_else(|| {
            Diagnostic::new(format!("{} sees the board as text, and gets no picture", wanted.value))
        })?)
    }

    /// Returns how a player is asked about a position. This does not check that the player is ready
    /// to play.
    pub fn presentation(&self, wanted: &Located<String>) -> Result<Presentation, Diagnostics> {
        let (_, builder) = self.player(wanted)?;
        if !builder.is(Builtin::Vision) {
            return Ok(Presentation::with_view(self.game, self.view(wanted)?));
        }
        let view = builder.view()?.map(|view| view.for_game(self.game));
        let prompt = builder.load_prompt(self.game, view.as_ref())?;
        Ok(Presentation::new(view, prompt, &builder.options)?)
    }

    /// Warns about each `[player.NAME]` table that no player uses.
    ///
    /// A table with no program and no `extends` is meant to change the existing player `NAME`. If
    /// there is no such player, the name is probably misspelled, so this is an error instead.
    pub(super) fn check_tables(&self, diagnostics: &mut Diagnostics, playing: &[Located<String>]) {
        let Some((source, tables)) = &self.file else { return };
        for (name, manifest) in tables {
            let adjusts =
                manifest.extends.is_none() && matches!(manifest.own_program(source), Ok(None));
            let names_table = |written: &str| {
                let rest = written.strip_prefix(name.as_str());
                rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('['))
            };
            let is_extended = tables
                .values()
                .filter_map(|other| other.extends.as_ref())
                .any(|it| names_table(it));
            if playing.iter().any(|player| names_table(&player.value)) || is_extended {
                continue;
            }
            // For a table that only changes settings, `find` looks for the player to change,
            // skipping the table itself. If that fails, the error replaces the warning.
            let table = [Definition::Table(name.to_string())];
            if !adjusts
                || diagnostics
                    .record(self.find(&source.located(name.clone()), self.scope(), &table))
                    .is_some()
            {
                tracing::warn!("[player.{0}] has no effect, since {0} is not in `players`", **name);
            }
        }
    }

    /// Returns the name that the player `wanted` has in a run, and its merged settings. Both
    /// include any settings in brackets, as in `bot[depth=3]`.
    fn player(&self, wanted: &Located<String>) -> Result<(String, PlayerBuilder), Diagnostics> {
        let (wanted, overrides) = self.split(wanted, self.scope(), &[])?;
        let definition = self.find(&wanted, self.scope(), &[])?;
        let name = definition.player_name() + &overrides.label;
        let builder =
            overrides.apply(self.builder(definition, &wanted.location, &mut Vec::new())?)?;
        overrides.check_game_has_keys(self.game)?;
        Ok((name, builder))
    }

    /// Returns the merged settings of `definition` and of all the players that it extends. `chain`
    /// holds the definitions that led here, and is used to detect cycles.
    fn builder(
        &self,
        definition: Definition,
        named_at: &Location,
        chain: &mut Vec<Definition>,
    ) -> Result<PlayerBuilder, Diagnostics> {
        if let Definition::Program(path) = definition {
            let builder = PlayerBuilder::of(
                program::at_path(path, self.folder(), named_at)?,
                self.folder().to_owned(),
            );
            let is_library = matches!(builder.program, Program::Library { .. });
            let protocol =
                Located::unlocated(if is_library { Protocol::Line } else { self.protocol });
            return Ok(PlayerBuilder { protocol, ..builder });
        }
        if let Definition::Model(model) = definition {
            let builder =
                PlayerBuilder::of(Program::Builtin(Builtin::Vision), self.folder().to_owned());
            return Ok(PlayerBuilder { model: Some(model.into_builder(named_at)), ..builder });
        }
        if chain.len() == MAX_EXTENDS_DEPTH {
            return Err(named_at
                .diagnostic(format!("more than {MAX_EXTENDS_DEPTH} players extend one another"))
                .into());
        }
        let (source, manifest) = self.manifest(&definition, named_at)?;
        let base = match manifest.own_program(&source)? {
            Some(program) => PlayerBuilder::of(program, source.folder.clone()),
            None => {
                // Without `extends`, the parent is the next player with the same name in the lookup
                // order. For example, a `[player.beginner]` table changes the bundled `beginner`.
                let own_name = || Located {
                    value: definition.name(),
                    location: self.location_of(&definition, &source),
                };
                let parent =
                    manifest.extends.clone().map_or_else(own_name, |name| source.located(name));
                let scope = Scope {
                    folder: Some(&source.folder),
                    sees_tables: matches!(definition, Definition::Table(_)),
                };
                chain.push(definition);
                let (parent, overrides) = self.split(&parent, scope, chain)?;
                // If no parent is found and the manifest describes a model, the user probably
                // forgot to name its program.
                let lacks_builtin = manifest.extends.is_none() && manifest.mentions_model();
                let found = self.find(&parent, scope, chain);
                let found = found.map_err(|diagnostic| {
                    if lacks_builtin {
                        diagnostic.fix(r#"add builtin = "vision""#)
                    } else {
                        diagnostic
                    }
                });
                overrides.apply(self.builder(found?, &parent.location, chain)?)?
            }
        };
        manifest.apply(&source, base)
    }
}

fn checked_name(name: String, location: &Location) -> Result<String, Diagnostic> {
    if !is_valid_name(&name) {
        let fix = format!("use 1 to {MAX_NAME_BYTES} bytes, without `/` or control characters");
        return Err(location.diagnostic(format!("{name:?} cannot be a player's name")).fix(fix));
    }
    Ok(name)
}
