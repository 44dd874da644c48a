//! The SDK for writing a player in Rust. It handles the player's side of the protocol, so that a
//! player only has to implement [`Bot`].

use std::io::{self, BufRead, Write};

use serde::Serialize;

use crate::{Answer, Go, NewGame, Rejection, Reply, Request};

/// A player. Only [`Bot::choose`] must be implemented.
pub trait Bot {
    /// Returns the name and version that the player sends in its `hello` line.
    fn name(&self) -> String {
        String::new()
    }

    /// Sets one option from the player's manifest (its TOML file). An error stops the tournament
    /// before its first game.
    fn set_option(&mut self, key: &str, _value: &str) -> Result<(), String> {
        Err(format!("unknown option {key}"))
    }

    /// Prepares for a game, or returns the reason why the player cannot play it.
    fn new_game(&mut self, _game: &NewGame) -> Result<(), String> {
        Ok(())
    }

    /// Chooses a move. This is never called when there is no legal move.
    fn choose(&mut self, question: &Question, info: &mut Info) -> Answer;

    /// Writes down, as text, the board that the question's image shows. The runner's `probe`
    /// command asks for this to measure how well a player sees. Returns `None` if the player does
    /// not support this.
    fn read(&mut self, _question: &Question, _info: &mut Info) -> Option<Answer> {
        None
    }
}

/// All the information that a player receives for one answer.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Question {
    /// The position in the game's notation. It is empty if the player is sent an image instead.
    pub board: String,
    legal: String,
    /// The board as a base64-encoded PNG. It is empty if the player is sent the position instead.
    pub image: String,
    /// The key and value of each `fact` line, such as the piece to place in Tetris.
    pub facts: Vec<(String, String)>,
    /// The side that the player takes in the game in progress.
    pub side: String,
    /// The failed attempts of this turn, oldest first.
    pub rejected: Vec<Rejection>,
    /// The limits that came with the `go` request, such as the time allowed for this answer.
    pub go: Go,
    /// The seed of the game in progress.
    pub seed: u64,
}

impl Question {
    /// Returns the value of the fact named `key`.
    pub fn fact(&self, key: &str) -> Option<&str> {
        self.facts.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    /// Returns the legal moves.
    pub fn legal_moves(&self) -> impl Iterator<Item = &str> {
        self.legal.split_ascii_whitespace()
    }
}

/// Sends extra information about the current answer, which the runner saves with the game.
pub struct Info<'a>(&'a mut dyn FnMut(Reply));

impl Info<'_> {
    /// Sends a JSON object. If a key was already sent for this answer, the new value replaces it.
    ///
    /// # Panics
    ///
    /// Panics if `object` cannot be written as JSON.
    pub fn send(&mut self, object: &impl Serialize) {
        (self.0)(Reply::Info(&serde_json::to_string(object).expect("info must be JSON")));
    }
}

/// Translates the runner's requests into calls on a [`Bot`]. It does no I/O itself, so both
/// programs and dynamic libraries can use it.
pub struct Session<B> {
    bot: B,
    question: Question,
}

impl<B: Bot> Session<B> {
    /// Creates a session that has not received any request yet.
    pub fn new(bot: B) -> Self {
        Self { bot, question: Question::default() }
    }

    /// Handles one request, and passes each reply to `emit`.
    pub fn receive(&mut self, request: Request, emit: &mut dyn FnMut(Reply)) {
        let Self { bot, question } = self;
        match request {
            Request::Hello(_) => emit(Reply::Hello(&bot.name())),
            Request::Option(key, value) => {
                if let Err(why) = bot.set_option(key, value) {
                    emit(Reply::Error(&why));
                }
            }
            Request::NewGame(game) => {
                question.seed = game.seed;
                game.side.clone_into(&mut question.side);
                match bot.new_game(&game) {
                    Ok(()) => emit(Reply::Ready),
                    Err(why) => emit(Reply::Error(&why)),
                }
            }
            Request::Board(position) => position.clone_into(&mut question.board),
            Request::Legal(moves) => moves.clone_into(&mut question.legal),
            Request::Image(png) => png.clone_into(&mut question.image),
            Request::Fact(key, value) => question.facts.push((key.to_owned(), value.to_owned())),
            Request::Rejected(rejection) => question.rejected.push(rejection),
            Request::Go(go) => {
                question.go = go;
                let answer = bot.choose(question, &mut Info(emit));
                question.rejected.clear();
                question.facts.clear();
                emit(Reply::Answer(answer));
            }
            Request::Read => {
                let answer = bot.read(question, &mut Info(emit));
                question.facts.clear();
                emit(answer.map_or(Reply::Error("it cannot read a board"), Reply::Answer));
            }
            Request::GameOver(_) | Request::Quit => {}
        }
    }
}

/// Plays over standard input and output until `quit` or the end of input.
pub fn run_stdio(bot: impl Bot) -> io::Result<()> {
    let mut session = Session::new(bot);
    for line in io::stdin().lock().lines() {
        let mut written = Ok(());
        match Request::parse(&line?) {
            Some(Request::Quit) => break,
            // Each line is written in one call. Standard output flushes itself at the line break.
            Some(request) => session.receive(request, &mut |reply| {
                written = io::stdout().write_all(format!("{reply}\n").as_bytes());
            }),
            None => {}
        }
        written?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plays the first move that has not been rejected.
    struct FirstUnrejected;

    impl Bot for FirstUnrejected {
        fn choose(&mut self, question: &Question, info: &mut Info) -> Answer {
            info.send(&serde_json::json!({ "seed": question.seed }));
            Answer::play(question.legal_moves().nth(question.rejected.len()).unwrap())
        }
    }

    #[test]
    fn rejected_moves_are_forgotten_after_each_answer() {
        let mut session = Session::new(FirstUnrejected);
        let mut said = Vec::new();
        let script = "hello 1\noption x 1\nnewgame reversi black 9\n\
                      legal a1 b1\nrejected a1 illegal\ngo\nlegal c1 d1\ngo";
        for line in script.lines() {
            session
                .receive(Request::parse(line).unwrap(), &mut |reply| said.push(reply.to_string()));
        }
        let info = r#"info {"seed":9}"#;
        assert_eq!(
            said,
            ["hello", "error unknown option x", "ready", info, "move b1", info, "move c1"]
        );
    }
}
