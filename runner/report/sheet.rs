//! A table of results, worded once for both the terminal and the page.

use crate::assess::Beside;
use crate::stats::Rate;
use crate::terminal::{plain_table, stdout_width};
use crate::text::percent;

pub struct Sheet {
    pub title: String,
    /// How to read it. Only the page has room for this.
    pub about: String,
    pub columns: Vec<Heading>,
    pub rows: Vec<Vec<Cell>>,
    /// How many columns name a row. The others hold figures.
    pub labels: usize,
}

#[derive(Clone)]
pub struct Heading {
    pub title: String,
    /// What the column's figures stand beside, if anything.
    pub beside: &'static str,
}

#[derive(Clone, Default)]
pub struct Cell {
    pub text: String,
    pub interval: Option<String>,
    pub beside: Option<String>,
    pub plot: Option<Plot>,
    /// From -1 to 1: how bad or good it is.
    pub heat: Option<f64>,
}

/// Places on an axis, from 0 to 1. A bound that does not exist is `None`.
#[derive(Clone, Copy)]
pub struct Plot {
    pub value: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub mark: Option<f64>,
}

/// A title, what it stands beside, and each item's cell.
pub type Column<'a, T> = (&'a str, &'static str, &'a dyn Fn(&T) -> Option<Cell>);

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

impl Cell {
    /// Its interval is rounded outwards, so that it claims no more than was found.
    pub fn rate(Rate { rate, rate_low, rate_high }: Rate, beside: Option<f64>) -> Self {
        Self {
            interval: Some(format!(
                "{}-{}",
                (rate_low * 100.0).floor(),
                (rate_high * 100.0).ceil()
            )),
            beside: beside.map(percent),
            plot: Some(Plot {
                value: rate,
                low: Some(rate_low),
                high: Some(rate_high),
                mark: beside,
            }),
            ..percent(rate).into()
        }
    }

    pub fn beside_chance(Beside { rate, chance }: Beside) -> Self {
        Self::rate(rate, Some(chance))
    }

    fn in_one(&self) -> String {
        self.interval
            .as_ref()
            .map_or(self.text.clone(), |interval| format!("{} ({interval})", self.text))
    }
}

impl Sheet {
    /// Leaves out each column and row that has no figure.
    pub fn of<T>(
        title: impl Into<String>,
        about: impl Into<String>,
        items: &[T],
        (labels, columns): (usize, &[Column<T>]),
    ) -> Self {
        let items = Vec::from_iter(
            items
                .iter()
                .filter(|item| columns[labels..].iter().any(|(.., cell)| cell(item).is_some())),
        );
        let columns = Vec::from_iter(
            columns.iter().filter(|(.., cell)| items.iter().any(|item| cell(item).is_some())),
        );
        Self {
            title: title.into(),
            about: about.into(),
            rows: items
                .iter()
                .map(|item| {
                    columns.iter().map(|(.., cell)| cell(item).unwrap_or_default()).collect()
                })
                .collect(),
            columns: columns
                .iter()
                .map(|&&(title, beside, _)| Heading { title: title.to_owned(), beside })
                .collect(),
            labels,
        }
    }

    /// As one table, or as several if the terminal is too narrow.
    pub fn for_terminal(&self) -> String {
        let (mut tables, mut first) = (Vec::new(), self.labels);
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

    /// Returns it for the terminal, under its title.
    pub fn titled(&self) -> String {
        format!("{}\n{}", self.title, self.for_terminal())
    }

    /// As one table, which gives up the `dispensable` columns, in order, until it fits.
    pub fn narrowed(&self, dispensable: &[&str]) -> String {
        let without = |count: usize| {
            self.table(|column| !dispensable[..count].contains(&&*self.columns[column].title))
        };
        (0..dispensable.len())
            .map(without)
            .find(|table| fits(table))
            .unwrap_or_else(|| without(dispensable.len()))
    }

    fn table(&self, is_shown: impl Fn(usize) -> bool) -> String {
        let line = |texts: &dyn Fn(usize) -> [String; 2]| {
            let shown = (0..self.columns.len()).filter(|&column| is_shown(column));
            let width = |column: usize| if self.columns[column].beside.is_empty() { 1 } else { 2 };
            shown.flat_map(|column| texts(column).into_iter().take(width(column))).collect()
        };
        let header = line(&|column| {
            [self.columns[column].title.clone(), self.columns[column].beside.to_owned()]
        });
        let rows = self.rows.iter().map(|row| {
            line(&|column| [row[column].in_one(), row[column].beside.clone().unwrap_or_default()])
        });
        plain_table(header, rows, self.labels)
    }
}

fn fits(table: &str) -> bool {
    table.lines().all(|line| line.chars().count() <= stdout_width())
}
