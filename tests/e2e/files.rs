//! Tests of the files that users write (tournaments, players and openings): how they are found, and
//! how a mistake in one is reported.

use crate::test_env::*;

const TWO_PLAYERS: &str = "players = ['random', 'beginner']\n";

/// Asserts that a tournament file with this text is refused, with all `parts` in the message.
#[track_caller]
fn refused(env: &TestEnv, tournament: &str, parts: &[&str]) {
    env.write("t.toml", tournament);
    let result = env.run("run t.toml --out run").exits(2);
    parts.iter().for_each(|part| assert_contains(&result.stderr, part));
    assert!(result.stdout.is_empty() && !env.path("run").exists());
}

#[test]
fn a_mistake_gives_file_line_cause_and_fix() {
    let env = TestEnv::new();
    for (more, parts) in [
        ("gmaes = 4", &["t.toml:2:1", "unknown key `gmaes`", "did you mean `games`?"][..]),
        ("Seed = 4", &["did you mean `seed`?"]),
        ("games = 7", &["t.toml:2:9", "must be even", "use 8"]),
        ("games = -2", &["a whole number"]),
        ("games = 2_000_000_000", &["from 2 to 100000000"]),
        ("format = 'round robin'", &["did you mean `round-robin`?"]),
        ("format = 'gauntlet'", &["t.toml:2:10", "needs challengers"]),
        (
            "format = 'gauntlet'\nchallengers = ['radnom']",
            &["t.toml:3:16", "did you mean `random`?"],
        ),
        ("game = 'othello'", &["no game `othello`", "reversi"]),
        ("openings = “start”", &["curly quote"]),
        ("[clock]\ngames = 4", &["above the first [table]"]),
        ("[clock]\ntime = '5s'", &["use `game`"]),
        ("[players.beginner]", &["without the s"]),
        ("[player.beginner]\nlevel = 3", &["go under `options`"]),
        ("```", &["remove the lines of backticks"]),
        ("openings = 'balance'", &["cannot read", r#""balanced""#]),
        ("[clock]\nmove = 100", &["t.toml:3:8", r#"such as "100ms""#]),
        ("[clock]\nmove = '0s'", &["at least 1ms"]),
        ("[clock]\nincrement = '1s'", &["needs a time for the game"]),
        ("[player.begginer]\nclock.nodes = 5", &["t.toml:2:9", "did you mean `beginner`?"]),
        ("[player.random]\ncommand = 'python3 bot.py'", &["expected a list"]),
        ("[player.random]\ncommand = ['sh bot.sh']", &["each argument as a separate string"]),
        (
            "[player.random]\nbuiltin = 'random'\nextends = 'beginner'",
            &["t.toml:4:11", "only one of"],
        ),
        ("[player.random]\noptions.x = \"a\\nquit\"", &["must fit on one line"]),
        ("[player.beginner]\noptions.level = 9", &["beginner cannot play", "level must be 1 to 5"]),
        (
            "[player.random]\nextends = 'a'\n[player.a]\nextends = 'b'\n[player.b]\nextends = 'a'",
            &["`a` extends itself"],
        ),
    ] {
        refused(&env, &format!("{TWO_PLAYERS}{more}"), parts);
    }
    refused(&env, "", &["missing key `players`"]);
    refused(&env, "players = ['random']", &["2 to 128 players"]);
    refused(&env, "players = ['random', 'random']", &["t.toml:1:22", "listed twice"]);
    refused(&env, &"#".repeat(2 << 20), &["limit of 1 MiB"]);
}

#[test]
fn all_mistakes_are_reported_together() {
    let env = TestEnv::new();
    env.write("players/mine.toml", "builtin = 'random'\nattemps = 2");
    env.write("book.txt", "f5d6\n".repeat(500) + "f5a1\n");
    let parts = [
        "t.toml:1:12",
        "did you mean `champion`?",
        "players/mine.toml:2:1",
        "must be even",
        "book.txt:501:1",
        "a1, is illegal",
    ];
    refused(&env, "players = ['champoin', 'mine']\ngames = 3\nopenings = 'book.txt'", &parts);
}

#[test]
fn a_wrong_engine_path_is_refused_before_the_first_game() {
    let env = TestEnv::new();
    let with = |keys| format!("players = ['random', 'mine']\n[player.mine]\n{keys}");
    refused(&env, &with("command = ['./engin']"), &["t.toml:3:11", "there is no program"]);
    refused(&env, &with("library = 'libbot.so'"), &["build the library first"]);
    refused(&env, &with("command = ['sh', 'missing.sh']"), &["mine cannot play", "missing.sh"]);
    env.write("plain", "text");
    refused(&env, &with("command = ['./plain']"), &["not executable", "chmod +x"]);
    refused(&env, &with("library = 'plain'"), &["cannot load"]);
    env.run("match ./engin random").exits(2).says("there is no file");
    assert!(!env.path("runs").exists());
}

#[test]
fn a_programs_path_is_not_split_at_a_space() {
    let env = TestEnv::new();
    env.script("my", "touch wrong");
    env.bot("my engines/黒 bot", PLAY);
    env.write("players/spaced.toml", "command = ['../my engines/黒 bot']");
    env.run("match spaced './my engines/黒 bot' --games 2 --move 30s --out run")
        .exits(0)
        .says("黒 bot");
    assert_eq!(env.ends("run"), ["finished"; 2]);
    assert!(!env.path("wrong").exists());
}

#[test]
fn line_endings_stray_spaces_a_bom_and_utf16_do_not_change_the_games() {
    let utf16 = |text: &str| {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()
    };
    type Encoder<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let encoders: [Encoder; 5] = [
        &|text| text.into(),
        &|text| text.replace('\n', "\r\n").into(),
        &|text| format!("\u{feff}{text}").into(),
        &|text| text.replace('\n', " \t\n\n").into(),
        &|text| utf16(&text.replace('\n', "\r\n")),
    ];
    let runs = encoders.map(|encode| {
        let env = TestEnv::new();
        env.write(
            "t.toml",
            encode("players = ['random', '名人']\ngames = 6\nopenings = '~/book.txt'\n"),
        );
        env.write("players/名人.toml", encode("extends = 'beginner'\n"));
        env.write("home/book.txt", encode("# three\nf5d6\nF5 F6 # diagonal\nf5f4\n"));
        env.run("run t.toml --out run").exits(0);
        env.games_without_timings("run")
    });
    assert!(runs[0].len() == 6 && runs.iter().all(|run| *run == runs[0]));
}

#[test]
fn an_unsupported_encoding_is_refused_with_the_line_number() {
    let env = TestEnv::new();
    env.write("t.toml", [TWO_PLAYERS.as_bytes(), b"# \x96\xbc\x90\x6c\n"].concat());
    env.run("run t.toml").exits(2).says("t.toml:2:3").says("save the file as UTF-8");
}

#[test]
fn the_nearest_players_folder_wins_and_paths_are_relative_to_their_file() {
    let env = TestEnv::new();
    env.write("cup/rounds/t.toml", "players = ['mine', 'random']\ngames = 2\nclock.move = '30s'");
    for home in ["", "cup/", "cup/rounds/"] {
        env.bot(&format!("{home}players/bot"), &format!("touch played-here; {PLAY}"));
        env.write(&format!("{home}players/mine.toml"), "command = ['./bot']");
        env.run("run cup/rounds/t.toml").exits(0);
        assert!(env.path(&format!("{home}players/played-here")).exists(), "{home}");
    }
}

#[test]
fn the_players_command_lists_the_users_own_bundled_and_broken_players() {
    let env = TestEnv::new();
    env.write("players/champion.toml", "description = 'Mine'\noptions.level = 5");
    env.write("players/broken.toml", "library = 'gone.so'");
    let listed = env.run("players --json").exits(0).json();
    let named = |name: &str| {
        listed["players"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|player| player["name"] == name)
            .collect::<Vec<_>>()
    };
    assert!(
        matches!(*named("champion"), [mine] if mine["description"] == "Mine" && mine["problem"].is_null())
    );
    assert_eq!(named("human")[0]["source"], "bundled");
    assert_contains(named("broken")[0]["problem"].as_str().unwrap(), "gone.so");
}

#[test]
fn code_marked_untrusted_is_refused_if_it_cannot_run_in_the_sandbox() {
    let env = TestEnv::new();
    env.bot("made/bot", PLAY);
    ["made/UNTRUSTED", "made/libbot.so"].iter().for_each(|file| env.write(file, ""));
    let with_model =
        "command = ['made/bot']\nmodel = { url = 'http://127.0.0.1:1/v1', name = 'm' }";
    for program in ["library = 'made/libbot.so'", with_model] {
        refused(
            &env,
            &format!("players = ['it', 'random']\n[player.it]\n{program}"),
            &["it is not trusted"],
        );
    }
    assert!(!env.path("made/bot.started").exists());
}

#[test]
fn what_is_past_a_limit_is_refused_with_that_limit() {
    let env = TestEnv::new();
    let two = "players = ['random', 'beginner']";
    let crowd = Vec::from_iter((0..50_000).map(|it| format!("p{it}")));
    std::fs::File::create(env.path("vast.txt")).unwrap().set_len(1 << 40).unwrap();
    let chain =
        String::from_iter((0..40).map(|it| format!("player.p{it}.extends = 'p{}'\n", it + 1)));
    for (text, limit) in [
        (format!("players = {crowd:?}"), "2 to 128 players"),
        (format!("{two}\n#{}", " ".repeat(1 << 20)), "limit of 1 MiB"),
        (format!("{two}\nopenings = 'vast.txt'"), "limit of 64 MiB"),
        (format!("{two}\nopenings = '/dev/zero'"), "limit of 64 MiB"),
        (format!("{two}\ngames = 100000002"), "to 100000000"),
        (
            "players = ['random', 'beginner', 'advanced']\ngames = 50000000".to_owned(),
            "the limit is 100000000",
        ),
        ("game = 'tetris'\nplayers = ['random']\nmax_pieces = 100001".to_owned(), "to 100000"),
        (format!("{two}\nplayer.random.attempts = 101"), "from 1 to 100"),
        (
            "players = ['pixel', 'random']\nplayer.pixel.view.size = 2049".to_owned(),
            "to 2048 pixels",
        ),
        (
            format!("players = ['random', '{0}']\nplayer.{0}.extends = 'random'", "n".repeat(201)),
            "200 bytes",
        ),
        (format!("players = ['random', 'p0']\n{chain}"), "more than 32 players"),
    ] {
        env.write("t.toml", text);
        assert!(env.run("run t.toml").exits(2).says(limit).stderr.len() < 5000, "{limit}");
    }
    env.run("probe random --positions 10001").exits(2).says("from 1 to 10000");
    assert!(!env.path("runs").exists());
}
