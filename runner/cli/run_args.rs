//! What every command that plays has in common: its folder, and how it ends.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::{Args, value_parser};

use super::limits::LimitArgs;
use super::{Exit, Output, complain};
use crate::arbiter::{StopKind, StopReason};
use crate::diagnostic::Diagnostic;
use crate::plan::{HumanDuration, RunSpec};
use crate::record::{RunFolder, read_finished, read_limits, read_run_spec, write_limits};
use crate::report::{PAGE_FILE, Report, ReportOptions};
use crate::run::{self, Estimate, Observer, Settings, Stop};
use crate::terminal::{Screen, notice, print, print_json};
use crate::text::{capitalised, printable, shell_word};
use crate::web::{Address, BoundListener};

/// Grading the replays of a large run may add one part in this many to its time.
const RUN_TO_GRADING_RATIO: u32 = 20;

#[derive(Args)]
pub struct Watch {
    /// Show the games and standings live in the browser
    #[arg(long)]
    watch: bool,
    #[command(flatten)]
    address: Address,
}

impl Watch {
    /// Before any folder is made, since a port that is taken is the user's to change.
    pub fn listener(&self) -> Result<Option<BoundListener>, Diagnostic> {
        if !self.watch && self.address.is_given() {
            return Err(Diagnostic::new("--port, --listen and --no-browser are for the page")
                .fix("add --watch"));
        }
        self.watch.then(|| self.address.bind()).transpose()
    }
}

#[derive(Args)]
pub struct Start {
    /// The folder for the record; one that holds the same plan is resumed [default: a new one in runs/]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Add to the run in --out, which has fewer games or positions and is otherwise the same
    #[arg(long, requires = "out")]
    extend: bool,
    /// Decides the openings or positions, and the players' random choices
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

/// How to play, as opposed to what.
#[derive(Args)]
pub struct RunArgs {
    /// Games or trials at a time [default: cores / cores per player; with a model, its slots]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1024))]
    pub concurrency: Option<u32>,
    /// Stop after this long, such as 8h; the run can be resumed
    #[arg(long = "for", value_name = "TIME")]
    pub time_limit: Option<HumanDuration>,
    #[command(flatten)]
    pub limits: LimitArgs,
    /// Print the fewest and the most requests that models would get, and play nothing
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub output: Output,
}

impl Start {
    /// The `label` goes into the name of a new folder.
    pub fn claim(self, label: &str, run_spec: RunSpec) -> anyhow::Result<RunFolder> {
        match self.out {
            Some(path) if self.extend => RunFolder::extend(&path, run_spec),
            Some(path) => RunFolder::begin(&path, run_spec),
            None => RunFolder::fresh(label, run_spec),
        }
    }
}

impl RunArgs {
    /// Plays a run that is new, or that goes on in the folder that `start` names.
    pub fn start(
        self,
        start: Start,
        label: &str,
        run_spec: RunSpec,
        watch: Option<&Watch>,
    ) -> anyhow::Result<Exit> {
        if self.dry_run {
            return self.estimate(&run_spec, start.out.as_deref());
        }
        let listener = watch.map(Watch::listener).transpose()?.flatten();
        self.play_watched(listener, start.claim(label, run_spec)?)
    }

    pub fn resume(self, folder: &Path, watch: &Watch) -> anyhow::Result<Exit> {
        if self.dry_run {
            return self.estimate(&read_run_spec(folder)?, Some(folder));
        }
        self.play_watched(watch.listener()?, RunFolder::reopen(folder)?)
    }

    /// What the folder holds of this very run is not asked for again, so it is left out.
    fn estimate(&self, run_spec: &RunSpec, folder: Option<&Path>) -> anyhow::Result<Exit> {
        let is_begun = |folder: &&Path| {
            read_run_spec(folder)
                .is_ok_and(|earlier| run_spec.difference_but_for_growth(&earlier).is_none())
        };
        let finished = match folder.filter(is_begun) {
            Some(folder) => read_finished(folder, run_spec, |_| {})?.0,
            None => Default::default(),
        };
        let estimate = Estimate::of(run_spec, &finished)?;
        if self.output.json { print_json(&estimate) } else { print(&estimate) }.map(|()| Exit::Done)
    }

    pub fn play(self, folder: RunFolder) -> anyhow::Result<Exit> {
        self.play_for(None, folder)
    }

    /// With a door, the run is shown on the page.
    fn play_watched(
        self,
        listener: Option<BoundListener>,
        folder: RunFolder,
    ) -> anyhow::Result<Exit> {
        let Some(listener) = listener else { return self.play(folder) };
        let (live, url) = listener.watch(&folder)?;
        notice(format!("Watch it at {url}"));
        let exit = self.play_for(Some(live.clone()), folder);
        live.end(None);
        if std::io::stderr().is_terminal() && matches!(exit, Ok(Exit::Done | Exit::Unfinished)) {
            notice(format!("The page stays at {url} until Ctrl-C."));
            run::until_interrupted(|| {
                loop {
                    std::thread::park();
                }
            })?;
        } else {
            live.wait_for_viewers();
        }
        exit
    }

    fn play_for(
        self,
        observer: Option<Arc<dyn Observer>>,
        folder: RunFolder,
    ) -> anyhow::Result<Exit> {
        let settings = Settings {
            concurrency: self.concurrency,
            time_limit: self.time_limit.map(|HumanDuration(limit)| limit),
            screen: if self.output.json { Screen::Stderr } else { Screen::Stdout },
            observer,
        };
        // The limits are saved first, so that they hold however the run ends.
        let saved_limits = read_limits(&folder.path)?;
        write_limits(&folder.path, self.limits.over(saved_limits))?;
        let started = Instant::now();
        let stop = run::play(&folder, &settings)?;
        let patience = started.elapsed() / RUN_TO_GRADING_RATIO;
        let anchor = match &folder.run_spec {
            RunSpec::Tournament(plan) => plan.anchor.clone(),
            RunSpec::Probe(_) => None,
        };
        let stop_kind = match &stop {
            Some(Stop::Model(reason)) => Some(reason.kind),
            _ => None,
        };
        let is_models_trouble =
            stop_kind == Some(StopKind::Misconfigured) || matches!(stop, Some(Stop::Outages));
        let unit = folder.run_spec.unit();
        let (exit, news) = match stop {
            None | Some(Stop::Decided) => (Exit::Done, ""),
            Some(Stop::Interrupted) => (Exit::Interrupted, "Interrupted."),
            Some(Stop::OutOfTime) => (Exit::Unfinished, "The time is up."),
            Some(Stop::Quit) => (Exit::Unfinished, "The game is saved."),
            Some(Stop::Outages) => (
                Exit::Unfinished,
                &*format!("Some {unit}s are unfinished, because a server kept failing."),
            ),
            Some(Stop::Model(StopReason { kind: StopKind::Limit, message })) => {
                (Exit::Unfinished, &*format!("{}.", capitalised(&message)))
            }
            Some(Stop::Model(StopReason { kind, message })) => {
                let exit =
                    if kind == StopKind::Unavailable { Exit::Unfinished } else { Exit::Failure };
                (exit, &*printable(&format!("error: {message}\nThe finished {unit}s are safe.")))
            }
            Some(Stop::Fatal(error)) => {
                complain(error);
                (Exit::Failure, &*format!("The finished {unit}s are safe."))
            }
            Some(Stop::Refused(diagnostics)) => {
                let exit = complain(diagnostics.into());
                write_limits(&folder.path, saved_limits)?;
                folder.withdraw()?;
                return Ok(exit);
            }
        };
        let path = folder.path.clone();
        let page = folder.path.join(PAGE_FILE);
        let Some(shown) = run::until_interrupted(move || self.show(path, anchor, &page, patience))?
        else {
            notice(format!(
                "\nInterrupted. To go on: aireversi-tour resume {}",
                shell_word(&folder.path)
            ));
            return Ok(Exit::Interrupted);
        };
        notice(match exit {
            Exit::Done => format!("\nThe record is in {}, with {PAGE_FILE}", folder.path.display()),
            _ if stop_kind == Some(StopKind::NeedsNewRun) => format!("\n{news}"),
            _ if stop_kind == Some(StopKind::Limit) => format!(
                "\n{news} To go on, give a higher limit, or `none`, to: aireversi-tour resume {}",
                shell_word(&folder.path)
            ),
            _ => format!("\n{news} To go on: aireversi-tour resume {}", shell_word(&folder.path)),
        });
        if is_models_trouble {
            let out = shell_word(&folder.path);
            notice(format!(
                "To go on with another timeout, slots, restart or -c, edit the manifest and repeat the first command with --out {out}"
            ));
        }
        shown.map(|()| exit)
    }

    fn show(
        &self,
        folder: PathBuf,
        anchor: Option<String>,
        page: &Path,
        patience: Duration,
    ) -> anyhow::Result<()> {
        let mut report =
            Report::of(&[folder], &ReportOptions { anchor, ..ReportOptions::default() })?;
        if self.output.json {
            print_json(&report)?;
        } else if !report.run_spec.is_one_game() {
            // The commentary of a single game has told its result.
            print(&report)?;
        } else if let Some(usage) = report.usage_table() {
            print(format!("\n{usage}"))?;
        }
        report.write_page(page, patience)
    }
}
