//! Draws the course of one game for the terminal, as a bar for each move.

use aireversi_games::Game;

use super::phase::space;
use super::{GameReview, GradedMove};
use crate::evaluators::evaluator;
use crate::text::signed_decimal;

/// The number of rows on each side of the axis.
const ROWS: usize = 4;
/// In a longer game, each column stands for several moves.
const MAX_COLUMNS: usize = 64;
/// The axis has a number at every this many columns.
const TICK_COLUMNS: usize = 10;

impl GameReview {
    /// Returns `None` if there is no move. The score of a solo game is a heuristic value that means
    /// nothing by itself, so the height of its stack is drawn instead.
    pub fn chart(&self, game: &dyn Game) -> Option<String> {
        let value = |graded: &GradedMove| match game.is_solo() {
            true => space(game, &graded.turn.position).0 as f64,
            false => graded.score,
        };
        let step = self.moves.len().div_ceil(MAX_COLUMNS).max(1);
        let columns = Vec::from_iter(self.moves.chunks(step));
        let values = Vec::from_iter(columns.iter().flat_map(|moves| moves.last()).map(value));
        let top = values.iter().map(|it| it.abs()).reduce(f64::max)?.max(1.0).ceil();
        let row = |level: usize, sign: f64| {
            let filled = |value: f64| sign * value / top * ROWS as f64 - (level - 1) as f64;
            let half = if sign > 0.0 { '▄' } else { '▀' };
            let bars = String::from_iter(values.iter().map(|&value| match filled(value) {
                0.75.. => '█',
                0.25.. => half,
                _ => ' ',
            }));
            let label = if level == ROWS { signed_decimal(sign * top, 0) } else { String::new() };
            format!("{label:>4} │{bars}")
        };
        let listed = || self.sides.iter().flat_map(|side| &side.worst);
        let axis = String::from_iter(columns.iter().map(|moves| {
            let is_listed = |it: &GradedMove| listed().any(|bad| bad.turn.number == it.turn.number);
            if moves.iter().any(is_listed) { '?' } else { '─' }
        }));
        let ticks = (1..=columns.len() / TICK_COLUMNS).map(|tick| tick * TICK_COLUMNS * step);
        let ticks = String::from_iter(ticks.map(|number| format!("{number:>TICK_COLUMNS$}")));

        let mut lines = vec![match game.sides() {
            [first, _] => {
                format!("The lead of {first} after each move, in {}", evaluator(game).unit)
            }
            _ => "The height of the stack at each move".to_owned(),
        }];
        lines.extend((1..=ROWS).rev().map(|level| row(level, 1.0)));
        lines.push(format!("   0 ┼{axis}"));
        lines.extend((1..=ROWS).filter(|_| !game.is_solo()).map(|level| row(level, -1.0)));
        lines.extend((!ticks.is_empty()).then(|| format!("      {ticks}")));
        Some(Vec::from_iter(lines.iter().map(|line| line.trim_end())).join("\n"))
    }
}
