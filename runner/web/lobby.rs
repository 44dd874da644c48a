//! Manages the games that are started from the web page. Each is a one-off game (a "single game",
//! as opposed to a game of a tournament), with its own thread and its own run folder.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::Context;
use serde::Deserialize;

use super::Live;
use super::live::Problem;
use crate::arbiter::StopKind;
use crate::config::{Located, Tournament};
use crate::diagnostic::Diagnostic;
use crate::plan::{Opening, PlayerSpec, RunSpec, TournamentSpec};
use crate::record::{RUNS_FOLDER, RunFolder, keep_newest_games, read_run_spec, reconcile};
use crate::report::{PAGE_FILE, Report};
use crate::run::{self, Settings, Stop};
use crate::supervisor::IdleServers;
use crate::terminal::Screen;
use crate::text::printable;

/// The maximum number of games that run at once. Starting another stops the oldest, which can be
/// resumed later.
const MAX_GAMES: usize = 8;

/// The number of games whose state is kept in memory. This includes games that have ended, because
/// a game that could not start has no folder from which the page could read the reason.
const MAX_REMEMBERED_GAMES: usize = 32;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NewGameRequest {
    game: Option<String>,
    /// The names of the players, in seat order.
    players: Vec<String>,
    /// Whether players that see a picture get the game's aid: extra help in the picture, which is
    /// either legal-move marks or numbered choices. If this is `None`, their own settings decide.
    aid: Option<bool>,
    /// Whether programs wait briefly before each move, so that people can follow the game.
    #[serde(default)]
    pause: bool,
    /// The position and moves to start from.
    start: Option<Opening>,
}

#[derive(Deserialize)]
pub struct RematchRequest {
    /// Whether the players change sides.
    swaps: bool,
    pause: bool,
    /// The position and moves to start from, if they are not those of the earlier game.
    start: Option<Opening>,
}

pub struct Lobby {
    /// The running and recently ended games with their folder names, oldest first.
    known_games: Mutex<Vec<(String, Arc<Live>)>>,
    /// The threads of the games. The lock is held while a game is set up. `None` if games may not
    /// be started.
    threads: Mutex<Option<Vec<Hosted>>>,
    pub starts_games: bool,
    /// The number of single-game run folders to keep, or `None` to keep all.
    keep: Option<usize>,
    /// The models that stay loaded between games.
    idle_servers: Option<Arc<IdleServers>>,
}

struct Hosted {
    live: Arc<Live>,
    thread: JoinHandle<()>,
}

impl Lobby {
    /// `keep_loaded` is the time for which a model stays loaded after its game.
    pub fn open(keep: Option<usize>, keep_loaded: Duration) -> anyhow::Result<Self> {
        // A server is killed when the thread that started it ends, so it cannot be a game's thread.
        let runtime = run::runtime()?;
        let idle_servers = IdleServers::new(runtime.handle().clone(), keep_loaded);
        std::thread::Builder::new()
            .spawn(move || runtime.block_on(std::future::pending::<()>()))
            .context("cannot start a thread")?;
        Ok(Self {
            known_games: Mutex::default(),
            threads: Mutex::new(Some(Vec::new())),
            starts_games: true,
            keep,
            idle_servers: Some(idle_servers),
        })
    }

    /// Creates a lobby that knows only the run `name`, and starts no games.
    pub fn watching(name: String, live: Arc<Live>) -> Self {
        Self {
            known_games: Mutex::new(vec![(name, live)]),
            threads: Mutex::new(None),
            starts_games: false,
            keep: None,
            idle_servers: None,
        }
    }

    pub fn live(&self, name: &str) -> Option<Arc<Live>> {
        self.known_games
            .lock()
            .unwrap()
            .iter()
            .find(|(known, _)| known == name)
            .map(|(_, live)| live.clone())
    }

    pub fn is_playing(&self, name: &str) -> bool {
        self.live(name).is_some_and(|live| !live.state().has_ended)
    }

    /// Starts a new game, and returns the name of its folder.
    pub fn start(&self, new_game: &NewGameRequest) -> anyhow::Result<String> {
        let aids = vec![new_game.aid; new_game.players.len()];
        self.host(new_game.pause, || {
            let mut tournament =
                tournament(new_game.game.as_deref(), new_game.players.clone(), aids)?;
            tournament.start = new_game.start.clone();
            create_folder(tournament)
        })
    }

    /// Resumes a stopped game. The players stored in the folder are never run directly, because a
    /// folder from someone else could name any program. Instead, the players are looked up again by
    /// name, and must match the stored ones.
    pub fn resume(&self, name: &str, folder: &Path, pause: bool) -> anyhow::Result<String> {
        self.host(pause, || {
            let recorded = read_run_spec(folder)?;
            let mut tournament = tournament_like(&recorded, false)?;
            tournament.seed = single_game(&recorded)?.seed;
            let mut run_spec = RunSpec::Tournament(tournament.plan()?);
            if let Some(difference) =
                reconcile(folder, recorded, &mut run_spec).difference(&run_spec)
            {
                return Err(Diagnostic::new(format!(
                    "since this game began, {difference} has changed"
                ))
                .fix("undo the change or the upgrade, or start a new game")
                .into());
            }
            Ok((name.to_owned(), RunFolder::create_or_resume(folder, run_spec)?))
        })
    }

    /// Starts a new game with the same players and aids. Returns the name of its folder.
    pub fn rematch(&self, earlier: &RunSpec, request: RematchRequest) -> anyhow::Result<String> {
        self.host(request.pause, || {
            let mut tournament = tournament_like(earlier, request.swaps)?;
            tournament.start = request.start.or(tournament.start);
            create_folder(tournament)
        })
    }

    /// Calls `open_folder` to create or reopen a run folder, and plays its game on a new thread.
    /// Older games are stopped if that is needed to make room. Returns the name of the folder.
    fn host(
        &self,
        pause: bool,
        open_folder: impl FnOnce() -> anyhow::Result<(String, RunFolder)>,
    ) -> anyhow::Result<String> {
        let mut threads = self.threads.lock().unwrap();
        let threads = threads.as_mut().ok_or_else(|| {
            Diagnostic::new("this page cannot start games").fix("use `aireversi-tour serve`")
        })?;
        let (name, folder) = open_folder()?;

        // Only one game that loads a model may run at a time, because each would load its own copy.
        let loads = |run_spec: &RunSpec| run_spec.max_loaded() > 0;
        threads.retain(|hosted| !hosted.thread.is_finished());
        let mut to_stop = Vec::from_iter(
            threads
                .extract_if(.., |hosted| loads(&hosted.live.run_spec) && loads(&folder.run_spec)),
        );
        to_stop.extend(threads.drain(..(threads.len() + 1).saturating_sub(MAX_GAMES)));
        for Hosted { live, .. } in &to_stop {
            let mut state = live.state();
            if !state.has_ended {
                state.problem = Some(Problem::Evicted);
            }
        }
        stop(to_stop);

        let live = Arc::new(Live::hosting(&folder, pause));
        let thread_live = live.clone();
        let keep = self.keep;
        let idle_servers = self.idle_servers.clone();
        let thread = std::thread::Builder::new()
            .spawn(move || play(folder, thread_live, keep, idle_servers))
            .context("cannot start a thread")?;
        threads.push(Hosted { live: live.clone(), thread });
        let mut known_games = self.known_games.lock().unwrap();
        let mut excess = (known_games.len() + 1).saturating_sub(MAX_REMEMBERED_GAMES);
        known_games.retain(|(known, live)| {
            let is_forgotten = excess > 0 && live.state().has_ended;
            excess -= usize::from(is_forgotten);
            *known != name && !is_forgotten
        });
        known_games.push((name.clone(), live));
        Ok(name)
    }

    pub fn close(&self) {
        stop(self.threads.lock().unwrap().take().unwrap_or_default());
        self.idle_servers.iter().for_each(|servers| servers.stop_all());
    }
}

fn stop(games: Vec<Hosted>) {
    games.iter().for_each(|hosted| hosted.live.stop());
    games.into_iter().for_each(|hosted| _ = hosted.thread.join());
}

/// Creates a new run folder for the game, and returns it with its name.
fn create_folder(tournament: Tournament) -> anyhow::Result<(String, RunFolder)> {
    let plan = tournament.plan()?;
    let folder = RunFolder::fresh(&plan.joined_names(), RunSpec::Tournament(plan))?;
    Ok((folder.path().file_name().unwrap_or_default().to_string_lossy().into_owned(), folder))
}

fn single_game(run_spec: &RunSpec) -> Result<&TournamentSpec, Diagnostic> {
    match run_spec {
        RunSpec::Tournament(plan) if plan.is_one_game() => Ok(plan),
        _ => Err(Diagnostic::new("only a single game can be resumed here")
            .fix("use `aireversi-tour resume`")),
    }
}

/// Builds a single game with the same players, aids and start as `earlier`. If `swaps` is true,
/// the players change seats.
fn tournament_like(earlier: &RunSpec, swaps: bool) -> anyhow::Result<Tournament> {
    let TournamentSpec { game, players, max_pieces, openings, .. } = single_game(earlier)?;
    let seated = |it: &PlayerSpec| {
        // When a player plays against itself, the second copy has `-2` appended to its name.
        let first = &players[0];
        let is_second_copy =
            it.name == format!("{}-2", first.name) && it.differences(first).is_empty();
        (
            if is_second_copy { first } else { it }.name.clone(),
            it.view.map(|view| view.legal_marks || view.choices),
        )
    };
    let mut seats = Vec::from_iter(players.iter().map(seated));
    seats.rotate_left(swaps.into());
    let (names, aids) = seats.into_iter().unzip();
    let mut tournament = tournament(Some(game.name()), names, aids)?;
    tournament.max_pieces = max_pieces.map(Located::unlocated);
    tournament.start = openings.first().filter(|&it| *it != Opening::default()).cloned();
    Ok(tournament)
}

/// Builds a tournament that consists of one game between these players.
fn tournament(
    game: Option<&str>,
    players: Vec<String>,
    aids: Vec<Option<bool>>,
) -> anyhow::Result<Tournament> {
    // Only registered names are accepted. The command line also accepts paths, but here that would
    // let a request run any program.
    let mut tournament = Tournament::one_game(players.clone())?;
    players.iter().try_for_each(|name| tournament.registry.check_listed(name))?;
    tournament.game = game.map_or(tournament.game, |name| Located::unlocated(name.to_owned()));
    tournament.aids = aids;
    Ok(tournament)
}

/// Plays the folder's game and writes its report. If `keep` is given, only that many of the newest
/// single games are then kept.
fn play(
    folder: RunFolder,
    live: Arc<Live>,
    keep: Option<usize>,
    idle_servers: Option<Arc<IdleServers>>,
) {
    let settings = Settings {
        concurrency: None,
        time_limit: None,
        screen: Screen::Stderr,
        observer: Some(live.clone()),
        idle_servers,
    };
    let path = folder.path();
    let problem =
        match run::play(&folder, &settings).unwrap_or_else(|error| Some(Stop::Fatal(error))) {
            Some(Stop::PlayersCannotStart(diagnostics)) => {
                let _ = folder.discard_if_unplayed();
                return live.end(Some(Problem::Error(diagnostics.to_string())));
            }
            Some(Stop::Fatal(error)) => Some(Problem::of_error(&error)),
            Some(Stop::Model(reason)) if reason.kind == StopKind::NeedsNewRun => {
                Some(Problem::CutOff(Some(printable(&reason.message))))
            }
            Some(Stop::Model(reason)) if reason.kind == StopKind::Limit => {
                Some(Problem::Limit(printable(&reason.message)))
            }
            Some(Stop::Model(reason)) => Some(Problem::Error(printable(&reason.message))),
            Some(Stop::Overloaded) => Some(Problem::Overloaded),
            Some(Stop::Outages) => Some(Problem::Outages),
            _ => None,
        };
    drop(folder);
    live.end(problem);
    let written = Report::of(std::slice::from_ref(&path), &Default::default())
        .and_then(|mut report| report.write_page(&path.join(PAGE_FILE), Duration::MAX));
    let kept = keep.map_or(Ok(()), |count| keep_newest_games(Path::new(RUNS_FOLDER), count, &path));
    if let Err(error) = written.and(kept.context("cannot remove old games")) {
        tracing::warn!("{error:#}");
    }
}
