//! The internals that `aireversi-forge` (the tool in which models write programs), the fuzzers and
//! the trainer of `tiny-vlm` use. This is not a stable API: it can change with any version of the
//! runner.

pub use crate::arbiter::{BLANK_COLOUR, Failure, StopKind};
pub use crate::cli::{Completions, Exit, expand_home, report_error};
pub use crate::config::{
    Located, ModelBuilder, ModelTable, PositionChoice, ProbeRequest, Source, Spanned, Tournament,
    real_python, resolve, schema_of,
};
pub use crate::diagnostic::{Diagnostic, Diagnostics};
pub use crate::export::{Rows, write_csv, write_games};
pub use crate::host::{MergedInfo, misspelling_hint};
pub use crate::plan::{HeldOutSet, HumanDuration, Model, ModelHost, RunSpec};
pub use crate::process::{
    Drain, Group, Interrupts, TrackedPath, UNTRUSTED_MARKER_FILE, own_program,
    sandbox_unavailable_reason,
};
pub use crate::record::{
    IncidentLog, Purpose, SyncedLines, create_run_folder, lock, write_atomically,
};
pub use crate::report::{Report, ReportOptions};
pub use crate::run::runtime;
pub use crate::supervisor::{
    Caller, IMAGE_PROBE, ModelUser, PROBE_COLOUR, PoolOptions, ProgressHook, RequestResult, Server,
    ServerPool, TEXT_PROBE,
};
pub use crate::terminal::{notice, plain_table, print, print_json, start_logging};
pub use crate::text::{counted, indented, printable, shell_quote, shortened};
pub use crate::web::GameView;
