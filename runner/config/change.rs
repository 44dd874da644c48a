//! A change to one setting of a player. Changes come from the `[grid]` and `[vary]` tables of a
//! probe file, and from the brackets after a player's name, as in `bot[depth=3]`.

use aireversi_games::View;
use serde::de::DeserializeOwned;
use toml::Value;

use super::hints::reworded;
use super::manifest::{Manifest, ViewTable};
use super::player_builder::PlayerBuilder;
use super::{Source, Spanned};
use crate::diagnostic::{Diagnostic, Diagnostics};

/// The keys at the top level of a manifest that a change can set.
pub const PLAYER_KEYS: [&str; 4] = ["attempts", "sees", "on_failure", "clock"];

/// A key with this prefix is one of the player's own options, whatever its name is.
pub const OPTION_PREFIX: &str = "options.";

/// One value of one setting.
#[derive(Clone)]
pub struct Change {
    pub key: String,
    /// A player manifest that sets only this value.
    manifest: Manifest,
    /// The text in which the change was written.
    source: Source,
}

impl Change {
    /// Checks the type of the value. A key that is neither in `PLAYER_KEYS` nor in `view_keys` is
    /// one of the player's own options.
    pub fn new(key: &str, value: Spanned<Value>, source: &Source) -> Result<Self, Diagnostic> {
        let location = source.location(value.span());
        let line = format!("{key}={}", *value);
        let manifest =
            manifest(key, value).map_err(|error| reworded(error.message(), &line, &location))?;
        Ok(Self { key: key.to_owned(), manifest, source: source.clone() })
    }

    pub fn apply(&self, builder: PlayerBuilder) -> Result<PlayerBuilder, Diagnostics> {
        self.manifest.clone().apply(&self.source, builder)
    }
}

/// Returns the keys of a manifest's `[view]` table.
pub fn view_keys() -> impl Iterator<Item = &'static str> {
    let switches = View::default().switches().map(|(key, _)| key);
    ["size", "style", "coordinates"].into_iter().chain(switches)
}

pub fn is_view_key(key: &str) -> bool {
    view_keys().any(|known| known == key)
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
        "on_failure" => manifest.on_failure = Some(value.into_inner().try_into()?),
        "clock" => manifest.clock = Some(typed(value)?),
        "size" => manifest.view = Some(Spanned::new(span, ViewTable::of_size(typed(value)?))),
        _ if is_view_key(key) => {
            let table = toml::Table::from_iter([(key.to_owned(), value.into_inner())]);
            manifest.view = Some(typed(Spanned::new(span, table.into()))?);
        }
        _ => {
            let option = key.strip_prefix(OPTION_PREFIX).unwrap_or(key);
            manifest.options = Some([(option.to_owned(), value)].into());
        }
    }
    Ok(manifest)
}
