//! Gets the next answer of a turn, from the journal or from the player. Meanwhile, a person may
//! take help or resign, even if it is the opponent's turn.

use std::ops::ControlFlow;
use std::time::Duration;

use aireversi_games::Seat;
use aireversi_protocol::{Go, Rejection};

use super::turn::TurnEnd;
use super::{
    Arbiter, Event, Failure, Help, Interruption, JournalEntry, Observation, PersonReply, Question,
    Response,
};
use crate::plan::Task;

/// What came of asking a player once.
enum Outcome {
    Answer(Response),
    /// The person who was asked wants help, after thinking for this long.
    Help(Help, Duration),
    /// The person in this seat has acted while the opponent was asked.
    Interrupted(Seat, Interruption),
}

impl Arbiter<'_> {
    /// Returns the next answer that was saved before the run was resumed, or asks the player if
    /// none is left. If `picture` is `None`, the player is sent the board as text. Returns `Break`
    /// if a person ends the turn without an answer.
    pub(super) async fn next_response(
        &mut self,
        seat: Seat,
        picture: Option<Observation<'_>>,
        rejected: &[Rejection],
    ) -> Result<ControlFlow<TurnEnd, Response>, Failure> {
        // This is the time that a person has thought before taking hints. It stays on the clock.
        let mut spent = Duration::ZERO;
        loop {
            let outcome = match self.saved.pop_front() {
                Some(JournalEntry::Answer(saved)) => return Ok(ControlFlow::Continue(saved)),
                Some(JournalEntry::Help { help }) => Outcome::Help(help, Duration::ZERO),
                None => self.ask(seat, picture, rejected, spent).await?,
            };
            match outcome {
                Outcome::Answer(mut response) => {
                    response.used += spent;
                    self.emit(Event::Answered(&response))?;
                    return Ok(ControlFlow::Continue(response));
                }
                Outcome::Help(Help::Hint, used) => {
                    spent += used;
                    self.log.ms = Some(spent.as_millis() as u64);
                    self.give_help(Help::Hint)?;
                }
                Outcome::Help(Help::TakeBack, _) => {
                    self.give_help(Help::TakeBack)?;
                    return Ok(ControlFlow::Break(TurnEnd::TakenBack));
                }
                // The opponent may still send its answer, which would be taken for that of a later
                // question. So its program is killed, and is started again if the game goes on.
                Outcome::Interrupted(_, Interruption::TakeBack) => {
                    self.give_help(Help::TakeBack)?;
                    self.players[seat].kill().await;
                    self.start_player(seat).await?;
                    return Ok(ControlFlow::Break(TurnEnd::TakenBack));
                }
                Outcome::Interrupted(person, Interruption::Resign) => {
                    self.players[seat].kill().await;
                    self.log = Default::default();
                    return Ok(ControlFlow::Break(TurnEnd::Resigned(person)));
                }
            }
        }
    }

    fn give_help(&mut self, help: Help) -> anyhow::Result<()> {
        self.help.add(help);
        if help == Help::TakeBack {
            self.take_back()?;
        }
        // Until the start has been announced, the help is only replayed from the journal.
        if self.has_sent_start {
            self.emit(Event::Helped { help, position: &*self.position, turns: &self.turns })?;
        }
        Ok(())
    }

    /// Asks the player, whose limits are lowered by the time that it has already `spent`.
    async fn ask(
        &mut self,
        seat: Seat,
        picture: Option<Observation<'_>>,
        rejected: &[Rejection],
        spent: Duration,
    ) -> Result<Outcome, Failure> {
        let position = &*self.position;
        // The start is announced once, after all the saved answers have been replayed.
        if !std::mem::replace(&mut self.has_sent_start, true) {
            self.emit(Event::Started { position, turns: &self.turns, help: self.help })?;
        }
        let seats = &self.scheduled.seats;
        let go = self.clocks[seat].go();
        let less_spent = |ms: u64| ms.saturating_sub(spent.as_millis() as u64);
        let question = Question {
            game: Some(self.scheduled.id),
            side: self.side_to_move(),
            observation: picture.unwrap_or(match self.scheduled.trial_key {
                Some(key) if key.task == Task::Legal => Observation::Listing(position),
                _ => Observation::Board {
                    position,
                    start: self.scheduled.start,
                    history: &self.history,
                },
            }),
            facts: &position.facts(),
            rejected,
            go: Go {
                attempt: seats[seat].spec.attempt_number(rejected.len()),
                movetime: go.movetime.map(less_spent),
                time: go.time.map(less_spent),
                ..go
            },
            limit: self.clocks[seat].limit().map(|limit| limit.saturating_sub(spent)),
        };
        self.emit(Event::Asking { seat, position, log: &self.log, go: question.go })?;
        if seats[seat].spec.is_human() {
            let has_moved = !self.checkpoints.is_empty();
            return Ok(match self.players[seat].ask_person(&question, has_moved).await? {
                PersonReply::Answer(response) => Outcome::Answer(response),
                PersonReply::Help(help, used) => Outcome::Help(help, used),
            });
        }
        let Some(person) = seats.iter().position(|other| other.spec.is_human()) else {
            return self.players[seat].ask(&question).await.map(Outcome::Answer);
        };
        let [asked, waiting] =
            self.players.get_disjoint_mut([seat, person]).expect("they are two seats");
        tokio::select! {
            biased;
            interruption = waiting.interruption() => Ok(Outcome::Interrupted(person, interruption)),
            response = asked.ask(&question) => response.map(Outcome::Answer),
        }
    }
}
