//! The HTTP routes: the page's static files and the API that it calls. In a path, `{run}` is the
//! name of a run folder, which holds the settings and results of a game, a tournament or a probe (a
//! test of players on fixed positions).

use std::convert::Infallible;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use futures_util::stream;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::game_view::GameView;
use super::lobby::NewGameRequest;
use super::{AppState, guard};
use crate::config::PlayerRegistry;
use crate::diagnostic::Diagnostics;
use crate::record::{picture_path, read_run_spec};
use crate::report::{Leaderboard, Report, VIEWER_SCRIPT, VIEWER_STYLE};
use crate::text::printable;

const MAX_BODY_BYTES: usize = 4096;

/// The time between two updates of a game. All changes within that time are sent as one update.
const MOVE_UPDATE_INTERVAL: Duration = Duration::from_millis(40);
const STANDINGS_UPDATE_INTERVAL: Duration = Duration::from_millis(300);

const STYLE: &str = include_str!("app/app.css");
const SCRIPT: &str = concat!(
    include_str!("app/server.js"),
    include_str!("app/parts.js"),
    include_str!("app/seats.js"),
    include_str!("app/status.js"),
    include_str!("app/model_panel.js"),
    include_str!("app/game.js"),
    include_str!("app/standings.js"),
    include_str!("app/tournament.js"),
    include_str!("app/home.js"),
);

/// This script starts the page, so it must come after the scripts of the games.
const MAIN_SCRIPT: &str = include_str!("app/app.js");

type Shared = State<Arc<AppState>>;
type ApiResult<T = Response> = Result<T, ApiError>;

struct ApiError(anyhow::Error);

#[derive(Debug, thiserror::Error)]
#[error("there is no such run, game or picture")]
struct Missing;

pub fn router(app: Arc<AppState>) -> Router {
    let file = |kind: &'static str, text: String| get(async move || ([(CONTENT_TYPE, kind)], text));
    let play_scripts =
        String::from_iter(aireversi_games::GAMES.iter().map(|game| game.assets().play_script));
    Router::new()
        .route("/", get(Html(include_str!("app/index.html"))))
        .route("/app.css", file("text/css; charset=utf-8", [&VIEWER_STYLE, STYLE].concat()))
        .route(
            "/app.js",
            file(
                "text/javascript; charset=utf-8",
                [&VIEWER_SCRIPT, SCRIPT, &play_scripts, MAIN_SCRIPT].concat(),
            ),
        )
        .route("/api/home", get(home))
        .route("/api/games", post(start))
        .route("/api/runs/{run}", get(follow_run))
        .route("/api/runs/{run}/games/{id}", get(follow_game))
        .route("/api/runs/{run}/orders", post(order))
        .route("/api/runs/{run}/rematch", post(rematch))
        .route("/leaderboard", get(leaderboard))
        .route("/runs/{run}/report", get(report))
        .route("/runs/{run}/images/{file}", get(picture))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn_with_state(app.clone(), guard::guard))
        .with_state(app)
}

impl<E: Into<anyhow::Error>> From<E> for ApiError {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl ApiError {
    fn json(&self) -> Value {
        json!({ "error": printable(&format!("{:#}", self.0)) })
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let status = match &self.0 {
            error if error.is::<Missing>() => StatusCode::NOT_FOUND,
            error if error.is::<Diagnostics>() => StatusCode::UNPROCESSABLE_ENTITY,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        (status, Json(self.json())).into_response()
    }
}

/// Runs `work` on a blocking thread, so that file access and searches do not stall the thread that
/// serves all viewers.
async fn run_blocking<T: Send + 'static>(
    work: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
) -> ApiResult<T> {
    Ok(tokio::task::spawn_blocking(work).await??)
}

async fn home(State(app): Shared) -> ApiResult<Json<Value>> {
    run_blocking(move || {
        let (mut runs, run_count) = app.archive.list();
        for run in &mut runs {
            run["is_playing"] =
                json!(run["name"].as_str().is_some_and(|name| app.lobby.is_playing(name)));
        }
        let players = app
            .lobby
            .starts_games
            .then(PlayerRegistry::of_working_folder)
            .transpose()?
            .map(|registry| registry.list());
        Ok(Json(json!({ "players": players, "runs": runs, "run_count": run_count })))
    })
    .await
}

async fn start(State(app): Shared, Json(new_game): Json<NewGameRequest>) -> ApiResult<Json<Value>> {
    run_blocking(move || Ok(Json(json!({ "run": app.lobby.start(&new_game)? })))).await
}

#[derive(Deserialize)]
struct Rematch {
    /// Whether the players change sides.
    swaps: bool,
    /// Whether programs wait briefly before each move, so that people can follow the game.
    pause: bool,
}

async fn rematch(
    State(app): Shared,
    Path(run): Path<String>,
    Json(Rematch { swaps, pause }): Json<Rematch>,
) -> ApiResult<Json<Value>> {
    run_blocking(move || {
        // A game that could not start has no folder, so the lobby's memory is tried first.
        let earlier = match app.lobby.live(&run) {
            Some(live) => live.run_spec.clone(),
            None => read_run_spec(&app.archive.folder(&run).ok_or(Missing)?)?,
        };
        Ok(Json(json!({ "run": app.lobby.rematch(&earlier, swaps, pause)? })))
    })
    .await
}

#[derive(Deserialize)]
#[serde(tag = "order", rename_all = "snake_case")]
enum GameCommand {
    Play {
        turn: usize,
        #[serde(rename = "move")]
        chosen: String,
    },
    Resign,
    Stop,
    /// Resumes a stopped game.
    Resume {
        pause: bool,
    },
}

/// Applies a command to a game. A command that arrives too late is not an error, because the next
/// update shows the viewer what happened. The response's `taken` says whether it had an effect.
async fn order(
    State(app): Shared,
    Path(run): Path<String>,
    Json(order): Json<GameCommand>,
) -> ApiResult<Json<Value>> {
    let hosted = app.lobby.live(&run).filter(|live| live.accepts_moves()).ok_or(Missing);
    let taken = match order {
        GameCommand::Play { turn, chosen } => hosted?.play(turn, &chosen),
        GameCommand::Resign => hosted?.resign(),
        GameCommand::Stop => hosted?.stop(),
        GameCommand::Resume { .. } if app.lobby.is_playing(&run) => false,
        GameCommand::Resume { pause } => {
            run_blocking(move || app.lobby.resume(&app.archive.folder(&run).ok_or(Missing)?, pause))
                .await
                .map(|_| true)?
        }
    };
    Ok(Json(json!({ "taken": taken })))
}

async fn follow_run(State(app): Shared, Path(run): Path<String>) -> Response {
    let scoreboard = app.archive.folder(&run).map(|folder| app.archive.scoreboard(&folder));
    let live = app.lobby.live(&run);
    // Standings are refreshed on a timer. This receiver is held only to signal that a viewer is
    // connected.
    let presence = live.as_ref().map(|live| live.changes());
    follow(None, STANDINGS_UPDATE_INTERVAL, move || {
        let _ = &presence;
        scoreboard.as_ref().ok_or(Missing)?.view(live.as_deref())
    })
}

async fn follow_game(State(app): Shared, Path((run, id)): Path<(String, u64)>) -> Response {
    let live = app.lobby.live(&run);
    let mut view = None;
    follow(
        live.as_ref().map(|live| live.changes()),
        MOVE_UPDATE_INTERVAL,
        move || match &mut view {
            Some(view) => GameView::next_update(view),
            None => {
                let finished = app.archive.finished_game(&run, id);
                view.insert(GameView::of(app.archive.folder(&run), live.clone(), finished, id)?)
                    .next_update()
            }
        },
    )
}

/// Returns a stream of server-sent events with the views that `next_update` builds. A view that
/// equals the previous one is skipped. The stream ends when `next_update` reports that no more will
/// follow.
///
/// A new view is built only after the viewer has received the previous one. Before that, the stream
/// waits for `interval`, and then for a signal on `changes` if that is given. It does not wait
/// after a view with `"is_behind": true`, which means that more data is ready.
fn follow(
    changes: Option<watch::Receiver<()>>,
    interval: Duration,
    next_update: impl FnMut() -> anyhow::Result<(Value, bool)> + Send + 'static,
) -> Response {
    // To detect a repeated view, only a hash of the last one is kept. Keeping its text would use
    // much memory for each stalled viewer.
    // `is_behind` starts as true, so that the first view is sent without waiting.
    let views = stream::unfold(Some((next_update, changes, None, true)), move |state| async move {
        let (mut next_update, mut changes, last_hash, mut is_behind) = state?;
        loop {
            if !is_behind {
                tokio::time::sleep(interval).await;
                if let Some(changes) = &mut changes {
                    changes.changed().await.ok()?;
                }
            }
            let seen;
            (seen, next_update) =
                tokio::task::spawn_blocking(move || (next_update(), next_update)).await.ok()?;
            let (view, has_more) = seen.unwrap_or_else(|error| (ApiError(error).json(), false));
            is_behind = view["is_behind"] == true;
            let text = view.to_string();
            let hash = Some(BuildHasherDefault::<DefaultHasher>::new().hash_one(&text));
            if hash != last_hash || !has_more {
                let event = Event::default().retry(Duration::from_millis(500)).data(&text);
                let state = has_more.then_some((next_update, changes, hash, is_behind));
                return Some((Ok::<_, Infallible>(event), state));
            }
        }
    });
    Sse::new(views).keep_alive(KeepAlive::default()).into_response()
}

/// Renders the report from the saved results. The stored `report.html` is never served, because in
/// a folder from someone else it could contain any script.
async fn report(State(app): Shared, Path(run): Path<String>) -> ApiResult {
    let page = run_blocking(move || {
        Report::of(&[app.archive.folder(&run).ok_or(Missing)?], &Default::default())?
            .page(Duration::MAX)
    })
    .await?;
    Ok(self_contained(page))
}

async fn leaderboard(State(app): Shared) -> ApiResult {
    let page = move || Leaderboard::of(&app.archive.folders(), &Default::default())?.page();
    Ok(self_contained(run_blocking(page).await?))
}

/// Serves a page that sets the rest of its Content Security Policy in a `<meta>` element.
fn self_contained(page: String) -> Response {
    ([(CONTENT_SECURITY_POLICY, "frame-ancestors 'none'")], Html(page)).into_response()
}

async fn picture(State(app): Shared, Path((run, file)): Path<(String, String)>) -> ApiResult {
    let png = run_blocking(move || {
        let path = app
            .archive
            .folder(&run)
            .and_then(|folder| picture_path(&folder, &file))
            .ok_or(Missing)?;
        Ok(std::fs::read(path)?)
    });
    Ok(([(CONTENT_TYPE, "image/png"), (CACHE_CONTROL, "private, max-age=3600")], png.await?)
        .into_response())
}
