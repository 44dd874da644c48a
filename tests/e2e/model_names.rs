//! Models that are named without a manifest.

use serde_json::json;

use crate::arena::*;
use crate::fake::{Lab, PLAY_ONLY};

fn probe_line(players: &str) -> String {
    format!("probe {players} --positions 1 {PLAY_ONLY} --json")
}

fn lab() -> Option<Lab> {
    Lab::with(json!({ "replies": ["D3"] }))
}

#[test]
fn each_provider_is_reached_by_its_own_variables() {
    let Some(lab) = lab() else { return };
    let _server = lab.serve();
    for provider in ["openai", "anthropic", "google", "openrouter", "ollama", "lmstudio", "vllm"] {
        let report =
            lab.run_with_providers(&probe_line(&format!("{provider}/acme/m:7b"))).exits(0).json();
        assert_eq!(report["players"][0]["name"], "m:7b");
        let request = lab.lines("model.requests").pop().unwrap();
        let key = format!("Bearer secret-of-{}", provider.to_uppercase());
        assert_eq!(
            (&request["body"]["model"], &request["headers"]["authorization"]),
            (&json!("acme/m:7b"), &json!(key))
        );
    }
    lab.spawn(&mut lab.command("grep", "-r secret-of runs")).finish().exits(1);
}

#[test]
fn a_provider_serves_in_files_too_and_twins_are_told_apart() {
    let Some(lab) = lab() else { return };
    let _server = lab.serve();
    lab.write("players/mine.toml", "extends = 'anthropic/c'\noptions.thinking = 'off'");
    lab.write("p.toml", "players = ['openai/m', 'google/m', 'mine']\n[player.'openai/m']\noptions.thinking = 'high'");
    let report = lab.run_with_providers(&probe_line("p.toml")).exits(0).json();
    let names =
        Vec::from_iter(report["players"].as_array().unwrap().iter().map(|it| it["name"].clone()));
    assert_eq!(names, ["openai-m", "google-m", "mine"]);
    let asked = lab.board_requests();
    assert!(asked.iter().any(|body| body["reasoning_effort"] == "high"));
    assert!(asked.iter().any(|body| body["thinking"]["type"] == "disabled"));
}

#[test]
fn a_providers_key_is_not_sent_to_a_manifests_own_url() {
    let Some(lab) = lab() else { return };
    let _server = lab.serve();
    lab.add_to_manifest("provider = 'openai'");
    lab.run_with_providers(&probe_line("model")).exits(0);
    assert!(!lab.read("model.requests").contains("secret-of"));
}

#[test]
fn an_existing_file_wins_over_a_providers_name() {
    let arena = Arena::new();
    arena.bot("openai/bot", PLAY);
    arena.run("match openai/bot random --games 2 --move 30s").exits(0);
}

#[test]
fn a_url_names_its_servers_model_or_the_one_after_it() {
    let Some(lab) = lab() else { return };
    let _server = lab.serve();
    for (word, name) in
        [(lab.url().replace("/v1", ""), "fake"), (format!("'{}#acme/x'", lab.url()), "x")]
    {
        assert_eq!(lab.run(&probe_line(&word)).exits(0).json()["players"][0]["name"], name);
    }
    assert_eq!(lab.board_requests().pop().unwrap()["model"], "acme/x");
}

#[test]
fn a_file_gets_the_projector_beside_it_and_a_repository_goes_to_llama_server() {
    let Some(lab) = lab() else { return };
    let run = |player| {
        let mut command = lab.command(BINARY, &probe_line(player));
        lab.spawn(command.env("LLAMA_BIN", lab.path("llama-server"))).finish()
    };
    for name in ["Eye-Q4_K_M", "Text-Q4_K_M", "mmproj-Eye-F16"] {
        lab.write(&format!("models/{name}.gguf"), lab.read("model.gguf"));
    }
    assert_eq!(run("models/Eye-Q4_K_M.gguf").exits(0).json()["players"][0]["name"], "Eye-Q4_K_M");
    assert_contains(&lab.read("models/lives"), "models/mmproj-Eye-F16.gguf");
    run("models/Text-Q4_K_M.gguf").exits(2).says("needs its `mmproj`");
    run("models/mmproj-Eye-F16.gguf").exits(2).says("is a projector");
    assert_eq!(run("hf/acme/Eye-GGUF:Q8_0").exits(0).json()["players"][0]["name"], "Eye-GGUF:Q8_0");
    assert_contains(&lab.lines("lives")[0]["args"].to_string(), r#"["-hf","acme/Eye-GGUF:Q8_0","#);
}

#[test]
fn a_wrong_name_is_told_with_its_fix() {
    let arena = Arena::new();
    for (word, words) in [
        ("openai/m", "export OPENAI_API_KEY="),
        ("antropic/m", "did you mean anthropic/m?"),
        ("acme/m", "PROVIDER/MODEL, with one of: openai,"),
        ("openai/", "write openai/MODEL"),
        ("hf/acme", "write USER/REPO"),
        ("hf/-x/y", "write USER/REPO"),
        ("http://me:hunter2@127.0.0.1/v1", "seems to hold a key"),
    ] {
        let mut command = arena.command(BINARY, &format!("probe {word}"));
        let ran = arena.spawn(command.env_clear()).finish().exits(2).says(words);
        assert!(!ran.stderr.contains("hunter2") && !arena.path("runs").exists());
    }
}
