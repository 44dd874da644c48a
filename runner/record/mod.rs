//! The run folder, from which every result is derived. `docs/run-folder.md` gives its format.

mod folder;
mod games;
mod incidents;
mod inside;
mod keep;
mod lines;
mod moments;
mod recorder;
mod trials;

pub use folder::{RUNS_FOLDER, RunFolder, fresh_path, lock, read_agenda, read_common_agenda};
pub use games::{games_length, read_games};
pub use incidents::{Incident, IncidentKind, IncidentLog, read_incidents};
pub use inside::{holds_own_run, picture_path, written_at};
pub use keep::keep_newest_games;
pub use lines::{Bookmark, Damage, SyncedLines};
pub use moments::Moment;
pub use recorder::{Recorder, read_journal};
pub use trials::read_trials;
