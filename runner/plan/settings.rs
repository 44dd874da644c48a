//! Finds the settings in which two players differ, so that a comparison can name them.

use std::collections::BTreeMap;

use aireversi_vision::default_options;
use serde_json::{Value, json};

use super::{Model, PlayerSpec};

/// The key of the setting that identifies the program and model. The other settings say how the
/// player is asked, such as its clock, picture and options.
pub const MODEL_KEY: &str = "model";

/// The revision number that the vision player (the bundled program that asks models for moves) has
/// in runs saved by version 0.1.0 of the runner.
const V0_1_VISION_REVISION: u32 = 2;
/// The default token limit of that revision of the vision player.
pub const V0_1_MAX_TOKENS: &str = "512";

impl PlayerSpec {
    /// Returns whether this is the vision player as version 0.1.0 saved it.
    pub fn is_v0_1_vision_player(&self) -> bool {
        self.is_vision_player() && self.fingerprint.revision == Some(V0_1_VISION_REVISION)
    }

    /// Returns whether this is a vision player whose temperatures the user has not set.
    pub fn has_default_temperatures(&self) -> bool {
        self.is_vision_player() && self.option("temperatures").is_none()
    }

    /// Returns the player's settings with defaults filled in, so that setting a value to its
    /// default does not count as a difference.
    pub fn settings(&self) -> BTreeMap<String, Value> {
        let mut settings = BTreeMap::new();
        let mut set = |key: &str, value: Value| settings.insert(key.to_owned(), value);
        let mut model = self.model.clone().map(Model::normalized);
        let extra = model.as_mut().map(|model| std::mem::take(&mut model.client.extra));
        set(MODEL_KEY, json!((&self.program, model)));
        set("extra", json!(extra.unwrap_or_default()));
        set("attempts", json!(self.attempts));
        set("sees", json!(if self.view.is_some() { "image" } else { "board" }));
        set("clock", json!(self.clock));
        if self.is_vision_player() {
            default_options().into_iter().for_each(|(key, value)| _ = set(key, value.into()));
            if self.fingerprint.revision == Some(V0_1_VISION_REVISION) {
                set("max_tokens", V0_1_MAX_TOKENS.into());
            }
        }
        settings.extend(self.options.clone());
        if let Value::Object(view) = json!(self.view) {
            settings.extend(view);
        }
        settings
    }

    /// Returns the settings that decide how the player is asked. They equal `settings`, except that
    /// default temperatures appear as the word "default". This matters because a model that thinks
    /// is sent temperatures only if the user has set them. Version 0.1.0 also sent the defaults, so
    /// its players keep the numbers.
    pub fn request_settings(&self) -> BTreeMap<String, Value> {
        let mut settings = self.settings();
        if self.has_default_temperatures()
            && self.fingerprint.revision != Some(V0_1_VISION_REVISION)
        {
            settings.insert("temperatures".to_owned(), "default".into());
        }
        settings
    }

    /// Returns the settings that actually took effect, according to the run's requests and replies.
    fn observed_settings(&self) -> BTreeMap<String, Value> {
        let mut settings = self.settings();
        let sent = self.option("thinking").filter(|_| !self.observed.refuses_thinking);
        let thinking = match (self.observed.thinking, sent) {
            (Some(true), None | Some("off")) => "on",
            (Some(true), Some(effort)) => effort,
            _ => "off",
        };
        settings.insert("thinking".to_owned(), thinking.into());
        if let Some(constraint) = &self.observed.constraint {
            settings.insert("constraint".to_owned(), constraint.as_str().into());
        }
        if self.observed.refuses_temperature
            || (self.observed.expects_thinking && self.has_default_temperatures())
        {
            settings.insert("temperatures".to_owned(), "".into());
        }
        settings
    }

    /// Returns the names of the settings in which `other` differs. Once both players have answered,
    /// the observed settings are compared instead of the configured ones.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        // `observed.thinking` is `Some` as soon as a model has answered, whether or not it thought.
        let are_observed = self.observed.thinking.and(other.observed.thinking).is_some();
        let settings = if are_observed { Self::observed_settings } else { Self::settings };
        let ours = settings(self);
        let theirs = settings(other);
        // If only one player has a view (the settings of its picture), the key `sees` already
        // reports that, so the view's keys are skipped.
        let is_of_one_view = |key: &String| {
            self.view.is_some() != other.view.is_some()
                && json!(self.view.or(other.view)).get(key).is_some()
        };
        let mut keys: Vec<_> = ours.keys().chain(theirs.keys()).cloned().collect();
        keys.retain(|key| ours.get(key) != theirs.get(key) && !is_of_one_view(key));
        // The default temperatures depend on thinking, so the key `thinking` already reports that
        // difference.
        let has_defaults =
            |it: &Self| it.has_default_temperatures() && !it.observed.refuses_temperature;
        if has_defaults(self) && has_defaults(other) && keys.iter().any(|key| key == "thinking") {
            keys.retain(|key| key != "temperatures");
        }
        keys.sort();
        keys.dedup();
        keys
    }

    /// Returns the settings, other than the model, in which two players with different models
    /// differ. Such settings make a comparison of the two models unfair. The list is empty unless
    /// the players use two different models.
    pub fn unfair_differences(&self, other: &Self) -> Vec<String> {
        let mut keys = self.differences(other);
        let are_two_models = self.model.is_some()
            && other.model.is_some()
            && keys.iter().any(|key| key == MODEL_KEY);
        keys.retain(|key| are_two_models && key != MODEL_KEY);
        keys
    }
}
