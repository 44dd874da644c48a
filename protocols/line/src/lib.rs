//! The line protocol between aireversi-tour (the tournament runner) and its players, and an SDK for
//! writing a player. Each message of the protocol is one line of text.
//!
//! Implement [`Bot`], then call [`run_stdio`] to build a program, or use [`export_library!`] to
//! build a dynamic library.
//!
//! ```no_run
//! use aireversi_protocol::{Answer, Bot, Info, Question};
//!
//! struct FirstMove;
//!
//! impl Bot for FirstMove {
//!     fn choose(&mut self, question: &Question, _info: &mut Info) -> Answer {
//!         question.legal_moves().next().map_or(Answer::Resign, Answer::play)
//!     }
//! }
//!
//! aireversi_protocol::run_stdio(FirstMove).unwrap();
//! ```
#![warn(missing_docs)]

pub mod abi;
mod reply;
mod request;
mod sdk;

pub use reply::{Answer, Reply, Unreadable};
pub use request::{Go, NewGame, Reason, Rejection, Request};
pub use sdk::{Bot, Info, Question, Session, run_stdio};

/// The protocol version that the runner sends in `hello`.
pub const VERSION: u32 = 1;

/// Splits a line into its first word and the rest, with the surrounding whitespace removed.
fn first_word(line: &str) -> (&str, &str) {
    let line = line.trim();
    line.split_once(char::is_whitespace)
        .map_or((line, ""), |(word, rest)| (word, rest.trim_start()))
}
