//! Tests of `grade`, which judges replies that a model gave outside the runner.

use serde_json::{Value, json};

use crate::dataset::{json_lines, text_of};
use crate::fake::ModelEnv;
use crate::test_env::*;

fn grade(env: &TestEnv, options: &str, lines: impl IntoIterator<Item = Value>) -> RunResult {
    env.write("replies.jsonl", String::from_iter(lines.into_iter().map(|it| format!("{it}\n"))));
    env.run(&format!("grade replies.jsonl {options}"))
}

#[test]
fn the_reply_in_every_kind_of_row_earns_the_full_reward() {
    let env = TestEnv::new();
    env.write("square.toml", "question = 'Where?'\n[answer]\nfields = { row = '1-8', file = '[A-H]' }\nmove = '{file}{row}'");
    for (number, options) in [
        "--tasks play,read,text,legal,choose --player smolvlm[size=128]",
        "--tasks play,read --player smolvlm[size=128,prompt=square.toml,reading=grid,strict=true]",
        "--game tictactoe --tasks play,read,legal --player smolvlm[size=128]",
        "--game tetris --tasks play,read,text --player smolvlm[size=128]",
        "--game tetris --player smolvlm[size=128,choices=true]",
    ]
    .iter()
    .enumerate()
    {
        env.run(&format!("dataset {options} --positions 12 --out {number}")).exits(0);
        let mut rows = json_lines(&env.read(&format!("{number}/train.jsonl")));
        rows.iter_mut().for_each(|row| row["reply"] = json!(text_of(&row["completion"])));
        let results = json_lines(&grade(&env, "", rows.clone()).exits(0).stdout);
        assert_eq!(results.len(), 10);
        for (row, result) in rows.iter().zip(&results) {
            assert_eq!(
                (&result["id"], &result["reward"]),
                (&row["id"], &json!(1.0)),
                "{options}: {result}"
            );
        }
        // The scores in a row are those that `grade` would compute by itself.
        rows.iter_mut().for_each(|row| row["scores"] = Value::Null);
        assert_eq!(json_lines(&grade(&env, "", rows).exits(0).stdout), results);
    }
}

#[test]
fn a_better_reply_earns_more() {
    let env = TestEnv::new();
    let board = "---------------------------OX------XO---------------------------";
    let moves = |reply: Value| {
        json!({
            "board": board, "side": "black", "reply": reply,
            "legal_moves": ["d3", "c4", "f5", "e6"], "scores": [1.5, 1.2, 0, -0.5],
        })
    };
    let task = |task, reply| json!({ "transcript": "", "task": task, "reply": reply });
    let lines = [
        moves(json!([{ "role": "assistant", "content": "<think>A1?</think>I play D3." }])),
        moves(json!(r#"{"move": "C4"}"#)),
        moves(json!("e6")),
        moves(json!("A1")),
        moves(json!("Either D3 or C4.")),
        moves(Value::Null),
        json!({ "transcript": "", "reply": "I play D3, unless", "finish_reason": "MAX_TOKENS" }),
        task("legal", r#"{"moves": ["D3", "C4", "A1"]}"#),
        task("read", r#"{"black": ["E4", "D5"], "white": ["D4"]}"#),
    ];
    let results = json_lines(&grade(&env, "", lines).exits(0).stdout);
    let figures = results
        .iter()
        .map(|it| json!([it["verdict"], it["kind"], it["move"], it["loss"], it["reward"]]));
    let expected = json!([
        ["legal", null, "d3", 0.0, 1.0],
        ["legal", null, "c4", 0.3, 0.85],
        ["legal", null, "e6", 2.0, 0.0],
        ["illegal", null, "a1", null, -0.5],
        ["unreadable", "format", null, null, -1.0],
        ["unreadable", "empty", null, null, -1.0],
        ["unreadable", "truncated", null, null, -1.0],
        ["inexact", null, null, null, 0.4],
        ["inexact", null, null, null, 0.75],
    ]);
    assert_eq!(Value::from_iter(figures), expected);
}

#[test]
fn the_totals_are_those_of_a_probe_that_got_the_same_replies() {
    let Some(env) = ModelEnv::with(json!({ "replies": ["D3", "I play F6.", "pass", "C5", "E7"] }))
    else {
        return;
    };
    env.write("players/once.toml", "extends = 'model'\nattempts = 1");
    let report = env
        .run("probe once --positions 40 --skip read,blank,text --out run --json")
        .exits(0)
        .json();
    let positions = &serde_json::from_str::<Value>(&env.read("run/run.json")).unwrap();
    let positions = positions
        .as_object()
        .unwrap()
        .values()
        .find_map(|it| it.get("positions"))
        .unwrap_or(&positions["positions"]);
    let lines = env.lines("run/trials.jsonl").into_iter().map(|trial| {
        let transcript = &positions[trial["position"].as_u64().unwrap() as usize];
        json!({ "transcript": transcript, "reply": trial["attempts"][0]["reply"] })
    });
    let loss = &report["players"][0]["loss"];
    let [mean, low, high, chance] =
        ["mean", "low", "high", "chance"].map(|key| loss[key].as_f64().unwrap());
    grade(&env, "", lines)
        .exits(0)
        .says(&format!("{mean:.2} ({low:.2} to {high:.2})"))
        .says(&format!(" {chance:.2}\n"));
}

#[test]
fn a_bad_line_is_named_after_the_lines_before_it_are_graded() {
    let env = TestEnv::new();
    for (line, cause) in [
        (json!({ "transcript": "f5" }), "there is no `reply`"),
        (json!({ "reply": "d3", "transcript": "", "choices": [{}] }), "in `choices[0]`"),
        (json!({ "reply": "d3", "board": "X--------" }), "there is no `side`"),
        (json!({ "reply": "d3" }), "there is no `position`"),
        (json!({ "reply": "d3", "transcript": "f5f5" }), "move 2, f5, is illegal"),
        (json!({ "reply": "d3", "position": "XO X" }), "the board has 2 squares"),
        (json!({ "reply": "d3", "position": "XXXOO---- O" }), "no legal move"),
        (json!({ "reply": { "move": "d3" }, "transcript": "" }), "`reply` must be a string"),
        (
            json!({ "reply": "d3", "transcript": "", "legal_moves": ["d3"], "scores": [1] }),
            "one score for each",
        ),
        (json!({ "reply": "1", "transcript": "", "choices": ["a1"] }), "`choices` has a move"),
    ] {
        let good = json!({ "transcript": "f5", "reply": "d6", "custom_id": "first" });
        let result =
            grade(&env, "", [good, line]).exits(2).says("replies.jsonl, line 2").says(cause);
        assert_eq!(result.json()["id"], "first");
    }
    grade(&env, "", []).exits(2).says("has no replies");
}
