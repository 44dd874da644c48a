//! Health probes: small questions that tell a broken server from a model that answered badly.

use std::fmt;

use aireversi_chat::{ChatRequest, Client, Completion, Error, Finish};
use aireversi_games::Picture;
use base64::prelude::{BASE64_STANDARD, Engine};

use super::server::ServerError;
use super::{Attempt, Caller, ProgressHook, Server};
use crate::record::Purpose;
use crate::text::shortened;

const PICTURE_SIZE: usize = 224;

/// A healthy model may write something that its server cannot parse, but not this often in a row.
const MAX_MALFORMED_REPLIES: u32 = 5;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Health {
    /// The reply is empty or garbled.
    Noise,
    /// The reply has words, but not the right ones.
    Wrong,
    Right,
}

/// What the fresh server achieved. Later probes require no more than that.
#[derive(Clone, Copy)]
pub struct HealthBaseline {
    text: Health,
    /// This is `None` if no user of the server sends pictures.
    image: Option<Health>,
    /// Whether the model thought before it answered.
    pub thinks: bool,
}

pub struct HealthProbe<'a> {
    server: &'a Server,
    client: &'a Client,
    caller: Caller<'a>,
}

struct Question {
    name: &'static str,
    image: Option<String>,
    text: &'static str,
    answer: &'static str,
}

impl HealthBaseline {
    /// Returns whether the image probe can show that the server has stopped seeing.
    pub fn proves_sight(&self) -> bool {
        self.image == Some(Health::Right)
    }
}

impl<'a> HealthProbe<'a> {
    pub fn new(server: &'a Server, client: &'a Client, caller: &Caller<'a>) -> Self {
        Self { server, client, caller: Caller::new(caller.player, caller.game, Purpose::Health) }
    }

    /// A server that has only noise for a probe is broken already, however fresh it is.
    pub async fn calibrate(&self) -> Result<HealthBaseline, ServerError> {
        let text = Question::text();
        let reply = self.ask(&text, Health::Wrong).await?;
        let mut baseline = HealthBaseline {
            text: text.grade(&reply),
            image: None,
            thinks: reply.metadata.thinking,
        };
        if self.server.users.iter().any(|user| user.sees_images) {
            let image = Question::image();
            baseline.image = Some(image.grade(&self.ask(&image, Health::Wrong).await?));
        }
        Ok(baseline)
    }

    pub async fn check(&self, baseline: HealthBaseline) -> Result<(), ServerError> {
        self.ask(&Question::text(), baseline.text).await?;
        self.check_sight(baseline).await
    }

    pub async fn check_sight(&self, baseline: HealthBaseline) -> Result<(), ServerError> {
        match baseline.image {
            Some(required) => self.ask(&Question::image(), required).await.map(drop),
            None => Ok(()),
        }
    }

    async fn ask(&self, question: &Question, required: Health) -> Result<Completion, ServerError> {
        let request = ChatRequest {
            image: question.image.as_deref(),
            text: question.text,
            thinking: self.server.least_thinking(),
            ..self.server.test_request()
        };
        let mut tries = 0;
        let reply = loop {
            let send = async |client: &Client, progress: ProgressHook<'_>| {
                Ok(Attempt::of(client, &request, progress).await)
            };
            tries += 1;
            match self.server.send(self.caller, self.client, send).await? {
                Attempt::Reply { value, .. }
                    if value.metadata.finish != Finish::Malformed
                        || tries == MAX_MALFORMED_REPLIES =>
                {
                    break value;
                }
                Attempt::Reply { .. } => {}
                Attempt::Failed { error: Error::Failed(cause), .. } => {
                    return Err(Error::Failed(format!(
                        "the {} probe failed: {cause}",
                        question.name
                    ))
                    .into());
                }
                Attempt::Failed { error, .. } => return Err(error.into()),
            }
        };
        // A refusal, or thoughts that were cut off, show a working server but hold no answer.
        let is_inconclusive =
            reply.metadata.finish == Finish::Refusal || is_cut_off_in_thought(&reply);
        if question.grade(&reply) >= required || is_inconclusive {
            return Ok(reply);
        }
        let quote = shortened(&reply.content, 60);
        Err(Error::Failed(format!("the {} probe was answered with {quote:?}", question.name))
            .into())
    }
}

impl Question {
    fn text() -> Self {
        let text = "What is the capital of France? Answer with one word.";
        Self { name: "text", image: None, text, answer: "paris" }
    }

    fn image() -> Self {
        // One pixel differs each time, so that no cache can answer for the image path.
        let mut picture = Picture::plain(PICTURE_SIZE, [255, 0, 0]);
        let micros = jiff::Timestamp::now().subsec_microsecond() as usize;
        picture.set((micros % PICTURE_SIZE, micros / PICTURE_SIZE % PICTURE_SIZE), [254, 0, 0]);
        let text = "What colour is this image? Answer with one word.";
        Self {
            name: "image",
            image: Some(BASE64_STANDARD.encode(picture.png())),
            text,
            answer: "red",
        }
    }

    fn grade(&self, reply: &Completion) -> Health {
        let has_answer = |text: &str| {
            text.split(|c: char| !c.is_alphabetic())
                .any(|word| word.eq_ignore_ascii_case(self.answer))
        };
        if reply.metadata.finish == Finish::Refusal || is_cut_off_in_thought(reply) {
            Health::Wrong
        } else if reply.is_empty()
            || reply.is_garbled()
            || reply.metadata.finish == Finish::Malformed
        {
            Health::Noise
        } else if has_answer(&reply.content) || has_answer(&reply.reasoning) {
            Health::Right
        } else {
            Health::Wrong
        }
    }
}

/// Only a hosted model's probe has a limit. Hidden tokens that fill a whole context are noise.
fn is_cut_off_in_thought(reply: &Completion) -> bool {
    reply.metadata.finish == Finish::Length && reply.metadata.thinking && !reply.is_garbled()
}

impl fmt::Display for HealthBaseline {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let how = if self.text == Health::Right { "rightly" } else { "wrongly but in words" };
        write!(f, "it answers the text probe {how}")?;
        match self.image {
            Some(Health::Right) => write!(f, ", and the image probe rightly"),
            Some(_) => write!(f, "; it does not call a red picture red, so it may be blind"),
            None => Ok(()),
        }
    }
}
