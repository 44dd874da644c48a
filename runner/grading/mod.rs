//! Grades replies that a model gave outside the runner. They are read and judged by the same code
//! as a reply in a probe.

mod judgement;
mod submission;
mod summary;

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;

use aireversi_games::Game;

use judgement::Judgement;
use submission::{Submission, SubmissionReader};
pub use summary::Summary;

use crate::assess::Grades;
use crate::config::{JsonLines, Presentation};
use crate::diagnostic::{Diagnostic, Diagnostics};

/// Returns how the model is asked about the positions of a game.
pub type PresentationFn<'a> =
    &'a mut dyn FnMut(&'static dyn Game) -> Result<Presentation, Diagnostics>;

/// Writes one line of JSON for each line of the input. It stops at the first invalid line, after
/// writing the results of those before it.
///
/// The results are flushed whenever no more input is waiting, so another program can keep this one
/// running and send it a few lines at a time.
pub fn grade_replies(
    input: JsonLines,
    default_game: &'static dyn Game,
    presentation: PresentationFn,
    mut summary: Option<&mut Summary>,
    mut out: impl Write,
) -> anyhow::Result<()> {
    let mut reader = SubmissionReader::new(input, default_game, presentation);
    let mut grades = HashMap::new();
    let mut count = 0;
    loop {
        let mut batch = Vec::new();
        let has_more = reader.read_batch(&mut batch);
        add_missing_grades(&mut batch, &mut grades);
        for submission in &batch {
            let judgement = Judgement::of(submission);
            out.write_all(format!("{}\n", serde_json::to_string(&judgement)?).as_bytes())?;
            if let Some(summary) = &mut summary {
                summary.add(submission, &judgement);
            }
        }
        out.flush()?;
        count += batch.len();
        match has_more? {
            true => {}
            false if count > 0 => return Ok(()),
            false => {
                return Err(Diagnostic::new(format!("{} has no replies", reader.name())).into());
            }
        }
    }
}

/// Has the game's evaluator grade the positions that came without scores, using all cores.
fn add_missing_grades(batch: &mut [Submission], grades: &mut HashMap<&'static str, Grades>) {
    let mut missing =
        Vec::from_iter(batch.iter_mut().filter(|it| it.grade.is_none() && it.task.asks_for_move()));
    missing.sort_by_key(|it| it.game.name());
    for of_game in missing.chunk_by_mut(|a, b| a.game.name() == b.game.name()) {
        let game = of_game[0].game;
        let grades =
            grades.entry(game.name()).or_insert_with(|| Grades::load(&[] as &[&Path], game));
        let positions = Vec::from_iter(of_game.iter().map(|it| it.position.to_string()));
        let found = grades.of_batch(&Vec::from_iter(positions.iter().map(String::as_str)));
        for (submission, grade) in of_game.iter_mut().zip(found) {
            submission.grade = grade;
            submission.grader = Some(grades.grader().to_string());
        }
    }
}
