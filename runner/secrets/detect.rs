//! Recognises a secret that is written in a command, an address or a setting.

use std::ops::Range;
use std::sync::LazyLock;

use heck::ToSnakeCase;
use regex_lite::Regex;

use super::{MIN_SECRET_BYTES, masked};

/// A name that has one of these words is the name of a secret.
const SECRET_WORDS: [&str; 12] = [
    "key",
    "apikey",
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "credential",
    "credentials",
    "auth",
    "authorization",
    "pat",
];

/// A name that ends with one of these words only describes a secret, as `api_key_env` does.
const DESCRIBING_WORDS: [&str; 12] =
    ["env", "var", "file", "path", "dir", "sock", "url", "name", "field", "type", "limit", "count"];

/// A word in front of `key` or `token` that leaves no doubt. Other such names, like `sort_key` and
/// `stop_token`, count only if their value looks random.
const QUALIFYING_WORDS: [&str; 7] =
    ["api", "access", "auth", "secret", "private", "license", "subscription"];

/// Matches the keys of well-known providers, and the value of an `Authorization` header.
static KNOWN_SHAPE: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"(?:^|[^\w./-]|://[^\s]*/)",
        r"((?:sk-|xai-|pplx-|nvapi-|AIza)[\w-]{16,}|(?:hf_|gsk_|ghp_|AKIA)[A-Za-z0-9]{16,})",
        r"|\b(?:[Bb]earer +([\w.~+/=-]{8,})|: *Basic +([\w+/=]{8,}))",
    ))
});

/// Matches a name with its value: `name = "value"`, `Name: value`, `--name value` or
/// `"--name", "value"`.
static NAMED_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"(?:([\w-]+)["']? *[=:] *|(--?[\w-]+)["']?(?:,\s*| +))["']?([^\s"'&,;`]+)"#)
});

static URL: LazyLock<Regex> = LazyLock::new(|| regex(r#"https?://([^\s"'/`]*)([^\s"'`]*)"#));

/// Matches a long run of letters and digits, or a UUID.
static RANDOM_RUN: LazyLock<Regex> =
    LazyLock::new(|| regex(r"[A-Za-z0-9]{20,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"));

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("it is valid")
}

/// Returns whether a variable, flag or setting with this name is likely to hold a secret.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_snake_case();
    let is_secret_word = |word: &str| {
        SECRET_WORDS.contains(&word)
            || ["apikey", "token", "secret", "password"].iter().any(|end| word.ends_with(end))
    };
    name.split('_').any(is_secret_word)
        && name.rsplit('_').next().is_some_and(|last| !DESCRIBING_WORDS.contains(&last))
}

/// Returns whether the text holds a secret of the environment, or something that looks like one.
pub fn holds_secret(text: &str) -> bool {
    !written_secrets(text).is_empty() || masked(text) != text
}

/// Replaces everything that looks like a secret with asterisks.
pub fn mask_written_secrets(text: &str) -> String {
    let mut masked = text.to_owned();
    for range in written_secrets(text) {
        masked.replace_range(range.clone(), &"*".repeat(range.len()));
    }
    masked
}

fn written_secrets(text: &str) -> Vec<Range<usize>> {
    let shapes = KNOWN_SHAPE.captures_iter(text);
    let mut found =
        Vec::from_iter(shapes.filter_map(|it| Some(it.iter().flatten().last()?.range())));
    let mut from = 0;
    while let Some(captures) = NAMED_VALUE.captures_at(text, from) {
        let name = captures.get(1).or(captures.get(2)).expect("one of the two forms matched");
        let value = captures.get(3).expect("it is not optional");
        found.extend(is_secret_value(name.as_str(), value.as_str()).then(|| value.range()));
        // The value may be a name itself, as in `-v --api-key KEY`.
        from = value.start();
    }
    for url in URL.captures_iter(text) {
        let [authority, path] = [1, 2].map(|group| url.get(group).expect("it is not optional"));
        let user = authority.as_str().rsplit_once('@').map(|(user, _)| user);
        let user = user.filter(|user| !user.contains('$'));
        found.extend(user.map(|user| authority.start()..authority.start() + user.len()));
        let runs = RANDOM_RUN.find_iter(path.as_str()).filter(|run| looks_random(run.as_str()));
        found.extend(runs.map(|run| path.start() + run.start()..path.start() + run.end()));
    }
    found
}

fn is_secret_value(name: &str, value: &str) -> bool {
    let is_reference = value.starts_with(['$', '-', '/', '.', '~', '*']) || value == "YOUR_KEY";
    if value.len() < MIN_SECRET_BYTES || is_reference || !is_secret_name(name) {
        return false;
    }
    let name = name.to_snake_case();
    match Vec::from_iter(name.split('_'))[..] {
        [.., qualifier, "key" | "token"] if QUALIFYING_WORDS.contains(&qualifier) => true,
        ["key" | "token"] => true,
        [.., "key" | "token"] | ["key" | "token", ..] => looks_random(value),
        _ => true,
    }
}

/// Returns whether the value is unlikely to be a word, a number or a file name.
fn looks_random(value: &str) -> bool {
    let has = |kind: fn(&u8) -> bool| value.as_bytes().iter().any(kind);
    value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_+/=".contains(&byte))
        && has(u8::is_ascii_alphabetic)
        && (value.len() >= 16 || (value.len() >= 10 && has(u8::is_ascii_digit)))
}

#[cfg(test)]
mod tests {
    use aireversi_games::Rng;

    use super::*;

    const PLACES: [&str; 14] = [
        r#"command = ["bot", "-v", "--api-key", "KEY"]"#,
        "command = [\"bot\", \"--token\",\n  \"KEY\"]",
        "bot --api-key=KEY",
        "env OPENAI_API_KEY=KEY bot",
        "curl -H 'Authorization: Bearer KEY' host",
        "curl -H 'X-Api-Key: KEY' host",
        "https://host/KEY/v1",
        "https://host/v1?version=2&subscription-key=KEY",
        "https://me:KEY@host/v1",
        r#"options.openai_key = "KEY""#,
        r#"extra = { auth = { accessToken = 'KEY' } }"#,
        r#"{"apikey": "KEY"}"#,
        "PGPASSWORD=KEY psql",
        "bot sk-KEY",
    ];

    #[test]
    fn a_random_key_is_masked_wherever_it_is_written() {
        let alphabet = Vec::from_iter(('a'..='z').chain('A'..='Z').chain('0'..='9'));
        let mut rng = Rng::new(1, "keys");
        for _ in 0..50 {
            let key = String::from_iter((0..20 + rng.below(40)).flat_map(|_| rng.pick(&alphabet)));
            for text in PLACES.map(|place| place.replace("=KEY", "=@@").replace("_KEY", "_K%")) {
                let text = text.replace("KEY", &key).replace("@@", &key).replace("_K%", "_KEY");
                assert!(holds_secret(&text), "{text}");
                assert!(!mask_written_secrets(&text).contains(&key[..8]), "{text}");
            }
        }
    }

    #[test]
    fn ordinary_settings_and_references_to_variables_are_not_secrets() {
        for text in [
            r#"sort_key = "mobility""#,
            r#"stop_token = "<|im_end|>""#,
            r#"api_key_env = "OPENROUTER_API_KEY""#,
            r#"token_field = "max_completion_tokens""#,
            "bot --api-key EMPTY --max-tokens 10000000 --key-file keys/private.pem",
            r#"curl -H "Authorization: Bearer $TOKEN" https://host/$MY_KEY/v1?key=$%7BOTHER%7D"#,
            "https://host/openai/deployments/gpt-4o-mini-2024-07-18?api-version=2024-10-21",
            "python3 task-runner-for-reversi-bots.py models/sk-learn-weights-version-2.bin",
            "export MY_API_KEY=YOUR_KEY",
        ] {
            assert!(!holds_secret(text), "{}", mask_written_secrets(text));
        }
    }

    #[test]
    fn any_text_can_be_masked() {
        let parts =
            ["key", "=", "\"", " ", "黒", "--", "http://", "@", "/", "Bearer ", "a1b2c3d4e5"];
        let mut rng = Rng::new(1, "text");
        for _ in 0..2000 {
            let text = String::from_iter((0..12).flat_map(|_| rng.pick(&parts).copied()));
            assert_eq!(mask_written_secrets(&text).len(), text.len());
        }
    }
}
