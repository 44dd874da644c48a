//! The results of a probe, in the structure that `--json` prints.
//!
//! A probe asks each player about the same fixed positions. A task is one kind of question: to play
//! a move, to write down the board, or to play from a blank picture or from text. A trial is one
//! task given to one player in one position.

mod comparisons;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::Serialize;

use super::Replays;
use super::assessment::{Assessment, ControlResults};
use super::same_moves::{MIN_SAME_POSITIONS, SameMoves};
use crate::assess::{
    BoardReading, Comparison, ControlSet, Grades, Playing, Reading, Scores, Turn, compare,
    max_p_value_for_sight,
};
use crate::plan::{PlayerSpec, ProbeSpec, Task};
use crate::record::{Incident, IncidentKind, ReplayStep, count_extensions, read_distinct_trials};
use crate::schedule::{TrialKey, Trials};
use crate::stats::{Extended, InterimLooks};
use crate::text::counted;

/// The maximum number of a probe's positions that the HTML report includes as replays.
const MAX_REPLAYED_POSITIONS: usize = 100;

#[derive(Serialize)]
pub struct Summary {
    pub positions: usize,
    pub trials: usize,
    pub planned_trials: u64,
    /// The number of finished trials that are not scored yet, because an earlier trial is
    /// unfinished.
    pub deferred_trials: usize,
    pub comparisons: Vec<Comparison>,
    pub faults: Vec<Faults>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    same_moves: Vec<SameMoves>,
    #[serde(flatten)]
    extended: Option<Extended>,
    /// How often the results could have been looked at so far. More looks make the tests stricter.
    #[serde(skip)]
    looks: InterimLooks,
}

/// All trials of one task that a player failed by a crash, a timeout or an error.
#[derive(Serialize)]
pub struct Faults {
    pub player: String,
    pub task: Task,
    pub trials: usize,
    pub first_detail: String,
}

/// One player's answers to one task, by position.
#[derive(Default)]
struct Series {
    turns: BTreeMap<usize, Turn>,
    board_readings: BTreeMap<usize, BoardReading>,
    faults: BTreeMap<usize, String>,
}

impl Series {
    /// Drops the answers after the first unanswered position, and returns how many were dropped. A
    /// trial in which the player finds no legal move uses all its attempts and takes longest, so
    /// the trials that finish early are biased towards success. A position that was postponed
    /// because of a server failure does not count as a gap.
    fn drop_after_first_gap(&mut self, is_postponed: impl Fn(usize) -> bool) -> usize {
        let positions =
            self.turns.keys().chain(self.board_readings.keys()).chain(self.faults.keys());
        let done = BTreeSet::from_iter(positions.copied());
        let gap = (0..).find(|&at| !done.contains(&at) && !is_postponed(at)).unwrap_or_default();
        self.turns.split_off(&gap);
        self.board_readings.split_off(&gap);
        self.faults.split_off(&gap);
        done.range(gap..).count()
    }

    /// Returns whether two players named the same moves in every position that both have answered.
    /// They must have named a move in at least `MIN_SAME_POSITIONS` of those.
    fn has_same_moves(&self, other: &Self) -> bool {
        fn named(turn: &Turn) -> impl Iterator<Item = Option<&str>> {
            turn.answers.iter().map(|answer| Some(&*answer.action.as_ref()?.word))
        }
        let mut compared = 0;
        for (position, turn) in &self.turns {
            let Some(theirs) = other.turns.get(position) else { continue };
            if !named(turn).eq(named(theirs)) {
                return false;
            }
            compared += usize::from(named(turn).any(|word| word.is_some()));
        }
        compared >= MIN_SAME_POSITIONS
    }
}

pub fn analyze(
    folders: &[PathBuf],
    probe: &ProbeSpec,
    incidents: &[Incident],
    grades: &mut Grades,
) -> anyhow::Result<(Summary, Vec<Assessment>, Replays)> {
    let mut all = BTreeMap::<_, Series>::new();
    let mut replay_offsets = Vec::new();
    let ids = read_distinct_trials(folders, probe, |trial_key, trial, line_offset| {
        let TrialKey { player, task, position } = trial_key;
        let series = all.entry((player, task as usize)).or_default();
        series.faults.extend(trial.fault.clone().map(|fault| (position, fault)));
        let turn = ReplayStep::of_trial(probe, &trial, |step| Turn::of(probe.game, step))?;
        if task != Task::Read {
            series.turns.insert(position, turn);
        } else if trial.fault.is_none() {
            let truth = probe.game.parse_cells(&turn.position).unwrap_or_default();
            series.board_readings.insert(position, BoardReading { truth, read: trial.read });
        }
        if position < MAX_REPLAYED_POSITIONS && trial.log.ms.is_some() {
            replay_offsets.push((trial_key, line_offset));
        }
        Ok(())
    })?;
    let trials = Trials::of(probe);
    let postponed = incidents.iter().filter(|it| it.event == IncidentKind::Postponed);
    let postponed = Vec::from_iter(postponed.filter_map(|it| trials.trial_key(it.game?)));
    let mut deferred_trials = 0;
    for (&(player, task), series) in &mut all {
        let task = Task::ALL[task];
        deferred_trials += series.drop_after_first_gap(|position| {
            postponed.contains(&TrialKey { player, task, position })
        });
    }
    if !probe.game.info().hides_legal_moves {
        // The sight test of such a game grades its control positions anew each time.
        grades.require_current();
    }
    let turns = || all.values().flat_map(|series| series.turns.values());
    turns().for_each(|turn| grades.require(&turn.position));
    grades.add(turns().map(|turn| turn.position.clone()));

    let looks = InterimLooks {
        extensions: count_extensions(folders)?,
        rounds: probe.positions.len() as f64 * ids.count() as f64 / trials.total() as f64,
        is_finished: ids.count() == trials.total(),
    };
    let control_set = ControlSet::of_probes(probe.game, probe.positions.len());
    let nothing = Series::default();
    // Players that would get exactly the same question share the answers of one of them.
    let series = |player, task| {
        trials
            .recorded_under(player, task)
            .and_then(|it| all.get(&(it, task as usize)))
            .unwrap_or(&nothing)
    };
    let scores = |player, task| {
        let mut scores = Scores::default();
        for (&position, turn) in &series(player, task).turns {
            scores.add_turn(position, turn);
            match grades.get(&turn.position) {
                Some(grade) if probe.game.info().hides_legal_moves => {
                    scores.add_quality(position, turn, grade)
                }
                Some(grade) => scores.add_best_move(position, turn, grade),
                None => {}
            }
        }
        series(player, Task::Read)
            .board_readings
            .iter()
            .for_each(|(&position, board_reading)| scores.add_reading(position, board_reading));
        scores
    };
    let assess = |(player, spec): (usize, &PlayerSpec)| {
        let playing = |task| {
            let turns = Vec::from_iter(series(player, task).turns.values().cloned());
            Playing::of(
                probe.game,
                &turns,
                spec.view.as_ref(),
                spec.attempts,
                &control_set,
                grades,
                looks,
            )
        };
        let reading = Reading::of(
            &Vec::from_iter(series(player, Task::Read).board_readings.values().cloned()),
            looks,
        );
        let text = playing(Task::Text);
        let is_better_with_text = text.as_ref().is_some_and(Playing::depends_on_position)
            && scores(player, Task::Text).beats(&scores(player, Task::Play), looks);
        Assessment::of(
            probe.game,
            spec,
            playing(Task::Play),
            ControlResults {
                reading,
                blank: playing(Task::Blank),
                text,
                is_better_with_text,
                baseline_comparison: None,
            },
        )
    };
    let faults = all.iter().filter_map(|(&(player, task), Series { faults, .. })| {
        let player = probe.players[player].name.clone();
        let first_detail = faults.values().next()?.clone();
        Some(Faults { player, task: Task::ALL[task], trials: faults.len(), first_detail })
    });
    let summary = Summary {
        positions: probe.positions.len(),
        trials: ids.count() as usize,
        planned_trials: trials.total(),
        deferred_trials,
        comparisons: compare(
            &probe.players,
            &Vec::from_iter((0..probe.players.len()).map(|player| scores(player, Task::Play))),
            looks,
        ),
        faults: faults.collect(),
        same_moves: SameMoves::find(&probe.players, |a, b| {
            series(a, Task::Play).has_same_moves(series(b, Task::Play))
        }),
        extended: looks.extended(),
        looks,
    };
    Ok((
        summary,
        probe.players.iter().enumerate().map(assess).collect(),
        Replays::Trials(replay_offsets),
    ))
}

impl Summary {
    /// Returns a phrase for the size of the probe, including its progress if it is unfinished.
    pub fn extent(&self) -> String {
        let positions = counted(self.positions as u64, "position");
        match self.trials as u64 == self.planned_trials {
            true => positions,
            false => format!("{} of {} trials, on {positions}", self.trials, self.planned_trials),
        }
    }

    pub fn notes(&self) -> Vec<String> {
        let mut notes = vec![format!("{}. Brackets hold 95% intervals.", self.extent())];
        notes.extend(self.looks.note().map(|note| {
            format!(
                "{note} Sight needs a p-value under {:.0e}, in place of 0.01.",
                max_p_value_for_sight(self.looks)
            )
        }));
        notes.extend(
            self.same_moves.iter().map(|it| it.note("named the same moves in every position")),
        );
        if self.deferred_trials > 0 {
            notes.push(format!(
                "The figures leave out {} that finished ahead of an earlier trial, because successful trials tend to finish first. They will count once the earlier trials finish.",
                counted(self.deferred_trials as u64, "trial")
            ));
        }
        notes.extend(self.faults.iter().map(|Faults { player, task, trials, first_detail }| {
            let trials = counted(*trials as u64, "trial");
            let cause = first_detail.lines().next().unwrap_or("");
            format!(
                "{player} has no answer in {trials} of the task `{}`. In the first, it {cause}.",
                task.word()
            )
        }));
        notes
    }
}
