//! The arbiter referees one game: it asks each player for a move, applies the rules, and builds the
//! game's record. It works with any game and any kind of player. It runs no timer, because the code
//! that hosts a player enforces that player's time limit.

mod events;
mod game_clock;
mod game_record;
mod help;
mod player;
mod question;
mod ruling;
mod saved;
#[cfg(test)]
mod tests;
mod trace;
mod trial;
mod turn;

use std::collections::VecDeque;

use aireversi_games::{Game, Move, Position, Seat, Status};
use aireversi_protocol::NewGame;
use anyhow::Context;

pub use events::{Event, Listener};
pub use game_clock::GameClock;
pub use game_record::{
    Attempt, GameRecord, GameResult, MoveSource, OwnMoves, Termination, Turn, TurnLog, Verdict,
    is_unranked,
};
use help::Checkpoint;
pub use help::{Help, HelpCounts, JournalEntry};
pub use player::{
    Failure, Interruption, Observation, PersonReply, Player, PlayerFault, Question, Response,
    StopKind, StopReason,
};
pub use ruling::Ruling;
pub use saved::saved_turns;
pub use trial::Trial;
pub use turn::{BLANK_COLOUR, TurnEnd, chance_of_missing, draw_picture};

use crate::plan::HumanDuration;
use crate::plan::first_position;
use crate::schedule::ScheduledGame;

/// The number of turns for which memory is reserved at the start of a game.
const TURNS_CAPACITY: usize = 64;

impl Failure {
    /// Returns the fault if the player is to blame. Any other failure leaves the game unfinished.
    /// That includes a timeout that an overloaded machine caused (`was_starved`).
    fn into_fault(self) -> Result<PlayerFault, Self> {
        match self {
            Self::Fault(fault) if !fault.was_starved => Ok(fault),
            other => Err(other),
        }
    }
}

/// A game in progress.
pub struct Arbiter<'a> {
    game: &'a dyn Game,
    scheduled: &'a ScheduledGame<'a>,
    players: Vec<&'a mut dyn Player>,
    listener: &'a dyn Listener,
    position: Box<dyn Position>,
    clocks: Vec<GameClock>,
    /// For each seat (side of the game), how often its player found a legal move by itself, and did
    /// not need a random one played for it. `None` if that is not counted for the player.
    own_moves: Vec<Option<OwnMoves>>,
    /// The seat and the move of each turn so far. The move is `None` for a pass.
    history: Vec<(Seat, Option<Move>)>,
    turns: Vec<Turn>,
    /// The log of the turn in progress.
    log: TurnLog,
    /// If the game is being resumed, the answers that were given before it was stopped. They are
    /// replayed before any player is asked.
    saved: VecDeque<JournalEntry>,
    /// The state before each move of a person that has not been taken back.
    checkpoints: Vec<Checkpoint>,
    help: HelpCounts,
    /// Whether `Event::Started` has been sent. That happens just before a player is first asked.
    /// Earlier turns, from the opening or from saved answers, are included in that event and send
    /// no `Event::Played` of their own.
    has_sent_start: bool,
}

/// How play ended.
enum Ending {
    Over { winner: Option<Seat> },
    Resigned(Seat),
    Failed(Seat, Failure),
}

impl<'a> Arbiter<'a> {
    pub fn new(
        game: &'a dyn Game,
        scheduled: &'a ScheduledGame<'a>,
        players: Vec<&'a mut dyn Player>,
        listener: &'a dyn Listener,
    ) -> anyhow::Result<Self> {
        Ok(Self {
            game,
            scheduled,
            players,
            listener,
            position: first_position(game, scheduled.start, scheduled.game_seed)?,
            clocks: scheduled.seats.iter().map(|seat| GameClock::new(seat.spec.clock)).collect(),
            own_moves: scheduled
                .seats
                .iter()
                .map(|seat| seat.spec.may_need_fallbacks().then(OwnMoves::default))
                .collect(),
            history: Vec::with_capacity(TURNS_CAPACITY),
            turns: Vec::with_capacity(TURNS_CAPACITY),
            log: TurnLog::default(),
            saved: VecDeque::new(),
            checkpoints: Vec::new(),
            help: HelpCounts::default(),
            has_sent_start: false,
        })
    }

    /// Plays the game to its end. The `saved` answers are replayed first.
    pub async fn play(mut self, saved: Vec<JournalEntry>) -> Result<GameRecord, Failure> {
        self.saved = saved.into();
        self.play_opening()?;
        let opponent = |seat: Seat| (self.scheduled.seats.len() == 2).then(|| 1 - seat);
        let (winner, end, forfeit) = match self.play_out().await? {
            Ending::Over { winner } => (winner, Termination::Finished, None),
            Ending::Resigned(seat) => (opponent(seat), Termination::Resign, None),
            Ending::Failed(seat, failure) => {
                let fault = failure.into_fault()?;
                (opponent(seat), fault.end, Some((seat, fault)))
            }
        };
        self.finish(winner, end, forfeit).await
    }

    fn play_opening(&mut self) -> anyhow::Result<()> {
        let mut opening = self.scheduled.opening.iter();
        loop {
            match self.position.status() {
                Status::MustPass(seat) => self.pass(seat)?,
                Status::ToMove(seat) if let Some(&next) = opening.next() => {
                    self.apply(seat, next, MoveSource::Opening)?
                }
                _ => return Ok(()),
            }
        }
    }

    fn side_to_move(&self) -> &'static str {
        match self.position.status() {
            Status::ToMove(seat) | Status::MustPass(seat) => self.game.sides()[seat],
            Status::Over { .. } => unreachable!("nobody is asked once the game is over"),
        }
    }

    async fn start_player(&mut self, seat: Seat) -> Result<(), Failure> {
        let side = self.game.sides()[seat];
        let seed = self.scheduled.seats[seat].seeds.player;
        self.players[seat].start_game(NewGame { game: self.game.name(), side, seed }).await
    }

    async fn play_out(&mut self) -> anyhow::Result<Ending> {
        for seat in 0..self.players.len() {
            if let Err(failure) = self.start_player(seat).await {
                return Ok(Ending::Failed(seat, failure));
            }
        }
        loop {
            match self.position.status() {
                Status::Over { winner } => return Ok(Ending::Over { winner }),
                _ if self
                    .scheduled
                    .max_turns
                    .is_some_and(|max_turns| self.turns.len() >= max_turns as usize) =>
                {
                    return Ok(Ending::Over { winner: None });
                }
                Status::MustPass(seat) => self.pass(seat)?,
                Status::ToMove(seat) => match self.take_turn(seat).await {
                    Ok(TurnEnd::Move(chosen, by)) => self.apply(seat, chosen, by)?,
                    Ok(TurnEnd::Resigned(seat)) => return Ok(Ending::Resigned(seat)),
                    Ok(TurnEnd::TakenBack) => {}
                    Err(failure) => return Ok(Ending::Failed(seat, failure)),
                },
            }
        }
    }

    fn pass(&mut self, seat: Seat) -> anyhow::Result<()> {
        self.position.pass();
        self.record_turn(seat, None, MoveSource::Pass)
    }

    fn apply(&mut self, seat: Seat, chosen: Move, by: MoveSource) -> anyhow::Result<()> {
        self.position.try_play(chosen).context("an opening of this run has an illegal move")?;
        self.record_turn(seat, Some(chosen), by)
    }

    fn record_turn(
        &mut self,
        seat: Seat,
        played: Option<Move>,
        by: MoveSource,
    ) -> anyhow::Result<()> {
        self.history.push((seat, played));
        let turn = Turn {
            played: played.map_or("pass", Move::name).into(),
            by,
            log: std::mem::take(&mut self.log),
        };
        if self.has_sent_start {
            self.emit(Event::Played { seat, turn: &turn, position: &*self.position })?;
        }
        self.turns.push(turn);
        Ok(())
    }

    fn emit(&self, event: Event) -> anyhow::Result<()> {
        self.listener.on_event(self.scheduled, &event)
    }

    /// Builds the game's record, sends it to the listener, and reports the result to the players.
    async fn finish(
        mut self,
        winner: Option<Seat>,
        end: Termination,
        forfeit: Option<(Seat, PlayerFault)>,
    ) -> Result<GameRecord, Failure> {
        let detail = match &forfeit {
            Some((seat, fault)) => Some(self.explain_forfeit(*seat, fault).await),
            None => None,
        };
        let name = |seat: Seat| self.scheduled.seats[seat].spec.name.clone();
        let is_solo = self.game.is_solo();
        let metrics = self.game.info().metrics.iter();
        let result = GameResult {
            id: self.scheduled.id,
            players: (0..self.players.len()).map(name).collect(),
            start: self.scheduled.start.map(String::from),
            transcript: self
                .game
                .transcript(&Vec::from_iter(self.history.iter().filter_map(|(_, played)| *played))),
            score: self.position.score(),
            seed: is_solo.then_some(self.scheduled.game_seed),
            winner: (!is_solo).then(|| winner.map(name)),
            metrics: metrics
                .zip(self.position.metrics())
                .map(|(metric, value)| (metric.name.to_owned(), value.into()))
                .collect(),
            end,
            own_moves: if self.own_moves.iter().any(Option::is_some) {
                self.own_moves.clone()
            } else {
                Vec::new()
            },
            help: self.help,
            detail,
        };
        // If `self.log` holds a thinking time, the game ended in the middle of a turn, by a
        // resignation or a forfeit.
        let last_turn = Some(std::mem::take(&mut self.log)).filter(|turn| turn.ms.is_some());
        let record = GameRecord { result, turns: std::mem::take(&mut self.turns), last_turn };
        self.emit(Event::Finished(&record))?;
        for (seat, player) in self.players.iter_mut().enumerate() {
            if forfeit.as_ref().is_none_or(|(loser, _)| *loser != seat) {
                player.end_game(result_word(self.game, winner, seat)).await;
            }
        }
        Ok(record)
    }

    /// Kills a player that forfeited, and returns the explanation for the record.
    async fn explain_forfeit(&mut self, seat: Seat, fault: &PlayerFault) -> String {
        let who = seated(self.game, &self.scheduled.seats[seat].spec.name, seat);
        let mut detail = format!("{who} {}\nposition: {}", fault.cause, self.position);
        if self.has_sent_start {
            let allowed = self.clocks[seat].limit().map(|limit| HumanDuration(limit).to_string());
            let allowed = allowed.as_deref().unwrap_or("any time");
            detail += &format!("\ntime: used {}, allowed {allowed}", HumanDuration(fault.used));
        }
        format!("{detail}\n{}", self.players[seat].kill().await).trim_end().to_owned()
    }
}

/// Returns the result that the protocol's `gameover` message reports to the player in this seat.
pub fn result_word(game: &dyn Game, winner: Option<Seat>, seat: Seat) -> &'static str {
    match winner {
        None if game.is_solo() => "finished",
        None => "draw",
        Some(winner) if winner == seat => "win",
        Some(_) => "loss",
    }
}

/// Returns the name followed by the player's side, or only the name in a solo game.
pub fn seated(game: &dyn Game, name: &str, seat: Seat) -> String {
    if game.is_solo() { name.to_owned() } else { format!("{name} ({})", game.sides()[seat]) }
}
