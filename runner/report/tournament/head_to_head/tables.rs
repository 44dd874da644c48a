//! Formats ratings and pairings as tables and notes. A pairing is two players that meet, and a pair
//! is two of their games with the same opening and the colours swapped.

use super::{HeadToHead, LadderRating, Pairing, Results, Standing};
use crate::plan::{LADDER, Rung, Task};
use crate::report::table::{Cell, Heading, Plot, ResultTable, TableBuilder, range};
use crate::report::versus;
use crate::stats::Estimate;
use crate::text::{Bilingual, Noun, counted, signed_decimal, tr};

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

impl HeadToHead {
    pub fn for_terminal(&self) -> Vec<String> {
        let mut tables = vec![self.narrowed_standings()];
        if self.has_cross_table() && self.standings.len() <= MAX_TERMINAL_PLAYERS {
            tables.push(self.cross_table().narrowed(&[]));
        }
        tables.extend(
            self.pairings_table()
                .filter(|_| self.pairings.len() == 1 && self.rating.is_none())
                .map(|table| {
                    format!("{}\n\n{}", table.for_terminal(), Bilingual::lines(legend(&table)))
                }),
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
        let about = tr!(
            "The dot is a player's rating, the bar is its 95% interval, and the tick is a \
            rating of 0. A bar that fades goes on past the edge. W-D-L is games won, drawn and lost.",
            "点はレーティング、帯はその 95% 区間、縦線はレーティング 0 の位置です。端が薄れている帯は、図の外まで続きます。「勝-分-敗」は、勝ち、引き分け、負けの局数です。"
        );
        TableBuilder::new(&Vec::from_iter(self.standings.iter().zip(1..)))
            .label(Bilingual::verbatim("#"), |(it, rank): &(&Standing, usize)| {
                it.entry.rank_label(*rank)
            })
            .player(|(it, _)| it.entry.label.clone())
            .column(Bilingual::verbatim("Elo"), |(it, _)| Some(elo(&it.rating).into()))
            .column(
                tr!("95% interval", "95% 区間"),
                |(Standing { rating, entry, fixed, .. }, _)| {
                    if entry.unranked {
                        return Some(tr!("not ranked", "順位なし").into());
                    }
                    let low = bound(rating.elo_low);
                    let high = bound(rating.elo_high);
                    let plot = rating.elo.map(|elo| Plot {
                        value: place(elo),
                        low,
                        high,
                        mark: Some(place(0.0)),
                    });
                    let text = if *fixed { tr!("fixed", "固定") } else { interval(rating) };
                    Some(Cell { plot, ..text.into() })
                },
            )
            .linked_to(Task::Play)
            .column(Heading::own_moves(), |(it, _)| it.entry.own_moves_cell())
            .column(tr!("Games", "対局数"), |(it, _)| Some(it.results.games.to_string().into()))
            .linked_to(None)
            .column(tr!("W-D-L", "勝-分-敗"), |(it, _)| Some(won_drawn_lost(it.results).into()))
            .column(tr!("Score", "勝率"), |(it, _)| {
                Some(format!("{:.1}%", score(it.results)? * 100.0).into())
            })
            .column(tr!("Forfeits", "反則負け"), |(it, _)| {
                Some(it.entry.forfeits.to_string().into())
            })
            .column(tr!("Lead over next", "次の順位との差"), |(it, _)| {
                let lead = it.lead.filter(|lead| lead.elo.is_some())?;
                Some(Cell { interval: Some(interval(&lead)), ..elo(&lead).into() })
            })
            .build(tr!("Standings", "順位表"), about)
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
            .label(tr!("Pairing", "対戦"), |it| versus(&it.players))
            .column(tr!("Pentanomial", "ペアの得点分布"), |it| {
                it.normal.map(|_| it.pentanomial.map(|pairs| pairs.to_string()).join(" ").into())
            })
            .column(tr!("Plain Elo", "単純な Elo 差"), |it| {
                with_error(normal(it)?.elo, normal(it)?.elo_err95, 1)
            })
            .column(Bilingual::verbatim("nElo"), |it| {
                with_error(normal(it)?.nelo, normal(it)?.nelo_err95, 1)
            })
            .column(Bilingual::verbatim("LOS"), |it| {
                Some(format!("{:.1}%", (100.0 * normal(it)?.los?).clamp(0.1, 99.9)).into())
            })
            .column(tr!("Mean margin", "平均得点差"), |it| {
                let margin = it.disc_margin?;
                with_error(Some(margin.mean), Some(margin.high - margin.mean), self.score_decimals)
            })
            .build(tr!("Pairings", "対戦ごとの統計"), Bilingual::default());
        let about = tr!(
            "The figures are for the first player. {}",
            "数値は、先に書いたプレイヤーから見たものです。{}",
            Bilingual::join(legend(&table), tr!(" ", ""))
        );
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
            None => Cell { heat: Some(0.0), ..Cell::from("·".to_owned()) },
        };
        let row = |(player, rank): (&Standing, usize)| {
            let cells = self.standings.iter().map(|other| cell(player, other));
            [player.entry.rank_label(rank).into(), player.entry.label.clone().into()]
                .into_iter()
                .chain(cells)
                .collect()
        };
        let ranks = self.standings.iter().zip(1..).map(|(it, rank)| match it.entry.unranked {
            true => tr!("v {}", "対 {}", it.entry.name),
            false => tr!("v {rank}", "対 {rank}"),
        });
        let titles =
            [Bilingual::verbatim("#"), tr!("Won-drawn-lost", "勝-分-敗")].into_iter().chain(ranks);
        ResultTable {
            title: tr!("Cross-table", "対戦表"),
            about: tr!(
                "Each cell shows the results of the row's player against the column's player.",
                "各欄は、行のプレイヤーから見た、列のプレイヤーとの対戦成績です。"
            ),
            columns: titles.map(Heading::new).collect(),
            rows: self.standings.iter().zip(1..).map(row).collect(),
            labels: 2,
        }
    }

    pub fn sprt_with_players(&self) -> Option<Bilingual> {
        let sprt = self.sprt.as_ref()?;
        Some(Bilingual::lines([sprt.sentence(), sprt.for_players(&self.pairings[0].players)]))
    }

    /// Returns a sentence that says where a player stands on the ladder, or which of exactly two
    /// players is stronger.
    pub fn conclusion(&self) -> Option<Bilingual> {
        if let Some(rating) = &self.rating {
            return rating.sentence();
        }
        let [first, second] = &self.standings[..] else { return None };
        let ahead = &first.entry.label;
        let behind = &second.entry.label;
        Some(if second.entry.unranked {
            tr!(
                "Neither is shown to be the stronger, because {behind} made no move of its own: the runner played a random move for it in every turn.",
                "どちらが強いかは確認できません。{behind} は自力で一手も打たず、すべての手番がランダムな代打ちだったためです。"
            )
        } else if self.has_verdict {
            tr!("{ahead} is stronger than {behind}.", "{ahead} は {behind} より強いと言えます。")
        } else if first.lead.is_some_and(|lead| lead.excludes_zero()) {
            // An unfinished run may be checked again and again, so its verdict needs more evidence
            // than the 95% interval gives.
            tr!(
                "{ahead} is ahead of {behind}, but it is too early for a verdict.",
                "{ahead} が {behind} をリードしていますが、判定にはまだ早すぎます。"
            )
        } else {
            tr!("Neither is shown to be the stronger.", "どちらが強いかは確認できません。")
        })
    }

    pub fn notes(&self) -> Vec<Bilingual> {
        let default = if self.standings.iter().any(|it| it.fixed) {
            tr!("random, by the ladder", "基準ラダーの `random` ")
        } else {
            tr!("the players' mean", "全プレイヤーの平均")
        };
        let zero = self.anchor.as_ref().map_or(default, |name| tr!("{name}", "{name} "));
        let mut notes = vec![match &self.unranked_anchor {
            Some(name) => {
                tr!(
                    "Elo is measured from {zero}, because the anchor {name} is not ranked.",
                    "基準に指定した {name} に順位がないため、Elo は、{zero}を 0 としています。"
                )
            }
            None => tr!("Elo is measured from {zero}.", "Elo は、{zero}を 0 としています。"),
        }];
        let one_sided = |standing: &Standing| {
            standing.rating.elo_low.is_some() != standing.rating.elo_high.is_some()
        };
        if self.standings.iter().any(one_sided) {
            notes.push(tr!("Some players took no point from those above them. The difference in Elo between them could be of any size, so some bounds are missing.", "上位の相手から 1 点も取れなかったプレイヤーがいます。その Elo 差はいくらでも大きい可能性があるため、区間の一部には上限や下限がありません。"));
        }
        let repeats: u64 =
            self.pairings.iter().map(|pairing| pairing.pairs - pairing.distinct_pairs).sum();
        if repeats > 0 {
            notes.push(tr!("{} of games repeated earlier ones, and so did not narrow the intervals; more openings would.", "{}の対局は以前と同じ内容だったため、区間を狭める効果がありませんでした。序盤を増やせば狭まります。", Noun::Pair.counted(repeats)));
        }
        notes.extend(self.overlap_note());
        notes.extend(self.sprt.as_ref().and_then(|sprt| sprt.note(self.pairings[0].pairs)));
        notes
    }

    /// Returns a note on the pairing that loses the most evidence because its games share moves and
    /// so are not independent. Returns `None` if no pairing loses any.
    fn overlap_note(&self) -> Option<Bilingual> {
        let worth = |it: &&Pairing| it.effective_pairs / it.distinct_pairs as f64;
        // A few exact repeats among many pairs cost too little to mention.
        let affected = Vec::from_iter(self.pairings.iter().filter(|it| worth(it) < 0.999));
        let worst = affected.iter().min_by(|a, b| worth(a).total_cmp(&worth(b)))?;
        let others = match affected.len() as u64 - 1 {
            0 => Bilingual::default(),
            count => {
                let others = counted(count, "other pairing");
                tr!(
                    " Games also share moves in {others}.",
                    "ほかの {count} 組の対戦でも手順が重なっています。"
                )
            }
        };
        Some(tr!(
            "The games of {} share many moves, so their {} pairs count as {:.1} independent ones.{others} More openings would tell more.",
            "{} の対局は手順の重なりが多いため、{} ペアを独立な {:.1} ペア分として数えています。{others}序盤を増やせば、より確かな結果が得られます。",
            versus(&worst.players),
            worst.pairs,
            worst.effective_pairs
        ))
    }
}

impl LadderRating {
    fn sentence(&self) -> Option<Bilingual> {
        let Self { name, estimate, is_precise, is_out_of_range, precision } = self;
        let rating = estimate.elo?;
        let describe = |level: &Rung| format!("{} ({})", level.name, signed(level.elo));
        let below = LADDER.levels().rfind(|it| it.elo <= rating).map(describe);
        let above = LADDER.levels().find(|it| it.elo > rating).map(describe);
        let place = match (below, above) {
            (Some(below), Some(above)) => {
                tr!("between {below} and {above}", "{below} と {above} の間")
            }
            (Some(below), None) => tr!("above {below}", "{below} より上"),
            (None, Some(above)) => tr!("below {above}", "{above} より下"),
            (None, None) => return None,
        };
        let shortfall = match is_precise {
            true => Bilingual::default(),
            false if *is_out_of_range => tr!(
                " That is beyond the ladder, so more games would tell little.",
                "基準ラダーの範囲外のため、対局を増やしてもほとんど変わりません。"
            ),
            false => tr!(
                " A precision of {precision} Elo needs more games.",
                "{precision} Elo の精度を得るには、さらに対局が必要です。"
            ),
        };
        Some(tr!(
            "{name} is rated {} ({}), {place}.{shortfall}",
            "{name} のレーティングは {}（{}）で、{place}です。{shortfall}",
            elo(estimate),
            interval(estimate)
        ))
    }
}

/// Returns a definition of each term that is a column of the table.
fn legend(table: &ResultTable) -> Vec<Bilingual> {
    let terms = [
        (
            "Pentanomial",
            tr!(
                "the pairs of games in which the first player took 0, ½, 1, 1½ and 2 points",
                "先に書いたプレイヤーが 0、½、1、1½、2 点を取ったペアの数"
            ),
        ),
        (
            "Plain Elo",
            tr!(
                "its lead by the normal approximation, as fastchess and cutechess give it",
                "`fastchess` や `cutechess` と同じ正規近似で求めたリード"
            ),
        ),
        (
            "nElo",
            tr!(
                "normalized Elo, which is that lead relative to the spread of the results",
                "そのリードを結果のばらつきで正規化した値"
            ),
        ),
        (
            "LOS",
            tr!(
                "the likelihood of superiority, or the probability that it is the stronger",
                "相手より強い確率"
            ),
        ),
        (
            "Mean margin",
            tr!("its score minus its opponent's at the end of a game", "終局時の相手との得点差"),
        ),
    ];
    let define = |(term, meaning): (&str, Bilingual)| {
        let title = &table.columns.iter().find(|it| it.title.english() == term)?.title;
        Some(tr!("{title}: {meaning}.", "「{title}」は、{meaning}です。"))
    };
    terms.into_iter().filter_map(define).collect()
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
fn interval(estimate: &Estimate) -> Bilingual {
    match (
        estimate.elo_low.map(|low| signed(low.floor())),
        estimate.elo_high.map(|high| signed(high.ceil())),
    ) {
        (Some(low), Some(high)) => range(low, high),
        (Some(low), None) => tr!("{low} or more", "{low} 以上"),
        (None, Some(high)) => tr!("{high} or less", "{high} 以下"),
        (None, None) => tr!("no bounds", "上下限なし"),
    }
}

fn signed(whole: f64) -> String {
    if whole == 0.0 { "0".to_owned() } else { format!("{whole:+}") }
}
