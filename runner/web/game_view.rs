//! Builds the updates that are sent to one viewer of one game.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use serde_json::{Value, json};

use super::Live;
use super::archive::outcome;
use super::run_view::COOLDOWN_FACTOR;
use crate::arbiter::{GameRecord, GameResult, Turn, saved_turns};
use crate::assess::Grades;
use crate::diagnostic::Diagnostic;
use crate::plan::{PlayerSpec, RunSpec, TournamentSpec};
use crate::record::{
    LineOffset, ReplayStep, read_games, read_journal, read_run_spec, restore_picture,
};
use crate::report::{Frame, as_shown};
use crate::schedule::Schedule;

/// A viewer that has fallen behind catches up in updates of about this much text, so that many
/// slow viewers do not each hold a copy of the whole game.
const MAX_UPDATE_BYTES: usize = 1 << 20;

pub struct GameView {
    /// `None` if the game was refused at its start and its folder was removed.
    folder: Option<PathBuf>,
    live: Option<Arc<Live>>,
    plan: TournamentSpec,
    id: u64,
    /// The number of frames that the viewer has already been sent.
    sent: usize,
}

impl GameView {
    pub fn of(folder: Option<PathBuf>, live: Option<Arc<Live>>, id: u64) -> anyhow::Result<Self> {
        let run_spec = match (&live, &folder) {
            (Some(live), _) => Some(live.run_spec.clone()),
            (None, folder) => folder.as_deref().map(read_run_spec).transpose()?,
        };
        match run_spec {
            Some(RunSpec::Tournament(plan)) if id < Schedule::of(&plan).total_games() => {
                Ok(Self { folder, live, plan, id, sent: 0 })
            }
            _ => Err(Diagnostic::new("there is no such game").into()),
        }
    }

    /// Returns the current state of the game with any new frames, and whether more updates will
    /// follow.
    pub fn next_update(&mut self) -> anyhow::Result<(Value, bool)> {
        let plan = &self.plan;
        let schedule = Schedule::of(&self.plan);
        let specs = schedule.specs_of(self.id);
        let seated = |it: &&PlayerSpec| json!({ "name": it.name, "label": it.label(), "kind": it.kind(), "view": it.view });
        let mut view = json!({
            "game": plan.game.name(), "players": Vec::from_iter(specs.iter().map(seated)),
            "start": Frame::last(&*schedule.first_position(self.id)?), "max_pieces": plan.max_pieces,
            "is_single": plan.is_one_game(), "from": 0, "frames": [],
        });
        let mut in_play = None;
        let mut is_running = false;
        if let Some(live) = &self.live {
            // The running game also needs this lock, so only the new turns are copied in full while
            // it is held.
            let state = live.state();
            in_play = state.games.get(&self.id).map(|game| {
                let old = game.turns.iter().take(self.sent).map(|turn| turn.without_thinking());
                let unsent = game.turns.get(self.sent..).unwrap_or_default();
                let new = &unsent[..turns_in_one_update(unsent)];
                let is_behind = new.len() < unsent.len();
                view["is_behind"] = json!(is_behind);
                let asked = game.asked.as_ref().filter(|_| !is_behind).cloned();
                (Vec::from_iter(old.chain(new.iter().cloned())), asked)
            });
            is_running = !state.has_ended;
            view["servers"] =
                json!(Vec::from_iter(specs.iter().map(|it| state.servers.get(&it.name))));
            let activity_of = |player: &&PlayerSpec| {
                let mut own = state.activities.iter().filter(|it| it.player == player.name);
                own.find(|it| it.game.is_none_or(|game| game == self.id))
            };
            view["activities"] = json!(Vec::from_iter(specs.iter().map(activity_of)));
            (view["problem"], view["is_resigning"]) =
                (json!(state.problem), json!(state.is_resigning));
            (view["pause"], view["is_hosted"]) = (json!(live.pauses), json!(live.is_hosted()));
        }
        let mut frames = Vec::new();
        let keep = |step: &ReplayStep| {
            frames.push(Frame::of(plan.game, step));
            Ok(())
        };
        let state = if let Some((turns, asked)) = in_play {
            let last = ReplayStep::each_of_turns(
                plan,
                &schedule,
                self.id,
                &turns,
                asked.as_ref().map(|it| &it.thinking),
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
        } else if let Some((folder, line_offset)) = self.find_in_record()? {
            let (result, last) = line_offset.read(|game: GameRecord| {
                let last = ReplayStep::each_of_game(plan, &schedule, &game, keep)?;
                Ok((game.result, last))
            })?;
            let mut grades = Grades::load(&folder, plan.game);
            grades.add(frames.iter().map(|frame| frame.position.clone()));
            view["grades"] = json!(BTreeMap::from_iter(
                frames.iter().filter_map(|it| Some((&it.position, grades.get(&it.position)?)))
            ));
            frames.push(Frame::last(&*last));
            (view["frames"], view["result"], view["detail"]) =
                (json!(frames), outcome(&result), as_shown(json!(result.detail)));
            "finished"
        } else {
            self.sent = 0;
            let saved =
                self.folder.as_ref().map(|folder| read_journal(folder, self.id)).transpose()?;
            if let Some(saved) = saved.filter(|saved| !saved.is_empty())
                && let Some(folder) = &self.folder
            {
                let restore = |path: &str, png: &[u8]| restore_picture(folder, path, png);
                let turns = saved_turns(plan.game, &schedule.scheduled(self.id)?, saved, restore)?;
                let last = ReplayStep::each_of_turns(plan, &schedule, self.id, &turns, None, keep)?;
                frames.push(Frame::last(&*last));
                view["frames"] = json!(frames);
            }
            if is_running { "starting" } else { "stopped" }
        };
        view["state"] = json!(state);
        view["is_saved"] = json!(self.folder.as_ref().is_some_and(|folder| folder.exists()));
        Ok((view, matches!(state, "starting" | "playing")))
    }

    fn find_in_record(&self) -> anyhow::Result<Option<(PathBuf, LineOffset)>> {
        let (Some(folder), mut found) = (&self.folder, None) else { return Ok(None) };
        let started = Instant::now();
        read_games(folder, &self.plan, |game: GameResult, line_offset| {
            if game.id == self.id {
                found.get_or_insert((folder.clone(), line_offset));
            }
            Ok(())
        })?;
        if found.is_none() && self.live.is_some() {
            // While a viewer waits for a game to begin, every move of the run triggers this search,
            // so it is throttled.
            std::thread::sleep(started.elapsed() * COOLDOWN_FACTOR);
        }
        Ok(found)
    }
}

/// Returns how many of the turns fit in one update. That is at least one, if there are any.
fn turns_in_one_update(turns: &[Turn]) -> usize {
    let mut bytes = 0;
    let last = turns.iter().position(|turn| {
        let values = turn.thinking.attempts.iter().flat_map(|attempt| attempt.info.values());
        bytes += values.filter_map(Value::as_str).map(str::len).sum::<usize>();
        bytes >= MAX_UPDATE_BYTES
    });
    last.map_or(turns.len(), |last| last + 1)
}
