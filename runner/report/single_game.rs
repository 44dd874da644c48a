//! The report of a run that is one finished game. One game gives no rating, so the report shows its
//! result and its review instead.

use std::fmt;
use std::path::PathBuf;

use aireversi_games::Game;
use serde::Serialize;

use super::review::{GameReview, GradedMove, PlayedTurn, loss_columns};
use super::table::{ResultTable, TableBuilder};
use crate::arbiter::{GameRecord, HelpCounts};
use crate::assess::Grades;
use crate::evaluators::{evaluator, grading_method};
use crate::plan::RunSpec;
use crate::record::{ReplayStep, read_distinct_games};
use crate::schedule::Schedule;
use crate::terminal::Screen;
use crate::text::{Bilingual, counted, printable, term, tr};

/// `Serialize` produces the keys that a single game adds to the output of `--json`.
#[derive(Serialize)]
pub struct SingleGame {
    #[serde(skip_serializing_if = "HelpCounts::is_empty")]
    help: HelpCounts,
    #[serde(skip)]
    game: &'static dyn Game,
    /// The result, and the sentences that qualify it.
    #[serde(skip)]
    pub result: Vec<Bilingual>,
    /// The players' names with their aids, in seat order.
    #[serde(skip)]
    labels: Vec<Bilingual>,
    #[serde(skip)]
    review: GameReview,
    /// What the losses are measured against.
    #[serde(skip)]
    method: Bilingual,
}

impl SingleGame {
    /// Returns `None` unless the run is a single game that has ended.
    pub fn of(
        folders: &[PathBuf],
        run_spec: &RunSpec,
        grades: &mut Grades,
    ) -> anyhow::Result<Option<Self>> {
        let plan = match run_spec {
            RunSpec::Tournament(plan) if plan.is_one_game() => plan,
            _ => return Ok(None),
        };
        let game = plan.game;
        let mut found = None;
        read_distinct_games(folders, plan, |record: GameRecord, _| {
            let mut turns = Vec::new();
            let last = ReplayStep::each_of_game(plan, &Schedule::of(plan), &record, |step| {
                turns.push(PlayedTurn::of(step));
                Ok(())
            })?;
            found = Some((record.result, turns, last));
            Ok(())
        })?;
        let Some((ended, turns, last)) = found else { return Ok(None) };
        let seats = Vec::from_iter(plan.players.iter().map(|it| (&*it.name, it.is_human())));
        let review = GameReview::of(game, turns, &seats, grades);

        let mut result = vec![ended.outcome()];
        let cause = ended.detail.as_ref().and_then(|detail| detail.lines().next());
        result.extend(cause.map(|cause| tr!("{cause}.", "詳細：{cause}")));
        let awarded = ended.awarded_cells(game, &*last);
        result.extend((awarded > 0).then(|| {
            let cells = counted(awarded.into(), &format!("empty {}", game.info().cell));
            tr!(
                "Neither side could move, and the score includes the {cells}.",
                "両者とも打てなくなったため、残りの {awarded} マスを得点に含めています。"
            )
        }));
        result.extend(ended.help.note());
        let grader = grades.grader();
        Ok(Some(Self {
            help: ended.help,
            game,
            result,
            labels: plan.players.iter().map(|player| player.bilingual_label()).collect(),
            review,
            method: tr!(
                "The grader {grader} gives the {} that a move loses against {}.",
                "採点器 {grader} は、1 手ごとに失う{}を、{}と比べて求めます。",
                term(evaluator(game).unit),
                grading_method(game, grader.0)
            ),
        }))
    }

    /// Returns whether any move was a player's own choice, so that there is something to review.
    pub fn has_choices(&self) -> bool {
        self.review.sides.iter().any(|side| side.loss.is_some())
    }

    /// Returns the review for the script of the HTML report, safe inside a `<script>` element.
    pub fn review_json(&self) -> String {
        serde_json::json!(self.review).to_string().replace('<', "\\u003c")
    }

    /// Returns the tables of the HTML report.
    pub fn tables(&self) -> Vec<ResultTable> {
        let decimals = self.game.info().score_decimals;
        let worst = Vec::from_iter(self.review.sides.iter().flat_map(|side| &side.worst));
        let worst = TableBuilder::new(&worst)
            .player(|it| self.labels[it.turn.seat].clone())
            .column(tr!("Move", "手目"), |it| Some(it.turn.number?.to_string().into()))
            .column(tr!("Played", "実際の手"), |it| Some(it.played.to_uppercase().into()))
            .column(tr!("Better", "より良い手"), |it| Some(it.best.to_uppercase().into()))
            .column(
                tr!("{} lost", "損失（{}）", term(evaluator(self.game).unit).capitalised()),
                |it| {
                    let kind = if it.exact {
                        tr!("exactly ", "ちょうど ")
                    } else {
                        tr!("about ", "約 ")
                    };
                    Some(tr!("{kind}{:.decimals$}", "{kind}{:.decimals$}", it.loss).into())
                },
            )
            .build(
                tr!("Worst moves", "悪手"),
                tr!(
                    "The replay below leads to each of these moves.",
                    "下のリプレイから、それぞれの局面に移動できます。"
                ),
            );
        [self.loss_table(), worst].into_iter().filter(|table| !table.rows.is_empty()).collect()
    }

    fn loss_table(&self) -> ResultTable {
        let rows = Vec::from_iter(self.labels.iter().zip(&self.review.sides));
        let mut table = TableBuilder::new(&rows).player(|(label, _)| (*label).clone());
        if !self.game.is_solo() {
            table = table.label(tr!("Side", "手番"), |(_, side)| term(side.side));
        }
        let about =
            tr!("{} The 95% intervals are in brackets.", "{}括弧内は 95% 区間です。", self.method);
        loss_columns(self.game, table, |(_, side)| side.loss.as_ref())
            .build(tr!("Mean loss", "平均の損失"), about)
    }

    fn mistake(&self, graded: &GradedMove, rank: usize) -> String {
        let number = graded.turn.number.unwrap_or_default();
        let board = graded.diagram(self.game, Screen::Stdout.is_coloured()).unwrap_or_default();
        let explanation = graded.explanation(self.game);
        format!("{rank}. Move {number}: {explanation}\n\n{}", board.trim_end())
    }
}

/// The boards come first, so that the result and the summary are what stays on the screen.
impl fmt::Display for SingleGame {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut parts = Vec::new();
        for (label, side) in self.labels.iter().zip(&self.review.sides) {
            if !side.worst.is_empty() {
                parts.push(format!("Worst moves of {label}"));
                parts.extend(side.worst.iter().zip(1..).map(|(it, rank)| self.mistake(it, rank)));
            } else if side.lists_worst && side.loss.is_some() {
                parts.push(format!("The grader finds no mistake of {label}."));
            }
        }
        if self.has_choices() {
            let table = self.loss_table();
            parts.extend(self.review.chart(self.game));
            parts.extend([table.titled(), table.about.to_string()]);
        }
        parts.push(printable(Bilingual::lines(&self.result).english()));
        f.write_str(&parts.join("\n\n"))
    }
}
