//! Recognises secrets that are written directly in a command, a URL or a setting. Their values are
//! not known in advance, so this module relies on heuristics: the formats of well-known keys, the
//! name in front of a value, and whether a value looks random.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use heck::ToSnakeCase;
use memchr::memmem::Finder;
use regex_lite::{Match, Regex};

use super::{MIN_SECRET_BYTES, masked};

/// A variable, flag or setting is taken to hold a secret if its name contains one of these words.
const SECRET_WORDS: [&str; 15] = [
    "key",
    "apikey",
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "credential",
    "keys",
    "pass",
    "pw",
    "credentials",
    "auth",
    "authorization",
    "pat",
];

/// If a name ends with one of these words, its value is information about a secret and not the
/// secret itself. For example, `api_key_env` holds only the name of a variable.
const DESCRIBING_WORDS: [&str; 12] =
    ["env", "var", "file", "path", "dir", "sock", "url", "name", "field", "type", "limit", "count"];

/// If one of these words comes before a final `key` or `token`, as in `api_key`, the value is a
/// secret even if it does not look random. With any other word in that place, as in `sort_key` or
/// `stop_token`, the value is a secret only if it looks random.
const QUALIFYING_WORDS: [&str; 12] = [
    "api",
    "access",
    "auth",
    "secret",
    "private",
    "license",
    "subscription",
    "openai",
    "openrouter",
    "anthropic",
    "gemini",
    "azure",
];

/// Values that people write where a key is required but not checked.
const PLACEHOLDERS: [&str; 5] =
    ["YOUR_KEY", "not-needed", "lm-studio", "placeholder", "sk-no-key-required"];

/// The keys of well-known providers start with one of these prefixes.
static KEY_PREFIXES: LazyLock<[Finder; 9]> = LazyLock::new(|| {
    ["sk-", "xai-", "pplx-", "nvapi-", "AIza", "hf_", "gsk_", "ghp_", "AKIA"].map(Finder::new)
});
const MIN_PROVIDER_KEY_BYTES: usize = 20;

/// Matches the value of an HTTP `Authorization` header.
static AUTHORIZATION: LazyLock<Regex> =
    LazyLock::new(|| regex(r"\b[Bb]earer +([\w.~+/=-]{8,})|: *Basic +([\w+/=]{8,})"));

/// Matches a name with its value: `name = "value"`, `Name: value`, `--name value` or `"--name",
/// "value"`. The name is group 1 in the first two forms, and group 2 in the last two. The value is
/// group 3.
static NAMED_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"(?:([\w-]+)["']? *[=:] *|(--?[\w-]+)["']?(?:,\s*| +))["']?([^\s"'&,;`]+)"#)
});

/// Matches a URL. Group 1 is the authority (`user:password@host:port`), and group 2 is the rest.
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
        let word = word.trim_end_matches(|c: char| c.is_ascii_digit());
        SECRET_WORDS.contains(&word)
            || ["apikey", "token", "secret", "password"].iter().any(|end| word.ends_with(end))
    };
    name.split('_').any(is_secret_word)
        && !name.starts_with("no_")
        && name.rsplit('_').next().is_some_and(|last| !DESCRIBING_WORDS.contains(&last))
}

/// Returns whether the text contains the value of a secret environment variable, or anything else
/// that looks like a secret.
pub fn holds_secret(text: &str) -> bool {
    !literal_secrets(text).is_empty() || masked(text) != text
}

/// Replaces everything that looks like a secret with asterisks.
pub fn mask_literal_secrets(text: &str) -> String {
    let mut masked = text.to_owned();
    for range in literal_secrets(text) {
        masked.replace_range(range.clone(), &"*".repeat(range.len()));
    }
    masked
}

/// Returns the byte ranges of everything in the text that looks like a secret. They may overlap.
fn literal_secrets(text: &str) -> Vec<Range<usize>> {
    let headers = AUTHORIZATION.captures_iter(text);
    let mut found =
        Vec::from_iter(headers.filter_map(|it| Some(it.iter().flatten().last()?.range())));
    found.extend(provider_keys(text.as_bytes()));
    let is_in_path = |run: &Match| {
        text[..run.start()].ends_with('/') || text[run.end()..].starts_with(['/', '.'])
    };
    let bare_keys =
        RANDOM_RUN.find_iter(text).filter(|run| is_bare_key(run.as_str()) && !is_in_path(run));
    found.extend(bare_keys.map(|run| run.range()));
    let mut from = 0;
    while let Some(captures) = NAMED_VALUE.captures_at(text, from) {
        let name = captures.get(1).or(captures.get(2)).expect("one of the two forms matched");
        let value = captures.get(3).expect("it is not optional");
        found.extend(is_secret_value(name.as_str(), value.as_str()).then(|| value.range()));
        // The search continues at the start of the value, because the value may itself be the next
        // name. In `-v --api-key KEY`, the first match takes `--api-key` as the value of `-v`.
        from = value.start();
    }
    // In a URL, the user name and password are secret unless they refer to a variable. So is any
    // part of the path or query that looks random.
    for url in URL.captures_iter(text) {
        let [authority, path] = [1, 2].map(|group| url.get(group).expect("it is not optional"));
        let user = authority.as_str().rsplit_once('@').map(|(user, _)| user);
        let user = user.filter(|user| !user.contains('$'));
        found.extend(user.map(|user| authority.start()..authority.start() + user.len()));
        let runs = RANDOM_RUN
            .find_iter(path.as_str())
            .filter(|run| looks_random(run.as_str()) && !is_commit_hash(run.as_str()));
        found.extend(runs.map(|run| path.start() + run.start()..path.start() + run.end()));
    }
    found
}

/// Returns whether `value` is likely to be a secret, given the name that is written in front of it.
fn is_secret_value(name: &str, value: &str) -> bool {
    // These values stand for a secret without containing it: a variable, the next flag, a file
    // path, text that is already masked, or a placeholder.
    let is_reference =
        value.starts_with(['$', '-', '/', '.', '~', '*']) || PLACEHOLDERS.contains(&value);
    if value.len() < MIN_SECRET_BYTES || is_reference || !is_secret_name(name) {
        return false;
    }
    let name = name.to_snake_case();
    match Vec::from_iter(name.split('_'))[..] {
        [.., qualifier, "key" | "keys" | "token"] if QUALIFYING_WORDS.contains(&qualifier) => true,
        ["key" | "token"] => !value.contains(['_', '.']) || looks_random(value),
        [.., "key" | "token" | "auth" | "pat" | "keys" | "pass"] | ["key" | "token", ..] => {
            looks_random(value)
        }
        _ => true,
    }
}

/// Returns whether the value has a part that is unlikely to be a word or a number.
fn looks_random(value: &str) -> bool {
    value.split(|c: char| !c.is_ascii_alphanumeric()).any(|part| {
        let has = |kind: fn(char) -> bool| part.contains(kind);
        has(char::is_alphabetic)
            && (part.len() >= 16 || (part.len() >= 10 && has(char::is_numeric)))
    })
}

/// Returns whether a word is so random that it is a key even without a name in front of it. Such a
/// word has all three kinds of character (digits, capital letters and small letters), and the kind
/// changes at least once per two characters, as in `Zq8x31Lm`.
fn is_bare_key(word: &str) -> bool {
    let kinds = Vec::from_iter(word.chars().map(|c| (c.is_numeric(), c.is_uppercase())));
    let changes = kinds.windows(2).filter(|pair| pair[0] != pair[1]).count();
    BTreeSet::from_iter(&kinds).len() == 3 && changes * 2 >= word.len()
}

fn is_commit_hash(text: &str) -> bool {
    text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Returns the byte ranges of all API keys that start with one of `KEY_PREFIXES`. This is fast
/// enough to run on every line that a player prints.
pub(super) fn provider_keys(bytes: &[u8]) -> Vec<Range<usize>> {
    if bytes.len() < MIN_PROVIDER_KEY_BYTES {
        return Vec::new();
    }
    let is_key_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_".contains(byte);
    let key_at = |start: usize| {
        let before = bytes[..start].last();
        if before.is_some_and(is_key_byte) {
            return None;
        }
        let end = start + bytes[start..].iter().take_while(|byte| is_key_byte(byte)).count();
        let key = &bytes[start..end];
        let is_file_name = bytes[end..].starts_with(b".")
            && bytes.get(end + 1).is_some_and(u8::is_ascii_alphabetic);
        // A name such as `hf_hub_download_with_cache` has neither a digit nor a capital letter.
        let is_name = !key.iter().any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase());
        (key.len() >= MIN_PROVIDER_KEY_BYTES && !is_file_name && !is_name).then_some(start..end)
    };
    KEY_PREFIXES.iter().flat_map(|prefix| prefix.find_iter(bytes)).filter_map(key_at).collect()
}

#[cfg(test)]
mod tests {
    use aireversi_games::Rng;

    use super::*;

    /// Texts in which `KEY` stands for a secret, except at the end of `OPENAI_API_KEY`.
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
            // `@@` and `_K%` are temporary marks that keep the name `OPENAI_API_KEY` intact.
            for text in PLACES.map(|place| place.replace("=KEY", "=@@").replace("_KEY", "_K%")) {
                let text = text.replace("KEY", &key).replace("@@", &key).replace("_K%", "_KEY");
                assert!(holds_secret(&text), "{text}");
                assert!(!mask_literal_secrets(&text).contains(&key[..8]), "{text}");
            }
        }
    }

    #[test]
    fn a_very_random_word_is_a_key_without_a_name() {
        for text in ["bot -k WORD", "curl -u admin:WORD host", "${UNSET:-WORD}"] {
            assert!(holds_secret(&text.replace("WORD", "Zq8x31LmPw77TgHb02aK")), "{text}");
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
            "uvx --auth disabled git+https://host/bot@0123456789abcdef0123456789abcdef01234567",
            "bot --checkpoint-key model_state_dict --key position_hash --no-auth checkpoint-12000",
            "bot --api-key not-needed --cache-key reversi-v2-2026 --model Qwen25VL7BInstruct2026",
            "export MY_API_KEY=YOUR_KEY",
        ] {
            assert!(!holds_secret(text), "{}", mask_literal_secrets(text));
        }
    }

    #[test]
    fn masking_arbitrary_text_keeps_its_length() {
        let parts =
            ["key", "=", "\"", " ", "黒", "--", "http://", "@", "/", "Bearer ", "a1b2c3d4e5"];
        let mut rng = Rng::new(1, "text");
        for _ in 0..2000 {
            let text = String::from_iter((0..12).flat_map(|_| rng.pick(&parts).copied()));
            assert_eq!(mask_literal_secrets(&text).len(), text.len());
        }
    }
}
