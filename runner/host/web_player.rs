//! Hosts a person who plays in the browser.

use aireversi_protocol::{Answer, NewGame};
use async_trait::async_trait;
use tokio::sync::{Mutex, mpsc};

use super::{human, stopwatch};
use crate::arbiter::{Failure, Player, Question, Response};

/// Queues a browser player's answers. Each answer waits until a person is next asked for a move.
pub struct WebPlayer {
    sender: mpsc::UnboundedSender<Answer>,
    receiver: Mutex<mpsc::UnboundedReceiver<Answer>>,
}

impl Default for WebPlayer {
    fn default() -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        Self { sender, receiver: receiver.into() }
    }
}

impl WebPlayer {
    pub fn submit(&self, answer: Answer) {
        self.sender.send(answer).expect("the player holds both ends of the channel");
    }
}

#[async_trait(?Send)]
impl Player for &WebPlayer {
    async fn start_game(&mut self, _game: NewGame<'_>) -> Result<(), Failure> {
        Ok(())
    }

    async fn ask(&mut self, question: &Question<'_>) -> Result<Response, Failure> {
        let (answer, used) =
            stopwatch::within(question.limit, self.receiver.lock().await.recv(), |_| {}).await;
        let answer = answer.flatten().ok_or_else(|| human::timeout_fault(used))?;
        Ok(Response { answer, info: Default::default(), used })
    }
}
