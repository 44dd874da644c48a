//! Tests adding players to a tournament or a probe with `--extend`.

use serde_json::{Value, json};

use crate::test_env::*;

/// Returns each game's players and moves, without the ids, which depend on how a run grew.
fn played(env: &TestEnv, run: &str) -> Vec<String> {
    let describe = |game: &Value| format!("{} {}", game["players"], game["transcript"]);
    let mut games = Vec::from_iter(env.games(run).iter().map(describe));
    games.sort();
    games
}

fn write_tournament(env: &TestEnv, depths: &[u32], games: u32, more: &str) {
    let players = json!(Vec::from_iter(depths.iter().map(|it| format!("advanced[depth={it}]"))));
    env.write("t.toml", format!("players = {players}\ngames = {games}\n{more}"));
}

#[test]
fn new_players_play_only_the_missing_games_and_the_result_is_that_of_a_whole_run() {
    let env = TestEnv::new();
    write_tournament(&env, &[1, 2], 4, "");
    env.run("run t.toml --out grown").exits(0);
    let before = env.read("grown/games.jsonl");
    write_tournament(&env, &[3, 1, 2], 4, "");
    env.run("run t.toml --out grown").exits(2).says("add --extend");
    let dry_run = env.run("run t.toml --out grown --extend --dry-run --json").exits(0);
    assert_eq!(dry_run.json()["remaining"], 8);
    let results = env.run("run t.toml --out grown --extend --json").exits(0).json();
    assert!(env.read("grown/games.jsonl").starts_with(&before));
    // No pairing was looked at twice, so the intervals keep their width.
    assert_eq!((&results["games"], &results["extensions"]), (&json!(12), &Value::Null));

    write_tournament(&env, &[3, 4, 1, 2], 6, "");
    env.run("run t.toml --out grown --extend --for 0s").exits(3);
    env.run("resume grown").exits(0);
    env.run("run t.toml --out grown").exits(0);
    env.run("run t.toml --out whole").exits(0);
    assert_eq!(played(&env, "grown"), played(&env, "whole"));

    write_tournament(&env, &[3, 4, 1, 5, 6], 6, "");
    env.run("run t.toml --out grown --extend").exits(2).says("differs in `players`");
}

#[test]
fn a_gauntlet_takes_new_challengers_and_opponents_but_no_player_changes_its_role() {
    let env = TestEnv::new();
    let gauntlet = |depths: &[u32], challengers: &[u32]| {
        let names =
            json!(Vec::from_iter(challengers.iter().map(|it| format!("advanced[depth={it}]"))));
        write_tournament(&env, depths, 2, &format!("format = 'gauntlet'\nchallengers = {names}"));
    };
    gauntlet(&[1, 2], &[1]);
    env.run("run t.toml --out grown").exits(0);
    gauntlet(&[1, 2, 3], &[1, 2]);
    env.run("run t.toml --out grown --extend").exits(2).says("differs in `challengers`");
    gauntlet(&[4, 1, 2, 3], &[4, 1]);
    env.run("run t.toml --out grown --extend").exits(0);
    env.run("run t.toml --out whole").exits(0);
    assert_eq!(played(&env, "grown"), played(&env, "whole"));
}

#[test]
fn a_probe_takes_new_players_and_keeps_its_answers() {
    let env = TestEnv::new();
    env.run("probe pixel --positions 12 --out grown").exits(0);
    let before = env.read("grown/trials.jsonl");
    let line = "probe 'advanced[depth=2]' pixel --positions 12 --json";
    let grown = env.run(&format!("{line} --out grown --extend")).exits(0).json();
    let added = env.read("grown/trials.jsonl").strip_prefix(&before).unwrap().lines().count();
    let whole = env.run(line).exits(0).json();
    assert_eq!((added, &grown["trials"]), (12, &whole["trials"]));
    for (in_grown, in_whole) in [(0, 1), (1, 0)] {
        assert_eq!(grown["players"][in_grown]["loss"], whole["players"][in_whole]["loss"]);
    }
}
