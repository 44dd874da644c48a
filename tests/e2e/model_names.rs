//! Tests of models that are named directly, as `PROVIDER/MODEL`, a URL or a file, instead of by a
//! manifest (a player's settings file).

use serde_json::json;

use crate::fake::{ModelEnv, ONLY_PLAY_TASK};
use crate::test_env::*;

/// Returns a command line that asks each player for a move in one position.
fn probe_line(players: &str) -> String {
    format!("probe {players} --positions 1 {ONLY_PLAY_TASK} --json")
}

fn env() -> Option<ModelEnv> {
    ModelEnv::with(json!({ "replies": ["D3"] }))
}

#[test]
fn each_provider_takes_its_url_and_key_from_its_own_environment_variables() {
    let Some(env) = env() else { return };
    let _server = env.serve();
    for provider in ["openai", "anthropic", "google", "openrouter", "ollama", "lmstudio", "vllm"] {
        let report =
            env.run_with_providers(&probe_line(&format!("{provider}/acme/m:7b"))).exits(0).json();
        assert_eq!(report["players"][0]["name"], "m:7b");
        let request = env.lines("model.requests").pop().unwrap();
        let key = format!("Bearer secret-of-{}", provider.to_uppercase());
        assert_eq!(
            (&request["body"]["model"], &request["headers"]["authorization"]),
            (&json!("acme/m:7b"), &json!(key))
        );
    }
    env.spawn(&mut env.command("grep", "-r secret-of runs")).finish().exits(1);
}

#[test]
fn provider_names_work_in_files_too_and_models_of_the_same_name_are_told_apart() {
    let Some(env) = env() else { return };
    let _server = env.serve();
    env.write("players/mine.toml", "extends = 'anthropic/c'\noptions.thinking = 'off'");
    env.write("p.toml", "players = ['openai/m', 'google/m', 'mine']\n[player.'openai/m']\noptions.thinking = 'high'");
    let report = env.run_with_providers(&probe_line("p.toml")).exits(0).json();
    let names =
        Vec::from_iter(report["players"].as_array().unwrap().iter().map(|it| it["name"].clone()));
    assert_eq!(names, ["openai-m", "google-m", "mine"]);
    let asked = env.board_requests();
    assert!(asked.iter().any(|body| body["reasoning_effort"] == "high"));
    assert!(asked.iter().any(|body| body["thinking"]["type"] == "disabled"));
}

#[test]
fn a_providers_key_is_not_sent_to_a_manifests_own_url() {
    let Some(env) = env() else { return };
    let _server = env.serve();
    env.add_to_manifest("provider = 'openai'");
    env.run_with_providers(&probe_line("model")).exits(0);
    assert!(!env.read("model.requests").contains("secret-of"));
}

#[test]
fn an_existing_file_wins_over_a_providers_name() {
    let env = TestEnv::new();
    env.bot("openai/bot", PLAY);
    env.run("match openai/bot random --games 2 --move 30s").exits(0);
}

#[test]
fn a_url_names_its_servers_model_or_the_model_after_the_hash_sign() {
    let Some(env) = env() else { return };
    let _server = env.serve();
    for (word, name) in
        [(env.url().replace("/v1", ""), "fake"), (format!("'{}#acme/x'", env.url()), "x")]
    {
        assert_eq!(env.run(&probe_line(&word)).exits(0).json()["players"][0]["name"], name);
    }
    assert_eq!(env.board_requests().pop().unwrap()["model"], "acme/x");
}

#[test]
fn a_file_gets_the_projector_beside_it_and_a_repository_goes_to_llama_server() {
    let Some(env) = env() else { return };
    let run = |player| {
        let mut command = env.command(BINARY, &probe_line(player));
        env.spawn(command.env("LLAMA_BIN", env.path("llama-server"))).finish()
    };
    // A projector (`mmproj`) is the file that lets a llama.cpp model see pictures. The fake server
    // logs the arguments of each of its starts to a file named `lives`.
    for name in ["Eye-Q4_K_M", "Text-Q4_K_M", "mmproj-Eye-F16"] {
        env.write(&format!("models/{name}.gguf"), env.read("model.gguf"));
    }
    assert_eq!(run("models/Eye-Q4_K_M.gguf").exits(0).json()["players"][0]["name"], "Eye-Q4_K_M");
    assert_contains(&env.read("models/lives"), "models/mmproj-Eye-F16.gguf");
    run("models/Text-Q4_K_M.gguf").exits(2).says("needs its `mmproj`");
    run("models/mmproj-Eye-F16.gguf").exits(2).says("is a projector");
    assert_eq!(run("hf/acme/Eye-GGUF:Q8_0").exits(0).json()["players"][0]["name"], "Eye-GGUF:Q8_0");
    assert_contains(&env.lines("lives")[0]["args"].to_string(), r#"["-hf","acme/Eye-GGUF:Q8_0","#);
}

#[test]
fn a_wrong_name_is_refused_with_its_fix() {
    let env = TestEnv::new();
    for (word, words) in [
        ("openai/m", "export OPENAI_API_KEY="),
        ("antropic/m", "did you mean anthropic/m?"),
        ("acme/m", "PROVIDER/MODEL, with one of: openai,"),
        ("openai/", "write openai/MODEL"),
        ("hf/acme", "write USER/REPO"),
        ("hf/-x/y", "write USER/REPO"),
        ("http://me:hunter2@127.0.0.1/v1", "seems to hold a key"),
    ] {
        let mut command = env.command(BINARY, &format!("probe {word}"));
        let result = env.spawn(command.env_clear()).finish().exits(2).says(words);
        assert!(!result.stderr.contains("hunter2") && !env.path("runs").exists());
    }
}
