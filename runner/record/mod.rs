//! The run folder, from which every result is derived. `docs/run-folder.md` gives its format.

mod folder;
mod games;
mod incidents;
mod lines;
mod moments;
mod recorder;
mod trials;

pub use folder::{RunFolder, fresh_path, read_agenda};
pub use games::read_games;
pub use incidents::{Incident, IncidentKind, IncidentLog, read_incidents};
pub use lines::Bookmark;
pub use moments::Moment;
pub use recorder::Recorder;
pub use trials::read_trials;
