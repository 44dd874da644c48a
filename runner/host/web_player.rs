//! A person who plays from somewhere other than the terminal.

use aireversi_protocol::{Answer, NewGame};
use async_trait::async_trait;
use tokio::sync::{Mutex, mpsc};

use super::{human, stopwatch};
use crate::arbiter::{Failure, Player, Question, Response};

/// Where answers are handed in. Each waits there for the next question to a person.
pub struct WebPlayer {
    slot: mpsc::UnboundedSender<Answer>,
    tray: Mutex<mpsc::UnboundedReceiver<Answer>>,
}

impl Default for WebPlayer {
    fn default() -> Self {
        let (slot, tray) = mpsc::unbounded_channel();
        Self { slot, tray: tray.into() }
    }
}

impl WebPlayer {
    pub fn submit(&self, answer: Answer) {
        self.slot.send(answer).expect("the desk holds both ends");
    }
}

#[async_trait(?Send)]
impl Player for &WebPlayer {
    async fn start_game(&mut self, _game: NewGame<'_>) -> Result<(), Failure> {
        Ok(())
    }

    async fn ask(&mut self, question: &Question<'_>) -> Result<Response, Failure> {
        let (answer, used) = stopwatch::within(question.limit, self.tray.lock().await.recv()).await;
        let answer = answer.flatten().ok_or_else(|| human::too_late(used))?;
        Ok(Response { answer, info: Default::default(), used })
    }
}
