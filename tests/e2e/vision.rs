//! Tests of players that see only a picture of the board: what they are sent, and what the run
//! folder records. `ModelEnv` sets up a player named `model` with a fake model server.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::fake::ModelEnv;
use crate::test_env::*;

fn squares_in(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).map(str::to_lowercase);
    words.filter(|word| matches!(word.as_bytes(), [b'a'..=b'h', b'1'..=b'8', ..])).collect()
}

fn png_chunks(base64: &str) -> Vec<String> {
    let png = BASE64_STANDARD.decode(base64).unwrap();
    let mut at = 8;
    let mut names = Vec::new();
    while at < png.len() {
        names.push(String::from_utf8_lossy(&png[at + 4..at + 8]).into_owned());
        at += 12 + u32::from_be_bytes(png[at..at + 4].try_into().unwrap()) as usize;
    }
    names
}

#[test]
fn an_image_players_process_gets_the_picture_and_nothing_else() {
    let env = TestEnv::new();
    env.script(
        "tap",
        r#"{ echo "$@"; env; } >> surroundings; tee -a heard | "$1" internal player pixel"#,
    );
    env.write(
        "players/tapped.toml",
        format!("command = ['../tap', '{BINARY}']\nsees = 'image'\nview.size = 128"),
    );
    env.run("match tapped beginner --games 4 --concurrency 1 --move 30s --out run").exits(0);
    let heard = env.read("players/heard");
    assert!(heard.matches("\nimage ").count() > 80);
    for line in heard.lines() {
        match *line.split(' ').collect::<Vec<_>>() {
            ["image", png] => assert_eq!(png_chunks(png), ["IHDR", "PLTE", "IDAT", "IEND"]),
            ["newgame", "reversi", "black" | "white", seed] => assert!(seed.parse::<u32>().is_ok()),
            ["hello", "1"]
            | ["go", "attempt=1", "movetime=30000"]
            | ["gameover", "win" | "loss" | "draw"]
            | ["quit"] => {}
            _ => panic!("it was sent {line}"),
        }
    }
    let opening = env.games("run")[0]["transcript"].as_str().unwrap()[..16].to_owned();
    assert!(!env.read("players/surroundings").contains(&opening));
}

#[test]
fn the_model_server_gets_the_picture_and_its_own_rejected_answers_and_nothing_else() {
    // The centre squares are never legal, so only the model itself can have named them.
    let Some(env) = ModelEnv::with(json!({ "replies": ["D4", "e5", "no idea"] })) else { return };
    env.write(
        "players/model.toml",
        env.read("players/model.toml").replace(", legal_marks = true", ""),
    );
    env.run("match model beginner --games 2 --out run").exits(0);
    let asked = env.board_requests();
    // There is one warm-up request, and then six attempts in each turn.
    assert_eq!(asked.len(), 1 + 6 * env.model_turns().len());
    let mut questions = BTreeSet::new();
    for body in &asked {
        let [image, words] = &body["messages"][0]["content"].as_array().unwrap()[..] else {
            panic!("{body}")
        };
        assert_eq!(
            png_chunks(image["image_url"]["url"].as_str().unwrap().split(',').nth(1).unwrap()),
            ["IHDR", "PLTE", "IDAT", "IEND"]
        );
        let text = words["text"].as_str().unwrap();
        assert!(squares_in(text).iter().all(|square| ["d4", "e5"].contains(&&**square)), "{text}");
        questions.insert(text.split("\nYour earlier").next().unwrap());
        let mut rest = body.clone();
        (rest["messages"][0]["content"], rest["temperature"]) = (Value::Null, Value::Null);
        let same_for_all = json!({
            "model": "model", "messages": [{ "role": "user", "content": null }], "stream": true,
            "stream_options": { "include_usage": true },
            "temperature": null, "response_format": asked[0]["response_format"],
        });
        assert_eq!(rest, same_for_all);
    }
    assert_eq!(questions.len(), 2, "one question for each side");
    assert_eq!(squares_in(&asked[0]["response_format"].to_string()).len(), 64);
}

#[test]
fn every_attempt_is_in_the_record_and_the_standings_count_the_moves_played_at_random() {
    let Some(env) = ModelEnv::with(
        json!({ "replies": ["```json\n{\"move\": \"Ｄ４\"}\n```", r#"{"move": "E5"}"#] }),
    ) else {
        return;
    };
    let summary = env.play("--games 2 --concurrency 1 --json").exits(0).json();
    let turn = &env.model_turns()[0];
    let of_each = |key| {
        turn["attempts"]
            .as_array()
            .unwrap()
            .iter()
            .map(|attempt| attempt[key].clone())
            .collect::<Value>()
    };
    assert_eq!(turn["by"], "fallback");
    assert_eq!(of_each("temperature"), json!([0.1, 0.4, 0.6, 0.7, 0.7, 0.7]));
    assert_eq!(
        of_each("verdict"),
        json!(["illegal", "illegal", "repeated", "repeated", "repeated", "repeated"])
    );
    assert_eq!(of_each("strict"), json!([false, true, false, true, false, true]));
    let third = &turn["attempts"][2];
    let sent = &env.board_requests()[3]["messages"][0]["content"];
    assert_contains(
        third["prompt"].as_str().unwrap(),
        "D4 is not a legal move. E5 is not a legal move.",
    );
    assert_eq!((&third["prompt"], &third["tokens"]["prompt"]), (&sent[1]["text"], &json!(130)));
    assert!(third["reply"].as_str().unwrap().starts_with("```json") && third["ms"].is_u64());
    let kept = std::fs::read(env.path("run").join(turn["image"].as_str().unwrap())).unwrap();
    assert!(sent[0]["image_url"]["url"].as_str().unwrap().ends_with(&BASE64_STANDARD.encode(kept)));

    let model = summary["standings"]
        .as_array()
        .unwrap()
        .iter()
        .find(|standing| standing["name"] == "model")
        .unwrap();
    assert_eq!((&model["own_moves"]["own"], &model["aids"]), (&json!(0), &json!(["rings"])));
    assert_eq!(model["own_moves"]["turns"], env.model_turns().len());
    env.run("report run").says("model [rings]").says("Own moves").says("Own moves by chance");
}

#[test]
fn the_rate_by_chance_assumes_a_guesser_that_never_repeats_a_square() {
    let env = TestEnv::new();
    env.bot("bot", "echo move a1");
    env.write(
        "players/blind.toml",
        "command = ['../bot']\nsees = 'image'\nattempts = 2\non_failure = 'forfeit'",
    );
    env.run("match blind random --games 2 --openings start --move 30s --out run").exits(0);
    let lost = &env.games("run")[0];
    assert_eq!(
        (&lost["end"], lost["last_turn"]["attempts"].as_array().unwrap().len()),
        (&json!("illegal"), 2)
    );
    // This is the chance that two different guesses among 64 squares hit one of the 4 legal moves.
    let four_of_64_in_two = 1.0 - 60.0 / 64.0 * 59.0 / 63.0;
    assert!(
        (lost["own_moves"][0]["by_chance"].as_f64().unwrap() - four_of_64_in_two).abs() < 1e-12
    );
}

/// A constraint is a request field that makes the server keep to the answer's JSON format.
#[test]
fn the_first_constraint_that_works_is_used() {
    for (obeys, used, field) in [
        (json!(["grammar", "json"]), "grammar", "grammar"),
        (json!(["json"]), "json", "response_format"),
        (json!([]), "off", ""),
    ] {
        let Some(env) = ModelEnv::with(json!({ "obeys": obeys })) else { return };
        env.play("--games 2").exits(0);
        assert!(env.model_turns().iter().all(|turn| turn["attempts"][0]["constraint"] == used));
        let body = env.board_requests().pop().unwrap();
        assert!(
            ["grammar", "response_format"].iter().all(|key| body[key].is_null() == (*key != field)),
            "{used}"
        );
    }
}

#[test]
fn settings_reach_the_server_and_a_prompt_file_replaces_the_question() {
    let Some(env) = ModelEnv::with(json!({})) else { return };
    env.write("players/short.txt", "\u{feff}Move for {side}.  \r\nBe brief.\r\n");
    env.add_to_manifest("args = ['--reasoning', 'on']\ntoken_field = 'max_completion_tokens'\nextra = { top_p = 0.5 }");
    env.add_to_manifest(
        "[options]\nprompt = 'short.txt'\ntemperatures = []\nmax_tokens = 9\nconstraint = 'off'",
    );
    env.run("doctor model").exits(0).says("is a legal move");
    let mut body = env.board_requests().pop().unwrap();
    assert_eq!(body["messages"].take()[0]["content"][1]["text"], "Move for Black.\nBe brief.");
    assert_eq!(
        body,
        json!({ "top_p": 0.5, "model": "model", "messages": null, "max_completion_tokens": 9,
            "stream": true, "stream_options": { "include_usage": true } })
    );
    // The fake server logs each of its starts in the file `lives`.
    let args = env.lines("lives")[0]["args"].to_string();
    assert!(args.contains(r#""--reasoning","on""#) && !args.contains("off"), "{args}");
}

#[test]
fn mistakes_in_a_models_manifest_are_told_with_their_fix() {
    let Some(env) = ModelEnv::with(json!({})) else { return };
    let valid = env.read("players/model.toml");
    env.write("players/leaky.txt", "The legal moves are {legal}.");
    for (old, new, words) in [
        ("mmproj = '../mmproj.gguf'", "", "needs its `mmproj`"),
        ("../model.gguf", "$NO_SUCH_FOLDER/m.gguf", "NO_SUCH_FOLDER is not set"),
        ("[model]", "[model]\nurl = 'http://127.0.0.1:1'", "remove one of them"),
        ("[model]", "[model]\nargs = ['--port', '8080']", "`--port` cannot be among the args"),
        ("[model]", "options.prompt = 'leaky.txt'\n[model]", "`{legal}` cannot be filled in"),
        ("[model]", "options.temperature = 1\n[model]", "did you mean `temperatures`?"),
        ("size = 128", "size = 99999", "from 128 to 2048"),
    ] {
        env.write("players/model.toml", valid.replace(old, new));
        env.play("").exits(2).says(words);
    }
    assert!(!env.path("lives").exists());
}

#[test]
fn doctor_prints_the_command_for_whatever_is_missing() {
    let env = TestEnv::new();
    let result = env
        .spawn(env.command(BINARY, "doctor nemotron").env_clear().env("HOME", "/home/me"))
        .finish()
        .exits(1);
    let repository = "hf download unsloth/NVIDIA-Nemotron-3-Nano-Omni-30B-A3B-Reasoning-GGUF";
    result
        .says("conda install")
        .says(&format!("{repository} mmproj-F16.gguf --local-dir /home/me/nemotron-3"));
}

/// `pixel` reads the discs from the picture, and lets the bundled engine choose the move.
#[test]
fn pixel_plays_the_same_games_as_the_engine_that_is_given_the_board() {
    let env = TestEnv::new();
    let transcripts = ["pixel", "intermediate"].map(|player| {
        env.run(&format!("match {player} advanced --games 4 --nodes 5000 --out {player}")).exits(0);
        env.games(player).iter().map(|game| game["transcript"].clone()).collect::<Vec<_>>()
    });
    assert_eq!(transcripts[0], transcripts[1]);
    env.run("check pixel").exits(0);
}

#[test]
fn render_writes_the_picture_that_the_player_sees() {
    let env = TestEnv::new();
    env.write(
        "players/ringed.toml",
        "extends = 'pixel'\nview = { size = 200, legal_marks = true }",
    );
    env.run("match ringed random --games 2 --out run").exits(0);
    let game = &env.games("run")[0];
    env.run(&format!(
        "render --transcript {} --player ringed -o seen.png",
        &game["transcript"].as_str().unwrap()[..16]
    ))
    .exits(0);
    let bytes = |path: &str| std::fs::read(env.path(path)).unwrap();
    assert!(
        bytes("seen.png") == bytes(&format!("run/{}", game["turns"][8]["image"].as_str().unwrap()))
    );
    env.run("render --transcript f5a1 -o bad.png").exits(2).says("a1, is illegal");
}
