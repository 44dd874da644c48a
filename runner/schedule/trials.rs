//! Which trial of a probe each id stands for: one player at one task in one position.
//!
//! Ids count through the positions in order, so that more positions leave the earlier ids as they are.

use aireversi_games::{Rng, View};
use serde_json::{Value, json};

use super::{Fixture, Seating};
use crate::plan::{Builtin, Entrant, Probe, Program, Task};

const TASKS: usize = Task::ALL.len();

/// Players take turns at blocks of positions, so that a probe that is stopped has all of them to
/// compare. The blocks grow, since each turn costs a start of the server.
const FIRST_BLOCK: usize = 10;
const LONGEST_BLOCK: usize = 50;

pub struct Trials<'a> {
    probe: &'a Probe,
    /// By player and task; `None` where the task is not for that player.
    sitters: Vec<[Option<Sitter>; TASKS]>,
}

struct Sitter {
    /// The player as it is asked at this task.
    entrant: Entrant,
    /// The first player that would be asked the same. Its answers serve for all.
    stand_in: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Errand {
    pub player: usize,
    pub task: Task,
    pub position: usize,
}

impl<'a> Trials<'a> {
    pub fn of(probe: &'a Probe) -> Self {
        let mut asked: [Vec<Option<Value>>; TASKS] = Default::default();
        let mut sitters = Vec::new();
        for (index, player) in probe.players.iter().enumerate() {
            sitters.push(Task::ALL.map(|task| {
                let entrant = sitter(player, task).filter(|_| probe.tasks.contains(&task));
                let (asked, own) =
                    (&mut asked[task as usize], entrant.as_ref().map(|it| bearing(it, task)));
                let earlier = asked.iter().position(|other| *other == own && task != Task::Play);
                asked.push(own);
                Some(Sitter { entrant: entrant?, stand_in: earlier.unwrap_or(index) })
            }));
        }
        Self { probe, sitters }
    }

    /// The player under whose name the answers to this task are recorded.
    pub fn stand_in(&self, player: usize, task: Task) -> Option<usize> {
        Some(self.sitters.get(player)?[task as usize].as_ref()?.stand_in)
    }

    pub fn total(&self) -> u64 {
        let series = (0..self.sitters.len())
            .flat_map(|player| Task::ALL.map(|task| self.sits(player, task)));
        (series.filter(|&sits| sits).count() * self.probe.positions.len()) as u64
    }

    /// Block by block, and in each player by player. Questions about one picture follow each other,
    /// since a server keeps the last picture encoded.
    pub fn order(&self) -> Vec<u64> {
        let (mut ids, positions) = (Vec::new(), self.probe.positions.len());
        let end_of = |first: usize| positions.min(first + LONGEST_BLOCK.min(first + FIRST_BLOCK));
        let stints = std::iter::successors(Some(0), |&first| Some(end_of(first)))
            .take_while(|&first| first < positions)
            .flat_map(|first| (0..self.sitters.len()).map(move |player| (first, player)));
        for (first, player) in stints {
            for tasks in [&[Task::Play, Task::Read][..], &[Task::Blank], &[Task::Text]] {
                for position in first..end_of(first) {
                    let sat = tasks.iter().filter(|&&task| self.sits(player, task));
                    ids.extend(sat.map(|&task| {
                        ((position * self.sitters.len() + player) * TASKS + task as usize) as u64
                    }));
                }
            }
        }
        ids
    }

    /// `None` if the probe has no such trial.
    pub fn errand(&self, id: u64) -> Option<Errand> {
        let (place, task) = (id as usize / TASKS, Task::ALL[id as usize % TASKS]);
        let (position, player) = (place / self.sitters.len(), place % self.sitters.len());
        let exists = position < self.probe.positions.len() && self.sits(player, task);
        exists.then_some(Errand { player, task, position })
    }

    pub(super) fn fixture(&self, id: u64) -> anyhow::Result<Fixture<'_>> {
        let errand @ Errand { player, task, position } =
            self.errand(id).expect("it is in the order");
        let Sitter { entrant, .. } = self.sitters[player][task as usize].as_ref().expect("it sits");
        let rng = Rng::new(self.probe.seed, &format!("trial {id} of {}", entrant.name));
        Ok(Fixture {
            id,
            seats: vec![Seating {
                player: player * TASKS + task as usize,
                entrant,
                seeds: rng.into(),
            }],
            start: None,
            opening: self.probe.game.parse_transcript(&self.probe.positions[position])?,
            game_seed: Probe::game_seed(self.probe.seed, position),
            cap: None,
            errand: Some(errand),
        })
    }

    fn sits(&self, player: usize, task: Task) -> bool {
        self.stand_in(player, task) == Some(player)
    }
}

fn sitter(player: &Entrant, task: Task) -> Option<Entrant> {
    // Any other program that sees the board is told the legal moves.
    let can_do_without = player.program == Program::Builtin(Builtin::Vision);
    match (task, player.view) {
        // A sheet of choices has no one board, and text has no numbers.
        (Task::Read | Task::Text, _) if player.has_choices() => None,
        (Task::Play, _) | (Task::Read | Task::Blank, Some(_)) => Some(player.clone()),
        (Task::Text, Some(_)) if can_do_without => Some(Entrant { view: None, ..player.clone() }),
        _ => None,
    }
}

/// The settings that can change an answer to this task.
fn bearing(entrant: &Entrant, task: Task) -> Value {
    let drawn = View::default().switches().map(|(key, _)| key);
    let is_idle = |key: &str| match task {
        Task::Play => false,
        Task::Read => ["attempts", "strict", "name_rejections"].contains(&key),
        // With `choices`, the answer is a number even where none is drawn.
        Task::Blank => {
            ["coordinates", "reading"].contains(&key) || (drawn.contains(&key) && key != "choices")
        }
        Task::Text => key == "reading",
    };
    let mut settings = entrant.settings();
    settings.retain(|key, _| !is_idle(key));
    if task == Task::Read && entrant.program == Program::Builtin(Builtin::Vision) {
        let text = |key| settings.get(key).and_then(Value::as_str).unwrap_or("");
        let prompt: Value = serde_json::from_str(text("prompt")).unwrap_or_default();
        let first_temperature = json!(text("temperatures").split(' ').next());
        settings.insert("prompt".to_owned(), json!((&prompt["reading"], &prompt["answer"])));
        settings.insert("temperatures".to_owned(), first_temperature);
    }
    json!((settings, &entrant.cwd))
}
