//! Model servers that the runner does not own.

use serde_json::json;

use crate::arena::*;
use crate::fake::{Lab, MATCH};

const KEY: &str = "sk-very-secret-0123";

fn play_with(lab: &Lab, line: &str, variables: &[(&str, &str)]) -> Ran {
    lab.spawn(lab.command(BINARY, line).envs(variables.iter().copied())).finish()
}

#[test]
fn three_429s_are_waited_out_off_the_clock() {
    let Some(lab) = Lab::with(json!({ "faults": { "2": "429", "3": "429", "4": "429" } })) else {
        return;
    };
    let _server = lab.serve();
    lab.add_to_manifest("[clock]\nmove = '1s'\nmargin = '0s'");
    lab.play("--games 2 --concurrency 1").exits(0).says("Slow down; waiting 400ms");
    lab.assert_no_harm(2);
    assert_eq!(lab.incidents("outage").len(), 3);
}

#[test]
fn a_models_own_clock_binds_it_while_its_server_is_sound() {
    let Some(lab) = Lab::with(json!({ "faults": { "2": "hang-once" } })) else { return };
    let _server = lab.serve();
    lab.add_to_manifest("[clock]\nmove = '2s'");
    lab.play("--games 2 --concurrency 1").exits(0);
    assert_eq!(lab.ends("run"), ["timeout", "finished"]);
}

#[test]
fn a_wrong_key_gives_no_move_and_its_variable_is_named() {
    let Some(lab) = Lab::with(json!({ "key": "another" })) else { return };
    let _server = lab.serve();
    lab.add_to_manifest("api_key_env = 'MY_KEY'");
    play_with(&lab, MATCH, &[]).exits(2).says("export MY_KEY=");
    let ran = play_with(&lab, MATCH, &[("MY_KEY", KEY)])
        .exits(2)
        .says("HTTP 401")
        .says("check the key in MY_KEY");
    assert!(!ran.stderr.contains(KEY) && ran.stdout.is_empty());
    assert_eq!(lab.lines("model.requests").len(), 1);
}

#[test]
fn a_key_reaches_no_file_log_or_other_player() {
    let Some(lab) = Lab::with(json!({ "key": KEY, "replies": [format!("A1, says {KEY}")] })) else {
        return;
    };
    let _server = lab.serve();
    lab.add_to_manifest("api_key_env = 'MY_KEY'");
    lab.add_model("local", json!({}));
    lab.bot("spy", &format!("env >&2; {PLAY}"));
    lab.bot("careless", &format!(r#"printf sk-very >&2; sleep 0.02; echo "${{MY_KEY#sk-very}}" >&2; echo "info {{\"reply\": \"$MY_KEY\"}}"; {PLAY}"#));
    let careless = lab.read("players/model.toml").replace(
        "builtin = 'vision'\nview = { size = 128, legal_marks = true }",
        "command = ['../careless']",
    );
    lab.write("players/careless.toml", careless);
    lab.write("t.toml", "players = ['model', 'local', 'careless', './spy']\ngames = 2\nopenings = 'late.txt'\nclock.move = '30s'");
    let ran = play_with(&lab, "run t.toml --out run -v", &[("MY_KEY", KEY)]).exits(0);
    assert_contains(&lab.read("run/logs/spy.log"), "TEST_ARENA=");
    assert_contains(&lab.read("run/logs/careless.log"), &"*".repeat(KEY.len()));
    assert!(!ran.stderr.contains(KEY));
    lab.spawn(&mut lab.command("grep", &format!("-r {KEY} run lives local.requests")))
        .finish()
        .exits(1);
}

#[test]
fn a_key_in_a_manifest_is_refused_without_being_shown() {
    let Some(lab) = Lab::with(json!({})) else { return };
    let url = "name = 'm'\nurl = 'http://127.0.0.1:1/v1'";
    for keys in [
        format!("{url}\napi_key = '{KEY}'"),
        format!("{url}\napi_key_env = '{KEY}'"),
        format!("{url}\n[options]\napi_key = '{KEY}'"),
        format!("{url}\nextra.api_key = '{KEY}'"),
        url.replace("//", &format!("//me:{KEY}@")),
        url.replace("v1", &format!("v1?key={KEY}")),
    ] {
        lab.manifest("model", &keys);
        assert!(!lab.play("").exits(2).says("seems to hold a key").stderr.contains(KEY));
    }
}

#[test]
fn loopback_calls_ignore_proxy_variables() {
    let Some(lab) = Lab::with(json!({})) else { return };
    let proxy = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", proxy.local_addr().unwrap());
    lab.add_to_manifest("timeout = '10s'\nload_timeout = '20s'");
    let variables = [
        ("HTTP_PROXY", &*address),
        ("http_proxy", &address),
        ("ALL_PROXY", &address),
        ("NO_PROXY", ""),
        ("no_proxy", ""),
    ];
    play_with(&lab, &format!("{MATCH} --games 2"), &variables).exits(0);
    proxy.set_nonblocking(true).unwrap();
    assert!(proxy.accept().is_err());
}

#[test]
fn a_server_that_is_not_running_is_refused_at_once() {
    let Some(lab) = Lab::with(json!({})) else { return };
    drop(lab.serve());
    lab.play("").exits(2).says("start the server, or correct `url`");
}

#[test]
fn a_restart_command_mends_a_broken_server_which_then_outlives_the_run() {
    let Some(lab) = Lab::with(json!({ "faults": { "3": "crash" } })) else { return };
    let _server = lab.serve();
    lab.script(
        "restart",
        "cd ..; ./llama-server -m model.gguf --port $(cat port) & echo $! > revived",
    );
    lab.add_to_manifest("restart = ['../restart']");
    let ran = lab.play("--games 2");
    let revived = lab.read("revived").trim().parse().unwrap();
    let outlived = lab.processes().contains(&revived);
    send_signal(revived, rustix::process::Signal::KILL);
    ran.exits(0).says("restarted 1 time");
    lab.assert_no_harm(2);
    assert!(outlived);
}

#[test]
fn while_one_server_is_down_the_others_play_and_its_own_games_follow() {
    let Some(lab) = Lab::with(json!({ "faults": { "3": "crash" } })) else { return };
    let _server = lab.serve();
    let running = lab.start("probe model random --positions 4 --skip read,blank,text --out run");
    let trials_of =
        |name| lab.lines("run/trials.jsonl").iter().filter(|it| it["player"] == name).count();
    wait_until("the other has had its turn", || trials_of("random") == 4);
    assert_eq!((trials_of("model"), lab.incidents("postponed").len()), (1, 1));
    let again = "-c 'exec ./llama-server -m model.gguf --port $(cat port)'";
    let _revived = lab.spawn(&mut lab.command("sh", again));
    running.finish().exits(0).says("the server of model is back").says("The server of model lost ");
    assert_eq!((trials_of("model"), lab.incidents("back").len()), (4, 1));
}
