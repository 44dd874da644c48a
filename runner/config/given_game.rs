//! Reads the game or position that a user gives, to play on from it or to review it.

use std::path::Path;

use aireversi_games::reversi::files::FileGame;
use aireversi_games::reversi::{Reversi, ReversiPosition};
use aireversi_games::{Game, Move, NotationError, Position, Status, replay};

use super::{GameFile, Source};
use crate::diagnostic::{Diagnostic, Diagnostics, Location};
use crate::plan::{Opening, first_position};

/// A start position and legal moves from it.
pub struct GivenGame {
    game: &'static dyn Game,
    /// This is `None` for the game's standard start.
    start: Option<String>,
    pub moves: Vec<Move>,
    /// The names of the players, as far as a file gives them.
    pub players: [Option<String>; 2],
}

impl GivenGame {
    /// Reads all games in the contents of a file. `name` tells the format, and is shown in errors.
    pub fn read_all(
        game: &'static dyn Game,
        name: &Path,
        bytes: Vec<u8>,
    ) -> Result<Vec<Self>, Diagnostics> {
        check_has_starts(game)?;
        let mut games = Vec::new();
        if game.name() == Reversi.name() {
            GameFile::decode(name, bytes, &Location::default())?.each(None, |read, _| {
                let FileGame { start, moves, players, .. } = read;
                let start = (start != ReversiPosition::START).then(|| start.to_string());
                games.push(Self { game, start, moves, players });
                Ok(())
            })?;
        } else {
            let source = Source::decode(&name.display().to_string(), &bytes, Default::default())?;
            let lines = source.document.text.lines().filter_map(|line| line.split('#').next());
            for line in lines.filter(|line| !line.trim().is_empty()) {
                games.push(Self::of_opening(game, &split_line(game, line))?);
            }
        }
        if games.is_empty() {
            let cause = format!("{} holds no game and no position", name.display());
            return Err(Diagnostic::new(cause).fix("give moves, a position or a game file").into());
        }
        Ok(games)
    }

    pub fn of_opening(game: &'static dyn Game, opening: &Opening) -> Result<Self, Diagnostic> {
        check_has_starts(game)?;
        let parse = || {
            let mut position = first_position(game, opening.start.as_deref(), 0)?;
            let start = Some(position.to_string()).filter(|it| *it != game.start(0).to_string());
            let moves = game.parse_transcript(&opening.transcript)?;
            replay(&mut *position, &moves)?;
            Ok(Self { game, start, moves, players: [None, None] })
        };
        parse().map_err(|error: NotationError| Diagnostic::new(error.to_string()))
    }

    pub fn opening(&self) -> Opening {
        Opening { start: self.start.clone(), transcript: self.game.transcript(&self.moves) }
    }

    pub fn first_position(&self) -> Box<dyn Position> {
        first_position(self.game, self.start.as_deref(), 0).expect("it was written by the game")
    }

    pub fn last_position(&self) -> Box<dyn Position> {
        let mut position = self.first_position();
        replay(&mut *position, &self.moves).expect("the moves were checked");
        position
    }

    pub fn is_over(&self) -> bool {
        matches!(self.last_position().status(), Status::Over { .. })
    }
}

/// A position of a solo game does not tell which pieces follow, so it cannot be played on.
fn check_has_starts(game: &dyn Game) -> Result<(), Diagnostic> {
    let cause = format!("a game of {} always starts from an empty board", game.name());
    let error = Diagnostic::new(cause).fix("give no moves and no position");
    if game.is_solo() { Err(error) } else { Ok(()) }
}

/// Splits a line into a position, if it begins with a board and a side to move, and moves.
fn split_line(game: &dyn Game, line: &str) -> Opening {
    let words = Vec::from_iter(line.split_whitespace());
    let length = if game.parse_cells(line).is_some() { words.len().min(2) } else { 0 };
    let (position, moves) = words.split_at(length);
    Opening { start: (length > 0).then(|| position.join(" ")), transcript: moves.join(" ") }
}

#[cfg(test)]
mod tests {
    use aireversi_games::{GAMES, Rng};

    use super::*;

    fn read(game: &'static dyn Game, text: &str) -> Result<Vec<GivenGame>, Diagnostics> {
        GivenGame::read_all(game, Path::new("text"), text.into())
    }

    #[test]
    fn a_random_game_is_read_back_from_any_of_its_positions_and_damage_never_panics() {
        let mut rng = Rng::new(1, "given games");
        for &game in GAMES.iter().filter(|game| !game.is_solo()).cycle().take(100) {
            let mut position = game.start(0);
            let mut starts = Vec::new();
            let mut moves = Vec::new();
            while let Some(&next) = rng.pick(&position.legal_moves()) {
                starts.push(position.to_string());
                moves.push(next);
                replay(&mut *position, &[next]).unwrap();
            }
            let from = rng.below(moves.len());
            let mut text = format!("{} {}", starts[from], game.transcript(&moves[from..]));
            let given = read(game, &text).unwrap().remove(0);
            assert_eq!(given.last_position().to_string(), position.to_string());
            assert_eq!(given.opening().start.is_none(), from == 0);
            let at = rng.below(text.len());
            text.replace_range(at..=at, rng.pick(&["", " ", "\n", "é", "X", "#", "a1"]).unwrap());
            for damaged in read(game, &text).unwrap_or_default() {
                let again = GivenGame::of_opening(game, &damaged.opening()).unwrap();
                assert_eq!(again.is_over(), damaged.is_over());
            }
        }
    }
}
