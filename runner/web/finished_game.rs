//! A finished game, which is read from the run folder once and shared by all browser tabs that show
//! it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::archive::outcome;
use crate::arbiter::{GameRecord, GameResult};
use crate::assess::Grades;
use crate::plan::TournamentSpec;
use crate::record::{ReplayStep, read_games};
use crate::report::{Frame, escape_for_display};
use crate::schedule::Schedule;

pub struct FinishedGame {
    /// One frame for each turn, followed by one for the final position.
    pub frames: Vec<Frame>,
    /// A score for each legal move of each position, by which the page judges the moves played.
    pub grades: Value,
    pub result: Value,
    /// The explanation of a forfeit, or null.
    pub detail: Value,
}

/// Holds a game once any of its viewers has found it in the record (the run's saved results).
#[derive(Default)]
pub struct FinishedGameCache(Mutex<Option<Arc<FinishedGame>>>);

impl FinishedGameCache {
    /// Returns the game, or `None` if it is not in the record yet.
    pub fn load(
        &self,
        folder: &Path,
        plan: &TournamentSpec,
        id: u64,
    ) -> anyhow::Result<Option<Arc<FinishedGame>>> {
        let mut cached = self.0.lock().unwrap();
        if cached.is_none() {
            *cached = FinishedGame::read(folder, plan, id)?.map(Arc::new);
        }
        Ok(cached.clone())
    }
}

impl FinishedGame {
    fn read(folder: &Path, plan: &TournamentSpec, id: u64) -> anyhow::Result<Option<Self>> {
        let mut found = None;
        read_games(folder, plan, |game: GameResult, line_offset| {
            if game.id == id {
                found.get_or_insert(line_offset);
            }
            Ok(())
        })?;
        let Some(line_offset) = found else { return Ok(None) };
        let mut frames = Vec::new();
        let (result, last) = line_offset.read(|game: GameRecord| {
            let last = ReplayStep::each_of_game(plan, &Schedule::of(plan), &game, |step| {
                frames.push(Frame::of(plan.game, step));
                Ok(())
            })?;
            Ok((game.result, last))
        })?;
        let mut grades = Grades::load(&[folder], plan.game);
        frames.iter().filter_map(Frame::position_to_grade).for_each(|it| grades.require(it));
        grades.add(frames.iter().map(|frame| frame.position.clone()));
        let grades = json!(BTreeMap::from_iter(
            frames.iter().filter_map(|it| Some((&it.position, grades.get(&it.position)?)))
        ));
        frames.push(Frame::last(&*last));
        let detail = escape_for_display(json!(result.detail));
        Ok(Some(Self { frames, grades, result: outcome(&result), detail }))
    }
}
