//! Splits a model's reply into tokens, which are the words, phrases, values and punctuation marks
//! that the parser works with. They are not the model's own tokens.
//!
//! A *value* is a possible answer, such as `D3`, or one field of it. A *cue* is a known phrase,
//! such as "I play". Names such as `Bullet` and `Part` are the kinds of token, which `kind.rs`
//! defines.

use super::json;
use super::kind::Kind::{self, *};
use super::kind::{is_letter, leading_cue, word_len};
use super::phrase::{skip, starts};
use crate::AnswerSchema;

/// The other names that models use for a field of the answer. Each list belongs to the last word of
/// a field's key, so the names under `rot` apply to `target_rot`.
const KEY_NAMES: [(&str, &[&str]); 2] = [
    (
        "rot",
        &[
            "rotation",
            "rotations",
            "rotación",
            "rotação",
            "rotazione",
            "поворот",
            "回転",
            "旋转",
            "회전",
        ],
    ),
    (
        "x",
        &[
            "column",
            "col",
            "leftmost column",
            "columna",
            "colonne",
            "spalte",
            "coluna",
            "столбец",
            "列",
            "열",
        ],
    ),
];

#[derive(Clone, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    /// The values that the token names, one for each field that it covers: `1, 4` has two. This is
    /// empty for a word, and for a JSON object that is damaged or whose answer is not a move.
    pub values: Vec<String>,
}

impl Token {
    pub fn new(kind: Kind) -> Self {
        Self { kind, values: Vec::new() }
    }

    pub fn is_value(&self) -> bool {
        matches!(self.kind, Value | Labelled | Object)
    }
}

/// Splits `text`, which must be in lower case, into tokens.
pub(super) fn tokenize(schema: &AnswerSchema, text: &str) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut at = 0;
    while let Some(c) = text[at..].chars().next() {
        let rest = &text[at..];
        let is_line_start = tokens.last().is_none_or(|token| token.kind == Newline);
        let found = bullet_len(rest)
            .filter(|_| is_line_start)
            .map(|len| (len, Token::new(Bullet)))
            .or_else(|| json::leading_object(schema, rest))
            .or_else(|| leading_word(schema, rest, text[..at].ends_with(is_letter)));
        at += found.as_ref().map_or(c.len_utf8(), |(len, _)| *len);
        tokens.extend(found.map(|(_, token)| token));
    }
    join_fields(schema, &tokens)
}

fn bullet_len(text: &str) -> Option<usize> {
    let digits = text.bytes().take(2).take_while(u8::is_ascii_digit).count();
    let marks: &[&str] = if digits == 0 { &["- ", "* ", "+ ", "• "] } else { &[". ", ") "] };
    let rest = marks.iter().find_map(|mark| text[digits..].strip_prefix(mark))?;
    rest.starts_with(|c: char| c != '\n').then_some(text.len() - rest.len())
}

/// Returns the longest cue, key, value or word at the start of the text. Returns `None` for other
/// symbols, which are treated as decoration.
fn leading_word(schema: &AnswerSchema, text: &str, follows_letter: bool) -> Option<(usize, Token)> {
    let first = text.chars().next().filter(|&c| c != ' ')?;
    // The hyphen in "second-best move" is skipped, so that it is not read as a dash between two
    // clauses.
    if follows_letter && first == '-' && text[1..].starts_with(char::is_alphabetic) {
        return None;
    }
    let is_single = schema.fields.len() == 1;
    let mut found = Vec::new();
    if first.is_alphanumeric() {
        found.push((word_len(text).max(first.len_utf8()), Token::new(Word)));
    }
    let cue = leading_cue(text);
    found.extend(cue.map(|(len, kind)| (len, Token::new(kind))));
    for (field, (key, pattern)) in schema.fields.iter().enumerate() {
        let is_noun = |len| cue == Some((len, Answer)) || cue == Some((len, Move));
        let len = key_len(key, text).filter(|&len| !(is_single && is_noun(len)));
        found.extend(len.map(|len| (len, Token::new(if is_single { Move } else { Key(field) }))));
        if let Some((len, value)) = pattern.leading_value(text).filter(|_| !follows_letter) {
            let kind = if is_single { Value } else { Part };
            found.push((len, Token { kind, values: vec![value] }));
        }
    }
    // `max_by_key` takes the last of equally long matches, so a value wins over a cue.
    found.into_iter().max_by_key(|(len, _)| *len)
}

/// Returns the length of the name of the field `key` at the start of the text. The name may be the
/// key itself, the key's last word, or one of `KEY_NAMES`.
fn key_len(key: &str, text: &str) -> Option<usize> {
    let stem = key.rsplit('_').next().unwrap_or(key);
    let names = KEY_NAMES.iter().filter(|(it, _)| *it == stem).flat_map(|(_, names)| *names);
    let len_of = |name: &str| {
        let rest = name.chars().try_fold(text, |rest, c| match c {
            '_' => Some(rest.strip_prefix(['_', ' ']).unwrap_or(rest)),
            _ => rest.strip_prefix(c.to_ascii_lowercase()),
        })?;
        let is_complete = !(name.ends_with(is_letter) && rest.starts_with(is_letter));
        (is_complete && rest.len() < text.len()).then_some(text.len() - rest.len())
    };
    names.copied().chain([key, stem]).filter_map(len_of).max()
}

/// Replaces each sequence of tokens that gives all fields of an answer, such as `rot = 1, x = 4`,
/// with a single token.
fn join_fields(schema: &AnswerSchema, mut tokens: &[Token]) -> Vec<Token> {
    let mut joined = Vec::new();
    while let Some(first) = tokens.first() {
        let found = leading_fields(schema, tokens);
        tokens = found.as_ref().map_or(&tokens[1..], |(_, rest)| rest);
        joined.push(found.map_or_else(|| first.clone(), |(token, _)| token));
    }
    joined
}

/// Reads one value for every field from the start of the tokens, either with keys
/// (`rot = 1, x = 4`) or in the schema's order (`1, 4`). Returns the joined token and the tokens
/// after it.
fn leading_fields<'a>(
    schema: &AnswerSchema,
    mut rest: &'a [Token],
) -> Option<(Token, &'a [Token])> {
    let is_keyed = matches!(rest[0].kind, Key(_));
    let mut values = vec![None; schema.fields.len()];
    let mut kind = Value;
    for position in 0..schema.fields.len() {
        if position > 0 && is_keyed {
            if starts(rest, &[Dash]) {
                // A remark in brackets may follow a value. Each bracket is a `Dash` token.
                rest = skip(rest, &[Dash, Word, Filler, At, Link]);
            }
            rest = skip(rest, &[Comma, Stop, And, At, Filler, Newline, Bullet]);
        } else if position > 0 {
            rest = skip(rest, &[Comma]);
        }
        let mut field = position;
        if is_keyed {
            let Key(named) = rest.first()?.kind else { return None };
            field = named;
            kind = if starts(&rest[1..], &[Colon, Is]) { Labelled } else { kind };
            rest = skip(&rest[1..], &[Colon, Is, At, Place]);
        }
        let part = &rest.first().filter(|token| token.kind == Part)?.values[0];
        values[field] = Some(schema.fields[field].1.leading_value(part)?.1);
        rest = &rest[1..];
    }
    Some((Token { kind, values: values.into_iter().collect::<Option<_>>()? }, rest))
}
