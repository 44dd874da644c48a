//! The results of a probe, in the structure that `--json` prints.
//!
//! A probe asks each player about the same fixed positions. A task is one kind of question: to play
//! a move or to write down the board, for example. A trial is one task given to one player in one
//! position.

mod answers;
mod comparisons;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::Serialize;

use answers::Answer;
pub use answers::{Answers, Series};
pub use comparisons::comparison_table;

use super::Replays;
use super::assessment::Assessment;
use super::same_moves::SameMoves;
use crate::assess::{Comparison, Grades, Turn, max_p_value_for_sight};
use crate::plan::{ProbeSpec, Task};
use crate::record::{
    History, IncidentKind, LineOffset, ReplayStep, count_extensions, read_distinct_trials,
    read_incidents,
};
use crate::schedule::{TrialKey, Trials};
use crate::stats::{Extended, InterimLooks};
use crate::text::{Bilingual, Noun, tr};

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
    /// Whether the positions come from a file, so that `--positions` cannot add more.
    #[serde(skip)]
    own_positions: bool,
}

/// All trials of one task that a player failed by a crash, a timeout or an error.
#[derive(Serialize)]
pub struct Faults {
    pub player: String,
    pub task: Task,
    pub trials: usize,
    pub first_detail: String,
}

/// What the folders of one probe hold.
pub struct ProbeRecord {
    pub answers: Answers,
    trials: usize,
    planned_trials: u64,
    deferred_trials: usize,
    faults: Vec<Faults>,
    replay_offsets: Vec<(TrialKey, LineOffset)>,
}

impl ProbeRecord {
    pub fn read(folders: &[PathBuf], probe: &ProbeSpec, history: &History) -> anyhow::Result<Self> {
        let mut all = BTreeMap::<_, Series>::new();
        let mut replay_offsets = Vec::new();
        let ids = read_distinct_trials(folders, probe, |trial_key, trial, line_offset| {
            let TrialKey { player, task, position } = trial_key;
            if position < MAX_REPLAYED_POSITIONS && trial.log.ms.is_some() {
                replay_offsets.push((trial_key, line_offset));
            }
            let turn = ReplayStep::of_trial(probe, &trial, |step| Turn::of(probe.game, step))?;
            let answer = Answer::new(turn, history.cost(&trial.player, trial.id), trial);
            all.entry((player, task)).or_default().0.insert(position, answer);
            Ok(())
        })?;
        let trials = Trials::of(probe);
        let mut postponed = BTreeMap::<_, BTreeSet<_>>::new();
        for folder in folders {
            read_incidents(folder, |incident| {
                let id = incident.game.filter(|_| incident.event == IncidentKind::Postponed);
                if let Some(TrialKey { player, task, position }) =
                    id.and_then(|it| trials.trial_key(it))
                {
                    postponed.entry((player, task)).or_default().insert(position);
                }
            })?;
        }
        let deferred = all
            .iter_mut()
            .map(|(key, series)| series.drop_after_first_gap(postponed.entry(*key).or_default()));
        let deferred_trials = deferred.sum();
        let faults = all.iter().filter_map(|(&(player, task), series)| {
            let mut faults = series.0.values().filter_map(|answer| answer.fault.as_ref());
            let first_detail = faults.next()?.clone();
            let player = probe.players[player].name.clone();
            Some(Faults { player, task, trials: 1 + faults.count(), first_detail })
        });
        // Players that would get exactly the same question share the answers of one of them.
        let series = |player, task| all.get(&(trials.recorded_under(player, task)?, task)).cloned();
        let series = (0..probe.players.len())
            .map(|player| Task::ALL.map(|task| series(player, task).unwrap_or_default()));
        let answers = Answers {
            game: probe.game,
            players: probe.players.clone(),
            series: series.collect(),
            positions: probe.positions.len(),
            own_positions: probe.own_positions,
            is_diagnosis: probe.is_diagnosis(),
            looks: InterimLooks {
                extensions: count_extensions(folders)?,
                rounds: probe.positions.len() as f64 * ids.count() as f64 / trials.total() as f64,
                is_finished: ids.count() == trials.total(),
            },
        };
        Ok(Self {
            answers,
            trials: ids.count() as usize,
            planned_trials: trials.total(),
            deferred_trials,
            faults: faults.collect(),
            replay_offsets,
        })
    }

    pub(super) fn analyze(self, grades: &mut Grades) -> (Summary, Vec<Assessment>, Replays) {
        let Self { answers, trials, planned_trials, deferred_trials, faults, replay_offsets } =
            self;
        answers.grade(grades);
        let summary = Summary {
            positions: answers.positions,
            own_positions: answers.own_positions,
            trials,
            planned_trials,
            deferred_trials,
            comparisons: answers.comparisons(grades),
            faults,
            same_moves: answers.same_moves(),
            extended: answers.looks.extended(),
            looks: answers.looks,
        };
        (summary, answers.assessments(grades), Replays::Trials(replay_offsets))
    }
}

impl Summary {
    /// Returns a phrase for the size of the probe, including its progress if it is unfinished.
    pub fn extent(&self) -> Bilingual {
        let positions = Noun::Position.counted(self.positions as u64);
        match self.trials as u64 == self.planned_trials {
            true => positions,
            false => tr!(
                "{} of {} trials, on {positions}",
                "{positions}、{1} 問中 {0} 問",
                self.trials,
                self.planned_trials
            ),
        }
    }

    pub fn notes(&self) -> Vec<Bilingual> {
        let mut notes = vec![tr!(
            "{}. Brackets hold 95% intervals.",
            "{}。括弧内は 95% 区間です。",
            self.extent()
        )];
        notes.extend(self.looks.note().map(|note| {
            tr!("{note} Sight needs a p-value under {:.0e}, in place of 0.01.", "{note}見えていると判定するには、p 値が 0.01 ではなく {:.0e} 未満である必要があります。",
                max_p_value_for_sight(self.looks)
            )
        }));
        notes.extend(self.same_moves.iter().map(|it| {
            it.note(tr!(
                "named the same moves in every position",
                "、すべての局面で同じ手を答えました"
            ))
        }));
        if self.deferred_trials > 0 {
            notes.push(tr!("The figures leave out {} that finished ahead of an earlier trial, because successful trials tend to finish first. They will count once the earlier trials finish.", "正解する問題ほど早く終わりやすいため、前の問題より先に終わった {}は集計から除いています。前の問題が終われば集計に入ります。",
                Noun::Trial.counted(self.deferred_trials as u64)
            ));
        }
        notes.extend(self.faults.iter().map(|Faults { player, task, trials, first_detail }| {
            let trials = Noun::Trial.counted(*trials as u64);
            let cause = first_detail.lines().next().unwrap_or("");
            tr!("{player} has no answer in {trials} of the task `{}`. In the first, it {cause}.", "{player} は、課題 `{}` の {trials}で回答がありません。最初の 1 問の記録は「{cause}」です。",
                task.word()
            )
        }));
        notes
    }
}
