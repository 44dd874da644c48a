//! Tests `tiny-vlm`, the small vision model that is bundled with the runner, in a real
//! llama-server.

use rustix::process::Signal;
use serde_json::Value;

use crate::test_env::*;

/// Returns the path of the model's projector (the file that lets it see pictures), which the runner
/// unpacks into its cache.
fn projector(env: &TestEnv) -> std::path::PathBuf {
    let cache = if cfg!(target_os = "macos") { "home/Library/Caches" } else { "home/.cache" };
    let mut folders = env.path(cache).join("aireversi-tour").read_dir().unwrap();
    folders.next().unwrap().unwrap().path().join("mmproj-tiny-vlm.gguf")
}

pub fn server_process(env: &TestEnv) -> Option<u32> {
    env.named_processes().into_iter().find(|(_, name)| name == "llama-server").map(|(id, _)| id)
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
fn it_plays_and_reads_with_every_style_of_picture_and_every_bundled_prompt() {
    if !has("llama-server") {
        return;
    }
    let env = TestEnv::new();
    env.write(
        "probe.toml",
        "players = ['tiny-vlm']\npositions = 4\nskip = ['text', 'blank']\n[vary]\n\
        coordinates = ['edges', 'none']\nlegal_marks = [true]\nprompt = ['ja']\nreading = ['grid']",
    );
    let found = env.run("probe probe.toml --json").exits(0).json();
    let players = found["players"].as_array().unwrap();
    assert_eq!(players.len(), 6);
    for player in players {
        assert_eq!(player["playing"]["first_legal"]["rate"], 1.0, "{player}");
        assert_eq!(player["reading"]["exact"]["rate"], 1.0, "{player}");
    }
}

#[test]
fn with_a_blank_picture_it_guesses_and_avoids_the_squares_that_were_rejected() {
    if !has("llama-server") {
        return;
    }
    let env = TestEnv::new();
    env.write("players/cold.toml", "extends = 'tiny-vlm'\noptions.temperatures = [0]");
    let found = env.run("probe cold --positions 6 --skip read,text --json").exits(0).json();
    let blank = &found["players"][0]["blank"];
    assert!(blank["answers"].as_u64() > Some(12), "{blank}");
    let mut rejections = blank["rejections"].as_array().unwrap().iter();
    assert!(rejections.all(|it| it["reason"] != "repeated" || it["answers"] == 0), "{blank}");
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
    // The games start 8 moves before their end, which keeps the test short.
    env.write("tournaments/late.txt", &crate::fake::WHOLE_GAME[..2 * 52]);
    let shorter = example.replace("games = 12", "games = 2\nopenings = 'late.txt'");
    env.write("tournaments/vision.toml", shorter);
    env.run("run tournaments/vision.toml").exits(0).says("12 games.").says("tiny-vlm");
}

#[test]
fn without_llama_server_the_error_says_how_to_get_it() {
    let env = TestEnv::new();
    let mut play = env.command(BINARY, "play tiny-vlm");
    let result = env.spawn(play.env("PATH", "").env_remove("LLAMA_BIN")).finish();
    result.exits(2).says("conda install -c conda-forge llama.cpp");
    assert!(!env.path("home/.cache").exists());
}
