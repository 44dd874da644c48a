//! One question's way through outages: how often it is asked again, and how long it waits.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use aireversi_chat::Error;
use anyhow::anyhow;
use serde_json::{Map, Value};
use tokio::sync::SemaphorePermit;
use tokio::time::{Instant, sleep};

use super::Server;
use super::probes::Prober;
use super::server::State;
use crate::arbiter::Failure;
use crate::plan::Time;
use crate::record::IncidentKind;
use crate::text::counted;

/// Bounds on one question. They are not bounds on a run: a server may break on every third move.
const MOST_RESTARTS: u32 = 3;
const MOST_RETRIES: u32 = 6;
const MOST_WAITS: u32 = 20;

const LONGEST_BACKOFF: Duration = Duration::from_secs(60);
const LONGEST_WAIT: Duration = Duration::from_secs(3600);

/// After this many games in a row are left unfinished, the server's other games are not tried.
const MOST_LOST_IN_A_ROW: u32 = 8;

/// Other games go first for so long after a server was found to stay down.
const LEFT_ALONE: Duration = Duration::from_secs(600);

pub struct Inquiry<'a> {
    server: &'a Server,
    game: Option<u64>,
    setbacks: u32,
    waits: u32,
}

/// The right to make one request of a sound server.
pub struct Slot<'a> {
    pub endpoint: String,
    pub prober: Arc<Prober>,
    generation: u64,
    _permit: SemaphorePermit<'a>,
}

impl Server {
    pub fn inquiry(&self, game: Option<u64>) -> Inquiry<'_> {
        Inquiry { server: self, game, setbacks: 0, waits: 0 }
    }

    /// Whether it is down, and only someone else can bring it back.
    pub fn is_down(&self) -> bool {
        self.missed.lock().unwrap().is_some()
    }

    pub fn is_left_alone(&self) -> bool {
        self.missed.lock().unwrap().is_some_and(|missed| missed.elapsed() < LEFT_ALONE)
    }

    pub fn is_given_up(&self) -> bool {
        self.lost_in_a_row.load(Ordering::Relaxed) >= MOST_LOST_IN_A_ROW
    }
}

impl Slot<'_> {
    /// Notes that the server has answered a real question with a move.
    pub fn heard_words(&self) {
        self.prober.has_spoken.store(true, Ordering::Relaxed);
    }
}

impl<'a> Inquiry<'a> {
    /// After a setback the question has the server to itself, so that a prompt that breaks it
    /// uses up only its own restarts.
    pub async fn slot(&mut self) -> Result<Slot<'a>, Failure> {
        let server = self.server;
        let wanted = if self.setbacks == 0 { 1 } else { server.model.slots };
        let permit =
            server.slots.acquire_many(wanted).await.expect("the semaphore is never closed");
        let mut state = server.state.lock().await;
        if state.has_died() {
            let finding =
                self.condemn(&mut state, "it ended between two questions".to_owned()).await?;
            self.tell(finding, Map::new())?;
        }
        loop {
            if let Some(session) = &state.session {
                let (endpoint, prober) = (session.endpoint.clone(), session.prober.clone());
                return Ok(Slot {
                    endpoint,
                    prober,
                    generation: state.generation,
                    _permit: permit,
                });
            }
            match server.bring_up(&mut state, self.game).await? {
                Ok(()) => {}
                Err(Error::Refused(cause)) => return Err(self.refusal(&cause)),
                Err(Error::Busy { wait, cause }) => self.wait(wait, &cause, Map::new()).await?,
                Err(Error::Unreachable(cause))
                    if state.standard.is_none() && !server.can_be_restarted() =>
                {
                    return Err(
                        self.refusal(&format!("{cause}; start the server, or correct `url`"))
                    );
                }
                Err(failed) => {
                    let finding = self.condemn(&mut state, failed.to_string()).await?;
                    match self.suffer(finding, Map::new()).await {
                        Err(Failure::Postponed(why)) if state.standard.is_none() => {
                            return Err(anyhow!("{why}").into());
                        }
                        Err(postponed) if !server.can_be_restarted() => {
                            *server.missed.lock().unwrap() = Some(Instant::now());
                            return Err(postponed);
                        }
                        suffered => suffered?,
                    }
                }
            }
        }
    }

    /// Probes the server after a doubtful reply. `None` if it is sound, else what is wrong with it.
    pub async fn examine(&mut self, slot: &Slot<'_>) -> Result<Option<String>, Failure> {
        let mut state = self.server.state.lock().await;
        if state.generation != slot.generation || state.session.is_none() {
            return Ok(Some("another game found it broken".to_owned()));
        }
        loop {
            match self.server.examine(&state).await {
                Ok(()) => return Ok(None),
                Err(Error::Refused(cause)) => return Err(self.refusal(&cause)),
                Err(Error::Busy { wait, cause }) => self.wait(wait, &cause, Map::new()).await?,
                Err(failed) => {
                    return Ok(Some(self.condemn(&mut state, failed.to_string()).await?));
                }
            }
        }
    }

    /// Noise from a server that has answered in words since it started is a breakage, even if it
    /// passes its short probes. Noise from a fresh one is the model's own.
    pub async fn condemn_if_changed(&self, slot: &Slot<'_>) -> anyhow::Result<Option<String>> {
        if !(self.server.can_be_restarted() && slot.prober.has_spoken.load(Ordering::Relaxed)) {
            return Ok(None);
        }
        let (mut state, finding) =
            (self.server.state.lock().await, "it had answered in words before".to_owned());
        Ok(Some(if state.generation == slot.generation {
            self.condemn(&mut state, finding).await?
        } else {
            finding
        }))
    }

    /// Counts a request that was lost to the server. It fails once the question has lost too many.
    pub async fn suffer(
        &mut self,
        detail: String,
        voided: Map<String, Value>,
    ) -> Result<(), Failure> {
        let most = if self.server.can_be_restarted() { MOST_RESTARTS } else { MOST_RETRIES };
        self.tell(detail.clone(), voided)?;
        self.setbacks += 1;
        if self.setbacks > most {
            return Err(self.give_up(format!(
                "failed {} on one question; the last time, {detail}",
                counted(self.setbacks.into(), "time")
            )));
        }
        if !self.server.model.is_managed() {
            sleep(backoff(self.setbacks)).await;
        }
        Ok(())
    }

    /// Waits as a sound but busy server asks, or else for longer each time.
    pub async fn wait(
        &mut self,
        asked: Option<Duration>,
        cause: &str,
        voided: Map<String, Value>,
    ) -> Result<(), Failure> {
        self.waits += 1;
        let pause = asked.filter(|asked| !asked.is_zero()).unwrap_or(backoff(self.waits));
        if self.waits > MOST_WAITS || pause > LONGEST_WAIT {
            return Err(self.give_up(format!("stays busy ({cause})")));
        }
        self.tell(format!("{cause}; waiting {}", Time(pause)), voided)?;
        sleep(pause).await;
        Ok(())
    }

    /// The question has its answer.
    pub fn succeed(self) {
        self.server.lost_in_a_row.store(0, Ordering::Relaxed);
    }

    /// For what no retry can mend. It ends the run.
    pub fn refusal(&self, cause: &str) -> Failure {
        anyhow!("the model of {} cannot be used: {cause}", self.server.name()).into()
    }

    async fn condemn(&self, state: &mut State, finding: String) -> anyhow::Result<String> {
        Ok(match self.server.condemn(state).await? {
            Some(account) => format!("{finding}\nThe process {account}"),
            None => finding,
        })
    }

    fn tell(&self, detail: String, voided: Map<String, Value>) -> anyhow::Result<()> {
        tracing::warn!("outage of {}: {}", self.server.name(), detail.lines().next().unwrap_or(""));
        self.server.note(IncidentKind::Outage, self.game, detail, voided)
    }

    fn give_up(&self, what_it_did: String) -> Failure {
        let why = format!("the server of {} {what_it_did}", self.server.name());
        self.server.lost_in_a_row.fetch_add(1, Ordering::Relaxed);
        match self.server.note(IncidentKind::Postponed, self.game, why.clone(), Map::new()) {
            Ok(()) => Failure::Postponed(why),
            Err(error) => error.into(),
        }
    }
}

/// 1 s, 2 s, 4 s and so on.
fn backoff(count: u32) -> Duration {
    Duration::from_secs(2u64.saturating_pow(count - 1)).min(LONGEST_BACKOFF)
}
