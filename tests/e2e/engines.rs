//! Tests of external engines that speak the GTP or NBoard protocol. The fake engines are shell
//! scripts that imitate the quirks of real ones.

use crate::test_env::*;

/// An opening after which Black must pass.
const BEFORE_A_PASS: &str = "d3c3b3b2f5a3a1c1";

/// A shell condition for the fake GTP engine, which holds only at its first move after the warm-up.
const AT_FIRST_MOVE: &str = "[ $(grep -c genmove heard) = 2 ]";

/// Returns shell code that sets `$best` to the bundled engine's move after the moves in `$moves`.
fn choose_move() -> String {
    format!(
        r#"best=$('{BINARY}' analyse --transcript "$moves" --depth 1 --json | sed 's/[^[]*..\"move\":\"\(..\).*/\1/')"#
    )
}

/// Creates the fake GTP engine `engine`. It runs the shell code `on_genmove` after choosing its
/// move `$best`, and logs the commands that it receives to `heard`.
pub fn gtp_engine(env: &TestEnv, on_genmove: &str) {
    let choose_move = choose_move();
    env.script(
        "engine",
        &format!(
            r#"while read -r command first second; do
                echo "$command $first $second" >> heard
                case "$command $first $second" in
                    "clear_board "*) moves=; printf '= \n\n' ;;
                    "play black "[a-h][1-8] | "play white "[a-h][1-8]) moves=$moves$second; printf '=\r\n\r\n' ;;
                    "genmove black " | "genmove white ") {choose_move}; {on_genmove}; moves=$moves$best; printf '= %s\n\n' "$best" | tr a-h A-H ;;
                    "boardsize 8 " | "set_level "*) printf '=\n\n' ;;
                    "quit "*) exit ;;
                    *) printf '? unknown command\n\n' ;;
                esac
            done
            while :; do echo 'error'; done"#
        ),
    );
}

#[test]
fn a_gtp_engine_is_sent_no_pass_and_plays_on() {
    let env = TestEnv::new();
    gtp_engine(&env, ":");
    env.write("pass.txt", BEFORE_A_PASS);
    env.run(
        "match ./engine random --protocol gtp --games 2 --openings pass.txt --move 30s --out run",
    )
    .exits(0);
    assert_eq!(env.ends("run"), ["finished"; 2]);
    assert_eq!(env.games("run")[0]["turns"][8]["by"], "pass");
    env.assert_no_process_is_left();
}

#[test]
fn a_gtp_engines_board_is_set_again_after_a_fallback() {
    let env = TestEnv::new();
    // The engine's first move is illegal, so the runner plays a fallback (a random legal move).
    gtp_engine(&env, &format!("{AT_FIRST_MOVE} && best=d4"));
    env.write("t.toml", "players = ['mine', 'random']\ngames = 2\nclock.move = '30s'\n[player.mine]\ncommand = ['./engine']\nprotocol = 'gtp'\non_failure = 'random'\noptions.set_level = 3");
    env.run("run t.toml --concurrency 1 --out run").exits(0);
    let fallbacks = env.read("run/games.jsonl").matches("\"fallback\"").count();
    assert_eq!((env.ends("run"), fallbacks), (vec!["finished".to_owned(); 2], 1));
    assert_contains(&env.read("heard"), "set_level 3");
}

#[test]
fn an_engine_is_not_held_to_a_default_clock_that_it_may_not_know() {
    let env = TestEnv::new();
    gtp_engine(&env, &format!("{AT_FIRST_MOVE} && sleep 1.5"));
    env.run("match ./engine random --protocol gtp --games 2 --concurrency 1 --out gtp").exits(0);
    assert_eq!(env.ends("gtp"), ["finished"; 2]);
    env.run("match ./engine random --protocol nboard --for 0s --out nboard").exits(3);
    for run in ["gtp", "nboard"] {
        let run: serde_json::Value =
            serde_json::from_str(&env.read(&format!("{run}/run.json"))).unwrap();
        let clock = &run["tournament"]["players"][0]["clock"];
        assert!(clock["move"].is_null() && clock["deadline"].is_string(), "{clock}");
    }
}

#[test]
fn a_limit_that_cannot_be_sent_to_a_gtp_engine_is_refused() {
    let env = TestEnv::new();
    gtp_engine(&env, ":");
    env.run("match ./engine random --protocol gtp --nodes 100")
        .exits(2)
        .says("has no way to send a node limit");
    env.run("match ./engine random --protocol gtp --time 900ms")
        .exits(2)
        .says("less than a second");
    env.run("match ./engine random --protocol gtp --time 1m")
        .exits(2)
        .says("refused `time_settings 60 0 0`");
}

#[test]
fn an_engine_that_exits_at_its_start_is_refused_with_its_error_message() {
    let env = TestEnv::new();
    env.script("engine", "echo 'cannot open eval.dat' >&2");
    for protocol in ["gtp", "nboard"] {
        env.run(&format!("match ./engine random --protocol {protocol}"))
            .exits(2)
            .says("cannot open eval.dat");
    }
}

#[test]
fn an_nboard_engine_is_sent_the_pass_and_plays_on() {
    let env = TestEnv::new();
    let choose_move = choose_move();
    let body = format!(
        r#"printf 'Banner\n\n=========\n'
        while read -r command rest; do
            echo "$command $rest" >> heard
            case $command in
                ping) echo "pong $rest" ;;
                set) moves=$(echo "$rest" | grep -o '[BW]\[[A-H][1-8]\]' | cut -c3-4 | tr -d '\n') ;;
                go) {choose_move}; printf 'status\n=== '; printf '%s/-1.50/0.00\n' "$best" ;;
                quit) exit ;;
            esac
        done"#
    );
    env.script("engine", &body);
    env.write("pass.txt", BEFORE_A_PASS);
    env.run("match ./engine random --protocol nboard --games 2 --concurrency 1 --openings pass.txt --move 30s --out run").exits(0);
    assert_eq!(env.ends("run"), ["finished"; 2]);
    assert_contains(&env.read("heard"), "W[C1]B[PA];)\ngo");
    assert_eq!(env.games("run")[1]["turns"][9]["info"]["score"], -1.5);
    env.run("check ./engine --protocol nboard --move 30s").exits(0).says("ready to play");
}

#[test]
fn the_real_gtp_rhino_plays_whole_games_with_passes() {
    // Debian puts it outside the usual PATH.
    let program = Some("/usr/games/gtp-rhino")
        .filter(|path| std::path::Path::new(path).exists())
        .unwrap_or("gtp-rhino");
    if has(program) {
        let env = TestEnv::new();
        env.write(
            "players/rhino.toml",
            format!(
                "command = ['{program}', '-l', '1', '-b', '0']\nprotocol = 'gtp'\nclock.game = '5m'"
            ),
        );
        env.write("book.txt", format!("{BEFORE_A_PASS}\nf5d6\nf5f6"));
        env.run("check rhino").exits(0);
        env.run("match rhino strongest --games 6 --openings book.txt --nodes 20000 --out run")
            .exits(0);
        assert_eq!(env.ends("run"), ["finished"; 6]);
    }
}
