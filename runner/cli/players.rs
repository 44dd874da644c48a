//! The commands that list players, test a player and write starter files.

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
use crate::text::{indented, printable, shell_quote};

/// List the players that are available in this folder
#[derive(Args)]
#[command(after_help = "Example:\n  aireversi-tour players")]
pub struct List {
    #[command(flatten)]
    output: Output,
}

/// Test that a player follows the protocol, and show where it fails if it does not
#[derive(Args)]
#[command(
    after_help = "The player plays one complete game on each side. Unless you set a clock, it is asked to move within 50 ms, but is allowed the default 1 s.\n\nExample:\n  aireversi-tour check ./bot.py"
)]
pub struct Check {
    /// A player's name, or the path of its manifest (TOML file), program or library. Settings may
    /// follow in brackets, as in 'bot[depth=3]'
    name: String,
    #[command(flatten)]
    game: GameChoice,
    /// The protocol of a program that is given as a path
    #[arg(long, default_value = "line")]
    protocol: Protocol,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    clock: ClockTable,
}

/// Write example tournaments and players to start from
#[derive(Args)]
#[command(after_help = "Example:\n  aireversi-tour init my-arena")]
pub struct Init {
    /// The folder to write to; existing files are not overwritten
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
        let mut spec = registry.spec(&Located::unlocated(self.name.clone()), self.clock)?;
        if let Program::Library { isolate, .. } = &mut spec.program {
            // The library is loaded in a separate process, so that the check can report its crash.
            *isolate = true;
        }
        if spec.is_human() {
            return Err(Diagnostic::new(
                "a person cannot be checked, because a person uses no protocol",
            )
            .fix("try `aireversi-tour play`")
            .into());
        }
        // A player with a model is checked by the `doctor` command, which tests the model's set-up.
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
            conformance::check(
                &HostContext::for_single_player(registry.game, &spec),
                &spec,
                &mut report,
            )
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
                    print(format!("kept  {}, which already exists", path.display()))?
                }
                written => {
                    written.with_context(|| format!("cannot write {}", path.display()))?;
                    print(format!("wrote {}", path.display()))?;
                }
            }
        }
        let cd_line = if self.dir == Path::new(".") {
            String::new()
        } else {
            format!("  cd {}\n", shell_quote(&self.dir))
        };
        notice(format!(
            "\nNext:\n{cd_line}  aireversi-tour run tournaments/levels.toml\n  aireversi-tour check python-bot"
        ));
        Ok(Exit::Done)
    }
}

fn write_new(path: &Path, text: &str) -> io::Result<()> {
    fs::create_dir_all(path.with_file_name(""))?;
    // Remove a partly written file, or the next `init` would keep it as if it were the user's.
    File::create_new(path)?.write_all(text.as_bytes()).inspect_err(|_| _ = fs::remove_file(path))
}
