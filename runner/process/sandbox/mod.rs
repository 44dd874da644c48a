//! Running code that is not trusted. Each way in replaces this process, and returns only if it cannot.

#[cfg(target_os = "linux")]
mod browser;
#[cfg(target_os = "linux")]
mod program;

#[cfg(not(target_os = "linux"))]
pub use elsewhere::*;
#[cfg(target_os = "linux")]
pub use {
    browser::confine_browser,
    program::{confine, sandbox_obstacle},
};

/// Code in a folder that has a file of this name is always confined.
pub const UNTRUSTED_MARK: &str = "UNTRUSTED";

#[cfg(not(target_os = "linux"))]
mod elsewhere {
    use std::convert::Infallible;
    use std::ffi::OsString;
    use std::path::Path;

    const WHY: &str = "the sandbox needs Linux";

    pub fn sandbox_obstacle() -> Option<String> {
        Some(WHY.to_owned())
    }

    pub fn confine(_: &Path, _: &[OsString]) -> anyhow::Result<Infallible> {
        anyhow::bail!(WHY)
    }

    pub fn confine_browser(_: &Path, _: &Path, _: &[OsString]) -> anyhow::Result<Infallible> {
        anyhow::bail!(WHY)
    }
}
