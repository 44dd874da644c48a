//! Replays a recorded game or trial, to pair each turn with its position. A trial is one question
//! in a probe (a run that asks players about fixed positions).

use aireversi_games::{Move, Position, Seat, Status};

use super::lines::CorruptLine;
use crate::arbiter::{GameRecord, MoveSource, Trial, Turn, TurnLog};
use crate::plan::{PlayerSpec, ProbeSpec, TournamentSpec};
use crate::schedule::Schedule;

/// One turn of a game, or one trial of a probe, together with the position in which it was played.
pub struct ReplayStep<'a> {
    /// The id of the game or trial.
    pub id: u64,
    pub player: &'a PlayerSpec,
    pub seat: Seat,
    /// The position before the move.
    pub position: &'a dyn Position,
    pub played: Option<Move>,
    /// Where the move came from. This is `None` if the turn ended without a move.
    pub by: Option<MoveSource>,
    /// What the player did in the turn: its answers, its time and the picture that it saw.
    pub log: &'a TurnLog,
}

impl ReplayStep<'_> {
    /// Returns whether the player was asked for this move. It is not asked for an opening move or a
    /// pass.
    pub fn was_asked(&self) -> bool {
        self.log.ms.is_some()
    }

    /// Returns the move if the player chose it, and `None` for an opening move, a pass or a
    /// fallback (a random move that is played for a player that found no legal one).
    pub fn own_move(&self) -> Option<Move> {
        self.played.filter(|_| self.by == Some(MoveSource::Player))
    }

    /// Calls `each` for every turn of a game, and returns the final position.
    pub fn each_of_game(
        plan: &TournamentSpec,
        schedule: &Schedule,
        game: &GameRecord,
        each: impl FnMut(&ReplayStep) -> anyhow::Result<()>,
    ) -> anyhow::Result<Box<dyn Position>> {
        Self::each_of_turns(
            plan,
            schedule,
            game.result.id,
            &game.turns,
            game.last_turn.as_ref(),
            each,
        )
    }

    /// Calls `each` for every turn in `turns`, and then for `last`, which is a turn that ended
    /// without a move, as in a forfeit. Returns the resulting position.
    pub fn each_of_turns(
        plan: &TournamentSpec,
        schedule: &Schedule,
        id: u64,
        turns: &[Turn],
        last: Option<&TurnLog>,
        mut each: impl FnMut(&ReplayStep) -> anyhow::Result<()>,
    ) -> anyhow::Result<Box<dyn Position>> {
        let mut position = schedule.first_position(id)?;
        let specs = schedule.specs_of(id);
        let turns =
            turns.iter().map(|turn| (plan.game.parse_move(&turn.played), Some(turn.by), &turn.log));
        for (played, by, log) in turns.chain(last.map(|last| (None, None, last))) {
            let seat = match (position.status(), played, by) {
                (Status::ToMove(seat), Some(chosen), _) if position.is_legal(chosen) => seat,
                (Status::ToMove(seat), None, None)
                | (Status::MustPass(seat), None, Some(MoveSource::Pass)) => seat,
                _ => return Err(CorruptLine("its turns break the rules").into()),
            };
            let player = specs[seat];
            each(&ReplayStep { id, player, seat, position: &*position, played, by, log })?;
            match (played, by) {
                (Some(chosen), _) => position.try_play(chosen)?,
                (None, Some(_)) => position.pass(),
                (None, None) => {}
            }
        }
        Ok(position)
    }

    /// Calls `with` for the single step of a trial, and returns its result.
    pub fn of_trial<T>(
        probe: &ProbeSpec,
        trial: &Trial,
        with: impl FnOnce(&ReplayStep) -> T,
    ) -> anyhow::Result<T> {
        let position = probe.position(trial.position)?;
        let played = trial.found.as_ref().and_then(|found| probe.game.parse_move(found));
        let player = probe.players.iter().find(|player| player.name == trial.player);
        match (position.status(), player) {
            (Status::ToMove(seat), Some(player))
                if played.is_none_or(|chosen| position.is_legal(chosen)) =>
            {
                Ok(with(&ReplayStep {
                    id: trial.id,
                    player,
                    seat,
                    position: &*position,
                    played,
                    by: played.map(|_| MoveSource::Player),
                    log: &trial.log,
                }))
            }
            _ => Err(CorruptLine("its move breaks the rules").into()),
        }
    }
}
