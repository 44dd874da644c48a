//! Tests that `find_answer` finds the move that a model's reply chooses, and never any other move.

use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::json;

use super::find_answer;
use crate::AnswerSchema;

/// One case per line, as `expected | reply`. If `expected` is `-`, the reply has no answer. If it
/// ends in `?`, as in `d3?`, finding no answer is also accepted. A line of JSON sets the answer's
/// fields for the cases below it.
const CASES: &str = include_str!("cases.txt");

fn read(schema: &AnswerSchema, text: &str) -> Option<String> {
    find_answer(schema, text).map(|values| values.join(","))
}

fn schemas() -> Vec<AnswerSchema> {
    CASES.lines().filter_map(|line| serde_json::from_str(line).ok()).map(AnswerSchema::of).collect()
}

fn reversi() -> AnswerSchema {
    AnswerSchema::of(json!({ "move": "[A-H][1-8]" }))
}

#[test]
fn each_case_is_read_as_listed() {
    let mut schema = reversi();
    let mut failures = Vec::new();
    for line in CASES.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let Some((expected, reply)) = line.split_once(" | ") else {
            schema = AnswerSchema::of(serde_json::from_str(line).unwrap());
            continue;
        };
        let found = match read(&schema, &reply.replace(r"\n", "\n")) {
            Some(found) if found == expected.trim_end_matches('?') => continue,
            None if expected == "-" || expected.ends_with('?') => continue,
            found => found,
        };
        failures.push(format!("{found:?} for {line}"));
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

/// Sentences that choose a square. `@` stands for the square.
const CHOICES: [&str; 9] = [
    r#"{"move": "@"}"#,
    "```json\n{\"move\": \"@\"}\n```",
    "Final answer: @.",
    "**Move:** @.",
    r"So \boxed{@}.",
    "I will play @.",
    "@ is the best move.",
    "@に打ちます。",
    "Ich spiele @.",
];

/// Sentences that name squares without choosing them.
const DISTRACTORS: [&str; 22] = [
    "I will not play @.",
    "If I play @, I lose the edge.",
    "What about @?",
    "Is the best move @?",
    "White just played @.",
    "It flips the disc on @.",
    "Opponent's best move: @.",
    "Previous answer: @.",
    "Candidate move: @.",
    "Worst move:\n@.",
    "@ was already rejected.",
    "I could play @ or @.",
    "Later I will take @.",
    "Options:\n- @\n- @\n",
    "| @ | 2 flips |\n| @ | 1 flip |\n",
    r#"An example is {"move": "@"}."#,
    r#"{"avoid": "@", "note": "I play @"}"#,
    "もし@に打つと角を取られます。",
    "对手会下在@。",
    "No juego @.",
    "Älä pelaa @.",
    "Wait, let me look at @ again.",
];

#[test]
fn distractors_never_become_the_answer() {
    let schema = reversi();
    let squares = schema.fields[0].1.values();
    let mut rng = Rng::with_seed(1);
    let mut read_count = 0;
    for round in 0..4000 {
        let chosen = rng.choice(&squares).unwrap();
        let mut parts = Vec::new();
        for _ in 0..rng.usize(1..5) {
            let mut part = rng.choice(DISTRACTORS).unwrap().to_owned();
            while part.contains('@') {
                part = part.replacen('@', rng.choice(&squares).unwrap(), 1);
            }
            parts.push(part);
        }
        let has_choice = round % 2 == 0;
        if has_choice {
            let choice = rng.choice(CHOICES).unwrap().replace('@', chosen);
            parts.insert(rng.usize(..=parts.len()), choice);
        }
        let reply = parts.join(rng.choice([" ", "\n", "\n\n"]).unwrap());
        if let Some(found) = read(&schema, &reply) {
            assert!(has_choice && found.eq_ignore_ascii_case(chosen), "{found} in {reply}");
            read_count += 1;
        }
    }
    // A parser that found no answer in any reply would pass the check above.
    assert!(read_count > 1500, "{read_count} of 2000");
}

#[test]
fn random_text_causes_no_panic() {
    let chars = Vec::from_iter(CASES.replace(r"\n", "\n").chars());
    let schemas = schemas();
    let mut rng = Rng::with_seed(2);
    for _ in 0..5000 {
        let mut text = String::new();
        for _ in 0..rng.usize(..12) {
            text.extend(chars[rng.usize(..chars.len())..].iter().take(rng.usize(..20)));
            text.extend(rng.bool().then(|| rng.char(..)));
        }
        for schema in &schemas {
            let values = find_answer(schema, &text);
            assert!(values.is_none_or(|values| values.len() == schema.fields.len()), "{text}");
        }
    }
}

#[test]
fn long_replies_take_linear_time() {
    let units = [
        "d3 ",
        "I play d3, ",
        "{a:",
        "{\"a\":\"",
        "{",
        "move ",
        "1",
        "a",
        "x=1 ",
        "d3\n",
        "not ",
        "the ",
        "move: ",
    ];
    for schema in &schemas()[..2] {
        for unit in units {
            let start = Instant::now();
            find_answer(schema, &unit.repeat(300_000 / unit.len()));
            assert!(start.elapsed() < Duration::from_secs(10), "{unit}");
        }
    }
}
