//! Tests `tiny-vlm`, the small vision model that is bundled with the runner, in a real
//! llama-server.

use rustix::process::Signal;
use serde_json::Value;

use crate::test_env::*;

/// Returns the path of the model's projector (the file that lets it see pictures), which the runner
/// unpacks into its cache.
fn projector(env: &TestEnv) -> std::path::PathBuf {
    let mut folders = env.path("home/.cache/aireversi-tour").read_dir().unwrap();
    folders.next().unwrap().unwrap().path().join("mmproj-tiny-vlm.gguf")
}

fn server_process(env: &TestEnv) -> Option<u32> {
    let name = |id| std::fs::read_to_string(format!("/proc/{id}/comm")).unwrap_or_default();
    env.processes().into_iter().find(|&id| name(id).trim() == "llama-server")
}

fn model_turns(game: &Value) -> impl Iterator<Item = &Value> {
    game["turns"].as_array().unwrap().iter().filter(|turn| turn["attempts"].is_array())
}

#[test]
fn it_wins_real_games_in_which_its_server_is_killed() {
    if !has("llama-server") {
        return;
    }
    let env = TestEnv::new();
    let running = env.start("match tiny-vlm beginner --games 2 --out run");
    wait_until("the model has made a few moves", || {
        env.read("run/requests.jsonl").matches(r#""purpose":"question""#).count() >= 5
    });
    send_signal(server_process(&env).unwrap(), Signal::KILL);
    running.finish().exits(0);

    assert_contains(&env.read("run/incidents.jsonl"), "restart");
    assert_eq!(env.ends("run"), ["finished", "finished"]);
    for game in env.games("run") {
        assert_eq!(game["winner"], "tiny-vlm");
        assert!(model_turns(&game).count() > 5);
        assert!(model_turns(&game).all(|turn| turn["by"] == "player"));
    }
    env.assert_no_process_is_left();
}

#[test]
fn a_probe_finds_that_it_plays_and_reads_every_style_of_picture_and_guesses_without_one() {
    if !has("llama-server") {
        return;
    }
    let env = TestEnv::new();
    env.write(
        "probe.toml",
        "players = ['tiny-vlm']\npositions = 12\nskip = ['text']\n[vary]\n\
        coordinates = ['edges', 'none']\nlegal_marks = [true]\nprompt = ['ja']\nreading = ['grid']",
    );
    let found = env.run("probe probe.toml --json").exits(0).json();
    let players = found["players"].as_array().unwrap();
    assert_eq!(players.len(), 6);
    for player in players {
        let choice = &player["playing"]["choice"];
        assert!(choice["lost"]["mean"].as_f64() < choice["chance"].as_f64().map(|it| it / 3.0));
        assert_eq!(player["playing"]["own"]["rate"], 1.0, "{player}");
        assert!(player["reading"]["exact"]["rate"].as_f64() > Some(0.9), "{player}");
        assert!(player["blank"]["first_legal"]["rate"].as_f64() < Some(0.7), "{player}");
    }
}

#[test]
fn its_files_are_unpacked_again_when_they_are_damaged_or_a_run_is_resumed_without_them() {
    if !has("llama-server") {
        return;
    }
    let env = TestEnv::new();
    env.run("probe tiny-vlm --positions 2 --skip text,blank --for 0s --out run");
    let original = std::fs::read(projector(&env)).unwrap();
    std::fs::write(projector(&env), &original[..1000]).unwrap();
    env.run("doctor tiny-vlm").exits(0).says("is a legal move");
    assert!(std::fs::read(projector(&env)).unwrap() == original);

    std::fs::remove_dir_all(env.path("home/.cache")).unwrap();
    let mut resume = env.command(BINARY, "resume run");
    env.spawn(resume.env("XDG_CACHE_HOME", env.path("other cache"))).finish().exits(0);
    assert_eq!(env.read("run/trials.jsonl").lines().count(), 4);
}

#[test]
fn the_example_tournament_runs() {
    if !has("llama-server") {
        return;
    }
    let env = TestEnv::new();
    env.run("init").exits(0);
    let example = env.read("tournaments/vision.toml");
    env.write("tournaments/vision.toml", example.replace("games = 12", "games = 2"));
    env.run("run tournaments/vision.toml").exits(0).says("tiny-vlm: finds legal moves");
}

#[test]
fn without_llama_server_the_error_says_how_to_get_it() {
    let env = TestEnv::new();
    let mut play = env.command(BINARY, "play tiny-vlm");
    let result = env.spawn(play.env("PATH", "").env_remove("LLAMA_BIN")).finish();
    result.exits(2).says("conda install -c conda-forge llama.cpp");
    assert!(!env.path("home/.cache").exists());
}
