//! Defines the prompt that is sent to a model with the picture of the board, and fills in its
//! placeholders for each attempt. A model gets another attempt if its answer is rejected as illegal
//! or unreadable, up to a limit.

use std::collections::BTreeMap;

use aireversi_protocol::{Reason, Rejection};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{AnswerSchema, BoardFormat, BoardLayout};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prompt {
    /// The question. It may contain `{side}` for the side to move. It may also contain `{KEY}` for
    /// each fact that the game gives with a position, such as `{piece}` at Tetris.
    pub question: String,
    /// The text that follows the question after a failed attempt. It contains `{rejections}`.
    pub retry: String,
    /// Maps the game's name for each side to the words that replace `{side}`.
    #[serde(default)]
    pub sides: BTreeMap<String, String>,
    pub reasons: Reasons,
    pub answer: AnswerSchema,
    /// The text that precedes the question if the model gets the board as text. It contains
    /// `{board}`.
    pub board: String,
    pub reading: ReadingQuestions,
    /// Only bundled prompts have these questions. They are not saved with a run, so that a player's
    /// settings do not depend on whether it is diagnosed.
    #[serde(default, skip_serializing)]
    pub diagnosis: Option<DiagnosisQuestions>,
    /// The board's dimensions, and the characters that stand for occupied cells. They come from the
    /// game, not from the prompt file.
    #[serde(default)]
    pub cells: BoardLayout,
}

/// The questions that ask a model to write down the board that it sees.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReadingQuestions {
    /// The question that asks for lists of squares, or `None` if the game's cells have no names.
    pub lists: Option<String>,
    /// The question that asks for one string per row.
    pub grid: String,
}

/// The texts that test a model's knowledge of the rules and its strategy separately. Each follows
/// the board as text.
#[derive(Clone, Debug, Deserialize)]
pub struct DiagnosisQuestions {
    /// The question that asks for all legal moves. It may contain `{side}`.
    pub legal: String,
    /// The text that gives the legal moves as `{moves}`, before the usual question.
    pub choose: String,
}

/// The messages that tell a model why its answer was rejected. They may contain `{move}`, and
/// `{KEY}` for each field of the answer.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reasons {
    /// The message for an illegal move.
    pub illegal: String,
    /// The message for a move that was already rejected.
    pub repeated: String,
    /// The message for a reply in which no move was found.
    pub unreadable: String,
}

impl Prompt {
    /// Replaces `{side}` in a text with the word for this side.
    fn with_side(&self, text: &str, side: &str) -> String {
        text.trim().replace("{side}", self.sides.get(side).map_or(side, |word| word))
    }

    /// Puts the position before a text, as a diagram.
    pub fn with_board(&self, text: &str, position: &str) -> String {
        let board = self.board.trim().replace("{board}", &self.cells.diagram(position));
        format!("{board}\n{text}")
    }

    /// Puts the legal moves before a text. `choose` is [`DiagnosisQuestions::choose`].
    pub fn with_moves<'a>(
        text: &str,
        choose: &str,
        moves: impl Iterator<Item = &'a str>,
    ) -> String {
        let moves = Vec::from_iter(moves).join(", ").to_uppercase();
        format!("{}\n{text}", choose.trim().replace("{moves}", &moves))
    }

    /// Returns the whole question for the legal moves. `legal` is [`DiagnosisQuestions::legal`].
    pub fn listing_question(&self, legal: &str, side: &str, position: &str) -> String {
        self.with_board(&self.with_side(legal, side), position)
    }

    /// Returns the question for the board in a picture, and the format that it asks for. That is
    /// the `wanted` one, unless the game's cells have no names to list.
    pub fn reading_question(&self, wanted: BoardFormat) -> (BoardFormat, String) {
        match &self.reading.lists {
            Some(text) if wanted == BoardFormat::Lists => (wanted, text.trim().to_owned()),
            _ => (BoardFormat::Grid, self.reading.grid.trim().to_owned()),
        }
    }

    /// Returns the prompt for one attempt. It lists the turn's earlier rejections, and never
    /// suggests a move.
    pub fn text(&self, side: &str, facts: &[(String, String)], rejected: &[Rejection]) -> String {
        let question =
            facts.iter().fold(self.with_side(&self.question, side), |text, (key, value)| {
                text.replace(&format!("{{{key}}}"), value)
            });
        if rejected.is_empty() {
            return question;
        }
        let describe = |Rejection { attempted, reason }: &Rejection| {
            let words = match reason {
                Reason::Illegal => &self.reasons.illegal,
                Reason::Repeated => &self.reasons.repeated,
                Reason::Unreadable => &self.reasons.unreadable,
            };
            let given = self.answer.answer_for(attempted);
            self.answer.filled(words, &given).replace("{move}", &self.answer.move_of(&given))
        };
        let rejections = rejected.iter().map(describe).collect::<Vec<_>>().join(" ");
        format!("{question}\n{}", self.retry.trim().replace("{rejections}", &rejections))
    }
}

/// Returns the first `{word}` in a template that is not in `known`.
pub fn unknown_placeholder<'a>(template: &'a str, known: &[&str]) -> Option<&'a str> {
    let words = template.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    let is_word =
        |word: &&str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
    words.filter(is_word).find(|word| !known.contains(word))
}
