//! `journal.jsonl` records every result that was slow to get or came from outside the forge. A
//! resumed run executes the same loop from the start, and replays these events instead of asking
//! the models and running the checks again.

use std::collections::VecDeque;
use std::path::Path;

use aireversi_tour::toolkit::{Diagnostic, SyncedLines, TrackedPath};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Files;
use crate::evidence::CheckResult;

const FILE: &str = "journal.jsonl";
const FIX: &str = "delete that line and those after it; the run then continues from there";

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Call(Call),
    /// The previous reply was unusable.
    Refused {
        why: String,
    },
    Checked {
        version: u32,
        seconds: f64,
        checks: Vec<CheckResult>,
    },
    Quarantined {
        version: u32,
        why: String,
    },
    /// The run was resumed after the forge had given up on a model.
    TriedAgain,
    /// A person edited `work/`. `files` holds the text of every file after the edit.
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
    /// The events from earlier processes that have not been replayed yet.
    saved: VecDeque<Event>,
    /// The events that have been replayed or appended so far.
    pub past: Vec<Event>,
    /// Whether this process has appended any event.
    pub has_new_events: bool,
}

impl Journal {
    pub fn open(folder: &Path) -> anyhow::Result<Self> {
        let lines = SyncedLines::at(TrackedPath::of_folder(folder)?.join(FILE));
        let mut saved = VecDeque::new();
        lines.recall(FIX, |line: Line| saved.push_back(line.event))?;
        Ok(Self { lines, saved, past: Vec::new(), has_new_events: false })
    }

    pub fn upcoming(&self) -> Option<&Event> {
        self.saved.front()
    }

    /// Consumes the next saved event and returns the value that `pick` extracts from it. Returns
    /// `None` if no saved events are left. Fails if `pick` rejects the event, because the journal
    /// then does not match the run.
    pub fn replay<T>(
        &mut self,
        pick: impl FnOnce(Event) -> Option<T>,
    ) -> anyhow::Result<Option<T>> {
        let Some(event) = self.saved.pop_front() else { return Ok(None) };
        self.past.push(event.clone());
        let cause =
            format!("line {} of {FILE} is inconsistent with the lines before it", self.past.len());
        Ok(Some(pick(event).ok_or(Diagnostic::new(cause).fix(FIX))?))
    }

    pub fn append(&mut self, event: Event) -> anyhow::Result<()> {
        self.lines.append(&Line { time: Timestamp::now(), event: event.clone() })?;
        self.past.push(event);
        self.has_new_events = true;
        Ok(())
    }
}
