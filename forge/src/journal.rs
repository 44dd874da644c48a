//! `journal.jsonl`: all that was slow or came from outside. A resumed run goes through the same
//! loop again, and takes these in place of asking and checking.

use std::collections::VecDeque;
use std::path::Path;

use aireversi_tour::toolkit::{Diagnostic, SyncedLines};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Files;
use crate::evidence::Finding;

const FILE: &str = "journal.jsonl";
const FIX: &str = "delete that line and those after it; the run then goes on from there";

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Call(Call),
    /// The last reply was of no use.
    Refused {
        why: String,
    },
    Checked {
        version: u32,
        seconds: f64,
        checks: Vec<Finding>,
    },
    Quarantined {
        version: u32,
        why: String,
    },
    /// The run was taken up after a model had been given up on.
    TriedAgain,
    /// With every file as it then was.
    EditedByPerson {
        changed: Vec<String>,
        files: Files,
    },
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Call {
    /// `plan`, `write FILE`, `repair` or `review`.
    pub stage: String,
    pub model: String,
    pub seconds: f64,
    pub prompt_tokens: Option<u64>,
    pub tokens: Option<u64>,
    pub tokens_per_second: Option<f64>,
    pub cut_off: bool,
    pub prompt: String,
    pub reasoning: String,
    pub reply: String,
}

#[derive(Serialize, Deserialize)]
struct Line {
    time: Timestamp,
    #[serde(flatten)]
    event: Event,
}

pub struct Journal {
    lines: SyncedLines,
    /// From before a stop, and not yet gone through again.
    saved: VecDeque<Event>,
    /// Those that have been gone through.
    pub past: Vec<Event>,
    /// Whether any of those is new.
    pub has_grown: bool,
}

impl Journal {
    pub fn open(folder: &Path) -> anyhow::Result<Self> {
        let lines = SyncedLines::at(folder.join(FILE));
        let mut saved = VecDeque::new();
        lines.recall(FIX, |line: Line| saved.push_back(line.event))?;
        Ok(Self { lines, saved, past: Vec::new(), has_grown: false })
    }

    pub fn upcoming(&self) -> Option<&Event> {
        self.saved.front()
    }

    /// What `pick` makes of the next saved event, which must be of the kind that it wants.
    /// `None` once there are no more.
    pub fn recall<T>(
        &mut self,
        pick: impl FnOnce(Event) -> Option<T>,
    ) -> anyhow::Result<Option<T>> {
        let Some(event) = self.saved.pop_front() else { return Ok(None) };
        self.past.push(event.clone());
        let cause =
            format!("line {} of {FILE} does not follow from those before it", self.past.len());
        Ok(Some(pick(event).ok_or(Diagnostic::new(cause).fix(FIX))?))
    }

    pub fn append(&mut self, event: Event) -> anyhow::Result<()> {
        self.lines.append(&Line { time: Timestamp::now(), event: event.clone() })?;
        self.past.push(event);
        self.has_grown = true;
        Ok(())
    }
}
