//! Tests of Tetris in tournaments, in probes (runs that ask players about fixed positions), in the
//! terminal and on the web page.
//!
//! A move is written `ROTATION,COLUMN`. Players are compared with two baselines: `random`, and
//! `column-4`, which drops every piece in that column.

use serde_json::{Value, json};

use crate::browser::{Browser, END, LAPTOP, LEFT, PHONE};
use crate::fake::ModelEnv;
use crate::site::WebServer;
use crate::test_env::*;

const UP: &str = "\u{e013}";

fn standing<'a>(summary: &'a Value, name: &str) -> &'a Value {
    summary["standings"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()
}

/// Runs a Tetris tournament with these TOML keys, and returns its JSON summary.
fn solo(env: &TestEnv, keys: &str) -> Value {
    env.write("t.toml", format!("game = 'tetris'\n{keys}"));
    env.run("run t.toml --out run --json").exits(0).json()
}

#[test]
fn the_bundled_tournament_needs_no_model_and_ranks_its_players() {
    let env = TestEnv::new();
    env.run("init").exits(0);
    let summary = env.run("run tournaments/tetris.toml --out run --json").exits(0).json();
    let ranked = summary["standings"].as_array().unwrap().iter().map(|it| &it["name"]);
    assert_eq!(Vec::from_iter(ranked), ["stacker", "pixel", "random", "column-4"]);
    assert_eq!(summary["players"][0]["plays"], "better_than_random");
    let games = env.games("run");
    assert!(games.iter().all(|game| game.get("winner").is_none() && game["end"] == "finished"));
    assert_eq!(games[0]["metrics"]["pieces"], 200);

    // The report simulates both baselines to compare the players with them. Here they also took
    // part as players, so each must have a lead of exactly 0 over its own simulation.
    let random = standing(&summary, "random");
    let constant = standing(&summary, "column-4");
    for (baseline, name) in [(random, "random"), (constant, "column-4")] {
        let lead = &baseline["against"][name];
        assert_eq!((&lead["holes"], &lead["holes_low"]), (&json!(0.0), &json!(null)));
    }
    // The upper end of the 95% interval of the lead of `column-4` over `random` follows from the 10
    // rounds: 90 is n * (n - 1), and 2.2622 is Student's t for 9 degrees of freedom.
    let pieces = |game: &Value| game["metrics"]["pieces"].as_f64().unwrap();
    let leads = Vec::from_iter(games.chunks(4).map(|round| pieces(&round[3]) - pieces(&round[2])));
    let mean = leads.iter().sum::<f64>() / 10.0;
    let error = (leads.iter().map(|lead| (lead - mean).powi(2)).sum::<f64>() / 90.0).sqrt();
    let high = constant["against"]["random"]["pieces_high"].as_f64().unwrap();
    assert!((high - (mean + 2.2622 * error)).abs() < 1e-3, "{high}");
}

#[test]
fn everyone_gets_the_same_pieces_and_a_picture_comes_with_only_the_pieces_name() {
    let env = TestEnv::new();
    env.bot("reader", PLAY);
    env.bot("seer", "echo move 0,0");
    let keys = "players = ['./reader', 'seer']\ngames = 2\nmax_pieces = 7\nclock.move = '30s'\n\
        [player.seer]\ncommand = ['./seer']\nsees = 'image'";
    env.write("t.toml", format!("game = 'tetris'\n{keys}"));
    env.run("run t.toml --concurrency 1").exits(0);
    // A bot saves every line that it receives in `NAME.heard`.
    let read = env.read("reader.heard");
    let seen = env.read("seer.heard");
    let pieces = |heard: &str| {
        // The first piece belongs to the unscored test question before the first game.
        String::from_iter(heard.lines().filter_map(|it| it.strip_prefix("fact piece ")).skip(1))
    };
    assert!(pieces(&read).len() == 14 && pieces(&read)[..7] != pieces(&read)[7..]);
    assert_eq!(pieces(&read), pieces(&seen));
    assert_contains(&read, "gameover finished");
    assert!(!seen.lines().any(|line| line.starts_with("board") || line.starts_with("legal")));
}

#[test]
fn a_model_that_always_answers_column_4_is_found_out() {
    let reply = |rotation| json!({ "target_rot": rotation, "target_x": 4 }).to_string();
    let Some(env) = ModelEnv::with(json!({ "replies": ([0, 1, 0, 2, 3].map(reply)) })) else {
        return;
    };
    let summary = solo(&env, "players = ['model']\ngames = 6");
    let model = &summary["players"][0];
    let fields = model["playing"]["fields"].as_array().unwrap().iter();
    let constant = fields.map(|it| (it["field"].as_str().unwrap(), it["constant"] == true));
    assert_eq!(Vec::from_iter(constant), [("target_rot", false), ("target_x", true)]);
    assert_eq!(
        model["verdict"],
        "constant: it answers target_x = 4 to everything; its games are no better than the baseline `column-4`"
    );
    assert_eq!(standing(&summary, "model").get("aids"), None, "Tetris has no rings");

    let probed = env.run("probe model --game tetris --positions 20 --skip read,blank --json");
    let model = &probed.exits(0).json()["players"][0];
    assert_eq!((&model["plays"], &model["sees"]), (&json!("constant"), &json!(false)));
    assert_contains(
        model["verdict"].as_str().unwrap(),
        "target_x = 4 to everything; its moves are no better",
    );
    let text = env.board_requests().pop().unwrap()["messages"][0]["content"].to_string();
    assert_contains(&text, r"0 1 2 3 4 5 6 7 8 9\n  . . .");
}

#[test]
fn a_model_that_finds_no_move_is_told_why_and_gets_no_credit_for_the_random_moves() {
    let replies = [r#"{"target_rot": 90, "target_x": 10}"#];
    let Some(env) = ModelEnv::with(json!({ "replies": replies })) else { return };
    let summary = solo(&env, "players = ['model']\ngames = 3\nplayer.model.attempts = 2");
    let verdict = summary["players"][0]["verdict"].as_str().unwrap();
    assert!(
        verdict.ends_with("100% of its moves were made for it at random, so its games say little"),
        "{verdict}"
    );
    let retry = &env.model_turns()[0]["attempts"][1];
    assert_contains(
        retry["prompt"].as_str().unwrap(),
        "With target_rot 90, the piece cannot be at target_x 10.",
    );
}

#[test]
fn with_numbered_choices_a_number_stands_for_its_placement_and_results_say_assisted() {
    let replies = [r#"{"choice": 34}"#, r#"{"choice": 2}"#];
    let Some(env) = ModelEnv::with(json!({ "replies": replies })) else { return };
    let summary = solo(&env, "players = ['model']\ngames = 2\n[player.model]\nview.choices = true");
    assert_eq!(standing(&summary, "model")["aids"], json!(["assisted"]));
    env.run("report run").exits(0).says("model [assisted]");
    let turns = env.model_turns();
    let last = |turn: &Value| turn["attempts"].as_array().unwrap().last().unwrap().clone();
    assert!(turns.iter().all(|turn| turn["by"] != "player" || last(turn)["meant"] == turn["move"]));
    let retried = turns.iter().find(|turn| turn["attempts"][0]["verdict"] == "illegal").unwrap();
    assert_contains(last(retried)["prompt"].as_str().unwrap(), "There is no picture 34.");
    let format = &env.board_requests()[0]["response_format"]["json_schema"]["schema"];
    assert_eq!(format["properties"]["choice"]["enum"], json!(Vec::from_iter(1..=34)));

    // A position that is rebuilt from the game's moves and seed has the same numbered choices.
    let game = &env.games("run")[0];
    let moves = Vec::from_iter(game["transcript"].as_str().unwrap().split(' ').take(3)).join(" ");
    env.write("players/seer.toml", "extends = 'model'\nview.choices = true");
    let line = format!("render --game tetris --player seer --transcript '{moves}' -o again.png");
    env.run(&format!("{line} --seed {}", game["seed"])).exits(0);
    let shown = env.path("run").join(game["turns"][3]["image"].as_str().unwrap());
    assert!(std::fs::read(shown).unwrap() == std::fs::read(env.path("again.png")).unwrap());
}

#[test]
fn a_probe_credits_a_player_that_sees_in_each_mode() {
    let env = TestEnv::new();
    let grid = "[grid]\nchoices = [false, true]\n[vary]\ncolours = [false]";
    env.write("p.toml", format!("game = 'tetris'\nplayers = ['pixel']\npositions = 20\n{grid}"));
    let summary = env.run("probe p.toml --out run --json").exits(0).json();
    let players = summary["players"].as_array().unwrap();
    assert_eq!(players.len(), 4);
    for player in players {
        assert_eq!(player["plays"], "better_than_random", "{player}");
        assert_eq!(player["reads"] == "exactly", player.get("aids").is_none());
    }
    env.run("probe random --game tetris --positions 3 --seed 2 --out others").exits(0);
    env.run("export others --format dataset --out wells").exits(0);
    let row: Value =
        serde_json::from_str(env.read("wells/metadata.jsonl").lines().next().unwrap()).unwrap();
    assert!(
        row["piece"].is_string()
            && row["legal_moves"].as_array().unwrap().contains(&row["best_move"])
    );
}

#[test]
fn each_kind_of_player_plays_tetris_or_is_refused_before_the_first_game() {
    let env = TestEnv::new();
    env.run("init").exits(0);
    let build = |name: &str, source: String| {
        env.write("players/own.c", source);
        let line = format!("-shared -fPIC players/own.c -o {name}");
        env.spawn(&mut env.command("cc", &line)).finish().exits(0);
    };
    build("libreversi.so", env.read("players/bot.c"));
    // Turns the Reversi example into a Tetris player, whose moves have three characters.
    let source = env.read("players/bot.c").replace("newgame reversi", "newgame tetris");
    let source =
        source.replace("value(gap + 1)", "0").replace("[3];", "[4];").replace("[8];", "[9];");
    build("libtetris.so", source.replace("gap + 1, 2)", "gap + 1, 3)"));
    let mut tetris_players = vec!["./libtetris.so"];
    tetris_players.extend(has("python3").then_some("tetris-bot"));
    for player in tetris_players {
        env.run(&format!("check {player} --game tetris --move 30s")).exits(0);
        let line = format!("match {player} random --game tetris --max-pieces 50 --move 30s --json");
        assert_eq!(env.run(&line).exits(0).json()["forfeits"], json!([]));
    }
    env.write("players/gtp.toml", "command = ['sh']\nprotocol = 'gtp'");
    for (player, why) in [
        ("./libreversi.so", "it plays only reversi"),
        ("beginner", "beginner does not play tetris"),
        ("gtp", "gtp does not play tetris"),
    ] {
        env.run(&format!("match {player} random --game tetris --out no")).exits(2).says(why);
        assert!(!env.path("no").exists());
    }
    env.run("match stacker beginner").exits(2).says("--game tetris");
    env.run("match stacker random --games 1 --max-pieces 9").exits(0).says("Lead over column-4");
}

#[test]
fn a_forfeited_game_keeps_its_metrics_and_a_split_run_gives_the_same_standings() {
    let env = TestEnv::new();
    env.bot("stubborn", "echo move 0,9");
    let whole =
        solo(&env, "players = ['./stubborn', 'random', 'column-4']\ngames = 5\nclock.move = '30s'");
    assert_eq!(standing(&whole, "stubborn")["forfeits"], 5);
    assert_eq!(env.games("run")[0]["metrics"], json!({ "lines": 0, "pieces": 0, "holes": 0 }));
    for shard in 1..=4 {
        env.run(&format!("run t.toml --shard {shard}/4 --out s{shard}")).exits(0);
    }
    assert_eq!(
        env.run("report s4 s1 s3 s2 --json").exits(0).json()["standings"],
        whole["standings"]
    );
    env.run("export run --format csv").exits(0).says("game,player,lines,pieces,holes,end,seed,");
    env.run("export run --format csv --rows turns").exits(0).says("points_lost");
    env.run("export run --format transcripts").exits(0).says("0,4 0,4 0,4");
    env.run("export run --format ggf").exits(2);
}

#[test]
fn settings_that_do_not_fit_the_game_are_refused_with_their_line() {
    let env = TestEnv::new();
    for (keys, why) in [
        ("game = 'tetris'\nformat = 'gauntlet'", "tetris is played alone"),
        ("game = 'tetris'\nopenings = 'book.txt'", "no openings"),
        ("game = 'tetris'\nsprt = { elo0 = 0, elo1 = 5 }", "no SPRT"),
        ("game = 'tetris'\nmax_pieces = 0", "from 1 to 100000"),
        ("format = 'solo'", "reversi is not played alone"),
        ("max_pieces = 9", "does not apply to"),
    ] {
        env.write("t.toml", format!("players = ['random', 'pixel']\n{keys}"));
        env.run("run t.toml").exits(2).says(why).says("t.toml:");
    }
}

#[test]
fn a_person_plays_in_the_terminal_and_goes_on_later() {
    let env = TestEnv::new();
    let line = "play --game tetris --max-pieces 3 --out run";
    env.run_with_stdin(line, "0 9\nhint\n1 4\n").exits(3).says("sticks out").says(" seems best. ");
    env.run_with_stdin(line, "0,0\n06\n").exits(0).says("human ends with 0 lines, 3 pieces");
    assert_eq!(env.games("run")[0]["transcript"], "1,4 0,0 0,6");
}

#[test]
fn a_replay_draws_each_piece_where_the_referee_put_it() {
    let env = TestEnv::new();
    let Some(browser) = Browser::start(&env) else { return };
    solo(&env, "players = ['random', 'stacker']\ngames = 3\nmax_pieces = 250");
    for size in [PHONE, LAPTOP] {
        browser.open(&env.path("run/report.html"), size);
        assert_eq!(browser.texts("#standings tbody th:nth-child(2)"), ["stacker", "random"]);
        assert_contains(&browser.texts(".judgement")[0], "a random move loses");
        browser.click("option:nth-child(2)");
        assert_eq!(browser.texts(".controls output"), ["Turn 51"]);
        browser.press(".viewer", END);
        browser.wait_for(".panel h3", "250 pieces");
        browser.assert_page_is_clean();
    }
    // For each move that clears no line, dropping the piece with the page's `dropOf` must give the
    // next saved board. A position has 200 cells, and then the piece's letter at index 201.
    let compared = browser.evaluate(
        "JSON.parse(replaySet.textContent).replays.flatMap(({ frames }) => frames.flatMap((it, index) => {
            const next = frames[index + 1];
            if (!next || next.score[0] !== it.score[0]) return [];
            const cells = [...it.position];
            for (const [x, y] of dropOf(it.position, it.move).end) cells[10 * y + x] = it.position[201];
            return cells.join('').slice(0, 200) === next.position.slice(0, 200);
        }))",
    );
    let compared = compared.as_array().unwrap();
    assert!(compared.len() > 300 && compared.iter().all(|same| same == true));
}

#[test]
fn a_game_is_played_on_the_page_by_keys_and_buttons() {
    let env = TestEnv::new();
    let Some(browser) = Browser::start(&env) else { return };
    let site = WebServer::start(&env, "serve");
    for size in [PHONE, LAPTOP] {
        browser.visit(&site.url(), size);
        browser.wait_for("#start", "");
        browser.click("#game option[value=tetris]");
        assert!(!browser.texts("#solo option").contains(&"The engine".to_owned()));
        browser.click("#start");
        browser.wait_for(".status", "Place piece 1 /");
        browser.press("body", &format!("{UP}1{LEFT}{LEFT} "));
        browser.wait_for(".status", "Place piece 2 /");
        browser.reload();
        for piece in 2.. {
            let next = format!("Place piece {piece} /");
            wait_until("the piece has landed", || {
                let is_named = browser.texts(".status").concat().contains(&next);
                (is_named && browser.evaluate("document.querySelector('.ghost') !== null") == true)
                    || !browser.texts("#rematch").is_empty()
            });
            browser.assert_page_is_clean();
            if !browser.texts("#rematch").is_empty() {
                break;
            }
            browser.click("#drop");
        }
        let run = browser.evaluate("location.hash.split('/')[2]");
        let game = &env.games(&format!("runs/{}", run.as_str().unwrap()))[0];
        assert_eq!(game["turns"][0]["move"], "1,0");
        browser.wait_for(".status", &format!("{} pieces", game["metrics"]["pieces"]));
    }
    solo(&env, "players = ['random', 'column-4']\ngames = 3");
    std::fs::rename(env.path("run"), env.path("runs/solo")).unwrap();
    browser.visit(&format!("{}#/runs/solo", site.url()), PHONE);
    browser.wait_for("#standings", "column-4");
    browser.assert_page_is_clean();
}
