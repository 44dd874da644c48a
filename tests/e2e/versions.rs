//! Tests that a run never mixes two versions of a player: it refuses to go on if the player's
//! program or data files have changed. A file that the player itself writes may change. A manifest
//! is a player's settings file. The tests empty `games.jsonl` so that `resume` has games to play.

use crate::test_env::*;

const MATCH: &str = "match bot random --move 30s --concurrency 1 --out run";

#[test]
fn a_changed_file_is_refused_however_the_manifest_leads_to_it() {
    for (keys, changed) in [
        ("command = ['./engine', 'weights.json']", "weights.json"),
        ("command = ['./engine', '--weights=nets/a.bin']", "nets/a.bin"),
        ("command = ['./engine', 'nets']", "nets/a.bin"),
        ("command = ['./engine', 'nets']", "nets/newer.bin"),
        ("command = ['./engine']\noptions.weights = 'weights.json'", "weights.json"),
        ("command = ['./engine']\nenv.WEIGHTS = 'weights.json'", "weights.json"),
        ("command = ['./wrapper']", "engine"),
        ("command = ['sh', '-c', 'exec ./wrapper']", "weights.json"),
    ] {
        let env = TestEnv::new();
        env.bot("players/engine", PLAY);
        env.script("players/wrapper", r#"exec "$(dirname "$0")/engine" weights.json"#);
        env.write("players/weights.json", "[1]");
        env.write("players/nets/a.bin", "1");
        env.write("players/bot.toml", keys);
        env.run(&format!("{MATCH} --games 2")).exits(0);
        let file = format!("players/{changed}");
        env.write(&file, env.read(&file) + "# retrained\n");
        env.run(&format!("{MATCH} --games 4 --extend")).exits(2).says("has changed");
        env.write("run/games.jsonl", "");
        env.run("resume run").exits(2).says("has changed");
    }
}

#[test]
fn a_file_that_the_player_writes_blocks_nothing() {
    // This shell condition holds only from the player's third `newgame` on.
    let only_later = r#"[ "$(grep -c newgame "$0.heard")" -gt 2 ] &&"#;
    for writes in [
        r#"echo "$first" >> "$1""#,
        r#"echo "$$ $first" > "$1""#,
        &format!(r#"{only_later} echo "$first" >> "$1""#),
    ] {
        for exists_already in [true, false] {
            let env = TestEnv::new();
            env.bot_with_warmup("players/engine", &format!("{writes}; {PLAY}"));
            env.write("players/bot.toml", "command = ['./engine', 'moves.txt']");
            if exists_already {
                env.write("players/moves.txt", "from another run\n");
            }
            env.run(&format!("{MATCH} --games 2")).exits(0);
            env.run("match bot random --move 30s --games 2").exits(0);
            env.run(&format!("{MATCH} --games 4 --extend")).exits(0);
            env.write("run/games.jsonl", "");
            env.run("resume run").exits(0);
        }
    }
}

#[test]
fn a_bot_may_save_what_it_learns_and_a_file_that_its_comment_names_may_change() {
    let env = TestEnv::new();
    let bot = r#"# Ideas are in "notes.txt".
import json, os, sys
seen = json.load(open("table.json")) if os.path.exists("table.json") else {}
for line in sys.stdin:
    word, *rest = line.split()
    if word == "hello": print("hello", flush=True)
    if word == "newgame": print("ready", flush=True)
    if word == "board": seen[rest[0]] = 1
    if word == "legal": first = rest[0]
    if word == "go": print("move", first, flush=True)
    if word == "gameover": json.dump(seen, open("table.json", "w"))
"#;
    env.write("learner.py", bot);
    env.write("notes.txt", "one");
    let line = "match learner.py random --move 30s --concurrency 1";
    env.run(&format!("{line} --games 2 --out first")).exits(0);
    // In this run, the warm-up teaches the bot nothing new, so it saves the same bytes.
    env.run(&format!("{line} --games 4 --seed 2 --out second")).exits(0);
    env.write("notes.txt", "two");
    env.run(&format!("{line} --games 6 --seed 2 --out second --extend")).exits(0);
}

#[test]
fn a_file_that_is_overwritten_during_the_run_stops_it_unless_it_is_listed_in_writes() {
    let env = TestEnv::new();
    let replace = r#"if [ -s ../run/games.jsonl ]; then echo $$ > "$1"; fi"#;
    env.bot("players/engine", &format!("{replace}; {PLAY}"));
    env.write("players/net.bin", "first");
    env.write("players/bot.toml", "command = ['./engine', 'net.bin']");
    env.run(MATCH).exits(1).says("net.bin has changed").says("`writes`");
    assert_eq!(env.games("run").len(), 1);
    env.write("players/bot.toml", "command = ['./engine', 'net.bin']\nwrites = ['net.bin']");
    env.run(MATCH).exits(0);
}

#[test]
fn a_file_that_the_player_opens_by_itself_must_not_change() {
    for (reads, changed) in [
        ("name=eval; cat data/$name.dat", "players/data/eval.dat"),
        (r#"name=ne; cat "${0%/*}/${name}t""#, "bin/net"),
        ("name=link; cat ${name}ed", "elsewhere/target"),
    ] {
        let env = TestEnv::new();
        // The player also reads and writes a file of its own.
        let own = "own=tally; echo 1 >> $own.txt; cat $own.txt >&2";
        env.bot_with_warmup("bin/engine", &format!("{{ {reads}; }} >&2; {own}; {PLAY}"));
        for file in ["players/data/eval.dat", "bin/net", "elsewhere/target", "players/notes.txt"] {
            env.write(file, "first");
        }
        std::os::unix::fs::symlink("../elsewhere/target", env.path("players/linked")).unwrap();
        env.write("players/bot.toml", "command = ['../bin/engine']");
        env.run(&format!("{MATCH} --games 2")).exits(0).says("must not change");
        env.write("players/notes.txt", "second");
        env.run(&format!("{MATCH} --games 4 --extend")).exits(0);
        env.write(changed, "second");
        env.write("run/games.jsonl", "");
        env.run("resume run").exits(2).says("has changed");
        env.write(changed, "first");
        env.run("resume run").exits(0);
    }
}

#[test]
fn a_python_module_with_a_computed_name_must_not_change() {
    if has("python3") {
        let env = TestEnv::new();
        let load = "import importlib; importlib.import_module('level' + str(3))";
        env.write("load.py", load);
        env.write("level3.py", "");
        env.bot("engine", PLAY);
        env.script("bot", "python3 load.py; exec ./engine");
        env.run("match ./bot random --move 30s --games 2 --out run").exits(0);
        env.write("level3.py", "depth = 4");
        env.write("run/games.jsonl", "");
        env.run("resume run").exits(2).says("level3.py has changed");
    }
}

#[test]
fn a_file_that_the_player_reads_is_no_output_even_if_it_only_grows_or_is_called_log() {
    // The player reads the file from the start, and appends to it after the first game. That stops
    // the run, unless the file's name says that it is a cache.
    for (file, exit_code) in [("lines.txt", 1), ("games.log", 1), ("cache.txt", 0)] {
        let env = TestEnv::new();
        let append = r#"if [ -s ../run/games.jsonl ]; then echo $$ >> "$1"; fi"#;
        env.bot_with_warmup("players/engine", &format!(r#"cat "$1" >&2; {append}; {PLAY}"#));
        env.write(&format!("players/{file}"), "first");
        env.write("players/bot.toml", format!("command = ['./engine', '{file}']"));
        env.run(&format!("{MATCH} --games 2")).exits(exit_code);
        assert_eq!(env.games("run").len(), 2 - exit_code as usize);
    }
}

#[test]
fn a_file_that_is_listed_in_writes_stays_unchecked_after_a_resume() {
    let env = TestEnv::new();
    let learn = r#"[ "$seed" = 0 ] || echo $$ > $name.bin"#;
    env.bot_with_warmup("engine", &format!("name=learned; cat $name.bin >&2; {learn}; {PLAY}"));
    env.write("players/learned.bin", "first");
    env.write("players/bot.toml", "command = ['../engine']\nwrites = ['learned.bin']");
    env.run(&format!("{MATCH} --games 2")).exits(0);
    env.write("run/games.jsonl", "");
    env.run("resume run").exits(0);
}

#[test]
fn every_file_of_a_large_folder_is_checked() {
    let env = TestEnv::new();
    env.bot("players/engine", PLAY);
    (1000..3100).for_each(|number| env.write(&format!("players/tables/{number}"), "first"));
    env.write("players/bot.toml", "command = ['./engine', 'tables']");
    env.run(&format!("{MATCH} --games 2")).exits(0);
    env.write("players/tables/3099", "second");
    env.write("run/games.jsonl", "");
    env.run("resume run").exits(2).says("3099 has changed");
}
