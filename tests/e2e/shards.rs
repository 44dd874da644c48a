//! Tests of shards: the parts into which a tournament is split, so that each can run on a different
//! machine.

use serde_json::json;

use crate::test_env::*;

const FILE: &str =
    "players = ['random', 'beginner', 'intermediate']\ngames = 6\nclock.nodes = 2000";

#[test]
fn shards_merge_to_the_games_of_one_run_and_name_what_is_missing() {
    let env = TestEnv::new();
    env.write("t.toml", FILE);
    let whole = env.run("run t.toml --out whole --json").exits(0).json();
    for shard in [1, 3] {
        env.run(&format!("run t.toml --shard {shard}/4 --out s{shard}")).exits(0);
    }
    let ids = Vec::from_iter(env.games("s1").iter().map(|game| game["id"].clone()));
    assert_eq!(json!(ids), json!([0, 1, 8, 9, 16, 17]));
    env.run("report s1 s3 s1")
        .exits(0)
        .says("10 of 18 games")
        .says("Missing: 8 games, from shard 2/4, 4/4.");
    env.run("export s1 s3 --format pgn").exits(0).says("only 10 of the 18 games");
    let third = env.run("run t.toml --shard 1/3 --json").exits(0).json();
    assert!(third["pairings"].as_array().unwrap().iter().all(|pairing| pairing["games"] == 2));
    env.run("run t.toml --shard 2/4 --out s1").exits(2).says("differs in its shard");
    env.run("run t.toml --shard 2/4 --seed 2 --out other").exits(0);
    env.run("report s1 other").exits(2).says("different tournaments");

    for shard in [2, 4] {
        env.run(&format!("run t.toml --shard {shard}/4 --out s{shard}")).exits(0);
    }
    env.write("s2/games.jsonl", &env.read("s2/games.jsonl")[..50]);
    env.run("resume s2").exits(0);
    let mut merged =
        ["s1", "s2", "s3", "s4"].map(|shard| env.games_without_timings(shard)).concat();
    merged.sort_by_key(|game| game["id"].as_u64());
    assert_eq!(merged, env.games_without_timings("whole"));
    assert_eq!(env.run("report s4 s3 s2 s1 whole --json").exits(0).json(), whole);
    assert_eq!(
        env.run("export s1 s2 s3 s4 s1 --format transcripts").exits(0).stdout.lines().count(),
        18
    );
}

#[test]
fn shards_are_numbered_from_one_and_may_be_empty() {
    let env = TestEnv::new();
    for shard in ["0/4", "5/4", "1", "1/0"] {
        env.run(&format!("match random beginner --shard {shard}")).exits(2).says("K from 1 to N");
    }
    assert_eq!(
        env.run("match random beginner --games 2 --shard 2/2 --json").exits(0).json()["games"],
        0
    );
}
