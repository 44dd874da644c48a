//! Tests of the run folder: a run can be stopped at any moment and resumed without losing a game,
//! and damaged or changed files are noticed.

use std::time::Duration;

use aireversi_games::Rng;
use rustix::process::Signal;

use crate::test_env::*;

const LONG: &str =
    "players = ['random', 'beginner', 'intermediate']\ngames = 400\nclock.nodes = 2000";

fn lines(env: &TestEnv, run: &str) -> usize {
    env.read(&format!("{run}/games.jsonl")).matches('\n').count()
}

#[test]
fn kill_9_at_twenty_moments_gives_the_games_of_an_unbroken_run() {
    let env = TestEnv::new();
    env.write("t.toml", LONG);
    let unbroken = env.run("run t.toml --out whole --json").exits(0).json();
    let mut rng = Rng::new(1, "kills");
    for kill in 0..20 {
        let before = lines(&env, "broken");
        let running =
            env.start(if kill == 0 { "run t.toml --out broken" } else { "resume broken" });
        // Every fourth kill does not wait for a game, so it comes while the runner is starting.
        if kill % 4 != 3 {
            wait_until("a game is recorded", || lines(&env, "broken") > before);
        }
        std::thread::sleep(Duration::from_micros(rng.below(15_000) as u64));
        running.signal(Signal::KILL);
        assert_eq!(running.finish().code, None);
    }
    assert_eq!(env.run("resume broken --json").exits(0).json(), unbroken);
    assert!(env.games_without_timings("broken") == env.games_without_timings("whole"));
    env.assert_no_process_is_left();
}

#[test]
fn the_game_of_an_incomplete_last_line_is_played_again() {
    let env = TestEnv::new();
    env.run("match random beginner --out run").exits(0);
    let games = env.games_without_timings("run");
    let text = env.read("run/games.jsonl");
    // Cutting one byte removes only the final newline, so all 12 games are still there.
    for (cut, left) in [(1, 12), (2, 11), (500, 11)] {
        env.write("run/games.jsonl", &text[..text.len() - cut]);
        assert_eq!(env.run("report run --json").exits(0).json()["games"], left);
        env.run("resume run").exits(0);
        assert!(env.games_without_timings("run") == games);
    }
}

#[test]
fn a_damaged_line_is_named_and_left_alone() {
    let env = TestEnv::new();
    env.run("match random beginner --out run").exits(0);
    let damaged = env.read("run/games.jsonl").replacen("\n{", "\n?", 1);
    env.write("run/games.jsonl", &damaged);
    env.run("resume run").exits(2).says("games.jsonl:2 is damaged").says("delete that line");
    assert_eq!(env.read("run/games.jsonl"), damaged);
}

#[test]
fn impossible_values_in_the_record_are_refused_and_huge_pictures_do_not_stop_the_report() {
    let env = TestEnv::new();
    env.write("t.toml", "players = ['pixel', 'random', 'beginner']\ngames = 2\nclock.move = '1m'");
    env.run("run t.toml --out run").exits(0);
    for (file, sound, damaged) in [
        ("run/games.jsonl", r#""own":"#, r#""own":9"#),
        ("run/run.json", r#""games": 2"#, r#""games": 100000000"#),
        ("run/run.json", r#""attempts": 6"#, r#""attempts": 4000000000"#),
        ("run/run.json", r#""size": 512"#, r#""size": 512000"#),
        ("run/run.json", r#""name": "pixel"#, r#""name": "../pixel"#),
    ] {
        let text = env.read(file);
        env.write(file, text.replace(sound, damaged));
        env.run("report run").exits(2).says(file).says("is damaged");
        env.write(file, text);
    }
    let mut vast = Vec::new();
    png::Encoder::new(&mut vast, 1 << 20, 1 << 30)
        .write_header()
        .unwrap()
        .write_chunk(png::chunk::IDAT, &[0])
        .unwrap();
    for picture in env.path("run/images").read_dir().unwrap() {
        std::fs::write(picture.unwrap().path(), &vast).unwrap();
    }
    env.run("report run").exits(0);
}

#[test]
fn ctrl_c_and_term_stop_cleanly_and_say_how_to_resume() {
    for signal in [Signal::INT, Signal::TERM] {
        let env = TestEnv::new();
        env.bot(
            "bot",
            &format!(
                "if [ -s 'my run/games.jsonl' ] && mkdir hanging; then sleep 1000; fi; {PLAY}"
            ),
        );
        let running =
            env.start("match ./bot random --games 4 --concurrency 1 --move 1h --out 'my run'");
        wait_until("the second game hangs", || env.path("hanging").exists());
        running.signal(signal);
        running.finish().exits(130).says("aireversi-tour resume 'my run'").says("1 of 4 games");
        env.assert_no_process_is_left();
        env.run("resume 'my run'").exits(0);
        assert_eq!(env.ends("my run"), ["finished"; 4]);
    }
}

#[test]
fn a_shutdown_that_reaches_the_player_first_is_not_its_loss() {
    let env = TestEnv::new();
    // The runner (`$PPID`) is paused while SIGTERM goes to the player (`$$`) and then to the
    // runner, so it notices both at once. `setsid` keeps the shell that sends the signals from
    // being killed with the player's process group.
    let signals = "kill -STOP $PPID; kill $$; kill $PPID; kill -CONT $PPID";
    env.bot("bot", &format!(r#"setsid sh -c "{signals}" >/dev/null 2>&1 & read -r next"#));
    env.run("match ./bot random --concurrency 1 --move 1h --out run").exits(130);
    assert_eq!(env.read("run/games.jsonl"), "");
}

#[test]
fn a_run_stopped_by_its_time_limit_has_about_equally_many_games_in_each_pairing() {
    let env = TestEnv::new();
    env.write("t.toml", LONG.replace("400", "1000000"));
    let summary = env
        .run("run t.toml --for 1s --concurrency 1 --json --out run")
        .exits(3)
        .says("resume run")
        .json();
    let games = summary["pairings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|pairing| pairing["games"].as_u64().unwrap());
    assert!(games.clone().max().unwrap() - games.min().unwrap() <= 2, "{summary}");
}

#[test]
fn a_full_disk_is_an_error_and_loses_nothing() {
    let env = TestEnv::new();
    let cramped =
        r#"-c 'trap "" XFSZ; ulimit -f 40; exec "$0" match random beginner --games 40 --out run'"#;
    env.spawn(env.command("sh", cramped).arg(BINARY))
        .finish()
        .exits(1)
        .says("cannot write run/games.jsonl");
    assert!((1..40).contains(&lines(&env, "run")));
    env.run("resume run").exits(0);
    env.run("match random beginner --games 40 --out whole").exits(0);
    assert!(env.games_without_timings("run") == env.games_without_timings("whole"));
}

#[test]
fn results_that_cannot_be_printed_are_an_error() {
    let env = TestEnv::new();
    let full = r#"-c 'exec "$0" match random beginner --json > /dev/full'"#;
    env.spawn(env.command("sh", full).arg(BINARY))
        .finish()
        .exits(1)
        .says("cannot write to standard output");
}

#[test]
fn two_runners_cannot_share_a_folder() {
    let env = TestEnv::new();
    env.bot("bot", "touch hanging; sleep 1000");
    let line = "match ./bot random --move 1h --out run";
    let _first = env.start(line);
    wait_until("the first is playing", || env.path("hanging").exists());
    env.run(line).exits(2).says("another runner is using run");
    env.run("resume run").exits(2).says("another runner is using run");
    env.run("report run").exits(0).says("None of the 12 games");
}

#[test]
fn nothing_overwrites_an_earlier_run_or_other_files() {
    let env = TestEnv::new();
    env.run("match random beginner --out run").exits(0);
    let record = || [env.read("run/run.json"), env.read("run/games.jsonl")];
    let before = record();
    env.run("match random beginner --out run --seed 2").exits(2).says("differs in `seed`");
    env.run("match random beginner --out run --move 2s")
        .exits(2)
        .says("differs in `clock` of random");
    env.run("match random beginner --out run").exits(0).says("12 games");
    assert_eq!(record(), before);

    env.write("papers/games.jsonl", "mine");
    env.run("match random beginner --out papers").exits(2).says("not empty");
    assert_eq!(env.read("papers/games.jsonl"), "mine");

    let together: Vec<_> = (0..4).map(|_| env.start("match random beginner --games 2")).collect();
    together.into_iter().for_each(|running| _ = running.finish().exits(0));
    assert_eq!(env.path("runs").read_dir().unwrap().count(), 4);
}

#[test]
fn an_extended_run_has_the_same_games_as_one_that_was_larger_from_the_start() {
    let env = TestEnv::new();
    env.write("three.txt", "f5d6\nf5f6\nf5f4");
    for (line, size, other) in [
        ("match random beginner", "--games", "--seed 2"),
        ("match random beginner --openings three.txt", "--games", "--plies 1"),
        ("match random random --sprt 0,5", "--games", "--alpha 0.1"),
        ("match random column-4", "--games", "--max-pieces 9"),
        ("probe random pixel", "--positions", "--skip read"),
    ] {
        let run = |more: &str| env.run(&format!("{line} --json {size} {more}"));
        let record = || env.read("grown/games.jsonl") + &env.read("grown/trials.jsonl");
        run("4 --out grown").exits(0);
        let begun = record();
        let plan = env.read("grown/run.json");
        run("10 --out grown").exits(2).says("add --extend");
        run("2 --out grown --extend").exits(2).says("does not extend");
        run(&format!("10 --out grown --extend {other}")).exits(2).says("does not extend");
        assert_eq!(env.read("grown/run.json"), plan);
        run("10 --out grown --extend").exits(0);
        // `extended_from` makes the report widen its confidence intervals. Without that key, the
        // extended run must give the same report as the run that was never extended.
        let mut plan: serde_json::Value =
            serde_json::from_str(&env.read("grown/run.json")).unwrap();
        assert_eq!(plan.as_object_mut().unwrap().shift_remove("extended_from"), Some([4].into()));
        env.write("grown/run.json", plan.to_string());
        let [grown, whole] = ["grown", "whole"].map(|out| {
            let mut found = run(&format!("10 --out {out}")).exits(0).json();
            for player in found["players"].as_array_mut().into_iter().flatten() {
                ["playing", "blank"].iter().for_each(|task| player[task]["seconds"] = 0.into());
                player["seconds_per_move"].take();
            }
            found
        });
        assert_eq!(grown, whole, "{line}");
        assert!(
            record().starts_with(&begun)
                && env.games_without_timings("grown") == env.games_without_timings("whole")
        );
        ["grown", "whole"].iter().for_each(|it| std::fs::remove_dir_all(env.path(it)).unwrap());
    }
    env.run("match random beginner --shard 1/2 --out slice").exits(0);
    env.run("match random beginner --shard 1/2 --out slice --games 20 --extend")
        .exits(2)
        .says("a shard");
}

#[test]
fn a_changed_program_is_refused_on_resume_and_in_mid_run() {
    let env = TestEnv::new();
    env.bot("bot.sh", PLAY);
    env.write("players/bot.toml", "command = ['sh', '../bot.sh']");
    env.run("match bot random --move 30s --out run").exits(0);
    let original = env.read("bot.sh");
    env.write("run/games.jsonl", "");
    env.write("bot.sh", format!("{original}# better\n"));
    env.run("resume run").exits(2).says("bot.sh has changed");
    env.write("bot.sh", original);
    env.run("resume run").exits(0);

    env.bot("restless", r##"sleep 0.1; echo "# rebuilt" >> "$0"; exit 1"##);
    env.run("match ./restless random --concurrency 1 --move 30s --out second")
        .exits(1)
        .says("restless has changed");
    assert_eq!(env.ends("second"), ["crash"]);
}

#[test]
fn resume_refuses_a_python_bot_if_a_module_that_it_imports_has_changed() {
    if has("python3") {
        let env = TestEnv::new();
        let bot = std::fs::read_to_string(repository("players/examples/python/bot.py")).unwrap();
        env.write("bot.py", bot.replace("import sys", "import sys\nfrom brain import plans"));
        env.write("brain/plans.py", "from . import weights");
        env.write("brain/weights.py", "CORNER = 9");
        env.run("match bot.py random --games 2 --move 30s --out run").exits(0);
        env.write("run/games.jsonl", "");
        env.write("brain/weights.py", "CORNER = 8");
        env.run("resume run").exits(2).says("weights.py has changed");
    }
}

#[test]
fn report_merges_folders_of_one_tournament_only() {
    let env = TestEnv::new();
    let whole = env.run("match random beginner --out a --json").exits(0).json();
    let text = env.read("a/games.jsonl");
    let games: Vec<_> = text.split_inclusive('\n').collect();
    env.write("a/games.jsonl", games[..7].concat());
    env.write("b/games.jsonl", games[4..].concat());
    env.write("b/run.json", env.read("a/run.json"));
    assert_eq!(env.run("report a b --json").exits(0).json(), whole);
    env.run("match random beginner --out c --seed 2").exits(0);
    env.run("report a c").exits(2).says("different tournaments");
}

#[test]
fn a_run_folder_in_a_newer_format_is_refused_and_the_format_is_named() {
    let env = TestEnv::new();
    env.write("run/run.json", r#"{"format": 3}"#);
    env.run("report run").exits(2).says("has format 3").says("upgrade");
}
