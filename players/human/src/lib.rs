//! The player that asks a person at the terminal, or reads their moves from a pipe.

mod command;
mod keyboard;

use std::io::{self, IsTerminal, Write};

use aireversi_games::{Game, Move, Position};

use command::Command;

const HELP: &str = "\
The board marks the last move with brackets, and the legal moves of the side to move with dots.
Without colour, X is black, O is white and * is a legal move.
Type a move, such as one of those listed. Case and spaces do not matter. Or:
  hint     ask the engine what it would play
  board    show the board again
  resign   give up this game
  quit     stop here; the game can be resumed (also Ctrl-D)";

/// How a person's turn ends.
#[derive(Debug, PartialEq, Eq)]
pub enum Decision {
    Play(Move),
    Resign,
    /// They asked to stop, or the input ended.
    Leave,
}

/// One turn of a person's.
pub struct Dialogue<'a> {
    pub game: &'a dyn Game,
    pub position: &'a dyn Position,
    /// Whose move it is, for the prompt.
    pub side: &'a str,
    /// Suggests a move in a position, if it knows the game.
    pub adviser: fn(&dyn Position) -> Option<Move>,
    pub coloured: bool,
}

impl Dialogue<'_> {
    /// Asks until the answer is a legal move or ends the game. A mistake costs nothing.
    pub async fn decide(&self, screen: &mut (dyn Write + Send)) -> io::Result<Decision> {
        let legal = self.position.legal_moves();
        let listed = legal.iter().map(|legal| legal.name()).collect::<Vec<_>>().join(" ");
        loop {
            write!(screen, "Your move as {} ({listed}, or help): ", self.side)?;
            screen.flush()?;
            let Some(line) = keyboard::next_line().await else {
                writeln!(screen)?;
                return Ok(Decision::Leave);
            };
            let typed: String = line.trim().escape_debug().take(40).collect();
            if !io::stdin().is_terminal() {
                writeln!(screen, "{typed}")?;
            }
            match Command::parse(self.game, &line) {
                Command::Play(chosen) if legal.contains(&chosen) => {
                    return Ok(Decision::Play(chosen));
                }
                Command::Play(chosen) => writeln!(screen, "{chosen} is not legal here.")?,
                Command::Resign => return Ok(Decision::Resign),
                Command::Quit => return Ok(Decision::Leave),
                Command::Hint => match (self.adviser)(self.position) {
                    Some(advice) => writeln!(screen, "Hint: the engine would play {advice}.")?,
                    None => writeln!(screen, "There is no hint for this game.")?,
                },
                Command::Board => write!(screen, "\n{}\n", self.position.diagram(self.coloured))?,
                Command::Help => writeln!(screen, "{HELP}")?,
                Command::Nothing => {}
                Command::Unknown => writeln!(screen, "\"{typed}\" is not a move or a command.")?,
            }
        }
    }
}
