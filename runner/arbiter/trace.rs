//! Replays a finished game to get its trace: hashes of the positions that it passed through after
//! its opening. Traces show how many moves the games between the same two players have in common.

use aireversi_games::replay;

use super::GameResult;
use crate::schedule::{Schedule, first_position};
use crate::stats::Trace;

impl GameResult {
    /// Returns the trace of a two-player game. The standings do not check transcripts, so a damaged
    /// one is followed only as far as it is legal.
    pub fn trace(&self, schedule: &Schedule) -> Trace {
        let game = schedule.plan.game;
        let moves = game.parse_transcript(&self.transcript).unwrap_or_default();
        let opening = game.parse_transcript(&schedule.opening_of(self.id).transcript);
        let (opening, played) = moves.split_at(opening.map_or(0, |it| it.len()).min(moves.len()));
        let mut position =
            first_position(game, self.start.as_deref(), 0).unwrap_or_else(|_| game.start(0));
        let is_legal = replay(&mut *position, opening).is_ok();
        let empty_cells = *game.turns_left(&*position, None).end() as usize;
        let mut positions = Vec::with_capacity(played.len() + 1);
        positions.push(position.canonical_hash());
        positions.extend(played.iter().take_while(|_| is_legal).map_while(|&next| {
            replay(&mut *position, &[next]).ok().map(|()| position.canonical_hash())
        }));
        Trace::new(&positions, empty_cells, self.first_seat())
    }
}
