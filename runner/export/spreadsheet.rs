//! Exports CSV files. Text is escaped so that a spreadsheet never runs a player's output as a
//! formula.

use std::io::Write;
use std::path::PathBuf;

use aireversi_games::Game;
use serde_json::{Value, json};

use super::each_step;
use crate::arbiter::{GameResult, Trial};
use crate::assess::{Grades, attempts, tokens_written};
use crate::evaluators::evaluator;
use crate::plan::{RunSpec, Task};
use crate::record::{History, ReplayStep, read_distinct_games};
use crate::report::UsageReport;
use crate::text::printable;

/// What each row of a CSV file represents.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Rows {
    Games,
    Turns,
    /// Each attempt of each turn
    Answers,
    /// The requests, tokens and cost of each model, and their total
    Usage,
}

impl Rows {
    pub fn file_name(self) -> &'static str {
        ["games.csv", "turns.csv", "answers.csv", "usage.csv"][self as usize]
    }
}

fn game_columns(game: &dyn Game) -> Vec<String> {
    let own: Vec<String> = match game.is_solo() {
        true => ["player"]
            .into_iter()
            .chain(game.info().metrics.iter().map(|it| it.name))
            .chain(["end", "seed"])
            .map(String::from)
            .collect(),
        false => {
            let sides = game.sides().iter();
            let rest = ["winner", "end", "start"].map(String::from);
            sides
                .clone()
                .map(|&side| side.into())
                .chain(sides.map(|side| format!("{side}_score")))
                .chain(rest)
                .collect()
        }
    };
    [vec!["game".into()], own, vec!["transcript".into(), "detail".into()]].concat()
}

fn game_row(game: &dyn Game, result: &GameResult) -> Value {
    let mut row = json!(result.metrics);
    for ((&side, player), score) in game.sides().iter().zip(&result.players).zip(&result.score) {
        (row[side], row[format!("{side}_score")]) = (json!(player), json!(score));
    }
    (row["game"], row["player"]) = (json!(result.id), json!(result.players[0]));
    row["start"] = json!(result.start.as_ref().map(|start| start.replace('-', ".")));
    row
}

/// The `LOST` column is written with the evaluator's unit as a prefix, as in `discs_lost`.
const TURN_COLUMNS: [&str; 13] = [
    "board",
    "legal_moves",
    "move",
    "by",
    "answers",
    "ms",
    "best_move",
    LOST,
    "random_loss",
    "exact",
    "read",
    "image",
    "reply",
];
const LOST: &str = "lost";
const ANSWER_COLUMNS: [&str; 17] = [
    "attempt",
    "move",
    "meant",
    "verdict",
    "kind",
    "ms",
    "temperature",
    "strict",
    "tokens",
    "reply",
    "reasoning",
    "prompt",
    "input_tokens",
    "thinking_tokens",
    "cost",
    "model",
    "provider",
];
const USAGE_COLUMNS: [&str; 7] =
    ["player", "model", "requests", "input_tokens", "output_tokens", "thinking_tokens", "cost"];

/// The player name of the totals row in the usage file.
const ALL_PLAYERS: &str = "(all)";

pub fn write_csv(
    folders: &[PathBuf],
    run_spec: &RunSpec,
    rows: Rows,
    grades: &Grades,
    out: impl Write,
) -> anyhow::Result<()> {
    let mut out = csv::Writer::from_writer(out);
    let keys = match run_spec {
        RunSpec::Tournament(_) => &["game", "turn", "player", "side"][..],
        RunSpec::Probe(_) => &["trial", "position", "task", "player", "side"],
    };
    let of_games = game_columns(run_spec.game());
    let columns = match rows {
        Rows::Games => of_games.iter().map(String::as_str).collect(),
        Rows::Turns => [keys, &TURN_COLUMNS].concat(),
        Rows::Answers => [keys, &ANSWER_COLUMNS].concat(),
        Rows::Usage => USAGE_COLUMNS.into(),
    };
    let lost = format!("{}_lost", evaluator(run_spec.game()).unit);
    out.write_record(columns.iter().map(|&column| if column == LOST { &lost } else { column }))?;
    // Each column takes its value from the first of `parts` that has that key.
    let mut write = |parts: &[&Value]| {
        let value = |column: &&str| {
            parts.iter().find_map(|part| part.get(column)).map_or(String::new(), cell)
        };
        anyhow::Ok(out.write_record(columns.iter().map(value))?)
    };
    if let (Rows::Games, RunSpec::Tournament(plan)) = (rows, run_spec) {
        read_distinct_games(folders, plan, |game: GameResult, _| {
            write(&[&game_row(plan.game, &game), &json!(game)])
        })?;
    } else if rows == Rows::Usage {
        if let Some(usage) = UsageReport::of(run_spec.players(), &History::read(folders)?) {
            for player in &usage.players {
                write(&[&json!({ "player": player.name }), &json!(player)])?;
            }
            write(&[&json!({ "player": ALL_PLAYERS }), &json!(usage.total)])?;
        }
    } else {
        let mut game = None;
        let mut turn = 0;
        each_step(folders, run_spec, |step, trial| {
            turn = if game.replace(step.id) == Some(step.id) { turn + 1 } else { 1 };
            let keys = json!({
                "game": step.id, "turn": turn, "player": step.player.name, "side": run_spec.game().sides()[step.seat],
                "trial": step.id, "position": trial.map(|trial| trial.position), "task": trial.map(|trial| trial.task),
            });
            let answers = answers(step, trial);
            match rows {
                Rows::Answers => answers.iter().try_for_each(|answer| write(&[&keys, answer])),
                _ => write(&[&keys, &turn_row(step, trial, &answers, grades)]),
            }
        })?;
    }
    Ok(out.flush()?)
}

fn answers(step: &ReplayStep, trial: Option<&Trial>) -> Vec<Value> {
    let mut answers = Vec::from_iter(attempts(step).iter().map(|attempt| json!(attempt)));
    answers.extend(
        trial
            .filter(|trial| trial.task == Task::Read && step.was_asked())
            .map(Trial::reading_attempt),
    );
    for (answer, number) in answers.iter_mut().zip(1..) {
        answer["attempt"] = number.into();
        answer["input_tokens"] = answer["tokens"]["prompt"].clone();
        answer["thinking_tokens"] = answer["tokens"]["thinking"].clone();
        answer["tokens"] = json!(tokens_written(&answer["tokens"]));
    }
    answers
}

fn turn_row(step: &ReplayStep, trial: Option<&Trial>, answers: &[Value], grades: &Grades) -> Value {
    let position = step.position.to_string();
    let grade = grades.get(&position);
    let hundredths = |loss: f64| (loss * 100.0).round() / 100.0;
    // Empty squares are written as dots, because a spreadsheet treats a leading dash as a formula.
    json!({
        "board": position.replace('-', "."),
        "read": trial.and_then(|trial| Some(trial.read.as_ref()?.replace('-', "."))),
        "legal_moves": Vec::from_iter(step.position.legal_moves().iter().map(|legal| legal.name())).join(" "),
        "move": step.played.map(|played| played.name()),
        "by": step.by,
        "answers": answers.len(),
        "ms": step.thinking.ms,
        "best_move": grade.map(|grade| grade.best().0),
        LOST: grade.and_then(|grade| grade.loss(step.own_move()?.name())).map(hundredths),
        "random_loss": grade.map(|grade| hundredths(grade.random_loss())),
        "exact": grade.map(|grade| grade.exact),
        "image": step.thinking.image,
        "reply": answers.last().map(|answer| &answer["reply"]),
    })
}

fn cell(value: &Value) -> String {
    let text = match value {
        Value::Null => return String::new(),
        Value::Number(number) => return number.to_string(),
        Value::String(text) => printable(&text.replace("\r\n", "\n")),
        other => printable(&other.to_string()),
    };
    let is_formula = text.starts_with('\t')
        || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula { format!("'{text}") } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_never_a_formula_and_a_number_stays_a_number() {
        for text in ["=1+1", " =1", "+1", "-A1", "@SUM(A1)", "\tx", "\n=1", "＝1"] {
            assert_eq!(cell(&json!(text)), format!("'{text}"));
        }
        assert_eq!(
            [json!(-1.5), json!("a=1"), json!("\r=1")].each_ref().map(cell),
            ["-1.5", "a=1", "\\r=1"]
        );
    }
}
