//! Reports which players of a probe (a run that asks each player about the same positions) are
//! ahead of which, as a table and as sentences. A comparison's `needed` estimates how many
//! positions it would take to show a lead. It is `None` if a lead is already shown.

use super::Summary;
use crate::assess::Comparison;
use crate::plan::MAX_POSITIONS;
use crate::report::assessment::Assessment;
use crate::report::table::{Cell, Plot, ResultTable, TableBuilder};
use crate::text::counted;

/// The maximum number of leads that the conclusion lists. If there are more, it refers to the
/// table.
const MAX_LISTED: usize = 12;

/// Marks a comparison of two different models that were also asked in different ways, such as with
/// different prompts. A lead may then be due to either difference.
const UNFAIR: &str = " (not asked alike)";

impl Summary {
    /// Returns sentences that list the leads that were found, and may suggest a larger probe.
    /// Returns `None` if no two players have answered the same position.
    pub fn conclusion(&self, players: &[Assessment]) -> Option<String> {
        let mut lines = Vec::new();
        for pair in self.comparisons.chunk_by(|a, b| a.players == b.players) {
            let [first, second] = pair[0].players.each_ref().map(|name| label(players, name));
            let caveat = if pair[0].unfair { UNFAIR } else { "" };
            for (sign, ahead, behind) in [(1.0, first, second), (-1.0, second, first)] {
                let leads =
                    pair.iter().filter(|it| it.needed.is_none() && it.difference * sign > 0.0);
                let measures = Vec::from_iter(leads.map(|it| it.measure.title().to_lowercase()));
                lines.extend((!measures.is_empty()).then(|| {
                    format!("{ahead} is ahead of {behind} in: {}{caveat}.", measures.join(", "))
                }));
            }
        }
        if lines.is_empty() {
            self.comparisons.first()?;
            lines.push("No player is shown to be ahead of another.".to_owned());
        } else if lines.len() > MAX_LISTED {
            lines =
                vec![format!("{} leads were found; see the table of comparisons.", lines.len())];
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
            .map(|it| it.max(2 * self.positions as u64));
        lines
            .extend(next.filter(|&next| self.looks.is_finished && next <= MAX_POSITIONS as u64).map(
            |next| {
                format!(
                    "To tell more, repeat the command with `--positions {next} --extend --out FOLDER`, \
                     where FOLDER is this run's folder. The table of comparisons gives the positions that a new probe \
                     would need; an extended one is judged more strictly."
                )
            },
        ));
        Some(lines.join("\n"))
    }
}

pub fn comparison_table(comparisons: &[Comparison], players: &[Assessment]) -> ResultTable {
    let about = format!(
        "Each figure is a difference on the same positions, in percentage points. The \
         intervals are widened for {}, so that in 95% of probes all of them are correct. If \
         a comparison is undecided, the table says how many positions are needed to detect \
         the observed lead, or a lead of 10 points if that is larger. The quality of a move \
         runs from 0 for the worst legal move to 100 for the best.",
        counted(comparisons.len() as u64, "comparison")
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
        .label("Player", |it| label(players, &it.players[0]).into())
        .label("Against", |it| label(players, &it.players[1]).into())
        .label("Measure", |it| it.measure.title().into())
        .column("Lead in % points", |&Comparison { difference, low, high, .. }| {
            let place = |difference: f64| (difference + 1.0) / 2.0;
            Some(Cell {
                interval: Some(format!("{} to {}", bound(low, f64::floor), bound(high, f64::ceil))),
                plot: Some(Plot {
                    value: place(difference),
                    low: Some(place(low)),
                    high: Some(place(high)),
                    mark: Some(0.5),
                }),
                ..points(difference * 100.0).into()
            })
        })
        .column("Finding", |it| {
            let finding = match &it.needed {
                Some(_) if it.is_too_early() => "too early to tell".to_owned(),
                Some(_) if it.is_negligible() => "any lead is under 10 points".to_owned(),
                Some(needed) => {
                    format!("cannot tell; needs {} positions", round_up_count(needed.positions))
                }
                None => if it.difference > 0.0 { "higher" } else { "lower" }.to_owned(),
            };
            Some(if it.unfair { finding + UNFAIR } else { finding }.into())
        })
        .build("Comparisons", about)
}

/// Returns the player's name, followed by any help that it was given, as in `model [assisted]`.
fn label<'a>(players: &'a [Assessment], name: &'a str) -> &'a str {
    players.iter().find(|player| player.name == name).map_or(name, |player| &player.label)
}

/// Rounds up to two significant digits, because the count is only an estimate.
fn round_up_count(count: u64) -> u64 {
    count.next_multiple_of(10u64.pow(count.max(10).ilog10() - 1))
}
