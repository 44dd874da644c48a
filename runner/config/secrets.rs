//! Detects API keys in manifests, because manifests' settings are copied into the run's record.

use super::Source;
use crate::diagnostic::Diagnostic;

/// Returns an error that names the file but quotes no line, because the line holds the secret.
pub fn secret_in(source: &Source) -> Diagnostic {
    secret_at(&source.document.name)
}

pub fn secret_at(origin: &str) -> Diagnostic {
    let cause =
        format!("{origin} seems to hold a key, which would be copied into the run's record");
    Diagnostic::new(cause)
        .fix(r#"export MY_KEY=... in the shell, and write api_key_env = "MY_KEY" under [model]"#)
}

/// Returns whether the text looks like the name of an environment variable, not like a key. Keys
/// are long and have lower-case letters, while variable names rarely do both.
pub fn is_variable_name(text: &str) -> bool {
    let key_like = text.len() > 24 && text.contains(|c: char| c.is_ascii_lowercase());
    !text.is_empty() && !key_like && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

pub fn names_a_secret(key: &str) -> bool {
    let key = key.to_lowercase().replace(['_', '-'], "");
    matches!(&*key, "key" | "token")
        || ["apikey", "accesstoken", "authtoken", "secret", "password"]
            .iter()
            .any(|word| key.ends_with(word))
}
