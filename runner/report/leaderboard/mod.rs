//! A leaderboard is a report over several records: run folders, and files of games. All games enter
//! one fit of ratings, and probes are compared on the positions that they share.

mod chart;
mod games;
mod imported;
mod markdown;
mod probes;
mod roster;
mod sources;

use std::fmt;
use std::path::{Path, PathBuf};

use aireversi_games::Game;
use serde::Serialize;

pub use chart::Chart;
use games::RatedGames;
use probes::ComparedProbes;
use roster::{Member, Roster};
use sources::{DamagedRun, Sources};

use super::assessment::Assessment;
use super::headline::{expense_columns, headline};
use super::probe::comparison_table;
use super::table::{ResultTable, TableBuilder};
use super::tournament::Entry;
use crate::assess::Expense;
use crate::diagnostic::Diagnostic;
use crate::stats::Estimate;
use crate::text::{Bilingual, Noun, counted, printable, tr};

/// The terminal lists this many of the things that were set apart. The files list all.
const MAX_PRINTED_APART: usize = 10;

#[derive(Default)]
pub struct LeaderboardOptions {
    /// The game to compare the players in. The default is the one with the most records.
    pub game: Option<&'static dyn Game>,
    /// The player whose rating is to be 0.
    pub anchor: Option<String>,
    /// Whether a record that is given by its own path must be readable. Any other record that cannot
    /// be read is set apart.
    pub requires_named_records: bool,
}

#[derive(Serialize)]
pub struct Leaderboard {
    game: &'static str,
    #[serde(flatten)]
    games: Option<RatedGames>,
    #[serde(flatten)]
    probes: Option<ComparedProbes>,
    /// Where each player comes from.
    origins: Vec<Member>,
    pub(super) set_apart: Vec<SetApart>,
    #[serde(skip)]
    records: usize,
    #[serde(skip)]
    roster_notes: Vec<Bilingual>,
}

/// A record, a player or some games that could not be compared with the rest.
#[derive(Serialize)]
pub struct SetApart {
    name: Bilingual,
    reason: Bilingual,
}

/// One player's rating from the games.
#[derive(Serialize)]
pub struct RatedPlayer<'a> {
    #[serde(flatten)]
    entry: &'a Entry,
    rating: Estimate,
    games: u64,
    #[serde(flatten)]
    expense: Expense,
}

impl SetApart {
    fn new(name: impl fmt::Display, reason: Bilingual) -> Self {
        Self { name: Bilingual::verbatim(name), reason }
    }

    fn of_path(path: &Path, reason: Bilingual) -> Self {
        Self::new(path.display(), reason)
    }
}

impl fmt::Display for SetApart {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        tr!("{}: {}.", "{}：{}。", self.name, self.reason).fmt(f)
    }
}

impl Leaderboard {
    /// Each path is a run folder, a folder that holds such records, or a file of games.
    pub fn of(paths: &[PathBuf], options: &LeaderboardOptions) -> anyhow::Result<Self> {
        // Damage may show only after some of a run's games have been counted. The count then starts
        // again without that run.
        let mut damaged = Vec::new();
        loop {
            match Self::without(&damaged, paths, options).map_err(anyhow::Error::downcast) {
                Err(Ok(DamagedRun(folders))) => damaged.extend(folders),
                Err(Err(error)) => return Err(error),
                Ok(leaderboard) => return Ok(leaderboard),
            }
        }
    }

    fn without(
        damaged: &[PathBuf],
        paths: &[PathBuf],
        options: &LeaderboardOptions,
    ) -> anyhow::Result<Self> {
        let mut set_apart = Vec::new();
        let Sources { game, runs, mut files } =
            Sources::find(paths, options, damaged, &mut set_apart)?;
        let records = runs.len() + files.len();
        let roster = Roster::of(&runs, &mut files);
        let anchor = options.anchor.as_deref();
        let games = RatedGames::of(game, &runs, files, &roster, anchor, &mut set_apart)?;
        let probes = ComparedProbes::of(game, &runs, &roster, &mut set_apart)?;
        let is_rated =
            |name: &str| games.iter().flat_map(RatedGames::players).any(|it| it.entry.name == name);
        let roster_notes = roster.notes(is_rated);
        let leaderboard = Self {
            game: game.name(),
            games,
            probes,
            records,
            set_apart,
            roster_notes,
            origins: roster.members,
        };
        let rated = leaderboard.rated_players();
        let names = || rated.iter().map(|it| it.entry.name.as_str());
        if let Some(anchor) = anchor.filter(|&anchor| !names().any(|name| name == anchor)) {
            let error = Diagnostic::new(format!("`{anchor}` is not among the rated players"));
            return Err(match rated.is_empty() {
                true => error.fix("remove --anchor, since only games give ratings"),
                false => error.suggest(anchor, names()),
            }
            .into());
        }
        Ok(leaderboard)
    }

    /// Returns an error that gives the reasons if there is nothing to show.
    pub fn check_not_empty(&self) -> Result<(), Diagnostic> {
        if self.games.is_some() || self.probes.is_some() {
            return Ok(());
        }
        let reasons = self.set_apart.iter().take(MAX_PRINTED_APART).map(|it| format!("\n{it}"));
        let cause = format!("there is nothing to compare{}", String::from_iter(reasons));
        Err(Diagnostic::new(cause).fix("name run folders, or PGN or GGF files with players' names"))
    }

    /// Returns the players that the games rate, best first.
    pub fn rated_players(&self) -> Vec<RatedPlayer<'_>> {
        self.games.iter().flat_map(RatedGames::players).collect()
    }

    /// Returns the players that the probes assess, best first.
    pub fn probed_players(&self) -> &[Assessment] {
        self.probes.as_ref().map_or(&[], |probes| &probes.players)
    }

    fn game(&self) -> &'static dyn Game {
        aireversi_games::by_name(self.game).expect("it is the name of a game")
    }

    pub(super) fn extent(&self) -> Bilingual {
        let games = self.games.as_ref().map(|it| Noun::Game.counted(it.games));
        let positions = self.probes.as_ref().map(|it| {
            let count = it.positions as u64;
            Bilingual::new(|| counted(count, "shared position"), || format!("共通の {count} 局面"))
        });
        let count = self.records as u64;
        let records = counted(count, "record");
        match Bilingual::join(games.into_iter().chain(positions), tr!(" and ", "と")) {
            parts if parts.is_empty() => tr!(
                "Nothing to compare in {records}",
                "{count} 件の記録に、比較できるものはありません"
            ),
            parts => tr!("{parts}, from {records}", "{count} 件の記録から {parts}"),
        }
    }

    /// Returns the standings of the games, and the headline of the probes.
    pub(super) fn main_tables(&self) -> Vec<ResultTable> {
        let standings = self.games.as_ref().map(|it| it.table.standings_table());
        standings.into_iter().chain(self.probe_table()).collect()
    }

    fn probe_table(&self) -> Option<ResultTable> {
        let players = &self.probes.as_ref()?.players;
        Some(ResultTable { title: tr!("Probes", "プローブ"), ..headline(self.game(), players) })
    }

    /// Returns the tables that only the page has.
    pub(super) fn other_tables(&self) -> Vec<ResultTable> {
        let rated = self.rated_players();
        let expenses = TableBuilder::new(&rated).player(|it| it.entry.label.clone());
        let about = tr!(
            "These are the means of each player's first games. Times from different \
            machines, or from a busy one, are not comparable.",
            "各プレイヤーの最初のほうの対局の平均です。別のマシンや負荷の高いマシンで測った時間は比較できません。"
        );
        let mut tables = vec![
            expense_columns(expenses, |it| Some(it.expense))
                .build(tr!("Time and cost", "時間と費用"), about),
        ];
        tables.extend(self.games.iter().flat_map(|it| it.table.tables().into_iter().skip(1)));
        tables.extend(self.probes.iter().map(|it| comparison_table(&it.comparisons, &it.players)));
        tables.retain(|table| !table.rows.is_empty());
        tables
    }

    pub(super) fn charts(&self) -> Vec<Chart> {
        let of_games = Chart::of_ratings(&self.rated_players());
        of_games.chain(Chart::of_losses(self.game(), self.probed_players())).collect()
    }

    pub(super) fn notes(&self) -> Vec<Bilingual> {
        let mut notes = vec![tr!(
            "{}. Intervals are 95% intervals.",
            "{}。区間はすべて 95% 区間です。",
            self.extent()
        )];
        notes.extend(self.games.iter().flat_map(RatedGames::notes));
        notes.extend(self.probes.iter().flat_map(ComparedProbes::notes));
        notes.extend(self.roster_notes.iter().cloned());
        notes
    }
}

impl fmt::Display for Leaderboard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut parts = Vec::from_iter(self.games.iter().map(|it| it.table.narrowed_standings()));
        parts.extend(self.probe_table().map(|table| table.titled()));
        parts.push(printable(Bilingual::lines(self.notes()).english()));
        if !self.set_apart.is_empty() {
            let shown = self.set_apart.iter().take(MAX_PRINTED_APART);
            let mut lines = Vec::from_iter(shown.map(|it| format!("  {it}")));
            let more = self.set_apart.len() - lines.len();
            lines.extend((more > 0).then(|| format!("  The page lists {more} more.")));
            parts.push(printable(&format!("Set apart:\n{}", lines.join("\n"))));
        }
        f.write_str(&parts.join("\n\n"))
    }
}
