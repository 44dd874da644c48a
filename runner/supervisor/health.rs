//! Sends health probes, which are simple questions with known answers. They show whether a bad
//! reply came from a broken server, or from a working server whose model answered badly.
//!
//! The text probe asks a general-knowledge question, and the image probe asks for the colour of a
//! red picture. A small model may get these wrong, so later replies are compared with the replies
//! that the server gave when it was first started.

use std::fmt;
use std::sync::atomic::Ordering;

use aireversi_chat::{ChatRequest, Client, Completion, Error, Finish};
use aireversi_games::Picture;
use base64::prelude::{BASE64_STANDARD, Engine};

use super::server::ServerError;
use super::{Caller, ProgressHook, RequestResult, Server};
use crate::record::Purpose;
use crate::text::shortened;

/// The width and height of the image probe's picture, in pixels.
const PICTURE_SIZE: usize = 224;

/// A health probe fails after this many replies in a row that the server could not parse. Even on a
/// healthy server, a model sometimes writes such a reply, so the probe is repeated.
const MAX_MALFORMED_REPLIES: u32 = 5;

/// The wording of a health probe, and the word that a correct reply contains.
pub struct ProbeWording {
    pub question: &'static str,
    pub answer: &'static str,
}

pub const TEXT_PROBE: ProbeWording = ProbeWording {
    question: "What is the capital of France? Answer with one word.",
    answer: "Paris",
};

pub const IMAGE_PROBE: ProbeWording =
    ProbeWording { question: "What colour is this image? Answer with one word.", answer: "Red" };

/// The colour of the image probe's picture.
pub const PROBE_COLOUR: [u8; 3] = [255, 0, 0];

/// A picture that adds fewer tokens than this to a prompt has not reached the model. A real picture
/// takes dozens of tokens, and a server that drops it may leave a placeholder of a few tokens.
const MIN_PICTURE_TOKENS: u64 = 8;

/// A question that is much longer than the image probe's text. It shows whether a server really
/// counts the tokens of a prompt.
const LONG_QUESTION: &str = "Think of a ripe tomato, a ripe strawberry, a fire engine and a poppy. \
    All four of these things usually have the same colour. Which colour do they have? Answer with \
    one word.";

/// How good a reply to a health probe is, from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Health {
    /// The reply is empty or garbled.
    Noise,
    /// The reply is readable, but does not contain the correct answer.
    Wrong,
    Right,
}

/// How well the server answered the health probes when it was first started. It passes a later
/// probe if it answers at least as well.
#[derive(Clone, Copy)]
pub struct HealthBaseline {
    text: Health,
    /// The result of the image probe, or `None` if no player that uses the server sends pictures.
    image: Option<Health>,
    /// Whether the model thought before it answered the text probe.
    pub thinks: bool,
}

/// Sends health probes to one server.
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

impl<'a> HealthProbe<'a> {
    pub fn new(server: &'a Server, client: &'a Client, caller: &Caller<'a>) -> Self {
        Self { server, client, caller: Caller::new(caller.player, caller.game, Purpose::Health) }
    }

    /// Sends the health probes for the first time, and returns the results as the baseline. A wrong
    /// answer is accepted, but an empty or garbled reply is an error, because it shows that the
    /// server is already broken. This also fails if the token counts show that the server drops
    /// pictures, or if the server answered the image probe correctly before the run was resumed and
    /// now does not.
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
            let passed_image_check = self.server.passed_image_check.load(Ordering::Relaxed);
            let reply = self
                .ask(&image, if passed_image_check { Health::Right } else { Health::Wrong })
                .await?;
            let health = if passed_image_check { Health::Right } else { image.grade(&reply) };
            if health != Health::Right && self.has_dropped_picture(&reply).await? {
                let cause = "its server drops pictures: the model does not call a red picture red, and the picture adds no tokens to the prompt";
                let fix = r#"use a model and a server that see images, or give it the board as text with sees = "board" in a manifest"#;
                return Err(Error::Fatal(format!("{cause}; {fix}")).into());
            }
            baseline.image = Some(health);
            let sees = health == Health::Right && !self.server.model().is_hosted();
            self.server.passed_image_check.store(sees, Ordering::Relaxed);
        }
        Ok(baseline)
    }

    /// Returns whether the token counts show that the server left the picture out of the image
    /// probe, to which it gave `reply`. Returns false if the server reports no counts, or the same
    /// count for every prompt.
    async fn has_dropped_picture(&self, reply: &Completion) -> Result<bool, ServerError> {
        let Some(with_picture) = reply.metadata.tokens.prompt else { return Ok(false) };
        let count = async |text| {
            let question = Question { image: None, text, ..Question::text() };
            self.ask(&question, Health::Noise).await.map(|reply| reply.metadata.tokens.prompt)
        };
        let Some(without_picture) = count(IMAGE_PROBE.question).await? else { return Ok(false) };
        if with_picture.saturating_sub(without_picture) >= MIN_PICTURE_TOKENS {
            return Ok(false);
        }
        Ok(count(LONG_QUESTION).await?.is_some_and(|long| long > without_picture))
    }

    /// Sends both health probes, and fails if a reply is worse than the baseline.
    pub async fn check(&self, baseline: HealthBaseline) -> Result<(), ServerError> {
        self.check_text(baseline).await?;
        self.check_sight(baseline).await
    }

    /// Sends only the text probe, and fails if the reply is worse than the baseline.
    pub async fn check_text(&self, baseline: HealthBaseline) -> Result<(), ServerError> {
        self.ask(&Question::text(), baseline.text).await.map(drop)
    }

    /// Sends only the image probe, and fails if the reply is worse than the baseline.
    pub async fn check_sight(&self, baseline: HealthBaseline) -> Result<(), ServerError> {
        match baseline.image {
            Some(required) => self.ask(&Question::image(), required).await.map(drop),
            None => Ok(()),
        }
    }

    /// Sends one health probe, and fails if the reply is worse than `required`.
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
                Ok(RequestResult::of(client, &request, progress).await)
            };
            tries += 1;
            match self.server.send(self.caller, self.client, send).await? {
                RequestResult::Reply { value, .. }
                    if value.metadata.finish != Finish::Malformed
                        || tries == MAX_MALFORMED_REPLIES =>
                {
                    break value;
                }
                RequestResult::Reply { .. } => {}
                RequestResult::Failed { error: Error::Failed(cause), .. } => {
                    return Err(Error::Failed(format!(
                        "the {} probe failed: {cause}",
                        question.name
                    ))
                    .into());
                }
                RequestResult::Failed { error, .. } => return Err(error.into()),
            }
        };
        // A refusal, or a reply that was cut off while the model was thinking, contains no answer
        // to grade. The probe still passes, because such a reply shows that the server works.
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
        Self { name: "text", image: None, text: TEXT_PROBE.question, answer: TEXT_PROBE.answer }
    }

    fn image() -> Self {
        // A different pixel is changed each time. The server therefore cannot answer from a cache,
        // and has to process the picture.
        let mut picture = Picture::plain(PICTURE_SIZE, PROBE_COLOUR);
        let micros = jiff::Timestamp::now().subsec_microsecond() as usize;
        picture.set((micros % PICTURE_SIZE, micros / PICTURE_SIZE % PICTURE_SIZE), [254, 0, 0]);
        Self {
            name: "image",
            image: Some(BASE64_STANDARD.encode(picture.png())),
            text: IMAGE_PROBE.question,
            answer: IMAGE_PROBE.answer,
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

/// Returns whether a token limit cut off the reply of a model that was thinking. Only the health
/// probes of a hosted model (one at a paid service) have a token limit. A reply that filled the
/// whole context does not count, because that much hidden output suggests a broken server.
fn is_cut_off_in_thought(reply: &Completion) -> bool {
    reply.metadata.finish == Finish::Length && reply.metadata.thinking && !reply.is_garbled()
}

impl fmt::Display for HealthBaseline {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let how =
            if self.text == Health::Right { "rightly" } else { "wrongly, but with readable text" };
        write!(f, "it answers the text probe {how}")?;
        match self.image {
            Some(Health::Right) => write!(f, ", and the image probe rightly"),
            Some(_) => write!(f, "; it does not call a red picture red, so it may be blind"),
            None => Ok(()),
        }
    }
}
