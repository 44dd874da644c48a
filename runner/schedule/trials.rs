//! Numbers the trials of a probe, and puts them in order. A probe is a run that asks players about
//! fixed positions, and a trial is one player doing one task in one position.
//!
//! An id is `(position * players + player) * 4 + task`, so adding positions does not change the
//! earlier ids. If players were added later, `Numbering` replaces `position * players + player`. The
//! tasks after the fourth are numbered in the same way, but from `IDS_PER_GROUP` on.

use aireversi_games::{Game, Rng, View};
use aireversi_vision::{CHOOSE_OPTION, LEGAL_OPTION};
use serde_json::{Value, json};

use super::numbering::{Cell, Numbering, TableSize};
use super::{ScheduledGame, SeatSpec};
use crate::plan::{MAX_PLAYERS, MAX_POSITIONS, PlayerSpec, ProbeSpec, Task};

const TASKS: usize = Task::ALL.len();
const TASKS_PER_GROUP: u64 = 4;
const IDS_PER_GROUP: u64 = (MAX_POSITIONS * MAX_PLAYERS) as u64 * TASKS_PER_GROUP;

/// The number of positions in the first block. Every player is asked about one block of positions
/// before the next block begins, so that a probe that is stopped early has results for every
/// player. Later blocks are larger, because each change of player costs a server start.
const FIRST_BLOCK_POSITIONS: usize = 10;
const MAX_BLOCK_POSITIONS: usize = 50;

pub struct Trials<'a> {
    probe: &'a ProbeSpec,
    /// The entries are indexed by player and then by task. An entry is `None` if the task does not
    /// apply to the player.
    trial_players: Vec<[Option<TrialPlayer>; TASKS]>,
    numbering: Numbering,
}

struct TrialPlayer {
    /// The player's spec, adjusted for this task.
    spec: PlayerSpec,
    /// The index of the first player that has the same relevant settings for this task, which may
    /// be this player itself. Only that player is asked, and its answers also count for this
    /// player. Answers to the `play` task are never shared.
    recorded_under: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub struct TrialKey {
    pub player: usize,
    pub task: Task,
    pub position: usize,
}

impl<'a> Trials<'a> {
    pub fn of(probe: &'a ProbeSpec) -> Self {
        let mut asked: [Vec<Option<Value>>; TASKS] = Default::default();
        let mut trial_players = Vec::new();
        for (index, player) in probe.players.iter().enumerate() {
            trial_players.push(Task::ALL.map(|task| {
                let is_asked = probe.tasks.contains(&task);
                let spec = is_asked.then(|| trial_player(probe.game, player, task)).flatten();
                let asked = &mut asked[task as usize];
                let settings = spec.as_ref().map(|it| relevant_settings(it, task));
                let earlier =
                    asked.iter().position(|other| *other == settings && task != Task::Play);
                asked.push(settings);
                Some(TrialPlayer { spec: spec?, recorded_under: earlier.unwrap_or(index) })
            }));
        }
        let earlier = probe.earlier_sizes.iter();
        let earlier = earlier.map(|it| TableSize { rows: it.rounds, columns: it.players as u64 });
        Self { probe, trial_players, numbering: Numbering::new(earlier, probe.players.len()) }
    }

    /// Returns the player under whose name the answers to this task are recorded.
    pub fn recorded_under(&self, player: usize, task: Task) -> Option<usize> {
        Some(self.trial_players.get(player)?[task as usize].as_ref()?.recorded_under)
    }

    pub fn total(&self) -> u64 {
        let series = (0..self.trial_players.len())
            .flat_map(|player| Task::ALL.map(|task| self.has_trials(player, task)));
        (series.filter(|&has_trials| has_trials).count() * self.probe.positions.len()) as u64
    }

    /// Returns the ids block by block, and player by player within a block. Questions about the
    /// same picture are adjacent, because a server caches the encoding of the last picture.
    pub fn order(&self) -> Vec<u64> {
        let mut ids = Vec::new();
        let positions = self.probe.positions.len();
        // This returns the end of the block that starts at `first`. Each block is twice as long as
        // the one before, up to the maximum.
        let end_of = |first: usize| {
            positions.min(first + MAX_BLOCK_POSITIONS.min(first + FIRST_BLOCK_POSITIONS))
        };
        let batches = std::iter::successors(Some(0), |&first| Some(end_of(first)))
            .take_while(|&first| first < positions)
            .flat_map(|first| (0..self.trial_players.len()).map(move |player| (first, player)));
        for (first, player) in batches {
            // The first two tasks show the same picture.
            let (with_picture, others) = Task::ALL.split_at(2);
            for tasks in [with_picture].into_iter().chain(others.chunks(1)) {
                for position in first..end_of(first) {
                    let own_tasks = tasks.iter().filter(|&&task| self.has_trials(player, task));
                    ids.extend(own_tasks.map(|&task| self.id(TrialKey { player, task, position })));
                }
            }
        }
        ids
    }

    fn id(&self, TrialKey { player, task, position }: TrialKey) -> u64 {
        let place = self.numbering.number(Cell { row: position as u64, column: player as u64 });
        let task = task as u64;
        task / TASKS_PER_GROUP * IDS_PER_GROUP + place * TASKS_PER_GROUP + task % TASKS_PER_GROUP
    }

    /// Returns the trial with this id, or `None` if the probe has no such trial.
    pub fn trial_key(&self, id: u64) -> Option<TrialKey> {
        let task = id / IDS_PER_GROUP * TASKS_PER_GROUP + id % TASKS_PER_GROUP;
        let task = *Task::ALL.get(task as usize)?;
        let cell = self.numbering.cell(id % IDS_PER_GROUP / TASKS_PER_GROUP);
        let position = cell.row as usize;
        let player = cell.column as usize;
        let exists = position < self.probe.positions.len() && self.has_trials(player, task);
        exists.then_some(TrialKey { player, task, position })
    }

    pub(super) fn scheduled(&self, id: u64) -> anyhow::Result<ScheduledGame<'_>> {
        let trial_key @ TrialKey { player, task, position } =
            self.trial_key(id).expect("the id comes from `order`");
        let TrialPlayer { spec, .. } = self.trial_players[player][task as usize]
            .as_ref()
            .expect("the task applies to the player");
        let rng = Rng::new(self.probe.seed, &format!("trial {id} of {}", spec.name));
        let opening = &self.probe.positions[position];
        Ok(ScheduledGame {
            id,
            seats: vec![SeatSpec {
                player: player * TASKS + task as usize,
                spec,
                seeds: rng.into(),
            }],
            start: opening.start.as_deref(),
            opening: self.probe.game.parse_transcript(&opening.transcript)?,
            game_seed: ProbeSpec::game_seed(self.probe.seed, position),
            max_turns: None,
            trial_key: Some(trial_key),
        })
    }

    fn has_trials(&self, player: usize, task: Task) -> bool {
        self.recorded_under(player, task) == Some(player)
    }
}

/// Returns the player's spec as it is used for this task, or `None` if the task does not apply to
/// it.
fn trial_player(game: &dyn Game, player: &PlayerSpec, task: Task) -> Option<PlayerSpec> {
    // Only the vision player (the bundled program that asks a model) gets the board as text,
    // because any other program that is sent the board is also sent the legal moves.
    let with_text =
        || player.is_vision_player().then(|| PlayerSpec { view: None, ..player.clone() });
    let with_option = |key: &str, text: String| {
        let mut spec = with_text()?;
        spec.options.insert(key.to_owned(), json!(text).to_string().into());
        Some(spec)
    };
    match (task, player.view) {
        // A player has a `view` if it is shown pictures. A picture of numbered choices (Tetris's
        // possible placements) shows no single board to read, and a text board shows no numbers to
        // choose from.
        (Task::Read | Task::Text, _) if player.has_choices() => None,
        (Task::Play, _) | (Task::Read | Task::Blank, Some(_)) => Some(player.clone()),
        (Task::Text, Some(_)) => with_text(),
        (Task::Legal, _) => with_option(LEGAL_OPTION, player.diagnosis_questions(game)?.legal),
        (Task::Choose, _) => with_option(CHOOSE_OPTION, player.diagnosis_questions(game)?.choose),
        (_, None) => None,
    }
}

/// Returns the settings that can affect an answer to this task.
fn relevant_settings(spec: &PlayerSpec, task: Task) -> Value {
    let drawing_keys = View::default().switches().map(|(key, _)| key);
    let is_irrelevant = |key: &str| match task {
        Task::Play => false,
        Task::Read => ["attempts", "strict", "name_rejections"].contains(&key),
        // The setting `choices` draws numbered moves to choose from. It matters even for a blank
        // picture, because the player must then answer with a number.
        Task::Blank => {
            ["coordinates", "style", "reading"].contains(&key)
                || (drawing_keys.contains(&key) && key != "choices")
        }
        Task::Text | Task::Choose => key == "reading",
        Task::Legal => ["attempts", "strict", "name_rejections", "reading"].contains(&key),
    };
    let mut settings = spec.request_settings();
    settings.retain(|key, _| !is_irrelevant(key));
    // Only parts of the prompt, and only the temperature of the first attempt, affect a `read`
    // request.
    if task == Task::Read && spec.is_vision_player() {
        let text = |key| settings.get(key).and_then(Value::as_str).unwrap_or("");
        let prompt: Value = serde_json::from_str(text("prompt")).unwrap_or_default();
        let first_temperature = json!(text("temperatures").split(' ').next());
        settings.insert("prompt".to_owned(), json!((&prompt["reading"], &prompt["answer"])));
        settings.insert("temperatures".to_owned(), first_temperature);
    }
    json!((settings, &spec.cwd))
}
