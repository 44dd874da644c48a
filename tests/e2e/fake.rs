//! A test environment with a fake llama-server. `fake_llama_server.py` documents the fake's
//! options.

use std::ops::Deref;

use serde_json::Value;

use crate::test_env::*;

/// The moves of a complete game. Tests use long prefixes of it as openings to keep their games
/// short.
pub const WHOLE_GAME: &str = "c4c3f5d6c6f6f7g5e6d3e3f3d2c5g6f4e2f2h5d7d8d1e1f1g4h4h3h6h7g3\
    b5c1h2a6a4b6b4a5a3a2b3c2b2a1b1g2b7a8c7e7b8a7f8c8e8g7h1g1h8g8";

pub struct ModelEnv(TestEnv);

impl Deref for ModelEnv {
    type Target = TestEnv;

    fn deref(&self) -> &TestEnv {
        &self.0
    }
}

impl ModelEnv {
    /// Creates an environment with one player, `model`, whose server the runner starts and stops.
    /// `behaviour` configures the fake. The file `late.txt` gets an opening of 50 moves. Returns
    /// `None` if Python is not installed.
    pub fn with(behaviour: Value) -> Option<Self> {
        let env = Self(has("python3").then(TestEnv::new)?);
        let fake = repository("tests/e2e/fake_llama_server.py");
        env.script("llama-server", &format!(r#"exec python3 '{}' "$@""#, fake.display()));
        env.write("mmproj.gguf", "");
        env.write("late.txt", &WHOLE_GAME[..2 * 50]);
        env.add_model("model", behaviour);
        Some(env)
    }

    /// Adds a player whose fake server the runner starts. Its settings file ends with the `[model]`
    /// table, so any keys that are appended go into that table.
    pub fn add_model(&self, name: &str, behaviour: Value) {
        self.write(&format!("{name}.gguf"), behaviour.to_string());
        self.manifest(
            name,
            &format!(
                "binary = '../llama-server'\nfile = '../{name}.gguf'\nmmproj = '../mmproj.gguf'"
            ),
        );
    }

    /// Writes the manifest (the settings file) of a vision player, with `model_keys` in its
    /// `[model]` table.
    pub fn manifest(&self, name: &str, model_keys: &str) {
        let keys = "builtin = 'vision'\nview = { size = 128, legal_marks = true }";
        self.write(&format!("players/{name}.toml"), format!("{keys}\n[model]\n{model_keys}\n"));
    }

    pub fn add_to_manifest(&self, keys: &str) {
        self.write("players/model.toml", self.read("players/model.toml") + keys + "\n");
    }

    /// Starts the fake as a server that the runner does not own, and points `model` at it.
    pub fn serve(&self) -> Running {
        let server = self.spawn(
            &mut self.command("sh", "-c 'exec ./llama-server -m model.gguf --port 0 > port'"),
        );
        wait_until("the fake listens", || self.read("port").ends_with('\n'));
        self.manifest(
            "model",
            &format!("url = 'http://127.0.0.1:{}/v1'\nname = 'fake'", self.read("port").trim()),
        );
        server
    }

    /// Returns the address of the fake that `serve` started.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/v1", self.read("port").trim())
    }

    /// Runs a command in which the environment variables of every model provider point to the fake
    /// that `serve` started.
    pub fn run_with_providers(&self, line: &str) -> RunResult {
        let mut command = self.command(BINARY, line);
        for provider in
            ["OPENAI", "ANTHROPIC", "GOOGLE", "OPENROUTER", "OLLAMA", "LMSTUDIO", "VLLM"]
        {
            command.env(format!("{provider}_BASE_URL"), self.url());
            command.env(format!("{provider}_API_KEY"), format!("secret-of-{provider}"));
        }
        self.spawn(&mut command).finish()
    }

    /// Runs `probe`, which asks `model` for a move in each of `positions` fixed positions.
    pub fn probe(&self, positions: usize, more: &str) -> RunResult {
        self.run(&format!("probe model --positions {positions} {ONLY_PLAY_TASK} --out run {more}"))
    }

    /// Returns every answer that was given when a probe asked for a move, in the saved order.
    pub fn attempts(&self) -> Vec<Value> {
        let trials = self.lines("run/trials.jsonl");
        trials.iter().filter_map(|trial| trial["attempts"].as_array()).flatten().cloned().collect()
    }

    /// Runs `MATCH` with the options `more`.
    pub fn play(&self, more: &str) -> RunResult {
        self.run(&format!("{MATCH} {more}"))
    }

    /// Returns the values in a JSON Lines file.
    pub fn lines(&self, file: &str) -> Vec<Value> {
        self.read(file)
            .split_inclusive('\n')
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect()
    }

    /// Returns the bodies of the requests that showed a board. The first is the warm-up request.
    pub fn board_requests(&self) -> Vec<Value> {
        let requests =
            self.lines("model.requests").into_iter().filter(|request| request["kind"] == "board");
        requests.map(|request| request["body"].clone()).collect()
    }

    /// Returns the run's logged server events of one kind, such as "outage" or "restart".
    pub fn incidents(&self, event: &str) -> Vec<Value> {
        self.lines("run/incidents.jsonl")
            .into_iter()
            .filter(|incident| incident["event"] == event)
            .collect()
    }

    /// Returns the turns in which the player was shown an image.
    pub fn model_turns(&self) -> Vec<Value> {
        let turns = self
            .games("run")
            .into_iter()
            .flat_map(|game| game["turns"].as_array().unwrap().clone());
        turns.filter(|turn| turn["image"].is_string()).collect()
    }

    /// Asserts that every game finished normally and that the model made each move at its first
    /// attempt.
    #[track_caller]
    pub fn assert_games_unaffected(&self, games: usize) {
        assert_eq!(self.ends("run"), vec!["finished"; games]);
        let turns = self.model_turns();
        assert!(turns.len() >= 3 * games);
        for turn in turns {
            assert!(
                turn["by"] == "player" && turn["attempts"].as_array().unwrap().len() == 1,
                "{turn}"
            );
        }
    }
}

pub const MATCH: &str = "match model random --openings late.txt --out run";
/// Makes `probe` skip every task but `play`, which asks for a move in the normal picture.
pub const ONLY_PLAY_TASK: &str = "--skip read,blank,text";
