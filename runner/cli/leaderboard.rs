//! The `leaderboard` command, which compares the players of several runs and files of games.

use std::fs;
use std::path::PathBuf;

use anyhow::Context;
use clap::Args;

use super::{Exit, Output};
use crate::config::{Located, game_named};
use crate::export::leaderboard_csv;
use crate::record::{RUNS_FOLDER, write_atomically};
use crate::report::{Leaderboard, LeaderboardOptions};
use crate::terminal::{notice, print, print_json};

/// Rank the players of several runs together, and write the result as a page, Markdown and CSV
#[derive(Args)]
#[command(
    after_help = "Examples:\n  aireversi-tour leaderboard\n  aireversi-tour leaderboard runs/a runs/b club.pgn --anchor advanced"
)]
pub struct LeaderboardArgs {
    /// Run folders, folders that hold them, or files of games with the players' names (PGN, GGF)
    #[arg(value_name = "PATH", default_value = RUNS_FOLDER)]
    paths: Vec<PathBuf>,
    /// The folder for leaderboard.html, leaderboard.md and leaderboard.csv
    #[arg(long, value_name = "DIR", default_value = "leaderboard")]
    out: PathBuf,
    /// Give ratings relative to this player
    #[arg(long, value_name = "NAME")]
    anchor: Option<String>,
    /// The game to rank the players in [default: the one with the most records]
    #[arg(long, value_name = "GAME")]
    game: Option<String>,
    #[command(flatten)]
    output: Output,
}

impl LeaderboardArgs {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        let game = self.game.map(|name| game_named(&Located::unlocated(name))).transpose()?;
        let options =
            LeaderboardOptions { game, anchor: self.anchor, requires_named_records: true };
        let leaderboard = Leaderboard::of(&self.paths, &options)?;
        leaderboard.check_not_empty()?;
        if self.output.json { print_json(&leaderboard) } else { print(&leaderboard) }?;
        let page = self.out.join("leaderboard.html");
        let write = || {
            fs::create_dir_all(&self.out)?;
            write_atomically(&page, leaderboard.page()?)?;
            write_atomically(&page.with_extension("md"), leaderboard.markdown())?;
            write_atomically(&page.with_extension("csv"), leaderboard_csv(&leaderboard)?)
        };
        write().context("the files were not written; give another folder with --out")?;
        notice(format!("\nThe page is {}, with Markdown and CSV beside it", page.display()));
        Ok(Exit::Done)
    }
}
