//! Parses and writes the lines that the tournament runner sends to a player.

use std::fmt::{self, Write};

use crate::first_word;

/// One line from the runner. `Display` writes the line without a line break.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request<'a> {
    /// `hello VERSION`: opens the session, and gives the version of the protocol.
    Hello(u32),
    /// `option KEY VALUE`: sets one option from the player's manifest (its TOML file).
    Option(&'a str, &'a str),
    /// `newgame GAME SIDE SEED`: starts a game.
    NewGame(NewGame<'a>),
    /// `board POSITION`: gives the current position as text.
    Board(&'a str),
    /// `legal MOVE...`: lists the legal moves, separated by spaces.
    Legal(&'a str),
    /// `image BASE64_PNG`: gives the current position as a picture instead of as text.
    Image(&'a str),
    /// `fact KEY VALUE`: information that a human player would also be given, such as the name of
    /// the current piece.
    Fact(&'a str, &'a str),
    /// `rejected MOVE REASON`: reports an earlier attempt in this turn that was not accepted.
    Rejected(Rejection),
    /// `go LIMIT...`: asks for a move, within the given limits.
    Go(Go),
    /// `read`: asks the player to write out, as text, the board that it sees in the last image.
    Read,
    /// `gameover RESULT`: the result is `win`, `loss` or `draw`, or `finished` in a one-player
    /// game.
    GameOver(&'a str),
    /// `quit`: tells the player to exit.
    Quit,
}

/// The game that is about to begin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NewGame<'a> {
    /// The game's name, such as `reversi`.
    pub game: &'a str,
    /// The side that the player takes, such as `black`.
    pub side: &'a str,
    /// The seed that the player should use for all random choices, so that a run can be repeated.
    pub seed: u64,
}

/// A failed attempt in the current turn.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejection {
    /// The move that was tried, or `-` if none could be read.
    pub attempted: String,
    /// The reason why the attempt was rejected.
    pub reason: Reason,
}

/// The reason why an attempt failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The rules forbid the move.
    Illegal,
    /// The move is illegal, and was already rejected in this turn.
    Repeated,
    /// The answer contained no move.
    Unreadable,
}

impl Reason {
    /// Returns the protocol keyword for this reason.
    pub fn word(self) -> &'static str {
        match self {
            Self::Illegal => "illegal",
            Self::Repeated => "repeated",
            Self::Unreadable => "unreadable",
        }
    }
}

/// The limits that `go` sets for one answer. Times are in milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Go {
    /// The number of this attempt within the turn, starting at 1. It is absent if the player gets
    /// only one attempt per turn.
    pub attempt: Option<u64>,
    /// The time limit for this move.
    pub movetime: Option<u64>,
    /// The time left on the player's clock for the rest of the game.
    pub time: Option<u64>,
    /// The increment that is added to `time` after each move.
    pub inc: Option<u64>,
    /// The maximum number of positions to search.
    pub nodes: Option<u64>,
}

impl Go {
    fn fields(&mut self) -> [(&'static str, &mut Option<u64>); 5] {
        let Self { attempt, movetime, time, inc, nodes } = self;
        [
            ("attempt", attempt),
            ("movetime", movetime),
            ("time", time),
            ("inc", inc),
            ("nodes", nodes),
        ]
    }

    fn parse(limits: &str) -> Self {
        let mut go = Self::default();
        for (key, value) in limits.split_whitespace().filter_map(|limit| limit.split_once('=')) {
            if let Some((_, field)) = go.fields().into_iter().find(|(name, _)| *name == key) {
                *field = value.parse().ok();
            }
        }
        go
    }
}

impl<'a> Request<'a> {
    /// Parses a line. Returns `None` if this protocol version does not recognize the line, in which
    /// case the caller should ignore it.
    pub fn parse(line: &'a str) -> Option<Self> {
        let (word, rest) = first_word(line);
        Some(match word {
            "hello" => Self::Hello(first_word(rest).0.parse().ok()?),
            "option" => {
                let (key, value) = first_word(rest);
                Self::Option(key, value)
            }
            "newgame" => {
                let mut words = rest.split_whitespace();
                let game = words.next()?;
                let side = words.next()?;
                Self::NewGame(NewGame { game, side, seed: words.next()?.parse().ok()? })
            }
            "board" => Self::Board(rest),
            "legal" => Self::Legal(rest),
            "image" => Self::Image(rest),
            "fact" => {
                let (key, value) = first_word(rest);
                Self::Fact(key, value)
            }
            "rejected" => {
                let (attempted, reason) = first_word(rest);
                let reasons = [Reason::Illegal, Reason::Repeated, Reason::Unreadable];
                let reason = reasons.into_iter().find(|known| known.word() == reason)?;
                Self::Rejected(Rejection { attempted: attempted.to_owned(), reason })
            }
            "go" => Self::Go(Go::parse(rest)),
            "read" => Self::Read,
            "gameover" => Self::GameOver(rest),
            "quit" => Self::Quit,
            _ => return None,
        })
    }
}

impl fmt::Display for Request<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Hello(version) => write!(f, "hello {version}"),
            Self::Option(key, value) => write!(f, "option {key} {value}"),
            Self::NewGame(NewGame { game, side, seed }) => {
                write!(f, "newgame {game} {side} {seed}")
            }
            Self::Board(position) => write!(f, "board {position}"),
            Self::Legal(moves) => write!(f, "legal {moves}"),
            Self::Image(png) => write!(f, "image {png}"),
            Self::Fact(key, value) => write!(f, "fact {key} {value}"),
            Self::Rejected(Rejection { attempted, reason }) => {
                write!(f, "rejected {attempted} {}", reason.word())
            }
            &Self::Go(mut go) => {
                f.write_str("go")?;
                go.fields().into_iter().try_for_each(|(name, value)| match value {
                    // This is much faster than `write!`, and every move needs it.
                    Some(value) => {
                        f.write_char(' ')?;
                        f.write_str(name)?;
                        f.write_char('=')?;
                        value.fmt(f)
                    }
                    None => Ok(()),
                })
            }
            Self::Read => f.write_str("read"),
            Self::GameOver(result) => write!(f, "gameover {result}"),
            Self::Quit => f.write_str("quit"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_round_trips() {
        for line in [
            "hello 1",
            "option book my book.dat",
            "newgame reversi black 7",
            "board ---XO X",
            "legal d3 c4",
            "image iVBORw0KGgo=",
            "fact piece T",
            "rejected a1 illegal",
            "rejected - unreadable",
            "go",
            "go attempt=2 movetime=100 time=9000 inc=5 nodes=12",
            "read",
            "gameover win",
            "quit",
        ] {
            assert_eq!(Request::parse(&format!("{line}\r\n")).unwrap().to_string(), line);
        }
    }

    #[test]
    fn unknown_lines_and_limits_are_ignored() {
        assert_eq!(Request::parse("gone fishing"), None);
        assert_eq!(Request::parse("go depth=3 nodes=5 fast").unwrap().to_string(), "go nodes=5");
    }
}
