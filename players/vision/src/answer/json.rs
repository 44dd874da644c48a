//! Reads the answer from a JSON object in a model's reply. Models often write invalid JSON, so the
//! parser is lenient.
//!
//! An answer has one *value* for each field of the `AnswerSchema`, such as a square at Reversi, or
//! a rotation and a column at Tetris. Names such as `Stop` and `Place` are the kinds of token,
//! which `kind.rs` defines.

use super::kind::Kind::*;
use super::phrase::has;
use super::sentence::is_lone;
use super::token::{Token, tokenize};
use crate::{AnswerSchema, Pattern};

/// The deepest nesting of objects and arrays that is parsed.
const MAX_DEPTH: usize = 16;
/// The number of bytes that are searched for the colon that ends a key.
const MAX_KEY_LEN: usize = 48;
const QUOTES: [char; 3] = ['"', '\'', '`'];

/// Generic keys whose value may contain the answer.
const WRAPPERS: [&str; 8] =
    ["action", "result", "response", "output", "data", "arguments", "parameters", "input"];

enum Json<'a> {
    Text(&'a str),
    /// The members of an object, or the items of an array with empty keys.
    Members(Vec<(&'a str, Json<'a>)>),
}

/// Parses the object at the start of the text, and returns its length in bytes and one token that
/// stands for the whole object. An object without a key for the answer becomes a `Stop` token (the
/// end of a sentence), so that the words in its strings are not read as prose.
pub(super) fn leading_object(schema: &AnswerSchema, text: &str) -> Option<(usize, Token)> {
    key(&mut text.strip_prefix('{')?)?;
    let mut rest = text;
    let values = match parse(&mut rest, 0) {
        Some(json) => answer(schema, &json),
        None => Some(Vec::new()),
    };
    let kind = if values.is_some() { Object } else { Stop };
    Some((text.len() - rest.len(), Token { kind, values: values.unwrap_or_default() }))
}

/// Parses a key and its colon, and advances `rest` past them. The key's quotes are optional.
fn key<'a>(rest: &mut &'a str) -> Option<&'a str> {
    let text = rest.trim_start();
    let colon = text.bytes().take(MAX_KEY_LEN).position(|byte| byte == b':')?;
    let key = text[..colon].trim_end().trim_matches(|c| QUOTES.contains(&c) || " \\".contains(c));
    (!key.contains(['{', '}', '\n', ',', '"'])).then(|| {
        *rest = &text[colon + 1..];
        key
    })
}

/// Parses one value. It advances `rest` even on failure, so that no text is parsed twice.
fn parse<'a>(rest: &mut &'a str, depth: usize) -> Option<Json<'a>> {
    *rest = rest.trim_start().trim_start_matches('\\');
    let text = *rest;
    if let Some(inside) = text.strip_prefix(QUOTES) {
        // A quote that is followed by a word is an apostrophe or an unescaped quote, not the
        // string's end.
        let is_end = |at: &usize| {
            !inside[at + 1..].trim_start_matches(' ').starts_with(char::is_alphanumeric)
        };
        let is_escaped =
            |at: usize| inside[..at].ends_with('\\') && !inside[at + 1..].starts_with('}');
        let end = inside
            .match_indices(&text[..1])
            .map(|(at, _)| at)
            .filter(|&at| !is_escaped(at))
            .find(is_end);
        *rest = end.map_or("", |end| &inside[end + 1..]);
        return Some(Json::Text(&inside[..end?]));
    }
    let Some(inside) = text.strip_prefix(['{', '[']) else {
        let end = text.find([',', '}', ']', '\n']).unwrap_or(text.len());
        *rest = &text[end..];
        return (end > 0).then(|| Json::Text(text[..end].split("//").next().unwrap_or_default()));
    };
    if depth == MAX_DEPTH {
        return None;
    }
    *rest = inside;
    let mut members = Vec::new();
    loop {
        *rest = rest.trim_start_matches(|c: char| c.is_whitespace() || ",\\".contains(c));
        if rest.starts_with("//") || rest.starts_with('#') {
            *rest = rest.trim_start_matches(|c| c != '\n');
        } else if rest.is_empty() || rest.starts_with(['}', ']', '`']) {
            *rest = rest.strip_prefix(['}', ']']).unwrap_or(rest);
            return Some(Json::Members(members));
        } else {
            let key = if text.starts_with('{') { key(rest)? } else { "" };
            members.push((key, parse(rest, depth + 1)?));
        }
    }
}

/// Returns the answer's values. Returns `None` if no key refers to the answer. Returns an empty
/// list if such a key does not hold exactly one move, or if the object says not to play the move.
fn answer(schema: &AnswerSchema, json: &Json) -> Option<Vec<String>> {
    let members = match json {
        Json::Members(members) => members,
        Json::Text(text) => {
            let values = lone_value(schema, text);
            // A `<placeholder>` is copied from the prompt's example, so it is not an answer.
            return values.or_else(|| (!text.trim_start().starts_with('<')).then(Vec::new));
        }
    };
    // `answers` come from keys that name the answer, such as "move". `fallbacks` come from vaguer
    // keys, such as "square" or "result", and count only if there is no other answer. `parts`
    // collects the texts for each field of a schema that has several.
    let mut answers = Vec::new();
    let mut fallbacks = Vec::new();
    let mut parts = vec![Vec::new(); schema.fields.len()];
    for (key, value) in members {
        let words = tokenize(schema, key);
        // A key is plain if it has only words that can describe the chosen move. So "best_move" is
        // plain, and "worst_move" is not.
        let is_plain = words.iter().all(|word| {
            matches!(
                word.kind,
                Answer | Move | Place | Best | My | Final | Filler | At | Verb | Key(_)
            )
        });
        let is_own_key = schema.fields.iter().any(|(own, _)| own.eq_ignore_ascii_case(key));
        match (words.last().map(|word| word.kind), value) {
            (_, Json::Text(text)) if is_refusal(key, text.trim()) => return Some(Vec::new()),
            (Some(Key(field)), Json::Text(text)) if is_plain => parts[field].push(text.trim()),
            _ if is_own_key
                || (is_plain && has(&words, &[Answer, Move, Verb]))
                || key.is_empty() =>
            {
                answers.extend(answer(schema, value));
            }
            _ if WRAPPERS.contains(key) || (is_plain && has(&words, &[Place])) => {
                fallbacks.extend(answer(schema, value).filter(|values| !values.is_empty()));
            }
            _ => {}
        }
    }
    if parts.iter().flatten().any(|text| !text.starts_with('<')) {
        let value = |(texts, (_, pattern)): (&Vec<&str>, &(String, Pattern))| {
            let text = texts.first().filter(|first| texts.iter().all(|text| text == *first))?;
            pattern.leading_value(text).filter(|(len, _)| *len == text.len()).map(|(_, it)| it)
        };
        let values: Option<_> = parts.iter().zip(&schema.fields).map(value).collect();
        answers.push(values.unwrap_or_default());
    }
    let mut answers = if answers.is_empty() { fallbacks } else { answers };
    answers.dedup();
    if answers.len() > 1 { Some(Vec::new()) } else { answers.pop() }
}

/// Returns whether a member of an object says that the object's move is not to be played, as
/// `"legal": false` does.
fn is_refusal(key: &str, text: &str) -> bool {
    matches!(
        (key.trim_start_matches("is_"), text),
        ("legal" | "valid", "false")
            | ("pass" | "illegal", "true")
            | ("action", "pass" | "avoid")
            | ("status", "illegal" | "rejected")
    )
}

/// Returns the answer in `text`, if the text is one answer without a remark: `D3` or `square D3`,
/// but not `avoid D3`.
fn lone_value(schema: &AnswerSchema, text: &str) -> Option<Vec<String>> {
    // Tokenizing an object inside a string could recurse without limit.
    let tokens = if text.contains('{') { Vec::new() } else { tokenize(schema, text) };
    is_lone(&tokens).then(|| tokens.into_iter().flat_map(|token| token.values).collect())
}
