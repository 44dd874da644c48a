//! Small questions that tell a broken server from a model that answered badly.

use std::fmt;
use std::sync::atomic::AtomicBool;

use aireversi_chat::{Chat, Client, Completion, Error};
use aireversi_games::Picture;
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::text::shortened;

/// Generous, since cutting a reply off can itself break a server.
const PROBE_TOKENS: u32 = 1024;
const PICTURE_SIZE: usize = 224;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Grade {
    /// Empty or garbled.
    Noise,
    /// Words, but not the right ones.
    Sane,
    Right,
}

/// What the fresh server achieved, which is all that is asked of it later.
#[derive(Clone, Copy)]
pub struct Standard {
    text: Grade,
    /// `None` if no player of this server sends pictures.
    image: Option<Grade>,
}

/// Lasts for one life of a server.
pub struct Prober {
    pub(super) has_spoken: AtomicBool,
    client: Client,
    temperature: Option<f64>,
}

impl Prober {
    pub fn new(client: Client, takes_temperature: bool) -> Self {
        Self {
            has_spoken: AtomicBool::new(false),
            client,
            temperature: takes_temperature.then_some(0.0),
        }
    }

    pub fn client(&self) -> &Client {
        &self.client
    }

    pub fn temperature(&self) -> Option<f64> {
        self.temperature
    }

    /// A server that has only noise for a probe is broken already, however fresh it is.
    pub async fn calibrate(&self, sees_images: bool) -> Result<Standard, Error> {
        let text = self.text(Grade::Sane).await?;
        let image = if sees_images { Some(self.image(Grade::Sane).await?) } else { None };
        Ok(Standard { text, image })
    }

    pub async fn hold_to(&self, standard: Standard) -> Result<(), Error> {
        self.text(standard.text).await?;
        match standard.image {
            Some(least) => self.image(least).await.map(drop),
            None => Ok(()),
        }
    }

    async fn text(&self, least: Grade) -> Result<Grade, Error> {
        self.ask(
            "text",
            None,
            "What is the capital of France? Answer with one word.",
            "paris",
            least,
        )
        .await
    }

    async fn image(&self, least: Grade) -> Result<Grade, Error> {
        // One pixel differs each time, so that no cache can answer for the image path.
        let mut picture = Picture::plain(PICTURE_SIZE, [255, 0, 0]);
        let moment = jiff::Timestamp::now().subsec_microsecond() as usize;
        picture.set((moment % PICTURE_SIZE, moment / PICTURE_SIZE % PICTURE_SIZE), [254, 0, 0]);
        let png = BASE64_STANDARD.encode(picture.png());
        self.ask(
            "image",
            Some(&png),
            "What colour is this image? Answer with one word.",
            "red",
            least,
        )
        .await
    }

    async fn ask(
        &self,
        probe: &str,
        image: Option<&str>,
        text: &str,
        answer: &str,
        least: Grade,
    ) -> Result<Grade, Error> {
        let chat = Chat {
            image,
            text,
            temperature: self.temperature,
            max_tokens: PROBE_TOKENS,
            constraint: None,
        };
        let reply = self.client.complete(chat).await.map_err(|error| match error {
            Error::Failed(cause) => Error::Failed(format!("the {probe} probe failed: {cause}")),
            other => other,
        })?;
        match grade(&reply, answer) {
            grade if grade >= least => Ok(grade),
            _ => Err(Error::Failed(format!(
                "the {probe} probe was answered with {:?}",
                shortened(&reply.content, 60)
            ))),
        }
    }
}

fn grade(reply: &Completion, answer: &str) -> Grade {
    let says = |text: &String| {
        text.split(|c: char| !c.is_alphabetic()).any(|word| word.eq_ignore_ascii_case(answer))
    };
    if reply.is_empty() || reply.is_garbled() {
        Grade::Noise
    } else if says(&reply.content) || says(&reply.reasoning) {
        Grade::Right
    } else {
        Grade::Sane
    }
}

impl fmt::Display for Standard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let how = |grade| if grade == Grade::Right { "rightly" } else { "wrongly but in words" };
        write!(f, "it answers the text probe {}", how(self.text))?;
        match self.image {
            Some(Grade::Right) => write!(f, ", and the image probe rightly"),
            Some(_) => write!(f, "; it does not call a red picture red, so it may be blind"),
            None => Ok(()),
        }
    }
}
