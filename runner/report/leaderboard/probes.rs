//! Compares the players of several probes on the positions that they share.

use std::collections::{BTreeMap, HashMap};

use aireversi_games::Game;
use fixedbitset::FixedBitSet;
use serde::Serialize;

use super::SetApart;
use super::roster::Roster;
use super::sources::Run;
use crate::assess::{Comparison, Grader, Grades};
use crate::plan::{MAX_PLAYERS, RunSpec, Task};
use crate::report::assessment::Assessment;
use crate::report::probe::{Answers, ProbeRecord, Series};
use crate::stats::InterimLooks;
use crate::text::{Bilingual, Noun, tr};

/// A player is set apart if it would leave fewer shared positions than this.
const MIN_SHARED_POSITIONS: usize = 10;

#[derive(Serialize)]
pub struct ComparedProbes {
    /// The number of positions that all the players have answered.
    pub positions: usize,
    grader: Grader,
    /// The players, best first.
    pub players: Vec<Assessment>,
    pub comparisons: Vec<Comparison>,
    /// The player with the fewest answers, if another has more.
    #[serde(skip)]
    least_probed: Option<String>,
}

/// All answers of one member of the roster. Positions are numbered across all probes.
#[derive(Default)]
struct Probed {
    series: [Series; Task::ALL.len()],
    /// The positions that were sampled, as opposed to coming from the user's file.
    sampled: FixedBitSet,
}

impl ComparedProbes {
    /// Returns `None` if no probe has an answer.
    pub fn of(
        game: &'static dyn Game,
        runs: &[Run],
        roster: &Roster,
        set_apart: &mut Vec<SetApart>,
    ) -> anyhow::Result<Option<Self>> {
        let mut probed = read(runs, roster)?;
        let answered =
            BTreeMap::<usize, FixedBitSet>::from_iter(probed.iter().map(|(&member, it)| {
                (member, it.series[Task::Play as usize].0.keys().copied().collect())
            }));
        let Some((members, shared)) = largest_group(&answered) else { return Ok(None) };
        let name = |member: &usize| roster.members[*member].name.clone();
        let count = |member: &&usize| answered[member].count_ones(..);
        set_apart.extend(answered.keys().filter(|it| !members.contains(it)).map(|member| {
            let reason = match members.len() {
                MAX_PLAYERS => tr!("at most {MAX_PLAYERS} probed players are compared", "プローブで比較できるのは {MAX_PLAYERS} 人までです"),
                _ => tr!("it has answered only {} of the {} of the others; probe it with their seed or file", "ほかのプレイヤーの {1}のうち {0} 局面にしか回答していません。同じシードかファイルでプローブしてください",
                    answered[member].intersection_count(&shared),
                    Noun::Position.counted(shared.count_ones(..) as u64),
                ),
            };
            SetApart::new(name(member), reason)
        }));
        let mut answers = Answers {
            game,
            players: roster.specs(&members).into_iter().flatten().collect(),
            series: Vec::new(),
            positions: shared.count_ones(..),
            own_positions: !members.iter().all(|member| shared.is_subset(&probed[member].sampled)),
            is_diagnosis: false,
            looks: InterimLooks::ONE,
        };
        for member in &members {
            let mut series = probed.remove(member).expect("it has answers").series;
            series.iter_mut().for_each(|it| it.0.retain(|&position, _| shared.contains(position)));
            answers.series.push(series);
        }
        let probes = runs.iter().filter(|run| matches!(run.spec, RunSpec::Probe(_)));
        let mut grades = Grades::load(&Vec::from_iter(probes.map(|run| &run.folders[0])), game);
        grades.require_current();
        answers.grade(&mut grades);
        answers.sort_best_first(&grades);
        let has_more = !answers.own_positions
            && members.iter().any(|member| count(&member) > answers.positions);
        Ok(Some(Self {
            positions: answers.positions,
            grader: grades.grader(),
            players: answers.assessments(&grades),
            comparisons: answers.comparisons(&grades),
            least_probed: members.iter().min_by_key(count).filter(|_| has_more).map(name),
        }))
    }

    pub fn notes(&self) -> Vec<Bilingual> {
        let mut notes = Vec::from_iter(self.least_probed.as_ref().map(|name| {
            tr!("Some players have answered more positions. To compare on more, extend the probe of {name}.", "もっと多くの局面に回答したプレイヤーもいます。比較する局面を増やすには、{name} のプローブを延長してください。")
        }));
        notes.push(tr!("All moves are graded by {}. A turn without a legal move counts as the worst legal move.", "すべての手を {} で採点しています。合法手のない手番は、最悪の合法手を打ったものとして数えます。",
            self.grader
        ));
        let unfair = self.comparisons.iter().any(|it| it.unfair);
        notes.extend(unfair.then(|| {
            tr!(
                "Some models were not asked alike; the comparisons on the page say which.",
                "質問の条件が異なるモデルがあります。該当するものは比較の表に示しています。"
            )
        }));
        notes
    }
}

/// Returns the answers of each probed member. If it has answered a question in several probes, its
/// first answer counts.
fn read(runs: &[Run], roster: &Roster) -> anyhow::Result<BTreeMap<usize, Probed>> {
    let mut numbers = HashMap::new();
    let mut probed = BTreeMap::<_, Probed>::new();
    for (run, members) in runs.iter().zip(&roster.of_runs) {
        let RunSpec::Probe(probe) = &run.spec else { continue };
        let record = ProbeRecord::read(&run.folders, probe, &run.history)
            .map_err(|error| run.blame(error))?;
        for (&member, tasks) in members.iter().zip(record.answers.series) {
            let all = probed.entry(member).or_default();
            for (merged, Series(answers)) in all.series.iter_mut().zip(tasks) {
                for mut answer in answers.into_values() {
                    let next = numbers.len();
                    let number = *numbers.entry(answer.turn.position.clone()).or_insert(next);
                    // Trials of different probes may have the same id, but are independent.
                    answer.turn.game = number as u64;
                    all.sampled.extend((!probe.own_positions).then_some(number));
                    merged.0.entry(number).or_insert(answer);
                }
            }
        }
    }
    Ok(probed)
}

/// Returns the most members that share enough positions, and those positions. `answered` holds the
/// positions of each member.
fn largest_group(answered: &BTreeMap<usize, FixedBitSet>) -> Option<(Vec<usize>, FixedBitSet)> {
    let most = answered.values().map(|it| it.count_ones(..)).max().filter(|&most| most > 0)?;
    let needed = MIN_SHARED_POSITIONS.min(most);
    let group_around = |first: &FixedBitSet| {
        let mut nearest = Vec::from_iter(answered);
        nearest.sort_by_key(|(_, other)| std::cmp::Reverse(first.intersection_count(other)));
        let mut members = Vec::new();
        let mut shared = first.clone();
        for (&member, other) in nearest {
            if shared.intersection_count(other) >= needed && members.len() < MAX_PLAYERS {
                shared.intersect_with(other);
                members.push(member);
            }
        }
        members.sort();
        (members, shared)
    };
    // `max_by_key` returns the last of equal items, so reversing makes the oldest probe win a tie.
    let groups = answered.values().rev().map(group_around);
    groups.max_by_key(|(members, shared)| (members.len(), shared.count_ones(..)))
}
