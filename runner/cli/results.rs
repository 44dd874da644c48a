//! The commands `report` and `export`, which read the folder in which a run was saved. A run is a
//! tournament or a probe, which asks players about fixed positions instead of playing games.

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::time::Duration;

use aireversi_games::Game;
use aireversi_games::reversi::Reversi;
use aireversi_games::reversi::files::{ggf, pgn, plain};
use anyhow::Context;
use clap::{Args, ValueEnum, value_parser};

use super::training::presentation_of;
use super::{Exit, Output, is_closed_pipe};
use crate::config::{GameFile, PlayerRegistry, Presentation};
use crate::dataset::{self, Questions};
use crate::diagnostic::{Diagnostic, Location};
use crate::export::{Dataset, Notation, Rows, convert, warn_if_incomplete, write_csv, write_games};
use crate::plan::{HeldOutSet, RunSpec, Task};
use crate::record::{read_common_run_spec, repair_pictures};
use crate::report::{self, PAGE_FILE, ReportOptions};
use crate::terminal::{notice, print, print_json};
use crate::text::{counted, shell_quote};

/// Show the results of a tournament or a probe, finished or not, and write its report.html
#[derive(Args)]
#[command(after_help = "Example:\n  aireversi-tour report runs/levels --game 57")]
pub struct Report {
    /// The run folder; several folders of the same tournament are merged
    #[arg(required = true, value_name = "DIR")]
    dirs: Vec<PathBuf>,
    /// Where to write the HTML report [default: report.html in the first folder]
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Also include the replays of these games in the HTML report
    #[arg(long, value_name = "ID", value_delimiter = ',', value_parser = |id: &str| id.parse::<u64>().or(Err("give the number of a game in the record")))]
    game: Vec<u64>,
    /// Give ratings relative to this player
    #[arg(long, value_name = "NAME")]
    anchor: Option<String>,
    /// Print all the tables of a probe, and not only its headline
    #[arg(long)]
    details: bool,
    #[command(flatten)]
    output: Output,
}

/// Export a tournament or a probe as CSV, as games for other Othello programs, or as a dataset of
/// pictures
#[derive(Args)]
#[command(
    after_help = "Examples:\n  aireversi-tour export runs/levels --format csv --rows turns > turns.csv\n  \
    aireversi-tour export runs/levels --format dataset --out boards"
)]
pub struct Export {
    /// The run folder or the folders of its parts (shards); or a file of games to convert
    #[arg(required = true, value_name = "DIR")]
    dirs: Vec<PathBuf>,
    /// The output format
    #[arg(long)]
    format: Format,
    /// The output folder. A dataset needs it; for CSV, it gets one file for each kind of row
    #[arg(long, value_name = "DIR", required_if_eq("format", "dataset"))]
    out: Option<PathBuf>,
    /// What each row represents [default: games; for a probe, turns]
    #[arg(long, help_heading = "CSV")]
    rows: Option<Rows>,
    /// Use the picture and the prompt of this player
    #[arg(long, value_name = "NAME", help_heading = "Dataset")]
    player: Option<String>,
    /// The maximum number of positions to write [default: 10000]
    #[arg(long, value_name = "N", help_heading = "Dataset", value_parser = value_parser!(u64).range(1..=dataset::MAX_POSITIONS))]
    positions: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Csv,
    Ggf,
    Pgn,
    /// One line of moves per game
    #[value(alias = "transcript")]
    Transcripts,
    /// Pictures with board, legal moves and best move, as a Hugging Face imagefolder
    Dataset,
}

impl Report {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        if self.html.as_ref().is_some_and(|path| {
            path.extension().is_none_or(|ending| !ending.eq_ignore_ascii_case("html"))
        }) {
            return Err(Diagnostic::new("the report can only be written as an HTML file")
                .fix("end its name in .html")
                .into());
        }
        let mut report = report::Report::of(
            &self.dirs,
            &ReportOptions { games: self.game, anchor: self.anchor, details: self.details },
        )?;
        if self.output.json { print_json(&report) } else { print(&report) }?;
        for dir in &self.dirs {
            // A power cut may have damaged the saved pictures that models were shown, so damaged
            // ones are drawn again. If the folder is read-only, they stay damaged, and the report
            // is written without them.
            repair_pictures(dir, &report.run_spec)
                .unwrap_or_else(|error| tracing::warn!("{error:#}"));
        }
        let page = self.html.unwrap_or_else(|| self.dirs[0].join(PAGE_FILE));
        let written = report.write_page(&page, Duration::MAX);
        report.regrading_note().into_iter().for_each(notice);
        written.context("the HTML report was not written; give another path with --html")?;
        notice(format!("\nThe report is {}", page.display()));
        // Resuming is suggested only for an unfinished run in one folder that is not a shard (one
        // part of a tournament that is split between machines).
        if let ([dir], false, None) =
            (&self.dirs[..], report.is_finished(), report.run_spec.shard())
        {
            notice(if report.run_spec.needs_other_version() {
                "The run is unfinished. Only the version that began it can continue it, because a bundled player has changed.".to_owned()
            } else {
                format!(
                    "The run is unfinished. If it is not still running, continue it with: aireversi-tour resume {}",
                    shell_quote(dir)
                )
            });
        }
        Ok(Exit::Done)
    }
}

impl Export {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        let unused_option = match self.format {
            Format::Csv => {
                self.player.as_ref().map(|_| "--player").or(self.positions.map(|_| "--positions"))
            }
            Format::Dataset => self.rows.map(|_| "--rows"),
            _ => [
                (self.rows.is_some(), "--rows"),
                (self.out.is_some(), "--out"),
                (self.player.is_some(), "--player"),
                (self.positions.is_some(), "--positions"),
            ]
            .into_iter()
            .find_map(|(is_given, option)| is_given.then_some(option)),
        };
        if let Some(option) = unused_option {
            return Err(Diagnostic::new(format!("{option} cannot be used with this format"))
                .fix(if option == "--out" {
                    "redirect the output with > FILE"
                } else {
                    "remove it"
                })
                .into());
        }
        if self.dirs.iter().any(|path| path.is_dir()) {
            if let (RunSpec::Tournament(plan), _) = read_common_run_spec(&self.dirs)? {
                warn_if_incomplete(&self.dirs, &plan)?;
            }
        } else if matches!(self.format, Format::Csv | Format::Dataset) {
            let fix =
                "name a run's folder; a file of games converts only to ggf, pgn or transcripts";
            return Err(Diagnostic::new(format!("{} is not a folder", self.dirs[0].display()))
                .fix(fix)
                .into());
        }
        let written = match (self.format, &self.out) {
            (Format::Dataset, Some(out)) => self.dataset(out),
            (Format::Ggf, _) => self.games(ggf::write),
            (Format::Pgn, _) => self.games(pgn::write),
            (Format::Transcripts, _) => self.games(plain::write),
            _ => self.csv(),
        };
        written
            .or_else(|error| if is_closed_pipe(&error) { Ok(()) } else { Err(error) })
            .map(|()| Exit::Done)
    }

    fn games(&self, notation: Notation) -> anyhow::Result<()> {
        let out = || BufWriter::new(io::stdout().lock());
        if !self.dirs.iter().any(|path| path.is_dir()) {
            return self.dirs.iter().try_for_each(|path| {
                convert(&GameFile::open(path, &Location::default())?, notation, out()).map(notice)
            });
        }
        match read_common_run_spec(&self.dirs)?.0 {
            RunSpec::Tournament(plan) if plan.game.name() == Reversi.name() => {
                write_games(&self.dirs, &plan, Some(notation), out())
            }
            RunSpec::Tournament(plan) if self.format == Format::Transcripts => {
                write_games(&self.dirs, &plan, None, out())
            }
            RunSpec::Tournament(_) => Err(Diagnostic::new("GGF and PGN are only for Reversi")
                .fix("use --format csv, or transcripts")
                .into()),
            RunSpec::Probe(_) => {
                Err(Diagnostic::new("a probe has no games").fix("use --format csv").into())
            }
        }
    }

    fn csv(&self) -> anyhow::Result<()> {
        let (run_spec, _) = read_common_run_spec(&self.dirs)?;
        if self.rows == Some(Rows::Games) && matches!(run_spec, RunSpec::Probe(_)) {
            let fix = "use --rows turns, or --rows answers";
            return Err(Diagnostic::new("a probe has no games").fix(fix).into());
        }
        let mut kinds = match run_spec {
            RunSpec::Tournament(_) => vec![Rows::Games, Rows::Turns, Rows::Answers],
            RunSpec::Probe(_) => vec![Rows::Turns, Rows::Answers],
        };
        let has_usage = run_spec.has_model() || self.rows == Some(Rows::Usage);
        kinds.extend(has_usage.then_some(Rows::Usage));
        let Some(out) = &self.out else {
            return write_csv(
                &self.dirs,
                &run_spec,
                self.rows.unwrap_or(kinds[0]),
                io::stdout().lock(),
            );
        };
        if out.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("csv")) {
            return Err(Diagnostic::new("--out must be a folder")
                .fix(format!("for one file, redirect the output: > {}", out.display()))
                .into());
        }
        let files = Vec::from_iter(
            kinds
                .iter()
                .filter(|&&rows| self.rows.is_none_or(|only| only == rows))
                .map(|&rows| (rows, out.join(rows.file_name()))),
        );
        if let Some((_, taken)) = files.iter().find(|(_, path)| path.exists()) {
            return Err(Diagnostic::new(format!("{} exists", taken.display()))
                .fix("remove it, or name another folder with --out")
                .into());
        }
        for (rows, path) in files {
            let file = fs::create_dir_all(out).and_then(|()| File::create_new(&path));
            let file = file.with_context(|| format!("cannot write {}", path.display()))?;
            write_csv(&self.dirs, &run_spec, rows, file)?;
            notice(format!("wrote {}", path.display()));
        }
        Ok(())
    }

    fn dataset(&self, out: &Path) -> anyhow::Result<()> {
        let (run_spec, _) = read_common_run_spec(&self.dirs)?;
        let game = run_spec.game();
        let in_run = |name: &String| {
            Presentation::of_player(game, run_spec.players().iter().find(|it| it.name == *name)?)
        };
        let presentation = match self.player.as_ref().and_then(in_run) {
            Some(presentation) => presentation,
            None => {
                let mut registry = PlayerRegistry::of_working_folder()?;
                registry.game = game;
                presentation_of(&registry, self.player.as_deref())?
            }
        };
        let questions = Questions::new(game, presentation, vec![Task::Play], Vec::new())?;
        let max_positions =
            self.positions.map_or(dataset::DEFAULT_POSITIONS, |count| count as usize);
        // Some positions are kept out of every dataset, so that a model that is trained on the
        // dataset can be tested on positions that it has not seen.
        let held_out = HeldOutSet::of(game);
        let dataset = Dataset::select(&self.dirs, &run_spec, max_positions, &held_out)?;
        dataset.write(&self.dirs, &run_spec, &questions, out)?;
        let more = if dataset.has_more {
            "; the record has more, which a larger --positions would add"
        } else {
            ""
        };
        let pictures = counted(dataset.picture_count() as u64, "picture");
        notice(format!("wrote {pictures} to {}{more}", out.display()));
        notice(format!(
            "left out {}, because a model must not be trained on its test: the first {} positions that `probe` asks by default, in every symmetry",
            counted(dataset.held_out_count as u64, "position"),
            held_out.probe_positions(),
        ));
        Ok(())
    }
}
