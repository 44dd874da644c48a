//! Masks the values of the environment variables that hold secrets, and expands references such as
//! `$NAME`, which let a setting use a secret without containing it.

use std::path::Path;
use std::sync::{LazyLock, RwLock};

use aireversi_chat::Url;
use memchr::memmem::Finder;
use regex_lite::{Captures, Regex};

use super::detect::provider_keys;
use super::{MIN_SECRET_BYTES, is_secret_name};

/// The values to mask. They are collected from the runner's environment on first use, and
/// `register_variable` can add more.
static SECRETS: LazyLock<RwLock<Secrets>> = LazyLock::new(|| {
    let mut secrets = Secrets::default();
    for (name, value) in std::env::vars_os() {
        secrets.add_variable(&name.to_string_lossy(), &value.to_string_lossy());
    }
    secrets.into()
});

/// Matches `$NAME` and `${NAME}`. Without braces, the name must be in upper case, so that an
/// address such as `/$default/v1` stays as it is. A URL parser writes the braces as `%7B` and
/// `%7D`.
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$(?:(?:\{|%7B)(\w+?)(?:\}|%7D)|([A-Z_][A-Z0-9_]*)\b)").expect("it is valid")
});

#[derive(Debug, thiserror::Error)]
#[error("{0} is not set; export {0}=VALUE")]
pub struct UnsetVariable(String);

/// A substring searcher for each secret value, with the longest value first.
#[derive(Default)]
struct Secrets(Vec<Finder<'static>>);

impl Secrets {
    /// Adds the variable's value if its name suggests a secret, unless the value is the path of an
    /// existing file or folder. Otherwise, if the value is a URL with a password, adds the
    /// password.
    fn add_variable(&mut self, name: &str, value: &str) {
        if is_secret_name(name) && !Path::new(value).exists() {
            self.add(value);
        } else if let Some(password) = Url::parse(value).ok().as_ref().and_then(Url::password) {
            self.add(password);
        }
    }

    /// Adds each line of the value as a separate secret, because output is masked line by line.
    /// Each line is also added with JSON escapes and with percent-encoding, so that it is found
    /// inside a JSON string or a URL too.
    fn add(&mut self, value: &str) {
        for line in value.lines().map(str::trim).filter(|line| line.len() >= MIN_SECRET_BYTES) {
            let json = serde_json::json!(line).to_string();
            let in_url = String::from_iter(line.bytes().map(|byte| match byte {
                _ if byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) => {
                    char::from(byte).to_string()
                }
                _ => format!("%{byte:02X}"),
            }));
            for spelling in [line, &json[1..json.len() - 1], &in_url] {
                if self.0.iter().all(|known| known.needle() != spelling.as_bytes()) {
                    self.0.push(Finder::new(spelling).into_owned());
                }
            }
        }
        // A secret may contain a shorter one, so the longest are masked first.
        self.0.sort_by_key(|secret| std::cmp::Reverse(secret.needle().len()));
    }

    fn mask(&self, bytes: &mut [u8]) {
        for secret in &self.0 {
            let mut from = 0;
            while let Some(offset) = secret.find(&bytes[from..]) {
                let start = from + offset;
                from = start + secret.needle().len();
                bytes[start..from].fill(b'*');
            }
        }
    }
}

/// Masks the value of this environment variable from now on, even if its name does not suggest a
/// secret.
pub fn register_variable(name: &str) {
    if let Ok(value) = std::env::var(name) {
        SECRETS.write().unwrap().add(&value);
    }
}

/// Treats the secrets in a `.env` file like those in the environment. Many programs read their keys
/// from such a file, which has a `NAME=VALUE` on each line.
pub fn register_env_file(path: &Path) {
    let text = std::fs::read_to_string(path).unwrap_or_default();
    for (name, value) in text.lines().filter_map(|line| line.split_once('=')) {
        let value = shlex::split(value).unwrap_or_default().join(" ");
        SECRETS.write().unwrap().add_variable(name, &value);
    }
}

/// Overwrites with asterisks every secret of the environment, and every key of a well-known
/// provider.
pub fn mask(bytes: &mut [u8]) {
    SECRETS.read().unwrap().mask(bytes);
    provider_keys(bytes).into_iter().for_each(|key| bytes[key].fill(b'*'));
}

/// Returns the text with every secret replaced by asterisks.
pub fn masked(text: impl Into<String>) -> String {
    let mut bytes = text.into().into_bytes();
    mask(&mut bytes);
    String::from_utf8(bytes).expect("a secret consists of complete characters")
}

/// Returns the length of the longest suffix of `bytes` that is the beginning of a secret. Code that
/// masks a stream must not output those bytes until it has read more, because a secret may be split
/// between two reads.
pub fn partial_secret_len(bytes: &[u8]) -> usize {
    let secrets = SECRETS.read().unwrap();
    let overlap = |secret: &[u8]| (1..secret.len()).rfind(|&len| bytes.ends_with(&secret[..len]));
    secrets.0.iter().filter_map(|secret| overlap(secret.needle())).max().unwrap_or(0)
}

/// Returns the names of the variables that the text refers to.
pub fn variables_in(text: &str) -> impl Iterator<Item = &str> {
    VARIABLE.captures_iter(text).map(|captures| variable_name(&captures))
}

/// Replaces each `$NAME` with the value of that environment variable.
pub fn expand_variables(text: &str) -> Result<String, UnsetVariable> {
    if let Some(unset) = variables_in(text).find(|name| std::env::var(name).is_err()) {
        return Err(UnsetVariable(unset.to_owned()));
    }
    let value = |captures: &Captures| std::env::var(variable_name(captures)).unwrap_or_default();
    Ok(VARIABLE.replace_all(text, value).into_owned())
}

fn variable_name<'a>(captures: &Captures<'a>) -> &'a str {
    captures.get(1).or(captures.get(2)).expect("one of the two forms matched").as_str()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_values_of_secret_variables_are_masked() {
        let mut secrets = Secrets::default();
        for (name, value) in [
            ("GEMINI_API_KEY", "abcdefgh"),
            ("DB_PASS2", "a/b+c/d+e"),
            ("LONGER_TOKEN", "abcdefgh-ijkl"),
            ("DB_PASSWORD", "pass\"word"),
            ("DATABASE_URL", "postgres://me:hunter2000@host/db"),
            ("OLLAMA_KEY", "ollama"),
            ("TOKEN_LIMIT", "10000000"),
            ("KEYBOARD", "japanese"),
        ] {
            secrets.add_variable(name, value);
        }
        let mut text = *br#"abcdefgh-ijkl abcdefgh pass\"word hunter2000 ollama 10000000 japanese"#;
        let mut escaped = *b"a%2Fb%2Bc%2Fd%2Be";
        secrets.mask(&mut escaped);
        assert_eq!(escaped, [b'*'; 17]);
        secrets.mask(&mut text);
        assert_eq!(&text, b"************* ******** ********** ********** ollama 10000000 japanese");
    }

    #[test]
    fn variables_are_found_in_each_spelling() {
        let text = "$ONE/${two}/$%7BTHREE%7D/$default/$Mixed/$1";
        assert_eq!(Vec::from_iter(variables_in(text)), ["ONE", "two", "THREE"]);
    }
}
