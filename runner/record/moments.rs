//! A record played through again, so that each turn is seen with its position.

use aireversi_games::{Move, Position, Seat, Status};

use super::lines::Damage;
use crate::arbiter::{By, GameRecord, Thinking, Trial, Turn};
use crate::plan::{Entrant, Plan, Probe};
use crate::schedule::Schedule;

/// A turn of a game, or a trial.
pub struct Moment<'a> {
    /// Of the game or the trial.
    pub id: u64,
    pub player: &'a Entrant,
    pub seat: Seat,
    /// Before the move.
    pub position: &'a dyn Position,
    pub played: Option<Move>,
    /// `None` if the turn ended with no move.
    pub by: Option<By>,
    pub thinking: &'a Thinking,
}

impl Moment<'_> {
    pub fn was_asked(&self) -> bool {
        self.thinking.ms.is_some()
    }

    /// The move, if the player found it.
    pub fn own_move(&self) -> Option<Move> {
        self.played.filter(|_| self.by == Some(By::Player))
    }

    /// Passes on each turn of a game, and returns its last position.
    pub fn each_of_game(
        (plan, schedule): (&Plan, &Schedule),
        game: &GameRecord,
        each: impl FnMut(&Moment) -> anyhow::Result<()>,
    ) -> anyhow::Result<Box<dyn Position>> {
        Self::each_of_turns(
            (plan, schedule),
            game.result.id,
            (&game.turns, game.last_turn.as_ref()),
            each,
        )
    }

    /// The same for the turns so far, and one that has no move.
    pub fn each_of_turns(
        (plan, schedule): (&Plan, &Schedule),
        id: u64,
        (turns, last): (&[Turn], Option<&Thinking>),
        mut each: impl FnMut(&Moment) -> anyhow::Result<()>,
    ) -> anyhow::Result<Box<dyn Position>> {
        let (mut position, entrants) = (schedule.first_position(id)?, schedule.entrants_of(id));
        let turns = turns
            .iter()
            .map(|turn| (plan.game.parse_move(&turn.played), Some(turn.by), &turn.thinking));
        for (played, by, thinking) in turns.chain(last.map(|last| (None, None, last))) {
            let seat = match (position.status(), played, by) {
                (Status::ToMove(seat), Some(chosen), _) if position.is_legal(chosen) => seat,
                (Status::ToMove(seat), None, None)
                | (Status::MustPass(seat), None, Some(By::Pass)) => seat,
                _ => return Err(Damage("its turns break the rules").into()),
            };
            let player = entrants[seat];
            each(&Moment { id, player, seat, position: &*position, played, by, thinking })?;
            match (played, by) {
                (Some(chosen), _) => position.try_play(chosen)?,
                (None, Some(_)) => position.pass(),
                (None, None) => {}
            }
        }
        Ok(position)
    }

    pub fn of_trial<T>(
        probe: &Probe,
        trial: &Trial,
        with: impl FnOnce(&Moment) -> T,
    ) -> anyhow::Result<T> {
        let position = probe.position(trial.position)?;
        let played = trial.found.as_ref().and_then(|found| probe.game.parse_move(found));
        let player = probe.players.iter().find(|player| player.name == trial.player);
        match (position.status(), player) {
            (Status::ToMove(seat), Some(player))
                if played.is_none_or(|chosen| position.is_legal(chosen)) =>
            {
                Ok(with(&Moment {
                    id: trial.id,
                    player,
                    seat,
                    position: &*position,
                    played,
                    by: played.map(|_| By::Player),
                    thinking: &trial.thinking,
                }))
            }
            _ => Err(Damage("its move breaks the rules").into()),
        }
    }
}
