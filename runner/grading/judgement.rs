//! Judges one reply, and gives it a reward for reinforcement learning.

use std::collections::BTreeSet;

use aireversi_games::{ActionSpace, Move};
use aireversi_protocol::{Answer, Unreadable};
use aireversi_vision::{BoardFormat, read_board, read_move};
use serde::Serialize;
use serde_json::Value;

use super::Submission;
use crate::arbiter::{self, Ruling};
use crate::plan::Task;

/// Any legal move, and any board or list, earns from 0 to 1. These two are lower, so that a model
/// first learns the format, then the rules, and then to play well.
const ILLEGAL_REWARD: f64 = -0.5;
const UNREADABLE_REWARD: f64 = -1.0;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Legal,
    Illegal,
    /// The board or the list of legal moves has no mistake.
    Exact,
    /// The board or the list has a mistake.
    Inexact,
    Unreadable,
}

/// A line of the output.
#[derive(Serialize)]
pub struct Judgement<'a> {
    line: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a Value>,
    pub verdict: Verdict,
    /// The reason why the reply is unreadable.
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<Unreadable>,
    #[serde(rename = "move")]
    chosen: Option<String>,
    /// The board, or the list of moves, that the reply gave.
    #[serde(skip_serializing_if = "Option::is_none")]
    read: Option<String>,
    /// How much less the move scores than the best one. Only a legal move has a loss.
    pub loss: Option<f64>,
    best_move: Option<&'a str>,
    reward: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    grader: Option<&'a str>,
}

impl<'a> Judgement<'a> {
    pub fn of(submission: &'a Submission) -> Self {
        let asks_for_move = submission.task.asks_for_move();
        let mut judgement = Self {
            line: submission.line,
            id: submission.id.as_ref(),
            verdict: Verdict::Unreadable,
            kind: None,
            chosen: None,
            read: None,
            loss: None,
            best_move: submission.grade.as_ref().filter(|_| asks_for_move).map(|it| it.best().0),
            reward: UNREADABLE_REWARD,
            grader: submission.grader.as_deref().filter(|_| asks_for_move),
        };
        let judged = if asks_for_move {
            judgement.judge_move(submission)
        } else {
            judgement.judge_reading(submission)
        };
        judgement.kind = judged.err();
        judgement
    }

    fn judge_move(&mut self, submission: &Submission) -> Result<(), Unreadable> {
        let format = &submission.presentation.reply_format;
        let answer = Answer::Move(read_move(&format.answer, &submission.reply, format.strict)?);
        let actions = ActionSpace::with_choices(submission.game, submission.choices.clone());
        let ruling =
            Ruling::on(&answer, &actions, &*submission.position, &[]).expect("a move is no outage");
        if ruling.verdict == arbiter::Verdict::Unreadable {
            return Err(Unreadable::Format);
        }
        self.chosen =
            ruling.chosen.map(|it| it.to_string()).or(ruling.rejection.map(|it| it.attempted));
        let grade = submission.grade.as_ref().expect("the position has been graded");
        let loss = ruling.chosen.and_then(|chosen| grade.loss(chosen.name()));
        self.verdict = if loss.is_some() { Verdict::Legal } else { Verdict::Illegal };
        // The best move earns 1 and the worst 0, so that every position counts the same.
        self.reward = loss
            .map_or(ILLEGAL_REWARD, |loss| 1.0 - loss / grade.max_loss().max(f64::MIN_POSITIVE));
        // Subtracting two scores leaves noise in the last digits, as in 0.30000000000000004.
        self.loss = loss.map(|loss| (loss * 1e6).round() / 1e6);
        Ok(())
    }

    fn judge_reading(&mut self, submission: &Submission) -> Result<(), Unreadable> {
        let Submission { game, position, presentation, reply, .. } = submission;
        let is_listing = submission.task == Task::Legal;
        let format =
            if is_listing { BoardFormat::Moves } else { presentation.reply_format.reading };
        let read = read_board(format, &presentation.prompt.cells, reply)?;
        let (read, share) = if is_listing {
            let listed = BTreeSet::from_iter(
                read.split(' ').filter_map(|it| game.parse_move(it)).map(Move::name),
            );
            let legal = BTreeSet::from_iter(position.legal_moves().into_iter().map(Move::name));
            let share =
                listed.intersection(&legal).count() as f64 / listed.union(&legal).count() as f64;
            (Vec::from_iter(listed).join(" "), share)
        } else {
            let read = game.parse_cells(&read).ok_or(Unreadable::Format)?;
            let truth =
                game.parse_cells(&position.to_string()).expect("a position begins with its cells");
            // Cells that are empty in both do not count, or an empty board would earn nearly 1 early
            // in a game.
            let cells =
                Vec::from_iter(read.bytes().zip(truth.bytes()).filter(|&it| it != (b'-', b'-')));
            let wrong = cells.iter().filter(|(read, truth)| read != truth).count();
            (read, 1.0 - wrong as f64 / cells.len().max(1) as f64)
        };
        self.verdict = if share == 1.0 { Verdict::Exact } else { Verdict::Inexact };
        self.read = Some(read);
        self.reward = share;
        Ok(())
    }
}
