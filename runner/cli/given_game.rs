//! The flags of `play` that start its game from given moves, a position or a game file.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use aireversi_games::Game;
use clap::Args;

use crate::config::{GivenGame, Source};
use crate::diagnostic::{Diagnostic, Diagnostics, Location};
use crate::plan::Opening;
use crate::text::counted;

const MAX_FILE_MIB: u64 = 64;

#[derive(Args)]
pub struct GivenGameArgs {
    /// Start after these moves, such as f5d6c3
    #[arg(long, value_name = "MOVES", allow_hyphen_values = true)]
    transcript: Option<String>,
    /// Start from this position: its squares (X, O or -), and the side to move
    #[arg(long, value_name = "POSITION", allow_hyphen_values = true)]
    position: Option<String>,
    /// Start from the game or position in this file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["transcript", "position"])]
    from: Option<PathBuf>,
    /// The game to take from a file that has several, counted from 1
    #[arg(long, value_name = "N", requires = "from")]
    number: Option<NonZeroUsize>,
    /// Start after only the first N of the given moves
    #[arg(long, value_name = "N")]
    plies: Option<usize>,
}

impl GivenGameArgs {
    /// Returns `None` for the game's standard start.
    pub fn opening(&self, game: &'static dyn Game) -> Result<Option<Opening>, Diagnostics> {
        let texts = Vec::from_iter(
            [&self.position, &self.transcript].into_iter().flatten().map(|it| it.trim()),
        );
        let (name, bytes) = match (&self.from, self.plies) {
            (Some(path), _) => {
                (&**path, Source::read_bytes(path, MAX_FILE_MIB, &Location::default())?)
            }
            _ if !texts.is_empty() => (Path::new("the argument"), texts.join(" ").into_bytes()),
            (None, None) => return Ok(None),
            (None, Some(_)) => {
                let error = Diagnostic::new("--plies needs moves to count");
                return Err(error.fix("add --transcript or --from").into());
            }
        };
        let games = GivenGame::read_all(game, name, bytes)?;
        let count = games.len();
        let number = self.number.map(NonZeroUsize::get).or((count == 1).then_some(1));
        let Some(mut given) = number.and_then(|number| games.into_iter().nth(number - 1)) else {
            let cause = format!("{} holds {}", name.display(), counted(count as u64, "game"));
            let fix = match self.from {
                Some(_) => format!("choose one with --number, from 1 to {count}"),
                None => "give only one".to_owned(),
            };
            return Err(Diagnostic::new(cause).fix(fix).into());
        };
        let moves = given.moves.len();
        if self.plies.is_some_and(|plies| plies > moves) {
            let cause = format!("that game has only {}", counted(moves as u64, "move"));
            return Err(Diagnostic::new(cause).fix("lower --plies").into());
        }
        given.moves.truncate(self.plies.unwrap_or(moves));
        Ok(Some(given.opening()))
    }
}
