//! Tests of model servers that the runner reaches by a URL and does not start itself. An outage is
//! a request that was lost through the server's fault. `late.txt` holds a long opening that keeps
//! games short.

use rustix::process::Signal;
use serde_json::json;

use crate::fake::{MATCH, ModelEnv, ONLY_PLAY_TASK};
use crate::test_env::*;

const KEY: &str = "sk-very-secret-0123";

/// Runs a command line with extra environment variables.
fn play_with(env: &ModelEnv, line: &str, variables: &[(&str, &str)]) -> RunResult {
    env.spawn(env.command(BINARY, line).envs(variables.iter().copied())).finish()
}

#[test]
fn waiting_after_http_429_uses_none_of_the_models_time() {
    let Some(env) = ModelEnv::with(json!({ "faults": { "2": "429", "3": "429", "4": "429" } }))
    else {
        return;
    };
    let _server = env.serve();
    env.add_to_manifest("[clock]\nmove = '1s'\nmargin = '0s'");
    env.play("--games 2 --concurrency 1").exits(0).says("Slow down; waiting 400ms");
    env.assert_games_unaffected(2);
    assert_eq!(env.incidents("outage").len(), 3);
}

#[test]
fn a_model_loses_on_time_if_its_server_is_healthy() {
    let Some(env) = ModelEnv::with(json!({ "faults": { "2": "hang-once" } })) else { return };
    let _server = env.serve();
    env.add_to_manifest("[clock]\nmove = '2s'");
    env.play("--games 2 --concurrency 1").exits(0);
    assert_eq!(env.ends("run"), ["timeout", "finished"]);
}

#[test]
fn a_wrong_key_gives_no_move_and_its_variable_is_named() {
    let Some(env) = ModelEnv::with(json!({ "key": "another" })) else { return };
    let _server = env.serve();
    env.add_to_manifest("api_key_env = 'MY_KEY'");
    play_with(&env, MATCH, &[]).exits(2).says("export MY_KEY=");
    let result = play_with(&env, MATCH, &[("MY_KEY", KEY)])
        .exits(2)
        .says("HTTP 401")
        .says("check the key in MY_KEY");
    assert!(!result.stderr.contains(KEY) && result.stdout.is_empty());
    assert_eq!(env.lines("model.requests").len(), 1);
}

#[test]
fn a_key_reaches_no_file_log_or_other_player() {
    let Some(env) = ModelEnv::with(json!({ "key": KEY, "replies": [format!("A1, says {KEY}")] }))
    else {
        return;
    };
    let _server = env.serve();
    env.add_to_manifest("api_key_env = 'MY_KEY'");
    env.add_model("local", json!({}));
    env.bot("spy", &format!("env >&2; {PLAY}"));
    env.bot("careless", &format!(r#"printf sk-very >&2; sleep 0.02; echo "${{MY_KEY#sk-very}}" >&2; echo "info {{\"reply\": \"$MY_KEY\"}}"; {PLAY}"#));
    let careless = env.read("players/model.toml").replace(
        "builtin = 'vision'\nview = { size = 128, legal_marks = true }",
        "command = ['../careless']",
    );
    env.write("players/careless.toml", careless);
    env.write("t.toml", "players = ['model', 'local', 'careless', './spy']\ngames = 2\nopenings = 'late.txt'\nclock.move = '30s'");
    let result = play_with(&env, "run t.toml --out run -v", &[("MY_KEY", KEY)]).exits(0);
    assert_contains(&env.read("run/logs/spy.log"), "TEST_ENV=");
    assert_contains(&env.read("run/logs/careless.log"), &"*".repeat(KEY.len()));
    assert!(!result.stderr.contains(KEY));
    env.spawn(&mut env.command("grep", &format!("-r {KEY} run lives local.requests")))
        .finish()
        .exits(1);
}

#[test]
fn a_key_in_a_manifest_is_refused_without_being_shown() {
    let Some(env) = ModelEnv::with(json!({})) else { return };
    let url = "name = 'm'\nurl = 'http://127.0.0.1:1/v1'";
    for keys in [
        format!("{url}\napi_key = '{KEY}'"),
        format!("{url}\napi_key_env = '{KEY}'"),
        format!("{url}\n[options]\napi_key = '{KEY}'"),
        format!("{url}\nextra.api_key = '{KEY}'"),
        url.replace("//", &format!("//me:{KEY}@")),
        url.replace("v1", &format!("v1?key={KEY}")),
    ] {
        env.manifest("model", &keys);
        assert!(!env.play("").exits(2).says("seems to hold a key").stderr.contains(KEY));
    }
}

#[test]
fn loopback_calls_ignore_proxy_variables() {
    let Some(env) = ModelEnv::with(json!({})) else { return };
    let proxy = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", proxy.local_addr().unwrap());
    env.add_to_manifest("timeout = '10s'\nload_timeout = '20s'");
    let variables = [
        ("HTTP_PROXY", &*address),
        ("http_proxy", &address),
        ("ALL_PROXY", &address),
        ("NO_PROXY", ""),
        ("no_proxy", ""),
    ];
    play_with(&env, &format!("{MATCH} --games 2"), &variables).exits(0);
    proxy.set_nonblocking(true).unwrap();
    assert!(proxy.accept().is_err());
}

#[test]
fn a_server_that_is_not_running_is_refused_at_once() {
    let Some(env) = ModelEnv::with(json!({})) else { return };
    drop(env.serve());
    env.play("").exits(2).says("start the server, or correct `url`");
}

#[test]
fn resume_waits_for_a_server_that_is_down() {
    let Some(env) = ModelEnv::with(json!({})) else { return };
    let server = env.serve();
    env.play("--games 2").exits(0);
    drop(server);
    env.write("run/games.jsonl", "");
    let running = env.start("resume run");
    wait_until("it has met the outage", || running.output().contains("outage of model"));
    let again = "-c 'exec ./llama-server -m model.gguf --port $(cat port)'";
    let _revived = env.spawn(&mut env.command("sh", again));
    running.finish().exits(0);
    assert_eq!(env.ends("run"), ["finished"; 2]);
}

#[test]
fn an_environment_variable_in_a_url_is_recorded_by_name_and_not_by_value() {
    let Some(env) = ModelEnv::with(json!({})) else { return };
    let _server = env.serve();
    env.write("players/model.toml", env.read("players/model.toml").replace("/v1", "/$GATE"));
    play_with(&env, MATCH, &[]).exits(2).says("export GATE=");
    play_with(&env, &format!("{MATCH} --games 2"), &[("GATE", "v1")]).exits(0);
    assert_contains(&env.read("run/run.json"), "/$GATE");
}

#[test]
fn a_restart_command_mends_a_broken_server_which_then_outlives_the_run() {
    let Some(env) = ModelEnv::with(json!({ "faults": { "3": "crash" } })) else { return };
    let _server = env.serve();
    env.script(
        "restart",
        "cd ..; ./llama-server -m model.gguf --port $(cat port) & echo $! > revived",
    );
    env.add_to_manifest("restart = ['../restart']");
    let result = env.play("--games 2");
    let revived = env.read("revived").trim().parse().unwrap();
    let outlived = env.processes().contains(&revived);
    send_signal(revived, rustix::process::Signal::KILL);
    result.exits(0).says("restarted 1 time");
    env.assert_games_unaffected(2);
    assert!(outlived);
}

#[test]
fn a_resumed_run_waits_for_a_server_that_has_gone_blind_since() {
    let Some(env) = ModelEnv::with(json!({})) else { return };
    let server = env.serve();
    env.probe(1, "").exits(0);
    let serve_again = |server: Running, behaviour| {
        server.signal(Signal::TERM);
        server.finish();
        env.write("model.gguf", behaviour);
        env.spawn(
            &mut env.command("sh", "-c 'exec ./llama-server -m model.gguf --port $(cat port)'"),
        )
    };
    // This server starts blind: it still answers with moves, but does not look at pictures. The
    // runner notices this by asking for the colour of a test picture.
    let server = serve_again(server, r#"{"from_birth": "guess"}"#);
    let running =
        env.start(&format!("probe model --positions 2 {ONLY_PLAY_TASK} --out run --extend"));
    wait_until("it finds the server blind", || {
        env.read("model.requests").matches("colour is").count() > 3
    });
    let _server = serve_again(server, "{}");
    running.finish().exits(0).says("the image probe was answered with");
    assert_eq!(Vec::from_iter(env.attempts().iter().map(|it| &it["verdict"])), ["legal"; 2]);
}

#[test]
fn while_one_server_is_down_the_others_play_and_its_own_games_follow() {
    let Some(env) = ModelEnv::with(json!({ "faults": { "3": "crash" } })) else { return };
    let _server = env.serve();
    let running = env.start("probe model random --positions 4 --skip read,blank,text --out run");
    // Counts the positions that a player has finished.
    let trials_of =
        |name| env.lines("run/trials.jsonl").iter().filter(|it| it["player"] == name).count();
    wait_until("the other has had its turn", || trials_of("random") == 4);
    assert_eq!((trials_of("model"), env.incidents("postponed").len()), (1, 1));
    let again = "-c 'exec ./llama-server -m model.gguf --port $(cat port)'";
    let _revived = env.spawn(&mut env.command("sh", again));
    running.finish().exits(0).says("the server of model is back").says("The server of model lost ");
    assert_eq!((trials_of("model"), env.incidents("back").len()), (4, 1));
}
