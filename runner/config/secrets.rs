//! Refuses a file with a secret in its settings, because settings are copied into the run's record.

use toml::Value;

use super::Source;
use crate::diagnostic::Diagnostic;
use crate::secrets::holds_secret;

/// The keys whose values are recorded as they are written.
const RECORDED_KEYS: [&str; 7] = ["command", "restart", "args", "url", "options", "extra", "env"];

/// Returns an error that names the file but quotes no line, because the line holds the secret.
pub fn secret_in(source: &Source) -> Diagnostic {
    secret_at(&source.document.name, "api_key")
}

/// Returns the error for a secret in the setting `key`, which was written at `origin`.
pub fn secret_at(origin: &str, key: &str) -> Diagnostic {
    let then = match key {
        "command" | "options" | "env" => {
            r#"write MY_KEY = "$MY_KEY" under [env]; the player gets that variable, and the value also replaces an argument "$MY_KEY""#
        }
        "restart" => "read $MY_KEY in a script, or in a command that is run by `sh -c`",
        "url" => r#"write $MY_KEY in its place, or api_key_env = "MY_KEY" under [model]"#,
        _ => r#"write api_key_env = "MY_KEY" under [model]"#,
    };
    Diagnostic::new(format!(
        "{origin} seems to hold a key, which would be copied into the run's record"
    ))
    .fix(format!("export MY_KEY=... in the shell, and {then}"))
}

/// Checks every recorded setting in a TOML file, at any depth.
pub fn check_no_secrets(source: &Source) -> Result<(), Diagnostic> {
    let Ok(table) = toml::from_str(&source.document.text) else { return Ok(()) };
    match find_secret(&Value::Table(table), &mut Vec::new()) {
        Some((key, path)) => Err(secret_at(&format!("`{path}` in {}", source.document.name), key)),
        None => Ok(()),
    }
}

/// Returns the recorded key that holds a secret, and the full path of the setting.
fn find_secret(value: &Value, path: &mut Vec<String>) -> Option<(&'static str, String)> {
    let text = match value {
        Value::Table(table) => {
            return table.iter().find_map(|(key, value)| {
                path.push(key.clone());
                let found = find_secret(value, path);
                path.pop();
                found
            });
        }
        // The words of a command are checked together, because a flag names the word after it.
        Value::Array(items) if items.iter().all(Value::is_str) => {
            Vec::from_iter(items.iter().filter_map(Value::as_str)).join(" ")
        }
        Value::Array(items) => return items.iter().find_map(|item| find_secret(item, path)),
        Value::String(text) => text.clone(),
        _ => return None,
    };
    let key = RECORDED_KEYS.into_iter().find(|key| path.iter().any(|part| part == key))?;
    holds_secret(&format!("{} = {text}", path.last()?)).then(|| (key, path.join(".")))
}

/// Returns whether the text looks like the name of an environment variable, not like a key. Keys
/// are long and have lower-case letters, while variable names rarely do both.
pub fn is_variable_name(text: &str) -> bool {
    let key_like = text.len() > 24 && text.contains(|c: char| c.is_ascii_lowercase());
    !text.is_empty()
        && !key_like
        && !holds_secret(text)
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
