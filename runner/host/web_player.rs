//! Hosts a person who plays in the browser.

use aireversi_protocol::{Answer, NewGame};
use async_trait::async_trait;
use tokio::sync::{Mutex, mpsc};

use super::{human, stopwatch};
use crate::arbiter::{Failure, Help, Interruption, PersonReply, Player, Question, Response};

/// What a person does on the page. A move or a hint must be submitted only while a person is asked.
pub enum WebAction {
    Play(String),
    Help(Help),
    Resign,
}

/// Queues the actions of the people who play one game in the browser.
pub struct WebPlayer {
    sender: mpsc::UnboundedSender<WebAction>,
    receiver: Mutex<mpsc::UnboundedReceiver<WebAction>>,
}

impl Default for WebPlayer {
    fn default() -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        Self { sender, receiver: receiver.into() }
    }
}

impl WebPlayer {
    pub fn submit(&self, action: WebAction) {
        self.sender.send(action).expect("the player holds both ends of the channel");
    }

    async fn next_action(&self) -> WebAction {
        self.receiver.lock().await.recv().await.expect("the player holds both ends of the channel")
    }
}

#[async_trait(?Send)]
impl Player for &WebPlayer {
    async fn start_game(&mut self, _game: NewGame<'_>) -> Result<(), Failure> {
        Ok(())
    }

    async fn ask(&mut self, question: &Question<'_>) -> Result<Response, Failure> {
        human::answer_of(self.ask_person(question, false).await?)
    }

    async fn ask_person(
        &mut self,
        question: &Question<'_>,
        _has_moved: bool,
    ) -> Result<PersonReply, Failure> {
        let (action, used) = stopwatch::within(question.limit, self.next_action(), |_| {}).await;
        let answer = match action.ok_or_else(|| human::timeout_fault(used))? {
            WebAction::Play(chosen) => Answer::Move(chosen),
            WebAction::Resign => Answer::Resign,
            WebAction::Help(help) => return Ok(PersonReply::Help(help, used)),
        };
        Ok(PersonReply::Answer(Response { answer, info: Default::default(), used }))
    }

    async fn interruption(&mut self) -> Interruption {
        loop {
            match self.next_action().await {
                WebAction::Resign => return Interruption::Resign,
                WebAction::Help(Help::TakeBack) => return Interruption::TakeBack,
                WebAction::Play(_) | WebAction::Help(Help::Hint) => {}
            }
        }
    }
}
