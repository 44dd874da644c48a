//! The run folder, from which every result is derived. `docs/run-folder.md` gives its format.

mod folder;
mod fresh;
mod games;
mod history;
mod incidents;
mod inside;
mod keep;
mod lines;
mod migration;
mod moments;
mod recorder;
mod requests;
mod run_file;
mod trials;
mod whole;

pub use folder::{RunFolder, lock};
pub use fresh::{RUNS_FOLDER, fresh_path};
pub use games::{games_length, read_distinct_games, read_games};
pub use history::{History, Identity};
pub use incidents::{Incident, IncidentKind, IncidentLog, read_incidents};
pub use inside::{holds_own_run, picture_path, written_at};
pub use keep::keep_newest_games;
pub use lines::{Bookmark, Damage, SyncedLines};
pub use moments::Moment;
pub use recorder::{Recorder, read_finished, read_journal};
pub use requests::{Outcome, Purpose, RequestLog, RequestRecord, Usage};
pub use run_file::{read_agenda, read_common_agenda, read_limits, write_limits};
pub use trials::read_distinct_trials;
pub use whole::write_whole;
