//! Reads and writes the run folder. Its files, together called the record, hold every game, trial
//! and request of a run, and all results are computed from them. `docs/run-folder.md` describes the
//! format.
//!
//! A trial is one question of a probe, which is a run that asks players about fixed positions. A
//! request is one call to a model's server.

mod atomic;
mod cut_offs;
mod folder;
mod game_line;
mod games;
mod history;
mod incidents;
mod lines;
mod migration;
mod naming;
mod pictures;
mod recorder;
mod replay_steps;
mod request_log;
mod requests;
mod retention;
mod run_file;
mod safe_path;
mod trials;

pub use atomic::write_atomically;
pub use cut_offs::{MAX_CUT_OFF_REPLIES, is_stopped_by_cut_offs};
pub use folder::{RunFolder, is_being_played, lock, reconcile, results_size};
pub use games::{games_file_size, read_distinct_games, read_games};
pub use history::{History, Identity};
pub use incidents::{Incident, IncidentKind, IncidentLog, read_incidents};
pub use lines::{CorruptLine, LineOffset, SyncedLines};
pub use naming::{RUNS_FOLDER, create_run_folder};
pub use pictures::{repair_pictures, restore_picture};
pub use recorder::{Recorder, journal_ids, read_finished, read_journal};
pub use replay_steps::ReplayStep;
pub use request_log::RequestLog;
pub use requests::{Outcome, PeakUsage, Purpose, RequestRecord, Usage};
pub use retention::keep_newest_games;
pub use run_file::{
    count_extensions, read_common_run_spec, read_limits, read_outline, read_run_spec,
    read_start_time, write_limits,
};
pub use safe_path::{find_runs, picture_path, run_under, written_at};
pub use trials::read_distinct_trials;
