//! How a player is asked about a position, and how its replies are read. A dataset needs only this
//! part of a player, so it can be made for a model that is not installed.

use aireversi_games::{Game, View};
use aireversi_vision::{AnswerSchema, BoardFormat, Prompt};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::prompt;
use crate::diagnostic::Diagnostic;
use crate::plan::PlayerSpec;

#[derive(Clone)]
pub struct Presentation {
    /// How the picture is drawn, or `None` if the player gets the board as text.
    pub view: Option<View>,
    pub prompt: Prompt,
    pub reply_format: ReplyFormat,
}

/// The settings that decide how a reply is read.
#[derive(Clone, Serialize, Deserialize)]
pub struct ReplyFormat {
    pub answer: AnswerSchema,
    /// Whether a move counts only as the bare JSON object.
    pub strict: bool,
    /// How a board is written down.
    pub reading: BoardFormat,
}

impl Presentation {
    /// Returns the game's default prompt with this view.
    pub fn with_view(game: &dyn Game, view: View) -> Self {
        let prompt = prompt::load(None, game, Some(&view)).expect("a test loads the bundled ones");
        Self::new(Some(view), prompt, &Map::new()).expect("there are no options to be wrong")
    }

    /// Returns how a player of a run was asked, or `None` if it was sent the position itself. A
    /// program that sees a picture has no prompt, so it gets the default one.
    pub fn of_player(game: &dyn Game, player: &PlayerSpec) -> Option<Self> {
        if !player.is_vision_player() {
            return Some(Self::with_view(game, player.view?));
        }
        let prompt = serde_json::from_str(player.option("prompt")?).ok()?;
        Self::new(player.view, prompt, &player.options).ok()
    }

    /// `options` are those of the bundled vision player.
    pub(super) fn new(
        view: Option<View>,
        prompt: Prompt,
        options: &Map<String, Value>,
    ) -> Result<Self, Diagnostic> {
        let wrong = |key, values| Diagnostic::new(format!("the option `{key}` must be {values}"));
        let strict = options.get("strict").and_then(Value::as_str).map_or(Ok(false), str::parse);
        let reading = options.get("reading").map(BoardFormat::deserialize).transpose();
        let reading = reading.map_err(|_| wrong("reading", r#""lists" or "grid""#))?;
        let reply_format = ReplyFormat {
            answer: prompt.answer.clone(),
            strict: strict.map_err(|_| wrong("strict", "true or false"))?,
            reading: prompt.reading_question(reading.unwrap_or_default()).0,
        };
        Ok(Self { view, prompt, reply_format })
    }

    pub fn has_choices(&self) -> bool {
        self.view.is_some_and(|view| view.choices)
    }
}
