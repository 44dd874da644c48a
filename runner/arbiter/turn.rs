//! Plays one turn. The player is asked until it gives a legal move or uses up its attempts. In the
//! second case a random fallback move is played, or the player forfeits.

use std::ops::ControlFlow;
use std::time::Duration;

use aireversi_games::{ActionSpace, Move, Picture, Position, Rng, Seat, View};
use aireversi_protocol::{Answer, Unreadable};
use sha2::{Digest, Sha256};

use super::{
    Arbiter, Attempt, Event, Failure, MoveSource, Observation, PlayerFault, Response, Ruling,
    Termination, TurnLog, Verdict,
};
use crate::plan::{OnFailure, PlayerSpec, Task};
use crate::text::shortened;

/// The move text that a player sent is shortened to this length in the record.
const MAX_MOVE_BYTES: usize = 40;

/// The grey that fills the picture in the `blank` task of the `probe` command. That task measures
/// how a player answers when it cannot see the board.
pub const BLANK_COLOUR: [u8; 3] = [128; 3];

/// Returns the probability that `guesses` random answers, without repeats, are all illegal when
/// `legal` out of `all` possible answers are legal.
pub fn chance_of_missing(all: usize, legal: usize, guesses: usize) -> f64 {
    let miss = |guess: usize| (all - legal).saturating_sub(guess) as f64 / (all - guess) as f64;
    (0..guesses.min(all)).map(miss).product()
}

/// Returns the PNG file that a player is shown. `task` is what the `probe` command asks the player
/// to do, and is `None` in a game.
pub fn draw_picture(position: &dyn Position, view: &View, task: Option<Task>) -> Vec<u8> {
    match task {
        Some(Task::Blank) => Picture::plain(view.size as usize, BLANK_COLOUR).png(),
        _ => position.picture(view).png(),
    }
}

/// Lists the legal answers, for the message about a player that gave none of them. If the player's
/// picture shows the moves as numbered choices, the answers are those numbers.
fn legal_answers(spec: &PlayerSpec, position: &dyn Position) -> String {
    match spec.has_choices() {
        true => format!("1 to {}", position.choices().len()),
        false => Vec::from_iter(position.legal_moves().into_iter().map(Move::name)).join(" "),
    }
}

pub enum TurnEnd {
    Move(Move, MoveSource),
    /// The player in this seat has resigned. A person may do so in the opponent's turn.
    Resigned(Seat),
    /// The game has returned to an earlier turn.
    TakenBack,
}

impl Arbiter<'_> {
    pub async fn take_turn(&mut self, seat: Seat) -> Result<TurnEnd, Failure> {
        let seat_spec = &self.scheduled.seats[seat];
        let picture = self.draw_picture_for(seat)?;
        let actions = ActionSpace::new(self.game, &*self.position, seat_spec.spec.view.as_ref());
        let mut rejected = Vec::new();
        let mut spent = Duration::ZERO;
        let clock_at_start = self.clocks[seat].clone();
        let checkpoint = self.checkpoint(seat);
        let outcome = loop {
            let observation = picture.as_deref().map(Observation::Image);
            let response = match self.next_response(seat, observation, &rejected).await? {
                ControlFlow::Continue(response) => response,
                ControlFlow::Break(end) => return Ok(end),
            };
            let used = response.used;
            let fault = |end, cause| Failure::Fault(PlayerFault::new(end, cause, used));
            spent += used;
            self.log.ms = Some(spent.as_millis() as u64);
            let ruling = Ruling::on(&response.answer, &actions, &*self.position, &rejected)
                .map_err(|cause| fault(Termination::Protocol, cause.to_owned()))?;
            let Ruling { verdict, chosen, rejection } = ruling;
            self.record_attempt(seat, verdict, chosen, response);
            let answers = rejected.len() + 1;
            let is_last = rejection.is_none() || answers >= seat_spec.spec.attempts as usize;
            if is_last && !self.confirm_answers(seat, answers).await? {
                rejected.clear();
                spent = Duration::ZERO;
                self.clocks[seat] = clock_at_start.clone();
                continue;
            }
            match (rejection, chosen) {
                (Some(rejection), _) => rejected.push(rejection),
                (None, Some(chosen)) => break Ok((chosen, MoveSource::Player, used)),
                // An answer that is not rejected and names no move is a resignation.
                (None, None) => return Ok(TurnEnd::Resigned(seat)),
            }
            if !is_last {
                self.clocks[seat].charge(used);
            } else if seat_spec.spec.on_failure == OnFailure::Random {
                let mut rng =
                    Rng::new(seat_spec.seeds.fallback, &format!("turn {}", self.turns.len()));
                break Ok((
                    *rng.pick(&self.position.legal_moves()).expect("the seat has a move"),
                    MoveSource::Fallback,
                    used,
                ));
            } else {
                break Err(fault(Termination::Illegal, self.describe_illegal_answer(seat, chosen)));
            }
        };
        self.count_turn(seat, &actions, matches!(outcome, Ok((_, MoveSource::Player, _))));
        let (chosen, by, used) = outcome?;
        self.clocks[seat].charge(used);
        self.clocks[seat].end_turn();
        self.checkpoints.extend(checkpoint);
        Ok(TurnEnd::Move(chosen, by))
    }

    /// Draws the picture for a player that sees pictures, and returns `None` for any other player.
    /// The file is named by a hash of its contents, so identical pictures are stored once.
    pub(super) fn draw_picture_for(&mut self, seat: Seat) -> anyhow::Result<Option<Vec<u8>>> {
        let Some(view) = &self.scheduled.seats[seat].spec.view else { return Ok(None) };
        let png = draw_picture(&*self.position, view, self.scheduled.trial_key.map(|key| key.task));
        let path = format!("images/{}.png", hex::encode(&Sha256::digest(&png)[..12]));
        self.emit(Event::PictureDrawn { path: &path, png: &png })?;
        self.log.image = Some(path);
        Ok(Some(png))
    }

    /// Returns whether this turn's answers are valid, which they are unless the model's server
    /// turns out to have been broken. Invalid answers are removed from the log and from the saved
    /// answers. `answers` is their number.
    pub(super) async fn confirm_answers(
        &mut self,
        seat: Seat,
        answers: usize,
    ) -> Result<bool, Failure> {
        let spec = self.scheduled.seats[seat].spec;
        // Until the start has been announced, every answer is a saved one that is only replayed.
        if spec.model.is_none() || spec.view.is_none() || !self.has_sent_start {
            return Ok(true);
        }
        let confirmed = self.players[seat].confirm_turn(self.scheduled.id, &self.log).await;
        if matches!(confirmed, Ok(false) | Err(Failure::Postponed(_))) {
            self.emit(Event::Voided(answers))?;
            self.log = TurnLog { image: self.log.image.take(), ..TurnLog::default() };
        }
        confirmed
    }

    fn record_attempt(
        &mut self,
        seat: Seat,
        verdict: Verdict,
        chosen: Option<Move>,
        Response { answer, info, used }: Response,
    ) {
        let spec = self.scheduled.seats[seat].spec;
        // For an ordinary engine, only the `info` of a legal answer is kept, to keep records small.
        let is_plain = spec.attempts == 1 && spec.model.is_none() && !spec.has_choices();
        if verdict == Verdict::Legal && is_plain {
            self.log.info = info;
            return;
        }
        let mut attempt = Attempt::new(verdict, used.as_millis() as u64, info);
        attempt.meant = chosen.filter(|_| spec.has_choices()).map(|it| it.to_string());
        attempt.kind = (verdict == Verdict::Unreadable).then_some(Unreadable::Format);
        match answer {
            Answer::Move(text) => attempt.attempted = Some(shortened(&text, MAX_MOVE_BYTES)),
            Answer::Unreadable(kind) => attempt.kind = Some(kind),
            _ => {}
        }
        self.log.attempts.push(attempt);
    }

    /// Adds this turn to the seat's counts of how often its player found a legal move by itself.
    /// Does nothing for a seat whose moves are not counted.
    fn count_turn(&mut self, seat: Seat, actions: &ActionSpace, found_a_move: bool) {
        let Some(count) = &mut self.own_moves[seat] else { return };
        let (all, legal) = actions.answer_counts(&*self.position);
        let guesses = self.scheduled.seats[seat].spec.attempts as usize;
        let attempts = &self.log.attempts;
        count.turns += 1;
        // `attempts` is empty after an ordinary engine's legal move, which is still one answer.
        count.answers += attempts.len().max(1) as u32;
        count.unreadable += attempts.iter().filter(|attempt| attempt.kind.is_some()).count() as u32;
        count.own += u32::from(found_a_move);
        count.by_chance += 1.0 - chance_of_missing(all, legal, guesses);
    }

    fn describe_illegal_answer(&self, seat: Seat, chosen: Option<Move>) -> String {
        let legal = legal_answers(self.scheduled.seats[seat].spec, &*self.position);
        match (chosen, self.log.attempts.last().and_then(|attempt| attempt.attempted.as_ref())) {
            (Some(chosen), _) => format!("played {chosen}, but the legal moves were {legal}"),
            (None, Some(text)) => {
                format!("played {text:?}, which is no move; the legal moves were {legal}")
            }
            (None, None) => "gave no readable move".to_owned(),
        }
    }
}
