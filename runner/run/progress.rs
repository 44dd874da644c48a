//! Shows the progress of a run, and reports forfeits as they happen.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar};

use crate::arbiter::{Event, GameResult, Listener, Trial};
use crate::schedule::ScheduledGame;
use crate::terminal::progress_bar;
use crate::text::indented;

/// If no bar can be drawn, as in a log file, a progress line is written this often.
const LOG_INTERVAL: Duration = Duration::from_secs(60);

pub struct Progress {
    bar: ProgressBar,
    /// The number of games that were already finished when the run was resumed.
    done_before: u64,
    /// The time of the last progress line. This is `None` if progress is not shown.
    last_line: Option<Mutex<Instant>>,
    /// The pairs of player and kind of failure that have been reported. Only a player's first
    /// failure of each kind is reported here. Later ones are just counted in the results.
    explained: Mutex<BTreeSet<(String, String)>>,
}

impl Progress {
    pub fn new(done: u64, total: u64, unit: &'static str, shown: bool) -> Self {
        Self {
            bar: progress_bar(done, total, unit, shown),
            done_before: done,
            last_line: shown.then(|| Mutex::new(Instant::now())),
            explained: Mutex::default(),
        }
    }

    pub fn set_status(&self, status: String) {
        self.bar.set_prefix(format!("; {status}"));
    }

    pub fn done(&self) -> u64 {
        self.bar.position()
    }

    /// Reports a player's first fault, such as a crash, in each kind of task. A trial is one task,
    /// such as finding a move, in one fixed position.
    fn explain_trial(&self, Trial { player, task, fault, .. }: &Trial) {
        if let Some(fault) = fault
            && self.explained.lock().unwrap().insert((player.clone(), task.word().to_owned()))
        {
            tracing::warn!(
                "{player} failed at the task `{}`:\n{}",
                task.word(),
                indented(&format!("it {fault}"))
            );
        }
    }

    fn explain_forfeit(&self, game: &GameResult) {
        let loser = game.forfeiting_seat().map(|seat| &game.players[seat]);
        if let (Some(loser), Some(detail)) = (loser, &game.detail)
            && self
                .explained
                .lock()
                .unwrap()
                .insert((loser.clone(), game.end.loss_phrase().to_string()))
        {
            tracing::warn!(
                "{loser} lost game {} {}:\n{}",
                game.id,
                game.end.loss_phrase(),
                indented(detail)
            );
        }
    }
}

impl Listener for Progress {
    fn on_event(&self, _scheduled: &ScheduledGame, event: &Event) -> anyhow::Result<()> {
        match event {
            Event::Finished(game) => self.explain_forfeit(&game.result),
            Event::TrialFinished(trial) => self.explain_trial(trial),
            _ => return Ok(()),
        }
        self.bar.inc(1);
        if let Some(mut last_line) = self.last_line.as_ref().map(|last| last.lock().unwrap())
            && last_line.elapsed() > LOG_INTERVAL
            && self.bar.is_hidden()
        {
            *last_line = Instant::now();
            let total = self.bar.length().unwrap_or(0);
            let unit = self.bar.message();
            let done = self.done();
            let mut suffix = self.bar.prefix();
            if suffix.is_empty() {
                let time_per_game = self.bar.elapsed().div_f64((done - self.done_before) as f64);
                suffix = format!(
                    ", about {} left",
                    HumanDuration(time_per_game.mul_f64((total - done) as f64))
                );
            }
            tracing::info!("{done} of {total} {unit}s played{suffix}");
        }
        Ok(())
    }
}
