//! Builds the updates that are sent to the browser tabs that show a tournament. An update has the
//! form of `RunView` in `app/types.d.ts`.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::Live;
use super::archive::outcome;
use super::errors::Missing;
use super::run_list::run_state;
use crate::diagnostic::Diagnostic;
use crate::plan::RunSpec;
use crate::record::{History, games_file_size, is_being_played, read_run_spec};
use crate::report::standings;
use crate::schedule::{RunSchedule, Schedule};
use crate::text::{Language, shell_quote};

const MAX_RECENT_GAMES: usize = 50;
const MAX_SHOWN_IN_PLAY: usize = 24;

/// After the results of a run have been read, the next read is delayed by this multiple of the time
/// that the read took. Without that delay, reading a large run would take a core away from the
/// games.
pub const COOLDOWN_FACTOR: u32 = 20;

/// Computes standings from the run folder alone, so that a run in another process can also be
/// followed.
pub struct Scoreboard {
    folder: PathBuf,
    last: Mutex<Option<CachedView>>,
}

struct CachedView {
    /// The size in bytes of `games.jsonl` when the view was built.
    length: u64,
    is_running: bool,
    next_refresh: Instant,
    view: Value,
}

impl Scoreboard {
    pub fn of(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), last: Mutex::default() }
    }

    /// Returns the current state of the run, and whether more updates will follow. `live` gives the
    /// games in progress, and is `None` unless this process plays the run.
    pub fn view(&self, live: Option<&Live>) -> anyhow::Result<(Value, bool)> {
        let has_ended = live.is_some_and(|live| live.state().has_ended);
        if live.is_none() && !self.folder.exists() {
            return Err(Missing.into());
        }
        let mut view =
            self.cached_view(live.map_or_else(|| is_being_played(&self.folder), |_| !has_ended))?;
        let mut in_play = Vec::new();
        if let Some(live @ Live { run_spec: RunSpec::Tournament(plan), .. }) = live {
            let positions = Vec::from_iter(
                live.state()
                    .games
                    .iter()
                    .take(MAX_SHOWN_IN_PLAY)
                    .map(|(&id, game)| (id, game.position.clone())),
            );
            view["activities"] =
                json!(Vec::from_iter(live.state().activities.iter().take(MAX_SHOWN_IN_PLAY)));
            let schedule = Schedule::of(plan);
            in_play.extend(positions.into_iter().map(|(id, position)| {
                json!({ "id": id, "players": Vec::from_iter(schedule.specs_of(id).iter().map(|it| it.label())), "position": position })
            }));
        }
        let has_more = !has_ended && view["games"] != view["planned_games"];
        (view["in_play"], view["is_playing"]) = (json!(in_play), json!(live.is_some() && has_more));
        view["is_last"] = json!(!has_more);
        Ok((view, has_more))
    }

    fn cached_view(&self, is_running: bool) -> anyhow::Result<Value> {
        let mut last = self.last.lock().unwrap();
        let length = games_file_size(&self.folder);
        let started = Instant::now();
        if let Some(last) = last
            .as_ref()
            .filter(|last| last.is_running == is_running)
            .filter(|last| last.length == length || (started < last.next_refresh && is_running))
        {
            return Ok(last.view.clone());
        }
        let mut run_spec = read_run_spec(&self.folder)?;
        History::read(std::slice::from_ref(&self.folder))?.annotate(&mut run_spec);
        let RunSpec::Tournament(plan) = &run_spec else {
            // A probe tests players on fixed positions, so it has no games to show.
            return Err(Diagnostic::new("a probe has no live view, only a report").into());
        };
        let mut recent = VecDeque::new();
        let summary = standings(&self.folder, plan, |game| {
            recent.truncate(MAX_RECENT_GAMES - 1);
            recent.push_front(game.clone());
        })?;
        let (table, sprt) = (summary.standings_table(), summary.sprt_for_page());
        // A shard is one machine's part of a tournament, and counts only its own games as planned.
        let mut view = json!({
            "games": summary.games,
            "planned_games": if plan.shard.is_some() { RunSchedule::of(&run_spec).total() } else { summary.planned_games },
            "sprt": sprt,
            "game": plan.game.name(),
            "standings": table,
            "japanese": Language::Japanese.scope(|| json!({ "standings": table, "sprt": sprt })),
            "recent": Vec::from_iter(recent.iter().map(outcome)),
        });
        let is_complete = view["games"] == view["planned_games"];
        let (state, problem) = run_state(&self.folder, &run_spec, is_complete, is_running)?;
        (view["state"], view["problem"]) = (json!(state), json!(problem));
        let folder = self.folder.strip_prefix(std::env::current_dir()?).unwrap_or(&self.folder);
        view["resume_command"] = json!(format!("aireversi-tour resume {}", shell_quote(folder)));
        let next_refresh =
            Instant::now() + (started.elapsed() * COOLDOWN_FACTOR).max(Duration::from_millis(200));
        Ok(last.insert(CachedView { length, is_running, next_refresh, view }).view.clone())
    }
}
