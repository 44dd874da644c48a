//! How far a run has come, and its forfeits as they happen.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::arbiter::{End, Event, GameResult, Listener};
use crate::schedule::Fixture;
use crate::terminal::BARS;
use crate::text::indented;

/// Where no bar can be drawn, as in a log file, a line is written this often.
const BETWEEN_LINES: Duration = Duration::from_secs(60);

pub struct Progress {
    bar: ProgressBar,
    /// `None` when progress is not to be shown.
    last_line: Option<Mutex<Instant>>,
    /// The first forfeit of each kind is told in full. The standings count the others.
    explained: Mutex<BTreeSet<(String, End)>>,
}

impl Progress {
    pub fn new(done: u64, total: u64, shown: bool) -> Self {
        let style = ProgressStyle::with_template(
            "{bar:32.green/dim} {pos}/{len} games, {elapsed} gone, about {eta} left",
        );
        let bar = ProgressBar::hidden()
            .with_style(style.expect("the template is valid"))
            .with_position(done);
        bar.set_length(total);
        bar.reset_eta();
        if shown && !BARS.is_hidden() {
            BARS.add(bar.clone()).enable_steady_tick(Duration::from_millis(250));
        }
        let bar = bar.with_finish(ProgressFinish::AndClear);
        Self {
            bar,
            last_line: shown.then(|| Mutex::new(Instant::now())),
            explained: Mutex::default(),
        }
    }

    pub fn done(&self) -> u64 {
        self.bar.position()
    }

    fn explain(&self, game: &GameResult) {
        let loser = game.players.iter().find(|&player| game.winner.as_ref() != Some(player));
        if let (Some(loser), Some(detail)) = (loser, &game.detail)
            && self.explained.lock().unwrap().insert((loser.clone(), game.end))
        {
            tracing::warn!(
                "{loser} lost game {} {}:\n{}",
                game.id,
                game.end.manner(),
                indented(detail)
            );
        }
    }
}

impl Listener for Progress {
    fn hear(&self, _fixture: &Fixture, event: &Event) -> anyhow::Result<()> {
        let Event::Finished(game) = event else { return Ok(()) };
        self.bar.inc(1);
        self.explain(&game.result);
        if let Some(mut last_line) = self.last_line.as_ref().map(|last| last.lock().unwrap())
            && last_line.elapsed() > BETWEEN_LINES
            && self.bar.is_hidden()
        {
            *last_line = Instant::now();
            tracing::info!("{} of {} games played", self.done(), self.bar.length().unwrap_or(0));
        }
        Ok(())
    }
}
