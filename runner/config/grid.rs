//! The `[grid]` and `[vary]` tables of a probe file, and the variants that they produce. A probe is
//! a run that asks each player about the same positions, and a variant is a copy of a player with
//! different settings.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use aireversi_games::View;
use serde::de::DeserializeOwned;
use toml::Value;

use super::hints::reworded;
use super::manifest::VISION_OPTIONS;
use super::manifest::{Manifest, ViewTable};
use super::{Source, Spanned};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::plan::{Builtin, MAX_PLAYERS, PlayerSpec, Program};

/// Maps each setting to the values to try, as in `size = [256, 512]`.
pub type GridTable = BTreeMap<Spanned<String>, Spanned<Value>>;

/// One value of one setting.
#[derive(Clone)]
pub struct Change {
    /// The text that is added to a variant's name, such as `size=512`.
    pub label: String,
    /// A player manifest that sets only this value.
    pub manifest: Manifest,
    key: String,
}

#[derive(Default)]
pub struct Grid {
    /// The settings of `[grid]`. Every combination of their values is tried.
    crossed: Vec<Vec<Change>>,
    /// The values of `[vary]`. Each is tried separately on top of each combination.
    single: Vec<Change>,
}

impl Change {
    fn applies_to(&self, player: &PlayerSpec) -> bool {
        player.program == Program::Builtin(Builtin::Vision)
            || (player.view.is_some() && picture_keys().any(|key| key == self.key))
    }
}

impl Grid {
    pub fn of(source: &Source, crossed: GridTable, single: GridTable) -> Result<Self, Diagnostics> {
        let mut diagnostics = Diagnostics::default();
        let [crossed, single] = [crossed, single].map(|table| {
            let mut settings = Vec::from_iter(table);
            settings.sort_by_key(|(key, _)| key.span().start);
            let read = settings.into_iter().map(|(key, values)| changes(source, &key, values));
            read.filter_map(|changes| diagnostics.record(changes)).collect::<Vec<_>>()
        });
        diagnostics.check().map(|()| Self { crossed, single: single.concat() })
    }

    /// Warns of each setting that none of the players has, because it then makes no variant.
    pub fn warn_of_unused_settings(&self, players: &[PlayerSpec]) {
        let changes = self.crossed.iter().flatten().chain(&self.single);
        let unused = changes.filter(|change| !players.iter().any(|it| change.applies_to(it)));
        for key in BTreeSet::from_iter(unused.map(|change| &change.key)) {
            tracing::warn!("varying `{key}` has no effect, since no player has that setting");
        }
    }

    /// Returns the changes for each variant of the player. Settings that do not apply to the player
    /// are ignored. The list stops at `MAX_PLAYERS + 1` variants, which is enough to detect that
    /// there are too many.
    pub fn variants(&self, player: &PlayerSpec) -> Vec<Vec<&Change>> {
        let mut variants = vec![Vec::new()];
        for values in self.crossed.iter().filter(|values| values[0].applies_to(player)) {
            variants = cross_product(&variants, &Vec::from_iter(values.iter().map(Some)));
        }
        let alone = self.single.iter().filter(|change| change.applies_to(player)).map(Some);
        cross_product(&variants, &Vec::from_iter([None].into_iter().chain(alone)))
    }
}

/// Returns the settings that apply to any player that sees a picture.
fn picture_keys() -> impl Iterator<Item = &'static str> {
    let switches = View::default().switches().map(|(key, _)| key);
    ["attempts", "size", "coordinates"].into_iter().chain(switches)
}

/// Extends each variant by each entry of `more` in turn. `None` leaves the variant as it is.
fn cross_product<'a>(
    variants: &[Vec<&'a Change>],
    more: &[Option<&'a Change>],
) -> Vec<Vec<&'a Change>> {
    let longer = variants.iter().flat_map(|changes| {
        more.iter().map(move |&one| changes.iter().copied().chain(one).collect())
    });
    longer.take(MAX_PLAYERS + 1).collect()
}

fn changes(
    source: &Source,
    key: &Spanned<String>,
    values: Spanned<Value>,
) -> Result<Vec<Change>, Diagnostic> {
    let name = key.as_str();
    let span = values.span();
    let known = || picture_keys().chain(["sees"]).chain(VISION_OPTIONS);
    if !known().any(|known| known == name) {
        let diagnostic = source
            .location(key.span())
            .diagnostic(format!("`{name}` is not a setting that can vary"));
        return Err(match values.is_table() {
            true => {
                diagnostic.fix("name the setting by itself, such as legal_marks = [false, true]")
            }
            false => diagnostic.suggest(name, known()),
        });
    }
    let location = source.location(span.clone());
    let values = match values.into_inner() {
        Value::Array(values) => values,
        one => vec![one],
    };
    if !(1..=MAX_PLAYERS).contains(&values.len()) {
        return Err(location.diagnostic(format!("a setting takes 1 to {MAX_PLAYERS} values")));
    }
    let change = |value: Value| {
        let label = format!("{name}={}", label(name, &value));
        let manifest = manifest(name, Spanned::new(span.clone(), value))
            .map_err(|error| reworded(error.message(), "", &location))?;
        Ok(Change { label, manifest, key: name.to_owned() })
    };
    values.into_iter().map(change).collect()
}

fn manifest(key: &str, value: Spanned<Value>) -> Result<Manifest, toml::de::Error> {
    fn typed<T: DeserializeOwned>(value: Spanned<Value>) -> Result<Spanned<T>, toml::de::Error> {
        Ok(Spanned::new(value.span(), value.into_inner().try_into()?))
    }
    let mut manifest = Manifest::default();
    let span = value.span();
    match key {
        "attempts" => manifest.attempts = Some(typed(value)?),
        "sees" => manifest.sees = Some(typed(value)?),
        "size" => manifest.view = Some(Spanned::new(span, ViewTable::of_size(typed(value)?))),
        _ if picture_keys().any(|known| known == key) => {
            let table = toml::Table::from_iter([(key.to_owned(), value.into_inner())]);
            manifest.view = Some(typed(Spanned::new(span, table.into()))?);
        }
        _ => manifest.options = Some([(key.to_owned(), value)].into()),
    }
    Ok(manifest)
}

fn label(key: &str, value: &Value) -> String {
    match value {
        Value::String(path) if key == "prompt" => {
            Path::new(path).file_stem().unwrap_or_default().to_string_lossy().into_owned()
        }
        Value::String(text) => text.clone(),
        Value::Array(items) => Vec::from_iter(items.iter().map(|item| label(key, item))).join(","),
        other => other.to_string(),
    }
}
