//! One turn: questions until a legal move, then a fallback or a forfeit.

use std::time::Duration;

use aireversi_games::{Move, Rng, Seat};
use aireversi_protocol::{Answer, Go, Reason, Rejection, Unreadable};

use super::{Attempt, By, End, Event, Failure, Fault, Question, Response, Table, Verdict};
use crate::plan::OnFailure;
use crate::text::shortened;

/// The most that is kept of a move that is no move.
const LONGEST_MOVE: usize = 40;

impl Table<'_> {
    /// The move to play, or `None` if the player resigns.
    pub(super) async fn take_turn(&mut self, seat: Seat) -> Result<Option<(Move, By)>, Failure> {
        let seating = &self.fixture.seats[seat];
        let (mut rejected, mut spent) = (Vec::new(), Duration::ZERO);
        loop {
            let Response { answer, info, used } = self.next_response(seat, &rejected).await?;
            spent += used;
            self.thinking.ms = Some(spent.as_millis() as u64);
            let fault = |end, cause| Failure::Fault(Fault { end, cause, used });
            let Some((verdict, chosen)) = self.judge(&answer, &rejected) else {
                let cause = "claimed an outage, which only a player with a model may";
                return Err(fault(End::Protocol, cause.to_owned()));
            };
            if verdict == Verdict::Legal && seating.entrant.attempts == 1 {
                self.thinking.info = info;
            } else {
                let mut attempt = Attempt::new(verdict, used.as_millis() as u64, info);
                match &answer {
                    Answer::Move(text) => attempt.attempted = Some(shortened(text, LONGEST_MOVE)),
                    Answer::Unreadable(kind) => attempt.kind = Some(*kind),
                    _ => {}
                }
                if verdict == Verdict::Unreadable {
                    attempt.kind.get_or_insert(Unreadable::Format);
                }
                self.thinking.attempts.push(attempt);
            }
            let reason = match verdict {
                Verdict::Legal => {
                    return Ok(chosen.map(|chosen| self.settle(seat, used, chosen, By::Player)));
                }
                Verdict::Resign => return Ok(None),
                Verdict::Illegal => Reason::Illegal,
                Verdict::Repeated => Reason::Repeated,
                Verdict::Unreadable => Reason::Unreadable,
            };
            rejected
                .push(Rejection { attempted: chosen.map_or("-", Move::name).to_owned(), reason });
            if rejected.len() < seating.entrant.attempts as usize {
                self.clocks[seat].charge(used);
                continue;
            }
            let legal = self.position.legal_moves();
            return match seating.entrant.on_failure {
                OnFailure::Random => {
                    let mut rng =
                        Rng::new(seating.fallback_seed, &format!("turn {}", self.turns.len()));
                    Ok(rng
                        .pick(&legal)
                        .map(|&chosen| self.settle(seat, used, chosen, By::Fallback)))
                }
                OnFailure::Forfeit => Err(fault(End::Illegal, accusation(&answer, chosen, &legal))),
            };
        }
    }

    async fn next_response(
        &mut self,
        seat: Seat,
        rejected: &[Rejection],
    ) -> Result<Response, Failure> {
        if let Some(saved) = self.saved.pop_front() {
            return Ok(saved);
        }
        if !std::mem::replace(&mut self.announced, true) {
            self.tell(Event::Started(&*self.position))?;
        }
        let several_attempts = self.fixture.seats[seat].entrant.attempts > 1;
        let attempt = several_attempts.then_some(rejected.len() as u64 + 1);
        let question = Question {
            side: self.game.sides()[seat],
            position: &*self.position,
            rejected,
            go: Go { attempt, ..self.clocks[seat].go() },
            limit: self.clocks[seat].limit(),
        };
        let response = self.players[seat].ask(&question).await?;
        self.tell(Event::Answered(&response))?;
        Ok(response)
    }

    /// The verdict, and the move if one could be read. An outage has no verdict.
    fn judge(&self, answer: &Answer, rejected: &[Rejection]) -> Option<(Verdict, Option<Move>)> {
        let chosen = match answer {
            Answer::Move(text) => self.game.parse_move(text),
            Answer::Unreadable(_) => None,
            Answer::Resign => return Some((Verdict::Resign, None)),
            Answer::OutageRetry(_) | Answer::OutageFatal(_) => return None,
        };
        let verdict = match chosen {
            None => Verdict::Unreadable,
            Some(chosen) if self.position.is_legal(chosen) => Verdict::Legal,
            Some(chosen) if rejected.iter().any(|old| old.attempted == chosen.name()) => {
                Verdict::Repeated
            }
            Some(_) => Verdict::Illegal,
        };
        Some((verdict, chosen))
    }

    fn settle(&mut self, seat: Seat, used: Duration, chosen: Move, by: By) -> (Move, By) {
        self.clocks[seat].charge(used);
        self.clocks[seat].end_turn();
        (chosen, by)
    }
}

fn accusation(answer: &Answer, chosen: Option<Move>, legal: &[Move]) -> String {
    let legal = legal.iter().map(|legal| legal.name()).collect::<Vec<_>>().join(" ");
    match (answer, chosen) {
        (_, Some(chosen)) => format!("played {chosen}, but the legal moves were {legal}"),
        (Answer::Move(text), None) => {
            format!(
                "played {:?}, which is no move; the legal moves were {legal}",
                shortened(text, LONGEST_MOVE)
            )
        }
        _ => "gave no readable move".to_owned(),
    }
}
