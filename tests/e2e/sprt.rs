//! Tests of the SPRT (the sequential probability ratio test, which stops a match once its result is
//! clear), of the anchor (the player whose Elo is fixed at zero), and of the statistics of two
//! players' games. A pair is two games from one opening, with the colours swapped.

use serde_json::{Value, json};

use crate::test_env::*;

const QUICK: &str = "--nodes 2000 --json";

/// Returns the number of pairs that count in the SPRT. `pentanomial` holds the numbers of pairs in
/// which the first player scored 0, ½, 1, 1½ and 2 points.
fn pairs(sprt: &Value) -> u64 {
    sprt["pentanomial"].as_array().unwrap().iter().flat_map(Value::as_u64).sum()
}

#[test]
fn an_sprt_stops_at_its_bound_and_is_the_same_at_any_concurrency() {
    let env = TestEnv::new();
    let test = |players: &str, more: &str| {
        env.run(&format!("match {players} --sprt 0,50 {QUICK} {more}")).exits(0).json()
    };
    let accepted = test("intermediate beginner", "--concurrency 1 --out one");
    let sprt = &accepted["sprt"];
    assert_eq!((&sprt["verdict"], &sprt["ended_by"]), (&json!("accepted"), &json!("bound")));
    assert!(
        sprt["llr"].as_f64() >= sprt["upper"].as_f64() && accepted["games"] == 2 * pairs(sprt),
        "{accepted}"
    );
    assert_eq!(test("intermediate beginner", "--concurrency 7")["sprt"], *sprt);
    assert_eq!(
        test("beginner intermediate", "--sprt-model normalized")["sprt"]["verdict"],
        "rejected"
    );

    let record = env.read("one/games.jsonl");
    let resumed = env.run("resume one").exits(0);
    assert!(
        resumed.stdout.lines().last().unwrap().starts_with("SPRT accepted: ")
            && env.read("one/games.jsonl") == record
    );
}

#[test]
fn pairs_after_a_missing_game_count_only_once_it_is_played() {
    let env = TestEnv::new();
    let whole = env
        .run(&format!("match intermediate beginner --sprt -5,50 {QUICK} --out run"))
        .exits(0)
        .json();
    let kept = env.games("run").into_iter().filter(|game| game["id"] != 7);
    env.write("run/games.jsonl", String::from_iter(kept.map(|game| format!("{game}\n"))));
    let gapped = &env.run("report run --json").exits(0).json()["sprt"];
    assert_eq!(
        (pairs(gapped), &gapped["verdict"], &gapped["ended_by"]),
        (3, &json!("inconclusive"), &Value::Null)
    );
    assert_eq!(env.run("resume run --json").exits(0).json()["sprt"], whole["sprt"]);
}

#[test]
fn repeated_pairs_are_no_evidence_and_end_the_sprt() {
    let env = TestEnv::new();
    env.write("two.txt", "f5d6\nf5f6");
    let result = env
        .run(&format!(
            "match advanced intermediate --sprt 0,50 --openings two.txt {QUICK} --out run"
        ))
        .exits(0);
    let sprt = &result.json()["sprt"];
    assert_eq!(
        (pairs(sprt), &sprt["repeated_pairs"], &sprt["ended_by"]),
        (2, &json!(20), &json!("openings"))
    );
    env.run("report run").exits(0).says("SPRT inconclusive: the openings are used up");
    let capped =
        env.run(&format!("match random beginner --sprt 0,1 --games 6 {QUICK}")).exits(0).json();
    assert_eq!((&capped["sprt"]["ended_by"], &capped["games"]), (&json!("games"), &json!(6)));
}

#[test]
fn an_sprt_with_invalid_settings_is_refused() {
    let env = TestEnv::new();
    for (options, words) in [
        ("--sprt 5,0", "elo0 must be less than elo1"),
        ("--sprt 0,nan", "elo0 must be less than elo1"),
        ("--sprt 5", "such as 0,5"),
        ("--sprt 0,5 --alpha 5", "below 0.5"),
        ("--sprt 0,5 --shard 1/2", "cannot be sharded"),
    ] {
        env.run(&format!("match random beginner {options}")).exits(2).says(words);
    }
    for (keys, words) in [
        ("players = ['random', 'beginner']\nformat = 'sprt'", "needs its bounds"),
        (
            "players = ['random', 'beginner', 'advanced']\nsprt = { elo0 = 0, elo1 = 5 }",
            "takes two players",
        ),
    ] {
        env.write("t.toml", keys);
        env.run("run t.toml").exits(2).says(words).says("t.toml:");
    }
    assert!(!env.path("runs").exists());
}

#[test]
fn the_anchor_has_zero_elo_and_two_players_have_their_mean_lead_in_discs() {
    let env = TestEnv::new();
    env.write(
        "t.toml",
        "players = ['random', 'beginner', 'intermediate']\ngames = 20\nanchor = 'random'",
    );
    let found = env.run("run t.toml --out run --json").exits(0).json();
    let of = |found: &Value, name: &str, key: &str| {
        found["standings"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()[key]
            .as_f64()
    };
    assert_eq!(["elo", "elo_low", "elo_high"].map(|key| of(&found, "random", key)), [Some(0.0); 3]);
    assert!(
        of(&found, "beginner", "elo_low").is_some() && of(&found, "beginner", "elo_high").is_some()
    );
    let moved = env.run("report run --anchor beginner --json").exits(0).json();
    assert!(
        (of(&moved, "random", "elo").unwrap() + of(&found, "beginner", "elo").unwrap()).abs()
            < 1e-3
    );
    env.run("report run --anchor beginer").exits(2).says("did you mean `beginner`?");

    // Three players make three pairings, which take turns to play two games. So `random` meets
    // `beginner` in games 0, 1, 6, 7 and so on.
    let first_pairing =
        env.games("run").into_iter().filter(|game| game["id"].as_u64().unwrap() / 2 % 3 == 0);
    let lead = |game: Value| {
        let seat = usize::from(game["players"][0] != "random");
        game["score"][seat].as_f64().unwrap() - game["score"][1 - seat].as_f64().unwrap()
    };
    assert_eq!(
        found["pairings"][0]["disc_margin"]["mean"],
        first_pairing.map(lead).sum::<f64>() / 20.0
    );
}
