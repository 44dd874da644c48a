//! The table that sums up a probe in one row for each player, and the table of a diagnosis.

use aireversi_games::Game;

use super::assessment::{Assessment, Headline, loss_cell, rows_of};
use super::table::{Cell, Heading, ResultTable, TableBuilder};
use crate::assess::{Expense, Loss, PlaysLike};
use crate::evaluators::evaluator;
use crate::stats::Mean;
use crate::text::{capitalised, dollars};

/// Costs are given for this many moves, because one move costs a fraction of a cent.
pub const MOVES_PER_COST: f64 = 1000.0;

pub fn headline(game: &dyn Game, players: &[Assessment]) -> ResultTable {
    let unit = evaluator(game).unit;
    let about = format!(
        "The {unit} lost are those of a move against the best one. A turn in which the player found \
        no legal move counts as the worst legal move."
    );
    let level = " The level is the bundled one that is nearest in strength, judging by that loss. \
        Its brackets hold the levels that the data allow.";
    let loss = |it: &Assessment| it.headline.as_ref()?.loss;
    let plays_like = |it: &Assessment| it.headline.as_ref()?.plays_like;
    let axis = loss_axis(players.iter().filter_map(loss));
    let table = rows_of(players)
        .column(Heading::with_baseline("Legal at once", "Chance"), |it| {
            Some(Cell::against_chance(it.playing.as_ref()?.first_legal))
        })
        .column(Heading::with_baseline(format!("{} lost", capitalised(unit)), "Random"), |it| {
            loss(it).map(|Loss { lost, chance, .. }| loss_cell(game, lost, chance, axis))
        })
        .column("Plays like", |it| plays_like(it).map(level_cell));
    let has_levels = players.iter().any(|it| plays_like(it).is_some());
    expense_columns(table, |it| it.headline.as_ref().map(|it| it.expense))
        .build("Headline", about + if has_levels { level } else { "" })
}

/// Adds the columns for the time and the cost of a move.
pub fn expense_columns<T>(
    table: TableBuilder<'_, T>,
    expense: impl Fn(&T) -> Option<Expense>,
) -> TableBuilder<'_, T> {
    table
        .column("Seconds a move", |it| {
            let Mean { mean, low, high } = expense(it)?.seconds_per_move?;
            let decimals = (2.0 - mean.log10().ceil()).clamp(0.0, 3.0) as usize;
            // Times are recorded in whole milliseconds.
            Some(match mean < 0.001 {
                true => "under 0.001".into(),
                false => Cell {
                    interval: Some(format!("{low:.decimals$}-{high:.decimals$}")),
                    ..format!("{mean:.decimals$}").into()
                },
            })
        })
        .column("Cost of 1,000", |it| {
            let Mean { mean, low, high } = expense(it)?.cost_per_move?;
            let [mean, low, high] = [mean, low, high].map(|it| dollars(it * MOVES_PER_COST));
            Some(Cell { interval: Some(format!("{low}-{high}")), ..mean.into() })
        })
}

pub fn diagnosis(game: &dyn Game, players: &[Assessment]) -> ResultTable {
    let about = "The player got the board as text. It was asked to list the legal moves, and then, \
        given their list, to choose one. The chance is that of random lists of the same lengths.";
    let axis = loss_axis(players.iter().filter_map(|it| it.controls.choose));
    let unit = capitalised(evaluator(game).unit);
    rows_of(players)
        .column("Exact lists", |it| Some(Cell::rate(it.controls.legal.as_ref()?.exact?, None)))
        .column(Heading::with_baseline("Listed moves legal", "Chance"), |it| {
            Some(Cell::against_chance(it.controls.legal.as_ref()?.right?))
        })
        .column(Heading::with_baseline("Legal moves listed", "Chance"), |it| {
            Some(Cell::against_chance(it.controls.legal.as_ref()?.found?))
        })
        .column(Heading::with_baseline(format!("{unit} lost when choosing"), "Random"), |it| {
            it.controls.choose.map(|Loss { lost, chance, .. }| loss_cell(game, lost, chance, axis))
        })
        .build("Rules and strategy by themselves", about)
}

/// Returns the sentence of each player's diagnosis.
pub fn diagnoses(players: &[Assessment]) -> impl Iterator<Item = &str> {
    let headlines = players.iter().filter_map(|it| it.headline.as_ref());
    headlines.filter_map(|Headline { diagnosis, .. }| Some(&*diagnosis.as_ref()?.sentence))
}

fn level_cell(PlaysLike { level, low, high }: PlaysLike) -> Cell {
    let range = match () {
        _ if low == high => None,
        _ if high == "strongest" && low == level => Some("or better".to_owned()),
        _ if low == level => Some(format!("up to {high}")),
        _ if high == level => Some(format!("down to {low}")),
        _ => Some(format!("{low} to {high}")),
    };
    Cell { interval: range, ..level.into() }
}

fn loss_axis(losses: impl Iterator<Item = Loss>) -> f64 {
    losses.map(|it| it.lost.high.max(it.chance)).fold(1.0, f64::max) * 1.05
}
