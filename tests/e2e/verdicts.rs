//! Tests that the results claim no more than the games show.
//!
//! A pair is one opening played twice, with the colours swapped. An SPRT is a match that stops as
//! soon as it is clear which of two Elo leads fits better.

use serde_json::{Value, json};

use crate::fake::{ModelEnv, ONLY_PLAY_TASK};
use crate::test_env::*;

/// Creates a player that plays the first or the last of the legal moves, as `usual` says (`first`
/// or `last`). After its 26th turn of a game, it picks one of the two at random, using the game's
/// seed.
fn late_random_bot(env: &TestEnv, name: &str, usual: &str) {
    let body = format!(
        r#"while read -r word rest; do
            case $word in
                hello) echo hello ;;
                newgame) seed=${{rest##* }}; turn=0; echo ready ;;
                legal) first=${{rest%% *}}; last=${{rest##* }} ;;
                go) turn=$((turn + 1))
                    if [ $turn -le 26 ]; then echo "move ${usual}"
                    elif [ $((seed >> (turn % 8) & 1)) = 1 ]; then echo "move $first"
                    else echo "move $last"; fi ;;
                quit) exit ;;
            esac
        done"#
    );
    env.script(name, &body);
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

#[test]
fn games_that_differ_only_at_the_end_count_as_one_pair() {
    let env = TestEnv::new();
    late_random_bot(&env, "a", "first");
    late_random_bot(&env, "b", "last");
    let line = "match ./a ./b --openings start --move 30s";
    let whole = env.run(&format!("{line} --games 40 --out run --json")).exits(0).json();
    let pairing = &whole["pairings"][0];
    assert!(number(&pairing["distinct_pairs"]) > 5.0 && pairing["effective_pairs"] == 1.0);
    env.run("report run").says("20 pairs count as 1.0 independent").says("Neither is shown");

    for shard in [1, 2] {
        env.run(&format!("{line} --games 40 --shard {shard}/2 --out shard{shard}")).exits(0);
    }
    assert_eq!(env.run("report shard2 shard1 --json").exits(0).json(), whole);

    let sprt = &env.run(&format!("{line} --sprt 0,200 --json")).exits(0).json()["sprt"];
    assert_eq!((&sprt["ended_by"], &sprt["effective_pairs"]), (&json!("openings"), &json!(1.0)));
}

#[test]
fn players_that_vary_are_told_apart_from_one_opening() {
    let env = TestEnv::new();
    let line = "match beginner random --openings start";
    env.run(&format!("{line} --games 200")).exits(0).says("beginner is stronger than random.");
    env.run(&format!("{line} --sprt 0,10")).exits(0).says("SPRT accepted");
    env.run("match perfect random --game tictactoe --openings start --games 200")
        .exits(0)
        .says("perfect is stronger than random.");
}

#[test]
fn an_sprt_that_runs_out_of_openings_still_detects_a_far_stronger_player() {
    let env = TestEnv::new();
    for (players, verdict) in [("perfect random", "accepted"), ("random perfect", "rejected")] {
        env.run(&format!("match {players} --game tictactoe --sprt 0,1"))
            .exits(0)
            .says(&format!("SPRT {verdict}: the openings are used up, but the games rule out"));
    }
    env.run("match random random --game tictactoe --sprt 0,1").exits(0).says("SPRT inconclusive");
}

#[test]
fn a_repeated_game_is_no_new_evidence_of_skill() {
    let env = TestEnv::new();
    let graded = |games: u64| {
        let line = format!("match pixel advanced --nodes 500 --openings start --games {games}");
        env.run(&format!("{line} --json")).exits(0).json()["players"][0]["playing"]["choice"]
            .clone()
    };
    let once = graded(2);
    assert!(number(&once["moves"]) > 20.0);
    assert_eq!(graded(6), once);
}

#[test]
fn each_extension_is_recorded_and_widens_the_intervals() {
    let env = TestEnv::new();
    for (line, size, interval) in [
        ("match random random", "--games", "/pairings/0/elo"),
        ("match random column-4", "--games", "/standings/0/pieces"),
        ("probe random pixel", "--positions", "/players/0/playing/own/rate"),
    ] {
        let run = |more: &str| env.run(&format!("{line} --json {size} {more}")).exits(0).json();
        assert!(run("20 --out grown")["extensions"].is_null());
        run("30 --out grown --extend");
        run("40 --out grown --extend");
        // Repeating the last command is a way to resume, and does not count as an extension.
        let grown = run("40 --out grown --extend");
        let run_file: Value = serde_json::from_str(&env.read("grown/run.json")).unwrap();
        assert_eq!(
            (&run_file["extended_from"], &grown["extensions"]),
            (&json!([20, 30]), &json!(2))
        );
        let whole = run("40");
        let low = |found: &Value| number(found.pointer(&format!("{interval}_low")).unwrap());
        assert!(grown.pointer(interval) == whole.pointer(interval) && low(&grown) < low(&whole));
        env.run("report grown").exits(0).says("The run was extended 2 times.");
        std::fs::remove_dir_all(env.path("grown")).unwrap();
    }
}

#[test]
fn an_unfinished_match_keeps_its_intervals_but_needs_more_for_a_verdict() {
    let env = TestEnv::new();
    let line = "match advanced random --nodes 2000 --concurrency 1 --json";
    let short = env.run(&format!("{line} --games 16 --out short")).exits(0).json();
    env.run("report short").says("advanced is stronger than random.");
    env.run(&format!("{line} --games 100 --out long")).exits(0);
    let games = env.read("long/games.jsonl");
    // Cutting the results down to `count` games makes the run unfinished.
    let keep = |count| {
        env.write("long/games.jsonl", String::from_iter(games.split_inclusive('\n').take(count)))
    };
    keep(16);
    assert_eq!(env.run("report long --json").json()["standings"], short["standings"]);
    env.run("report long").says("too early for a verdict").says("The run is unfinished.");
    keep(80);
    env.run("report long").says("advanced is stronger than random.");
}

#[test]
fn a_model_with_no_move_of_its_own_is_not_ranked() {
    let Some(env) = ModelEnv::with(json!({ "replies": ["I cannot say."] })) else { return };
    env.write(
        "players/mute.toml",
        "builtin = 'vision'\nattempts = 1\nview.size = 128\n[model]\nbinary = '../llama-server'\n\
             file = '../model.gguf'\nmmproj = '../mmproj.gguf'",
    );
    env.bot("resigner", "echo resign");
    // `ModelEnv` writes `late.txt`, whose opening of 50 moves keeps the games short.
    for (index, game) in ["--openings late.txt", "--game tetris --max-pieces 8"].iter().enumerate()
    {
        let line = format!("match mute ./resigner {game} --games 2 --out run{index} --json");
        let standings = &env.run(&line).exits(0).json()["standings"];
        assert!(
            standings[0]["name"] == "resigner" && standings[0]["lead"].is_null(),
            "{standings}"
        );
        assert!(standings[1]["unranked"] == true && standings[1]["elo"].is_null(), "{standings}");
        env.run(&format!("report run{index}")).says(" -  mute").says("mute is not ranked");
    }
}

#[test]
fn a_player_with_no_move_of_its_own_gets_no_sprt_verdict_and_is_no_anchor() {
    let env = TestEnv::new();
    env.bot("mute", "echo unreadable format");
    env.write("players/mute.toml", "command = ['../mute']\non_failure = 'random'");
    for (index, players) in ["advanced mute", "mute advanced"].iter().enumerate() {
        let line = format!("match {players} --nodes 500 --sprt 0,200 --out run{index} --json");
        let sprt = &env.run(&line).exits(0).json()["sprt"];
        assert!(sprt["verdict"] == "inconclusive" && sprt["ended_by"] == "unranked", "{sprt}");
    }
    env.run("report run0 --anchor mute")
        .says("SPRT inconclusive: a player made no move of its own")
        .says("from the players' mean, because the anchor mute is not ranked");
    assert_eq!(
        env.run("report run0 --anchor mute --json").json(),
        env.run("report run0 --json").json()
    );
}

#[test]
fn copies_of_a_player_are_no_new_evidence() {
    let env = TestEnv::new();
    // Each bot plays the legal move at index `n`, wrapping around. So `a`, `b` and `c` are copies.
    let nth = |n: u32| format!("set -- $moves; shift $(({n} % $#)); echo move $1");
    for (name, n) in [("x", 1), ("y", 2), ("a", 3), ("b", 3), ("c", 3)] {
        env.bot(name, &nth(n));
        env.script(name, &env.read(name).replace("legal) ", "legal) moves=$rest; "));
    }
    // Returns the width of the interval of `x`, after `x` and `y` have played each of the copies.
    let width = |copies: &str| {
        let keys = "format = 'gauntlet'\nanchor = 'y'\ngames = 20\nclock.move = '30s'";
        let players = format!("players = ['./x', './y', {copies}]\nchallengers = [{copies}]");
        env.write("t.toml", format!("{keys}\n{players}"));
        let found = env.run("run t.toml --json").exits(0).json();
        let standings = found["standings"].as_array().unwrap();
        let x = standings.iter().find(|it| it["name"] == "x").unwrap();
        number(&x["elo_high"]) - number(&x["elo_low"])
    };
    assert!((width("'./a'") / width("'./a', './b', './c'") - 1.0).abs() < 0.01);
}

#[test]
fn players_with_the_same_own_moves_are_named_although_their_fallbacks_differ() {
    for (game, own, other) in [("tictactoe", "a1", "c2"), ("tetris", "0,7", "0,0")] {
        let env = TestEnv::new();
        for (name, answer) in [("a", own), ("b", own), ("c", other)] {
            env.bot(name, &format!("echo move {answer}"));
            let keys = "sees = 'image'\nview.size = 128\nattempts = 1\non_failure = 'random'";
            env.write(&format!("players/{name}.toml"), format!("command = ['../{name}']\n{keys}"));
        }
        let keys = "players = ['a', 'b', 'c']\ngames = 20\nclock.move = '30s'";
        env.write("t.toml", format!("game = '{game}'\n{keys}"));
        let found = env.run("run t.toml --json").exits(0).json();
        assert!(number(&found["standings"][0]["own_moves"]["rate"]) < 1.0);
        assert_eq!(found["same_moves"], json!([{ "players": ["a", "b"] }]), "{game}");
    }
}

#[test]
fn the_results_name_players_that_made_the_same_moves() {
    let env = TestEnv::new();
    env.bot("a", PLAY);
    env.bot("b", PLAY);
    let gauntlet = "format = 'gauntlet'\nchallengers = ['./a', './b']";
    for (third, keys) in [("random", ""), ("advanced", gauntlet), ("random", "game = 'tetris'")] {
        let clock = "clock.nodes = 300";
        env.write(
            "t.toml",
            format!("players = ['./a', '{third}', './b']\ngames = 4\n{clock}\n{keys}"),
        );
        let found = env.run("run t.toml --json").exits(0).json();
        assert_eq!(found["same_moves"], json!([{ "players": ["a", "b"] }]), "{keys}");
    }
    env.run("match ./a ./b --games 2").exits(0).says("a and b made the same moves throughout.");
    env.run("probe ./a ./b random --positions 10").exits(0).says("a and b named the same moves");

    env.bot("c", "exit");
    env.bot("d", "exit");
    for players in ["./c ./d", "random random"] {
        assert!(
            env.run(&format!("match {players} --games 2 --json")).json()["same_moves"].is_null()
        );
    }
}

#[test]
fn a_probe_warns_of_a_varied_setting_that_changes_nothing() {
    let env = TestEnv::new();
    env.write(
        "p.toml",
        "players = ['pixel']\npositions = 2\n[vary]\nattempts = [6, 3]\nprompt = ['ja']",
    );
    env.run(&format!("probe p.toml {ONLY_PLAY_TASK}"))
        .exits(0)
        .says("`pixel attempts=6` is left out, because it has the same settings as `pixel`")
        .says("varying `prompt` has no effect");
}

#[test]
fn an_sprt_says_which_pairs_it_leaves_out() {
    let env = TestEnv::new();
    env.write("two.txt", "f5d6\nf5f6");
    env.run("match advanced intermediate --sprt 0,50 --openings two.txt --nodes 500 --concurrency 1 --out run")
        .exits(0)
        .says("The SPRT counts 2 of the 22 pairs in the tables. It leaves out 20 for repeating");
    // Removing game 2 leaves the second pair unfinished.
    let kept = env.games("run").into_iter().filter(|game| game["id"] != 2);
    env.write("run/games.jsonl", String::from_iter(kept.map(|game| format!("{game}\n"))));
    env.run("report run").says("It leaves out 20 waiting for an earlier pair to finish.");
}

#[test]
fn points_at_tic_tac_toe_have_two_decimals() {
    let env = TestEnv::new();
    // Thirty perfect moves do not prove that the player never makes a mistake.
    env.run("probe perfect --game tictactoe --positions 30").exits(0).says("0.00 (0.00-0.08)");
}
