//! Runs one trial of a probe. A probe asks players about fixed positions instead of playing games.
//! In a trial, one player plays a single turn, writes down the board that a picture shows, or lists
//! the legal moves.

use aireversi_protocol::{Answer, NewGame, Unreadable};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::turn::TurnEnd;
use super::{
    Arbiter, Attempt, Event, Failure, JournalEntry, MoveSource, Observation, Response, Termination,
    TurnLog, Verdict,
};
use crate::plan::Task;
use crate::schedule::TrialKey;

/// A line of `trials.jsonl`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Trial {
    pub id: u64,
    pub player: String,
    /// What the player was asked to do, such as to `play` a move or to `read` the board.
    pub task: Task,
    /// The index into the probe's positions.
    pub position: usize,
    /// The legal move that the player found.
    #[serde(rename = "move", default, skip_serializing_if = "Option::is_none")]
    pub found: Option<String>,
    /// The board cells that the player read from the picture.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub read: Option<String>,
    /// The moves that the player listed as legal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub listed: Option<Vec<String>>,
    /// In a `read` or `legal` task, the reason why the reply contained no board or no list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<Unreadable>,
    /// A fault that would have forfeited a game, such as a crash or a timeout. Failing to find a
    /// legal move is not such a fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
    /// The player's time and answers.
    #[serde(flatten)]
    pub log: TurnLog,
}

impl Trial {
    /// Returns the answer to `read` or `legal` in the same JSON form as an `Attempt` at a move. Its
    /// verdict is `read` if the reply contained a board or a list, and `unreadable` otherwise.
    pub fn reading_attempt(&self) -> Value {
        let mut attempt = json!(Attempt::new(
            Verdict::Unreadable,
            self.log.ms.unwrap_or(0),
            self.log.info.clone()
        ));
        match self.kind {
            Some(kind) => attempt["kind"] = json!(kind),
            None => attempt["verdict"] = json!("read"),
        }
        attempt
    }
}

impl Arbiter<'_> {
    /// Asks the player the trial's question. If the trial was interrupted earlier, `saved` holds
    /// the answers that the player had given, which are used before it is asked again. Returns the
    /// kind of the fault that ended the trial, if there was one.
    pub async fn run_trial(
        mut self,
        trial_key: TrialKey,
        saved: Vec<JournalEntry>,
    ) -> Result<Option<Termination>, Failure> {
        self.saved = saved.into();
        self.play_opening()?;
        let mut trial = self.empty_trial(trial_key);
        let fault = self.ask_trial(&mut trial).await.err().map(Failure::into_fault).transpose()?;
        let fault = fault.filter(|fault| fault.end != Termination::Illegal);
        if let Some(fault) = &fault {
            let detail = format!("{}\n{}", fault.cause, self.players[0].kill().await);
            trial.fault = Some(detail.trim_end().to_owned());
        }
        trial.log = std::mem::take(&mut self.log);
        self.emit(Event::TrialFinished(&trial))?;
        Ok(fault.map(|fault| fault.end))
    }

    /// Records the trial as failed without asking the player.
    pub fn skip_trial(self, trial_key: TrialKey, why: &str) -> anyhow::Result<()> {
        self.emit(Event::TrialFinished(&Trial {
            fault: Some(why.to_owned()),
            ..self.empty_trial(trial_key)
        }))
    }

    fn empty_trial(&self, TrialKey { task, position, .. }: TrialKey) -> Trial {
        let id = self.scheduled.id;
        let player = self.scheduled.seats[0].spec.name.clone();
        let log = TurnLog::default();
        Trial {
            id,
            player,
            task,
            position,
            found: None,
            read: None,
            listed: None,
            kind: None,
            fault: None,
            log,
        }
    }

    async fn ask_trial(&mut self, trial: &mut Trial) -> Result<(), Failure> {
        let side = self.side_to_move();
        let seed = self.scheduled.seats[0].seeds.player;
        self.players[0].start_game(NewGame { game: self.game.name(), side, seed }).await?;
        if trial.task.asks_for_move() {
            // A random move that was played for the player does not count as found.
            if let TurnEnd::Move(chosen, MoveSource::Player) = self.take_turn(0).await? {
                trial.found = Some(chosen.name().to_owned());
            }
            return Ok(());
        }
        // The player of the task `legal` has no picture.
        let picture = self.draw_picture_for(0)?;
        // The question is asked again if the model's server turns out to have been broken.
        let answer = loop {
            let observation = picture.as_deref().map(Observation::Reading);
            let asked = self.next_response(0, observation, &[]).await?;
            let Some(Response { answer, info, used }) = asked.continue_value() else { continue };
            self.log.ms = Some(used.as_millis() as u64);
            self.log.info = info;
            if self.confirm_answers(0, 1).await? {
                break answer;
            }
        };
        match answer {
            Answer::Board(text) if trial.task == Task::Legal => {
                let moves = text.split(' ').filter_map(|word| self.game.parse_move(word));
                trial.listed = Some(moves.map(|it| it.name().to_owned()).collect());
            }
            Answer::Board(text) => trial.read = self.game.parse_cells(&text),
            Answer::Unreadable(kind) => trial.kind = Some(kind),
            _ => {}
        }
        if trial.read.is_none() && trial.listed.is_none() {
            trial.kind.get_or_insert(Unreadable::Format);
        }
        Ok(())
    }
}
