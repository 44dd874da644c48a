//! Formats the results of a single-player game as tables and notes. A baseline is a simple
//! reference player that the others are compared with.

use super::{Figure, Figures, Solo, Standing};
use crate::plan::Task;
use crate::report::table::{Cell, Heading, Plot, ResultTable, TableBuilder, range, unsigned_range};
use crate::stats::Mean;
use crate::text::{Bilingual, term, tr};

/// The columns to drop, in this order, if the terminal is too narrow.
const OPTIONAL_COLUMNS: [&str; 3] = ["Games", "Forfeits", "Own moves"];

/// A player's results and its rank, which is 1 for the best player.
type Row<'a> = (&'a Standing, usize);

impl Solo {
    pub fn tables(&self) -> Vec<ResultTable> {
        let rows = self.rows();
        let players = || TableBuilder::new(&rows).player(|(it, _)| it.entry.label.clone());
        let mut tables = vec![self.standings_table()];
        for baseline in &self.baselines {
            let about = tr!(
                "Each figure is the player's result minus that of `{baseline}` on the same pieces. It is a mean over the games, with its 95% interval.",
                "各数値は、同じミノ順での `{baseline}` との成績の差です。全ゲームの平均と、その 95% 区間を示します。"
            );
            let table = self.add_metrics(players(), true, |it| {
                Some(&it.against.get(baseline).filter(|_| it.entry.name != *baseline)?.figures)
            });
            tables.push(table.build(tr!("Lead over {baseline}", "{baseline} との差"), about));
        }
        let about = tr!(
            "Each figure is the player's result minus that of the player one place lower.",
            "各数値は、順位が 1 つ下のプレイヤーとの成績の差です。"
        );
        let table = self.add_metrics(players(), true, |it| Some(&it.lead.as_ref()?.figures));
        tables.push(table.build(tr!("Lead over the next player", "次の順位との差"), about));
        tables.retain(|table| !table.rows.is_empty());
        tables
    }

    pub fn for_terminal(&self) -> Vec<String> {
        let shown = |(table, index): (ResultTable, u32)| match index {
            0 => table.narrowed(&OPTIONAL_COLUMNS),
            _ => format!("{}\n{}", table.title, table.for_terminal()),
        };
        self.tables().into_iter().zip(0..).map(shown).collect()
    }

    pub fn standings_table(&self) -> ResultTable {
        let rows = self.rows();
        let table = TableBuilder::new(&rows)
            .label(Bilingual::verbatim("#"), |(it, place)| it.entry.rank_label(*place))
            .player(|(it, _)| it.entry.label.clone());
        self.add_metrics(table.linked_to(Task::Play), false, |it| Some(&it.means))
            .column(Heading::own_moves(), |(it, _)| it.entry.own_moves_cell())
            .column(tr!("Games", "ゲーム数"), |(it, _)| Some(it.games.to_string().into()))
            .linked_to(None)
            .column(tr!("Forfeits", "反則負け"), |(it, _)| {
                Some(it.entry.forfeits.to_string().into())
            })
            .build(
                tr!("Standings", "順位表"),
                tr!(
                    "Each figure is a mean over the games, with its 95% interval.",
                    "各数値は、全ゲームの平均とその 95% 区間です。"
                ),
            )
    }

    fn rows(&self) -> Vec<Row<'_>> {
        self.standings.iter().zip(1..).collect()
    }

    /// Adds a column for each of the game's metrics.
    fn add_metrics<'a, 'b>(
        &self,
        mut table: TableBuilder<'a, Row<'b>>,
        is_lead: bool,
        figures: impl Fn(&Standing) -> Option<&Figures>,
    ) -> TableBuilder<'a, Row<'b>> {
        for (index, metric) in self.metrics.iter().enumerate() {
            let means = self.standings.iter().filter_map(|it| figures(it)?.0[index].mean);
            let axis_limit = means.map(f64::abs).fold(1.0, f64::max) * 1.1;
            let heading = term(metric.name).capitalised();
            table =
                table.column(heading, |(it, _)| cell(figures(it)?.0[index], is_lead, axis_limit));
        }
        table
    }

    pub fn notes(&self) -> Vec<Bilingual> {
        let cap = self
            .max_pieces
            .map(|cap| {
                tr!(" A game is stopped at {cap} pieces.", "ゲームは {cap} ミノで打ち切ります。")
            })
            .unwrap_or_default();
        vec![
            tr!("Everyone gets the same pieces.{cap}", "ミノの順番は全員同じです。{cap}"),
            tr!(
                "Brackets hold 95% intervals. A figure that was the same in every game has none.",
                "括弧内は 95% 区間です。全ゲームで同じだった数値には区間がありません。"
            ),
        ]
    }
}

/// Builds the cell for a figure. The interval is rounded outwards, so that it never overstates the
/// precision. The cell's plot ends at `axis_limit`. It starts at 0, or at `-axis_limit` if the
/// figure is a lead over another player.
fn cell(Figure { mean, interval, .. }: Figure, is_lead: bool, axis_limit: f64) -> Option<Cell> {
    let number = |value: f64, round: fn(f64) -> f64| match round(value * 10.0) / 10.0 {
        tenths if is_lead && tenths != 0.0 => format!("{tenths:+.1}"),
        // Adding 0.0 turns -0.0 into 0.0.
        tenths => format!("{:.1}", tenths + 0.0),
    };
    let place =
        |value: f64| if is_lead { (1.0 + value / axis_limit) / 2.0 } else { value / axis_limit };
    let mean = mean?;
    let between = if is_lead { range } else { unsigned_range };
    let Mean { low, high, .. } = interval.unwrap_or(Mean { mean, low: mean, high: mean });
    Some(Cell {
        interval: interval.map(|_| between(number(low, f64::floor), number(high, f64::ceil))),
        plot: Some(Plot {
            value: place(mean),
            low: Some(place(low)),
            high: Some(place(high)),
            mark: is_lead.then_some(0.5),
        }),
        ..number(mean, f64::round).into()
    })
}
