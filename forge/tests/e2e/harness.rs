//! Helpers for the tests of the forge (the tool in which models write programs): known good
//! programs, called references, and a fake model that gives scripted replies. A *contract* lists a
//! program's requirements, and has an automatic check for each.

use std::fs;

use serde_json::{Value, json};

use crate::test_env::*;

// `TOWER_DEFENSE_CONTRACT` and `PLAYER_CONTRACT` are the names of bundled contracts.
pub const TOWER_DEFENSE_CONTRACT: &str = "tower-defense";
pub const PLAYER_CONTRACT: &str = "reversi-player";
/// A model's review that finds nothing wrong.
pub const APPROVAL: &str = r#"{"findings": [], "verdict": "pass"}"#;

pub fn reference(contract: &str, file: &str) -> String {
    fs::read_to_string(repository(&format!("tests/references/{contract}/{file}"))).unwrap()
}

/// Returns the first code block in the manual that starts with `beginning`, without the line that
/// names its language.
pub fn shown_in_manual(beginning: &str) -> String {
    let manual = fs::read_to_string(repository("../docs/forge.md")).unwrap();
    let block = manual.split("```").find(|it| it.starts_with(beginning)).unwrap();
    block.split_once('\n').unwrap().1.to_owned()
}

#[track_caller]
pub fn edited(text: &str, old: &str, new: &str) -> String {
    assert_eq!(text.matches(old).count(), 1, "{old:?} must be there once");
    text.replace(old, new)
}

/// Returns a model's reply that holds a plan for writing `files`.
pub fn plan(files: &[&str]) -> Value {
    let steps =
        serde_json::Map::from_iter(files.iter().map(|&name| (name.into(), json!(["a step"]))));
    json!(json!({ "design": "a design", "files": steps }).to_string())
}

/// Returns a model's reply that holds the text of one file.
pub fn code(text: &str) -> Value {
    json!(format!("Here it is:\n```\n{text}```"))
}

/// Returns a model's reply that repairs `file` with one search-and-replace edit.
pub fn patch(file: &str, search: &str, replace: &str) -> Value {
    json!(json!({ "edits": [{ "file": file, "search": search, "replace": replace }] }).to_string())
}

/// Returns whether this machine can run and sandbox the contract's code. If it cannot, the test is
/// reported as skipped, or fails in CI.
pub fn can_check(contract: &str) -> bool {
    let env = TestEnv::new();
    let result = env.run(&format!("check . --contract {contract} --only files"));
    let is_refused = result.code == Some(2);
    assert!(!is_refused || std::env::var_os("AIREVERSI_CI").is_none(), "{}", result.stderr);
    if is_refused {
        skip(result.stderr.lines().next().unwrap_or(""));
    }
    !is_refused
}

impl TestEnv {
    /// Creates an environment with a fake llama-server. Returns `None` if Python or the sandbox is
    /// unavailable.
    pub fn for_forge() -> Option<Self> {
        let env = can_check(PLAYER_CONTRACT).then(Self::new)?;
        let fake = repository("../tests/e2e/fake_llama_server.py");
        env.script("llama-server", &format!(r#"exec python3 '{}' "$@""#, fake.display()));
        Some(env)
    }

    pub fn copy_reference(&self, contract: &str, folder: &str) {
        for entry in
            repository(&format!("tests/references/{contract}")).read_dir().unwrap().flatten()
        {
            self.write(
                &format!("{folder}/{}", entry.file_name().display()),
                fs::read(entry.path()).unwrap(),
            );
        }
    }

    /// Writes `job.toml`, the settings of a run, in which the fake llama-server plans, writes and
    /// repairs. `keys` is extra TOML for that file. `behaviour` is JSON that tells the fake server
    /// what to reply. It is saved as `model.gguf`, in place of a real model's weights.
    pub fn job(&self, contract: &str, keys: &str, behaviour: Value) {
        self.write("model.gguf", behaviour.to_string());
        let model = "[model]\nbinary = './llama-server'\nfile = 'model.gguf'";
        self.write("job.toml", format!("contract = '{contract}'\n{keys}\n{model}\n"));
    }

    /// Starts the fake as a server that the forge does not own. The file `port` gets its port.
    pub fn serve_model(&self) -> Running {
        let line = "-c 'exec ./llama-server -m model.gguf --port 0 > port'";
        let server = self.spawn(&mut self.command("sh", line));
        wait_until("the fake listens", || self.read("port").ends_with('\n'));
        server
    }

    pub fn json_lines(&self, file: &str) -> Vec<Value> {
        self.read(file).lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// Returns the events of one kind from the log of the run in the folder `run`.
    pub fn events(&self, kind: &str) -> Vec<Value> {
        self.json_lines("run/journal.jsonl").into_iter().filter(|it| it["event"] == kind).collect()
    }

    /// Returns the bodies of the requests to a model, except those that only test whether its
    /// server works. The fake server logs all other requests with the kind `board`, because it was
    /// written for tests in which a model is asked about a game board.
    pub fn questions(&self, model: &str) -> Vec<Value> {
        let all = self.json_lines(&format!("{model}.requests")).into_iter();
        all.filter(|it| it["kind"] == "board").map(|it| it["body"].clone()).collect()
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
