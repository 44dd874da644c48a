//! Plays the test games of the `check` command, which tests whether a player follows its protocol.
//! They are refereed like real games, and the opponent plays random moves in this process.

use std::sync::Mutex;
use std::time::Duration;

use aireversi_games::{Game, Rng, Seat, random_move};
use aireversi_protocol::{Answer, NewGame};
use async_trait::async_trait;

use super::{StepError, StepResult};
use crate::arbiter::{
    Arbiter, Event, Failure, Listener, MoveSource, Observation, Player, Question, Response,
    Termination, TurnEnd,
};
use crate::host::info;
use crate::plan::{Clock, HumanDuration, PlayerSpec, Protocol};
use crate::schedule::{ScheduledGame, SeatSpec};

/// A player with the default clock is told to take this long per move, so that the check is quick.
const SHORT_MOVETIME: Duration = Duration::from_millis(50);

/// A game that has not ended after this many turns is stopped.
const MAX_TURNS: u32 = 130;

pub struct TestGames {
    pub game: &'static dyn Game,
    pub spec: PlayerSpec,
    opponent: PlayerSpec,
    /// Whether the player is told to take `SHORT_MOVETIME` instead of the default time.
    has_short_clock: bool,
    answers: AnswerLog,
}

/// Collects the facts about the player's answers that the check reports.
#[derive(Default)]
struct AnswerLog(Mutex<Answers>);

#[derive(Default)]
struct Answers {
    slowest: Duration,
    /// Whether an `info` line was discarded for being malformed or too large.
    has_dropped_info: bool,
}

struct RandomPlayer(Rng);

impl TestGames {
    pub fn new(game: &'static dyn Game, spec: &PlayerSpec) -> Self {
        let mut spec = spec.clone();
        let has_short_clock = spec.clock == Some(Clock::DEFAULT) && spec.protocol == Protocol::Line;
        if let Some(clock) = spec.clock.as_mut().filter(|_| has_short_clock) {
            // The rest of the default time is added to the margin, the overrun that is tolerated.
            // So the player is told to hurry, but has as long as usual before it loses.
            clock.margin.0 += clock.per_move.map_or(Duration::ZERO, |time| time.0 - SHORT_MOVETIME);
            clock.per_move = Some(HumanDuration(SHORT_MOVETIME));
        }
        let opponent = PlayerSpec {
            name: format!("the opponent of {}", spec.name),
            view: None,
            clock: None,
            ..spec.clone()
        };
        Self { game, spec, opponent, has_short_clock, answers: AnswerLog::default() }
    }

    pub fn has_dropped_info(&self) -> bool {
        self.answers.0.lock().unwrap().has_dropped_info
    }

    fn scheduled(&self, own_seat: Seat) -> ScheduledGame<'_> {
        let seat = |seat: Seat| SeatSpec {
            player: seat,
            spec: if seat == own_seat { &self.spec } else { &self.opponent },
            seeds: Rng::new(1, "check").into(),
        };
        ScheduledGame {
            id: 0,
            seats: (0..self.game.sides().len()).map(seat).collect(),
            start: None,
            opening: Vec::new(),
            game_seed: 1,
            max_turns: Some(MAX_TURNS),
            trial_key: None,
        }
    }

    /// Asks for the first move of a game that has already been announced to the player.
    pub async fn first_move(&self, player: &mut dyn Player) -> StepResult {
        let scheduled = self.scheduled(0);
        match Arbiter::new(self.game, &scheduled, vec![player], &self.answers)?.take_turn(0).await?
        {
            TurnEnd::Move(_, MoveSource::Fallback) => Ok(Some(
                "it found no legal move, so a random move would be played for it".to_owned(),
            )),
            TurnEnd::Move(..) => Ok(None),
            _ => Err(StepError::protocol("resigned instead of making the first move")),
        }
    }

    pub async fn full_game(&self, player: &mut dyn Player, seat: Seat) -> StepResult {
        let scheduled = self.scheduled(seat);
        let mut opponent = RandomPlayer(Rng::new(seat as u64, "check"));
        let mut players: Vec<&mut dyn Player> = vec![player];
        if !self.game.is_solo() {
            players.insert(1 - seat, &mut opponent);
        }
        self.answers.0.lock().unwrap().slowest = Duration::ZERO;
        let record =
            Arbiter::new(self.game, &scheduled, players, &self.answers)?.play(Vec::new()).await?;
        let slowest = self.answers.0.lock().unwrap().slowest;
        match record.result.end {
            // The player in seat 0 moves first, and the one in seat 1 after one turn. So with at
            // most `seat` turns, the player has not moved yet.
            Termination::Resign if record.turns.len() <= seat => {
                Err(StepError::protocol("resigned before it had moved"))
            }
            Termination::Resign => {
                Ok(Some(format!("it resigned after {} turns", record.turns.len())))
            }
            Termination::Finished
                if self.has_short_clock && slowest > SHORT_MOVETIME + Clock::DEFAULT.margin.0 =>
            {
                Ok(Some(format!(
                    "it took up to {} when told to take {}, and would lose on a fast clock",
                    HumanDuration(slowest),
                    HumanDuration(SHORT_MOVETIME)
                )))
            }
            Termination::Finished => Ok(None),
            _ => Err(StepError::Forfeit(record.result.detail.unwrap_or_default())),
        }
    }
}

impl Listener for AnswerLog {
    fn on_event(&self, _scheduled: &ScheduledGame, event: &Event) -> anyhow::Result<()> {
        if let Event::Answered(response) = event {
            let mut answers = self.0.lock().unwrap();
            answers.slowest = answers.slowest.max(response.used);
            answers.has_dropped_info |= response.info.contains_key(info::DROPPED);
        }
        Ok(())
    }
}

#[async_trait(?Send)]
impl Player for RandomPlayer {
    async fn start_game(&mut self, _game: NewGame<'_>) -> Result<(), Failure> {
        Ok(())
    }

    async fn ask(&mut self, question: &Question<'_>) -> Result<Response, Failure> {
        let Observation::Board { position, .. } = question.observation else {
            unreachable!("it has no view")
        };
        let answer = random_move(position, &mut self.0).map_or(Answer::Resign, Answer::play);
        Ok(Response { answer, info: Default::default(), used: Duration::ZERO })
    }
}
