//! Sums up the graded replies, with the figures that head a probe.

use std::collections::BTreeMap;
use std::fmt;

use aireversi_games::{ActionSpace, hash_of};

use super::Submission;
use super::judgement::{Judgement, Verdict};
use crate::assess::Loss;
use crate::plan::Task;
use crate::stats::{Confidence, Proportion};
use crate::terminal::plain_table;
use crate::text::percent;

/// The replies to each task, grouped by game and grader.
#[derive(Default)]
pub struct Summary(BTreeMap<(&'static str, Option<String>), BTreeMap<Task, Tallies>>);

/// The replies to one task, by the hash of their position. Several replies about one position are
/// not independent, so they count as one in the intervals.
type Tallies = BTreeMap<u64, Tally>;

/// The replies about one position.
#[derive(Default)]
struct Tally {
    replies: u32,
    unreadable: u32,
    /// The number of legal moves, or of exact boards or lists.
    right: u32,
    /// The probability that a blind guess is legal.
    chance: f64,
    /// The sum of the losses. A reply without a legal move counts as the worst legal move.
    lost: f64,
    /// The mean loss of a legal move. This is `None` if there is no choice of moves.
    random_loss: Option<f64>,
}

impl Summary {
    pub(super) fn add(&mut self, submission: &Submission, judgement: &Judgement) {
        let Submission { game, position, task, grade, grader, choices, .. } = submission;
        let tasks = self.0.entry((game.name(), grader.clone())).or_default();
        let tally =
            tasks.entry(*task).or_default().entry(hash_of(position.to_string())).or_default();
        tally.replies += 1;
        tally.unreadable += u32::from(judgement.verdict == Verdict::Unreadable);
        tally.right += u32::from(matches!(judgement.verdict, Verdict::Legal | Verdict::Exact));
        let (all, legal) =
            ActionSpace::with_choices(*game, choices.clone()).answer_counts(&**position);
        tally.chance = legal as f64 / all as f64;
        if let Some(grade) = grade.as_ref().filter(|it| task.asks_for_move() && it.scores.len() > 1)
        {
            tally.lost += judgement.loss.unwrap_or_else(|| grade.max_loss());
            tally.random_loss = Some(grade.random_loss());
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for ((game, grader), tasks) in &self.0 {
            let header = [
                "Task",
                "Replies",
                "Unreadable",
                "Legal or exact",
                "Guessing",
                "Loss a move",
                "Random move",
            ];
            let rows =
                tasks.iter().map(|(&task, tallies)| row(task, &Vec::from_iter(tallies.values())));
            let grader = grader.as_ref().map(|it| format!(", graded by {}", it.escape_debug()));
            writeln!(f, "\nReplies at {game}{}:", grader.unwrap_or_default())?;
            writeln!(f, "{}", plain_table(header.map(String::from).into(), rows, 1))?;
        }
        write!(
            f,
            "\nThe ranges are 95% intervals. A reply without a legal move loses as much as the worst legal move."
        )
    }
}

fn row(task: Task, tallies: &[&Tally]) -> Vec<String> {
    let replies: u32 = tallies.iter().map(|it| it.replies).sum();
    let mut right = Proportion::default();
    tallies.iter().for_each(|it| right.add(it.right, it.replies));
    let right = right.rate(Confidence::PLAIN).expect("a task has a reply");
    let chance = tallies.iter().map(|it| it.chance * f64::from(it.replies)).sum::<f64>()
        / f64::from(replies);
    let losses =
        tallies.iter().filter_map(|it| Some((it.lost / f64::from(it.replies), it.random_loss?)));
    let loss = Loss::of_turns(losses, Confidence::PLAIN);
    let none = || "-".to_owned();
    vec![
        task.word().to_owned(),
        replies.to_string(),
        tallies.iter().map(|it| it.unreadable).sum::<u32>().to_string(),
        format!(
            "{} ({} to {})",
            percent(right.rate),
            percent(right.rate_low),
            percent(right.rate_high)
        ),
        // In the other tasks, the model is told the legal moves, or gives no move.
        if matches!(task, Task::Play | Task::Blank | Task::Text) {
            percent(chance)
        } else {
            none()
        },
        loss.map_or_else(none, |Loss { lost, .. }| {
            format!("{:.2} ({:.2} to {:.2})", lost.mean, lost.low, lost.high)
        }),
        loss.map_or_else(none, |loss| format!("{:.2}", loss.chance)),
    ]
}
