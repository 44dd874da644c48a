//! A summary as tables for the terminal.

use std::fmt;

use comfy_table::{CellAlignment, LineStyle, Table, TableStyle};

use super::summary::{Standing, Summary};
use crate::stats::Estimate;
use crate::text::{counted, printable};

/// A cross-table of more players is wider than any terminal; `--json` has every pairing.
const LARGEST_CROSS_TABLE: usize = 24;

/// Columns from `first_number` on are aligned to the right.
pub fn plain_table(
    header: Vec<String>,
    rows: impl Iterator<Item = Vec<String>>,
    first_number: usize,
) -> String {
    let mut table = Table::new();
    table.load_style(TableStyle::new().header_separator(LineStyle::none().fill('─')));
    table
        .set_header(header)
        .add_rows(rows.map(|row| row.iter().map(|cell| printable(cell)).collect::<Vec<_>>()));
    table
        .column_iter_mut()
        .skip(first_number)
        .for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    table.trim_fmt()
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.games == 0 {
            return write!(
                f,
                "None of the {} has been played.",
                counted(self.planned_games, "game")
            );
        }
        write!(f, "{}", self.standings_table())?;
        if (3..=LARGEST_CROSS_TABLE).contains(&self.standings.len()) {
            write!(f, "\n\n{}", self.cross_table())?;
        }
        writeln!(f)?;
        self.notes().iter().try_for_each(|note| write!(f, "\n{}", printable(note)))
    }
}

impl Summary {
    fn standings_table(&self) -> String {
        let header = [
            "#",
            "Player",
            "Elo",
            "95% interval",
            "Games",
            "Won",
            "Drawn",
            "Lost",
            "Score",
            "Forfeits",
            "Lead over next",
        ];
        let row = |(standing, rank): (&Standing, u32)| {
            let Standing { name, results, forfeits, rating, lead } = standing;
            let score = (2 * results.wins + results.draws) as f64 / results.games as f64 * 50.0;
            let lead = lead
                .filter(|lead| lead.elo.is_some())
                .map(|lead| format!("{} ({})", elo(&lead), interval(&lead)));
            let mut row = vec![rank.to_string(), name.clone(), elo(rating), interval(rating)];
            row.extend(
                [results.games, results.wins, results.draws, results.losses]
                    .map(|count| count.to_string()),
            );
            row.push(if results.games == 0 { "-".to_owned() } else { format!("{score:.1}%") });
            row.extend([forfeits.to_string(), lead.unwrap_or_default()]);
            row
        };
        plain_table(header.map(String::from).into(), self.standings.iter().zip(1..).map(row), 2)
    }

    fn cross_table(&self) -> String {
        let cell = |player: &Standing, other: &Standing| {
            let results = self.pairings.iter().find_map(|pairing| match &pairing.players {
                [a, b] if (a, b) == (&player.name, &other.name) => Some(pairing.results),
                [a, b] if (b, a) == (&player.name, &other.name) => Some(pairing.results.reversed()),
                _ => None,
            });
            results.map_or("·".to_owned(), |results| {
                format!("{}-{}-{}", results.wins, results.draws, results.losses)
            })
        };
        let row = |(player, rank): (&Standing, u32)| {
            let cells = self.standings.iter().map(|other| cell(player, other));
            [rank.to_string(), player.name.clone()].into_iter().chain(cells).collect()
        };
        let ranks = (1..=self.standings.len()).map(|rank| format!("v {rank}"));
        let header = ["#", "Won-drawn-lost"].map(String::from).into_iter().chain(ranks).collect();
        plain_table(header, self.standings.iter().zip(1..).map(row), 2)
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = vec![match self.games == self.planned_games {
            true => {
                format!("{}. Elo is measured from the players' mean.", counted(self.games, "game"))
            }
            false => format!(
                "{} of {} games. Elo is measured from the players' mean.",
                self.games, self.planned_games
            ),
        }];
        let one_sided = |standing: &Standing| {
            standing.rating.elo_low.is_some() != standing.rating.elo_high.is_some()
        };
        if self.standings.iter().any(one_sided) {
            notes.push("Some players took no point from those above them, so the games bound the gap on one side only.".to_owned());
        }
        let repeats: u64 =
            self.pairings.iter().map(|pairing| pairing.pairs - pairing.distinct_pairs).sum();
        if repeats > 0 {
            notes.push(format!("{} of games repeated earlier ones, and so did not narrow the intervals; more openings would.", counted(repeats, "pair")));
        }
        notes.extend(self.forfeits.iter().map(|forfeit| {
            let (lost, manner) = (counted(forfeit.games, "game"), forfeit.end.manner());
            let cause = forfeit.first_detail.lines().next().unwrap_or("");
            format!(
                "{} lost {lost} {manner}. In game {}, {cause}.",
                forfeit.player, forfeit.first_game
            )
        }));
        notes
    }
}

fn elo(estimate: &Estimate) -> String {
    estimate.elo.map_or("-".to_owned(), |elo| signed(elo.round()))
}

/// Rounded outwards, so that it claims no more than was found.
fn interval(estimate: &Estimate) -> String {
    match (
        estimate.elo_low.map(|low| signed(low.floor())),
        estimate.elo_high.map(|high| signed(high.ceil())),
    ) {
        (Some(low), Some(high)) => format!("{low} to {high}"),
        (Some(low), None) => format!("{low} or more"),
        (None, Some(high)) => format!("{high} or less"),
        (None, None) => "no bounds".to_owned(),
    }
}

fn signed(whole: f64) -> String {
    if whole == 0.0 { "0".to_owned() } else { format!("{whole:+}") }
}
