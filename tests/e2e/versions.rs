//! Tests that a run never mixes two versions of a player: it refuses to go on if the player's
//! program or data files have changed. A file that the player itself writes may change. A manifest
//! is a player's settings file.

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
            env.bot("players/engine", &format!("{writes}; {PLAY}"));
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
