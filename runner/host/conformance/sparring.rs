//! Games against random moves, in which only the player's conduct matters.

use std::time::Duration;

use aireversi_games::{Ballot, Game, Move, Position, Rng, Seat, Status};
use aireversi_protocol::{Go, NewGame, Reason};

use super::Outcome;
use crate::arbiter::{
    End, Failure, Fault, Observation, Player, Question, Ruling, Timekeeper, legal_answers,
    result_word,
};
use crate::host::info;
use crate::plan::{Clock, Entrant, OnFailure, Protocol, Time};

/// What a player without a clock of its own is told. It is still allowed the default time.
const BRISK_MOVETIME: Duration = Duration::from_millis(50);

/// A game that has not ended by then is stopped.
const MOST_TURNS: usize = 130;

pub struct Sparring<'a> {
    pub game: &'a dyn Game,
    pub entrant: &'a Entrant,
    pub dropped_info: bool,
    position: Box<dyn Position>,
    history: Vec<(Seat, Option<Move>)>,
    clock: Timekeeper,
    slowest: Duration,
}

impl<'a> Sparring<'a> {
    pub fn new(game: &'a dyn Game, entrant: &'a Entrant) -> Self {
        let clock = Timekeeper::new(entrant.clock);
        Self {
            game,
            entrant,
            dropped_info: false,
            position: game.start(1),
            history: Vec::new(),
            clock,
            slowest: Duration::ZERO,
        }
    }

    fn reset(&mut self) {
        *self = Self { dropped_info: self.dropped_info, ..Self::new(self.game, self.entrant) };
    }

    pub async fn first_move(&mut self, player: &mut dyn Player) -> Result<(), Failure> {
        self.reset();
        self.turn(player, 0).await.map(drop)
    }

    pub async fn whole_game(&mut self, player: &mut dyn Player, seat: Seat) -> Outcome {
        self.reset();
        // As in a run, a program that ended after the last game is started again.
        player
            .start_game(NewGame { game: self.game.name(), side: self.game.sides()[seat], seed: 1 })
            .await?;
        let mut rng = Rng::new(seat as u64, "check");
        let winner = loop {
            let turn = match self.position.status() {
                Status::Over { winner } => break winner,
                _ if self.history.len() == MOST_TURNS => break None,
                Status::MustPass(mover) => {
                    self.position.pass();
                    (mover, None)
                }
                Status::ToMove(mover) => {
                    let own = if mover == seat { self.turn(player, seat).await? } else { None };
                    let chosen = own.or_else(|| rng.pick(&self.position.legal_moves()).copied());
                    self.position
                        .try_play(chosen.expect("the seat has a move"))
                        .expect("the move is legal");
                    (mover, chosen)
                }
            };
            self.history.push(turn);
        };
        player.end_game(result_word(self.game, winner, seat)).await;
        let overran = self.is_brisk() && self.slowest > BRISK_MOVETIME + Clock::DEFAULT.margin.0;
        Ok(overran.then(|| {
            format!(
                "it took up to {} when told to take {}, and would lose on a fast clock",
                Time(self.slowest),
                Time(BRISK_MOVETIME)
            )
        }))
    }

    fn is_brisk(&self) -> bool {
        self.entrant.clock == Some(Clock::DEFAULT) && self.entrant.protocol == Protocol::Line
    }

    /// Its legal move; `None` if it resigns, or fails and is allowed a fallback.
    async fn turn(&mut self, player: &mut dyn Player, seat: Seat) -> Result<Option<Move>, Failure> {
        let picture = self.entrant.view.map(|view| self.position.picture(&view).png());
        let ballot = Ballot::new(self.game, &*self.position, self.entrant.view.as_ref());
        let mut rejected = Vec::new();
        while rejected.len() < self.entrant.attempts as usize {
            let mut go = Go {
                attempt: (self.entrant.attempts > 1).then_some(rejected.len() as u64 + 1),
                ..self.clock.go()
            };
            if self.is_brisk() {
                go.movetime = Some(BRISK_MOVETIME.as_millis() as u64);
            }
            let observation = Observation::of(&*self.position, &self.history, picture.as_deref());
            let side = self.game.sides()[seat];
            let response = player
                .ask(&Question {
                    game: None,
                    side,
                    observation,
                    facts: &self.position.facts(),
                    rejected: &rejected,
                    go,
                    limit: self.clock.limit(),
                })
                .await?;
            self.slowest = self.slowest.max(response.used);
            self.dropped_info |= response.info.contains_key(info::DROPPED);
            self.clock.charge(response.used);
            let ruling = Ruling::on(&response.answer, (&ballot, &*self.position), &rejected)
                .map_err(fault)?;
            let Some(rejection) = ruling.rejection else {
                self.clock.end_turn();
                return Ok(ruling.chosen);
            };
            rejected.push(rejection);
        }
        match self.entrant.on_failure {
            OnFailure::Random => Ok(None),
            OnFailure::Forfeit => {
                let last = rejected.pop().filter(|it| it.reason != Reason::Unreadable);
                let said = last.map_or("no readable move".to_owned(), |it| it.attempted);
                let legal = legal_answers(self.entrant, &*self.position);
                Err(fault(&format!("played {said}, but the legal moves were {legal}")))
            }
        }
    }
}

pub fn fault(cause: &str) -> Failure {
    Fault { end: End::Protocol, cause: cause.to_owned(), used: Duration::ZERO }.into()
}
