//! Runs untrusted code in a sandbox. Each `confine` function replaces this process with the
//! confined program, and returns only on failure.

#[cfg(target_os = "linux")]
mod browser;
#[cfg(target_os = "linux")]
mod program;

#[cfg(not(target_os = "linux"))]
pub use unsupported::*;
#[cfg(target_os = "linux")]
pub use {
    browser::confine_browser,
    program::{confine, sandbox_unavailable_reason},
};

/// Code is always sandboxed if its folder has a file with this name.
pub const UNTRUSTED_MARKER_FILE: &str = "UNTRUSTED";

#[cfg(not(target_os = "linux"))]
mod unsupported {
    use std::convert::Infallible;
    use std::ffi::OsString;
    use std::path::Path;

    const REASON: &str = "the sandbox needs Linux";

    pub fn sandbox_unavailable_reason() -> Option<String> {
        Some(REASON.to_owned())
    }

    pub fn confine(_: &Path, _: &[OsString]) -> anyhow::Result<Infallible> {
        anyhow::bail!(REASON)
    }

    pub fn confine_browser(_: &Path, _: &Path, _: &[OsString]) -> anyhow::Result<Infallible> {
        anyhow::bail!(REASON)
    }
}
