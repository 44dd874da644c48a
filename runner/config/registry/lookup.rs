//! Finds the definition of a player from its name or path. Most players are defined by a manifest:
//! a TOML file or table that says how to start the player.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use super::PlayerRegistry;
use crate::config::manifest::Manifest;
use crate::config::model::Shorthand;
use crate::config::overrides::Overrides;
use crate::config::{Located, Source, bundled, resolve};
use crate::diagnostic::{Diagnostic, Location, closest};

/// Where a player is defined.
#[derive(Clone, PartialEq)]
pub(super) enum Definition {
    /// A `[player.NAME]` table in the tournament file or probe file.
    Table(String),
    /// A manifest file.
    File(PathBuf),
    /// The name and the manifest text of a player that is built into the binary.
    Bundled(&'static str, &'static str),
    /// A program, script or library that was given by its path, without a manifest.
    Program(PathBuf),
    /// A model that was named without a manifest, such as `openai/gpt-5`.
    Model(Shorthand),
}

/// Where a name was written, which determines where it is looked up.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    /// The folder of the file that contains the name, or `None` for the command line.
    pub folder: Option<&'a Path>,
    /// Whether the name may refer to a `[player.NAME]` table. A name in a manifest file may not.
    pub sees_tables: bool,
}

impl PlayerRegistry {
    /// Returns every named player that is visible from `scope`, in lookup order: the
    /// `[player.NAME]` tables, the manifests in `players` folders, and then the bundled players.
    pub(super) fn known(&self, scope: Scope) -> Vec<Definition> {
        let tables =
            self.file.iter().filter(|_| scope.sees_tables).flat_map(|(_, tables)| tables.keys());
        let mut known: Vec<_> = tables.map(|name| Definition::Table(name.to_string())).collect();
        let folders =
            [scope.folder, scope.folder.and_then(Path::parent), Some(&self.working_folder)];
        for folder in folders.into_iter().flatten() {
            let entries = folder.join("players").read_dir().into_iter().flatten().flatten();
            let mut files: Vec<_> =
                entries.map(|entry| entry.path()).filter(|path| is_manifest(path)).collect();
            files.sort();
            known.extend(files.into_iter().map(Definition::File));
        }
        known.extend(bundled::PLAYERS.iter().map(|&(name, text)| Definition::Bundled(name, text)));
        known
    }

    /// Splits `wanted` into the name to pass to `find`, and the settings in the brackets after it.
    pub(super) fn split(
        &self,
        wanted: &Located<String>,
        scope: Scope,
        in_use: &[Definition],
    ) -> Result<(Located<String>, Overrides), Diagnostic> {
        let folder = scope.folder.unwrap_or(&self.working_folder);
        let known = LazyCell::new(|| self.known(scope));
        Overrides::split(wanted, folder, |name| {
            known.iter().any(|found| found.name() == name && !in_use.contains(found))
                || resolve(folder, name).is_file()
        })
    }

    /// Finds the definition of the player `wanted`.
    ///
    /// `in_use` holds the definitions already visited while following `extends`, the key by which
    /// one player inherits the settings of another. They are skipped, so that a player can extend
    /// another player with the same name that comes later in the lookup order.
    pub(super) fn find(
        &self,
        wanted: &Located<String>,
        scope: Scope,
        in_use: &[Definition],
    ) -> Result<Definition, Diagnostic> {
        let Located { value: name, location } = wanted;
        let known = self.known(scope);
        let path = resolve(scope.folder.unwrap_or(&self.working_folder), name);
        let mut matches =
            Vec::from_iter(known.iter().filter(|found| found.name() == *name).cloned());
        // A name such as `openai/gpt-5` means a model only if there is no file with that path.
        if !path.is_file() {
            matches.extend(Shorthand::parse(wanted)?.map(Definition::Model));
        } else if is_manifest(&path) {
            matches.push(Definition::File(path.clone()));
        } else {
            let model = Shorthand::of_file(&path, location)?.map(Definition::Model);
            matches.push(model.unwrap_or(Definition::Program(path.clone())));
        }
        if let Some(found) = matches.iter().find(|found| !in_use.contains(found)) {
            return Ok(found.clone());
        }
        // A manifest with no program and no `extends` implicitly extends a player of its own name.
        let extends_own_name = in_use.last().is_some_and(|last| last.name() == *name);
        let cause = if extends_own_name {
            format!(
                "`{name}` has no `command`, `library` or `builtin`, and no other player to build on"
            )
        } else if !matches.is_empty() {
            return Err(location
                .diagnostic(format!("`{name}` extends itself"))
                .fix("give one of these players a program"));
        } else if name.contains(['/', '.']) {
            let providers = Vec::from_iter(Shorthand::prefixes());
            let first_part = name.split_once('/').map(|(first, _)| first);
            let is_not_folder = |first: &&str| {
                !first.is_empty()
                    && !first.starts_with(['.', '~'])
                    && !self.folder().join(first).exists()
            };
            let fix = match Path::new("players").join(name) {
                nearby if self.folder().join(&nearby).is_file() => {
                    format!("did you mean {}?", nearby.display())
                }
                _ if name.contains(" -") => "a program with arguments needs a manifest, with command = [\"PROGRAM\", \"ARGUMENT\"]".to_owned(),
                _ if let Some(first) = first_part.filter(is_not_folder) => match closest(first, &providers) {
                    Some(provider) => format!("did you mean {provider}{}?", &name[first.len()..]),
                    None => format!("correct the path, or name a model as PROVIDER/MODEL, with one of: {}", providers.join(", ")),
                },
                _ => "correct the path, or build the program first".to_owned(),
            };
            return Err(location
                .diagnostic(format!("there is no file {}", path.display()))
                .fix(fix));
        } else {
            format!("there is no player `{name}`")
        };
        let mut names: Vec<_> =
            known.iter().filter(|found| !in_use.contains(found)).map(Definition::name).collect();
        names.sort();
        names.dedup();
        Err(location.diagnostic(cause).suggest(name, names.iter().map(String::as_str)))
    }

    pub(super) fn manifest(
        &self,
        definition: &Definition,
        named_at: &Location,
    ) -> Result<(Source, Manifest), Diagnostic> {
        let source = match definition {
            Definition::Table(name) => {
                let (source, tables) = self.file.as_ref().expect("a table comes from a file");
                return Ok((source.clone(), tables[name.as_str()].clone()));
            }
            Definition::File(path) => Source::read_toml(self.shown(path), named_at)?,
            Definition::Program(_) | Definition::Model(_) => unreachable!("these have no manifest"),
            Definition::Bundled(name, text) => {
                Source::new(&format!("bundled {name}.toml"), text, self.working_folder.clone())
            }
        };
        source.parse().map(|manifest| (source, manifest))
    }

    /// Returns the location to show in an error about the whole definition: the name of its table,
    /// or the start of its file.
    pub(super) fn location_of(&self, definition: &Definition, source: &Source) -> Location {
        let table = self.file.as_ref().and_then(|(_, tables)| match definition {
            Definition::Table(name) => tables.get_key_value(name.as_str()),
            _ => None,
        });
        source.location(table.map_or(0..0, |(name, _)| name.span()))
    }

    /// Shortens a path for display, by making it relative to the working folder if it is inside.
    pub(super) fn shown<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.working_folder).unwrap_or(path)
    }
}

impl Definition {
    /// Returns the name that the player has in a run. For example, the player that the table
    /// `[player."openai/gpt-5"]` defines is called `gpt-5`.
    pub(super) fn player_name(&self) -> String {
        let name = self.name();
        match name.split_once('/') {
            Some((prefix, model)) if Shorthand::prefixes().any(|known| known == prefix) => {
                model.rsplit('/').next().unwrap_or(model).to_owned()
            }
            _ => name,
        }
    }

    pub(super) fn name(&self) -> String {
        match self {
            Self::Table(name) => name.clone(),
            Self::Model(model) => model.player_name(),
            Self::Bundled(name, _) => (*name).to_owned(),
            Self::File(path) | Self::Program(path) => {
                // In `edax-4.6`, the last part is a version number, not a file extension.
                let has_extension = path.extension().is_some_and(|ending| {
                    ending.as_encoded_bytes().first().is_some_and(u8::is_ascii_alphabetic)
                });
                let name = if has_extension { path.file_stem() } else { path.file_name() };
                name.unwrap_or_default().to_string_lossy().into_owned()
            }
        }
    }
}

fn is_manifest(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"))
}
