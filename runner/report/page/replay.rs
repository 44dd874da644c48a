//! The games or trials that are embedded in a report, in the format that the viewer reads. A trial
//! is one question in a probe (a run that asks players about fixed positions). A position's *grade*
//! holds the evaluator's score for each of its legal moves.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::json;

use super::pictures::Pictures;
use crate::arbiter::{GameRecord, Trial};
use crate::assess::Grades;
use crate::plan::{ProbeSpec, RunSpec, Task, TournamentSpec};
use crate::record::{LineOffset, ReplayStep};
use crate::report::tournament::{Reason, SelectedGame};
use crate::report::{Frame, Replays, escape_for_display, versus};
use crate::schedule::{Schedule, TrialKey, Trials};
use crate::text::{Bilingual, Language, Noun, counted, printable, tr};

/// No more replays are added once a report exceeds these limits, so that it stays quick to write
/// and to open.
const MAX_BYTES: usize = 8 << 20;
const MAX_TRIALS: usize = 3000;
/// Only the last `MAX_TURNS` turns of a game are shown, unless the user requested that game.
const MAX_TURNS: usize = 200;
/// The approximate size of a frame's position and grade.
const FRAME_BYTES: usize = 800;

#[derive(Serialize)]
struct Replay {
    id: Option<u64>,
    title: Bilingual,
    outcome: Bilingual,
    /// The number of turns omitted before the first frame.
    skipped: usize,
    /// The labels of the players whose figures for `task` link to this replay.
    players: Vec<Bilingual>,
    task: Task,
    frames: Vec<Frame>,
}

impl Replay {
    fn positions(&self) -> impl Iterator<Item = &str> {
        self.frames.iter().filter_map(Frame::position_to_grade)
    }
}

#[derive(Default)]
pub struct ReplaySet {
    replays: Vec<Replay>,
    pictures: Pictures,
    text_bytes: usize,
    /// A description, for the reader, of which games or trials are included.
    pub selection: Bilingual,
}

impl ReplaySet {
    /// Reads the replays that fit in the report. `played` is the number of games that the run has
    /// played. If `replays` is only a selection of them, the games that are not reached within
    /// `grading_limit` are included without grades.
    pub fn of(
        run_spec: &RunSpec,
        replays: &Replays,
        played: u64,
        grading_limit: Duration,
        grades: &mut Grades,
    ) -> anyhow::Result<Self> {
        let mut replay_set = Self::default();
        match (run_spec, replays) {
            (RunSpec::Tournament(plan), Replays::Games(games)) => {
                replay_set.add_games(plan, games, played)?;
                // The time limit applies only if the report cannot show every game anyway.
                let is_selection = played > games.len() as u64;
                replay_set.grade(grades, if is_selection { grading_limit } else { Duration::MAX });
                replay_set.replays.sort_by_key(|replay| replay.id);
            }
            (RunSpec::Probe(probe), Replays::Trials(trials)) => {
                replay_set.add_trials(probe, trials)?
            }
            _ => unreachable!("a report's replays are of the same kind as its run"),
        }
        Ok(replay_set)
    }

    pub fn is_empty(&self) -> bool {
        self.replays.is_empty()
    }

    /// Serializes the replays with their grades and pictures, escaped for use inside a `<script>`
    /// element.
    pub fn json(self, game: &str, grades: &Grades) -> String {
        let frames = self.replays.iter().flat_map(|replay| &replay.frames);
        let positions = Vec::from_iter(
            frames.filter(|frame| frame.side.is_some()).map(|frame| &frame.position),
        );

        let graded = BTreeMap::from_iter(
            positions.into_iter().filter_map(|position| Some((position, grades.get(position)?))),
        );
        let texts = self
            .replays
            .iter()
            .map(|it| json!({ "title": it.title, "outcome": it.outcome, "players": it.players }));
        let japanese = Language::Japanese.scope(|| Vec::from_iter(texts));
        let all = json!({ "game": game, "japanese": japanese, "replays": self.replays, "grades": graded, "pictures": self.pictures.into_urls() });
        all.to_string().replace('<', "\\u003c")
    }

    fn is_full(&mut self) -> bool {
        self.text_bytes + self.pictures.pack() > MAX_BYTES
    }

    /// Adds the frame's picture to the set, and counts its text towards the size limit.
    fn register(&mut self, frame: Frame, folder: &Path) -> Frame {
        self.text_bytes += FRAME_BYTES + json!(frame.attempts).to_string().len();
        frame.picture.iter().for_each(|name| self.pictures.add(folder, name));
        frame
    }

    /// Adds the games in the given order, until the report is full. A game that the user
    /// requested is always added.
    fn add_games(
        &mut self,
        plan: &TournamentSpec,
        games: &[SelectedGame],
        played: u64,
    ) -> anyhow::Result<()> {
        let schedule = Schedule::of(plan);
        let mut is_truncated = false;
        for SelectedGame { reason, line_offset, .. } in games {
            let is_wanted = *reason == Reason::Requested;
            if !is_wanted && self.is_full() {
                break;
            }
            line_offset.read(|game: GameRecord| {
                let id = game.result.id;
                let mut frames = Vec::new();
                let mut turn = 0;
                let labels =
                    Vec::from_iter(schedule.specs_of(id).iter().map(|it| it.bilingual_label()));
                let skipped =
                    if is_wanted { 0 } else { game.turns.len().saturating_sub(MAX_TURNS) };
                is_truncated |= skipped > 0;
                let last = ReplayStep::each_of_game(plan, &schedule, &game, |step| {
                    turn += 1;
                    if turn > skipped {
                        frames
                            .push(self.register(Frame::of(plan.game, step), line_offset.folder()));
                    }
                    Ok(())
                })?;
                frames.push(Frame::last(&*last));
                let outcome =
                    [Some(game.result.outcome()), game.result.detail.map(Bilingual::verbatim)];
                let outcome = Bilingual::lines(outcome.iter().flatten());
                let escaped = || printable(&outcome.to_string());
                let title = tr!("Game {id}: {}", "対局 {id}：{}", versus(&labels));
                self.replays.push(Replay {
                    id: Some(id),
                    title,
                    outcome: Bilingual::new(escaped, escaped),
                    players: labels,
                    task: Task::Play,
                    skipped,
                    frames,
                });
                Ok(())
            })?;
        }
        self.selection = match self.replays.len() as u64 {
            1 if played == 1 => Bilingual::default(),
            shown if shown == played => {
                tr!("All {played} games are here.", "全 {played} 局を収録しています。")
            }
            shown => tr!(
                "{shown} of the {played} games are here: {}. To add another, run `report --game ID`.",
                "{played} 局のうち {shown} 局を収録しています。内訳は、{}です。ほかの対局を加えるには `report --game ID` を実行してください。",
                describe_selection(plan, &games[..self.replays.len()])
            ),
        };
        if is_truncated {
            self.selection += tr!(
                " Long games show only their last {MAX_TURNS} turns; `report --game ID` shows all turns.",
                "長い対局は最後の {MAX_TURNS} 手だけを表示します。`report --game ID` ですべての手を表示できます。"
            );
        }
        Ok(())
    }

    /// Grades the games in order, until `limit` has passed. If the report's tables use an earlier
    /// grader, the replays get only its grades, so that they never change a saved run's figures.
    fn grade(&mut self, grades: &mut Grades, limit: Duration) {
        self.replays.iter().flat_map(Replay::positions).for_each(|it| grades.require(it));
        let started = Instant::now();
        let mut ungraded = 0;
        for replay in &self.replays {
            // Saved grades cost no time, and are shown even after the limit.
            let is_in_time = started.elapsed() < limit;
            let wanted = replay.positions().filter(|it| is_in_time || grades.get(it).is_some());
            grades.add(Vec::from_iter(wanted.map(str::to_owned)));
            ungraded += u64::from(replay.positions().any(|it| grades.get(it).is_none()));
        }
        self.selection += match ungraded {
            0 => Bilingual::default(),
            _ if grades.is_earlier() => tr!(
                " Some scores are missing in {}, because this version lacks the grader of the \
                 tables above. To grade everything anew, rename `grades.jsonl` and run `report`.",
                "上の表の採点器がこのバージョンにはないため、{}で評価値の一部が欠けています。すべて採点し直すには、`grades.jsonl` の名前を変えて `report` を実行してください。",
                Noun::Game.counted(ungraded)
            ),
            _ => tr!(
                " To save time, {ungraded} of them are not graded yet; `report` grades them.",
                "時間の節約のため、うち {ungraded} 局は未採点です。`report` で採点できます。"
            ),
        };
    }

    /// Adds the trials one position at a time. If the report reaches its size limit, the same
    /// positions are then omitted for every player.
    fn add_trials(
        &mut self,
        probe: &ProbeSpec,
        trials: &[(TrialKey, LineOffset)],
    ) -> anyhow::Result<()> {
        let mut trials = Vec::from_iter(trials);
        let mut series = BTreeMap::<_, Vec<_>>::new();
        trials.sort_by_key(|(trial_key, _)| trial_key.position);
        let mut positions = 0;
        let mut has_gaps = false;
        let mut count = 0;
        for of_position in trials.chunk_by(|a, b| a.0.position == b.0.position) {
            if self.is_full() || count > MAX_TRIALS {
                break;
            }
            has_gaps |= of_position[0].0.position != positions;
            positions += 1;
            count += of_position.len();
            for (TrialKey { player, task, position }, line_offset) in of_position {
                let frame = line_offset.read(|trial: Trial| {
                    let mut frame =
                        ReplayStep::of_trial(probe, &trial, |step| Frame::of(probe.game, step))?;
                    if !task.asks_for_move() {
                        frame.attempts = vec![escape_for_display(trial.reading_attempt())];
                    }
                    frame.number = Some(position + 1);
                    frame.read = (*task == Task::Read).then(|| trial.read.unwrap_or_default());
                    frame.listed = (*task == Task::Legal).then(|| trial.listed.unwrap_or_default());
                    Ok(self.register(frame, line_offset.folder()))
                })?;
                series.entry((*player, *task)).or_default().push(frame);
            }
        }
        let schedule = Trials::of(probe);
        self.replays.extend(series.into_iter().map(|((player, task), frames)| {
            let task_title = match task {
                Task::Play => tr!("finding a move", "手を探す"),
                Task::Read => tr!("reading the board", "盤面を読み取る"),
                Task::Blank => tr!("with a blank picture", "白紙の画像で打つ"),
                Task::Text => tr!("with the board as text", "テキストの盤面で打つ"),
                Task::Legal => tr!("listing the legal moves", "合法手を列挙する"),
                Task::Choose => tr!("choosing from the legal moves", "合法手から選ぶ"),
            };
            let sharers = (0..probe.players.len())
                .filter(|&it| schedule.recorded_under(it, task) == Some(player));
            Replay {
                id: None,
                title: tr!(
                    "{}: {task_title}",
                    "{}：{task_title}",
                    probe.players[player].bilingual_label()
                ),
                outcome: Bilingual::default(),
                skipped: 0,
                players: sharers.map(|it| probe.players[it].bilingual_label()).collect(),
                task,
                frames,
            }
        }));
        self.selection = match positions == probe.positions.len() {
            true => tr!("Every position is here.", "すべての局面を収録しています。"),
            false if has_gaps => tr!(
                "{positions} of the {} positions are here.",
                "{} 局面のうち {positions} 局面を収録しています。",
                probe.positions.len()
            ),
            false => tr!(
                "The first {} of {} are here.",
                "{1} 局面のうち最初の {0}を収録しています。",
                Noun::Position.counted(positions as u64),
                probe.positions.len()
            ),
        } + tr!(
            " Variants that would get identical requests share one set of answers, which is listed under the first of them.",
            "まったく同じリクエストになる設定どうしは回答を共有し、その最初の設定の名前で載せています。"
        );
        Ok(())
    }
}

/// Says how many of the games were selected for each reason.
fn describe_selection(plan: &TournamentSpec, games: &[SelectedGame]) -> Bilingual {
    let describe = |group: &[SelectedGame]| match group[0].reason {
        Reason::Requested => tr!("{} by request", "指定された {} 局", group.len()),
        Reason::Forfeit => Bilingual::new(
            || counted(group.len() as u64, "forfeit"),
            || format!("反則負けの {} 局", group.len()),
        ),
        Reason::Early => {
            let rest = if group.len() < games.len() {
                tr!(" of the rest", "残りのうち")
            } else {
                Bilingual::default()
            };
            let prefers_some =
                !plan.game.is_solo() && plan.players.iter().any(|it| it.is_assessed());
            let first = if prefers_some {
                tr!(", those with a picture or a model first", "（画像やモデルを使う対局を優先）")
            } else {
                Bilingual::default()
            };
            tr!("the earliest {}{rest}{first}", "{rest}最初の {} 局{first}", group.len())
        }
    };
    Bilingual::join(games.chunk_by(|a, b| a.reason == b.reason).map(describe), tr!(", then ", "、"))
}
