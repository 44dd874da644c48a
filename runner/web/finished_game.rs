//! A finished game, which is read from the run folder once and shared by all browser tabs that show
//! it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use aireversi_games::Game;
use serde_json::{Value, json};

use super::archive::outcome;
use crate::arbiter::{GameRecord, GameResult, HelpCounts, MoveSource};
use crate::assess::Grades;
use crate::plan::TournamentSpec;
use crate::record::{ReplayStep, read_games};
use crate::report::review::{GameReview, PlayedTurn};
use crate::report::{Frame, escape_for_display};
use crate::schedule::Schedule;

pub struct FinishedGame {
    /// One frame for each turn, followed by one for the final position.
    pub frames: Vec<Frame>,
    turns: Vec<PlayedTurn>,
    /// The grades and the review take a search, so they are made only after the result is shown.
    analysis: OnceLock<Value>,
    pub result: Value,
    pub help: HelpCounts,
    /// The number of empty cells that the score includes.
    pub awarded_cells: u32,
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
        let mut turns = Vec::new();
        let (result, last) = line_offset.read(|game: GameRecord| {
            let last = ReplayStep::each_of_game(plan, &Schedule::of(plan), &game, |step| {
                frames.push(Frame::of(plan.game, step));
                turns.push(PlayedTurn::of(step));
                Ok(())
            })?;
            Ok((game.result, last))
        })?;
        frames.push(Frame::last(&*last));
        Ok(Some(Self {
            frames,
            turns,
            analysis: OnceLock::new(),
            result: outcome(&result),
            help: result.help,
            awarded_cells: result.awarded_cells(plan.game, &*last),
            detail: escape_for_display(json!(result.detail)),
        }))
    }

    pub fn is_analysed(&self) -> bool {
        self.analysis.get().is_some()
    }

    pub fn analysis(&self, folder: &Path, plan: &TournamentSpec, id: u64) -> &Value {
        self.analysis.get_or_init(|| {
            let specs = Schedule::of(plan).specs_of(id);
            let seats = Vec::from_iter(specs.iter().map(|it| (&*it.name, it.is_human())));
            analysis(plan.game, &self.turns, &seats, Grades::load(&[folder], plan.game))
        })
    }
}

/// Grades and reviews a game. Returns `Analysis` of `app/types.d.ts`. `seats` has each player's
/// name, and whether it is a person.
pub fn analysis(
    game: &dyn Game,
    turns: &[PlayedTurn],
    seats: &[(&str, bool)],
    mut grades: Grades,
) -> Value {
    let with_choice = turns.iter().filter(|turn| turn.by != Some(MoveSource::Pass));
    let positions = Vec::from_iter(with_choice.map(|turn| &turn.position));
    positions.iter().for_each(|position| grades.require(position));
    grades.add(positions.iter().copied().cloned());
    let review = GameReview::of(game, turns.to_vec(), seats, &mut grades);
    let graded = positions.into_iter().filter_map(|it| Some((it, grades.get(it)?)));
    json!({ "grades": BTreeMap::from_iter(graded), "review": review })
}
