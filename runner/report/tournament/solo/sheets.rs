//! Solo results as tables and notes.

use super::{Figure, Figures, Solo, Standing};
use crate::report::sheet::{Cell, Column, Plot, Sheet};
use crate::text::capitalised;

/// The columns that a narrow terminal does without, in the order in which it gives them up.
const DISPENSABLE: [&str; 3] = ["Games", "Forfeits", "Own moves"];

type Row<'a> = (&'a Standing, usize);

impl Solo {
    pub fn sheets(&self) -> Vec<Sheet> {
        let mut sheets = vec![self.standings_sheet()];
        for baseline in &self.baselines {
            let about = format!(
                "Each player's figure less that of `{baseline}` on the same pieces, as a mean over the games, with its 95% interval."
            );
            sheets.push(self.table(format!("Lead over {baseline}"), about, (true, &[]), &|it| {
                it.against
                    .get(baseline)
                    .filter(|_| it.entry.name != *baseline)
                    .map(|it| &it.figures)
            }));
        }
        let about = "The same, against the player one place lower.".to_owned();
        sheets.push(self.table(
            "Lead over the next player".to_owned(),
            about,
            (true, &[]),
            &|it| it.lead.as_ref().map(|lead| &lead.figures),
        ));
        sheets.retain(|sheet| !sheet.rows.is_empty());
        sheets
    }

    pub fn for_terminal(&self) -> Vec<String> {
        let shown = |(sheet, index): (Sheet, u32)| match index {
            0 => sheet.narrowed(&DISPENSABLE),
            _ => format!("{}\n{}", sheet.title, sheet.for_terminal()),
        };
        self.sheets().into_iter().zip(0..).map(shown).collect()
    }

    fn standings_sheet(&self) -> Sheet {
        let more: [Column<Row>; 3] = [
            ("Own moves", "By guessing", &|(it, _)| it.entry.own_moves_cell()),
            ("Games", "", &|(it, _)| Some(it.games.to_string().into())),
            ("Forfeits", "", &|(it, _)| Some(it.entry.forfeits.to_string().into())),
        ];
        let about = "Means over the games, with their 95% intervals.".to_owned();
        self.table("Standings".to_owned(), about, (false, &more), &|it| Some(&it.means))
    }

    fn table<'a>(
        &'a self,
        title: String,
        about: String,
        (is_lead, more): (bool, &[Column<Row<'a>>]),
        figures: &dyn Fn(&Standing) -> Option<&Figures>,
    ) -> Sheet {
        let of_metric = |(index, metric): (usize, &aireversi_games::Metric)| {
            let all = self.standings.iter().filter_map(|it| figures(it)?.0[index].mean);
            let reach = all.map(f64::abs).fold(1.0, f64::max) * 1.1;
            let cell = move |(it, _): &Row| cell(figures(it)?.0[index], is_lead, reach);
            (capitalised(metric.name), cell)
        };
        let metrics = Vec::from_iter(self.metrics.iter().enumerate().map(of_metric));
        let mut columns: Vec<Column<Row>> = vec![
            ("#", "", &|(_, rank)| Some(rank.to_string().into())),
            ("Player", "", &|(it, _)| Some(it.entry.label.as_str().into())),
        ];
        columns.drain(..usize::from(is_lead));
        let labels = columns.len();
        columns.extend(metrics.iter().map(|(title, cell)| (&**title, "", cell as _)));
        columns.extend(more);
        Sheet::of(title, about, &Vec::from_iter(self.standings.iter().zip(1..)), (labels, &columns))
    }

    pub fn notes(&self) -> Vec<String> {
        let cap = self.max_pieces.map(|cap| format!(" A game is stopped at {cap} pieces."));
        vec![
            format!("Everyone gets the same pieces.{}", cap.unwrap_or_default()),
            "Brackets hold 95% intervals. A figure that was the same in every game has none."
                .to_owned(),
        ]
    }
}

/// Its interval is rounded outwards, so that it claims no more than was found.
fn cell(Figure { mean, interval, .. }: Figure, is_lead: bool, reach: f64) -> Option<Cell> {
    let number = |value: f64, round: fn(f64) -> f64| match round(value * 10.0) / 10.0 {
        tenths if is_lead && tenths != 0.0 => format!("{tenths:+.1}"),
        tenths => format!("{:.1}", tenths + 0.0),
    };
    let place = |value: f64| if is_lead { (1.0 + value / reach) / 2.0 } else { value / reach };
    let (mean, between) = (mean?, if is_lead { " to " } else { "-" });
    let (low, high) = interval.unwrap_or((mean, mean));
    Some(Cell {
        interval: interval
            .map(|_| [number(low, f64::floor), number(high, f64::ceil)].join(between)),
        plot: Some(Plot {
            value: place(mean),
            low: Some(place(low)),
            high: Some(place(high)),
            mark: is_lead.then_some(0.5),
        }),
        ..number(mean, f64::round).into()
    })
}
