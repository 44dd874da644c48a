//! The commands for finding, testing and starting to write players.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;
use serde_json::json;

use super::vision::Doctor;
use super::{Exit, GameChoice, Output};
use crate::config::{ClockTable, Listing, Located, PlayerRegistry, bundled};
use crate::diagnostic::{Diagnostic, Location};
use crate::host::HostContext;
use crate::host::conformance::{self, Step};
use crate::plan::{Program, Protocol};
use crate::run::runtime;
use crate::terminal::{notice, plain_table, print, print_json};
use crate::text::{indented, printable, shell_word};

/// List the players that can be named from here
#[derive(Args)]
#[command(after_help = "Example:\n  aireversi-tour players")]
pub struct List {
    #[command(flatten)]
    output: Output,
}

/// Test a player against the protocol, and say which exchange goes wrong
#[derive(Args)]
#[command(
    after_help = "It plays a whole game in each seat. Unless a clock is set, the player is told to move in 50 ms, and allowed the default second.\n\nExample:\n  aireversi-tour check ./bot.py"
)]
pub struct Check {
    /// A player's name, or the path of a manifest, program or library
    name: String,
    #[command(flatten)]
    game: GameChoice,
    /// What a program speaks that is named by its path
    #[arg(long, default_value = "line")]
    protocol: Protocol,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    clock: ClockTable,
}

/// Write tournaments and example players to start from
#[derive(Args)]
#[command(after_help = "Example:\n  aireversi-tour init my-arena")]
pub struct Init {
    /// Where to write them; a file that exists is left as it is
    #[arg(default_value = ".")]
    dir: PathBuf,
}

impl List {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        let players = PlayerRegistry::of_working_folder()?.list();
        if self.output.json {
            return print_json(&json!({ "players": players })).map(|()| Exit::Done);
        }
        let row = |Listing { name, source, description, problem, .. }| {
            let problem = problem.map(|problem| format!("cannot play: {problem}"));
            vec![
                name,
                source,
                description.into_iter().chain(problem).collect::<Vec<_>>().join("\n"),
            ]
        };
        let header = ["Player", "From", "Description"].map(String::from).into();
        print(plain_table(header, players.into_iter().map(row), 3)).map(|()| Exit::Done)
    }
}

impl Check {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        self.clock.check(&Location::default())?;
        let mut registry = self.game.registry(&[&self.name])?;
        registry.protocol = self.protocol;
        let mut spec = registry.spec(&Located::nowhere(self.name.clone()), self.clock)?;
        if let Program::Library { isolate, .. } = &mut spec.program {
            // A crash is what this is here to find.
            *isolate = true;
        }
        if spec.is_human() {
            return Err(Diagnostic::new("a person speaks no protocol")
                .fix("try `aireversi-tour play`")
                .into());
        }
        if spec.model.is_some() {
            return Doctor { names: vec![self.name], game: self.game, output: self.output }.run();
        }
        let mut steps = Vec::new();
        let mut printed = Ok(());
        let mut report = |step| {
            if !self.output.json {
                printed = print(step_lines(&step));
            }
            steps.push(step);
        };
        runtime()?.block_on(async {
            conformance::check(&HostContext::for_trying(registry.game, &spec), &spec, &mut report)
                .await
        });
        printed?;
        let passed = steps.iter().all(|step| step.passed);
        match self.output.json {
            true => print_json(&json!({ "name": spec.name, "passed": passed, "steps": steps }))?,
            false if passed => print(format!("\n{} is ready to play.", spec.name))?,
            false => {}
        }
        Ok(if passed { Exit::Done } else { Exit::Failure })
    }
}

fn step_lines(step: &Step) -> String {
    let heading = format!("{} {}", if step.passed { "ok    " } else { "FAILED" }, step.name);
    match &step.detail {
        Some(remark) if step.passed => format!("{heading}: {}", printable(remark)),
        Some(detail) => format!("{heading}\n{}", indented(&printable(detail))),
        None => heading,
    }
}

impl Init {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        for (name, text) in bundled::starter_files() {
            let path = self.dir.strip_prefix(".").unwrap_or(&self.dir).join(name);
            match write_new(&path, text) {
                Err(_) if path.exists() => {
                    print(format!("kept  {}, which exists", path.display()))?
                }
                written => {
                    written.with_context(|| format!("cannot write {}", path.display()))?;
                    print(format!("wrote {}", path.display()))?;
                }
            }
        }
        let enter = if self.dir == Path::new(".") {
            String::new()
        } else {
            format!("  cd {}\n", shell_word(&self.dir))
        };
        notice(format!(
            "\nNext:\n{enter}  aireversi-tour run tournaments/levels.toml\n  aireversi-tour check python-bot"
        ));
        Ok(Exit::Done)
    }
}

fn write_new(path: &Path, text: &str) -> io::Result<()> {
    fs::create_dir_all(path.with_file_name(""))?;
    // Half a file would be kept by the next `init` as if it were the user's.
    File::create_new(path)?.write_all(text.as_bytes()).inspect_err(|_| _ = fs::remove_file(path))
}
