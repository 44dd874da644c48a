//! Reads the position in a row of a dataset, or in a line that a user wrote in the same form.

use aireversi_games::{GAMES, Game, Position, replay};
use serde::Deserialize;

/// The keys that can give a position. The first of `position`, `board` and `transcript` is used.
#[derive(Deserialize)]
pub struct RowPosition {
    position: Option<String>,
    /// The cells alone, which need `side` too, or a whole position.
    board: Option<String>,
    side: Option<String>,
    /// The moves from the start.
    transcript: Option<String>,
}

impl RowPosition {
    /// Returns the position, which has a legal move, and its game. The number of cells tells the
    /// games apart. A transcript is one of `default_game`.
    pub fn parse(
        &self,
        default_game: &'static dyn Game,
    ) -> Result<(&'static dyn Game, Box<dyn Position>), String> {
        let (game, position) =
            match (self.position.as_ref().or(self.board.as_ref()), &self.transcript) {
                (Some(text), _) => {
                    let cells = text.split_whitespace().next().unwrap_or("").chars().count();
                    let fits =
                        |game: &&dyn Game| game.info().columns.len() * game.info().rows == cells;
                    let game = GAMES.iter().copied().find(fits).unwrap_or(default_game);
                    if !text.trim().contains(' ') && fits(&game) {
                        if game.is_solo() {
                            return Err(format!(
                                "{} needs a whole `position`, not only its cells",
                                game.name()
                            ));
                        } else if self.side.is_none() {
                            return Err("there is no `side` to move, such as \"black\"".to_owned());
                        }
                    }
                    (game, game.parse_position(&self.with_side(game, text)))
                }
                (None, Some(_)) if default_game.is_solo() => {
                    return Err(format!(
                        "{} needs a `position`, not a `transcript`",
                        default_game.name()
                    ));
                }
                (None, Some(transcript)) => {
                    let mut position = default_game.start(0);
                    let moves = default_game.parse_transcript(transcript);
                    (
                        default_game,
                        moves.and_then(|it| replay(&mut *position, &it)).map(|()| position),
                    )
                }
                (None, None) => {
                    return Err("there is no `position`, `board` or `transcript`".to_owned());
                }
            };
        let position =
            position.map_err(|error| format!("as a position of {}, {error}", game.name()))?;
        match position.legal_moves().is_empty() {
            true => Err("the side to move has no legal move in this position".to_owned()),
            false => Ok((game, position)),
        }
    }

    /// Appends the mark of `side` to a text that has only the cells.
    fn with_side(&self, game: &dyn Game, text: &str) -> String {
        let side = self.side.as_deref().filter(|_| !text.trim().contains(' ')).unwrap_or("");
        let mut sides = game.sides().iter().zip(game.info().marks.chars());
        match sides.find(|(name, _)| name.eq_ignore_ascii_case(side)) {
            Some((_, mark)) => format!("{text} {mark}"),
            None => format!("{text} {side}"),
        }
    }
}
