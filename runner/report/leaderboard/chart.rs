//! Lays out a chart of the players' quality against the time or the cost of their moves.
//! `leaderboard.html` draws it as SVG, in the units of this file.

use aireversi_games::Game;

use super::RatedPlayer;
use crate::assess::Expense;
use crate::report::assessment::{Assessment, loss_title};
use crate::report::headline::MOVES_PER_COST;
use crate::text::{Bilingual, shortened, tr};

/// The edges of the area in which the points lie. The whole chart is 560 by 360 units.
const LEFT: f64 = 52.0;
const RIGHT: f64 = 548.0;
const TOP: f64 = 14.0;
const BOTTOM: f64 = 312.0;

/// The size of one letter of a label, a little on the large side.
const LETTER_WIDTH: f64 = 6.8;
const LINE_HEIGHT: f64 = 14.0;
const MAX_LABEL_BYTES: usize = 32;
/// The space between a point and its label.
const LABEL_GAP: f64 = 8.0;

/// The smallest value on the horizontal axis, which is logarithmic and so has no 0.
const MIN_EXPENSE: f64 = 0.001;
const MAX_VERTICAL_TICKS: f64 = 7.0;

pub struct Chart {
    pub title: Bilingual,
    pub x_title: Bilingual,
    pub x_ticks: Vec<Tick>,
    pub y_ticks: Vec<Tick>,
    pub points: Vec<Point>,
    /// The height of the line for a random move.
    pub chance: Option<f64>,
}

pub struct Tick {
    pub at: f64,
    pub text: String,
}

pub struct Point {
    pub name: String,
    pub x: f64,
    pub y: f64,
    /// The ends of the interval of the quality.
    pub ends: [f64; 2],
    /// Whether no faster or cheaper player is as good.
    pub is_best_value: bool,
    /// `None` if the label would cover another one.
    pub label: Option<Label>,
}

pub struct Label {
    pub text: String,
    /// The left end of the baseline.
    pub x: f64,
    pub y: f64,
}

/// One player's figures. The players are given best first.
struct Sample<'a> {
    name: &'a Bilingual,
    quality: f64,
    bounds: [Option<f64>; 2],
    expense: Expense,
}

/// What the vertical axis shows.
struct Quality {
    title: Bilingual,
    is_lower_better: bool,
    chance: Option<f64>,
}

impl Chart {
    pub fn of_ratings(players: &[RatedPlayer]) -> impl Iterator<Item = Self> + use<> {
        let samples =
            players.iter().filter_map(|RatedPlayer { entry, rating, expense, .. }| {
                let bounds = [rating.elo_low, rating.elo_high];
                Some(Sample { name: &entry.label, quality: rating.elo?, bounds, expense: *expense })
            });
        let quality =
            Quality {
                title: tr!("Elo", "レーティング"), is_lower_better: false, chance: None
            };
        Self::against_time_and_cost(&Vec::from_iter(samples), &quality)
    }

    pub fn of_losses(
        game: &dyn Game,
        players: &[Assessment],
    ) -> impl Iterator<Item = Self> + use<> {
        let mut chance = None;
        let samples = Vec::from_iter(players.iter().filter_map(|player| {
            let headline = player.headline.as_ref()?;
            let loss = headline.loss?;
            chance = Some(loss.chance);
            let bounds = [loss.lost.low, loss.lost.high].map(Some);
            let expense = headline.expense;
            Some(Sample { name: &player.label, quality: loss.lost.mean, bounds, expense })
        }));
        let title = loss_title(game);
        Self::against_time_and_cost(&samples, &Quality { title, is_lower_better: true, chance })
    }

    fn against_time_and_cost(
        samples: &[Sample],
        quality: &Quality,
    ) -> impl Iterator<Item = Self> + use<> {
        let seconds = |it: &Expense| Some(it.seconds_per_move?.mean);
        let cost = |it: &Expense| Some(it.cost_per_move?.mean * MOVES_PER_COST);
        let by_time = Self::of(
            samples,
            quality,
            (tr!("time", "時間"), tr!("Seconds a move", "1 手あたりの秒数")),
            seconds,
        );
        let by_cost = Self::of(
            samples,
            quality,
            (
                tr!("cost", "費用"),
                tr!("US dollars for 1,000 moves", "1,000 手あたりの費用（米ドル）"),
            ),
            cost,
        );
        by_time.into_iter().chain(by_cost)
    }

    /// Returns `None` if no player has this kind of expense.
    fn of(
        samples: &[Sample],
        quality: &Quality,
        (noun, x_title): (Bilingual, Bilingual),
        expense: impl Fn(&Expense) -> Option<f64>,
    ) -> Option<Self> {
        let exponent = |it: &Sample| Some(expense(&it.expense)?.max(MIN_EXPENSE).log10());
        let shown = Vec::from_iter(samples.iter().filter_map(|it| Some((it, exponent(it)?))));
        let [first, last] = range(shown.iter().map(|(_, exponent)| *exponent))?;
        let first = first.floor();
        let last = last.floor() + 1.0;
        // The first tick is moved off the edge, because the fastest players lie on it.
        let x = |exponent: f64| {
            LEFT + 14.0 + (exponent - first) / (last - first) * (RIGHT - LEFT - 28.0)
        };

        let values =
            shown.iter().flat_map(|(it, _)| it.bounds.into_iter().flatten().chain([it.quality]));
        let [low, high] = range(values.chain(quality.chance))?;
        let step = tick_step((high - low).max(1.0));
        let low = (low / step).floor() * step;
        let high = ((high / step).floor() + 1.0) * step;
        let y = |value: f64| {
            let share = (value - low) / (high - low);
            TOP + (BOTTOM - TOP) * if quality.is_lower_better { share } else { 1.0 - share }
        };

        let mut cheapest = f64::INFINITY;
        let mut points = Vec::from_iter(shown.iter().map(|&(sample, exponent)| Point {
            name: sample.name.to_string(),
            x: x(exponent),
            y: y(sample.quality),
            ends: [y(sample.bounds[0].unwrap_or(low)), y(sample.bounds[1].unwrap_or(high))],
            is_best_value: exponent < cheapest && {
                cheapest = exponent;
                true
            },
            label: None,
        }));
        place_labels(&mut points);
        let x_tick =
            |exponent: i32| Tick { at: x(exponent.into()), text: 10f64.powi(exponent).to_string() };
        let y_tick = |index: u32| {
            let value = low + f64::from(index) * step;
            Tick { at: y(value), text: ((value * 100.0).round() / 100.0).to_string() }
        };
        Some(Self {
            title: tr!("{} against {noun}", "{}と{noun}", quality.title),
            x_title,
            x_ticks: (first as i32..=last as i32).map(x_tick).collect(),
            y_ticks: (0..=((high - low) / step).round() as u32).map(y_tick).collect(),
            points,
            chance: quality.chance.map(y),
        })
    }
}

fn range(values: impl Iterator<Item = f64>) -> Option<[f64; 2]> {
    values.map(|it| [it, it]).reduce(|[low, high], [value, _]| [low.min(value), high.max(value)])
}

/// Returns a round distance between ticks, for an axis of this length.
fn tick_step(length: f64) -> f64 {
    let least = length / MAX_VERTICAL_TICKS;
    let power = 10f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].map(|it| it * power).into_iter().find(|&it| it >= least).unwrap_or(10.0 * power)
}

/// Puts each label beside its point, where it covers no point and no earlier label.
fn place_labels(points: &mut [Point]) {
    // Each entry holds the left and right edges of something that is drawn, and its middle height.
    let mut taken = Vec::from_iter(points.iter().map(|it| (it.x - 4.0, it.x + 4.0, it.y)));
    for point in points {
        let text = shortened(&point.name, MAX_LABEL_BYTES);
        let width = LETTER_WIDTH * text.len() as f64;
        let sides = [point.x + LABEL_GAP, point.x - LABEL_GAP - width];
        let shifts = [0.0, 0.5, -0.5, 1.0, -1.0].map(|lines| lines * LINE_HEIGHT);
        let mut places = shifts.into_iter().flat_map(|shift| sides.map(|x| (x, point.y + shift)));
        let free = places.find(|&(x, y)| {
            let covers = |&(left, right, middle): &(f64, f64, f64)| {
                x < right && left < x + width && (y - middle).abs() < LINE_HEIGHT - 1.0
            };
            x > LEFT && x + width < RIGHT && y > TOP - LABEL_GAP && !taken.iter().any(covers)
        });
        taken.extend(free.map(|(x, y)| (x, x + width, y)));
        point.label = free.map(|(x, y)| Label { text, x, y: y + 4.0 });
    }
}
