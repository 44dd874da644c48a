//! The flags and steps that all playing commands share: choosing the run folder, playing, and
//! reporting how the run ended. A run is a tournament, a match, a one-off game or a probe, which
//! asks players about fixed positions instead of playing games.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::{Args, value_parser};

use super::limits::LimitArgs;
use super::{Exit, Output, report_error};
use crate::arbiter::{StopKind, StopReason};
use crate::diagnostic::Diagnostic;
use crate::plan::{HumanDuration, RunSpec};
use crate::record::{RunFolder, read_finished, read_limits, read_run_spec, write_limits};
use crate::report::{PAGE_FILE, Report, ReportOptions};
use crate::run::{self, Estimate, Observer, Settings, Stop};
use crate::terminal::{Screen, notice, print, print_json};
use crate::text::{capitalised, printable, shell_quote};
use crate::web::{Address, BoundListener};

/// The HTML report grades each move of the games that it shows, by comparing it with every legal
/// move. This can be slow. If a run has more games than the report can show, grading therefore
/// stops after the run's duration divided by this number: 3 minutes after a run of an hour.
const RUN_TO_GRADING_RATIO: u32 = 20;

#[derive(Args)]
pub struct WatchArgs {
    /// Show the games and standings live in the browser
    #[arg(long)]
    watch: bool,
    #[command(flatten)]
    address: Address,
}

impl WatchArgs {
    /// Binds the port for `--watch`. Call this before creating the run folder, so that a port that
    /// is already in use leaves no folder behind.
    pub fn listener(&self) -> Result<Option<BoundListener>, Diagnostic> {
        if !self.watch && self.address.is_given() {
            return Err(Diagnostic::new(
                "--port, --listen and --no-browser only work with --watch",
            )
            .fix("add --watch"));
        }
        self.watch.then(|| self.address.bind()).transpose()
    }
}

#[derive(Args)]
pub struct StartArgs {
    /// The folder to record the run in; if it already holds the same run, that run is resumed
    /// [default: a new folder in runs/]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Add games, positions or players to the run in --out; all other settings must be the same
    #[arg(long, requires = "out")]
    extend: bool,
    /// The random seed for the openings or positions, and for the players' random choices
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

/// The flags that control how a run is executed, as opposed to which games it has.
#[derive(Args)]
pub struct RunArgs {
    /// How many games or probe questions to run at once [default: the machine's cores divided by
    /// the cores per player; with a model, its `slots` setting, plus 1 in two-player games]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1024))]
    pub concurrency: Option<u32>,
    /// Stop after this much time, such as 8h; the run can be resumed later
    #[arg(long = "for", value_name = "TIME")]
    pub time_limit: Option<HumanDuration>,
    #[command(flatten)]
    pub limits: LimitArgs,
    /// Print the minimum and maximum number of model requests, without playing anything
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub output: Output,
    /// Print all the tables of a probe, and not only its headline
    #[arg(long, hide = true)]
    pub details: bool,
}

impl StartArgs {
    /// Creates or opens the run folder. `label` becomes part of the name of a new folder.
    pub fn open_folder(self, label: &str, run_spec: RunSpec) -> anyhow::Result<RunFolder> {
        match self.out {
            Some(path) if self.extend => RunFolder::extend(&path, run_spec),
            Some(path) => RunFolder::create_or_resume(&path, run_spec),
            None => RunFolder::fresh(label, run_spec),
        }
    }
}

impl RunArgs {
    /// Starts a new run, or continues the run in the folder given by `--out`. `label` becomes part
    /// of the name of a new folder.
    pub fn start(
        self,
        start: StartArgs,
        label: &str,
        run_spec: RunSpec,
        watch: Option<&WatchArgs>,
    ) -> anyhow::Result<Exit> {
        if self.dry_run {
            return self.estimate(run_spec, start.out.as_deref());
        }
        let listener = watch.map(WatchArgs::listener).transpose()?.flatten();
        self.play_watched(listener, start.open_folder(label, run_spec)?)
    }

    pub fn resume(self, folder: &Path, watch: &WatchArgs) -> anyhow::Result<Exit> {
        if self.dry_run {
            return self.estimate(read_run_spec(folder)?, Some(folder));
        }
        self.play_watched(watch.listener()?, RunFolder::reopen(folder)?)
    }

    /// Prints the numbers of model requests for `--dry-run`. If the folder already holds this run,
    /// the work that is finished there is left out, because it will not be repeated.
    fn estimate(&self, mut run_spec: RunSpec, folder: Option<&Path>) -> anyhow::Result<Exit> {
        let mut finished = Default::default();
        if let Some((folder, Ok(earlier))) = folder.map(|it| (it, read_run_spec(it))) {
            let mut continued = run_spec.clone();
            continued.continue_from(&earlier);
            // It is still the same run if it has only grown.
            if continued.difference_ignoring_growth(&earlier).is_none() {
                finished = read_finished(folder, &continued, |_| {})?.0;
                run_spec = continued;
            }
        }
        let estimate = Estimate::of(&run_spec, &finished)?;
        if self.output.json { print_json(&estimate) } else { print(&estimate) }.map(|()| Exit::Done)
    }

    pub fn play(self, folder: RunFolder) -> anyhow::Result<Exit> {
        self.play_with_observer(None, folder)
    }

    /// Plays the run. If `--watch` has bound a port (`listener`), also shows the run live in the
    /// browser.
    fn play_watched(
        self,
        listener: Option<BoundListener>,
        folder: RunFolder,
    ) -> anyhow::Result<Exit> {
        let Some(listener) = listener else { return self.play(folder) };
        let (live, url) = listener.watch(&folder)?;
        notice(format!("Watch it at {url}"));
        let exit = self.play_with_observer(Some(live.clone()), folder);
        live.end(None);
        if std::io::stderr().is_terminal() && matches!(exit, Ok(Exit::Done | Exit::Unfinished)) {
            notice(format!("The page stays at {url} until you press Ctrl-C."));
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

    /// Plays the run, prints its results and writes its HTML report. Then tells the user how the
    /// run ended and how to continue it. `observer` receives live updates for the browser.
    fn play_with_observer(
        self,
        observer: Option<Arc<dyn Observer>>,
        folder: RunFolder,
    ) -> anyhow::Result<Exit> {
        let settings = Settings {
            concurrency: self.concurrency,
            time_limit: self.time_limit.map(|HumanDuration(limit)| limit),
            screen: if self.output.json { Screen::Stderr } else { Screen::Stdout },
            observer,
            idle_servers: None,
        };
        // The cost and token limits are saved before playing, so that a resumed run still has them
        // even if this process is killed.
        let saved_limits = read_limits(&folder.path())?;
        write_limits(&folder.path(), self.limits.applied_to(saved_limits))?;
        let started = Instant::now();
        let stop = run::play(&folder, &settings);
        if folder.was_deleted() {
            let recovered = folder.recover()?;
            anyhow::bail!(
                "the run in {} was deleted while it was being played. Its finished {}s are saved in a new folder. To continue: aireversi-tour resume {}",
                folder.path().display(),
                folder.run_spec.unit(),
                shell_quote(&recovered)
            );
        }
        let stop = stop?;
        let grading_time_limit = started.elapsed() / RUN_TO_GRADING_RATIO;
        let anchor = match &folder.run_spec {
            RunSpec::Tournament(plan) => plan.anchor.clone(),
            RunSpec::Probe(_) => None,
        };
        let stop_kind = match &stop {
            Some(Stop::Model(reason)) => Some(reason.kind),
            _ => None,
        };
        let is_model_problem =
            stop_kind == Some(StopKind::Misconfigured) || matches!(stop, Some(Stop::Outages));
        // This is the word for what the run consists of, such as "game".
        let unit = folder.run_spec.unit();
        let (exit, summary) = match stop {
            None | Some(Stop::Decided) => (Exit::Done, ""),
            Some(Stop::Interrupted) => (Exit::Interrupted, "Interrupted."),
            Some(Stop::TimeLimitReached) => (Exit::Unfinished, "The time is up."),
            Some(Stop::Quit) => (Exit::Unfinished, "The game is saved."),
            Some(Stop::Overloaded) => (
                Exit::Unfinished,
                "The machine is too busy for this clock. Stop other programs, or lower --concurrency.",
            ),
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
                report_error(error);
                (Exit::Failure, &*format!("The finished {unit}s are safe."))
            }
            // Some players could not start, so nothing was played.
            Some(Stop::PlayersCannotStart(diagnostics)) => {
                let exit = report_error(diagnostics.into());
                write_limits(&folder.path(), saved_limits)?;
                folder.discard_if_unplayed()?;
                return Ok(exit);
            }
        };
        let path = folder.path();
        let page = folder.path().join(PAGE_FILE);
        let Some(shown) =
            run::until_interrupted(move || self.show(path, anchor, &page, grading_time_limit))?
        else {
            notice(format!(
                "\nInterrupted. To continue: aireversi-tour resume {}",
                shell_quote(&folder.path())
            ));
            return Ok(Exit::Interrupted);
        };
        notice(match exit {
            Exit::Done => {
                format!("\nThe record is in {}, with {PAGE_FILE}", folder.path().display())
            }
            _ if stop_kind == Some(StopKind::NeedsNewRun) => format!("\n{summary}"),
            _ if stop_kind == Some(StopKind::Limit) => format!(
                "\n{summary} To continue, give a higher limit, or `none`, to: aireversi-tour resume {}",
                shell_quote(&folder.path())
            ),
            _ => {
                format!(
                    "\n{summary} To continue: aireversi-tour resume {}",
                    shell_quote(&folder.path())
                )
            }
        });
        if is_model_problem {
            let out = shell_quote(&folder.path());
            notice(format!(
                "To continue with another timeout, slots, restart or -c, edit the manifest and repeat the first command with --out {out}"
            ));
        }
        shown.map(|()| exit)
    }

    /// Prints the results of the run in `folder`, and writes the HTML report to `page`. `anchor` is
    /// the player whose rating is 0.
    fn show(
        &self,
        folder: PathBuf,
        anchor: Option<String>,
        page: &Path,
        grading_time_limit: Duration,
    ) -> anyhow::Result<()> {
        let mut report = Report::of(
            &[folder],
            &ReportOptions { anchor, details: self.details, games: Vec::new() },
        )?;
        let printed = if self.output.json {
            print_json(&report)
        } else if !report.run_spec.is_one_game() {
            print(&report)
        } else {
            // For a one-off game, the live commentary has already shown how it went.
            let review = report.single_game.as_ref().filter(|game| game.has_choices());
            let mut parts = review.map(ToString::to_string).into_iter().chain(report.usage_table());
            parts.try_for_each(|part| print(format!("\n{part}")))
        };
        // The page is written even if the terminal has been closed.
        let written = report.write_page(page, grading_time_limit);
        report.regrading_note().into_iter().for_each(notice);
        written.and(printed)
    }
}
