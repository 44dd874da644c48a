//! The parts that `aireversi-forge` is built from. They change with the runner, and promise nothing.

pub use crate::arbiter::Failure;
pub use crate::cli::{Exit, complain};
pub use crate::config::{ModelDraft, ModelTable, Placed, Source, resolve};
pub use crate::mistake::{Mistake, Mistakes};
pub use crate::plan::{Model, ModelHost, Time};
pub use crate::process::{
    Drain, Group, Interrupts, Keeping, UNTRUSTED_MARK, own_program, sandbox_obstacle,
};
pub use crate::record::{IncidentLog, SyncedLines, fresh_path, lock};
pub use crate::report::plain_table;
pub use crate::run::runtime;
pub use crate::supervisor::{Fleet, Server, Tenant};
pub use crate::terminal::{notice, print, print_json, start_logging};
pub use crate::text::{counted, indented, printable, shell_word, shortened};
