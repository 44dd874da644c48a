//! Looking players up by name or path.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use aireversi_games::{GAMES, Game, View};
use serde::Serialize;
use toml::Spanned;

use super::grid::Change;
use super::manifest::Manifest;
use super::profile::Profile;
use super::source::resolve;
use super::{ClockTable, Placed, Source, bundled, program};
use crate::mistake::{Mistake, Mistakes, Place};
use crate::plan::{Entrant, Kind, Protocol};

const LONGEST_NAME: usize = 200;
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

/// Where a player is defined.
#[derive(Clone, PartialEq)]
enum Definition {
    Table(String),
    File(PathBuf),
    Bundled(&'static str, &'static str),
    Program(PathBuf),
}

/// Where a name was written, which decides where it is looked for.
#[derive(Clone, Copy)]
struct Scope<'a> {
    /// The folder of the file, if it was written in one.
    folder: Option<&'a Path>,
    sees_tables: bool,
}

#[derive(Serialize)]
pub struct Listing {
    pub name: String,
    /// `bundled`, or the manifest's path.
    pub source: String,
    pub description: Option<String>,
    /// `None` if its manifest cannot be read.
    pub kind: Option<Kind>,
    /// `None` if it may know any game.
    pub plays: Option<Vec<&'static str>>,
    /// `None` if it sees no picture.
    pub view: Option<View>,
    /// Why it cannot play as it is.
    pub problem: Option<String>,
    /// True also if its manifest cannot be read.
    #[serde(skip)]
    pub may_have_model: bool,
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
        let name = checked(definition.name(), &wanted.place)?;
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
            if playing.iter().any(|player| player.value == *name.get_ref()) || is_extended {
                continue;
            }
            let table = [Definition::Table(name.get_ref().clone())];
            if !adjusts
                || mistakes
                    .note(self.find(&source.placed(name.clone()), self.scope(), &table))
                    .is_some()
            {
                tracing::warn!("[player.{name}] has no effect, since {name} is not in `players`");
            }
        }
    }

    pub fn list(&self) -> Vec<Listing> {
        let describe = |definition: Definition| {
            let place = Place::default();
            let source = match &definition {
                Definition::File(path) => self.shown(path).display().to_string(),
                _ => "bundled".to_owned(),
            };
            let manifest = self.manifest(&definition, &place).ok().map(|(_, manifest)| manifest);
            let (name, profile) =
                (definition.name(), self.profile(definition, &place, &mut Vec::new()));
            let has_model = profile.as_ref().is_ok_and(|profile| profile.model.is_some());
            Listing {
                name,
                source,
                kind: profile.as_ref().ok().map(|profile| Kind::of(&profile.program, has_model)),
                plays: profile.as_ref().ok().and_then(Profile::games),
                view: profile.as_ref().ok().and_then(|profile| profile.view().ok()?),
                may_have_model: has_model || manifest.as_ref().is_none_or(Manifest::mentions_model),
                description: manifest.and_then(|manifest| manifest.description),
                problem: profile
                    .and_then(|profile| profile.model(&place))
                    .err()
                    .map(|all| all.first_cause().to_owned()),
            }
        };
        let mut seen = std::collections::HashSet::new();
        self.known(self.scope())
            .into_iter()
            .filter(|found| seen.insert(found.name()))
            .map(describe)
            .collect()
    }

    /// Every named player in reach, in the order of looking up.
    fn known(&self, scope: Scope) -> Vec<Definition> {
        let tables =
            self.file.iter().filter(|_| scope.sees_tables).flat_map(|(_, tables)| tables.keys());
        let mut known: Vec<_> =
            tables.map(|name| Definition::Table(name.get_ref().clone())).collect();
        let homes = [scope.folder, scope.folder.and_then(Path::parent), Some(&self.working_folder)];
        for home in homes.into_iter().flatten() {
            let entries = home.join("players").read_dir().into_iter().flatten().flatten();
            let mut files: Vec<_> =
                entries.map(|entry| entry.path()).filter(|path| is_manifest(path)).collect();
            files.sort();
            known.extend(files.into_iter().map(Definition::File));
        }
        known.extend(bundled::PLAYERS.iter().map(|&(name, text)| Definition::Bundled(name, text)));
        known
    }

    /// Skips what is `in_use`, so that a player can extend the next one of its own name.
    fn find(
        &self,
        wanted: &Placed<String>,
        scope: Scope,
        in_use: &[Definition],
    ) -> Result<Definition, Mistake> {
        let Placed { value: name, place } = wanted;
        let known = self.known(scope);
        let path = resolve(scope.folder.unwrap_or(&self.working_folder), name);
        let at_path = path.is_file().then(|| {
            if is_manifest(&path) {
                Definition::File(path.clone())
            } else {
                Definition::Program(path.clone())
            }
        });
        let matches: Vec<_> =
            known.iter().filter(|found| found.name() == *name).cloned().chain(at_path).collect();
        if let Some(found) = matches.iter().find(|found| !in_use.contains(found)) {
            return Ok(found.clone());
        }
        let extends_own_name = in_use.last().is_some_and(|last| last.name() == *name);
        let cause = if extends_own_name {
            format!(
                "`{name}` has no `command`, `library` or `builtin`, and no other player to build on"
            )
        } else if !matches.is_empty() {
            return Err(place
                .mistake(format!("`{name}` extends itself"))
                .fix("give one of these players a program"));
        } else if name.contains(['/', '.']) {
            let fix = match Path::new("players").join(name) {
                nearby if self.folder().join(&nearby).is_file() => {
                    format!("did you mean {}?", nearby.display())
                }
                _ if name.contains(" -") => "a program with arguments needs a manifest, with command = [\"PROGRAM\", \"ARGUMENT\"]".to_owned(),
                _ => "correct the path, or build the program first".to_owned(),
            };
            return Err(place.mistake(format!("there is no file {}", path.display())).fix(fix));
        } else {
            format!("there is no player `{name}`")
        };
        let mut names: Vec<_> =
            known.iter().filter(|found| !in_use.contains(found)).map(Definition::name).collect();
        names.sort();
        names.dedup();
        Err(place.mistake(cause).among(name, names.iter().map(String::as_str)))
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
            return Ok(Profile { protocol: Placed::nowhere(self.protocol), ..profile });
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

    fn manifest(
        &self,
        definition: &Definition,
        named_at: &Place,
    ) -> Result<(Source, Manifest), Mistake> {
        let source = match definition {
            Definition::Table(name) => {
                let (source, tables) = self.file.as_ref().expect("a table comes from a file");
                return Ok((source.clone(), tables[name.as_str()].clone()));
            }
            Definition::File(path) | Definition::Program(path) => {
                Source::read_toml(self.shown(path), named_at)?
            }
            Definition::Bundled(name, text) => {
                Source::new(&format!("bundled {name}.toml"), text, self.working_folder.clone())
            }
        };
        source.parse().map(|manifest| (source, manifest))
    }

    fn place_of(&self, definition: &Definition, source: &Source) -> Place {
        let table = self.file.as_ref().and_then(|(_, tables)| match definition {
            Definition::Table(name) => tables.get_key_value(name.as_str()),
            _ => None,
        });
        source.place(table.map_or(0..0, |(name, _)| name.span()))
    }

    fn shown<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.working_folder).unwrap_or(path)
    }
}

impl Definition {
    fn name(&self) -> String {
        match self {
            Self::Table(name) => name.clone(),
            Self::Bundled(name, _) => (*name).to_owned(),
            Self::File(path) | Self::Program(path) => {
                // In `edax-4.6` the last part is a version, and no ending.
                let has_ending = path.extension().is_some_and(|ending| {
                    ending.as_encoded_bytes().first().is_some_and(u8::is_ascii_alphabetic)
                });
                let name = if has_ending { path.file_stem() } else { path.file_name() };
                name.unwrap_or_default().to_string_lossy().into_owned()
            }
        }
    }
}

fn checked(name: String, place: &Place) -> Result<String, Mistake> {
    if name.is_empty()
        || name.len() > LONGEST_NAME
        || name.contains(|c: char| c.is_control() || c == '/')
    {
        let fix = format!("use 1 to {LONGEST_NAME} bytes, without `/` or control characters");
        return Err(place.mistake(format!("{name:?} cannot be a player's name")).fix(fix));
    }
    Ok(name)
}

fn is_manifest(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"))
}
