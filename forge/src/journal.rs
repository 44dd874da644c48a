//! The journal, `journal.jsonl`, lets the forge (the tool in which models write a program) resume a
//! run. It records each model reply, each result of the program's checks, and each edit by a
//! person. A resumed run executes the same loop from the start, but *replays* these events: it
//! reads them from the journal instead of asking the models and running the checks again.

use std::collections::VecDeque;
use std::path::Path;

use aireversi_tour::toolkit::{Diagnostic, SyncedLines, TrackedPath};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Files;
use crate::evidence::CheckResult;

const FILE: &str = "journal.jsonl";
const DAMAGE_ADVICE: &str =
    "delete that line and those after it; the run then continues from there";

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    /// A model replied.
    Call(Call),
    /// The previous reply was unusable.
    Refused { why: String },
    /// The checks were run on a version, which is one numbered state of the program's files.
    Checked { version: u32, seconds: f64, checks: Vec<CheckResult> },
    /// A version was set aside, because it had a syntax error or was worse than the best version.
    Quarantined { version: u32, why: String },
    /// The run was resumed after a model had used up its retries, so its count of retries started
    /// again from zero.
    TriedAgain,
    /// A person edited `work/`, the folder with a copy of the best version. `files` holds the text
    /// of every file after the edit.
    EditedByPerson { changed: Vec<String>, files: Files },
}

/// One request to a model, and its reply.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Call {
    /// What the model was asked to do: `plan`, `write FILE`, `repair` or `review`.
    pub stage: String,
    pub model: String,
    pub seconds: f64,
    pub prompt_tokens: Option<u64>,
    /// The number of tokens that the model generated.
    pub tokens: Option<u64>,
    pub tokens_per_second: Option<f64>,
    /// Whether the reply was cut off before its end, for example by the token limit.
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
    /// The events that were in the file when it was opened, and have not been replayed yet.
    saved: VecDeque<Event>,
    /// The events that have been replayed or appended so far.
    pub history: Vec<Event>,
    /// Whether this process has appended any event.
    pub has_new_events: bool,
}

impl Journal {
    pub fn open(folder: &Path) -> anyhow::Result<Self> {
        let lines = SyncedLines::at(TrackedPath::of_folder(folder)?.join(FILE));
        let mut saved = VecDeque::new();
        lines.read_and_repair(DAMAGE_ADVICE, |line: Line| saved.push_back(line.event))?;
        Ok(Self { lines, saved, history: Vec::new(), has_new_events: false })
    }

    /// Returns the next event to replay, or `None` if the replay is finished.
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
        self.history.push(event.clone());
        let cause = format!(
            "line {} of {FILE} is inconsistent with the lines before it",
            self.history.len()
        );
        Ok(Some(pick(event).ok_or(Diagnostic::new(cause).fix(DAMAGE_ADVICE))?))
    }

    pub fn append(&mut self, event: Event) -> anyhow::Result<()> {
        self.lines.append(&Line { time: Timestamp::now(), event: event.clone() })?;
        self.history.push(event);
        self.has_new_events = true;
        Ok(())
    }
}
