//! A player's manifest, and how it is laid over the profile that it extends.

use std::collections::BTreeMap;

use aireversi_chat::Thinking;
use aireversi_games::{Coordinates, View};
use schemars::JsonSchema;
use serde::Deserialize;
use strum::VariantNames;

use super::field::game_named;
use super::model::ModelTable;
use super::profile::{Profile, Sight};
use super::secrets::{names_a_secret, secret_in};
use super::source::resolve;
use super::{ClockTable, Placed, Source, Spanned, program};
use crate::mistake::{Mistake, Mistakes, Place};
use crate::plan::{Builtin, MOST_ATTEMPTS, OnFailure, Program, Protocol};

pub const VISION_OPTIONS: [&str; 8] = [
    "prompt",
    "temperatures",
    "max_tokens",
    "thinking",
    "constraint",
    "strict",
    "name_rejections",
    "reading",
];

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table of a player's keys")]
pub struct Manifest {
    /// Shown by `players`.
    pub description: Option<String>,
    /// A program and its arguments, run without a shell.
    #[schemars(length(min = 1))]
    command: Option<Spanned<Vec<String>>>,
    /// The path of a dynamic library.
    library: Option<Spanned<String>>,
    /// A bundled program.
    builtin: Option<Spanned<Builtin>>,
    /// Another player, with these settings laid over its own.
    pub extends: Option<Spanned<String>>,
    /// The games that it knows.
    plays: Option<Spanned<Vec<Spanned<String>>>>,
    /// `false` loads a library into the runner itself.
    isolate: Option<Spanned<bool>>,
    /// Confines a command to its folder, with no network.
    sandbox: Option<bool>,
    /// What a command speaks.
    protocol: Option<Spanned<Protocol>>,
    /// What it is shown of the position.
    pub sees: Option<Spanned<Sight>>,
    /// Its working folder.
    cwd: Option<Spanned<String>>,
    /// More files that must not change during a run.
    #[serde(default)]
    files: Vec<Spanned<String>>,
    /// Questions in a turn.
    #[schemars(range(min = 1, max = MOST_ATTEMPTS))]
    pub attempts: Option<Spanned<u32>>,
    /// What follows when they are used.
    on_failure: Option<OnFailure>,
    /// How many it keeps busy while it thinks.
    cores: Option<u32>,
    /// Sent as `option` lines.
    #[schemars(with = "Option<BTreeMap<String, serde_json::Value>>")]
    pub options: Option<Options>,
    /// The model that it asks.
    model: Option<Spanned<ModelTable>>,
    /// How its picture is drawn.
    pub view: Option<Spanned<ViewTable>>,
    /// In place of the tournament's.
    clock: Option<Spanned<ClockTable>>,
}

type Options = BTreeMap<String, Spanned<toml::Value>>;

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct ViewTable {
    /// In pixels.
    #[schemars(range(min = *View::SIZES.start(), max = *View::SIZES.end()))]
    size: Option<Spanned<u32>>,
    /// Where cells are named.
    coordinates: Option<Coordinates>,
    /// Reversi: rings on the legal squares.
    legal_marks: Option<bool>,
    /// Tetris: a colour for each kind of piece.
    #[serde(alias = "colors")]
    colours: Option<bool>,
    /// Tetris: lines between the cells.
    grid_lines: Option<bool>,
    /// Tetris: the piece in its four rotations.
    rotations: Option<bool>,
    /// Tetris: the piece after it.
    next_piece: Option<bool>,
    /// Tetris: every placement with a number, which the player answers.
    choices: Option<bool>,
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
            (Some(words), ..) => Some(program::command(words, &source.folder, &place)?),
            (_, Some(path), _) => Some(program::library(path, &source.folder, &place)?),
            (.., Some(builtin)) => Some(Program::Builtin(**builtin)),
            _ => None,
        })
    }

    pub fn mentions_model(&self) -> bool {
        self.model.is_some()
            || self.builtin.as_ref().is_some_and(|builtin| **builtin == Builtin::Vision)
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
        if let Some(names) = self.plays.map(|names| source.placed_list(names)) {
            let games = names.value.iter().filter_map(|name| mistakes.note(game_named(name)));
            profile.plays = Some(games.map(|game| game.name()).collect());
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
            profile.attempts = Some(attempts.value);
            if !(1..=MOST_ATTEMPTS).contains(&attempts.value) {
                mistakes.push(
                    attempts.place.mistake(format!("attempts must be from 1 to {MOST_ATTEMPTS}")),
                );
            }
        }
        let mut options = Vec::from_iter(self.options.unwrap_or_default());
        options.sort_by_key(|(_, value)| value.span().start);
        for (key, value) in options {
            mistakes.note(set_option(&mut profile, key, source.placed(value), source));
        }
        if let Some(model) = self.model {
            mistakes.note(profile.model.get_or_insert_default().overlay(model, source));
        }
        if let Some(view) = self.view.map(|view| source.placed(view)) {
            let base = profile.view.as_ref().map_or(View::default(), |base| base.value);
            profile.view = mistakes
                .note(view.value.over(base, source))
                .map(|value| Placed { value, place: view.place });
        }
        profile.protocol =
            self.protocol.map_or(profile.protocol, |protocol| source.placed(protocol));
        profile.sees = self.sees.map(|sees| source.placed(sees)).or(profile.sees);
        if let Some(clock) = self.clock.map(|clock| source.placed(clock)) {
            mistakes.note(clock.value.check(&clock.place));
            profile.clock = clock.value.over(profile.clock);
        }
        profile.on_failure = self.on_failure.or(profile.on_failure);
        profile.sandbox = self.sandbox.unwrap_or(profile.sandbox);
        profile.cores = self.cores.or(profile.cores);
        mistakes.check().map(|()| profile)
    }
}

impl ViewTable {
    pub fn of_size(size: Spanned<u32>) -> Self {
        Self { size: Some(size), ..Self::default() }
    }

    fn over(self, base: View, source: &Source) -> Result<View, Mistake> {
        let size = self.size.map_or(Placed::nowhere(base.size), |size| source.placed(size));
        if !View::SIZES.contains(&size.value) {
            return Err(size.place.mistake(format!(
                "size must be from {} to {} pixels",
                View::SIZES.start(),
                View::SIZES.end()
            )));
        }
        Ok(View {
            size: size.value,
            coordinates: self.coordinates.unwrap_or(base.coordinates),
            legal_marks: self.legal_marks.unwrap_or(base.legal_marks),
            colours: self.colours.unwrap_or(base.colours),
            grid_lines: self.grid_lines.unwrap_or(base.grid_lines),
            rotations: self.rotations.unwrap_or(base.rotations),
            next_piece: self.next_piece.unwrap_or(base.next_piece),
            choices: self.choices.unwrap_or(base.choices),
        })
    }
}

fn set_option(
    profile: &mut Profile,
    key: String,
    value: Placed<toml::Value>,
    source: &Source,
) -> Result<(), Mistake> {
    if names_a_secret(&key) && value.value.is_str() {
        return Err(secret_in(source));
    }
    let text = Placed { value: option_text(&key, &value.value, &value.place)?, place: value.place };
    let sent = match (profile.is(Builtin::Vision), &*key, &*text.value) {
        (true, "prompt", _) => {
            profile.prompt = Some((text, source.folder.clone()));
            None
        }
        (true, "thinking", "true") => Some(Thinking::On.name().to_owned()),
        (true, "thinking", "false" | "none") => Some(Thinking::Off.name().to_owned()),
        (true, "thinking", known) if known.parse::<Thinking>().is_ok() => Some(text.value),
        (true, "thinking", other) => {
            let mistake = text.place.mistake(format!("unknown value `{other}`"));
            return Err(mistake.among(other, Thinking::VARIANTS.iter().copied()));
        }
        (true, "constraint", "auto") => None,
        (true, "constraint", "off" | "schema" | "grammar" | "json") => Some(text.value),
        (true, "constraint", other) => {
            return Err(text
                .place
                .mistake(format!("unknown value `{other}`"))
                .among(other, ["auto", "off", "schema", "grammar", "json"]));
        }
        (true, "reading", "lists" | "grid")
        | (true, "strict" | "name_rejections", "true" | "false") => Some(text.value),
        (true, "reading" | "strict" | "name_rejections", other) => {
            let known = if key == "reading" { ["lists", "grid"] } else { ["true", "false"] };
            return Err(text.place.mistake(format!("unknown value `{other}`")).among(other, known));
        }
        (true, "temperatures" | "max_tokens", _) | (false, ..) => Some(text.value),
        (true, other, _) => {
            return Err(text
                .place
                .mistake(format!("unknown option `{other}`"))
                .among(other, VISION_OPTIONS));
        }
    };
    match sent {
        Some(sent) => profile.options.insert(key, sent.into()),
        None => profile.options.shift_remove(&key),
    };
    Ok(())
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
