//! Ratings and pairings as tables and notes.

use super::{Duels, Pairing, Results, Standing};
use crate::report::sheet::{Cell, Column, Heading, Plot, Sheet};
use crate::stats::Estimate;
use crate::text::counted;

/// A cross-table of more players is wider than any terminal; the page and `--json` have every pairing.
const LARGEST_IN_TERMINAL: usize = 24;

/// With fewer, the normal approximation claims too much.
const FEWEST_NORMAL_PAIRS: u64 = 20;

const MOST_LISTED_PAIRINGS: usize = 30;

/// The columns that a narrow terminal does without, in the order in which it gives them up.
const DISPENSABLE: [&str; 5] = ["Games", "Forfeits", "Score", "Lead over next", "W-D-L"];

/// The rating plot reaches this far past the outermost rating.
const PLOT_MARGIN: f64 = 250.0;

impl Duels {
    pub fn for_terminal(&self) -> Vec<String> {
        let mut tables = vec![self.standings_sheet().narrowed(&DISPENSABLE)];
        if (3..=LARGEST_IN_TERMINAL).contains(&self.standings.len()) {
            tables.push(self.cross_table().narrowed(&[]));
        }
        tables.extend(
            self.pairings_sheet()
                .filter(|_| self.pairings.len() == 1)
                .map(|sheet| sheet.for_terminal()),
        );
        tables
    }

    pub fn sheets(&self) -> Vec<Sheet> {
        let cross_table = (self.standings.len() > 2).then(|| self.cross_table());
        [self.standings_sheet()]
            .into_iter()
            .chain(cross_table)
            .chain(self.pairings_sheet())
            .collect()
    }

    fn standings_sheet(&self) -> Sheet {
        let ratings = self.standings.iter().filter_map(|it| it.rating.elo);
        let reach = ratings.map(f64::abs).fold(0.0, f64::max) + PLOT_MARGIN;
        let place = |elo: f64| (1.0 + elo / reach) / 2.0;
        let bound = |elo: Option<f64>| elo.filter(|elo| elo.abs() <= reach).map(place);
        let columns: [Column<(&Standing, u32)>; 10] = [
            ("#", "", &|(_, rank)| Some(rank.to_string().into())),
            ("Player", "", &|(it, _)| Some(it.entry.label.as_str().into())),
            ("Elo", "", &|(it, _)| Some(elo(&it.rating).into())),
            ("95% interval", "", &|(Standing { rating, .. }, _)| {
                let (low, high) = (bound(rating.elo_low), bound(rating.elo_high));
                let plot = rating.elo.map(|elo| Plot {
                    value: place(elo),
                    low,
                    high,
                    mark: Some(place(0.0)),
                });
                Some(Cell { plot, ..interval(rating).into() })
            }),
            ("Own moves", "By guessing", &|(it, _)| it.entry.own_moves_cell()),
            ("Games", "", &|(it, _)| Some(it.results.games.to_string().into())),
            ("W-D-L", "", &|(it, _)| Some(won_drawn_lost(it.results).into())),
            ("Score", "", &|(it, _)| Some(format!("{:.1}%", score(it.results)? * 100.0).into())),
            ("Forfeits", "", &|(it, _)| Some(it.entry.forfeits.to_string().into())),
            ("Lead over next", "", &|(it, _)| {
                let lead = it.lead.filter(|lead| lead.elo.is_some())?;
                Some(Cell { interval: Some(interval(&lead)), ..elo(&lead).into() })
            }),
        ];
        let about = "The dot is a player's rating, the bar its 95% interval, and the tick a rating \
            of 0. A bar that fades goes on past the edge.";
        Sheet::of(
            "Standings",
            about,
            &Vec::from_iter(self.standings.iter().zip(1..)),
            (2, &columns),
        )
    }

    fn pairings_sheet(&self) -> Option<Sheet> {
        let with_error = |figure: Option<f64>, error: Option<f64>| {
            Some(format!("{:+.1} ± {:.1}", figure?, error?).into())
        };
        let normal = |it: &Pairing| it.normal.filter(|_| it.distinct_pairs >= FEWEST_NORMAL_PAIRS);
        let columns: [Column<Pairing>; 6] = [
            ("Pairing", "", &|it| Some(it.players.join(" v ").into())),
            ("Pentanomial", "", &|it| {
                it.normal.map(|_| it.pentanomial.map(|pairs| pairs.to_string()).join(" ").into())
            }),
            ("Plain Elo", "", &|it| with_error(normal(it)?.elo, normal(it)?.elo_err95)),
            ("nElo", "", &|it| with_error(normal(it)?.nelo, normal(it)?.nelo_err95)),
            ("LOS", "", &|it| {
                Some(format!("{:.1}%", (100.0 * normal(it)?.los?).clamp(0.1, 99.9)).into())
            }),
            ("Discs a game", "", &|it| {
                with_error(
                    Some(it.disc_margin?.mean),
                    Some(it.disc_margin?.high - it.disc_margin?.mean),
                )
            }),
        ];
        let about = "For the first of the two. The pentanomial counts the pairs of games in which it took 0, ½, 1, 1½ and 2 \
            points. Plain Elo, nElo and the likelihood of superiority are by the normal approximation, and shown from 20 pairs on.";
        let sheet = (self.pairings.len() <= MOST_LISTED_PAIRINGS)
            .then(|| Sheet::of("Pairings", about, &self.pairings, (1, &columns)));
        sheet.filter(|sheet| !sheet.rows.is_empty())
    }

    fn cross_table(&self) -> Sheet {
        let mut met = std::collections::HashMap::new();
        for pairing in &self.pairings {
            let [a, b] = &pairing.players;
            met.extend([((a, b), pairing.results), ((b, a), pairing.results.reversed())]);
        }
        let cell = |player: &Standing, other: &Standing| match met
            .get(&(&player.entry.name, &other.entry.name))
        {
            Some(&results) => Cell {
                heat: score(results).map(|score| 2.0 * score - 1.0),
                ..won_drawn_lost(results).into()
            },
            None => Cell { heat: Some(0.0), ..Cell::from("·") },
        };
        let row = |(player, rank): (&Standing, u32)| {
            let cells = self.standings.iter().map(|other| cell(player, other));
            [rank.to_string().into(), player.entry.label.as_str().into()]
                .into_iter()
                .chain(cells)
                .collect()
        };
        let ranks = (1..=self.standings.len()).map(|rank| format!("v {rank}"));
        let titles = ["#", "Won-drawn-lost"].map(String::from).into_iter().chain(ranks);
        Sheet {
            title: "Cross-table".to_owned(),
            about: "Each row's games against each column.".to_owned(),
            columns: titles.map(|title| Heading { title, beside: "" }).collect(),
            rows: self.standings.iter().zip(1..).map(row).collect(),
            labels: 2,
        }
    }

    /// For a match of two.
    pub fn conclusion(&self) -> Option<String> {
        let [first, second] = &self.standings[..] else { return None };
        let (lead, ahead, behind) = (first.lead.as_ref()?, &first.entry.label, &second.entry.label);
        Some(match lead.elo_low.is_some_and(|low| low > 0.0) {
            true => format!("{ahead} is stronger than {behind}."),
            false => "Neither is shown to be the stronger.".to_owned(),
        })
    }

    pub fn notes(&self) -> Vec<String> {
        let zero = self.anchor.as_deref().unwrap_or("the players' mean");
        let mut notes = vec![format!("Elo is measured from {zero}.")];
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
        notes
    }
}

fn score(results: Results) -> Option<f64> {
    (results.games > 0)
        .then(|| (2 * results.wins + results.draws) as f64 / (2 * results.games) as f64)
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
