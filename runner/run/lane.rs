//! One game or trial after another on one thread, with players that stay running between them.

use aireversi_games::Game;

use super::{Examiner, Queue, Stop, runtime};
use crate::arbiter::{Failure, Listener, Player, Table};
use crate::host::Venue;
use crate::record::Recorder;
use crate::schedule::{Seating, Timetable};
use crate::supervisor::Server;

/// With more entrants than this, the one that has waited longest is ended to free its memory.
const MOST_IDLE_PLAYERS: usize = 8;

pub struct Lane<'a> {
    pub game: &'static dyn Game,
    pub timetable: &'a Timetable<'a>,
    pub examiner: Examiner,
    pub venue: &'a Venue,
    pub queue: &'a Queue,
    pub recorder: &'a Recorder<'a>,
    pub listener: &'a dyn Listener,
    /// Whether a server that is down is waited for without bound, since the run has one.
    pub is_patient: bool,
}

/// Players with the number of their seating, the one that played last at the end.
type Bench<'a> = Vec<(usize, Box<dyn Player + 'a>)>;

impl<'a> Lane<'a> {
    pub fn run(&self) {
        match runtime() {
            Ok(runtime) => runtime.block_on(self.work()),
            Err(error) => self.queue.stop(Stop::Broken(error)),
        }
    }

    async fn work(&self) {
        let mut bench = Bench::new();
        // A game that is given up drops its players, which kills them.
        tokio::select! {
            biased;
            () = self.queue.stopped() => {}
            played = self.play_all(&mut bench) => played.unwrap_or_else(|reason| self.queue.stop(reason)),
        }
        futures_util::future::join_all(bench.iter_mut().map(|(_, player)| player.leave())).await;
    }

    async fn play_all(&self, bench: &mut Bench<'a>) -> Result<(), Stop> {
        let pool = &self.venue.pool;
        loop {
            let admission = pool.admission().await;
            let Some((id, is_late)) = self.queue.next() else { return Ok(()) };
            let fixture = self.timetable.fixture(id)?;
            let entrants = || fixture.seats.iter().map(|seat| seat.entrant);
            let servers = || entrants().filter_map(|entrant| pool.server_of(&entrant.name));
            if !is_late && servers().any(Server::is_cooling_down) {
                self.queue.put_off(id);
                continue;
            } else if servers().any(Server::is_given_up)
                && !(self.is_patient && servers().any(Server::is_down))
            {
                continue;
            }
            self.examiner.make_way(&fixture, &admission).await?;
            let _lease = admission.admit(entrants()).await?;
            let mut seated: Bench =
                fixture.seats.iter().map(|seat| self.call_up(bench, seat)).collect();
            let players =
                seated.iter_mut().map(|(_, player)| &mut **player as &mut dyn Player).collect();
            let table = Table::new(self.game, &fixture, players, self.listener)?;
            let saved = self.recorder.recall(&fixture)?;
            let (outcome, unit) = match fixture.errand {
                Some(errand) => (self.examiner.examine(table, errand, saved).await, "trial"),
                None => (table.play(saved).await.map(drop), "game"),
            };
            match outcome {
                Ok(()) => bench.append(&mut seated),
                Err(Failure::Postponed(why)) if servers().any(Server::is_down) => {
                    tracing::warn!("{unit} {id} is put off: {why}");
                    self.queue.put_off(id);
                }
                Err(Failure::Postponed(why)) => {
                    tracing::warn!("{unit} {id} stays unfinished: {why}")
                }
                Err(Failure::Stopped(reason)) => {
                    self.queue.close(Stop::Model(reason.clone()));
                    pool.stop_requests(reason);
                }
                Err(Failure::Fault(_)) => unreachable!("the arbiter makes a forfeit of a fault"),
                Err(Failure::Left) => return Err(Stop::Left),
                Err(Failure::Broken(error)) => return Err(Stop::Broken(error)),
            }
            while bench.len() > MOST_IDLE_PLAYERS {
                bench.remove(0).1.leave().await;
            }
        }
    }

    fn call_up(&self, bench: &mut Bench<'a>, seat: &Seating<'a>) -> (usize, Box<dyn Player + 'a>) {
        match bench.iter().position(|(idle, _)| *idle == seat.player) {
            Some(index) => bench.remove(index),
            None => (seat.player, self.venue.player(seat.entrant)),
        }
    }
}
