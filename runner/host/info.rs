//! Merges the `info` lines that a player sends with one answer. Each line holds a JSON object with
//! details such as the search depth. Their total size is limited, so that no player can bloat the
//! saved games.

use serde_json::{Map, Value};

/// The maximum nesting depth of a value. Deeper values would exceed the nesting limit of JSON
/// parsers once they are inside a game's record.
const MAX_DEPTH: usize = 32;

/// The key that is set if some info was dropped for being too large, too deep or not a JSON object.
pub const DROPPED: &str = "info_dropped";

pub struct MergedInfo {
    merged: Map<String, Value>,
    /// An upper bound on the size of `merged` as JSON.
    bytes: usize,
    max_bytes: usize,
    dropped: bool,
}

impl MergedInfo {
    pub fn new(max_bytes: usize) -> Self {
        Self { merged: Map::new(), bytes: 0, max_bytes, dropped: false }
    }

    pub fn merge(&mut self, json: &str) {
        let parsed = (json.len() <= self.max_bytes)
            .then(|| serde_json::from_str::<Map<String, Value>>(json));
        let Some(Ok(more)) = parsed else {
            self.dropped = true;
            return;
        };
        // `bytes` also counts values that have since been replaced, so the size is computed again
        // before anything is dropped. The 4 bytes per entry are two quotes, a colon and a comma.
        if self.bytes + json.len() > self.max_bytes {
            let kept = self.merged.iter().filter(|(key, _)| !more.contains_key(*key));
            let kept_bytes: usize =
                kept.map(|(key, value)| key.len() + value.to_string().len() + 4).sum();
            if kept_bytes + json.len() > self.max_bytes {
                self.dropped = true;
                return;
            }
            self.bytes = kept_bytes;
        }
        self.bytes += json.len();
        self.dropped |= more.values().any(|value| depth(value) > MAX_DEPTH);
        self.merged.extend(more.into_iter().filter(|(_, value)| depth(value) <= MAX_DEPTH));
    }

    pub fn finish(mut self) -> Map<String, Value> {
        if self.dropped {
            self.merged.insert(DROPPED.to_owned(), true.into());
        }
        self.merged
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn merged(lines: impl IntoIterator<Item = String>) -> Value {
        let mut info = MergedInfo::new(200);
        lines.into_iter().for_each(|line| info.merge(&line));
        info.finish().into()
    }

    #[test]
    fn replacing_a_key_many_times_does_not_use_up_the_size_limit() {
        let lines = (0..1000).map(|depth| json!({ "depth": depth }).to_string());
        let first = [r#"{"book": false}"#].map(String::from);
        assert_eq!(merged(first.into_iter().chain(lines)), json!({ "book": false, "depth": 999 }));
    }

    #[test]
    fn oversized_malformed_or_deep_info_is_dropped_and_flagged() {
        let many = merged((0..1000).map(|key| format!(r#"{{"{key}": 1}}"#)));
        assert!(many.to_string().len() < 250 && many["info_dropped"] == true, "{many}");
        assert_eq!(merged(["{'depth': 1}".to_owned()]), json!({ "info_dropped": true }));
        let deep = format!(r#"{{"a": 1, "b": {}{}}}"#, "[".repeat(40), "]".repeat(40));
        assert_eq!(merged([deep]), json!({ "a": 1, "info_dropped": true }));
    }
}
