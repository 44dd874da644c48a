//! The results of a single-player game: each player's means, and its leads over other players on
//! the same piece sequences. A metric is one measure of a game, such as the lines cleared. A
//! baseline is a simple reference player, such as `random`.

mod tables;
mod tally;

use std::collections::BTreeMap;

use aireversi_games::Metric;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
pub use tally::Tally;
use tally::Totals;

use super::summary::Entry;
use crate::plan::TournamentSpec;
use crate::stats::{InterimLooks, Mean, Sums};
use crate::text::{Bilingual, tr};

#[derive(Serialize)]
pub struct Solo {
    max_pieces: Option<u32>,
    /// The players, best first.
    standings: Vec<Standing>,
    #[serde(skip)]
    metrics: &'static [Metric],
    /// The names of the baselines, strongest first.
    #[serde(skip)]
    baselines: Vec<&'static str>,
}

#[derive(Serialize)]
struct Standing {
    #[serde(flatten)]
    entry: Entry,
    games: u64,
    #[serde(flatten)]
    means: Figures,
    /// The player's lead over each baseline.
    against: BTreeMap<&'static str, Lead>,
    /// The lead over the next player in the standings.
    lead: Option<Lead>,
}

#[derive(Serialize)]
struct Lead {
    #[serde(flatten)]
    figures: Figures,
    /// Whether the player is significantly ahead in a metric that ranks the players, and not
    /// significantly behind in a more important one.
    better: bool,
}

/// One figure per metric. Each is serialized as `NAME`, `NAME_low` and `NAME_high`.
struct Figures(Vec<Figure>);

#[derive(Clone, Copy)]
struct Figure {
    metric: &'static Metric,
    mean: Option<f64>,
    interval: Option<Mean>,
}

impl Solo {
    pub fn of(
        plan: &TournamentSpec,
        tally: &Tally,
        entries: Vec<Entry>,
        looks: InterimLooks,
    ) -> Self {
        let means = |player: usize| {
            let interval = |sums: &Sums| sums.count_interval(looks.for_intervals());
            Figures::of(tally.metrics, &tally.players[player], interval)
        };
        let mut ranked = Vec::from_iter(0..plan.players.len());
        let is_ranked = Vec::from_iter(entries.iter().map(|entry| !entry.unranked));
        let key = |player: usize| {
            (is_ranked[player], Vec::from_iter(means(player).ranking().map(|it| it.mean)))
        };
        ranked.sort_by(|&a, &b| key(b).partial_cmp(&key(a)).expect("a mean is a number"));
        let place = |player| ranked.iter().take_while(|&&other| other != player).count();
        let lead = |player: usize, other| {
            let lead = Lead::of(tally.metrics, &tally.lead(player, other)?, looks);
            Some(Lead { better: lead.better && is_ranked[player], ..lead })
        };
        let standing = |(player, entry): (usize, Entry)| Standing {
            entry,
            games: tally.players[player][0].count(),
            means: means(player),
            // The tally numbers the baselines after the players.
            against: (tally.baselines.iter().zip(plan.players.len()..))
                .filter_map(|(baseline, other)| Some((baseline.name, lead(player, other)?)))
                .collect(),
            lead: (ranked.get(place(player) + 1))
                .filter(|&&next| is_ranked[next])
                .and_then(|&next| lead(player, next)),
        };
        let mut entries = Vec::from_iter(entries.into_iter().enumerate());
        entries.sort_by_key(|(player, _)| place(*player));
        Self {
            max_pieces: plan.max_pieces,
            standings: entries.into_iter().map(standing).collect(),
            metrics: tally.metrics,
            baselines: tally.baselines.iter().map(|baseline| baseline.name).collect(),
        }
    }

    pub fn entries(&self) -> Vec<&Entry> {
        self.standings.iter().map(|standing| &standing.entry).collect()
    }

    /// Returns a clause that compares the player's games with the baselines, such as "its games are
    /// better than the baseline `random`". It goes into the report's verdict on the player.
    pub fn baseline_comparison(&self, name: &str) -> Option<Bilingual> {
        let standing = self.standings.iter().find(|it| it.entry.name == name && it.games > 1)?;
        let mut words = None;
        for baseline in self.baselines.iter().rev() {
            let lead = standing.against.get(baseline)?;
            let is_ahead = lead.figures.ranking().any(|figure| figure.mean > Some(0.0));
            let how = if is_ahead {
                tr!("not shown to be better", "上回るとは確認できません")
            } else {
                tr!("no better", "上回りません")
            };
            words = Some(match (lead.better, words) {
                (true, _) => tr!(
                    "better than the baseline `{baseline}`",
                    "基準プレイヤー `{baseline}` を上回ります"
                ),
                (false, None) => {
                    return Some(tr!(
                        "its games are {how} than the baseline `{baseline}`",
                        "成績は基準プレイヤー `{baseline}` を{how}"
                    ));
                }
                (false, Some(beaten)) => {
                    return Some(tr!(
                        "its games are {beaten}, but {how} than `{baseline}`",
                        "成績は{beaten}が、`{baseline}` を{how}"
                    ));
                }
            });
        }
        words.map(|beaten| tr!("its games are {beaten}", "成績は{beaten}"))
    }
}

impl Lead {
    fn of(metrics: &'static [Metric], totals: &Totals, looks: InterimLooks) -> Self {
        let ranking = metrics.iter().zip(totals).filter(|(metric, _)| metric.is_used_for_ranking);
        Self {
            better: Sums::is_significantly_ahead(
                ranking.map(|(_, &sums)| sums),
                looks.for_verdicts(),
            ),
            figures: Figures::of(metrics, totals, |sums| sums.lead_interval(looks.for_intervals())),
        }
    }
}

impl Figures {
    fn of(
        metrics: &'static [Metric],
        totals: &Totals,
        interval: impl Fn(&Sums) -> Option<Mean>,
    ) -> Self {
        let figure = |(metric, sums): (_, &Sums)| Figure {
            metric,
            mean: sums.mean(),
            interval: interval(sums),
        };
        Self(metrics.iter().zip(totals).map(figure).collect())
    }

    /// Returns the figures of the metrics that rank the players, most important first.
    fn ranking(&self) -> impl Iterator<Item = &Figure> {
        self.0.iter().filter(|figure| figure.metric.is_used_for_ranking)
    }
}

impl Serialize for Figures {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut map = out.serialize_map(None)?;
        for &Figure { metric, mean, interval } in &self.0 {
            let low = interval.map(|it| it.low);
            let high = interval.map(|it| it.high);
            for (ending, value) in [("", mean), ("_low", low), ("_high", high)] {
                map.serialize_entry(&format!("{}{ending}", metric.name), &value)?;
            }
        }
        map.end()
    }
}
