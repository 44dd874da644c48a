//! Takes one player through the line protocol, step by step, and says where it goes wrong.

use std::time::Duration;

use aireversi_games::{Position, Rng, Status};
use aireversi_protocol::{Answer, Go, NewGame, Reason, Rejection, Reply, Request};
use serde::Serialize;

use super::line::LinePlayer;
use super::{Venue, info};
use crate::arbiter::{End, Failure, Fault, Observation, Player, Question, Timekeeper};
use crate::plan::{Clock, Entrant, OnFailure, Time};

/// What a player without a clock of its own is told. It is still allowed the default time.
const BRISK_MOVETIME_MS: u64 = 50;

const PATIENCE: Duration = Duration::from_secs(3);

/// How long the check listens for a line that should not come.
const STRAY_LINE: Duration = Duration::from_millis(150);

#[derive(Serialize)]
pub struct Step {
    pub name: String,
    pub passed: bool,
    /// What went wrong; or, for a step that passed, something worth knowing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

type Outcome = Result<Option<String>, Failure>;

struct Examination<'a> {
    venue: &'a Venue,
    entrant: &'a Entrant,
    player: LinePlayer<'a>,
    report: &'a mut dyn FnMut(Step),
    slowest: Duration,
    dropped_info: bool,
}

/// Reports each step as it ends, and stops after the first that fails.
pub async fn examine(venue: &Venue, entrant: &Entrant, report: &mut dyn FnMut(Step)) {
    let mut player = LinePlayer::new(venue, entrant);
    player.patience = PATIENCE;
    Examination { venue, entrant, player, report, slowest: Duration::ZERO, dropped_info: false }
        .run()
        .await;
}

impl Examination<'_> {
    async fn run(&mut self) -> Option<()> {
        let named = |name: String| (!name.is_empty()).then(|| format!("it calls itself {name}"));
        let greeted = self.player.greet().await.map(named);
        self.note("answers `hello`", greeted).await?;
        let ready = self.new_game().await;
        self.note("takes its options and answers `newgame`", ready).await?;
        let answered = self.first_move().await;
        self.note("answers `go` with one legal move", answered).await?;
        let tolerant = self.unknown_lines().await;
        self.note("ignores lines that it does not know", tolerant).await?;
        for (seat, side) in self.venue.game.sides().iter().enumerate() {
            let played = self.whole_game(seat).await;
            self.note(&format!("plays a whole game as {side}"), played).await?;
        }
        let understood = self.stray_lines();
        self.note("sends only lines that the runner can use", understood).await?;
        let ended = self.quit().await;
        self.note("exits on `quit`", ended).await
    }

    async fn note(&mut self, name: &str, outcome: Outcome) -> Option<()> {
        let passed = outcome.is_ok();
        let detail = match outcome {
            Ok(remark) => remark,
            Err(Failure::Fault(fault)) => {
                let evidence = self.player.dismiss().await;
                Some(
                    format!("{} {}\n{evidence}", self.entrant.name, fault.cause)
                        .trim_end()
                        .to_owned(),
                )
            }
            Err(Failure::Broken(error)) => Some(format!("{error:#}")),
            Err(Failure::Left | Failure::Postponed(_)) => None,
        };
        (self.report)(Step { name: name.to_owned(), passed, detail });
        passed.then_some(())
    }

    async fn new_game(&mut self) -> Outcome {
        let game = self.venue.game;
        self.player.announce(NewGame { game: game.name(), side: game.sides()[0], seed: 1 }).await?;
        Ok(None)
    }

    async fn first_move(&mut self) -> Outcome {
        let mut position = self.venue.game.start(1);
        self.turn(&mut *position, 0, &mut Timekeeper::new(self.entrant.clock)).await?;
        let again = |reply: Reply| matches!(reply, Reply::Answer(_)).then_some(());
        match self.player.exchange(("", Some(STRAY_LINE)), again).await {
            Ok(_) => {
                Err(fault("answered one `go` twice; the second would count for the next turn"))
            }
            Err(Fault { end: End::Crash, .. }) => {
                Err(fault("ended after its move; it must keep reading"))
            }
            Err(_) => Ok(None),
        }
    }

    async fn unknown_lines(&mut self) -> Outcome {
        self.player.queue("greetings from a later version");
        let mut position = self.venue.game.start(1);
        self.turn(&mut *position, 0, &mut Timekeeper::new(self.entrant.clock)).await?;
        self.player.end_game("draw").await;
        Ok(None)
    }

    async fn whole_game(&mut self, seat: usize) -> Outcome {
        let game = self.venue.game;
        // As in a run, a program that ended after the last game is started again.
        self.player
            .start_game(NewGame { game: game.name(), side: game.sides()[seat], seed: 1 })
            .await?;
        let (mut position, mut rng) = (self.venue.game.start(1), Rng::new(seat as u64, "check"));
        let mut clock = Timekeeper::new(self.entrant.clock);
        self.slowest = Duration::ZERO;
        let winner = loop {
            match position.status() {
                Status::Over { winner } => break winner,
                Status::MustPass(_) => position.pass(),
                Status::ToMove(mover) if mover != seat => play_any(&mut *position, &mut rng),
                Status::ToMove(_) => self.turn(&mut *position, seat, &mut clock).await?,
            }
        };
        self.player
            .end_game(winner.map_or("draw", |won| if won == seat { "win" } else { "loss" }))
            .await;
        let overran = self.is_brisk()
            && self.slowest > Duration::from_millis(BRISK_MOVETIME_MS) + Clock::DEFAULT.margin.0;
        Ok(overran.then(|| {
            let took = Time(self.slowest);
            format!("it took up to {took} when told movetime={BRISK_MOVETIME_MS}, and would lose on a fast clock")
        }))
    }

    fn stray_lines(&self) -> Outcome {
        if self.dropped_info {
            return Err(fault(
                "sent `info` that is no JSON object, or too large; in Python, use json.dumps",
            ));
        }
        let chatter = self.player.chatter.as_ref();
        Ok(chatter.map(|line| {
            format!(
                "lines like `{line}` are ignored; what it prints to standard error is kept in a log"
            )
        }))
    }

    fn is_brisk(&self) -> bool {
        self.entrant.clock == Some(Clock::DEFAULT)
    }

    /// A player with several attempts is allowed its mistakes, as it would be in a game.
    async fn turn(
        &mut self,
        position: &mut dyn Position,
        seat: usize,
        clock: &mut Timekeeper,
    ) -> Result<(), Failure> {
        let (game, mut rejected) = (self.venue.game, Vec::new());
        loop {
            let mut go = Go {
                attempt: (self.entrant.attempts > 1).then_some(rejected.len() as u64 + 1),
                ..clock.go()
            };
            if self.is_brisk() {
                go.movetime = Some(BRISK_MOVETIME_MS);
            }
            let picture = self.entrant.view.map(|view| position.picture(&view).png());
            let observation = Observation::of(position, picture.as_deref());
            let question = Question {
                game: None,
                side: game.sides()[seat],
                observation,
                rejected: &rejected,
                go,
                limit: clock.limit(),
            };
            let response = self.player.ask(&question).await?;
            self.slowest = self.slowest.max(response.used);
            self.dropped_info |= response.info.contains_key(info::DROPPED);
            clock.charge(response.used);
            let chosen = match &response.answer {
                Answer::Move(text) => game.parse_move(text),
                Answer::Unreadable(_) => None,
                Answer::Resign => {
                    play_any(position, &mut Rng::new(1, "check"));
                    return Ok(());
                }
                _ => return Err(fault("claimed an outage, which only a player with a model may")),
            };
            if chosen.is_some_and(|chosen| position.try_play(chosen).is_ok()) {
                clock.end_turn();
                return Ok(());
            }
            rejected.push(match chosen {
                Some(chosen) => {
                    Rejection { attempted: chosen.to_string(), reason: Reason::Illegal }
                }
                None => Rejection { attempted: "-".to_owned(), reason: Reason::Unreadable },
            });
            match (rejected.len() == self.entrant.attempts as usize, self.entrant.on_failure) {
                (false, _) => {}
                (true, OnFailure::Forfeit) => {
                    return Err(fault(
                        "answered with none of the legal moves; a move is one word, as the `legal` line writes it",
                    ));
                }
                (true, OnFailure::Random) => {
                    play_any(position, &mut Rng::new(1, "check"));
                    return Ok(());
                }
            }
        }
    }

    async fn quit(&mut self) -> Outcome {
        let Some(conversation) = self.player.conversation.take() else { return Ok(None) };
        let exited = conversation.close(&format!("{}\n", Request::Quit)).await;
        Ok((!exited)
            .then(|| "it had to be killed, which costs a second at the end of a run".to_owned()))
    }
}

fn play_any(position: &mut dyn Position, rng: &mut Rng) {
    let chosen = *rng.pick(&position.legal_moves()).expect("the seat has a move");
    position.try_play(chosen).expect("the move is legal");
}

fn fault(cause: &str) -> Failure {
    Fault { end: End::Protocol, cause: cause.to_owned(), used: Duration::ZERO }.into()
}
