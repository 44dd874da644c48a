//! The games or trials that a page carries, in the shape that its viewer reads.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::json;

use super::pictures::Pictures;
use crate::arbiter::{GameRecord, Trial};
use crate::assess::Grades;
use crate::plan::{Agenda, Plan, Probe, Task};
use crate::record::{Bookmark, Moment};
use crate::report::{Frame, Replays, as_shown};
use crate::schedule::{Errand, Schedule};
use crate::text::{counted, printable};

/// Nothing is added to a page past these, so that it stays quick to write and to open.
const MOST_BYTES: usize = 8 << 20;
const MOST_TRIALS: usize = 3000;
/// Of a longer game only the end is shown, unless the user asks for it.
const MOST_TURNS: usize = 200;
/// What a frame's position and grade take, roughly.
const FRAME_BYTES: usize = 800;

#[derive(Serialize)]
struct Replay {
    id: Option<u64>,
    title: String,
    outcome: String,
    /// The turns before its first frame.
    skipped: usize,
    frames: Vec<Frame>,
}

#[derive(Default)]
pub struct Reel {
    replays: Vec<Replay>,
    pictures: Pictures,
    text_bytes: usize,
    /// Which of the run's games or trials it holds.
    pub selection: String,
}

impl Reel {
    pub fn of(
        agenda: &Agenda,
        replays: &Replays,
        extent: (u64, Duration),
        grades: &mut Grades,
    ) -> anyhow::Result<Self> {
        let mut reel = Self::default();
        match (agenda, replays) {
            (Agenda::Tournament(plan), Replays::Games(games)) => {
                reel.add_games(plan, games, extent, grades)?
            }
            (Agenda::Probe(probe), Replays::Trials(trials)) => reel.add_trials(probe, trials)?,
            _ => unreachable!("a report's replays are of its own agenda"),
        }
        Ok(reel)
    }

    pub fn is_empty(&self) -> bool {
        self.replays.is_empty()
    }

    /// With the grades of its positions, written so that it can stand inside a script element.
    pub fn json(self, game: &str, grades: &Grades) -> String {
        let frames = self.replays.iter().flat_map(|replay| &replay.frames);
        let positions = Vec::from_iter(
            frames.filter(|frame| frame.side.is_some()).map(|frame| &frame.position),
        );

        let graded = BTreeMap::from_iter(
            positions.into_iter().filter_map(|position| Some((position, grades.get(position)?))),
        );
        let all = json!({ "game": game, "replays": self.replays, "grades": graded, "pictures": self.pictures.into_urls() });
        all.to_string().replace('<', "\\u003c")
    }

    fn is_full(&mut self) -> bool {
        self.text_bytes + self.pictures.pack() > MOST_BYTES
    }

    /// Takes a frame's picture, and counts its text.
    fn admit(&mut self, frame: Frame, folder: &Path) -> Frame {
        self.text_bytes += FRAME_BYTES + json!(frame.attempts).to_string().len();
        frame.picture.iter().for_each(|name| self.pictures.add(folder, name));
        frame
    }

    fn add_games(
        &mut self,
        plan: &Plan,
        games: &[(bool, Bookmark)],
        (played, patience): (u64, Duration),
        grades: &mut Grades,
    ) -> anyhow::Result<()> {
        let (schedule, started) = (Schedule::of(plan), Instant::now());
        let (mut ungraded, mut is_cut) = (0, false);
        let is_hurried = || played > games.len() as u64 && started.elapsed() >= patience;
        for (is_wanted, bookmark) in games {
            if !is_wanted && self.is_full() {
                break;
            }
            bookmark.read(|game: GameRecord| {
                let (id, mut frames, mut turn) = (game.result.id, Vec::new(), 0);
                let labels = Vec::from_iter(schedule.entrants_of(id).iter().map(|it| it.label()));
                let skipped =
                    if *is_wanted { 0 } else { game.turns.len().saturating_sub(MOST_TURNS) };
                is_cut |= skipped > 0;
                let last = Moment::each_of_game((plan, &schedule), &game, |moment| {
                    turn += 1;
                    if turn > skipped {
                        frames.push(self.admit(Frame::of(plan.game, moment), bookmark.folder()));
                    }
                    Ok(())
                })?;
                if is_hurried() {
                    ungraded += 1;
                } else {
                    grades.add(frames.iter().map(|frame| frame.position.clone()));
                }
                frames.push(Frame::last(&*last));
                let outcome =
                    [Some(game.result.outcome()), game.result.detail].into_iter().flatten();
                let title = format!("Game {id}: {}", labels.join(" v "));
                self.replays.push(Replay {
                    id: Some(id),
                    title,
                    outcome: printable(&Vec::from_iter(outcome).join("\n")),
                    skipped,
                    frames,
                });
                Ok(())
            })?;
        }
        self.replays.sort_by_key(|replay| replay.id);
        let first = if plan.game.is_solo() { "" } else { ", those with a picture first" };
        self.selection = match self.replays.len() as u64 {
            1 if played == 1 => String::new(),
            shown if shown == played => format!("All {played} games are here."),
            shown => format!(
                "{shown} of the {played} games are here: the first forfeit of each kind, then the earliest{first}. \
                 To add another, run `report --game ID`."
            ),
        };
        if is_cut {
            self.selection += &format!(
                " Of a long game, these are the last {MOST_TURNS} turns; `report --game ID` shows it whole."
            );
        }
        if ungraded > 0 {
            self.selection += &format!(
                " To save time, {ungraded} of them are not graded yet; `report` grades them."
            );
        }
        Ok(())
    }

    /// Position by position, so that a full page leaves out the same ones for all.
    fn add_trials(&mut self, probe: &Probe, trials: &[(Errand, Bookmark)]) -> anyhow::Result<()> {
        let (mut trials, mut series) = (Vec::from_iter(trials), BTreeMap::<_, Vec<_>>::new());
        trials.sort_by_key(|(errand, _)| errand.position);
        let (mut positions, mut count) = (0, 0);
        for of_position in trials.chunk_by(|a, b| a.0.position == b.0.position) {
            if self.is_full() || count > MOST_TRIALS {
                break;
            }
            (positions, count) = (positions + 1, count + of_position.len());
            for (Errand { player, task, .. }, bookmark) in of_position {
                let frame = bookmark.read(|trial: Trial| {
                    let mut frame =
                        Moment::of_trial(probe, &trial, |moment| Frame::of(probe.game, moment))?;
                    if *task == Task::Read {
                        frame.attempts = vec![as_shown(trial.reading_attempt())];
                        frame.read = Some(trial.read.unwrap_or_default());
                    }
                    Ok(self.admit(frame, bookmark.folder()))
                })?;
                series.entry((*player, *task as usize)).or_default().push(frame);
            }
        }
        self.replays.extend(series.into_iter().map(|((player, task), frames)| {
            let doing = [
                "finding a move",
                "reading the board",
                "with a blank picture",
                "with the board as text",
            ][task];
            Replay {
                id: None,
                title: format!("{}: {doing}", probe.players[player].label()),
                outcome: String::new(),
                skipped: 0,
                frames,
            }
        }));
        self.selection = match positions == probe.positions.len() {
            true => "Every position is here.".to_owned(),
            false => format!(
                "The first {} of {} are here.",
                counted(positions as u64, "position"),
                probe.positions.len()
            ),
        } + " Variants that would be asked the very same share one set of answers, which is under the first of them.";
        Ok(())
    }
}
