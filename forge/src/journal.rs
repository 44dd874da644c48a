//! The journal, `journal.jsonl`, lets the forge (the tool in which models write a program) resume a
//! run. It records each model reply, each result of the program's checks, and each edit by a
//! person. A resumed run gets its state from these events, and does none of that work again.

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
    Checked {
        version: u32,
        seconds: f64,
        checks: Vec<CheckResult>,
        /// Why the version is of no use, if it is a repair that broke nothing but did not help.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        useless: Option<String>,
    },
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
    /// The name of the `Stage`, such as `plan` or `write bot.py`.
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
    /// All events of the run, oldest first.
    pub history: Vec<Event>,
    /// Whether this process has appended any event.
    pub has_new_events: bool,
}

impl Journal {
    /// Reads the saved events, and passes each to `apply`, which returns `None` if the event does not
    /// fit those before it.
    pub fn open(
        folder: &Path,
        mut apply: impl FnMut(&Event) -> Option<()>,
    ) -> anyhow::Result<Self> {
        let lines = SyncedLines::at(TrackedPath::of_folder(folder)?.join(FILE));
        let mut history = Vec::new();
        lines.read_and_repair(DAMAGE_ADVICE, |line: Line| history.push(line.event))?;
        if let Some(index) = history.iter().position(|event| apply(event).is_none()) {
            let cause =
                format!("line {} of {FILE} is inconsistent with the lines before it", index + 1);
            return Err(Diagnostic::new(cause).fix(DAMAGE_ADVICE).into());
        }
        Ok(Self { lines, history, has_new_events: false })
    }

    pub fn append(&mut self, event: Event) -> anyhow::Result<()> {
        self.lines.append(&Line { time: Timestamp::now(), event: event.clone() })?;
        self.history.push(event);
        self.has_new_events = true;
        Ok(())
    }
}
