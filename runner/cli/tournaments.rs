//! The commands that play games, and `report`.

use std::path::PathBuf;

use clap::{Args, value_parser};

use super::{Exit, Output, complain};
use crate::config::{ClockTable, Placed, Tournament};
use crate::plan::{Plan, Protocol, Time};
use crate::record::{RunFolder, fresh_path};
use crate::report::summarise;
use crate::run::{self, Settings, Stop};
use crate::terminal::{Screen, notice, print, print_json};
use crate::text::shell_word;

/// Play the tournament in a file
#[derive(Args)]
#[command(after_help = "Example:\n  aireversi-tour run tournaments/levels.toml --out runs/levels")]
pub struct Run {
    /// A tournament file
    file: PathBuf,
    #[command(flatten)]
    start: Start,
    #[command(flatten)]
    session: Session,
}

/// Play two players against each other, with no file
#[derive(Args)]
#[command(
    after_help = "Example:\n  aireversi-tour match ./bot.py beginner --games 100 --move 100ms"
)]
pub struct Match {
    /// A player's name, or the path of a manifest, program or library
    first: String,
    /// Its opponent
    second: String,
    /// How many games: an even number, since each opening is played with both colours
    #[arg(long, value_name = "N", default_value_t = 12)]
    games: u64,
    /// balanced, start, or a file with one opening on each line
    #[arg(long, default_value = "balanced")]
    openings: String,
    /// What a program speaks that is named by its path
    #[arg(long, default_value = "line")]
    protocol: Protocol,
    #[command(flatten)]
    start: Start,
    #[command(flatten)]
    session: Session,
    #[command(flatten)]
    clock: ClockTable,
}

/// Play one game in the terminal
#[derive(Args)]
#[command(after_help = "Example:\n  aireversi-tour play --black champion --white human")]
pub struct Play {
    /// Your opponent, who takes White
    #[arg(conflicts_with_all = ["black", "white"])]
    opponent: Option<String>,
    /// The game to play
    #[arg(long, default_value = "reversi")]
    game: String,
    /// Who moves first [default: human, or intermediate against a human]
    #[arg(long, value_name = "NAME")]
    black: Option<String>,
    /// Who moves second [default: intermediate, or human if --black names another]
    #[arg(long, value_name = "NAME")]
    white: Option<String>,
    #[command(flatten)]
    start: Start,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    clock: ClockTable,
}

/// Finish a run that was stopped
#[derive(Args)]
#[command(after_help = "Example:\n  aireversi-tour resume runs/levels")]
pub struct Resume {
    /// The run's folder
    dir: PathBuf,
    #[command(flatten)]
    session: Session,
}

/// Show the standings of a run, finished or not
#[derive(Args)]
#[command(after_help = "Example:\n  aireversi-tour report runs/levels --json")]
pub struct Report {
    /// The run's folder; several folders of one tournament are merged
    #[arg(required = true, value_name = "DIR")]
    dirs: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

#[derive(Args)]
struct Start {
    /// The folder for the record; one that holds the same plan is resumed [default: a new one in runs/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Decides the openings and the players' random choices
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

/// How to play, as opposed to what.
#[derive(Args)]
struct Session {
    /// Games at a time [default: what the cores hold]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1024))]
    concurrency: Option<u32>,
    /// Stop after this long, such as 8h; the run can be resumed
    #[arg(long = "for", value_name = "TIME")]
    time_limit: Option<Time>,
    #[command(flatten)]
    output: Output,
}

impl Run {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        let label =
            |_: &Plan| self.file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        self.session.play(self.start.claim(Tournament::read(&self.file)?, label)?)
    }
}

impl Match {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        let mut tournament = Tournament::between([self.first, self.second])?;
        tournament.games = Some(Placed::nowhere(self.games));
        tournament.openings.value = self.openings;
        tournament.roster.protocol = self.protocol;
        tournament.clock.value = self.clock;
        self.session.play(self.start.claim(tournament, opponents)?)
    }
}

impl Play {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        let opponent_of =
            |player: &str| if player == "human" { "intermediate" } else { "human" }.to_owned();
        let black = self
            .black
            .unwrap_or_else(|| self.white.as_deref().map_or("human".to_owned(), opponent_of));
        let white = self.white.or(self.opponent).unwrap_or_else(|| opponent_of(&black));
        let mut tournament = Tournament::between([black, white])?;
        tournament.game.value = self.game;
        tournament.games = None;
        tournament.openings.value = "start".to_owned();
        tournament.clock.value = self.clock;
        if self.start.out.is_none() {
            // A new game should go differently; a named folder should be resumable by the same line.
            tournament.seed = jiff::Timestamp::now().as_millisecond().unsigned_abs();
        }
        let session = Session { concurrency: None, time_limit: None, output: self.output };
        session.play(self.start.claim(tournament, opponents)?)
    }
}

impl Resume {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        self.session.play(RunFolder::reopen(&self.dir)?)
    }
}

impl Report {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        show_results(&self.dirs, &self.output).map(|()| Exit::Done)
    }
}

impl Start {
    fn claim(
        self,
        mut tournament: Tournament,
        label: impl Fn(&Plan) -> String,
    ) -> anyhow::Result<RunFolder> {
        tournament.seed = self.seed.unwrap_or(tournament.seed);
        let plan = tournament.plan()?;
        match self.out {
            Some(path) => RunFolder::begin(&path, plan, false),
            None => RunFolder::begin(&fresh_path(&label(&plan))?, plan, true),
        }
    }
}

impl Session {
    fn play(self, folder: RunFolder) -> anyhow::Result<Exit> {
        let settings = Settings {
            concurrency: self.concurrency,
            time_limit: self.time_limit.map(|Time(limit)| limit),
            screen: if self.output.json { Screen::Stderr } else { Screen::Stdout },
        };
        let stop = run::play(&folder, &settings)?;
        let has_model = folder.plan.players.iter().any(|player| player.model.is_some());
        let is_models_trouble = has_model && matches!(stop, Some(Stop::Outages | Stop::Broken(_)));
        let (exit, news) = match stop {
            None => (Exit::Done, ""),
            Some(Stop::Interrupted) => (Exit::Interrupted, "Interrupted."),
            Some(Stop::OutOfTime) => (Exit::Unfinished, "The time is up."),
            Some(Stop::Left) => (Exit::Unfinished, "The game is saved."),
            Some(Stop::Outages) => {
                (Exit::Unfinished, "Some games are unfinished, because a server kept failing.")
            }
            Some(Stop::Broken(error)) => {
                complain(error);
                (Exit::Failure, "The finished games are safe.")
            }
            Some(Stop::Refused(mistakes)) => {
                let exit = complain(mistakes.into());
                folder.withdraw()?;
                return Ok(exit);
            }
        };
        // One game has no standings worth showing, and its commentary has told the result.
        let worth_showing = self.output.json || folder.plan.games > 1;
        let shown = if worth_showing {
            show_results(std::slice::from_ref(&folder.path), &self.output)
        } else {
            Ok(())
        };
        notice(match exit {
            Exit::Done => format!("\nThe record is in {}", folder.path.display()),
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
}

fn opponents(plan: &Plan) -> String {
    plan.players.iter().map(|player| player.name.as_str()).collect::<Vec<_>>().join("-v-")
}

fn show_results(folders: &[PathBuf], output: &Output) -> anyhow::Result<()> {
    let summary = summarise(folders)?;
    if output.json { print_json(&summary) } else { print(summary) }
}
