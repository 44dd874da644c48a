//! The run folder, from which every result is derived. `docs/run-folder.md` gives its format.

mod folder;
mod games;
mod incidents;
mod lines;
mod recorder;

pub use folder::{RunFolder, fresh_path, read_plan};
pub use games::read_results;
pub use incidents::{Incident, IncidentKind, IncidentLog, read_incidents};
pub use recorder::Recorder;
