//! The HTTP routes: the page's static files and the API that it calls. In a path, `{run}` is the
//! name of a run folder, which holds the settings and results of a game, a tournament or a probe (a
//! test of players on fixed positions).

use std::convert::Infallible;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use futures_util::stream;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::errors::{ApiError, Missing, PageError};
use super::game_view::GameView;
use super::imports::{self, ImportRequest, ReviewRequest};
use super::lobby::{NewGameRequest, RematchRequest};
use super::orders::{Order, Refusal};
use super::run_list::{self, Search};
use super::{AppState, guard};
use crate::config::PlayerRegistry;
use crate::record::{picture_path, read_run_spec};
use crate::report::{Leaderboard, Report, VIEWER_SCRIPT, VIEWER_STYLE};

const MAX_BODY_BYTES: usize = 4096;

/// The time between two updates of a game. All changes within that time are sent as one update.
const MOVE_UPDATE_INTERVAL: Duration = Duration::from_millis(40);
/// The same time for a game that is played on the page, in which a move must follow its click.
const OWN_GAME_UPDATE_INTERVAL: Duration = Duration::from_millis(10);
const STANDINGS_UPDATE_INTERVAL: Duration = Duration::from_millis(300);

pub const INDEX: &str = include_str!("app/index.html");
const STYLE: &str = concat!(include_str!("app/app.css"), include_str!("app/game.css"));
const SCRIPT: &str = concat!(
    include_str!("app/server.js"),
    include_str!("app/parts.js"),
    include_str!("app/slot.js"),
    include_str!("app/errors.js"),
    include_str!("app/seats.js"),
    include_str!("app/status.js"),
    include_str!("app/model_panel.js"),
    include_str!("app/retry.js"),
    include_str!("app/review_panel.js"),
    include_str!("app/game_actions.js"),
    include_str!("app/game.js"),
    include_str!("app/imported_game.js"),
    include_str!("app/standings.js"),
    include_str!("app/tournament.js"),
    include_str!("app/start_choice.js"),
    include_str!("app/new_game.js"),
    include_str!("app/run_list.js"),
    include_str!("app/home.js"),
);

/// This script starts the page, so it must come after the scripts of the games.
const MAIN_SCRIPT: &str = include_str!("app/app.js");

type Shared = State<Arc<AppState>>;
type ApiResult<T> = Result<T, ApiError>;
type PageResult = Result<Response, PageError>;

pub fn router(app: Arc<AppState>) -> Router {
    let file = |kind: &'static str, text: String| get(async move || ([(CONTENT_TYPE, kind)], text));
    let play_scripts =
        String::from_iter(aireversi_games::GAMES.iter().map(|game| game.assets().play_script));
    Router::new()
        .route("/", get(Html(INDEX)))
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
        .route(
            "/api/imports",
            post(import).layer(DefaultBodyLimit::max(imports::MAX_REQUEST_BYTES)),
        )
        .route("/api/reviews", post(review))
        .route("/api/runs", post(search))
        .route("/api/runs/{run}", get(follow_run))
        .route("/api/runs/{run}/state", get(run_state))
        .route("/api/runs/{run}/games/{id}", get(follow_game))
        .route("/api/runs/{run}/orders", post(order))
        .route("/api/runs/{run}/rematch", post(rematch))
        .route("/leaderboard", get(leaderboard))
        .route("/runs/{run}/report", get(report))
        .route("/runs/{run}/images/{file}", get(picture))
        .fallback(async || PageError::from(ApiError::from(Missing)))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn_with_state(app.clone(), guard::guard))
        .with_state(app)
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
        let players = app
            .lobby
            .starts_games
            .then(PlayerRegistry::of_working_folder)
            .transpose()?
            .map(|registry| registry.list());
        Ok(Json(json!({ "players": players })))
    })
    .await
}

async fn search(State(app): Shared, Json(search): Json<Search>) -> ApiResult<Json<Value>> {
    run_blocking(move || Ok(Json(run_list::search(app.archive.runs(), search)))).await
}

async fn run_state(State(app): Shared, Path(run): Path<String>) -> ApiResult<Json<Value>> {
    run_blocking(move || Ok(Json(run_list::state(&app.archive.folder(&run).ok_or(Missing)?)))).await
}

async fn start(State(app): Shared, Json(new_game): Json<NewGameRequest>) -> ApiResult<Json<Value>> {
    run_blocking(move || Ok(Json(json!({ "run": app.lobby.start(&new_game)? })))).await
}

async fn import(Json(request): Json<ImportRequest>) -> ApiResult<Json<Value>> {
    run_blocking(move || imports::import(request).map(Json)).await
}

async fn review(Json(request): Json<ReviewRequest>) -> ApiResult<Json<Value>> {
    run_blocking(move || imports::review(request).map(Json)).await
}

async fn rematch(
    State(app): Shared,
    Path(run): Path<String>,
    Json(request): Json<RematchRequest>,
) -> ApiResult<Json<Value>> {
    run_blocking(move || {
        // A game that could not start has no folder, so the lobby's memory is tried first.
        let earlier = match app.lobby.live(&run) {
            Some(live) => live.run_spec.clone(),
            None => read_run_spec(&app.archive.folder(&run).ok_or(Missing)?)?,
        };
        Ok(Json(json!({ "run": app.lobby.rematch(&earlier, request)? })))
    })
    .await
}

#[derive(Deserialize)]
#[serde(tag = "order", rename_all = "snake_case")]
enum GameCommand {
    /// Resumes a stopped game.
    Resume { pause: bool },
    #[serde(untagged)]
    InPlay(Order),
}

/// Applies a command to a game. A command that arrives too late is not an error. The response's
/// `taken` says whether it had an effect, and `refusal` says why not.
async fn order(
    State(app): Shared,
    Path(run): Path<String>,
    Json(command): Json<GameCommand>,
) -> ApiResult<Json<Value>> {
    let outcome = match command {
        GameCommand::InPlay(order) => {
            app.lobby.live(&run).filter(|live| live.accepts_moves()).ok_or(Missing)?.order(order)
        }
        GameCommand::Resume { .. } if app.lobby.is_playing(&run) => Err(Refusal::OutOfTurn),
        GameCommand::Resume { pause } => {
            run_blocking(move || {
                app.lobby.resume(&run, &app.archive.folder(&run).ok_or(Missing)?, pause)
            })
            .await?;
            Ok(())
        }
    };
    Ok(Json(json!({ "taken": outcome.is_ok(), "refusal": outcome.err() })))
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
    let is_own = live.as_ref().is_some_and(|live| live.accepts_moves());
    let mut view = None;
    follow(
        live.as_ref().map(|live| live.changes()),
        if is_own { OWN_GAME_UPDATE_INTERVAL } else { MOVE_UPDATE_INTERVAL },
        move || {
            let view = match &mut view {
                Some(view) => view,
                None => {
                    let finished = app.archive.finished_game(&run, id);
                    view.insert(GameView::of(app.archive.folder(&run), live.clone(), finished, id)?)
                }
            };
            let (mut update, has_more) = view.next_update()?;
            update["starts_games"] = json!(app.lobby.starts_games);
            Ok((update, has_more))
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
async fn report(State(app): Shared, Path(run): Path<String>) -> PageResult {
    let page = run_blocking(move || {
        Report::of(&[app.archive.folder(&run).ok_or(Missing)?], &Default::default())?
            .page(Duration::MAX)
    })
    .await?;
    Ok(self_contained(page))
}

async fn leaderboard(State(app): Shared) -> PageResult {
    let page =
        move || Leaderboard::of(&app.archive.readable_folders(), &Default::default())?.page();
    Ok(self_contained(run_blocking(page).await?))
}

/// Serves a page that sets the rest of its Content Security Policy in a `<meta>` element.
fn self_contained(page: String) -> Response {
    ([(CONTENT_SECURITY_POLICY, "frame-ancestors 'none'")], Html(page)).into_response()
}

async fn picture(State(app): Shared, Path((run, file)): Path<(String, String)>) -> PageResult {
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
