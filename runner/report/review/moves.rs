//! Grades the moves of a game, by comparing each with the best move in its position.

use aireversi_games::{Game, Grade, IllegalMove, Move, Position, Seat, Status};
use serde::Serialize;

use super::phase::Phase;
use crate::arbiter::MoveSource;
use crate::assess::Grades;
use crate::record::ReplayStep;

/// A turn of a game, or a trial of a probe, with all that is needed to grade it.
#[derive(Clone, Serialize)]
pub struct PlayedTurn {
    /// The id of the game or trial.
    pub id: u64,
    /// The number of the move in its game's transcript, counted from 1. A trial has none.
    pub number: Option<usize>,
    /// The position before the move.
    pub position: String,
    #[serde(skip)]
    pub seat: Seat,
    pub player: String,
    /// This is `None` in a solo game and in a trial.
    pub opponent: Option<String>,
    /// This is `None` if the player gave no legal move in a trial.
    #[serde(skip)]
    pub played: Option<Move>,
    pub by: Option<MoveSource>,
}

#[derive(Clone, Serialize)]
pub struct GradedMove {
    #[serde(flatten)]
    pub turn: PlayedTurn,
    pub side: &'static str,
    pub phase: Phase,
    #[serde(rename = "move")]
    pub played: &'static str,
    /// The best move. If the played move is as good as any, it is that move.
    pub best: String,
    /// How much less the played move scores than the best one, in the evaluator's unit.
    pub loss: f64,
    /// The mean loss of all legal moves.
    pub chance: f64,
    /// The score of the played move for the side that moves first, whichever side played it.
    pub score: f64,
    /// Whether the figures are the results of perfect play, and not estimates.
    pub exact: bool,
    /// Whether the player itself chose the move, and among several legal ones.
    pub is_choice: bool,
}

impl PlayedTurn {
    /// Returns the turn of a step, without a number or an opponent.
    pub fn of(step: &ReplayStep) -> Self {
        let turn = Self::at(step.id, step.position, step.seat, &step.player.name);
        Self { played: step.played, by: step.by, ..turn }
    }

    /// Returns a turn without a move.
    pub fn at(id: u64, position: &dyn Position, seat: Seat, player: &str) -> Self {
        Self {
            id,
            number: None,
            position: position.to_string(),
            seat,
            player: player.to_owned(),
            opponent: None,
            played: None,
            by: None,
        }
    }

    /// Plays `moves` in `position`, and returns all turns, including the passes between the moves.
    /// `players` are the names in seat order.
    pub fn of_moves(
        id: u64,
        position: &mut dyn Position,
        moves: &[Move],
        players: &[impl AsRef<str>],
    ) -> Result<Vec<Self>, IllegalMove> {
        let turn = |position: &dyn Position, seat: Seat, played: Option<Move>| Self {
            played,
            by: Some(played.map_or(MoveSource::Pass, |_| MoveSource::Player)),
            ..Self::at(id, position, seat, players[seat].as_ref())
        };
        let mut turns = Vec::new();
        for &next in moves {
            if let Status::MustPass(seat) = position.status() {
                turns.push(turn(position, seat, None));
                position.pass();
            }
            let Status::ToMove(seat) = position.status() else { return Err(IllegalMove(next)) };
            turns.push(turn(position, seat, Some(next)));
            position.try_play(next)?;
        }
        Ok(turns)
    }

    /// Takes all turns of one game, and returns those with a move, each with its number and its
    /// opponent. `players` are the names in seat order.
    pub fn of_game(turns: Vec<Self>, players: &[impl AsRef<str>]) -> Vec<Self> {
        let complete = |(turn, number): (Self, usize)| {
            let other = (0..players.len()).find(|&seat| seat != turn.seat);
            let opponent = other.map(|seat| players[seat].as_ref().to_owned());
            Self { number: Some(number), opponent, ..turn }
        };
        turns.into_iter().filter(|turn| turn.played.is_some()).zip(1..).map(complete).collect()
    }

    /// Returns whether the player itself found the move.
    pub fn is_own(&self) -> bool {
        self.by == Some(MoveSource::Player)
    }

    /// Returns whether the player failed to find a legal move.
    pub fn is_failure(&self) -> bool {
        self.played.is_none() || self.by == Some(MoveSource::Fallback)
    }
}

/// Grades the turns that have a move, and keeps their order. If the turns of one review are graded
/// in several calls, pass all their positions to [`Grades::require`] before the first call.
pub fn grade_moves(game: &dyn Game, turns: &[PlayedTurn], grades: &mut Grades) -> Vec<GradedMove> {
    let turns = Vec::from_iter(turns.iter().filter(|turn| turn.played.is_some()));
    let positions = Vec::from_iter(turns.iter().map(|turn| turn.position.as_str()));
    positions.iter().for_each(|position| grades.require(position));
    let graded = turns.into_iter().zip(grades.of_batch(&positions));
    graded.filter_map(|(turn, grade)| GradedMove::of(game, turn, &grade?)).collect()
}

impl GradedMove {
    fn of(game: &dyn Game, turn: &PlayedTurn, grade: &Grade) -> Option<Self> {
        let played = turn.played?.name();
        let loss = rounded(grade.loss(played)?);
        Some(Self {
            turn: turn.clone(),
            side: game.sides()[turn.seat],
            phase: Phase::of(game, &turn.position),
            played,
            best: if loss == 0.0 { played } else { grade.best().0 }.to_owned(),
            loss,
            chance: rounded(grade.random_loss()),
            score: for_seat(turn.seat, grade.scores[played]),
            exact: grade.exact,
            is_choice: turn.is_own() && grade.scores.len() > 1,
        })
    }

    /// Returns the score of the played move for the side that played it.
    pub fn own_score(&self) -> f64 {
        for_seat(self.turn.seat, self.score)
    }
}

/// Converts between a score for the first seat and the same score for `seat`.
fn for_seat(seat: Seat, score: f64) -> f64 {
    // Unlike `-score`, the subtraction does not turn a draw into -0.0.
    if seat == 0 { score } else { 0.0 - score }
}

/// Removes the rounding error of a subtraction, so that equal losses compare as equal.
fn rounded(loss: f64) -> f64 {
    (loss * 1e6).round() / 1e6
}
