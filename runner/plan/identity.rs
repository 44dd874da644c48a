//! Decides whether players of different runs are the same player.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::{Value, json};

use super::{MODEL_KEY, ModelHost, PlayerSpec, is_interpreter};

impl PlayerSpec {
    /// Returns everything that can affect the player's moves, by the name of the setting. The name
    /// of the player is no part of it. Files are given by their hashes, so a player stays the same
    /// when its folder is moved, or copied to another machine.
    pub fn identity(&self) -> BTreeMap<String, Value> {
        let fingerprint = &self.fingerprint;
        let files = fingerprint.program_files().chain(&fingerprint.data_sha256);
        let hashes = BTreeSet::from_iter(files.map(|(_, hash)| hash));
        let mut player = self.clone();
        // Only the folder tells two programs apart if none of their files was found.
        let folder = player.cwd.as_ref().filter(|_| hashes.is_empty());
        if let Some(ModelHost::Managed(managed)) = player.model.as_mut().map(|it| &mut it.host) {
            managed.cwd = None;
        }
        let mut identity = player.request_settings();
        let program = identity.remove(MODEL_KEY);
        identity.extend(
            [
                ("program", json!((program, self.protocol, folder))),
                ("version", json!((fingerprint.revision, &hashes))),
                ("env", json!(self.env)),
                ("on_failure", json!(self.on_failure)),
                // This leaves out the limits that only guard against a player that hangs.
                ("clock", json!(self.clock.map(|clock| clock.to_string()))),
            ]
            .map(|(key, value)| (key.to_owned(), value)),
        );
        identity.values_mut().for_each(|value| self.replace_paths(value));
        identity
    }

    /// Replaces the path of each of the player's files with the file's hash.
    fn replace_paths(&self, value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|it| self.replace_paths(it)),
            Value::Object(fields) => fields.values_mut().for_each(|it| self.replace_paths(it)),
            Value::String(text) => {
                let path = self.cwd.as_deref().unwrap_or(Path::new("")).join(&*text);
                let fingerprint = &self.fingerprint;
                match fingerprint.sha256.get(&path).or(fingerprint.data_sha256.get(&path)) {
                    Some(_) if is_interpreter(&path) => text.clear(),
                    Some(hash) => text.clone_from(hash),
                    None => {}
                }
            }
            _ => {}
        }
    }
}
