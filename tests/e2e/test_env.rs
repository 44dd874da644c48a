//! A temporary folder in which tests run the binary, and helpers that create shell-script players.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

pub use crate::BINARY;

/// This timeout is long enough that only a hang reaches it, even on a slow machine.
const WAIT_TIMEOUT: Duration = Duration::from_secs(300);

pub struct TestEnv {
    folder: tempfile::TempDir,
    /// The number of commands started so far, which gives their output files distinct names.
    commands: AtomicU32,
}

pub struct Running {
    pub child: Child,
    outputs: [PathBuf; 2],
}

pub struct RunResult {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    pub peak_megabytes: u64,
}

impl TestEnv {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), commands: AtomicU32::new(0) }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// Returns a file's text, or an empty string if the file does not exist.
    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap_or_default()).into_owned()
    }

    pub fn script(&self, name: &str, body: &str) {
        self.write(name, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Creates a player that runs the shell code `on_go` at each `go` (a request for a move), with
    /// the first legal move in `$first`. The player appends its process id to `NAME.started`, and
    /// every line that it receives to `NAME.heard`.
    ///
    /// Before the first game, the runner asks a warm-up question, which has the seed 0. The player
    /// answers that with the first legal move, and does not run `on_go`.
    pub fn bot(&self, name: &str, on_go: &str) {
        self.bot_with_warmup(name, &format!("if [ \"$seed\" = 0 ]; then {PLAY}; else {on_go}\nfi"));
    }

    /// Creates a player like `bot`, which runs `on_go` in the warm-up too.
    pub fn bot_with_warmup(&self, name: &str, on_go: &str) {
        let body = format!(
            r#"echo $$ >> "$0.started"
            while read -r word rest; do
                echo "$word $rest" >> "$0.heard"
                case $word in
                    hello) echo hello ;;
                    newgame) seed=${{rest##* }}; echo ready ;;
                    legal) first=${{rest%% *}} ;;
                    go) {on_go} ;;
                    quit) exit ;;
                esac
            done"#
        );
        self.script(name, &body);
    }

    /// Creates a player that runs the shell code `fault` at its first `go` of the run, and plays
    /// normally afterwards.
    pub fn bot_failing_once(&self, name: &str, fault: &str) {
        self.bot(
            name,
            &format!(r#"if mkdir "$0.failed" 2>/dev/null; then {fault}; else {PLAY}; fi"#),
        );
    }

    /// Builds a command that runs in the test folder. `line` is split into arguments by shell
    /// rules.
    pub fn command(&self, program: &str, line: &str) -> Command {
        let mut command = Command::new(program);
        command.args(shlex::split(line).unwrap()).current_dir(self.folder.path());
        command
            .env("TEST_ENV", self.folder.path())
            .env("TMPDIR", self.folder.path())
            .env("HOME", self.path("home"))
            .env_remove("XDG_CACHE_HOME")
            .env("NO_COLOR", "1");
        command
    }

    pub fn spawn(&self, command: &mut Command) -> Running {
        let number = self.commands.fetch_add(1, Ordering::Relaxed);
        let outputs = ["out", "err"].map(|stream| self.path(&format!(".std{stream}-{number}")));
        let [stdout, stderr] = outputs.each_ref().map(|path| File::create(path).unwrap());
        Running {
            child: command.stdin(Stdio::piped()).stdout(stdout).stderr(stderr).spawn().unwrap(),
            outputs,
        }
    }

    pub fn start(&self, line: &str) -> Running {
        self.spawn(&mut self.command(BINARY, line))
    }

    pub fn run(&self, line: &str) -> RunResult {
        self.start(line).finish()
    }

    pub fn run_with_stdin(&self, line: &str, input: &str) -> RunResult {
        let mut running = self.start(line);
        running.child.stdin.as_mut().unwrap().write_all(input.as_bytes()).unwrap();
        running.finish()
    }

    /// Returns the games in a run's `games.jsonl`, sorted by id. An incomplete last line is
    /// ignored.
    pub fn games(&self, run: &str) -> Vec<Value> {
        let text = self.read(&format!("{run}/games.jsonl"));
        let lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        let mut games: Vec<Value> = lines.map(|line| serde_json::from_str(line).unwrap()).collect();
        games.sort_by_key(|game| game["id"].as_u64());
        games
    }

    /// Returns a run's games without their timings, which differ from run to run.
    pub fn games_without_timings(&self, run: &str) -> Vec<Value> {
        let mut games = self.games(run);
        for turn in games.iter_mut().flat_map(|game| game["turns"].as_array_mut().unwrap()) {
            turn.as_object_mut().unwrap().shift_remove("ms");
        }
        games
    }

    /// Returns how each game of a run ended, such as "finished" or "timeout".
    pub fn ends(&self, run: &str) -> Vec<String> {
        self.games(run).iter().map(|game| game["end"].as_str().unwrap().to_owned()).collect()
    }

    /// Returns the id and name of each running process that descends from this environment's
    /// commands.
    pub fn named_processes(&self) -> Vec<(u32, String)> {
        let mut system = System::new().unwrap();
        let details = ProcessRefreshKind::nothing().without_tasks();
        let details = details.with_environ(UpdateKind::Always).with_cmd(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
        // A process whose environment variables were cleared is recognized by an argument that
        // contains the test folder's path.
        let folder = self.folder.path().display();
        let is_ours = |process: &&Process| {
            process.environ().iter().any(|it| *it == *format!("TEST_ENV={folder}"))
                || process
                    .cmd()
                    .iter()
                    .any(|it| it.to_string_lossy().contains(&format!("{folder}/")))
        };
        let ours = system.processes().values().filter(is_ours);
        let mut ours =
            Vec::from_iter(ours.map(|it| (it.pid().as_u32(), it.name().display().to_string())));
        ours.sort();
        ours
    }

    pub fn processes(&self) -> Vec<u32> {
        self.named_processes().into_iter().map(|(id, _)| id).collect()
    }

    pub fn assert_no_process_is_left(&self) {
        wait_until("every process has ended", || self.processes().is_empty());
    }
}

/// The `on_go` code of a well-behaved bot, which plays the first legal move.
pub const PLAY: &str = r#"echo "move $first""#;

impl Running {
    pub fn signal(&self, signal: Signal) {
        send_signal(self.child.id(), signal);
    }

    /// Returns the standard output so far, followed by the standard error so far.
    pub fn output(&self) -> String {
        self.outputs.iter().map(|path| fs::read_to_string(path).unwrap_or_default()).collect()
    }

    pub fn finish(mut self) -> RunResult {
        drop(self.child.stdin.take());
        let mut status = None;
        let mut peak_megabytes = 0;
        wait_until("the command has ended", || {
            peak_megabytes = peak_megabytes.max(peak_memory(self.child.id()).unwrap_or(0));
            status = self.child.try_wait().unwrap();
            status.is_some()
        });
        let [stdout, stderr] =
            self.outputs.each_ref().map(|path| fs::read_to_string(path).unwrap());
        RunResult { code: status.unwrap().code(), stdout, stderr, peak_megabytes }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl RunResult {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that standard output or standard error contains `words`.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert_contains(&format!("{}\n{}", self.stdout, self.stderr), words);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}: {}", self.stdout))
    }
}

#[track_caller]
pub fn assert_contains(text: &str, words: &str) {
    assert!(text.contains(words), "no {words:?} in:\n{text}");
}

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < WAIT_TIMEOUT, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(3));
    }
}

pub fn send_signal(process: u32, signal: Signal) {
    kill_process(Pid::from_raw(process as i32).unwrap(), signal).unwrap();
}

/// Returns the absolute path of a file in the source repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Returns whether a program is installed. If it is missing, the test is reported as skipped, or
/// fails in CI.
pub fn has(program: &str) -> bool {
    let found = which::which(program).is_ok();
    assert!(
        found || std::env::var_os("AIREVERSI_CI").is_none(),
        "{program} must be installed in CI"
    );
    if !found {
        skip(&format!("{program} is not installed"));
    }
    found
}

/// Reports that the current test is skipped. The message is written directly to standard error,
/// because the test harness would capture `eprintln!`.
pub fn skip(why: &str) {
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    std::io::stderr().write_all(format!("SKIPPED {test}: {why}\n").as_bytes()).unwrap();
}

/// Returns the resident memory of a process in megabytes. Only Linux reports its peak.
#[cfg(not(target_os = "linux"))]
pub fn peak_memory(process: u32) -> Option<u64> {
    let id = sysinfo::Pid::from_u32(process);
    let mut system = System::new().unwrap();
    system.refresh_processes(ProcessesToUpdate::Some(&[id]), true);
    Some(system.process(id)?.memory() >> 20)
}

/// Returns the peak resident memory of a process in megabytes.
#[cfg(target_os = "linux")]
pub fn peak_memory(process: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(kilobytes.trim_end_matches("kB").trim().parse::<u64>().ok()? / 1024)
}
