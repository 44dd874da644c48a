//! Exports CSV files. Text is escaped so that a spreadsheet never runs a player's output as a
//! formula.
//!
//! The rows come from the games of a tournament, or from the trials of a probe. A probe asks each
//! player about fixed positions instead of playing games, and a trial is one such question.

use std::io::Write;
use std::path::PathBuf;

use aireversi_games::{Game, Grade, Move};
use serde_json::{Value, json};

use super::each_step;
use crate::arbiter::{GameRecord, MoveSource, Trial};
use crate::assess::{Grader, Grades, attempts, tokens_written};
use crate::evaluators::evaluator;
use crate::plan::{RunSpec, TournamentSpec};
use crate::record::{History, ReplayStep, read_distinct_games};
use crate::report::UsageReport;
use crate::schedule::Schedule;
use crate::terminal::{notice, progress_bar};
use crate::text::{counted, printable};

/// Turns are graded and written in batches of this size. To grade a turn is to score every legal
/// move of its position, which shows how much the player's move lost against the best one.
const BATCH: usize = 500;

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

fn game_columns(run_spec: &RunSpec) -> Vec<String> {
    let game = run_spec.game();
    let results: Vec<String> = match game.is_solo() {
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
    let move_counts = (0..game.sides().len())
        .flat_map(|seat| [OWN_MOVES, FALLBACK_MOVES].map(|name| seat_column(game, seat, name)));
    let first = [vec!["game".into()], results, vec!["transcript".into(), "detail".into()]].concat();
    let are_clocks_unequal = run_spec.players().iter().any(|player| player.shows_clock);
    let clocks = (0..game.sides().len())
        .filter(|_| are_clocks_unequal)
        .map(|seat| seat_column(game, seat, CLOCK));
    first.into_iter().chain(move_counts).chain([FALLBACK_TURNS.into()]).chain(clocks).collect()
}

/// The column that counts the moves that a player found by itself.
const OWN_MOVES: &str = "own_moves";
/// The column that counts the random moves played for a player after all its attempts had failed.
const FALLBACK_MOVES: &str = "fallback_moves";
/// The column that lists the turns in which such a random move was played.
const FALLBACK_TURNS: &str = "fallback_turns";
/// The column with a player's clock. It exists only if the players' clocks differ.
const CLOCK: &str = "clock";

/// Returns the name of a column that exists once for each side, such as `black_own_moves`. `seat`
/// is the index of the side.
fn seat_column(game: &dyn Game, seat: usize, name: &str) -> String {
    if game.is_solo() { name.to_owned() } else { format!("{}_{name}", game.sides()[seat]) }
}

fn game_row(
    plan: &TournamentSpec,
    schedule: &Schedule,
    game: &GameRecord,
) -> anyhow::Result<Value> {
    let result = &game.result;
    let mut sources = Vec::new();
    ReplayStep::each_of_game(plan, schedule, game, |step| {
        sources.push((step.seat, step.by));
        Ok(())
    })?;
    let mut row = json!(result.metrics);
    for (seat, &side) in plan.game.sides().iter().enumerate() {
        row[side] = json!(result.players.get(seat));
        row[format!("{side}_score")] = json!(result.score.get(seat));
        row[seat_column(plan.game, seat, CLOCK)] =
            json!(schedule.specs_of(result.id)[seat].unequal_clock());
        for (name, by) in [(OWN_MOVES, MoveSource::Player), (FALLBACK_MOVES, MoveSource::Fallback)]
        {
            let count = sources.iter().filter(|&&source| source == (seat, Some(by))).count();
            row[seat_column(plan.game, seat, name)] = json!(count);
        }
    }
    let fallbacks = (1..).zip(&game.turns).filter(|(_, turn)| turn.by == MoveSource::Fallback);
    let numbers = Vec::from_iter(fallbacks.map(|(number, _): (u32, _)| number.to_string()));
    row[FALLBACK_TURNS] = json!(numbers.join(" "));
    row["game"] = json!(result.id);
    row["player"] = json!(result.players[0]);
    row["start"] = json!(result.start.as_ref().map(|start| start.replace('-', ".")));
    Ok(row)
}

const TURN_COLUMNS: [&str; 14] = [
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
    "grader",
];
/// The column with how much worse the player's move scored than the best move. In the file, its
/// heading begins with the unit of the scores, as in `discs_lost`.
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

/// Writes one kind of rows. For turns, it grades every position that has no saved grade.
pub fn write_csv(
    folders: &[PathBuf],
    run_spec: &RunSpec,
    rows: Rows,
    out: impl Write,
) -> anyhow::Result<()> {
    let mut sheet = CsvFile::start(run_spec, rows, out)?;
    match (rows, run_spec) {
        (Rows::Games, RunSpec::Tournament(plan)) => {
            let schedule = Schedule::of(plan);
            read_distinct_games(folders, plan, |game: GameRecord, _| {
                sheet.write(&[&game_row(plan, &schedule, &game)?, &json!(game.result)])
            })?;
        }
        (Rows::Games, RunSpec::Probe(_)) => {}
        (Rows::Turns, _) => write_turns(folders, run_spec, &mut sheet)?,
        (Rows::Answers, _) => each_keyed_step(folders, run_spec, |keys, step, trial| {
            answers(step, trial).iter().try_for_each(|answer| sheet.write(&[&keys, answer]))
        })?,
        (Rows::Usage, _) => {
            if let Some(usage) = UsageReport::of(run_spec.players(), &History::read(folders)?) {
                for player in &usage.players {
                    sheet.write(&[&json!({ "player": player.name }), &json!(player)])?;
                }
                sheet.write(&[&json!({ "player": ALL_PLAYERS }), &json!(usage.total)])?;
            }
        }
    }
    Ok(sheet.writer.flush()?)
}

/// A CSV file that is being written.
struct CsvFile<W: Write> {
    writer: csv::Writer<W>,
    columns: Vec<String>,
}

impl<W: Write> CsvFile<W> {
    /// Writes the header.
    fn start(run_spec: &RunSpec, rows: Rows, out: W) -> anyhow::Result<Self> {
        let keys = match run_spec {
            RunSpec::Tournament(_) => &["game", "turn", "player", "side"][..],
            RunSpec::Probe(_) => &["trial", "position", "task", "player", "side"],
        };
        let owned = |names: &[&str]| Vec::from_iter(names.iter().map(|&name| name.to_owned()));
        let columns = match rows {
            Rows::Games => game_columns(run_spec),
            Rows::Turns => owned(&[keys, &TURN_COLUMNS].concat()),
            Rows::Answers => owned(&[keys, &ANSWER_COLUMNS].concat()),
            Rows::Usage => owned(&USAGE_COLUMNS),
        };
        let lost = format!("{}_lost", evaluator(run_spec.game()).unit);
        let mut writer = csv::Writer::from_writer(out);
        writer.write_record(columns.iter().map(|name| if name == LOST { &lost } else { name }))?;
        Ok(Self { writer, columns })
    }

    /// Writes one row. Each column takes its value from the first of `parts` that has that key.
    fn write(&mut self, parts: &[&Value]) -> anyhow::Result<()> {
        let value = |column: &String| {
            parts.iter().find_map(|part| part.get(column)).map_or(String::new(), cell)
        };
        Ok(self.writer.write_record(self.columns.iter().map(value))?)
    }
}

/// Calls `each` for every turn or trial, with the values of the columns that identify it.
fn each_keyed_step(
    folders: &[PathBuf],
    run_spec: &RunSpec,
    mut each: impl FnMut(Value, &ReplayStep, Option<&Trial>) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut game = None;
    let mut turn = 0;
    each_step(folders, run_spec, |step, trial| {
        // The count of turns starts again at 1 with each new game.
        turn = if game.replace(step.id) == Some(step.id) { turn + 1 } else { 1 };
        let keys = json!({
            "game": step.id,
            "turn": turn,
            "player": step.player.name,
            "side": run_spec.game().sides()[step.seat],
            "trial": step.id,
            "position": trial.map(|trial| trial.position),
            "task": trial.map(|trial| trial.task),
        });
        each(keys, step, trial)
    })
}

/// A row that is waiting for the grade of its position.
struct UngradedTurn {
    keys: Value,
    values: Value,
    position: String,
    own_move: Option<Move>,
}

fn write_turns(
    folders: &[PathBuf],
    run_spec: &RunSpec,
    sheet: &mut CsvFile<impl Write>,
) -> anyhow::Result<()> {
    let mut grades = Grades::load(folders, run_spec.game());
    // The grader is chosen before the first batch, so that all rows have the same one.
    if grades.is_earlier() {
        each_step(folders, run_spec, |step, _| {
            position_to_grade(step).iter().for_each(|position| grades.require(position));
            Ok(())
        })?;
    }
    let grader = grades.grader();
    let mut total = 0;
    let mut ungraded = 0;
    each_step(folders, run_spec, |step, _| {
        total += 1;
        ungraded +=
            usize::from(position_to_grade(step).is_some_and(|it| grades.get(&it).is_none()));
        Ok(())
    })?;
    let is_long = ungraded > BATCH;
    if is_long {
        notice(format!("grading {}", counted(ungraded as u64, "turn")));
    }
    let bar = progress_bar(0, total, "turn", is_long);
    let mut write_batch = |batch: &[UngradedTurn]| {
        let positions = Vec::from_iter(batch.iter().map(|turn| turn.position.as_str()));
        let batch_grades = grades.of_batch(&positions);
        bar.inc(batch.len() as u64);
        // The progress bar is hidden while rows are written, because they may share a terminal.
        bar.suspend(|| {
            for (turn, grade) in batch.iter().zip(batch_grades) {
                let graded = grade.map(|grade| grade_values(&grade, grader, turn.own_move));
                sheet.write(&[&turn.keys, &turn.values, &graded.unwrap_or_default()])?;
            }
            anyhow::Ok(sheet.writer.flush()?)
        })
    };
    let mut batch = Vec::new();
    each_keyed_step(folders, run_spec, |keys, step, trial| {
        batch.push(UngradedTurn {
            keys,
            values: turn_values(step, trial),
            position: step.position.to_string(),
            own_move: step.own_move(),
        });
        if batch.len() == BATCH { write_batch(&std::mem::take(&mut batch)) } else { Ok(()) }
    })?;
    write_batch(&batch)?;
    grades.regrading_note().into_iter().for_each(notice);
    Ok(())
}

/// Returns the position of a turn, unless it has no legal move to grade.
fn position_to_grade(step: &ReplayStep) -> Option<String> {
    (step.by != Some(MoveSource::Pass)).then(|| step.position.to_string())
}

/// Returns one row for each answer in the turn or trial, including an answer to a task that asks
/// for the board or for the legal moves.
fn answers(step: &ReplayStep, trial: Option<&Trial>) -> Vec<Value> {
    let mut answers = Vec::from_iter(attempts(step).iter().map(|attempt| json!(attempt)));
    answers.extend(
        trial
            .filter(|trial| !trial.task.asks_for_move() && step.was_asked())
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

fn turn_values(step: &ReplayStep, trial: Option<&Trial>) -> Value {
    let answers = answers(step, trial);
    // Empty squares are written as dots, because a spreadsheet treats a leading dash as a formula.
    json!({
        "board": step.position.to_string().replace('-', "."),
        "read": trial.and_then(|trial| {
            let board = trial.read.as_ref().map(|board| board.replace('-', "."));
            board.or(trial.listed.as_ref().map(|moves| moves.join(" ")))
        }),
        "legal_moves": Vec::from_iter(step.position.legal_moves().iter().map(|legal| legal.name())).join(" "),
        "move": step.played.map(|played| played.name()),
        "by": step.by,
        "answers": answers.len(),
        "ms": step.log.ms,
        "image": step.log.image,
        "reply": answers.last().map(|answer| &answer["reply"]),
    })
}

fn grade_values(grade: &Grade, grader: Grader, own_move: Option<Move>) -> Value {
    let hundredths = |loss: f64| (loss * 100.0).round() / 100.0;
    json!({
        "best_move": grade.best().0,
        LOST: own_move.and_then(|own| grade.loss(own.name())).map(hundredths),
        "random_loss": hundredths(grade.random_loss()),
        "exact": grade.exact,
        "grader": grader,
    })
}

/// Returns the text of a cell. A leading apostrophe keeps text from being read as a formula.
pub(super) fn cell(value: &Value) -> String {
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
