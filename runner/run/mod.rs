//! Plays the remaining games of a run, several at a time, until all are done or the run is stopped.
//! In a probe (a run that asks players about fixed positions), each question is a *trial*, and
//! takes the place of a game.

mod commentary;
mod early_end;
mod estimate;
mod hint;
mod ladder;
mod observer;
mod opened_files;
mod preflight;
mod progress;
mod queue;
mod trial_runner;
mod version_check;
mod worker;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Context;
use futures_util::future::OptionFuture;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::{mpsc, oneshot};

use crate::arbiter::{Listener, StopKind, StopReason};
use crate::diagnostic::Diagnostics;
use crate::host::{self, HostContext};
use crate::plan::{PlayerSpec, RunSpec};
use crate::process::{Interrupts, StayAwake, allow_many_open_files};
use crate::record::{IncidentLog, Recorder, RequestLog, RunFolder, journal_ids, read_limits};
use crate::schedule::RunSchedule;
use crate::supervisor::{IdleServers, PoolOptions};
use crate::terminal::Screen;
use crate::text::counted;
use commentary::Commentary;
use early_end::{EarlyEnd, EarlyEndWatch};
pub use estimate::Estimate;
pub use hint::hint_for;
pub use observer::Observer;
use progress::Progress;
use queue::{NextId, Queue};
use trial_runner::TrialRunner;
use version_check::VersionCheck;
use worker::Worker;

pub struct Settings {
    pub concurrency: Option<u32>,
    pub time_limit: Option<Duration>,
    /// The terminal in which boards are shown and people are asked for moves.
    pub screen: Screen,
    pub observer: Option<Arc<dyn Observer>>,
    /// The place in which managed servers stay loaded between runs. Without it, they are stopped.
    pub idle_servers: Option<Arc<IdleServers>>,
}

/// Why a run ended before its last game.
#[derive(Debug)]
pub enum Stop {
    /// Some players could not start. Nothing was played.
    PlayersCannotStart(Diagnostics),
    Interrupted,
    TimeLimitReached,
    /// No more games are needed, because an SPRT has its verdict or a rating is precise enough.
    Decided,
    /// A person chose to stop, in the terminal or on the web page.
    Quit,
    /// Every game was tried, and some were left unfinished because their servers kept failing.
    Outages,
    /// One game was replayed several times, and each time a player ran out of time because other
    /// programs kept the CPU busy.
    Overloaded,
    /// No more requests could be sent to a model.
    Model(StopReason),
    Fatal(anyhow::Error),
}

impl From<anyhow::Error> for Stop {
    fn from(error: anyhow::Error) -> Self {
        Self::Fatal(error)
    }
}

/// Creates a single-threaded event loop. Each worker has its own, so that a game never moves
/// between threads.
pub fn runtime() -> anyhow::Result<Runtime> {
    Builder::new_current_thread().enable_all().build().context("cannot start an event loop")
}

/// Runs `work` on another thread and returns its result. Returns `None` immediately if the user
/// interrupts it.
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

/// Plays the remaining games. Returns `None` if the run is complete, or else the reason for
/// stopping.
pub fn play(folder: &RunFolder, settings: &Settings) -> anyhow::Result<Option<Stop>> {
    let span = tracing::debug_span!("run", folder = %folder.path().display());
    let _entered = span.enter();
    let run_spec = &folder.run_spec;
    let runtime = runtime()?;
    let mut interrupts = runtime.block_on(async { Interrupts::listen() })?;
    let schedule = RunSchedule::of(run_spec);
    let early_end = EarlyEnd::of(run_spec);
    let (recorder, played) =
        Recorder::open(folder, |game| early_end.iter().for_each(|it| it.add(game)))?;
    let next_id: NextId = match &early_end {
        Some(EarlyEnd::Rating(picker)) => {
            journal_ids(&folder.path()).for_each(|id| picker.begin(id));
            Box::new(|| picker.next())
        }
        _ => {
            let order = Mutex::new(schedule.order());
            Box::new(move || order.lock().unwrap().next())
        }
    };
    let total = schedule.total();
    let done = played.count();
    if done >= total || early_end.as_ref().is_some_and(EarlyEnd::has_ended) {
        return Ok(None);
    }
    if let Err(diagnostics) = run_spec.check_revisions() {
        return Ok(Some(Stop::PlayersCannotStart(diagnostics)));
    }
    allow_many_open_files();
    // A game that waits for a person may stay open for days.
    let _awake = (!run_spec.players().iter().any(PlayerSpec::is_human)).then(StayAwake::start);
    let observer = settings.observer.as_deref();
    let options = pool_options(folder, settings)?;
    let limits = options.limits;
    let mut context =
        runtime.block_on(async { HostContext::for_run(run_spec, settings.screen, options) });
    context.web_player = observer.and_then(Observer::web_player);
    let started_at = Instant::now();
    let time_limit = settings.time_limit.unwrap_or(Duration::MAX);
    let wait_for_abort = async || {
        tokio::select! {
            () = tokio::time::sleep(time_limit.saturating_sub(started_at.elapsed())) => Stop::TimeLimitReached,
            Some(()) = OptionFuture::from(observer.map(Observer::wait_for_quit)) => Stop::Quit,
        }
    };
    let mut players = run_spec.players().to_vec();
    let early_stop = runtime.block_on(async {
        tokio::select! {
            checked = preflight::check(&mut players, limits, &context) => checked.err(),
            () = interrupts.next() => Some(Stop::Interrupted),
            stop = wait_for_abort() => Some(stop),
        }
    });
    folder.save_fingerprints(&players, &context.files.outputs())?;
    if early_stop.is_some() {
        return runtime.block_on(context.pool.shut_down()).map(|()| early_stop);
    }

    let workers = u64::from(concurrency(run_spec, settings)).min(total - done);
    let has_commentary = run_spec.has_human() || run_spec.is_one_game();
    if !has_commentary {
        let all = counted(total, run_spec.unit());
        let all = match &early_end {
            Some(early_end) => format!("{}, of at most {all}", early_end.noun()),
            None => all,
        };
        let more = if done > 0 { format!("the rest of {all}, after {done}") } else { all };
        tracing::info!("playing {more}, {workers} at a time, into {}", folder.path().display());
    }
    let progress = Progress::new(done, total, run_spec.unit(), !has_commentary);
    let commentary = Commentary { game: run_spec.game(), screen: settings.screen };
    let version_check = VersionCheck::new(&context.files, &players);
    let mut listeners: Vec<&dyn Listener> = vec![&version_check, &recorder, &progress];
    listeners.extend(
        (has_commentary && context.web_player.is_none()).then_some(&commentary as &dyn Listener),
    );
    listeners.extend(observer.map(|observer| observer as &dyn Listener));
    let queue = Queue::new(next_id, played);
    let watch = early_end.as_ref().map(|early_end| EarlyEndWatch {
        early_end,
        queue: &queue,
        progress: &progress,
    });
    listeners.extend(watch.as_ref().map(|watch| watch as &dyn Listener));
    let worker = Worker {
        game: run_spec.game(),
        schedule: &schedule,
        trial_runner: TrialRunner::default(),
        context: &context,
        queue: &queue,
        recorder: &recorder,
        listener: &listeners,
        waits_for_servers: settings.time_limit.is_some(),
    };

    std::thread::scope(|scope| {
        // Nothing is sent on this channel. It closes when the last worker has ended.
        let (working, mut all_ended) = mpsc::channel::<()>(1);
        for _ in 0..workers {
            let worker = &worker;
            let working = working.clone();
            let span = &span;
            let started = std::thread::Builder::new().spawn_scoped(scope, move || {
                span.in_scope(|| worker.run());
                drop(working);
            });
            if let Err(error) = started.context("cannot start a thread; lower --concurrency") {
                queue.stop(Stop::Fatal(error));
            }
        }
        drop(working);
        // When the time limit is reached or a person quits on the web page, no new game or request
        // is started. Paid requests that are under way may finish before the games are aborted.
        let wind_down = async {
            queue.close(wait_for_abort().await);
            let message = "the run is called off".to_owned();
            context.pool.stop_requests(StopReason { kind: StopKind::Limit, message });
            context.pool.wait_for_paid_requests().await;
        };
        runtime.block_on(async {
            tokio::select! {
                _ = all_ended.recv() => return,
                () = interrupts.next() => queue.stop(Stop::Interrupted),
                () = wind_down => queue.abort_games(),
            }
            tokio::select! {
                _ = all_ended.recv() => {}
                // The user has interrupted a run that is already stopping. A worker may never end,
                // because a player that is loaded as a shared library can hang. Exiting is safe,
                // because the run folder can be resumed from any point.
                () = interrupts.next() => std::process::exit(130),
            }
        });
    });
    // A file that a player writes, such as a log, must be left out of the saved hashes, or it would
    // prevent a resume. This last check finds such files that were written in unfinished games, or
    // as the players exited.
    players.iter().for_each(|player| _ = context.files.check_data(player));
    let saved = recorder.sync().and(folder.save_fingerprints(&players, &context.files.outputs()));
    // If games remain although nothing stopped the run, their servers kept failing. A run that was
    // decided early is complete. Once every game is played, only a fatal error is reported.
    let stop = queue
        .take_close_reason()
        .or(Some(Stop::Outages))
        .filter(|stop| !matches!(stop, Stop::Decided));
    let stop = stop.filter(|stop| matches!(stop, Stop::Fatal(_)) || progress.done() < total);
    Ok(match (stop, saved.and(runtime.block_on(context.pool.shut_down()))) {
        (fatal @ Some(Stop::Fatal(_)), _) => fatal,
        (_, Err(error)) => Some(Stop::Fatal(error)),
        (stop, Ok(())) => stop,
    })
}

fn pool_options(folder: &RunFolder, settings: &Settings) -> anyhow::Result<PoolOptions> {
    let observer = settings.observer.clone();
    let listener = observer.clone();
    let on_incident = move |incident: &_| listener.iter().for_each(|it| it.on_incident(incident));
    let on_activity =
        move |activities: &_| observer.iter().for_each(|it| it.on_activity(activities));
    let (requests, history) = RequestLog::open(&folder.tracked_path)?;
    Ok(PoolOptions {
        max_loaded: folder.run_spec.max_loaded(),
        logs: Some(folder.logs()),
        incidents: Some(IncidentLog::open(&folder.tracked_path, Box::new(on_incident))?),
        requests: Some(requests),
        history,
        limits: if folder.run_spec.has_model() {
            read_limits(&folder.path())?
        } else {
            Default::default()
        },
        on_activity: Some(Box::new(on_activity)),
        idle_servers: settings.idle_servers.clone(),
    })
}

/// Returns the number of games to play at once. Only one side of a game thinks at a time, so a game
/// needs as many cores as its most demanding player.
fn concurrency(run_spec: &RunSpec, settings: &Settings) -> u32 {
    if run_spec.has_human() {
        return 1;
    }
    let max_cores = run_spec.players().iter().map(|player| player.cores).fold(1, u32::max);
    // A model's `slots` is the number of requests that its server handles at once. More games than
    // that would only wait for the server, and make every game end later. In a two-player game, one
    // extra game keeps the model busy while an opponent thinks.
    let spare = u32::from(matches!(run_spec, RunSpec::Tournament(plan) if plan.seats() > 1));
    let max_slots =
        run_spec.players().iter().filter_map(|player| Some(player.model.as_ref()?.slots)).max();
    settings
        .concurrency
        .or(max_slots.map(|slots| slots + spare))
        .unwrap_or((host::cores() / max_cores).max(1))
}
