//! Parses and writes the lines that a player sends to the runner.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::first_word;

/// One line from a player. `Display` writes the line without a line break.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply<'a> {
    /// `hello [NAME]`: answers the runner's `hello`, optionally with the name of the player.
    Hello(&'a str),
    /// `ready`: the player accepts a `newgame`.
    Ready,
    /// `error TEXT`: the player refuses a request, such as an option or a game, and says why.
    Error(&'a str),
    /// `info JSON`: extra information about the current answer, such as the search depth.
    Info(&'a str),
    /// The final line of the response to the runner's `go` or `read`.
    Answer(Answer),
}

/// A player's answer to `go`, which asks for a move, or to `read`, which asks the player to write
/// down the board that a picture shows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    /// `move MOVE`: the move that the player chooses.
    Move(String),
    /// `board POSITION`: the board as the player reads it from the picture. This answer is valid
    /// only after `read`, and may leave out the side to move.
    Board(String),
    /// `resign`: the player gives up the game.
    Resign,
    /// `unreadable KIND`: the player's model replied, but the reply contained no move.
    Unreadable(Unreadable),
    /// `outage retry [MS]`: the model's server failed, and a retry may succeed. The optional value
    /// is the number of milliseconds to wait first.
    OutageRetry(Option<u64>),
    /// `outage fatal TEXT`: the model's server refused the request, and a retry cannot help.
    OutageFatal(String),
}

/// The reason why a model's reply contained no move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unreadable {
    /// The reply has text, but not in the form of an answer.
    Format,
    /// The token limit cut the reply off.
    Truncated,
    /// The reply has no text.
    Empty,
    /// The reply is noise, such as one character repeated many times.
    Garbled,
}

impl Unreadable {
    /// Returns the protocol keyword for this kind.
    pub fn word(self) -> &'static str {
        match self {
            Self::Format => "format",
            Self::Truncated => "truncated",
            Self::Empty => "empty",
            Self::Garbled => "garbled",
        }
    }
}

impl Answer {
    /// Returns the answer that plays the move `chosen`.
    pub fn play(chosen: impl fmt::Display) -> Self {
        Self::Move(chosen.to_string())
    }
}

impl<'a> Reply<'a> {
    /// Parses a line. Returns `None` if this protocol version does not recognize the line, in which
    /// case the caller should ignore it.
    pub fn parse(line: &'a str) -> Option<Self> {
        let (word, rest) = first_word(line);
        let answer = match word {
            "hello" => return Some(Self::Hello(rest)),
            "ready" => return Some(Self::Ready),
            "error" => return Some(Self::Error(rest)),
            "info" => return Some(Self::Info(rest)),
            "move" => Answer::Move(rest.to_owned()),
            "board" => Answer::Board(rest.to_owned()),
            "resign" if rest.is_empty() => Answer::Resign,
            "unreadable" => {
                let kinds = [Unreadable::Truncated, Unreadable::Empty, Unreadable::Garbled];
                let kind = kinds.into_iter().find(|kind| kind.word() == rest);
                Answer::Unreadable(kind.unwrap_or(Unreadable::Format))
            }
            "outage" => match first_word(rest) {
                ("retry", wait) => Answer::OutageRetry(wait.parse().ok()),
                ("fatal", cause) => Answer::OutageFatal(cause.to_owned()),
                _ => return None,
            },
            _ => return None,
        };
        Some(Self::Answer(answer))
    }
}

impl fmt::Display for Reply<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut say = |words: &str, text: &str| match text {
            "" => f.write_str(words),
            // Line breaks and NULs are replaced, so that free text stays on one line.
            text => write!(f, "{words} {}", text.replace(['\n', '\r', '\0'], " ")),
        };
        match self {
            Self::Hello(name) => say("hello", name),
            Self::Ready => say("ready", ""),
            Self::Error(text) => say("error", text),
            Self::Info(json) => say("info", json),
            Self::Answer(Answer::Move(chosen)) => say("move", chosen),
            Self::Answer(Answer::Board(position)) => say("board", position),
            Self::Answer(Answer::Resign) => say("resign", ""),
            Self::Answer(Answer::Unreadable(kind)) => say("unreadable", kind.word()),
            Self::Answer(Answer::OutageRetry(None)) => say("outage retry", ""),
            Self::Answer(Answer::OutageRetry(Some(ms))) => say("outage retry", &ms.to_string()),
            Self::Answer(Answer::OutageFatal(cause)) => say("outage fatal", cause),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_round_trips() {
        for line in [
            "hello",
            "hello My Bot 2",
            "ready",
            "error no such option",
            r#"info {"depth": 3}"#,
            "move d3",
            "board ---XO",
            "resign",
            "unreadable format",
            "unreadable truncated",
            "unreadable empty",
            "unreadable garbled",
            "outage retry",
            "outage retry 1500",
            "outage fatal the key is wrong",
        ] {
            assert_eq!(Reply::parse(&format!(" {line}\r\n")).unwrap().to_string(), line);
        }
    }

    #[test]
    fn other_output_is_not_parsed_as_a_reply() {
        for line in ["", "d3", "moves: d3 c4", "Loading book", "outage", "resign threshold: 5"] {
            assert_eq!(Reply::parse(line), None, "{line}");
        }
    }

    #[test]
    fn free_text_stays_on_its_line() {
        assert_eq!(Reply::Error("bad\nmove a1").to_string(), "error bad move a1");
    }
}
