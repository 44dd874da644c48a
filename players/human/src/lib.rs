//! The player that asks a person at the terminal, or reads their moves from a pipe.
//!
//! ```
//! use aireversi_games::reversi::Reversi;
//! use aireversi_human::Command;
//!
//! let command = Command::parse(&Reversi, " F 5");
//! assert!(matches!(command, Command::Play(chosen) if chosen.name() == "f5"));
//! assert_eq!(Command::parse(&Reversi, "hint"), Command::Hint);
//! ```

mod command;
mod keyboard;

use std::io::{self, IsTerminal, Write};

use aireversi_games::{Game, Move, Position};

pub use command::Command;

const HELP: &str = "\
Type a move. Case and spaces do not matter. Or:
  hint     show the engine's score for every legal move
  undo     take back your last move; repeat it to go further back
  board    show the board again
  resign   give up this game
  quit     stop here; the game can be resumed (also Ctrl-D)
A game with a hint or an undo counts in no rating.";

const NO_HELP: &str = "A tournament allows no hint and no undo, because its games are rated. A game of `play` allows both.";

/// How a person's turn ends.
#[derive(Debug, PartialEq, Eq)]
pub enum Decision {
    Play(Move),
    Hint,
    Undo,
    Resign,
    /// The person asked to quit, or the input ended.
    Quit,
}

/// The terminal dialogue for one turn of a human player.
pub struct Dialogue<'a> {
    pub game: &'a dyn Game,
    pub position: &'a dyn Position,
    /// The text at the start of the prompt, such as "Your move as black".
    pub prompt_prefix: &'a str,
    /// Whether the person may take hints, and take moves back.
    pub allows_help: bool,
    /// Whether there is a move to take back.
    pub has_moved: bool,
    /// Whether the board is drawn with ANSI colours.
    pub coloured: bool,
}

impl Dialogue<'_> {
    /// Prompts until the person enters a legal move, takes help, resigns or quits. Invalid input
    /// has no penalty.
    pub async fn decide(&self, screen: &mut (dyn Write + Send)) -> io::Result<Decision> {
        loop {
            write!(screen, "{} ({}, or help): ", self.prompt_prefix, self.position.move_summary())?;
            screen.flush()?;
            let Some(line) = keyboard::next_line().await else {
                writeln!(screen)?;
                return Ok(Decision::Quit);
            };
            let typed: String = line.trim().escape_debug().take(40).collect();
            // A terminal shows what was typed, but piped input has to be echoed.
            if !io::stdin().is_terminal() {
                writeln!(screen, "{typed}")?;
            }
            match Command::parse(self.game, &line) {
                Command::Play(chosen) if self.position.is_legal(chosen) => {
                    return Ok(Decision::Play(chosen));
                }
                Command::Play(chosen) => writeln!(
                    screen,
                    "{chosen} is not legal here: {}.",
                    self.position.why_illegal(chosen)
                )?,
                Command::Resign => return Ok(Decision::Resign),
                Command::Quit => return Ok(Decision::Quit),
                Command::Hint | Command::Undo if !self.allows_help => {
                    writeln!(screen, "{NO_HELP}")?
                }
                Command::Hint => return Ok(Decision::Hint),
                Command::Undo if self.has_moved => return Ok(Decision::Undo),
                Command::Undo => writeln!(screen, "You have no move to take back.")?,
                Command::Board => write!(screen, "\n{}\n", self.position.diagram(self.coloured))?,
                Command::Help => writeln!(screen, "{}\n{HELP}", self.game.info().legend)?,
                Command::Nothing => {}
                Command::Unknown => {
                    let example = self.position.legal_moves()[0];
                    writeln!(
                        screen,
                        "\"{typed}\" is not a move or a command. A move is written like {example}."
                    )?
                }
            }
        }
    }
}
