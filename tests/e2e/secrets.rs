//! Tests that no API key reaches a run folder, a report or the terminal.

use crate::test_env::*;

const KEY: &str = "Zq8x31LmPw77TgHb02aK";

#[track_caller]
fn assert_key_is_nowhere(env: &TestEnv) {
    env.spawn(&mut env.command("grep", &format!("-rq {KEY} ."))).finish().exits(1);
}

#[test]
fn the_value_of_a_secret_variable_is_masked_in_all_that_a_player_says() {
    let env = TestEnv::new();
    let leak = r#"echo "info {\"url\": \"$GEMINI_API_KEY\"}"; echo "$GEMINI_API_KEY"; echo "bad key $GEMINI_API_KEY" >&2"#;
    env.bot("bot", &format!(r#"{leak}; if [ "$first" = c4 ]; then exit 1; fi; {PLAY}"#));
    env.bot("crash", &format!("{leak}; exit 1"));
    for line in [
        "match ./bot ./crash --move 30s --out run -v",
        "check ./crash",
        "export run --format csv --out csv",
    ] {
        env.spawn(env.command(BINARY, line).env("GEMINI_API_KEY", KEY)).finish();
    }
    assert_contains(&env.read("run/report.html"), &format!("bad key {}", "*".repeat(KEY.len())));
    assert_key_is_nowhere(&env);
}

#[test]
fn a_key_in_any_setting_is_refused_and_no_error_shows_it() {
    let model = "builtin = 'vision'\n[model]\nname = 'm'\nurl = 'http://127.0.0.1:1";
    let is_refused = "seems to hold a key";
    // In these player files, `KEY` stands for the secret, and `@` for the literal word "KEY".
    for (manifest, error) in [
        ("command = ['true', '--api-key', 'KEY']".to_owned(), is_refused),
        ("command = ['env', 'OPENAI_API_@=KEY', 'true']".to_owned(), is_refused),
        ("command = ['true']\noptions.openai_key = 'KEY'".to_owned(), is_refused),
        ("command = ['true']\nenv.MY_TOKEN = 'KEY'".to_owned(), is_refused),
        (format!("{model}/KEY/v1'"), is_refused),
        (format!("{model}/v1?subscription-key=KEY'"), is_refused),
        (
            format!("{model}'\nextra = {{ user = {{ auth = [{{ api_key = 'KEY' }}] }} }}"),
            is_refused,
        ),
        (format!("{model}'\nrestart = ['true', '-H', 'Authorization: Bearer KEY']"), is_refused),
        ("command = 'true --api-key KEY'".to_owned(), is_refused),
        ("command = ['true', '--api-key', '$MY_@']".to_owned(), "only if [env] sets it"),
        ("command = ['true']\noptions.api_key = '$MY_@'".to_owned(), "is not replaced"),
        (format!("{model}'\napi_key_env = 'KEY'"), is_refused),
        ("command = ['true']\napikey = 'KEY'".to_owned(), "unknown key"),
        ("command = ['true', '--api-key', 'KEY'".to_owned(), "bot.toml:1"),
        (format!("{model}'\napi_key = KEY"), "bot.toml:5"),
    ] {
        let env = TestEnv::new();
        env.write("players/bot.toml", manifest.replace("KEY", KEY).replace('@', "KEY"));
        let result = env.run("match bot random").exits(2).says(error);
        assert!(!result.stderr.contains(KEY), "{}", result.stderr);
    }
}

#[test]
fn a_variable_under_env_reaches_the_player_and_is_recorded_by_name() {
    let env = TestEnv::new();
    let check = r#"[ "$1 $LEVEL" = "--token=$BOT_TOKEN 3" ] && [ "$BOT_TOKEN" = "$MINE" ]"#;
    env.bot("bot", &format!(r#"echo "$BOT_TOKEN" >&2; {check} && {PLAY} || exit 1"#));
    let manifest =
        "command = ['../bot', '--token=$BOT_TOKEN']\n[env]\nBOT_TOKEN = '$MINE'\nLEVEL = 3";
    env.write("players/bot.toml", manifest);
    let line = "match bot random --games 2 --move 30s --out run";
    env.run(line).exits(2).says("export MINE=");
    env.spawn(env.command(BINARY, line).env("MINE", KEY)).finish().exits(0);
    assert_eq!(env.ends("run"), ["finished"; 2]);
    assert_contains(&env.read("run/run.json"), "$MINE");
    assert_key_is_nowhere(&env);
}

#[test]
fn a_key_that_a_player_reads_from_a_file_is_masked() {
    for (file, contents) in
        [(".env", format!("export MY_TOKEN='{KEY}'")), ("key.txt", format!("sk-{KEY}"))]
    {
        let env = TestEnv::new();
        env.write(file, contents);
        env.bot("bot", &format!("cat {file} >&2; exit 1"));
        env.run("match ./bot random --games 2 --move 30s").exits(0).says("********");
        std::fs::remove_file(env.path(file)).unwrap();
        assert_key_is_nowhere(&env);
    }
}
