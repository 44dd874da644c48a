//! Builds the updates that are sent to one viewer (a browser tab) of one game. An update has the
//! form of `GameView` in `app/types.d.ts`. It holds one frame for each new turn, with the position
//! and what the player did in it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use serde_json::{Value, json};

use super::Live;
use super::errors::Missing;
use super::finished_game::{FinishedGame, FinishedGameCache};
use super::live::Problem;
use super::run_view::COOLDOWN_FACTOR;
use super::server_state::ServerStates;
use crate::arbiter::{HelpCounts, Turn, saved_turns};
use crate::plan::{ModelHost, PlayerSpec, RunSpec, TournamentSpec};
use crate::record::{ReplayStep, read_journal, read_run_spec, restore_picture};
use crate::report::Frame;
use crate::schedule::Schedule;

/// A viewer that has fallen behind catches up in updates of about this much text, so that many
/// slow viewers do not each hold a copy of the whole game.
const MAX_UPDATE_BYTES: usize = 256 << 10;

pub struct GameView {
    /// The run folder. This is `None` if the game could not start and its folder was removed.
    folder: Option<PathBuf>,
    /// The current state of the run, if this process is playing it or has recently done so.
    live: Option<Arc<Live>>,
    finished: Arc<FinishedGameCache>,
    plan: TournamentSpec,
    id: u64,
    /// The number of frames that the viewer has already been sent.
    sent: usize,
    /// The number of take-backs that `sent` has been lowered for.
    take_backs: usize,
}

impl GameView {
    pub fn of(
        folder: Option<PathBuf>,
        live: Option<Arc<Live>>,
        finished: Arc<FinishedGameCache>,
        id: u64,
    ) -> anyhow::Result<Self> {
        let run_spec = match (&live, &folder) {
            (Some(live), _) => Some(live.run_spec.clone()),
            (None, folder) => folder.as_deref().map(read_run_spec).transpose()?,
        };
        match run_spec {
            Some(RunSpec::Tournament(plan)) if id < Schedule::of(&plan).total_games() => {
                Ok(Self { folder, live, finished, plan, id, sent: 0, take_backs: 0 })
            }
            _ => Err(Missing.into()),
        }
    }

    /// Returns the current state of the game with any new frames, and whether more updates will
    /// follow.
    pub fn next_update(&mut self) -> anyhow::Result<(Value, bool)> {
        let plan = &self.plan;
        let schedule = Schedule::of(&self.plan);
        let specs = schedule.specs_of(self.id);
        let mut view = json!({
            "game": plan.game.name(), "players": Vec::from_iter(specs.iter().copied().map(seated)),
            "start": Frame::last(&*schedule.first_position(self.id)?), "max_pieces": plan.max_pieces,
            "own_start": schedule.opening_of(self.id).start,
            "is_single": plan.is_one_game(), "from": 0, "frames": [],
        });
        let mut in_play = None;
        let mut is_running = false;
        let mut has_begun = true;
        if let Some(live) = &self.live {
            // `live.state()` takes a lock that the running game also needs, so it must be held only
            // briefly. Turns that the viewer already has are therefore copied without their logs,
            // which can be large.
            let state = live.state();
            let kept = &state.turns_after_take_backs;
            self.sent = kept[self.take_backs..].iter().copied().fold(self.sent, usize::min);
            self.take_backs = kept.len();
            in_play = state.games.get(&self.id).map(|game| {
                view["help"] = json!(game.help);
                view["hint"] = json!(game.hint);
                view["can_take_back"] = json!(live.can_take_back(game));
                let old = game.turns.iter().take(self.sent).map(|turn| turn.without_log());
                let unsent = game.turns.get(self.sent..).unwrap_or_default();
                let new = &unsent[..count_for_one_update(unsent, turn_bytes)];
                let is_behind = new.len() < unsent.len();
                view["is_behind"] = json!(is_behind);
                let asked =
                    game.asked.as_ref().filter(|_| !is_behind && !state.is_taking_back).cloned();
                (Vec::from_iter(old.chain(new.iter().cloned())), asked)
            });
            is_running = !state.has_ended;
            has_begun = state.has_begun;
            view["servers"] = json!(state.servers.of(&specs));
            let activity_of = |player: &&PlayerSpec| {
                let mut matching = state.activities.iter().filter(|it| it.player == player.name);
                // An activity without a game, such as a server's start, concerns every game.
                matching.find(|it| it.game.is_none_or(|game| game == self.id))
            };
            view["activities"] = json!(Vec::from_iter(specs.iter().map(activity_of)));
            (view["problem"], view["is_resigning"]) =
                (json!(state.problem), json!(state.is_resigning));
            (view["pause"], view["accepts_moves"]) =
                (json!(live.pauses), json!(live.accepts_moves()));
        }
        let mut frames = Vec::new();
        let keep = |step: &ReplayStep| {
            frames.push(Frame::of(plan.game, step));
            Ok(())
        };
        // There are three cases: the game is being played in this process, it has finished, or it
        // is unfinished and not running here. In the last case, its saved answers are replayed.
        let state = if let Some((turns, asked)) = in_play {
            let last = ReplayStep::each_of_turns(
                plan,
                &schedule,
                self.id,
                &turns,
                asked.as_ref().map(|it| &it.log),
                keep,
            )?;
            view["now"] =
                json!(frames.split_off(turns.len()).pop().unwrap_or_else(|| Frame::last(&*last)));
            view["question"] = json!(asked.map(|it| {
                json!({ "open_moves": it.open_moves, "elapsed_ms": it.since.elapsed().as_millis() as u64, "left_ms": it.go.time })
            }));
            (view["from"], view["frames"]) =
                (json!(self.sent), json!(frames[self.sent.min(frames.len())..]));
            self.sent = frames.len();
            "playing"
        } else if let Some(game) = self.find_in_record()? {
            let from = self.sent.min(game.frames.len());
            self.sent = from + count_for_one_update(&game.frames[from..], frame_bytes);
            view["from"] = json!(from);
            view["frames"] = json!(game.frames[from..self.sent]);
            if self.sent < game.frames.len() {
                view["is_behind"] = json!(true);
                "loading"
            } else {
                // The last move and the result are not held up by the search for the review.
                match &self.folder {
                    Some(folder) if from == self.sent || game.is_analysed() => {
                        view["analysis"] = game.analysis(folder, plan, self.id).clone();
                    }
                    _ => view["is_behind"] = json!(true),
                }
                view["result"] = game.result.clone();
                view["help"] = json!(game.help);
                view["awarded_cells"] = json!(game.awarded_cells);
                view["detail"] = game.detail.clone();
                "finished"
            }
        } else {
            self.sent = 0;
            let saved =
                self.folder.as_ref().map(|folder| read_journal(folder, self.id)).transpose()?;
            if let Some(saved) = saved.filter(|saved| !saved.is_empty())
                && let Some(folder) = &self.folder
            {
                view["help"] = json!(HelpCounts::of(&saved));
                let restore = |path: &str, png: &[u8]| restore_picture(folder, path, png);
                let turns = saved_turns(plan.game, &schedule.scheduled(self.id)?, saved, restore)?;
                let last = ReplayStep::each_of_turns(plan, &schedule, self.id, &turns, None, keep)?;
                frames.push(Frame::last(&*last));
                view["frames"] = json!(frames);
            }
            if is_running { "starting" } else { "stopped" }
        };
        view["state"] = json!(state);
        let folder = self.folder.as_ref().filter(|folder| folder.exists());
        view["is_saved"] = json!(folder.is_some());
        view["is_deleted"] = json!(folder.is_none() && has_begun);
        if let (Some(folder), "finished" | "stopped") = (folder, state) {
            let game = (!plan.is_one_game()).then_some(self.id);
            view["servers"] = json!(ServerStates::of_record(folder, game).of(&specs));
        }
        if let (Some(folder), "stopped", true) = (folder, state, view["problem"].is_null()) {
            view["problem"] =
                json!(Problem::of_record(folder, &RunSpec::Tournament(plan.clone()))?);
        }
        let has_more = matches!(state, "starting" | "playing") || view["is_behind"] == true;
        Ok((view, has_more))
    }

    fn find_in_record(&self) -> anyhow::Result<Option<Arc<FinishedGame>>> {
        let Some(folder) = &self.folder else { return Ok(None) };
        let started = Instant::now();
        let found = self.finished.load(folder, &self.plan, self.id)?;
        if found.is_none() && self.live.is_some() {
            // While a viewer waits for a game to begin, every move in the run's other games causes
            // another search of the results file. This pause limits the CPU time that those
            // searches take.
            std::thread::sleep(started.elapsed() * COOLDOWN_FACTOR);
        }
        Ok(found)
    }
}

/// Returns `Seated` of `app/types.d.ts`.
fn seated(player: &PlayerSpec) -> Value {
    let server = player.model.as_ref().map(|model| match model.host {
        ModelHost::Managed(_) => "managed",
        ModelHost::Remote { restart: Some(_), .. } => "restartable",
        ModelHost::Remote { .. } => "remote",
    });
    json!({
        "name": player.name, "label": player.label(), "kind": player.kind(), "view": player.view,
        "server": server,
    })
}

/// Returns how many of the items fit in one update. That is at least one, if there are any.
fn count_for_one_update<T>(items: &[T], bytes_of: fn(&T) -> usize) -> usize {
    let mut bytes = 0;
    let last = items.iter().position(|item| {
        bytes += bytes_of(item);
        bytes >= MAX_UPDATE_BYTES
    });
    last.map_or(items.len(), |last| last + 1)
}

fn turn_bytes(turn: &Turn) -> usize {
    turn.log.attempts.iter().flat_map(|attempt| attempt.info.values()).map(text_bytes).sum()
}

fn frame_bytes(frame: &Frame) -> usize {
    frame.attempts.iter().map(text_bytes).sum()
}

/// Returns the total length of the strings in a value.
fn text_bytes(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(text_bytes).sum(),
        Value::Object(fields) => fields.values().map(text_bytes).sum(),
        _ => 0,
    }
}
