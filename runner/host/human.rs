//! Hosts a person who plays in the runner's terminal.

use std::time::Duration;

use aireversi_human::{Decision, Dialogue};
use aireversi_protocol::{Answer, NewGame};
use async_trait::async_trait;

use super::{HostContext, stopwatch};
use crate::arbiter::{
    Failure, Help, Observation, PersonReply, Player, PlayerFault, Question, Response, Termination,
};
use crate::plan::HumanDuration;

pub struct Human<'a> {
    pub context: &'a HostContext,
}

#[async_trait(?Send)]
impl Player for Human<'_> {
    async fn start_game(&mut self, _game: NewGame<'_>) -> Result<(), Failure> {
        Ok(())
    }

    async fn ask(&mut self, question: &Question<'_>) -> Result<Response, Failure> {
        answer_of(self.ask_person(question, false).await?)
    }

    async fn ask_person(
        &mut self,
        question: &Question<'_>,
        has_moved: bool,
    ) -> Result<PersonReply, Failure> {
        let HostContext { game, screen, allows_help, .. } = *self.context;
        let Observation::Board { position, .. } = question.observation else {
            return Err(anyhow::anyhow!("a terminal cannot show a picture").into());
        };
        let mut prompt = "Your move".to_owned();
        if !game.is_solo() {
            prompt += &format!(" as {}", question.side);
        }
        // The person is told the tighter limit: the time per move, or the time left for the game.
        if let Some(ms) = question.go.movetime.into_iter().chain(question.go.time).min() {
            prompt += &format!(", within {} s", ms / 1000);
        }
        let coloured = screen.is_coloured();
        let dialogue =
            Dialogue { game, position, prompt_prefix: &prompt, allows_help, has_moved, coloured };
        let (decision, used) =
            stopwatch::within(question.limit, dialogue.decide(&mut screen.writer()), |_| {}).await;
        let answer = match decision {
            Some(Ok(Decision::Play(chosen))) => Answer::play(chosen),
            Some(Ok(Decision::Resign)) => Answer::Resign,
            Some(Ok(Decision::Hint)) => return Ok(PersonReply::Help(Help::Hint, used)),
            Some(Ok(Decision::Undo)) => return Ok(PersonReply::Help(Help::TakeBack, used)),
            // A failure to show the question also counts as quitting.
            Some(Ok(Decision::Quit) | Err(_)) => return Err(Failure::Quit),
            None => return Err(timeout_fault(used).into()),
        };
        Ok(PersonReply::Answer(Response { answer, info: Default::default(), used }))
    }
}

/// Returns the answer to a question outside a game, for which there is no help.
pub(super) fn answer_of(reply: PersonReply) -> Result<Response, Failure> {
    match reply {
        PersonReply::Answer(response) => Ok(response),
        PersonReply::Help(..) => Err(anyhow::anyhow!("help is given only in a game").into()),
    }
}

pub(super) fn timeout_fault(used: Duration) -> PlayerFault {
    let cause = format!("made no move within {}", HumanDuration(used));
    PlayerFault::new(Termination::Timeout, cause, used)
}
