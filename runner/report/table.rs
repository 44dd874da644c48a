//! A table of results. Its columns are defined once, and are used by the terminal, the HTML report
//! and the live page (the browser page that shows a run in progress).

use std::fmt::Display;

use serde::Serialize;

use crate::assess::RateVsChance;
use crate::plan::Task;
use crate::stats::Rate;
use crate::terminal::{plain_table, stdout_width};
use crate::text::{Bilingual, percent, percentage, tr};

#[derive(Serialize)]
pub struct ResultTable {
    pub title: Bilingual,
    /// An explanation of how to read the table. The terminal omits it for most tables.
    pub about: Bilingual,
    pub columns: Vec<Heading>,
    pub rows: Vec<Vec<Cell>>,
    /// The number of leading columns that name a row. The other columns hold figures.
    pub labels: usize,
}

/// Builds a table that has a row for each item.
pub struct TableBuilder<'a, T> {
    items: &'a [T],
    labels: usize,
    task: Option<Task>,
    columns: Vec<(Heading, Vec<Option<Cell>>)>,
}

#[derive(Clone, Default, Serialize)]
pub struct Heading {
    pub title: Bilingual,
    /// The title of the reference values that are shown beside the column's own, such as "Own moves
    /// by chance". This is empty if there are none.
    pub baseline: Bilingual,
    /// Whether the column names the player of each row.
    #[serde(skip)]
    pub is_player: bool,
    /// The task whose replays the column's figures come from. The report links to those.
    #[serde(skip)]
    pub task: Option<Task>,
}

#[derive(Clone, Default, Serialize)]
pub struct Cell {
    pub text: Bilingual,
    pub interval: Option<Bilingual>,
    /// The figure that `text` is compared with, such as the result of guessing.
    pub baseline: Option<String>,
    pub plot: Option<Plot>,
    /// The cell's colour, from -1 for the worst result to 1 for the best.
    pub heat: Option<f64>,
}

/// A small chart of a value and its interval, as points on an axis that runs from 0 to 1. A bound
/// that does not exist is `None`.
#[derive(Clone, Copy, Serialize)]
pub struct Plot {
    pub value: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// The place of a tick for the value to compare with, such as 0 or the result of guessing.
    pub mark: Option<f64>,
}

impl Heading {
    pub fn new(title: Bilingual) -> Self {
        Self { title, ..Self::default() }
    }

    pub fn with_baseline(title: Bilingual, baseline: Bilingual) -> Self {
        Self { baseline, ..Self::new(title) }
    }

    /// Returns the heading for the share of turns in which a player found a legal move by itself.
    pub fn own_moves() -> Self {
        Self::with_baseline(
            tr!("Own moves", "自力の着手"),
            tr!("Own moves by chance", "当てずっぽうなら"),
        )
    }
}

impl From<Bilingual> for Heading {
    fn from(title: Bilingual) -> Self {
        Self::new(title)
    }
}

impl<'a, T> TableBuilder<'a, T> {
    pub fn new(items: &'a [T]) -> Self {
        Self { items, labels: 0, task: None, columns: Vec::new() }
    }

    /// Adds a column that names the rows. These come before all other columns.
    pub fn label<C: Into<Cell>>(
        mut self,
        heading: impl Into<Heading>,
        text: impl Fn(&T) -> C,
    ) -> Self {
        self.labels += 1;
        self.column(heading, |item| Some(text(item).into()))
    }

    /// Adds the column that names the player of each row.
    pub fn player<C: Into<Cell>>(self, label: impl Fn(&T) -> C) -> Self {
        self.label(Heading { is_player: true, ..tr!("Player", "プレイヤー").into() }, label)
    }

    /// Links the figures of the columns that follow to the player's replays of this task.
    pub fn linked_to(self, task: impl Into<Option<Task>>) -> Self {
        Self { task: task.into(), ..self }
    }

    pub fn column(
        mut self,
        heading: impl Into<Heading>,
        cell: impl Fn(&T) -> Option<Cell>,
    ) -> Self {
        let heading = Heading { task: self.task, ..heading.into() };
        self.columns.push((heading, self.items.iter().map(cell).collect()));
        self
    }

    /// Returns the table, without any column or row that has no figure.
    pub fn build(mut self, title: Bilingual, about: Bilingual) -> ResultTable {
        self.columns.retain(|(_, cells)| cells.iter().any(Option::is_some));
        let figures = || self.columns.iter().skip(self.labels);
        let rows = (0..self.items.len())
            .filter(|&row| figures().any(|(_, cells)| cells[row].is_some()))
            .map(|row| {
                self.columns
                    .iter()
                    .map(|(_, cells)| cells[row].clone().unwrap_or_default())
                    .collect()
            });
        ResultTable {
            title,
            about,
            rows: rows.collect(),
            columns: self.columns.into_iter().map(|(heading, _)| heading).collect(),
            labels: self.labels,
        }
    }
}

impl From<Bilingual> for Cell {
    fn from(text: Bilingual) -> Self {
        Self { text, ..Self::default() }
    }
}

/// Makes the cell for a name or a number. Words must be `Bilingual`.
impl From<String> for Cell {
    fn from(text: String) -> Self {
        Bilingual::verbatim(text).into()
    }
}

/// Formats an interval whose bounds have no signs.
pub fn unsigned_range(low: impl Display, high: impl Display) -> Bilingual {
    tr!("{low}-{high}", "{low}〜{high}")
}

/// Formats an interval whose bounds may have signs, or are words.
pub fn range(low: impl Display, high: impl Display) -> Bilingual {
    tr!("{low} to {high}", "{low} 〜 {high}")
}

impl Cell {
    /// Builds the cell for a rate. The interval is rounded outwards, so that it never overstates
    /// the precision.
    pub fn rate(Rate { rate, rate_low, rate_high }: Rate, baseline: Option<f64>) -> Self {
        Self {
            interval: Some(unsigned_range(
                percentage(rate_low, f64::floor),
                percentage(rate_high, f64::ceil),
            )),
            baseline: baseline.map(percent),
            plot: Some(Plot {
                value: rate,
                low: Some(rate_low),
                high: Some(rate_high),
                mark: baseline,
            }),
            ..percent(rate).into()
        }
    }

    pub fn against_chance(RateVsChance { rate, chance }: RateVsChance) -> Self {
        Self::rate(rate, Some(chance))
    }

    fn with_interval(&self) -> String {
        self.interval
            .as_ref()
            .map_or(self.text.to_string(), |interval| format!("{} ({interval})", self.text))
    }
}

impl ResultTable {
    /// Formats the table for the terminal, split into several tables if the terminal is too narrow.
    pub fn for_terminal(&self) -> String {
        let mut tables = Vec::new();
        let mut first = self.labels;
        while first < self.columns.len() {
            let up_to = |end: usize| {
                self.table(|column| column < self.labels || (first..end).contains(&column))
            };
            let end = (first + 1..=self.columns.len())
                .rfind(|&end| fits(&up_to(end)))
                .unwrap_or(first + 1);
            tables.push(up_to(end));
            first = end;
        }
        tables.join("\n\n")
    }

    /// Formats the table for the terminal, with its title above it.
    pub fn titled(&self) -> String {
        format!("{}\n{}", self.title, self.for_terminal())
    }

    /// Formats the table for the terminal, dropping the `optional` columns in order until it fits.
    pub fn narrowed(&self, optional: &[&str]) -> String {
        let without = |count: usize| {
            self.table(|column| !optional[..count].contains(&self.columns[column].title.english()))
        };
        (0..optional.len())
            .map(without)
            .find(|table| fits(table))
            .unwrap_or_else(|| without(optional.len()))
    }

    fn table(&self, is_shown: impl Fn(usize) -> bool) -> String {
        let (header, rows) = self.texts(is_shown);
        plain_table(header, rows.into_iter(), self.labels)
    }

    /// Returns the header and the rows of the columns that are shown, as plain text. A baseline gets
    /// a column of its own.
    pub fn texts(&self, is_shown: impl Fn(usize) -> bool) -> (Vec<String>, Vec<Vec<String>>) {
        let line = |texts: &dyn Fn(usize) -> [String; 2]| {
            let shown = (0..self.columns.len()).filter(|&column| is_shown(column));
            let width =
                |column: usize| if self.columns[column].baseline.is_empty() { 1 } else { 2 };
            shown.flat_map(|column| texts(column).into_iter().take(width(column))).collect()
        };
        let header = line(&|column| {
            [self.columns[column].title.to_string(), self.columns[column].baseline.to_string()]
        });
        let rows = self.rows.iter().map(|row| {
            line(&|column| {
                [row[column].with_interval(), row[column].baseline.clone().unwrap_or_default()]
            })
        });
        (header, rows.collect())
    }
}

fn fits(table: &str) -> bool {
    table.lines().all(|line| line.chars().count() <= stdout_width())
}
