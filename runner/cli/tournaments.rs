//! The commands that play games.

use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;

use super::serve::Keep;
use super::session::{Session, Start, Watch};
use super::{Exit, Output};
use crate::config::{ClockTable, Placed, Tournament};
use crate::plan::{Agenda, Plan, Protocol};
use crate::record::{RUNS_FOLDER, RunFolder, keep_newest_games};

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
    #[command(flatten)]
    watch: Watch,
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
    #[command(flatten)]
    watch: Watch,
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
    keep: Keep,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    clock: ClockTable,
}

/// Finish a run or a probe that was stopped
#[derive(Args)]
#[command(after_help = "Example:\n  aireversi-tour resume runs/levels")]
pub struct Resume {
    /// The run's folder
    dir: PathBuf,
    #[command(flatten)]
    session: Session,
    #[command(flatten)]
    watch: Watch,
}

impl Run {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        let label =
            |_: &Plan| self.file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        self.session.play_watched(
            self.watch.door()?,
            claim(self.start, Tournament::read(&self.file)?, label)?,
        )
    }
}

impl Match {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        let mut tournament = Tournament::between([self.first, self.second])?;
        tournament.games = Some(Placed::nowhere(self.games));
        tournament.openings.value = self.openings;
        tournament.roster.protocol = self.protocol;
        tournament.clock.value = self.clock;
        self.session
            .play_watched(self.watch.door()?, claim(self.start, tournament, Plan::opponents)?)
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
        let mut tournament = Tournament::one_game([black, white])?;
        tournament.game.value = self.game;
        tournament.clock.value = self.clock;
        if self.start.out.is_some() {
            // A named folder should be resumable by the same line.
            tournament.seed = 1;
        }
        let session = Session { concurrency: None, time_limit: None, output: self.output };
        let folder = claim(self.start, tournament, Plan::opponents)?;
        let path = folder.path.clone();
        let exit = session.play(folder)?;
        if let Some(count) = self.keep.keep.filter(|_| Path::new(RUNS_FOLDER).is_dir()) {
            keep_newest_games(Path::new(RUNS_FOLDER), count.get(), &path)
                .context("cannot remove old games")?;
        }
        Ok(exit)
    }
}

impl Resume {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        self.session.play_watched(self.watch.door()?, RunFolder::reopen(&self.dir)?)
    }
}

fn claim(
    start: Start,
    mut tournament: Tournament,
    label: impl Fn(&Plan) -> String,
) -> anyhow::Result<RunFolder> {
    tournament.seed = start.seed.unwrap_or(tournament.seed);
    let plan = tournament.plan()?;
    start.claim(&label(&plan), Agenda::Tournament(plan))
}
