//! Stop anywhere, lose nothing.

use std::time::Duration;

use aireversi_games::Rng;
use rustix::process::Signal;

use crate::arena::*;

const LONG: &str =
    "players = ['random', 'beginner', 'intermediate']\ngames = 400\nclock.nodes = 2000";

fn lines(arena: &Arena, run: &str) -> usize {
    arena.read(&format!("{run}/games.jsonl")).matches('\n').count()
}

#[test]
fn kill_9_at_twenty_moments_gives_the_games_of_an_unbroken_run() {
    let arena = Arena::new();
    arena.write("t.toml", LONG);
    let unbroken = arena.run("run t.toml --out whole --json").exits(0).json();
    let mut rng = Rng::new(1, "kills");
    for kill in 0..20 {
        let before = lines(&arena, "broken");
        let running =
            arena.start(if kill == 0 { "run t.toml --out broken" } else { "resume broken" });
        // Every fourth kill falls in the start-up.
        if kill % 4 != 3 {
            wait_until("a game is recorded", || lines(&arena, "broken") > before);
        }
        std::thread::sleep(Duration::from_micros(rng.below(15_000) as u64));
        running.signal(Signal::KILL);
        assert_eq!(running.finish().code, None);
    }
    assert_eq!(arena.run("resume broken --json").exits(0).json(), unbroken);
    assert!(arena.timeless_games("broken") == arena.timeless_games("whole"));
    arena.assert_no_process_is_left();
}

#[test]
fn a_torn_last_line_is_played_again() {
    let arena = Arena::new();
    arena.run("match random beginner --out run").exits(0);
    let (games, text) = (arena.timeless_games("run"), arena.read("run/games.jsonl"));
    for (cut, left) in [(1, 12), (2, 11), (500, 11)] {
        arena.write("run/games.jsonl", &text[..text.len() - cut]);
        assert_eq!(arena.run("report run --json").exits(0).json()["games"], left);
        arena.run("resume run").exits(0);
        assert!(arena.timeless_games("run") == games);
    }
}

#[test]
fn a_damaged_line_is_named_and_left_alone() {
    let arena = Arena::new();
    arena.run("match random beginner --out run").exits(0);
    let damaged = arena.read("run/games.jsonl").replacen("\n{", "\n?", 1);
    arena.write("run/games.jsonl", &damaged);
    arena.run("resume run").exits(2).says("games.jsonl:2 is damaged").says("delete that line");
    assert_eq!(arena.read("run/games.jsonl"), damaged);
}

#[test]
fn what_no_runner_could_have_written_is_refused_or_left_out() {
    let arena = Arena::new();
    arena
        .write("t.toml", "players = ['pixel', 'random', 'beginner']\ngames = 2\nclock.move = '1m'");
    arena.run("run t.toml --out run").exits(0);
    for (file, sound, damaged) in [
        ("run/games.jsonl", r#""own":"#, r#""own":9"#),
        ("run/run.json", r#""games": 2"#, r#""games": 100000000"#),
        ("run/run.json", r#""attempts": 6"#, r#""attempts": 4000000000"#),
        ("run/run.json", r#""size": 512"#, r#""size": 512000"#),
        ("run/run.json", r#""name": "pixel"#, r#""name": "../pixel"#),
    ] {
        let text = arena.read(file);
        arena.write(file, text.replace(sound, damaged));
        arena.run("report run").exits(2).says(file).says("is damaged");
        arena.write(file, text);
    }
    let mut vast = Vec::new();
    png::Encoder::new(&mut vast, 1 << 20, 1 << 30)
        .write_header()
        .unwrap()
        .write_chunk(png::chunk::IDAT, &[0])
        .unwrap();
    for picture in arena.path("run/images").read_dir().unwrap() {
        std::fs::write(picture.unwrap().path(), &vast).unwrap();
    }
    arena.run("report run").exits(0);
}

#[test]
fn ctrl_c_and_term_stop_cleanly_and_say_how_to_resume() {
    for signal in [Signal::INT, Signal::TERM] {
        let arena = Arena::new();
        arena.bot(
            "bot",
            &format!(
                "if [ -s 'my run/games.jsonl' ] && mkdir hanging; then sleep 1000; fi; {PLAY}"
            ),
        );
        let running =
            arena.start("match ./bot random --games 4 --concurrency 1 --move 1h --out 'my run'");
        wait_until("the second game hangs", || arena.path("hanging").exists());
        running.signal(signal);
        running.finish().exits(130).says("aireversi-tour resume 'my run'").says("1 of 4 games");
        arena.assert_no_process_is_left();
        arena.run("resume 'my run'").exits(0);
        assert_eq!(arena.ends("my run"), ["finished"; 4]);
    }
}

#[test]
fn a_shutdown_that_reaches_the_player_first_is_not_its_loss() {
    let arena = Arena::new();
    // The runner is paused, so that both signals have arrived when it next looks. The sender has
    // a session of its own, or it would end with the player's group.
    let signals = "kill -STOP $PPID; kill $$; kill $PPID; kill -CONT $PPID";
    arena.bot("bot", &format!(r#"setsid sh -c "{signals}" >/dev/null 2>&1 & read -r next"#));
    arena.run("match ./bot random --concurrency 1 --move 1h --out run").exits(130);
    assert_eq!(arena.read("run/games.jsonl"), "");
}

#[test]
fn a_time_limit_leaves_a_balanced_run_to_resume() {
    let arena = Arena::new();
    arena.write("t.toml", LONG.replace("400", "1000000"));
    let summary = arena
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
    let arena = Arena::new();
    let cramped =
        r#"-c 'trap "" XFSZ; ulimit -f 40; exec "$0" match random beginner --games 40 --out run'"#;
    arena
        .spawn(arena.command("sh", cramped).arg(BINARY))
        .finish()
        .exits(1)
        .says("cannot write run/games.jsonl");
    assert!((1..40).contains(&lines(&arena, "run")));
    arena.run("resume run").exits(0);
    arena.run("match random beginner --games 40 --out whole").exits(0);
    assert!(arena.timeless_games("run") == arena.timeless_games("whole"));
}

#[test]
fn results_that_cannot_be_printed_are_an_error() {
    let arena = Arena::new();
    let full = r#"-c 'exec "$0" match random beginner --json > /dev/full'"#;
    arena
        .spawn(arena.command("sh", full).arg(BINARY))
        .finish()
        .exits(1)
        .says("cannot write to standard output");
}

#[test]
fn two_runners_cannot_share_a_folder() {
    let arena = Arena::new();
    arena.bot("bot", "touch hanging; sleep 1000");
    let line = "match ./bot random --move 1h --out run";
    let _first = arena.start(line);
    wait_until("the first is playing", || arena.path("hanging").exists());
    arena.run(line).exits(2).says("another runner is using run");
    arena.run("resume run").exits(2).says("another runner is using run");
    arena.run("report run").exits(0).says("None of the 12 games");
}

#[test]
fn nothing_overwrites_an_earlier_run_or_other_files() {
    let arena = Arena::new();
    arena.run("match random beginner --out run").exits(0);
    let record = || [arena.read("run/run.json"), arena.read("run/games.jsonl")];
    let before = record();
    arena.run("match random beginner --out run --seed 2").exits(2).says("differs in `seed`");
    arena
        .run("match random beginner --out run --move 2s")
        .exits(2)
        .says("differs in `clock` of random");
    arena.run("match random beginner --out run").exits(0).says("12 games");
    assert_eq!(record(), before);

    arena.write("papers/games.jsonl", "mine");
    arena.run("match random beginner --out papers").exits(2).says("not empty");
    assert_eq!(arena.read("papers/games.jsonl"), "mine");

    let together: Vec<_> = (0..4).map(|_| arena.start("match random beginner --games 2")).collect();
    together.into_iter().for_each(|running| _ = running.finish().exits(0));
    assert_eq!(arena.path("runs").read_dir().unwrap().count(), 4);
}

#[test]
fn an_extended_run_is_the_run_that_was_larger_from_the_start() {
    let arena = Arena::new();
    arena.write("three.txt", "f5d6\nf5f6\nf5f4");
    for (line, size, other) in [
        ("match random beginner", "--games", "--seed 2"),
        ("match random beginner --openings three.txt", "--games", "--plies 1"),
        ("match random random --sprt 0,5", "--games", "--alpha 0.1"),
        ("match random column-4", "--games", "--max-pieces 9"),
        ("probe random pixel", "--positions", "--skip read"),
    ] {
        let run = |more: &str| arena.run(&format!("{line} --json {size} {more}"));
        let record = || arena.read("grown/games.jsonl") + &arena.read("grown/trials.jsonl");
        run("4 --out grown").exits(0);
        let (begun, plan) = (record(), arena.read("grown/run.json"));
        run("10 --out grown").exits(2).says("add --extend");
        run("2 --out grown --extend").exits(2).says("does not extend");
        run(&format!("10 --out grown --extend {other}")).exits(2).says("does not extend");
        assert_eq!(arena.read("grown/run.json"), plan);
        let [grown, whole] = ["grown --extend", "whole"].map(|out| {
            let mut found = run(&format!("10 --out {out}")).exits(0).json();
            for player in found["players"].as_array_mut().into_iter().flatten() {
                ["playing", "blank"].iter().for_each(|task| player[task]["seconds"] = 0.into());
            }
            found
        });
        assert_eq!(grown, whole, "{line}");
        assert!(
            record().starts_with(&begun)
                && arena.timeless_games("grown") == arena.timeless_games("whole")
        );
        ["grown", "whole"].iter().for_each(|it| std::fs::remove_dir_all(arena.path(it)).unwrap());
    }
    arena.run("match random beginner --shard 1/2 --out slice").exits(0);
    arena
        .run("match random beginner --shard 1/2 --out slice --games 20 --extend")
        .exits(2)
        .says("a shard");
}

#[test]
fn a_changed_program_is_refused_on_resume_and_in_mid_run() {
    let arena = Arena::new();
    arena.bot("bot.sh", PLAY);
    arena.write("players/bot.toml", "command = ['sh', '../bot.sh']");
    arena.run("match bot random --move 30s --out run").exits(0);
    let original = arena.read("bot.sh");
    arena.write("run/games.jsonl", "");
    arena.write("bot.sh", format!("{original}# better\n"));
    arena.run("resume run").exits(2).says("bot.sh has changed");
    arena.write("bot.sh", original);
    arena.run("resume run").exits(0);

    arena.bot("restless", r##"sleep 0.1; echo "# rebuilt" >> "$0"; exit 1"##);
    arena
        .run("match ./restless random --concurrency 1 --move 30s --out second")
        .exits(1)
        .says("restless has changed");
    assert_eq!(arena.ends("second"), ["crash"]);
}

#[test]
fn the_modules_that_a_python_bot_imports_are_part_of_it() {
    if has("python3") {
        let arena = Arena::new();
        let bot = std::fs::read_to_string(repository("players/examples/python/bot.py")).unwrap();
        arena.write("bot.py", bot.replace("import sys", "import sys\nfrom brain import plans"));
        arena.write("brain/plans.py", "from . import weights");
        arena.write("brain/weights.py", "CORNER = 9");
        arena.run("match bot.py random --games 2 --move 30s --out run").exits(0);
        arena.write("run/games.jsonl", "");
        arena.write("brain/weights.py", "CORNER = 8");
        arena.run("resume run").exits(2).says("weights.py has changed");
    }
}

#[test]
fn report_merges_folders_of_one_tournament_only() {
    let arena = Arena::new();
    let whole = arena.run("match random beginner --out a --json").exits(0).json();
    let text = arena.read("a/games.jsonl");
    let games: Vec<_> = text.split_inclusive('\n').collect();
    arena.write("a/games.jsonl", games[..7].concat());
    arena.write("b/games.jsonl", games[4..].concat());
    arena.write("b/run.json", arena.read("a/run.json"));
    assert_eq!(arena.run("report a b --json").exits(0).json(), whole);
    arena.run("match random beginner --out c --seed 2").exits(0);
    arena.run("report a c").exits(2).says("different tournaments");
}

#[test]
fn a_later_format_is_refused_by_name() {
    let arena = Arena::new();
    arena.write("run/run.json", r#"{"format": 2}"#);
    arena.run("report run").exits(2).says("has format 2").says("upgrade");
}
