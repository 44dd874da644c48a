//! The games of a check. The arbiter referees them, against random moves made in this process.

use std::sync::Mutex;
use std::time::Duration;

use aireversi_games::{Game, Rng, Seat, random_move};
use aireversi_protocol::{Answer, NewGame};
use async_trait::async_trait;

use super::{StepError, StepResult};
use crate::arbiter::{
    By, End, Event, Failure, Listener, Observation, Player, Question, Response, Table,
};
use crate::host::info;
use crate::plan::{Clock, Entrant, Protocol, Time};
use crate::schedule::{Fixture, Seating};

/// A player without a clock of its own is told to take this long, so that a check is quick.
const SHORT_MOVETIME: Duration = Duration::from_millis(50);

/// A game that has not ended after this many turns is stopped.
const MAX_TURNS: u32 = 130;

pub struct TestGames {
    pub game: &'static dyn Game,
    pub entrant: Entrant,
    opponent: Entrant,
    has_short_clock: bool,
    answers: AnswerLog,
}

/// Collects what a check reports of the answers.
#[derive(Default)]
struct AnswerLog(Mutex<Answers>);

#[derive(Default)]
struct Answers {
    slowest: Duration,
    has_dropped_info: bool,
}

struct RandomPlayer(Rng);

impl TestGames {
    pub fn new(game: &'static dyn Game, entrant: &Entrant) -> Self {
        let mut entrant = entrant.clone();
        let has_short_clock =
            entrant.clock == Some(Clock::DEFAULT) && entrant.protocol == Protocol::Line;
        if let Some(clock) = entrant.clock.as_mut().filter(|_| has_short_clock) {
            // The player is still allowed the default time, as a margin that it is not told of.
            clock.margin.0 += clock.per_move.map_or(Duration::ZERO, |time| time.0 - SHORT_MOVETIME);
            clock.per_move = Some(Time(SHORT_MOVETIME));
        }
        let opponent = Entrant {
            name: format!("the opponent of {}", entrant.name),
            view: None,
            clock: None,
            ..entrant.clone()
        };
        Self { game, entrant, opponent, has_short_clock, answers: AnswerLog::default() }
    }

    pub fn has_dropped_info(&self) -> bool {
        self.answers.0.lock().unwrap().has_dropped_info
    }

    fn fixture(&self, own_seat: Seat) -> Fixture<'_> {
        let seat = |seat: Seat| Seating {
            player: seat,
            entrant: if seat == own_seat { &self.entrant } else { &self.opponent },
            seeds: Rng::new(1, "check").into(),
        };
        Fixture {
            id: 0,
            seats: (0..self.game.sides().len()).map(seat).collect(),
            start: None,
            opening: Vec::new(),
            game_seed: 1,
            cap: Some(MAX_TURNS),
            errand: None,
        }
    }

    /// Asks for the first move of a game that the player has been told of already.
    pub async fn first_move(&self, player: &mut dyn Player) -> StepResult {
        let fixture = self.fixture(0);
        match Table::new(self.game, &fixture, vec![player], &self.answers)?.take_turn(0).await? {
            None => Err(StepError::protocol("resigned instead of making the first move")),
            Some((_, By::Fallback)) => {
                Ok(Some("it found none, so a random move would be played for it".to_owned()))
            }
            Some(_) => Ok(None),
        }
    }

    pub async fn whole_game(&self, player: &mut dyn Player, seat: Seat) -> StepResult {
        let fixture = self.fixture(seat);
        let mut opponent = RandomPlayer(Rng::new(seat as u64, "check"));
        let mut players: Vec<&mut dyn Player> = vec![player];
        if !self.game.is_solo() {
            players.insert(1 - seat, &mut opponent);
        }
        self.answers.0.lock().unwrap().slowest = Duration::ZERO;
        let record =
            Table::new(self.game, &fixture, players, &self.answers)?.play(Vec::new()).await?;
        let slowest = self.answers.0.lock().unwrap().slowest;
        match record.result.end {
            End::Resign if record.turns.len() <= seat => {
                Err(StepError::protocol("resigned before it had moved"))
            }
            End::Resign => Ok(Some(format!("it resigned after {} turns", record.turns.len()))),
            End::Finished
                if self.has_short_clock && slowest > SHORT_MOVETIME + Clock::DEFAULT.margin.0 =>
            {
                Ok(Some(format!(
                    "it took up to {} when told to take {}, and would lose on a fast clock",
                    Time(slowest),
                    Time(SHORT_MOVETIME)
                )))
            }
            End::Finished => Ok(None),
            _ => Err(StepError::Forfeit(record.result.detail.unwrap_or_default())),
        }
    }
}

impl Listener for AnswerLog {
    fn hear(&self, _fixture: &Fixture, event: &Event) -> anyhow::Result<()> {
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
