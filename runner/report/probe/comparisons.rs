//! Reports which players of a probe (a run that asks each player about the same positions) are
//! ahead of which, as a table and as sentences. A comparison's `needed` estimates how many
//! positions it would take to show a lead. It is `None` if a lead is already shown.

use super::Summary;
use crate::assess::Comparison;
use crate::plan::MAX_POSITIONS;
use crate::report::assessment::Assessment;
use crate::report::table::{Cell, Plot, ResultTable, TableBuilder, range};
use crate::text::{Bilingual, counted, tr};

/// The maximum number of leads that the conclusion lists. If there are more, it refers to the
/// table.
const MAX_LISTED: usize = 12;

/// Marks a comparison of two different models that were also asked in different ways, such as with
/// different prompts. A lead may then be due to either difference.
fn caveat(comparison: &Comparison) -> Bilingual {
    if comparison.unfair {
        tr!(" (not asked alike)", "（質問の条件が異なります）")
    } else {
        Bilingual::default()
    }
}

impl Summary {
    /// Returns sentences that list the leads that were found, and may suggest a larger probe.
    /// Returns `None` if no two players have answered the same position.
    pub fn conclusion(&self, players: &[Assessment]) -> Option<Bilingual> {
        let mut lines = Vec::new();
        for pair in self.comparisons.chunk_by(|a, b| a.players == b.players) {
            let [first, second] = pair[0].players.each_ref().map(|name| label(players, name));
            let caveat = caveat(&pair[0]);
            for (sign, ahead, behind) in [(1.0, &first, &second), (-1.0, &second, &first)] {
                let leads =
                    pair.iter().filter(|it| it.needed.is_none() && it.difference * sign > 0.0);
                let measures = Vec::from_iter(leads.map(|it| it.measure.title().to_lowercase()));
                lines.extend((!measures.is_empty()).then(|| {
                    tr!(
                        "{ahead} is ahead of {behind} in: {}{caveat}.",
                        "{ahead} は {behind} を次の点で上回っています：{}{caveat}。",
                        Bilingual::list(&measures)
                    )
                }));
            }
        }
        if lines.is_empty() {
            self.comparisons.first()?;
            lines.push(tr!(
                "No player is shown to be ahead of another.",
                "ほかを上回ると確認できたプレイヤーはいません。"
            ));
        } else if lines.len() > MAX_LISTED {
            lines = vec![tr!(
                "{} leads were found; see the table of comparisons.",
                "{} 件の差が見つかりました。比較の表を参照してください。",
                lines.len()
            )];
        }
        let undecided = self
            .comparisons
            .iter()
            .filter_map(|it| it.needed.as_ref().filter(|_| !it.is_negligible()));
        // Suggest at least twice as many positions, because adding only a few would mostly retest
        // the same data.
        let next = undecided
            .map(|it| round_up_count(it.positions_if_extended))
            .min()
            .map(|it| it.max(2 * self.positions as u64))
            .filter(|_| !self.own_positions);
        lines
            .extend(next.filter(|&next| self.looks.is_finished && next <= MAX_POSITIONS as u64).map(
            |next| {
                tr!("To tell more, repeat the command with `--positions {next} --extend --out FOLDER`, \
                     where FOLDER is this run's folder. The table of comparisons gives the positions that a new probe \
                     would need; an extended one is judged more strictly.", "さらに調べるには、`--positions {next} --extend --out FOLDER` を付けて同じコマンドを実行してください（`FOLDER` はこの実行のフォルダーです）。比較の表にあるのは新しいプローブに必要な局面数で、延長したプローブはより厳しく判定されます。"
                )
            },
        ));
        Some(Bilingual::lines(lines))
    }
}

pub fn comparison_table(comparisons: &[Comparison], players: &[Assessment]) -> ResultTable {
    let count = comparisons.len() as u64;
    let counted = counted(count, "comparison");
    let about = tr!(
        "Each figure is a difference on the same positions, in percentage points. The \
         intervals are widened for {counted}, so that in 95% of probes all of them are correct. If \
         a comparison is undecided, the table says how many positions are needed to detect \
         the observed lead, or a lead of 10 points if that is larger. The quality of a move \
         runs from 0 for the worst legal move to 100 for the best.",
        "各数値は、同じ局面での差（パーセントポイント）です。95% のプローブですべての区間が正しくなるよう、{count} 件の比較に合わせて区間を広げています。決着しない比較には、観測された差（10 ポイント未満なら 10 ポイント）の検出に必要な局面数を示します。手の質は、最悪の合法手を 0、最善手を 100 とします。"
    );
    let points = |points: f64| format!("{:+}", points.round() as i64).replace("+0", "0");
    // Bounds are rounded outwards, but never to 0, which would suggest that the lead is not
    // significant.
    let bound = |share: f64, outwards: fn(f64) -> f64| match outwards(share * 100.0) {
        whole if whole == 0.0 && share != 0.0 => {
            format!("{:+.1}", share.signum() * (share.abs() * 100.0).max(0.1))
        }
        whole => points(whole),
    };
    TableBuilder::new(comparisons)
        .label(tr!("Player", "プレイヤー"), |it| label(players, &it.players[0]))
        .label(tr!("Against", "比較相手"), |it| label(players, &it.players[1]))
        .label(tr!("Measure", "指標"), |it| it.measure.title())
        .column(
            tr!("Lead in % points", "差（ポイント）"),
            |&Comparison { difference, low, high, .. }| {
                let place = |difference: f64| (difference + 1.0) / 2.0;
                Some(Cell {
                    interval: Some(range(bound(low, f64::floor), bound(high, f64::ceil))),
                    plot: Some(Plot {
                        value: place(difference),
                        low: Some(place(low)),
                        high: Some(place(high)),
                        mark: Some(0.5),
                    }),
                    ..points(difference * 100.0).into()
                })
            },
        )
        .column(tr!("Finding", "結果"), |it| {
            let finding = match &it.needed {
                Some(_) if it.is_too_early() => tr!("too early to tell", "判断は時期尚早"),
                Some(_) if it.is_negligible() => {
                    tr!("any lead is under 10 points", "差があっても 10 ポイント未満")
                }
                Some(needed) => {
                    tr!(
                        "cannot tell; needs {} positions",
                        "判断できず（{} 局面が必要）",
                        round_up_count(needed.positions)
                    )
                }
                None => {
                    if it.difference > 0.0 {
                        tr!("higher", "上回る")
                    } else {
                        tr!("lower", "下回る")
                    }
                }
            };
            Some((finding + caveat(it)).into())
        })
        .build(tr!("Comparisons", "比較"), about)
}

/// Returns the player's name, followed by any help that it was given, as in `model [assisted]`.
fn label(players: &[Assessment], name: &str) -> Bilingual {
    let player = players.iter().find(|player| player.name == name);
    player.map_or(Bilingual::verbatim(name), |player| player.label.clone())
}

/// Rounds up to two significant digits, because the count is only an estimate.
fn round_up_count(count: u64) -> u64 {
    count.next_multiple_of(10u64.pow(count.max(10).ilog10() - 1))
}
