//! Tests of the settings in brackets after a player's name, as in `bot[depth=3]`.

use serde_json::{Value, json};

use crate::test_env::*;

/// Creates the run folder `run` without playing, and returns the players that it records.
fn players_of(env: &TestEnv, line: &str) -> Vec<Value> {
    let _ = std::fs::remove_dir_all(env.path("run"));
    let result = env.run(&format!("{line} --for 0s --out run"));
    assert!(matches!(result.code, Some(0 | 3)), "{}", result.stderr);
    assert!(!result.stderr.contains("no effect"), "{}", result.stderr);
    let run: Value = serde_json::from_str(&env.read("run/run.json")).unwrap();
    let spec = run.as_object().unwrap().values().find(|it| it.get("players").is_some());
    spec.unwrap_or(&run)["players"].as_array().unwrap().clone()
}

fn names(players: &[Value]) -> Vec<&str> {
    players.iter().map(|player| player["name"].as_str().unwrap()).collect()
}

#[test]
fn options_reach_the_program_as_typed_and_name_the_player_in_the_results() {
    let env = TestEnv::new();
    env.bot("bot", PLAY);
    env.write("players/bot.toml", "command = ['../bot']\noptions = { depth = 1, book = true }");
    let first = "bot[depth=007,v=1.10,options.size=[a,\"b,c\"]]";
    let line = format!(
        "match '{first}' './bot[net=a/b.bin]' --games 2 --move 30s --anchor './bot[net=a/b.bin]'"
    );
    env.run(&format!("{line} --out run")).exits(0).says(first).says("bot[net=a_b.bin]");
    let heard = env.read("bot.heard");
    assert_contains(
        &heard,
        "option depth 007\noption book true\noption v 1.10\noption size a b,c\n",
    );
    assert_contains(&heard, "option net a/b.bin\n");
    assert_eq!(env.ends("run"), ["finished"; 2]);
    assert_eq!(env.run(&format!("report run --anchor '{first}' --json")).json()["anchor"], first);
    env.run(&format!("{line} --out run")).exits(0);
    env.run(&format!("{} --out run", line.replace("007", "7"))).exits(2);
    env.run("check './bot[depth=2]' --move 30s").exits(0).says("bot[depth=2] is ready");
}

#[test]
fn the_clock_the_picture_and_the_attempts_can_be_set() {
    let env = TestEnv::new();
    env.bot("bot", PLAY);
    let players = players_of(
        &env,
        "match './bot[size=128, sees=image, view.legal_marks=true, attempts=2, on_failure=forfeit]' \
         'random[clock.increment=1s,clock.game=1m,clock.nodes=1_000]' --move 30s",
    );
    let [bot, random] = &players[..] else { panic!() };
    assert_eq!((&bot["view"]["size"], &bot["view"]["legal_marks"]), (&json!(128), &json!(true)));
    assert_eq!((&bot["attempts"], &bot["on_failure"]), (&json!(2), &json!("forfeit")));
    assert_eq!(bot["options"], json!({}));
    let clock = ["game", "increment", "nodes", "move"].map(|key| &random["clock"][key]);
    assert_eq!(clock, [&json!("1m"), &json!("1s"), &json!(1000), &Value::Null]);
    env.run("render --player 'pixel[size=200]' -o board.png").exits(0);
    assert_eq!(std::fs::read(env.path("board.png")).unwrap()[16..20], 200u32.to_be_bytes());
}

#[test]
fn files_take_settings_in_players_and_in_extends() {
    let env = TestEnv::new();
    env.write("t/ask.txt", "Move, {side}.");
    env.write(
        "t/probe.toml",
        "players = ['m[prompt=./ask.txt,temperatures=[0.1,0.70]]', 'p']\npositions = 1\n\
         vary.attempts = [2]\n\
         player.m = { builtin = 'vision', model = { url = 'http://127.0.0.1:9/v1', name = 'm' } }\n\
         player.p.extends = 'pixel[level=1,size=128]'",
    );
    env.run("probe t/probe.toml --dry-run")
        .exits(0)
        .says("m[prompt=._ask.txt,temperatures=[0.1,0.70]] attempts=2");
    env.write(
        "t/cup.toml",
        "players = ['a[level=2]', 'b']\nanchor = 'a[level=2]'\n\
         player.a.extends = 'beginner'\nplayer.b.extends = 'pixel[level=1,size=128]'",
    );
    let players = players_of(&env, "run t/cup.toml");
    assert_eq!(names(&players), ["a[level=2]", "b"]);
    assert_eq!([0, 1].map(|index| &players[index]["options"]["level"]), ["2", "1"]);
    assert_eq!(players[1]["view"]["size"], 128);
    env.write("t/cup.toml", "players = ['random',\n  'pixel[level=1,size=5]']");
    env.run("run t/cup.toml").exits(2).says("size must be").says("cup.toml:2:18");
}

#[test]
fn names_stay_valid_and_distinct() {
    let env = TestEnv::new();
    ["b[v=1]", "new/bot", "old/bot"].into_iter().for_each(|name| env.bot(name, PLAY));
    for (line, expected) in [
        ("'./b[v=1]' './b[v=1][v=2]'", ["b[v=1]", "b[v=1][v=2]"]),
        ("'new/bot[f=x/y]' 'old/bot[f=x/y]'", ["new-bot[f=x_y]", "old-bot[f=x_y]"]),
        ("'new/bot[f=x/y]' 'new/bot[f=x_y]'", ["bot[f=x_y]", "bot[f=x_y]-2"]),
    ] {
        assert_eq!(names(&players_of(&env, &format!("match {line}"))), expected);
    }
    let path = "folder/".repeat(40);
    let players = players_of(&env, &format!("match 'new/bot[f={path}a]' 'new/bot[f={path}b]'"));
    assert!(names(&players).iter().all(|name| name.len() < 130 && name.starts_with("bot[f=")));
    assert!(names(&players).iter().all(|name| name.ends_with(']')));
    assert_eq!(players[1]["options"]["f"], format!("{path}b"));
    env.run("match 'beginner[level=2]' random --games 2")
        .exits(0)
        .says("-beginner-level-2-v-random");
}

#[test]
fn a_mistake_is_refused_with_its_fix() {
    let env = TestEnv::new();
    for (player, words) in [
        ("beginner[level=2", "add `]`"),
        ("beginner[level]", "`level` has no value"),
        ("beginner[]", "key=value"),
        ("beginner[level=]", "a value is missing"),
        ("beginner[level=1][a=2]", "one pair of brackets"),
        ("beginner[level=1,options.level=2]", "set twice"),
        ("beginer[level=1]", "did you mean `beginner`?"),
        ("beginner[size=3]", "write options.size"),
        ("beginner[clock=1s]", "clock.move=100ms"),
        ("beginner[clock.node=1]", "did you mean `nodes`?"),
        ("beginner[clock.move=100]", "a time with its unit"),
        ("beginner[sandbox=true]", "set it in a manifest"),
        ("beginner[attempts=0]", "attempts must be from 1"),
        ("pixel[choices=true]", "the picture of reversi has no setting `choices`"),
        ("openai/gpt-5[atempts=3]", "did you mean `attempts`?"),
        ("openai/gpt-5[thinking=lwo]", "unknown value `lwo`"),
    ] {
        env.run(&format!("match '{player}' random --dry-run")).exits(2).says(words);
    }
}

#[test]
fn a_key_as_a_value_is_refused_and_never_shown() {
    let key = "Zq8x31LmPw77TgHb02aK";
    let env = TestEnv::new();
    env.write("t.toml", format!("players = ['random[api_key={key}]', 'nobody']"));
    for (line, words) in [
        (format!("match 'random[api_key={key}]' random"), "seems to hold a key"),
        (format!("match 'random[size=1,x=[a,sk-{key}]]' random"), "seems to hold a key"),
        (format!("match 'random[api_key={key}' random"), "not closed"),
        (format!("doctor 'random[api_key={key}]' --json"), "seems to hold a key"),
        ("run t.toml".to_owned(), "seems to hold a key"),
        ("match 'random[api_key=$MY_KEY]' random".to_owned(), "is not replaced"),
    ] {
        let result = env.run(&line).says(words);
        assert_ne!(result.code, Some(0));
        assert!(!(result.stdout + &result.stderr).contains(key), "{line}");
    }
    assert!(!env.path("runs").exists());
}
