//! The page's files, and the requests that it makes.

use std::convert::Infallible;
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
use crate::report::{Report, VIEWER_SCRIPT, VIEWER_STYLE};
use crate::text::printable;

const MAX_BODY_BYTES: usize = 4096;

/// Changes that come faster than this are sent as one.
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

/// This starts the page, and so comes after the scripts of the games.
const MAIN_SCRIPT: &str = include_str!("app/app.js");

type Shared = State<Arc<AppState>>;
type Answer<T = Response> = Result<T, Problem>;

struct Problem(anyhow::Error);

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
        .route("/runs/{run}/report", get(report))
        .route("/runs/{run}/images/{file}", get(picture))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn_with_state(app.clone(), guard::guard))
        .with_state(app)
}

impl<E: Into<anyhow::Error>> From<E> for Problem {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl Problem {
    fn json(&self) -> Value {
        json!({ "error": printable(&format!("{:#}", self.0)) })
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = match &self.0 {
            error if error.is::<Missing>() => StatusCode::NOT_FOUND,
            error if error.is::<Diagnostics>() => StatusCode::UNPROCESSABLE_ENTITY,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        (status, Json(self.json())).into_response()
    }
}

/// Files and searches must not stop the thread that all viewers share.
async fn apart<T: Send + 'static>(
    work: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
) -> Answer<T> {
    Ok(tokio::task::spawn_blocking(work).await??)
}

async fn home(State(app): Shared) -> Answer<Json<Value>> {
    apart(move || {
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

async fn start(State(app): Shared, Json(new_game): Json<NewGameRequest>) -> Answer<Json<Value>> {
    apart(move || Ok(Json(json!({ "run": app.lobby.start(&new_game)? })))).await
}

#[derive(Deserialize)]
struct Rematch {
    swaps: bool,
    pause: bool,
}

async fn rematch(
    State(app): Shared,
    Path(run): Path<String>,
    Json(Rematch { swaps, pause }): Json<Rematch>,
) -> Answer<Json<Value>> {
    apart(move || {
        // A game that was refused has no folder.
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
    TakeUp {
        pause: bool,
    },
}

/// An order that comes too late is no error: its page will soon show why.
async fn order(
    State(app): Shared,
    Path(run): Path<String>,
    Json(order): Json<GameCommand>,
) -> Answer<Json<Value>> {
    let hosted = app.lobby.live(&run).filter(|live| live.is_hosted()).ok_or(Missing);
    let taken = match order {
        GameCommand::Play { turn, chosen } => hosted?.play(turn, &chosen),
        GameCommand::Resign => hosted?.resign(),
        GameCommand::Stop => hosted?.kill(),
        GameCommand::TakeUp { .. } if app.lobby.is_playing(&run) => false,
        GameCommand::TakeUp { pause } => {
            apart(move || app.lobby.take_up(&app.archive.folder(&run).ok_or(Missing)?, pause))
                .await
                .map(|_| true)?
        }
    };
    Ok(Json(json!({ "taken": taken })))
}

async fn follow_run(State(app): Shared, Path(run): Path<String>) -> Response {
    let board = app.archive.folder(&run).map(|folder| app.archive.scoreboard(&folder));
    let live = app.lobby.live(&run);
    // Standings are counted at their own pace, so it is only a sign that someone is watching.
    let presence = live.as_ref().map(|live| live.changes());
    follow(None, STANDINGS_UPDATE_INTERVAL, move || {
        let _ = &presence;
        board.as_ref().ok_or(Missing)?.view(live.as_deref())
    })
}

async fn follow_game(State(app): Shared, Path((run, id)): Path<(String, u64)>) -> Response {
    let live = app.lobby.live(&run);
    let mut view = None;
    follow(
        live.as_ref().map(|live| live.changes()),
        MOVE_UPDATE_INTERVAL,
        move || match &mut view {
            Some(view) => GameView::look(view),
            None => view.insert(GameView::of(app.archive.folder(&run), live.clone(), id)?).look(),
        },
    )
}

/// Sends each view that differs from the last, until one says that no more will come. The next is
/// made only when the viewer has taken the last.
fn follow(
    changes: Option<watch::Receiver<()>>,
    rest: Duration,
    look: impl FnMut() -> anyhow::Result<(Value, bool)> + Send + 'static,
) -> Response {
    let views = stream::unfold(Some((look, changes, String::new())), move |state| async move {
        let (mut look, mut changes, last) = state?;
        loop {
            if !last.is_empty() {
                tokio::time::sleep(rest).await;
                if let Some(changes) = &mut changes {
                    changes.changed().await.ok()?;
                }
            }
            let seen;
            (seen, look) = tokio::task::spawn_blocking(move || (look(), look)).await.ok()?;
            let (view, goes_on) = seen.unwrap_or_else(|error| (Problem(error).json(), false));
            let text = view.to_string();
            if text != last || !goes_on {
                let event = Event::default().retry(Duration::from_millis(500)).data(&text);
                return Some((
                    Ok::<_, Infallible>(event),
                    goes_on.then_some((look, changes, text)),
                ));
            }
        }
    });
    Sse::new(views).keep_alive(KeepAlive::default()).into_response()
}

/// Made anew from the record, since a file in a folder from elsewhere could hold any script.
async fn report(State(app): Shared, Path(run): Path<String>) -> Answer {
    let page = apart(move || {
        Report::of(&[app.archive.folder(&run).ok_or(Missing)?], &Default::default())?
            .page(Duration::MAX)
    })
    .await?;
    // The page has a policy of its own for the rest.
    Ok(([(CONTENT_SECURITY_POLICY, "frame-ancestors 'none'")], Html(page)).into_response())
}

async fn picture(State(app): Shared, Path((run, file)): Path<(String, String)>) -> Answer {
    let png = apart(move || {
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
