//! A summary as tables for the terminal.

use std::fmt;

use comfy_table::{CellAlignment, LineStyle, Table, TableStyle};

use super::summary::{Results, Standing, Summary};
use crate::stats::{Estimate, Rate};
use crate::terminal::stdout_width;
use crate::text::{counted, printable};

/// A cross-table of more players is wider than any terminal; `--json` has every pairing.
const LARGEST_CROSS_TABLE: usize = 24;

/// The columns that a narrow terminal does without, in the order in which it gives them up.
const DISPENSABLE: [&str; 5] = ["Games", "Forfeits", "Score", "Lead over next", "W-D-L"];

/// A title, and each player's cell. A column in which nobody has one is left out.
type Column<'a> = (&'a str, &'a dyn Fn(&Standing) -> Option<String>);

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
        let percent = |share: f64| (share * 100.0).round();
        let columns: [Column; 10] = [
            ("Player", &|standing| Some(standing.label.clone())),
            ("Elo", &|standing| Some(elo(&standing.rating))),
            ("95% interval", &|standing| Some(interval(&standing.rating))),
            ("Own moves", &|standing| {
                let Rate { rate, rate_low, rate_high } = standing.own_moves.as_ref()?.rate;
                Some(format!("{}% ({}-{})", percent(rate), percent(rate_low), percent(rate_high)))
            }),
            ("By guessing", &|standing| {
                Some(format!("{}%", percent(standing.own_moves.as_ref()?.chance)))
            }),
            ("Games", &|standing| Some(standing.results.games.to_string())),
            ("W-D-L", &|standing| Some(won_drawn_lost(standing.results))),
            ("Score", &|Standing { results, .. }| {
                let score = (2 * results.wins + results.draws) as f64 / results.games as f64 * 50.0;
                score.is_finite().then(|| format!("{score:.1}%"))
            }),
            ("Forfeits", &|standing| Some(standing.forfeits.to_string())),
            ("Lead over next", &|standing| {
                standing
                    .lead
                    .filter(|lead| lead.elo.is_some())
                    .map(|lead| format!("{} ({})", elo(&lead), interval(&lead)))
            }),
        ];
        let without = |dropped: &[&str]| {
            let is_used = |(title, cell): &&Column| {
                !dropped.contains(title)
                    && self.standings.iter().any(|standing| cell(standing).is_some())
            };
            let shown: Vec<_> = columns.iter().filter(is_used).collect();
            let header = std::iter::once("#")
                .chain(shown.iter().map(|(title, _)| *title))
                .map(String::from)
                .collect();
            let row = |(standing, rank): (&Standing, u32)| {
                std::iter::once(rank.to_string())
                    .chain(shown.iter().map(|(_, cell)| cell(standing).unwrap_or_default()))
                    .collect()
            };
            plain_table(header, self.standings.iter().zip(1..).map(row), 2)
        };
        let fits =
            |table: &String| table.lines().all(|line| line.chars().count() <= stdout_width());
        (0..DISPENSABLE.len())
            .map(|count| without(&DISPENSABLE[..count]))
            .find(fits)
            .unwrap_or_else(|| without(&DISPENSABLE))
    }

    fn cross_table(&self) -> String {
        let cell = |player: &Standing, other: &Standing| {
            let results = self.pairings.iter().find_map(|pairing| match &pairing.players {
                [a, b] if (a, b) == (&player.name, &other.name) => Some(pairing.results),
                [a, b] if (b, a) == (&player.name, &other.name) => Some(pairing.results.reversed()),
                _ => None,
            });
            results.map_or("·".to_owned(), won_drawn_lost)
        };
        let row = |(player, rank): (&Standing, u32)| {
            let cells = self.standings.iter().map(|other| cell(player, other));
            [rank.to_string(), player.label.clone()].into_iter().chain(cells).collect()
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
            notes.push("Some players took no point from those above them. That gap could be any size, so bounds are missing.".to_owned());
        }
        let repeats: u64 =
            self.pairings.iter().map(|pairing| pairing.pairs - pairing.distinct_pairs).sum();
        if repeats > 0 {
            notes.push(format!("{} of games repeated earlier ones, and so did not narrow the intervals; more openings would.", counted(repeats, "pair")));
        }
        if self
            .standings
            .iter()
            .filter_map(|standing| standing.own_moves.as_ref())
            .any(|moves| moves.own < moves.turns)
        {
            notes.push("Own moves are the turns in which a player found a legal move. Its Elo includes the random moves made for it.".to_owned());
        }
        for Standing { name, restarts, own_moves, .. } in &self.standings {
            if let Some(moves) = own_moves.as_ref().filter(|moves| moves.unreadable > 0) {
                notes.push(format!("{} of the {} answers of {name} held no move; the record has the `kind` of each.", moves.unreadable, moves.answers));
            }
            let restarted = restarts.filter(|&count| count > 0).map(|count| counted(count, "time"));
            notes.extend(restarted.map(|times| {
                format!("The server of {name} was restarted {times}; incidents.jsonl says why.")
            }));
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

fn won_drawn_lost(results: Results) -> String {
    format!("{}-{}-{}", results.wins, results.draws, results.losses)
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
