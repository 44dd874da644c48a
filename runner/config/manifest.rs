//! A player's manifest, and the profile that manifests build up by extending one another.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Map, Value};
use toml::Spanned;

use super::source::resolve;
use super::{ClockTable, Source, program};
use crate::mistake::{Mistake, Mistakes, Place};
use crate::plan::{Builtin, Entrant, Fingerprint, OnFailure, Program};

const MOST_ATTEMPTS: u32 = 100;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table of a player's keys")]
pub struct Manifest {
    pub description: Option<String>,
    command: Option<Spanned<Vec<String>>>,
    library: Option<Spanned<String>>,
    builtin: Option<Spanned<Builtin>>,
    pub extends: Option<Spanned<String>>,
    isolate: Option<Spanned<bool>>,
    #[serde(rename = "protocol")]
    _protocol: Option<Protocol>,
    #[serde(rename = "sees")]
    _sees: Option<Sight>,
    cwd: Option<Spanned<String>>,
    #[serde(default)]
    files: Vec<Spanned<String>>,
    attempts: Option<Spanned<u32>>,
    on_failure: Option<OnFailure>,
    cores: Option<u32>,
    options: Option<Spanned<toml::Table>>,
    clock: Option<Spanned<ClockTable>>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Protocol {
    Line,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Sight {
    Board,
}

/// A player before it has a name and a tournament's clock.
pub struct Profile {
    program: Program,
    cwd: PathBuf,
    files: Vec<PathBuf>,
    options: Map<String, Value>,
    attempts: u32,
    on_failure: OnFailure,
    cores: u32,
    clock: ClockTable,
}

impl Manifest {
    /// The program that it names itself. Without one, it builds on another player.
    pub fn own_program(&self, source: &Source) -> Result<Option<Program>, Mistake> {
        let spans = [
            self.command.as_ref().map(Spanned::span),
            self.library.as_ref().map(Spanned::span),
            self.builtin.as_ref().map(Spanned::span),
            self.extends.as_ref().map(Spanned::span),
        ];
        let mut spans = spans.into_iter().flatten();
        let place = source.place(spans.next().unwrap_or_default());
        if let Some(second) = spans.next() {
            let cause = "a player has only one of `command`, `library`, `builtin` and `extends`";
            return Err(source.place(second).mistake(cause).fix("remove one of them"));
        }
        Ok(match (&self.command, &self.library, &self.builtin) {
            (Some(words), ..) => Some(program::command(words.get_ref(), &source.folder, &place)?),
            (_, Some(path), _) => Some(program::library(path.get_ref(), &source.folder, &place)?),
            (.., Some(builtin)) => Some(Program::Builtin(*builtin.get_ref())),
            _ => None,
        })
    }

    /// Lays its settings over a profile.
    pub fn apply(self, source: &Source, mut profile: Profile) -> Result<Profile, Mistakes> {
        let mut mistakes = Mistakes::default();
        if let Some(wanted) = self.isolate.map(|isolate| source.placed(isolate)) {
            match &mut profile.program {
                Program::Library { isolate, .. } => *isolate = wanted.value,
                _ => mistakes.push(
                    wanted.place.mistake("`isolate` is only for a `library`").fix("remove it"),
                ),
            }
        }
        if let Some(cwd) = self.cwd.map(|cwd| source.placed(cwd)) {
            profile.cwd = resolve(&source.folder, &cwd.value);
            if !profile.cwd.is_dir() {
                mistakes.push(
                    cwd.place.mistake(format!("there is no folder {}", profile.cwd.display())),
                );
            }
        }
        for file in self.files.into_iter().map(|file| source.placed(file)) {
            profile.files.extend(mistakes.note(program::existing_file(
                &file.value,
                &source.folder,
                &file.place,
            )));
        }
        if let Some(attempts) = self.attempts.map(|attempts| source.placed(attempts)) {
            profile.attempts = attempts.value;
            if !(1..=MOST_ATTEMPTS).contains(&attempts.value) {
                mistakes.push(
                    attempts.place.mistake(format!("attempts must be from 1 to {MOST_ATTEMPTS}")),
                );
            }
        }
        if let Some(options) = self.options.map(|options| source.placed(options)) {
            for (key, value) in options.value {
                let text = mistakes.note(option_text(&key, &value, &options.place));
                profile.options.extend(text.map(|text| (key, text.into())));
            }
        }
        if let Some(clock) = self.clock.map(|clock| source.placed(clock)) {
            mistakes.note(clock.value.check(&clock.place));
            profile.clock = clock.value.over(profile.clock);
        }
        profile.on_failure = self.on_failure.unwrap_or(profile.on_failure);
        profile.cores = self.cores.unwrap_or(profile.cores);
        mistakes.check().map(|()| profile)
    }
}

/// A value as its `option` line has it. The items of a list are set apart by spaces.
fn option_text(key: &str, value: &toml::Value, place: &Place) -> Result<String, Mistake> {
    let refused = |why: &str| place.mistake(format!("the option `{key}` {why}"));
    if key.is_empty() || key.contains(|c: char| c.is_whitespace() || c.is_control()) {
        return Err(refused("must be named by one word"));
    }
    match value {
        toml::Value::String(text) if text.contains(['\n', '\r', '\0']) => {
            Err(refused("must fit on one line"))
        }
        toml::Value::String(text) => Ok(text.clone()),
        toml::Value::Table(_) => {
            Err(refused("is a table").fix("give a string, number, boolean or list"))
        }
        toml::Value::Array(items) => {
            let items: Result<Vec<_>, _> =
                items.iter().map(|item| option_text(key, item, place)).collect();
            Ok(items?.join(" "))
        }
        plain => Ok(plain.to_string()),
    }
}

impl Profile {
    pub fn of(program: Program, cwd: PathBuf) -> Self {
        Self {
            program,
            cwd,
            files: Vec::new(),
            options: Map::new(),
            attempts: 1,
            on_failure: OnFailure::Forfeit,
            cores: 1,
            clock: ClockTable::default(),
        }
    }

    pub fn enter(
        self,
        name: String,
        common_clock: ClockTable,
        place: &Place,
    ) -> Result<Entrant, Mistake> {
        let mut fingerprint = Fingerprint::default();
        for file in program::files_of(&self.program, &self.cwd).iter().chain(&self.files) {
            fingerprint.add(file).map_err(|error| {
                place.mistake(format!("cannot read {}: {error}", file.display()))
            })?;
        }
        let builtin = match self.program {
            Program::Builtin(builtin) => Some(builtin),
            _ => None,
        };
        fingerprint.revision = builtin.and_then(Builtin::revision);
        let on_the_clock = self.clock.has_limit() || builtin != Some(Builtin::Human);
        Ok(Entrant {
            name,
            program: self.program,
            cwd: builtin.is_none().then_some(self.cwd),
            options: self.options,
            attempts: self.attempts,
            on_failure: self.on_failure,
            clock: on_the_clock.then(|| self.clock.over(common_clock).resolve()),
            cores: self.cores,
            fingerprint,
        })
    }
}
