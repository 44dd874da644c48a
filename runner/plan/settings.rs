//! What two players differ in, so that a comparison can say what it compares.

use std::collections::BTreeMap;

use aireversi_vision::default_options;
use serde_json::{Value, json};

use super::{Builtin, Entrant, Model, Program};

/// The setting that says who plays, as opposed to how it is asked.
pub const SUBJECT: &str = "model";

impl Entrant {
    /// With defaults written out, so that naming one makes no difference.
    pub fn settings(&self) -> BTreeMap<String, Value> {
        let mut settings = BTreeMap::new();
        let mut set = |key: &str, value: Value| settings.insert(key.to_owned(), value);
        set(SUBJECT, json!((&self.program, self.model.clone().map(Model::essence))));
        set("attempts", json!(self.attempts));
        set("sees", json!(if self.view.is_some() { "image" } else { "board" }));
        set("clock", json!(self.clock));
        if self.program == Program::Builtin(Builtin::Vision) {
            default_options().into_iter().for_each(|(key, value)| _ = set(key, value.into()));
        }
        settings.extend(self.options.clone());
        if let Value::Object(view) = json!(self.view) {
            settings.extend(view);
        }
        settings
    }

    /// The names of the settings in which `other` differs.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let (ours, theirs) = (self.settings(), other.settings());
        // That only one of them has a view is told by `sees`.
        let is_of_one_view = |key: &String| {
            self.view.is_some() != other.view.is_some()
                && json!(self.view.or(other.view)).get(key).is_some()
        };
        let mut keys: Vec<_> = ours.keys().chain(theirs.keys()).cloned().collect();
        keys.retain(|key| ours.get(key) != theirs.get(key) && !is_of_one_view(key));
        keys.sort();
        keys.dedup();
        keys
    }

    /// For two different models, the settings that keep them from being asked alike.
    pub fn unfair_differences(&self, other: &Self) -> Vec<String> {
        let mut keys = self.differences(other);
        let are_two_models =
            self.model.is_some() && other.model.is_some() && keys.iter().any(|key| key == SUBJECT);
        keys.retain(|key| are_two_models && key != SUBJECT);
        keys
    }
}
