//! The `[grid]` and `[vary]` tables of a probe file, and the variants that they produce. A probe is
//! a run that asks each player about the same positions, and a variant is a copy of a player with
//! different settings.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use toml::Value;

use super::change::{Change, view_keys};
use super::manifest::VISION_OPTIONS;
use super::{Source, Spanned};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::plan::{Builtin, MAX_PLAYERS, PlayerSpec, Program};

/// Maps each setting to the values to try, as in `size = [256, 512]`.
pub type GridTable = BTreeMap<Spanned<String>, Spanned<Value>>;

/// One of the values that the file lists for a setting.
#[derive(Clone)]
pub struct GridValue {
    /// The text that is added to a variant's name, such as `size=512`.
    pub label: String,
    pub change: Change,
}

#[derive(Default)]
pub struct Grid {
    /// The settings of `[grid]`. Every combination of their values is tried.
    crossed: Vec<Vec<GridValue>>,
    /// The values of `[vary]`. Each is tried separately on top of each combination.
    single: Vec<GridValue>,
}

impl GridValue {
    fn applies_to(&self, player: &PlayerSpec) -> bool {
        let key = self.change.key.as_str();
        match player.program {
            Program::Builtin(Builtin::Vision) => true,
            // This player can read only the default style.
            Program::Builtin(Builtin::Pixel) if key == "style" => false,
            _ => player.view.is_some() && picture_keys().any(|known| known == key),
        }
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
        for key in BTreeSet::from_iter(unused.map(|value| &value.change.key)) {
            tracing::warn!("varying `{key}` has no effect, since no player has that setting");
        }
    }

    /// Returns the changes for each variant of the player. Settings that do not apply to the player
    /// are ignored. The list stops at `MAX_PLAYERS + 1` variants, which is enough to detect that
    /// there are too many.
    pub fn variants(&self, player: &PlayerSpec) -> Vec<Vec<&GridValue>> {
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
    ["attempts"].into_iter().chain(view_keys())
}

/// Extends each variant by each entry of `more` in turn. `None` leaves the variant as it is.
fn cross_product<'a>(
    variants: &[Vec<&'a GridValue>],
    more: &[Option<&'a GridValue>],
) -> Vec<Vec<&'a GridValue>> {
    let longer = variants.iter().flat_map(|changes| {
        more.iter().map(move |&one| changes.iter().copied().chain(one).collect())
    });
    longer.take(MAX_PLAYERS + 1).collect()
}

fn changes(
    source: &Source,
    key: &Spanned<String>,
    values: Spanned<Value>,
) -> Result<Vec<GridValue>, Diagnostic> {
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
        let change = Change::new(name, Spanned::new(span.clone(), value), source)?;
        Ok(GridValue { label, change })
    };
    values.into_iter().map(change).collect()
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
