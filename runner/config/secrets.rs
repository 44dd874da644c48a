//! Noticing a key in a manifest, from where it would be copied into the record.

use super::Source;
use crate::diagnostic::Diagnostic;

/// Names the file but quotes no line, which would print the secret.
pub fn secret_in(source: &Source) -> Diagnostic {
    secret_at(&source.document.name)
}

pub fn secret_at(origin: &str) -> Diagnostic {
    let cause =
        format!("{origin} seems to hold a key, which would be copied into the run's record");
    Diagnostic::new(cause)
        .fix(r#"export MY_KEY=... in the shell, and write api_key_env = "MY_KEY" under [model]"#)
}

/// Keys have lower-case letters and are long; the names of variables are rarely both.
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
