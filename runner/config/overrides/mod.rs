//! The settings in brackets after a player's name, as in `bot[depth=3]`. They override those of the
//! player's manifest.

mod syntax;

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use aireversi_games::Game;
use sha2::{Digest, Sha256};
use toml::Value;

use super::change::{Change, OPTION_PREFIX, PLAYER_KEYS, is_view_key, view_keys};
use super::manifest::VISION_OPTIONS;
use super::player_builder::PlayerBuilder;
use super::secrets::check_no_secret_in_setting;
use super::{Located, Source, Spanned};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::plan::Builtin;
use crate::text::shortened;

/// Longer settings are shortened in the player's name, which is also the name of its log file.
const MAX_LABEL_BYTES: usize = 120;

/// These keys of a manifest say how the player is run, and cannot be set in brackets. They are
/// refused, because a user who writes `sandbox=true` must not get an option of that name instead.
const MANIFEST_ONLY_KEYS: [&str; 3] = ["sandbox", "isolate", "protocol"];
const MANIFEST_ONLY_TABLES: [&str; 2] = ["model", "env"];

/// The value of each of these keys is one of a few words, which the error for any other text lists.
const WORD_KEYS: [&str; 4] = ["sees", "on_failure", "style", "coordinates"];

pub struct Overrides {
    /// The text that is added to the player's name. It is empty if there are no settings.
    pub label: String,
    /// Each setting's key, as `Change::new` takes it, and its value.
    settings: Vec<(String, Spanned<Value>)>,
    source: Source,
}

impl Overrides {
    /// Splits `wanted` into the name or path of a player, and its settings. `folder` is the folder
    /// of relative paths, and `exists` says whether a player or a file has a given name.
    pub fn split(
        wanted: &Located<String>,
        folder: &Path,
        exists: impl Fn(&str) -> bool,
    ) -> Result<(Located<String>, Self), Diagnostic> {
        let text = &wanted.value;
        let (source, span_in_source) = source_of(wanted, folder);
        let mut overrides = Self { label: String::new(), settings: Vec::new(), source };
        let Some(start) = syntax::settings_start(text, exists) else {
            return Ok((wanted.clone(), overrides));
        };
        let settings = syntax::parse(text, start).map_err(|error| {
            overrides
                .source
                .location(span_in_source(error.span))
                .diagnostic(error.cause)
                .fix(error.fix)
        })?;
        let name = &text[..start];
        for setting in &settings {
            check_no_secret_in_setting(name, setting.key, &setting.value)?;
        }
        let mut seen = HashSet::new();
        for syntax::Setting { key, value, span } in settings {
            let span = span_in_source(span);
            let location = overrides.source.location(span.clone());
            let full_key = full_key(Located { value: key, location: location.clone() })?;
            if !seen.insert(full_key.clone()) {
                return Err(location.diagnostic(format!("`{key}` is set twice")).fix("remove one"));
            }
            overrides.add(full_key, value, span);
        }
        // Whether the player has a picture depends on `sees`, so that key is applied first.
        overrides.settings.sort_by_key(|(key, _)| key != "sees");
        overrides.label = label(&text[start..]);
        Ok((Located { value: name.to_owned(), location: wanted.location.clone() }, overrides))
    }

    fn add(&mut self, key: String, value: Value, mut span: Range<usize>) {
        let is_text = key.starts_with(OPTION_PREFIX) || WORD_KEYS.contains(&key.as_str());
        let value = if is_text { value } else { with_type(value) };
        let Some(limit) = key.strip_prefix("clock.") else {
            return self.settings.push((key, Spanned::new(span, value)));
        };
        // A clock replaces the one before it, so all its keys must be applied as one table.
        let mut table = toml::Table::new();
        if let Some((_, earlier)) = self.settings.extract_if(.., |(key, _)| key == "clock").next() {
            span.start = earlier.span().start;
            table.extend(earlier.as_table().cloned().unwrap_or_default());
        }
        table.insert(limit.to_owned(), value);
        self.settings.push(("clock".to_owned(), Spanned::new(span, table.into())));
    }

    /// Returns the first key whose setting could name a file or a program, for text that is not the
    /// user's own. `is_bundled` says that the player's program is part of the runner. Any other
    /// program may take a word for a path, so its options must be numbers or booleans.
    pub fn first_unsafe_key(&self, is_bundled: bool) -> Option<&str> {
        let is_made_of = |text: &str, signs: &str| {
            text.chars().all(|it| it.is_ascii_alphanumeric() || signs.contains(it))
        };
        let is_safe = |key: &str, text: &str| {
            let is_figure = text.parse::<f64>().is_ok() || text.parse::<bool>().is_ok();
            (is_figure || (is_bundled && is_made_of(text, "-_")))
                && is_made_of(key, "-_.")
                && !self.source.folder.join(text).exists()
        };
        // The runner reads all other keys itself, and none of them takes a path.
        let mut options = self.settings.iter().filter(|(key, _)| key.starts_with(OPTION_PREFIX));
        let (key, _) = options.find(|(key, value)| {
            let items = value.as_array().map_or(std::slice::from_ref(&**value), Vec::as_slice);
            !items.iter().all(|item| item.as_str().is_some_and(|text| is_safe(key, text)))
        })?;
        key.strip_prefix(OPTION_PREFIX)
    }

    pub fn apply(&self, mut builder: PlayerBuilder) -> Result<PlayerBuilder, Diagnostics> {
        for (key, value) in &self.settings {
            self.check_player_has(key, value.span(), &builder)?;
            builder = Change::new(key, value.clone(), &self.source)?.apply(builder)?;
        }
        Ok(builder)
    }

    /// Fails for a key that the game's picture does not use. A manifest may have such a key, since
    /// it serves every game. Here the player's name would show a setting that has no effect.
    pub fn check_game_has_keys(&self, game: &dyn Game) -> Result<(), Diagnostic> {
        let is_unused =
            |key: &str| is_view_key(key) && key != "size" && !game.info().view_keys.contains(&key);
        let Some((key, value)) = self.settings.iter().find(|(key, _)| is_unused(key)) else {
            return Ok(());
        };
        let cause = format!("the picture of {} has no setting `{key}`", game.name());
        let fix = format!("its settings are: size, {}", game.info().view_keys.join(", "));
        Err(self.source.location(value.span()).diagnostic(cause).fix(fix))
    }

    fn check_player_has(
        &self,
        key: &str,
        span: Range<usize>,
        builder: &PlayerBuilder,
    ) -> Result<(), Diagnostic> {
        let location = self.source.location(span);
        match key.strip_prefix(OPTION_PREFIX) {
            None if is_view_key(key) && builder.view()?.is_none() => Err(location
                .diagnostic(format!(
                    "`{key}` is a setting of the picture, and this player gets none"
                ))
                .fix(format!(
                    "write {OPTION_PREFIX}{key} for the player's own option, or add sees=image"
                ))),
            Some(option) if builder.is(Builtin::Vision) && !VISION_OPTIONS.contains(&option) => {
                let known = VISION_OPTIONS.into_iter().chain(PLAYER_KEYS).chain(view_keys());
                Err(location
                    .diagnostic(format!("a model has no option `{option}`"))
                    .suggest(option, known))
            }
            _ => Ok(()),
        }
    }
}

/// Returns the name or path in `text`, without looking for a player or a file of that name.
pub fn without_settings(text: &str) -> &str {
    let start = syntax::settings_start(text, |_| false).filter(|_| text.ends_with(']'));
    &text[..start.unwrap_or(text.len())]
}

/// Returns the source that errors quote, and a function that converts a range of `wanted` to a
/// range of that source.
fn source_of(
    wanted: &Located<String>,
    folder: &Path,
) -> (Source, impl Fn(Range<usize>) -> Range<usize>) {
    let (source, whole) = match wanted.location.in_document() {
        Some((document, span)) => (Source { document, folder: folder.to_owned() }, span),
        None => (Source::new("argument", &wanted.value, folder.to_owned()), 0..wanted.value.len()),
    };
    // If a file writes the text with escapes, errors point at all of it.
    let offset = source.document.text[whole.clone()].find(&wanted.value).map(|at| whole.start + at);
    (source, move |span| offset.map_or(whole.clone(), |at| at + span.start..at + span.end))
}

/// Returns the key in one spelling: an option has its prefix, and a key of `[view]` has none.
fn full_key(Located { value: key, location }: Located<&str>) -> Result<String, Diagnostic> {
    let (table, name) = key.split_once('.').unwrap_or(("", key));
    let name = if name == "colors" { "colours" } else { name };
    let or_option = format!("or write {OPTION_PREFIX}{key} for the player's own option");
    match table {
        "options" | "clock" => Ok(key.to_owned()),
        "" | "view" if is_view_key(name) => Ok(name.to_owned()),
        "view" => {
            Err(location.diagnostic(format!("unknown key `{key}`")).suggest(name, view_keys()))
        }
        _ if key == "clock" => Err(location
            .diagnostic("a clock has several keys")
            .fix(format!("name one, as in clock.move=100ms or clock.nodes=1000, {or_option}"))),
        _ if PLAYER_KEYS.contains(&key) => Ok(key.to_owned()),
        _ if MANIFEST_ONLY_KEYS.contains(&key) || MANIFEST_ONLY_TABLES.contains(&table) => {
            Err(location
                .diagnostic(format!("`{key}` cannot be set after a player's name"))
                .fix(format!("set it in a manifest, {or_option}")))
        }
        _ => Ok(format!("{OPTION_PREFIX}{key}")),
    }
}

/// Converts text to the whole number or the boolean that it stands for in TOML, if there is one.
fn with_type(value: Value) -> Value {
    let typed = value.as_str().and_then(|text| text.parse::<Value>().ok());
    typed.filter(|typed| typed.is_integer() || typed.is_bool()).unwrap_or(value)
}

/// Turns the brackets and their text into a part of a player's name, which cannot have a `/`. A
/// shortened text ends with a hash, so that different settings still give different names.
fn label(brackets: &str) -> String {
    let label = brackets.replace('/', "_");
    if label.len() <= MAX_LABEL_BYTES {
        return label;
    }
    let hash = hex::encode(&Sha256::digest(brackets)[..4]);
    format!("{}{hash}]", shortened(&label, MAX_LABEL_BYTES - format!("…{hash}]").len()))
}
