//! Formats ratings and pairings as tables and notes. A pairing is two players that meet, and a pair
//! is two of their games with the same opening and the colours swapped.

use super::{HeadToHead, LadderRating, Pairing, Results, Standing};
use crate::plan::{LADDER, Rung};
use crate::report::table::{Cell, Heading, Plot, ResultTable, TableBuilder};
use crate::stats::Estimate;
use crate::text::{counted, signed_decimal};

/// A cross-table with more players is too wide for a terminal. The HTML report and `--json` still
/// include every pairing.
const MAX_TERMINAL_PLAYERS: usize = 24;

/// The statistics of a pairing assume that its mean score is normally distributed. With fewer
/// independent pairs of games than this, they would be overconfident, and are not shown.
const MIN_PAIRS_FOR_STATISTICS: f64 = 20.0;

/// With more pairings than this, the table of pairings is left out.
const MAX_LISTED_PAIRINGS: usize = 30;

/// The columns to drop, in this order, if the terminal is too narrow.
const OPTIONAL_COLUMNS: [&str; 5] = ["Games", "Forfeits", "Score", "Lead over next", "W-D-L"];

/// The rating plot extends this far beyond the lowest and the highest rating, in Elo.
const PLOT_MARGIN: f64 = 250.0;

/// The columns of the table of pairings, each with its explanation.
const PAIRING_TERMS: [(&str, &str); 5] = [
    ("Pentanomial", "the pairs of games in which the first player took 0, ½, 1, 1½ and 2 points"),
    ("Plain Elo", "its lead by the normal approximation, as fastchess and cutechess give it"),
    ("nElo", "normalized Elo, which is that lead relative to the spread of the results"),
    ("LOS", "the likelihood of superiority, or the probability that it is the stronger"),
    ("Mean margin", "its score minus its opponent's at the end of a game"),
];

impl HeadToHead {
    pub fn for_terminal(&self) -> Vec<String> {
        let mut tables = vec![self.narrowed_standings()];
        if self.has_cross_table() && self.standings.len() <= MAX_TERMINAL_PLAYERS {
            tables.push(self.cross_table().narrowed(&[]));
        }
        tables.extend(
            self.pairings_table()
                .filter(|_| self.pairings.len() == 1 && self.rating.is_none())
                .map(|table| format!("{}\n\n{}", table.for_terminal(), legend(&table).join("\n"))),
        );
        tables
    }

    pub fn tables(&self) -> Vec<ResultTable> {
        let cross_table = self.has_cross_table().then(|| self.cross_table());
        [self.standings_table()]
            .into_iter()
            .chain(cross_table)
            .chain(self.pairings_table())
            .collect()
    }

    pub fn narrowed_standings(&self) -> String {
        self.standings_table().narrowed(&OPTIONAL_COLUMNS)
    }

    fn has_cross_table(&self) -> bool {
        self.standings.len() > 2 && self.rating.is_none()
    }

    pub fn standings_table(&self) -> ResultTable {
        let ratings = self.standings.iter().filter_map(|it| it.rating.elo);
        let left = ratings.clone().fold(0.0, f64::min) - PLOT_MARGIN;
        let right = ratings.fold(0.0, f64::max) + PLOT_MARGIN;
        let place = |elo: f64| (elo - left) / (right - left);
        let bound = |elo: Option<f64>| elo.filter(|elo| (left..=right).contains(elo)).map(place);
        let about = "The dot is a player's rating, the bar is its 95% interval, and the tick is a \
            rating of 0. A bar that fades goes on past the edge. W-D-L is games won, drawn and lost.";
        TableBuilder::new(&Vec::from_iter(self.standings.iter().zip(1..)))
            .label("#", |(it, rank): &(&Standing, usize)| it.entry.rank_label(*rank))
            .label(Heading::bilingual("Player", "プレイヤー"), |(it, _)| {
                it.entry.label.clone()
            })
            .column("Elo", |(it, _)| Some(elo(&it.rating).into()))
            .column(
                Heading::bilingual("95% interval", "95% 区間"),
                |(Standing { rating, entry, fixed, .. }, _)| {
                    if entry.unranked {
                        return Some("not ranked".into());
                    }
                    let low = bound(rating.elo_low);
                    let high = bound(rating.elo_high);
                    let plot = rating.elo.map(|elo| Plot {
                        value: place(elo),
                        low,
                        high,
                        mark: Some(place(0.0)),
                    });
                    let text = if *fixed { "fixed".to_owned() } else { interval(rating) };
                    Some(Cell { plot, ..text.into() })
                },
            )
            .column(Heading::own_moves(), |(it, _)| it.entry.own_moves_cell())
            .column(Heading::bilingual("Games", "対局数"), |(it, _)| {
                Some(it.results.games.to_string().into())
            })
            .column(Heading::bilingual("W-D-L", "勝-分-敗"), |(it, _)| {
                Some(won_drawn_lost(it.results).into())
            })
            .column(Heading::bilingual("Score", "勝率"), |(it, _)| {
                Some(format!("{:.1}%", score(it.results)? * 100.0).into())
            })
            .column(Heading::bilingual("Forfeits", "反則負け"), |(it, _)| {
                Some(it.entry.forfeits.to_string().into())
            })
            .column(Heading::bilingual("Lead over next", "次の順位との差"), |(it, _)| {
                let lead = it.lead.filter(|lead| lead.elo.is_some())?;
                Some(Cell { interval: Some(interval(&lead)), ..elo(&lead).into() })
            })
            .build("Standings", about)
    }

    fn pairings_table(&self) -> Option<ResultTable> {
        if self.pairings.len() > MAX_LISTED_PAIRINGS {
            return None;
        }
        let with_error = |figure: Option<f64>, error: Option<f64>, decimals: usize| {
            Some(format!("{} ± {:.decimals$}", signed_decimal(figure?, decimals), error?).into())
        };
        let normal =
            |it: &Pairing| it.normal.filter(|_| it.effective_pairs >= MIN_PAIRS_FOR_STATISTICS);
        let table = TableBuilder::new(&self.pairings)
            .label("Pairing", |it| it.players.join(" v "))
            .column("Pentanomial", |it| {
                it.normal.map(|_| it.pentanomial.map(|pairs| pairs.to_string()).join(" ").into())
            })
            .column("Plain Elo", |it| with_error(normal(it)?.elo, normal(it)?.elo_err95, 1))
            .column("nElo", |it| with_error(normal(it)?.nelo, normal(it)?.nelo_err95, 1))
            .column("LOS", |it| {
                Some(format!("{:.1}%", (100.0 * normal(it)?.los?).clamp(0.1, 99.9)).into())
            })
            .column("Mean margin", |it| {
                let margin = it.disc_margin?;
                with_error(Some(margin.mean), Some(margin.high - margin.mean), self.score_decimals)
            })
            .build("Pairings", "");
        let about = format!("The figures are for the first player. {}", legend(&table).join(" "));
        (!table.rows.is_empty()).then_some(ResultTable { about, ..table })
    }

    /// Builds the table of each player's results against each opponent.
    fn cross_table(&self) -> ResultTable {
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
        let row = |(player, rank): (&Standing, usize)| {
            let cells = self.standings.iter().map(|other| cell(player, other));
            [player.entry.rank_label(rank).into(), player.entry.label.as_str().into()]
                .into_iter()
                .chain(cells)
                .collect()
        };
        let ranks = self.standings.iter().zip(1..).map(|(it, rank)| match it.entry.unranked {
            true => format!("v {}", it.entry.name),
            false => format!("v {rank}"),
        });
        let titles = ["#", "Won-drawn-lost"].map(String::from).into_iter().chain(ranks);
        ResultTable {
            title: "Cross-table".to_owned(),
            about: "Each cell shows the results of the row's player against the column's player."
                .to_owned(),
            columns: titles.map(Heading::new).collect(),
            rows: self.standings.iter().zip(1..).map(row).collect(),
            labels: 2,
        }
    }

    /// Returns a sentence that says where a player stands on the ladder, or which of exactly two
    /// players is stronger.
    pub fn conclusion(&self) -> Option<String> {
        if let Some(rating) = &self.rating {
            return rating.sentence();
        }
        let [first, second] = &self.standings[..] else { return None };
        let ahead = &first.entry.label;
        let behind = &second.entry.label;
        Some(if second.entry.unranked {
            format!(
                "Neither is shown to be the stronger, because {behind} made no move of its own: the runner played a random move for it in every turn."
            )
        } else if self.has_verdict {
            format!("{ahead} is stronger than {behind}.")
        } else if first.lead.is_some_and(|lead| lead.excludes_zero()) {
            // An unfinished run may be checked again and again, so its verdict needs more evidence
            // than the 95% interval gives.
            format!("{ahead} is ahead of {behind}, but it is too early for a verdict.")
        } else {
            "Neither is shown to be the stronger.".to_owned()
        })
    }

    pub fn notes(&self) -> Vec<String> {
        let default =
            if self.rating.is_some() { "random, by the ladder" } else { "the players' mean" };
        let zero = self.anchor.as_deref().unwrap_or(default);
        let mut notes = vec![match &self.unranked_anchor {
            Some(name) => {
                format!("Elo is measured from {zero}, because the anchor {name} is not ranked.")
            }
            None => format!("Elo is measured from {zero}."),
        }];
        let one_sided = |standing: &Standing| {
            standing.rating.elo_low.is_some() != standing.rating.elo_high.is_some()
        };
        if self.standings.iter().any(one_sided) {
            notes.push("Some players took no point from those above them. The difference in Elo between them could be of any size, so some bounds are missing.".to_owned());
        }
        let repeats: u64 =
            self.pairings.iter().map(|pairing| pairing.pairs - pairing.distinct_pairs).sum();
        if repeats > 0 {
            notes.push(format!("{} of games repeated earlier ones, and so did not narrow the intervals; more openings would.", counted(repeats, "pair")));
        }
        notes.extend(self.overlap_note());
        notes.extend(self.sprt.as_ref().and_then(|sprt| sprt.note(self.pairings[0].pairs)));
        notes
    }

    /// Returns a note on the pairing that loses the most evidence because its games share moves and
    /// so are not independent. Returns `None` if no pairing loses any.
    fn overlap_note(&self) -> Option<String> {
        let worth = |it: &&Pairing| it.effective_pairs / it.distinct_pairs as f64;
        let affected = Vec::from_iter(
            self.pairings.iter().filter(|it| it.effective_pairs < it.distinct_pairs as f64),
        );
        let worst = affected.iter().min_by(|a, b| worth(a).total_cmp(&worth(b)))?;
        let others = match affected.len() as u64 - 1 {
            0 => String::new(),
            others => format!(" Games also share moves in {}.", counted(others, "other pairing")),
        };
        Some(format!(
            "The games of {} share many moves, so their {} pairs count as {:.1} independent ones.{others} More openings would tell more.",
            worst.players.join(" v "),
            worst.pairs,
            worst.effective_pairs
        ))
    }
}

impl LadderRating {
    fn sentence(&self) -> Option<String> {
        let Self { name, estimate, is_precise, precision } = self;
        let rating = estimate.elo?;
        let describe = |level: &Rung| format!("{} ({})", level.name, signed(level.elo));
        let below = LADDER.levels().rfind(|it| it.elo <= rating).map(describe);
        let above = LADDER.levels().find(|it| it.elo > rating).map(describe);
        let place = match (below, above) {
            (Some(below), Some(above)) => format!("between {below} and {above}"),
            (Some(below), None) => format!("above {below}"),
            (None, above) => format!("below {}", above?),
        };
        let shortfall = match is_precise {
            true => String::new(),
            false => format!(" A precision of {precision} Elo needs more games."),
        };
        Some(format!(
            "{name} is rated {} ({}), {place}.{shortfall}",
            elo(estimate),
            interval(estimate)
        ))
    }
}

/// Returns a definition of each term that is a column of the table.
fn legend(table: &ResultTable) -> Vec<String> {
    let shown =
        PAIRING_TERMS.iter().filter(|(term, _)| table.columns.iter().any(|it| it.title == *term));
    shown.map(|(term, meaning)| format!("{term}: {meaning}.")).collect()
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

/// Formats the interval. It is rounded outwards, so that it never overstates the precision.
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
