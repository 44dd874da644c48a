//! Making a player of a name or a path, through all that it extends.

mod listing;
mod lookup;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use aireversi_games::{GAMES, Game, View};

pub use listing::Listing;
use lookup::{Definition, Scope};

use super::grid::Change;
use super::manifest::Manifest;
use super::profile::Profile;
use super::{ClockTable, Placed, Source, Spanned, program};
use crate::mistake::{Mistake, Mistakes, Place};
use crate::plan::{Builtin, Entrant, LONGEST_NAME, Program, Protocol, is_name};

const LONGEST_CHAIN: usize = 32;

pub type PlayerTables = BTreeMap<Spanned<String>, Manifest>;

/// The players that can be named from one place: a tournament file, or the command line.
pub struct Roster {
    pub game: &'static dyn Game,
    /// For a program that is named by its path.
    pub protocol: Protocol,
    working_folder: PathBuf,
    /// A tournament file, and its `[player.NAME]` tables.
    file: Option<(Source, PlayerTables)>,
}

impl Roster {
    pub fn of_working_folder() -> Result<Self, Mistake> {
        let found = std::env::current_dir();
        let working_folder = found
            .map_err(|error| Mistake::new(format!("cannot use the working folder: {error}")))?;
        Ok(Self { game: GAMES[0], protocol: Protocol::Line, working_folder, file: None })
    }

    pub(super) fn with_tables(self, source: Source, tables: PlayerTables) -> Self {
        Self { file: Some((source, tables)), ..self }
    }

    /// Where the relative paths of the tournament start.
    pub(super) fn folder(&self) -> &Path {
        self.scope().folder.unwrap_or(&self.working_folder)
    }

    fn scope(&self) -> Scope<'_> {
        Scope { folder: self.file.as_ref().map(|(source, _)| &*source.folder), sees_tables: true }
    }

    /// The player that `wanted` stands for, under its own name.
    pub fn entrant(&self, wanted: &Placed<String>, clock: ClockTable) -> Result<Entrant, Mistakes> {
        self.aided(wanted, clock, None)
    }

    /// The same, with or without the aids of its picture, if it sees one.
    pub(super) fn aided(
        &self,
        wanted: &Placed<String>,
        clock: ClockTable,
        aid: Option<bool>,
    ) -> Result<Entrant, Mistakes> {
        let definition = self.find(wanted, self.scope(), &[])?;
        let name = checked(definition.player_name(), &wanted.place)?;
        let mut profile = self.profile(definition, &wanted.place, &mut Vec::new())?;
        if let Some((view, aid)) = profile.view()?.zip(aid) {
            profile.view = Some(Placed::nowhere(View { legal_marks: aid, choices: aid, ..view }));
        }
        profile.enter(name, (self.game, clock), &wanted.place)
    }

    /// That player with the changes of a probe file, named after them.
    pub(super) fn variant(
        &self,
        wanted: &Placed<String>,
        name: &str,
        changes: &[&Change],
        clock: ClockTable,
    ) -> Result<Entrant, Mistakes> {
        let (source, _) = self.file.as_ref().expect("changes come from a file");
        let mut profile =
            self.profile(self.find(wanted, self.scope(), &[])?, &wanted.place, &mut Vec::new())?;
        let mut name = name.to_owned();
        for Change { label, manifest, .. } in changes {
            profile = manifest.clone().apply(source, profile)?;
            name = format!("{name} {label}");
        }
        profile.enter(checked(name, &wanted.place)?, (self.game, clock), &wanted.place)
    }

    /// The first game that none of these players is known not to play.
    pub fn game_of(&self, names: &[&str]) -> Option<&'static dyn Game> {
        let games_of = |name: &&str| {
            let wanted = Placed::nowhere((*name).to_owned());
            let found = self.find(&wanted, self.scope(), &[]).ok()?;
            self.profile(found, &wanted.place, &mut Vec::new()).ok()?.games()
        };
        let known = Vec::from_iter(names.iter().filter_map(games_of));
        GAMES.iter().copied().find(|game| known.iter().all(|games| games.contains(&game.name())))
    }

    /// A player's view, whether or not it could play.
    pub fn view(&self, wanted: &Placed<String>) -> Result<View, Mistakes> {
        let profile =
            self.profile(self.find(wanted, self.scope(), &[])?, &wanted.place, &mut Vec::new())?;
        Ok(profile.view()?.map(|view| view.for_game(self.game)).ok_or_else(|| {
            Mistake::new(format!("{} sees the board, and no picture", wanted.value))
        })?)
    }

    /// A table with no program adjusts the player of its name. If there is none, it is a typo.
    pub(super) fn check_tables(&self, mistakes: &mut Mistakes, playing: &[Placed<String>]) {
        let Some((source, tables)) = &self.file else { return };
        for (name, manifest) in tables {
            let adjusts =
                manifest.extends.is_none() && matches!(manifest.own_program(source), Ok(None));
            let is_extended = tables
                .values()
                .any(|other| other.extends.as_ref().is_some_and(|parent| parent == name));
            if playing.iter().any(|player| player.value == **name) || is_extended {
                continue;
            }
            let table = [Definition::Table(name.to_string())];
            if !adjusts
                || mistakes
                    .note(self.find(&source.placed(name.clone()), self.scope(), &table))
                    .is_some()
            {
                tracing::warn!("[player.{0}] has no effect, since {0} is not in `players`", **name);
            }
        }
    }

    fn profile(
        &self,
        definition: Definition,
        named_at: &Place,
        chain: &mut Vec<Definition>,
    ) -> Result<Profile, Mistakes> {
        if let Definition::Program(path) = definition {
            let profile = Profile::of(
                program::at_path(path, self.folder(), named_at)?,
                self.folder().to_owned(),
            );
            let is_library = matches!(profile.program, Program::Library { .. });
            let protocol = Placed::nowhere(if is_library { Protocol::Line } else { self.protocol });
            return Ok(Profile { protocol, ..profile });
        }
        if let Definition::Model(model) = definition {
            let profile = Profile::of(Program::Builtin(Builtin::Vision), self.folder().to_owned());
            return Ok(Profile { model: Some(model.into_builder(named_at)), ..profile });
        }
        if chain.len() == LONGEST_CHAIN {
            return Err(named_at
                .mistake(format!("more than {LONGEST_CHAIN} players extend one another"))
                .into());
        }
        let (source, manifest) = self.manifest(&definition, named_at)?;
        let base = match manifest.own_program(&source)? {
            Some(program) => Profile::of(program, source.folder.clone()),
            None => {
                let own_name = || Placed {
                    value: definition.name(),
                    place: self.place_of(&definition, &source),
                };
                let parent =
                    manifest.extends.clone().map_or_else(own_name, |name| source.placed(name));
                let scope = Scope {
                    folder: Some(&source.folder),
                    sees_tables: matches!(definition, Definition::Table(_)),
                };
                chain.push(definition);
                let lacks_builtin = manifest.extends.is_none() && manifest.mentions_model();
                let found = self.find(&parent, scope, chain);
                let found = found.map_err(|mistake| {
                    if lacks_builtin { mistake.fix(r#"add builtin = "vision""#) } else { mistake }
                });
                self.profile(found?, &parent.place, chain)?
            }
        };
        manifest.apply(&source, base)
    }
}

fn checked(name: String, place: &Place) -> Result<String, Mistake> {
    if !is_name(&name) {
        let fix = format!("use 1 to {LONGEST_NAME} bytes, without `/` or control characters");
        return Err(place.mistake(format!("{name:?} cannot be a player's name")).fix(fix));
    }
    Ok(name)
}
