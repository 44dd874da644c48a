//! Reads a manifest, which is the TOML file or table that describes one player.
//!
//! A manifest either names a program or extends another player. `Manifest::apply` writes the
//! manifest's settings over those that the player has inherited.

use std::collections::BTreeMap;

use aireversi_chat::Thinking;
use aireversi_games::{Coordinates, Style, View};
use schemars::JsonSchema;
use serde::Deserialize;
use strum::VariantNames;

use super::model::ModelTable;
use super::player_builder::{InputKind, PlayerBuilder};
use super::player_list::game_named;
use super::source::resolve;
use super::{ClockTable, Located, Source, Spanned, program};
use crate::diagnostic::{Diagnostic, Diagnostics, Location};
use crate::plan::{Builtin, HumanDuration, MAX_ATTEMPTS, OnFailure, Program, Protocol};

/// The keys that the bundled vision player (`builtin = "vision"`) accepts under `[options]`. That
/// player gets its moves by asking a model.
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
    /// A description, which the `players` command shows.
    pub description: Option<String>,
    /// The description that the web page shows in a Japanese browser.
    pub description_ja: Option<String>,
    /// A program and its arguments, run without a shell.
    #[schemars(length(min = 1))]
    command: Option<Spanned<Vec<String>>>,
    /// The path of a dynamic library.
    library: Option<Spanned<String>>,
    /// The name of a bundled program.
    builtin: Option<Spanned<Builtin>>,
    /// The player to inherit settings from. The settings in this manifest override them.
    pub extends: Option<Spanned<String>>,
    /// The games that the player supports.
    plays: Option<Spanned<Vec<Spanned<String>>>>,
    /// Whether a library runs in a separate process. With `false`, it is loaded into the runner.
    isolate: Option<Spanned<bool>>,
    /// Whether to confine a command to its folder, without network access.
    sandbox: Option<bool>,
    /// The protocol that a command uses.
    protocol: Option<Spanned<Protocol>>,
    /// How the player gets the position: as text (`board`) or as a picture (`image`).
    pub sees: Option<Spanned<InputKind>>,
    /// The player's working folder.
    cwd: Option<Spanned<String>>,
    /// Extra environment variables of the player. `$NAME` in a value stands for a variable of the
    /// runner's environment. The saved run holds only that variable's name, not its value.
    #[serde(default)]
    env: BTreeMap<String, Spanned<EnvValue>>,
    /// The time that the player may take to start. The default is 5 minutes.
    startup_timeout: Option<Spanned<HumanDuration>>,
    /// Files that the player depends on, and that the runner cannot find from its command. The run
    /// stops if one of them changes.
    #[serde(default)]
    files: Vec<Spanned<String>>,
    /// Files and folders that the player writes, which may change during a run. Most are detected
    /// without being listed.
    #[serde(default)]
    writes: Vec<String>,
    /// How many answers the player may give in one turn to find a legal move.
    #[schemars(range(min = 1, max = MAX_ATTEMPTS))]
    pub attempts: Option<Spanned<u32>>,
    /// What happens when the player has used all its attempts in a turn.
    pub on_failure: Option<OnFailure>,
    /// How many cores the player keeps busy while it thinks.
    cores: Option<u32>,
    /// The player's own options, each sent to it as an `option` line.
    #[schemars(with = "Option<BTreeMap<String, serde_json::Value>>")]
    pub options: Option<Options>,
    /// The model that the player queries.
    model: Option<Spanned<ModelTable>>,
    /// How the player's picture is drawn.
    pub view: Option<Spanned<ViewTable>>,
    /// The player's own clock, which replaces the tournament's.
    pub clock: Option<Spanned<ClockTable>>,
}

type Options = BTreeMap<String, Spanned<toml::Value>>;

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a string or a whole number")]
enum EnvValue {
    Text(String),
    Number(i64),
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct ViewTable {
    /// The size of the picture in pixels.
    #[schemars(range(min = *View::SIZES.start(), max = *View::SIZES.end()))]
    size: Option<Spanned<u32>>,
    /// Reversi: the look of the board.
    style: Option<Style>,
    /// Where the coordinates of the cells are shown.
    coordinates: Option<Coordinates>,
    /// Reversi: whether to draw rings on the legal squares.
    legal_marks: Option<bool>,
    /// Tetris: whether each kind of piece has its own colour.
    #[serde(alias = "colors")]
    colours: Option<bool>,
    /// Tetris: whether to draw lines between the cells.
    grid_lines: Option<bool>,
    /// Tetris: whether to show the current piece in its four rotations.
    rotations: Option<bool>,
    /// Tetris: whether to show the next piece.
    next_piece: Option<bool>,
    /// Tetris: whether to show every possible placement of the piece, each with a number. The
    /// player then answers with one of those numbers.
    choices: Option<bool>,
}

impl Manifest {
    /// Returns the program that this manifest names, or `None` if it extends another player.
    pub fn own_program(&self, source: &Source) -> Result<Option<Program>, Diagnostic> {
        let spans = [
            self.command.as_ref().map(Spanned::span),
            self.library.as_ref().map(Spanned::span),
            self.builtin.as_ref().map(Spanned::span),
            self.extends.as_ref().map(Spanned::span),
        ];
        let mut spans = spans.into_iter().flatten();
        let location = source.location(spans.next().unwrap_or_default());
        if let Some(second) = spans.next() {
            let cause =
                "a player can have only one of `command`, `library`, `builtin` and `extends`";
            return Err(source.location(second).diagnostic(cause).fix("remove one of them"));
        }
        Ok(match (&self.command, &self.library, &self.builtin) {
            (Some(words), ..) => Some(program::command(words, &source.folder, &location)?),
            (_, Some(path), _) => Some(program::library(path, &source.folder, &location)?),
            (.., Some(builtin)) => Some(Program::Builtin(**builtin)),
            _ => None,
        })
    }

    /// Returns whether this manifest itself has a `[model]` table or `builtin = "vision"`.
    /// Inherited settings are not considered.
    pub fn mentions_model(&self) -> bool {
        self.model.is_some()
            || self.builtin.as_ref().is_some_and(|builtin| **builtin == Builtin::Vision)
    }

    /// Applies this manifest's settings on top of those in `builder`.
    pub fn apply(
        self,
        source: &Source,
        mut builder: PlayerBuilder,
    ) -> Result<PlayerBuilder, Diagnostics> {
        let mut diagnostics = Diagnostics::default();
        if let Some(wanted) = self.isolate.map(|isolate| source.located(isolate)) {
            match &mut builder.program {
                Program::Library { isolate, .. } => *isolate = wanted.value,
                _ => diagnostics.push(
                    wanted
                        .location
                        .diagnostic("`isolate` is only for a `library`")
                        .fix("remove it"),
                ),
            }
        }
        if let Some(names) = self.plays.map(|names| source.located_list(names)) {
            let games = names.value.iter().filter_map(|name| diagnostics.record(game_named(name)));
            builder.plays = Some(games.map(|game| game.name()).collect());
        }
        if let Some(cwd) = self.cwd.map(|cwd| source.located(cwd)) {
            builder.cwd = resolve(&source.folder, &cwd.value);
            if !builder.cwd.is_dir() {
                diagnostics.push(
                    cwd.location
                        .diagnostic(format!("there is no folder {}", builder.cwd.display())),
                );
            }
        }
        for file in self.files.into_iter().map(|file| source.located(file)) {
            builder.files.extend(diagnostics.record(program::existing_file(
                &file.value,
                &source.folder,
                &file.location,
            )));
        }
        builder.writes.extend(self.writes.iter().map(|file| resolve(&source.folder, file)));
        if let Some(attempts) = self.attempts.map(|attempts| source.located(attempts)) {
            builder.attempts = Some(attempts.value);
            if !(1..=MAX_ATTEMPTS).contains(&attempts.value) {
                diagnostics.push(
                    attempts
                        .location
                        .diagnostic(format!("attempts must be from 1 to {MAX_ATTEMPTS}")),
                );
            }
        }
        for (name, value) in self.env {
            let Located { value, location } = source.located(value);
            let value = match value {
                EnvValue::Text(text) => text,
                EnvValue::Number(number) => number.to_string(),
            };
            if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
                let cause = format!("{name:?} cannot be the name of a variable");
                diagnostics.push(location.diagnostic(cause).fix("use letters, digits and `_`"));
            } else if let Some(value) =
                diagnostics.record(program::argument(&value, &source.folder, &location))
            {
                builder.env.insert(name, Located { value, location });
            }
        }
        if let Some(timeout) = self.startup_timeout.map(|timeout| source.located(timeout)) {
            builder.startup_timeout = Some(timeout.value);
            if timeout.value.0.is_zero() {
                diagnostics
                    .push(timeout.location.diagnostic("a timeout of zero leaves no time to start"));
            }
        }
        let mut options = Vec::from_iter(self.options.unwrap_or_default());
        // The options are sent in the order in which the manifest lists them.
        options.sort_by_key(|(_, value)| value.span().start);
        for (key, value) in options {
            diagnostics.record(set_option(&mut builder, key, source.located(value), source));
        }
        if let Some(model) = self.model {
            diagnostics.record(builder.model.get_or_insert_default().overlay(model, source));
        }
        if let Some(view) = self.view.map(|view| source.located(view)) {
            let base = builder.view.as_ref().map_or(View::default(), |base| base.value);
            builder.view = diagnostics
                .record(view.value.applied_to(base, source))
                .map(|value| Located { value, location: view.location });
        }
        builder.protocol =
            self.protocol.map_or(builder.protocol, |protocol| source.located(protocol));
        builder.sees = self.sees.map(|sees| source.located(sees)).or(builder.sees);
        if let Some(clock) = self.clock.map(|clock| source.located(clock)) {
            diagnostics.record(clock.value.check(&clock.location));
            builder.clock = clock.value.applied_to(builder.clock);
        }
        builder.on_failure = self.on_failure.or(builder.on_failure);
        builder.sandbox = self.sandbox.unwrap_or(builder.sandbox);
        builder.cores = self.cores.or(builder.cores);
        diagnostics.check().map(|()| builder)
    }
}

impl ViewTable {
    pub fn of_size(size: Spanned<u32>) -> Self {
        Self { size: Some(size), ..Self::default() }
    }

    /// Returns `base`, with each setting that this table has replaced by the table's value.
    fn applied_to(self, base: View, source: &Source) -> Result<View, Diagnostic> {
        let size = self.size.map_or(Located::unlocated(base.size), |size| source.located(size));
        if !View::SIZES.contains(&size.value) {
            return Err(size.location.diagnostic(format!(
                "size must be from {} to {} pixels",
                View::SIZES.start(),
                View::SIZES.end()
            )));
        }
        Ok(View {
            size: size.value,
            style: self.style.unwrap_or(base.style),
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

/// Stores one entry of `[options]` in the builder. The options of the bundled vision player are
/// validated here. The options of any other player are passed on unchecked.
fn set_option(
    builder: &mut PlayerBuilder,
    key: String,
    value: Located<toml::Value>,
    source: &Source,
) -> Result<(), Diagnostic> {
    let text = Located {
        value: option_text(&key, &value.value, &value.location)?,
        location: value.location,
    };
    // This is the value to send to the player. `None` removes the option, even if it was inherited.
    // The first item that is matched says whether this is the vision player.
    let sent = match (builder.is(Builtin::Vision), &*key, &*text.value) {
        (true, "prompt", _) => {
            builder.prompt = Some((text, source.folder.clone()));
            None
        }
        (true, "thinking", "true") => Some(Thinking::On.name().to_owned()),
        (true, "thinking", "false" | "none") => Some(Thinking::Off.name().to_owned()),
        (true, "thinking", known) if known.parse::<Thinking>().is_ok() => Some(text.value),
        (true, "thinking", other) => {
            let diagnostic = text.location.diagnostic(format!("unknown value `{other}`"));
            return Err(diagnostic.suggest(other, Thinking::VARIANTS.iter().copied()));
        }
        (true, "constraint", "auto") => None,
        (true, "constraint", "off" | "schema" | "grammar" | "json") => Some(text.value),
        (true, "constraint", other) => {
            return Err(text
                .location
                .diagnostic(format!("unknown value `{other}`"))
                .suggest(other, ["auto", "off", "schema", "grammar", "json"]));
        }
        (true, "reading", "lists" | "grid")
        | (true, "strict" | "name_rejections", "true" | "false") => Some(text.value),
        (true, "reading" | "strict" | "name_rejections", other) => {
            let known = if key == "reading" { ["lists", "grid"] } else { ["true", "false"] };
            return Err(text
                .location
                .diagnostic(format!("unknown value `{other}`"))
                .suggest(other, known));
        }
        (true, "temperatures" | "max_tokens", _) | (false, ..) => Some(text.value),
        (true, other, _) => {
            return Err(text
                .location
                .diagnostic(format!("unknown option `{other}`"))
                .suggest(other, VISION_OPTIONS));
        }
    };
    match sent {
        Some(sent) => builder.options.insert(key, sent.into()),
        None => builder.options.shift_remove(&key),
    };
    Ok(())
}

/// Formats a value for an `option` line. The items of a list are separated by spaces.
fn option_text(key: &str, value: &toml::Value, location: &Location) -> Result<String, Diagnostic> {
    let refused = |why: &str| location.diagnostic(format!("the option `{key}` {why}"));
    if key.is_empty() || key.contains(|c: char| c.is_whitespace() || c.is_control()) {
        return Err(refused("must have a name that is one word"));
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
                items.iter().map(|item| option_text(key, item, location)).collect();
            Ok(items?.join(" "))
        }
        plain => Ok(plain.to_string()),
    }
}
