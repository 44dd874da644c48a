//! Replays a finished game to get its trace: hashes of the positions that it passed through after
//! its opening. Traces show how many moves the games between the same two players have in common.

use aireversi_games::{Game, replay};

use super::GameResult;
use crate::plan::first_position;
use crate::stats::Trace;

impl GameResult {
    /// Returns the trace of a two-player game that began with the moves of `opening`. Computing the
    /// standings must not fail on a damaged transcript (the recorded moves), so errors in parsing
    /// or replaying it are ignored.
    pub fn trace(&self, game: &dyn Game, opening: &str) -> Trace {
        let moves = game.parse_transcript(&self.transcript).unwrap_or_default();
        let opening = game.parse_transcript(opening);
        let opening_moves = opening.map_or(0, |it| it.len()).min(moves.len());
        let mut position =
            first_position(game, self.start.as_deref(), 0).unwrap_or_else(|_| game.start(0));
        let _ = replay(&mut *position, &moves[..opening_moves]);
        let empty_cells = *game.turns_left(&*position, None).end() as usize;
        let played = &moves[opening_moves..];
        let mut replayed = 0;
        Trace::new(played.len(), empty_cells, self.seat_of_first_player(), |count| {
            let _ = replay(&mut *position, &played[replayed..count]);
            replayed = count;
            position.canonical_hash()
        })
    }
}
