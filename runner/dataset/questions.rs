//! Words the question of each row exactly as a probe would, and writes the right reply to it.

use aireversi_games::{Game, Move, Position, Status, Style, View};
use aireversi_vision::{BoardFormat, DiagnosisQuestions, Prompt};
use anyhow::Context;
use serde_json::json;

use super::Example;
use crate::config::Presentation;
use crate::diagnostic::Diagnostic;
use crate::plan::{Task, diagnosis_questions};

/// The tasks of a probe that have a right reply, which `blank` does not.
pub const TASKS: [Task; 5] = [Task::Play, Task::Read, Task::Text, Task::Legal, Task::Choose];

/// The kinds of question in a dataset. The rows take turns through every task in every style.
pub struct Questions {
    pub game: &'static dyn Game,
    presentation: Presentation,
    diagnosis: Option<DiagnosisQuestions>,
    tasks: Vec<Task>,
    /// The styles of the pictures. If this is empty, they have the player's own style.
    styles: Vec<Style>,
    /// How replies must be read, as JSON. This is `None` if they are read in the default way.
    pub reply_format: Option<String>,
}

/// The question of one row.
pub struct Question {
    pub task: Task,
    /// How the picture is drawn, or `None` if the board is part of the text.
    pub view: Option<View>,
    pub text: String,
    pub reply: String,
}

impl Questions {
    /// Checks that the game and the player have these tasks and styles. `tasks` must not be empty.
    pub fn new(
        game: &'static dyn Game,
        presentation: Presentation,
        tasks: Vec<Task>,
        styles: Vec<Style>,
    ) -> Result<Self, Diagnostic> {
        let default_view = View { choices: presentation.has_choices(), ..View::DEFAULT };
        let default_format = json!(Presentation::with_view(game, default_view).reply_format);
        let reply_format =
            Some(json!(presentation.reply_format)).filter(|it| *it != default_format);
        let questions = Self {
            game,
            diagnosis: diagnosis_questions(game, &presentation.prompt),
            reply_format: reply_format.map(|format| format.to_string()),
            presentation,
            tasks,
            styles,
        };
        questions.check().map(|()| questions)
    }

    fn check(&self) -> Result<(), Diagnostic> {
        let game = self.game.name();
        for &task in &self.tasks {
            let reason = match task {
                Task::Play => continue,
                _ if self.presentation.has_choices() => "the player answers with numbered choices",
                Task::Read if self.presentation.view.is_none() => "the player gets no picture",
                Task::Legal | Task::Choose if self.diagnosis.is_none() => {
                    "nearly every move is legal"
                }
                _ => continue,
            };
            let cause = format!("{game} has no task `{}` here, because {reason}", task.word());
            return Err(Diagnostic::new(cause).fix("remove it from --tasks"));
        }
        let has_styles = self.game.info().view_keys.contains(&"style");
        let cause = if !self.styles.is_empty() && !self.has_pictures() {
            "these questions have no picture to give a style".to_owned()
        } else if !has_styles && !self.styles.iter().all(Style::is_default) {
            format!("{game} has only the default style")
        } else {
            return Ok(());
        };
        Err(Diagnostic::new(cause).fix("remove --styles"))
    }

    /// Returns whether any row has a picture.
    pub fn has_pictures(&self) -> bool {
        self.tasks.iter().any(|&task| self.view_for(task).is_some())
    }

    pub fn always_has_picture(&self) -> bool {
        self.tasks.iter().all(|&task| self.view_for(task).is_some())
    }

    pub fn has_choices(&self) -> bool {
        self.presentation.has_choices()
    }

    fn view_for(&self, task: Task) -> Option<View> {
        self.presentation.view.filter(|_| matches!(task, Task::Play | Task::Read))
    }

    /// Returns the question of the row with this id.
    pub fn for_row(&self, id: usize, example: &Example) -> anyhow::Result<Question> {
        let Presentation { prompt, reply_format, .. } = &self.presentation;
        let task = self.tasks[id % self.tasks.len()];
        let style = self.styles.get(id / self.tasks.len() % self.styles.len().max(1));
        let view =
            self.view_for(task).map(|view| View { style: *style.unwrap_or(&view.style), ..view });
        let position = &*example.position;
        let board = position.to_string();
        let side = side_to_move(self.game, position);
        let legal = || position.legal_moves().into_iter().map(Move::name);
        let (text, reply) = match (task, &self.diagnosis) {
            (Task::Read, _) => {
                let (format, text) = prompt.reading_question(reply_format.reading);
                let cells =
                    self.game.parse_cells(&board).expect("a position begins with its cells");
                (text, format.reply_for(&prompt.cells, &cells))
            }
            (Task::Legal, Some(diagnosis)) => (
                prompt.listing_question(&diagnosis.legal, side, &board),
                BoardFormat::Moves.reply_for(&prompt.cells, &Vec::from_iter(legal()).join(" ")),
            ),
            (_, diagnosis) => {
                let facts = self.game.info().facts.iter().zip(position.facts());
                let facts = Vec::from_iter(facts.map(|(&key, value)| (key.into(), value.into())));
                let mut text = prompt.text(side, &facts, &[]);
                if let Some(diagnosis) = diagnosis.as_ref().filter(|_| task == Task::Choose) {
                    text = Prompt::with_moves(&text, &diagnosis.choose, legal());
                }
                if view.is_none() {
                    text = prompt.with_board(&text, &board);
                }
                (text, self.best_reply(example)?)
            }
        };
        Ok(Question { task, view, text, reply })
    }

    fn best_reply(&self, Example { position, grade, .. }: &Example) -> anyhow::Result<String> {
        let mut answer = grade.best().0.to_owned();
        if self.has_choices() {
            let best = position.choices().iter().position(|it| grade.loss(it.name()) == Some(0.0));
            answer = (best.context("no choice is a best move")? + 1).to_string();
        }
        self.presentation.prompt.answer.reply_for(&answer).ok_or_else(|| {
            Diagnostic::new(format!("the prompt's [answer] cannot express the best move, {answer}"))
                .fix("widen its `fields`, so that they allow every move")
                .into()
        })
    }
}

pub fn side_to_move(game: &dyn Game, position: &dyn Position) -> &'static str {
    match position.status() {
        Status::ToMove(seat) | Status::MustPass(seat) => game.sides()[seat],
        Status::Over { .. } => unreachable!("an example has a legal move"),
    }
}
