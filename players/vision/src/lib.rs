//! The vision player, which shows a model the picture of a board and reads the move from its reply.
//!
//! This crate deliberately does not depend on the rules of any game, so it cannot help the model to
//! find a legal move. The format of an answer comes from the [`Prompt`].
//!
//! ```
//! use aireversi_chat::Completion;
//! use aireversi_vision::{AnswerSchema, read_move};
//!
//! let json = r#"{"fields": {"move": "[A-H][1-8]"}}"#;
//! let schema: AnswerSchema = serde_json::from_str(json).unwrap();
//! let content = "D3 is the best move. Avoid B2.".into();
//! let reply = Completion { content, ..Default::default() };
//! assert_eq!(read_move(&schema, &reply, false).unwrap(), "d3");
//! ```

mod answer;
mod answer_schema;
mod board_format;
mod bot;
mod constraint;
mod pattern;
mod prompt;
mod reply;
mod right_reply;

pub use answer_schema::AnswerSchema;
pub use board_format::{BoardFormat, BoardLayout};
pub use bot::{CHOOSE_OPTION, LEGAL_OPTION, VisionBot, default_options};
pub use constraint::Constraint;
pub use pattern::Pattern;
pub use prompt::{DiagnosisQuestions, Prompt, ReadingQuestions, Reasons, unknown_placeholder};
pub use reply::{read_board, read_move};

/// The version of the reply parser, which is saved with each tournament and shown in the name that
/// the player reports. Increase it whenever a change could make the same reply parse as a different
/// move, so that no resumed tournament mixes two versions.
pub const REVISION: u32 = 3;
