//! Plays what is left of a run: several games at once, until done or told to stop.

mod audience;
mod commentary;
mod estimate;
mod examiner;
mod lane;
mod preflight;
mod progress;
mod queue;
mod sprt;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use futures_util::future::OptionFuture;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::{mpsc, oneshot};

use crate::arbiter::{Listener, StopKind, StopReason};
use crate::host::{self, Venue};
use crate::mistake::Mistakes;
use crate::plan::Agenda;
use crate::process::{Interrupts, allow_many_open_files};
use crate::record::{IncidentLog, Recorder, RequestLog, RunFolder, read_limits};
use crate::schedule::Timetable;
use crate::sequence::Sequence;
use crate::supervisor::PoolOptions;
use crate::terminal::Screen;
use crate::text::counted;
pub use audience::Audience;
use commentary::Commentary;
pub use estimate::Estimate;
use examiner::Examiner;
use lane::Lane;
use progress::Progress;
use queue::Queue;
use sprt::SprtWatch;

pub struct Settings {
    pub concurrency: Option<u32>,
    pub time_limit: Option<Duration>,
    /// Where boards are shown and people are asked.
    pub screen: Screen,
    pub audience: Option<Arc<dyn Audience>>,
}

/// Why a run ended before its last game.
#[derive(Debug)]
pub enum Stop {
    /// Some players could not start. Nothing was played.
    Refused(Mistakes),
    Interrupted,
    OutOfTime,
    /// Its SPRT has ended, so it is as finished as it will be.
    Decided,
    Left,
    /// Every game was tried, and some were left unfinished because their servers kept failing.
    Outages,
    /// No more requests could be made of a model.
    Model(StopReason),
    Broken(anyhow::Error),
}

impl From<anyhow::Error> for Stop {
    fn from(error: anyhow::Error) -> Self {
        Self::Broken(error)
    }
}

/// One thread's event loop. Each game in play has its own, so that a move never changes thread.
pub fn runtime() -> anyhow::Result<Runtime> {
    Builder::new_current_thread().enable_all().build().context("cannot start an event loop")
}

/// The outcome of `work`, or `None` at once if the user interrupts it.
pub fn until_interrupted<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> anyhow::Result<Option<T>> {
    let (done, outcome) = oneshot::channel();
    runtime()?.block_on(async {
        let mut interrupts = Interrupts::listen()?;
        std::thread::Builder::new().spawn(|| done.send(work()).is_ok())?;
        tokio::select! {
            outcome = outcome => Ok(Some(outcome?)),
            () = interrupts.next() => Ok(None),
        }
    })
}

/// `None` once every game is in the record.
pub fn play(folder: &RunFolder, settings: &Settings) -> anyhow::Result<Option<Stop>> {
    let (agenda, runtime) = (&folder.agenda, runtime()?);
    let mut interrupts = runtime.block_on(async { Interrupts::listen() })?;
    let timetable = Timetable::of(agenda);
    let mut sequence = match agenda {
        Agenda::Tournament(plan) => Sequence::of(plan),
        Agenda::Probe(_) => None,
    };
    let (recorder, played) =
        Recorder::open(folder, |game| sequence.iter_mut().for_each(|it| it.add(game)))?;
    let (total, done) = (timetable.total(), played.count());
    if done >= total || sequence.as_ref().is_some_and(Sequence::has_ended) {
        return Ok(None);
    }
    allow_many_open_files();
    let audience = settings.audience.as_deref();
    let options = pool_options(folder, settings.audience.clone())?;
    let limits = options.limits;
    let mut venue = runtime.block_on(async { Venue::for_run(agenda, settings.screen, options) });
    venue.desk = audience.and_then(Audience::desk);
    let (begun, time_limit) = (Instant::now(), settings.time_limit.unwrap_or(Duration::MAX));
    let called_off = async || {
        tokio::select! {
            () = tokio::time::sleep(time_limit.saturating_sub(begun.elapsed())) => Stop::OutOfTime,
            Some(()) = OptionFuture::from(audience.map(Audience::leaves)) => Stop::Left,
        }
    };
    let refusal = runtime.block_on(async {
        tokio::select! {
            checked = preflight::check(agenda.players(), limits, &venue) => checked.err(),
            () = interrupts.next() => Some(Stop::Interrupted),
            stop = called_off() => Some(stop),
        }
    });
    if refusal.is_some() {
        return runtime.block_on(venue.pool.shut_down()).map(|()| refusal);
    }

    let lanes = u64::from(concurrency(agenda, settings)).min(total - done);
    let narrated = agenda.has_human() || agenda.is_one_game();
    if !narrated {
        let all = counted(total, agenda.unit());
        let all = if sequence.is_some() { format!("an SPRT, of at most {all}") } else { all };
        let more = if done > 0 { format!("the rest of {all}, after {done}") } else { all };
        tracing::info!("playing {more}, {lanes} at a time, into {}", folder.path.display());
    }
    let progress = Progress::new(done, total, agenda.unit(), !narrated);
    let commentary = Commentary { game: agenda.game(), screen: settings.screen };
    let mut listeners: Vec<&dyn Listener> = vec![&recorder, &progress];
    listeners.extend((narrated && venue.desk.is_none()).then_some(&commentary as &dyn Listener));
    listeners.extend(audience.map(|audience| audience as &dyn Listener));
    let queue = Queue::new(timetable.order(), played);
    let sprt =
        sequence.map(|it| SprtWatch { sequence: it.into(), queue: &queue, progress: &progress });
    listeners.extend(sprt.as_ref().map(|sprt| sprt as &dyn Listener));
    let lane = Lane {
        game: agenda.game(),
        timetable: &timetable,
        examiner: Examiner::default(),
        venue: &venue,
        queue: &queue,
        recorder: &recorder,
        listener: &listeners,
        is_patient: settings.time_limit.is_some(),
    };

    std::thread::scope(|scope| {
        // Nothing is sent: the channel closes when the last lane has ended.
        let (working, mut all_ended) = mpsc::channel::<()>(1);
        for _ in 0..lanes {
            let (lane, working) = (&lane, working.clone());
            let started = std::thread::Builder::new().spawn_scoped(scope, move || {
                lane.run();
                drop(working);
            });
            if let Err(error) = started.context("cannot start a thread; lower --concurrency") {
                queue.stop(Stop::Broken(error));
            }
        }
        drop(working);
        let wind_down = async {
            queue.close(called_off().await);
            let message = "the run is called off".to_owned();
            venue.pool.stop_requests(StopReason { kind: StopKind::Limit, message });
            venue.pool.wait_for_paid_requests().await;
        };
        runtime.block_on(async {
            tokio::select! {
                _ = all_ended.recv() => return,
                () = interrupts.next() => queue.stop(Stop::Interrupted),
                () = wind_down => queue.give_up_games(),
            }
            tokio::select! {
                _ = all_ended.recv() => {}
                // A library in this process may never return. The record is whole at any moment.
                () = interrupts.next() => std::process::exit(130),
            }
        });
    });
    let stop =
        queue.take_stop().or(Some(Stop::Outages)).filter(|stop| !matches!(stop, Stop::Decided));
    let stop = stop.filter(|stop| matches!(stop, Stop::Broken(_)) || progress.done() < total);
    Ok(match (stop, recorder.sync().and(runtime.block_on(venue.pool.shut_down()))) {
        (broken @ Some(Stop::Broken(_)), _) => broken,
        (_, Err(error)) => Some(Stop::Broken(error)),
        (stop, Ok(())) => stop,
    })
}

fn pool_options(
    folder: &RunFolder,
    audience: Option<Arc<dyn Audience>>,
) -> anyhow::Result<PoolOptions> {
    let listener = audience.clone();
    let on_incident =
        move |incident: &_| listener.iter().for_each(|it| it.hear_of_server(incident));
    let on_activity =
        move |activities: &_| audience.iter().for_each(|it| it.on_activity(activities));
    let (requests, history) = RequestLog::open(&folder.path)?;
    Ok(PoolOptions {
        max_loaded: folder.agenda.max_loaded(),
        logs: Some(folder.logs()),
        incidents: Some(IncidentLog::open(&folder.path, Box::new(on_incident))?),
        requests: Some(requests),
        history,
        limits: if folder.agenda.has_model() {
            read_limits(&folder.path)?
        } else {
            Default::default()
        },
        on_activity: Some(Box::new(on_activity)),
    })
}

/// One side of a game thinks at a time, so a game needs the cores of its hungrier player.
fn concurrency(agenda: &Agenda, settings: &Settings) -> u32 {
    if agenda.has_human() {
        return 1;
    }
    let most_cores = agenda.players().iter().map(|player| player.cores).fold(1, u32::max);
    // More games than its slots would only wait for a model, and each end later. One more keeps
    // it busy while an opponent thinks.
    let spare = u32::from(matches!(agenda, Agenda::Tournament(plan) if plan.seats() > 1));
    let most_slots =
        agenda.players().iter().filter_map(|player| Some(player.model.as_ref()?.slots)).max();
    settings
        .concurrency
        .or(most_slots.map(|slots| slots + spare))
        .unwrap_or((host::cores() / most_cores).max(1))
}
