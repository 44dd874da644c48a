//! Refuses a TOML file whose settings contain a secret, such as an API key. The settings are copied
//! into the run folder, so sharing that folder would leak the secret.

use toml::Value;

use super::Source;
use crate::diagnostic::Diagnostic;
use crate::secrets::holds_secret;

/// The TOML keys whose values are copied unchanged into the run folder. Only these keys, and the
/// tables under them, are searched for secrets.
const RECORDED_KEYS: [&str; 7] = ["command", "restart", "args", "url", "options", "extra", "env"];

/// Returns the error for an API key that is written in a `[model]` table. The error names the file
/// but quotes no line, because the line holds the secret.
pub fn api_key_error(source: &Source) -> Diagnostic {
    secret_error(&source.document.name, "api_key")
}

/// Returns the error for a secret under the TOML key `key`, with a fix that suits that key.
/// `origin` tells the user where the secret was written.
pub fn secret_error(origin: &str, key: &str) -> Diagnostic {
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

/// Fails if the file has a secret under one of the `RECORDED_KEYS`, at any depth. A file that is
/// not valid TOML passes, because the caller reports its syntax error.
pub fn check_no_secrets(source: &Source) -> Result<(), Diagnostic> {
    let Ok(table) = toml::from_str(&source.document.text) else { return Ok(()) };
    match find_secret(&Value::Table(table), &mut Vec::new()) {
        Some((key, path)) => {
            Err(secret_error(&format!("`{path}` in {}", source.document.name), key))
        }
        None => Ok(()),
    }
}

/// Fails if a setting in the brackets after the name `player` has a secret. Every such setting is
/// recorded, because it becomes part of the player's name.
pub fn check_no_secret_in_setting(
    player: &str,
    key: &str,
    value: &Value,
) -> Result<(), Diagnostic> {
    match find_secret(value, &mut vec!["options".to_owned(), key.to_owned()]) {
        Some((table, _)) => Err(secret_error(&format!("the setting `{key}` of {player}"), table)),
        None => Ok(()),
    }
}

/// Searches `value` for a secret. `path` holds the TOML keys that lead to `value`. Returns the
/// entry of `RECORDED_KEYS` that the secret is under, and the dotted path of the setting.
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
        // The words of a command are checked together, because a secret may be recognisable only by
        // the flag before it, as in `["--api-key", "..."]`.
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

/// Returns whether the text looks like the name of an environment variable, and not like an API key
/// that was pasted in its place. API keys are long and have lower-case letters, while a variable's
/// name rarely has both properties.
pub fn is_variable_name(text: &str) -> bool {
    let key_like = text.len() > 24 && text.contains(|c: char| c.is_ascii_lowercase());
    !text.is_empty()
        && !key_like
        && !holds_secret(text)
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
