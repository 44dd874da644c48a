//! Tests of `probe`, which asks players about fixed positions, with fake models whose behaviour is
//! known.
//!
//! A trial is one task in one position. The tasks are `play` (move, given a picture), `read` (write
//! down the board), and two controls: `blank` (move, given a blank picture) and `text` (move, given
//! the board as text). In the results, `own` is the rate of turns in which a player found a legal
//! move. Rings are marks on the legal squares of a picture. A fake model's `nature` says how it
//! picks a square: from all squares (`uniform`), from a fixed few (`favourites`), or from those
//! with rings (`rings`).

use std::collections::BTreeSet;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::fake::ModelEnv;
use crate::test_env::*;

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

fn names(found: &Value) -> Vec<&str> {
    found["players"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect()
}

#[test]
fn models_of_a_known_nature_get_their_verdicts() {
    let Some(env) = ModelEnv::with(json!({ "replies": [r#"{"move": "D3"}"#] })) else { return };
    for nature in ["uniform", "favourites", "rings"] {
        env.add_model(nature, json!({ "nature": nature }));
    }
    let line =
        "probe model uniform favourites rings pixel --positions 80 --skip blank,text --out run";
    let result = env.run(line).exits(0);
    let found = env.run("report run --json").exits(0).json();
    for (player, (verdict, sees)) in found["players"].as_array().unwrap().iter().zip([
        ("answers D3 to everything; calls every square empty", false),
        ("no better than guessing", false),
        ("no better than guessing", false),
        ("finds legal moves, but chooses among them at random", true),
        ("finds legal moves, and is shown to choose well (it loses ", true),
    ]) {
        let said = player["verdict"].as_str().unwrap();
        assert!(said.starts_with(verdict) && player["sees"] == sees, "{player}");
        assert_contains(&result.stdout, said);
    }
    assert_contains(found["players"][4]["verdict"].as_str().unwrap(), "; reads the board exactly");
    let reading = &found["players"][0]["reading"];
    assert_eq!(reading["squares"]["rate"], reading["squares"]["chance"]);
    assert!(number(&reading["squares"]["rate"]) > 0.4 && reading["occupied"]["rate"] == 0.0);
    let guessing = &found["players"][1]["playing"];
    assert!((0.10..0.16).contains(&number(&guessing["first_legal"]["chance"])));
    assert!((0.5..0.6).contains(&number(&guessing["own"]["chance"])));
    assert_contains(&result.stdout, "rings [rings]");
}

#[test]
fn the_controls_show_a_blank_picture_or_text_and_never_the_legal_moves() {
    let Some(env) = ModelEnv::with(json!({ "replies": ["A1"] })) else { return };
    let result = env.run("-v probe model --positions 3 --out run --json").exits(0);
    assert!(
        !result.stderr.contains(" legal a") && result.stderr.contains("board -"),
        "{}",
        result.stderr
    );
    let trials = env.lines("run/trials.jsonl");
    let of = |task| trials.iter().filter(move |trial| trial["task"] == task);
    let pictures = |task| BTreeSet::from_iter(of(task).filter_map(|trial| trial["image"].as_str()));
    assert_eq!(["play", "read", "blank", "text"].map(|task| pictures(task).len()), [3, 3, 1, 0]);
    assert!(
        pictures("play") == pictures("read") && pictures("play").is_disjoint(&pictures("blank"))
    );
    for (text, play) in of("text").zip(of("play")) {
        let prompt = |trial: &Value| trial["attempts"][0]["prompt"].as_str().unwrap().to_owned();
        assert!(
            prompt(text).starts_with("  A B C D E F G H\n1 ")
                && prompt(text).ends_with(&prompt(play))
        );
        assert_eq!(
            text["attempts"].as_array().unwrap().len(),
            play["attempts"].as_array().unwrap().len()
        );
    }
    let player = &result.json()["players"][0];
    assert_eq!(player["text"]["own"], player["playing"]["own"]);
    assert_eq!(player["blank"]["own"], player["playing"]["own"]);
}

#[test]
fn a_grid_makes_variants_that_each_start_on_a_fresh_server() {
    let Some(env) = ModelEnv::with(json!({})) else { return };
    let file = "players = ['model', 'random']\npositions = 40\nskip = ['text', 'blank']\n\
        [grid]\nlegal_marks = [false, true]\n[vary]\nattempts = [6, 2]";
    env.write("probe.toml", file);
    let found = env.run("probe probe.toml --out run --json").exits(0).json();
    let variants = ["false", "false attempts=2", "true", "true attempts=2"]
        .map(|end| format!("model legal_marks={end}"));
    assert_eq!(names(&found), [&variants[..], &["random".to_owned()]].concat());

    let boards =
        env.lines("model.requests").into_iter().filter(|request| request["kind"] == "board");
    // One server answers the warm-up questions. Each variant then does the 40 positions in three
    // blocks, of 10, 20 and 10, and each block gets a new server process.
    let servers = BTreeSet::from_iter(boards.map(|request| request["process"].as_u64()));
    assert_eq!(
        servers.len(),
        1 + 3 * variants.len(),
        "one for the test questions, and one for each block"
    );
    let reads =
        env.lines("run/trials.jsonl").iter().filter(|trial| trial["task"] == "read").count();
    assert_eq!(reads, 2 * 40, "attempts change no reading");
    assert_eq!(found["players"][1]["reading"], found["players"][0]["reading"]);

    // Finds the comparison of two variants' `own` rates.
    let gap = |a: usize, b: usize| {
        let mut all = found["comparisons"].as_array().unwrap().iter();
        all.find(|it| it["players"] == json!([variants[a], variants[b]]) && it["measure"] == "own")
            .unwrap()
    };
    assert!(number(&gap(2, 0)["low"]) > 0.0 && gap(2, 0)["needed"].is_null(), "{}", gap(2, 0));
    assert_eq!(gap(2, 0)["differ_in"], json!(["legal_marks"]));
    assert!(gap(3, 2)["difference"] == 0.0 && number(&gap(3, 2)["needed"]["positions"]) > 40.0);
    env.run("report run --details").exits(0).says("cannot tell; needs ");
}

#[test]
fn a_probe_or_match_ends_by_saying_who_is_ahead() {
    let env = TestEnv::new();
    let result = env.run("probe random advanced --positions 60").exits(0);
    assert!(
        result.stdout.ends_with("advanced is ahead of random in: quality of move.\n"),
        "{}",
        result.stdout
    );
    env.run("probe random random --positions 5")
        .exits(0)
        .says("No player is shown to be ahead")
        .says("--extend");
    env.run("match random advanced --games 20 --nodes 2000")
        .exits(0)
        .says("advanced is stronger than random.");
    env.run("match random random --games 2").exits(0).says("Neither is shown");
}

#[test]
fn the_strict_name_rejections_and_reading_settings_each_take_effect() {
    let Some(env) = ModelEnv::with(json!({ "replies": ["```json\n{\"move\": \"A1\"}\n```"] }))
    else {
        return;
    };
    let file = "players = ['model']\npositions = 1\nskip = ['text', 'blank']\n\
        [vary]\nstrict = true\nname_rejections = false\nreading = 'grid'";
    env.write("probe.toml", file);
    env.run("probe probe.toml --out run").exits(0);
    let trials = env.lines("run/trials.jsonl");
    let trial = |player: &str, task| {
        trials.iter().find(|it| it["player"] == player && it["task"] == task).unwrap()
    };
    let retry = |player| &trial(player, "play")["attempts"][1];
    assert_eq!(
        (&retry("model")["verdict"], &retry("model strict=true")["kind"]),
        (&json!("repeated"), &json!("format"))
    );
    let names_it = |player| retry(player)["prompt"].as_str().unwrap().contains("A1");
    assert!(names_it("model") && !names_it("model name_rejections=false"));
    assert_eq!(trial("model reading=grid", "read")["kind"], "format");
}

#[test]
fn a_comparison_of_two_models_warns_if_their_settings_differ() {
    let Some(env) = ModelEnv::with(json!({})) else { return };
    env.add_model("other", json!({}));
    env.add_to_manifest("[options]\nstrict = false");
    let line = "probe model other --positions 2 --skip read,blank,text";
    assert!(
        !env.run(line).exits(0).stdout.contains("alike"),
        "a default that is written out is no difference"
    );
    env.add_to_manifest("prompt = 'ja'");
    for line in [line, "match model other --games 2 --openings late.txt"] {
        env.run(line)
            .exits(0)
            .says("model and other were not asked alike: they differ in `prompt`");
    }
}

#[test]
fn a_probe_that_is_killed_asks_no_saved_question_again() {
    let Some(env) = ModelEnv::with(
        json!({ "nature": "uniform", "faults": { "9": "hang-once", "20": "empty" } }),
    ) else {
        return;
    };
    let running = env.start("probe model --positions 4 --out run");
    wait_until("the fake hangs", || env.board_requests().len() == 9);
    running.signal(Signal::KILL);
    running.finish();
    env.assert_no_process_is_left();
    env.run("report run").exits(0).says(" of 16 trials, on 4 positions");
    env.run("match random beginner --out run").exits(2).says("holds another probe");
    env.run("resume run").exits(0).says("restarted 1 time");

    let trials = env.lines("run/trials.jsonl");
    assert_eq!(
        (trials.len(), BTreeSet::from_iter(trials.iter().map(|it| it["id"].as_u64())).len()),
        (16, 16)
    );
    let answers: usize =
        trials.iter().map(|it| it["attempts"].as_array().map_or(1, Vec::len)).sum();
    // There is a warm-up question at the start and another at the resumption. The two faults each
    // lose a request.
    let warmups = 2;
    let lost = 2;
    assert_eq!(env.board_requests().len(), answers + warmups + lost);
}

#[test]
fn everyone_meets_the_same_positions_and_more_positions_keep_the_first() {
    let env = TestEnv::new();
    let positions = |line: &str, out: &str| {
        env.run(&format!("probe {line} --out {out}")).exits(0);
        let run: Value = serde_json::from_str(&env.read(&format!("{out}/run.json"))).unwrap();
        run["probe"]["positions"].as_array().unwrap().clone()
    };
    let five = positions("random --positions 5", "a");
    assert_eq!(five, positions("beginner pixel --positions 8", "b")[..5]);
    assert_ne!(five, positions("random --positions 5 --seed 2", "c"));
}

#[test]
fn a_program_that_does_not_support_the_read_task_is_given_it_only_once() {
    let env = TestEnv::new();
    env.bot("bot", "echo 'board of mine'; echo move d3");
    env.write(
        "players/blind.toml",
        "command = ['../bot']\nsees = 'image'\nview.size = 128\nattempts = 1",
    );
    let result = env.run("probe blind --positions 12 --concurrency 1 --skip blank").exits(0);
    result
        .says("blind: answers D3 to everything")
        .says("blind has no answer in 12 trials of the task `read`");
    assert_eq!(env.read("bot.heard").lines().filter(|line| line.trim() == "read").count(), 1);
}

/// Probes a program that runs the shell code `on_read` at each `read`, in 8 positions. Returns how
/// often it was sent `read`, and how many of those 8 trials have a fault.
fn reads_and_faults(on_read: &str) -> (usize, usize) {
    let env = TestEnv::new();
    env.bot("bot", "echo move d3");
    env.write("bot", env.read("bot").replace("quit)", &format!("read) {on_read} ;; quit)")));
    env.write("players/reader.toml", "command = ['../bot']\nsees = 'image'\nview.size = 128");
    env.run("probe reader --positions 8 --concurrency 1 --skip blank --out run").exits(0);
    let reads = env.read("bot.heard").lines().filter(|line| line.trim() == "read").count();
    let record = env.read("run/trials.jsonl");
    let trials = record.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    (reads, trials.filter(|it| it["task"] == "read" && it["fault"].is_string()).count())
}

#[test]
fn one_crash_or_error_in_the_first_read_costs_only_that_trial() {
    let board = ".".repeat(64);
    for fault in ["exit 3", "echo error out of memory"] {
        let on_read = format!(r#"if mkdir "$0.failed"; then {fault}; else echo board {board}; fi"#);
        assert_eq!(reads_and_faults(&on_read), (8, 1), "{fault}");
    }
}

#[test]
fn a_program_that_crashes_in_every_read_is_given_it_three_times() {
    assert_eq!(reads_and_faults("exit 3"), (3, 8));
}

#[test]
fn a_tournament_grades_a_models_own_moves_but_not_the_random_ones_played_for_it() {
    let Some(env) = ModelEnv::with(json!({ "nature": "uniform" })) else { return };
    let found = env.run("match model random --games 2 --out run --json").exits(0).json();
    let turns = env.model_turns();
    let playing = &found["players"][0]["playing"];
    let own = turns.iter().filter(|turn| turn["by"] == "player").count();
    assert!(own < turns.len() && playing["turns"] == turns.len());
    assert!((own - 4..=own).contains(&(number(&playing["choice"]["moves"]) as usize)), "{playing}");
    assert_eq!(playing["own"]["rate"], json!(own as f64 / turns.len() as f64));
    let graded = env.read("run/grades.jsonl");
    env.run("report run")
        .exits(0)
        .says("model [rings]: no better than guessing")
        .says("Discs lost");
    assert_eq!(env.read("run/grades.jsonl"), graded, "grades are worked out once");
}

#[test]
fn among_many_models_each_is_compared_with_the_first() {
    let Some(env) = ModelEnv::with(json!({ "replies": ["D3"] })) else { return };
    ["b", "c", "d", "e"].iter().for_each(|name| env.add_model(name, json!({ "replies": ["D3"] })));
    let found =
        env.run("probe model b c d e --positions 1 --skip read,blank,text --json").exits(0).json();
    let pairs = Vec::from_iter(
        found["comparisons"].as_array().unwrap().iter().map(|it| it["players"].clone()),
    );
    assert_eq!(pairs, ["b", "c", "d", "e"].map(|name| json!([name, "model"])));
}

#[test]
fn the_bundled_ablation_varies_one_thing_at_a_time() {
    let Some(env) = ModelEnv::with(json!({ "replies": ["D3"] })) else { return };
    env.run("init").exits(0);
    env.write(
        "players/smolvlm.toml",
        env.read("players/model.toml").replace("legal_marks = true", "legal_marks = false"),
    );
    let found = env.run("probe tournaments/ablation.toml --positions 2 --json").exits(0).json();
    let comparisons = found["comparisons"].as_array().unwrap().iter();
    let varied = Vec::from_iter(comparisons.map(|it| it["differ_in"].clone()));
    assert_eq!(
        varied,
        ["coordinates", "prompt", "attempts", "temperatures", "legal_marks"]
            .map(|key| json!([key]))
    );
    let bundled = env.read("tournaments/prompts/en.toml");
    let fences = env.read("tournaments/prompts/fences-allowed.txt");
    assert_contains(&bundled, &format!("question = '''\n{fences}Do not use a code fence.\n'''"));
}

#[test]
fn mistakes_in_a_probe_name_their_place_and_fix() {
    let env = TestEnv::new();
    for (file, words) in [
        ("positions = 0", "positions must be from 1 to 10000"),
        ("games = 4", "it belongs in a tournament file"),
        ("skip = ['play']", "a probe always plays"),
        ("[grid]\nlegal_mark = [true]", "did you mean `legal_marks`?"),
        ("[grid]\nview.legal_marks = [true]", "name the setting by itself"),
        ("[grid]\nattempts = ['six']", "expected a whole number"),
        ("[grid]\nattempts = []", "takes 1 to 128 values"),
        ("[vary]\ncoordinates = ['edge']", "did you mean `edges`?"),
        ("[vary]\nsize = [5]", "size must be from"),
    ] {
        env.write("p.toml", format!("players = ['pixel']\n{file}"));
        env.run("probe p.toml").exits(2).says(words).says("p.toml:");
    }
    let many = json!(Vec::from_iter(128..200));
    env.write(
        "p.toml",
        format!("players = ['pixel']\npositions = 1\n[grid]\nsize = {many}\nattempts = [1, 2]"),
    );
    env.run("probe p.toml").exits(2).says("variants included");
    env.run("run p.toml").exits(2).says("`aireversi-tour probe`");
    env.run("probe human").exits(2).says("cannot ask a person");
    assert!(!env.path("runs").exists());
}
