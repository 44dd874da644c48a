//! Starts Chromium with no network access, none of the runner's environment variables, and its own
//! sandbox turned on. It is used to run web pages that a model wrote.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use rustix::process::{Resource, Rlimit, geteuid, setrlimit};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

/// The memory limit for each of the browser's processes, in bytes.
const MAX_MEMORY_BYTES: u64 = 2 << 30;
/// The user id and group id of the unprivileged user `nobody`.
const NOBODY: u32 = 65_534;

/// Replaces this process with the browser. This process's standard input and output become the
/// browser's DevTools pipe.
pub fn confine_browser(
    browser: &Path,
    profile: &Path,
    flags: &[OsString],
) -> anyhow::Result<Infallible> {
    let mut command = Command::new("/bin/sh");
    // Chromium reads DevTools commands from descriptor 3 and replies on descriptor 4, so the shell
    // moves standard input and output there.
    command.args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >&2"#]).arg(browser).args(flags);
    command
        .env_clear()
        .env("PATH", "/usr/bin:/bin")
        .env("HOME", profile)
        .env("TMPDIR", profile)
        .current_dir("/");
    std::fs::set_permissions(profile, PermissionsExt::from_mode(0o700))?;
    // Chromium refuses to run as root with its sandbox on, so it is run as `nobody`.
    if geteuid().is_root() {
        std::os::unix::fs::chown(profile, Some(NOBODY), Some(NOBODY))?;
        command.uid(NOBODY).gid(NOBODY);
    }
    setrlimit(
        Resource::Data,
        Rlimit { current: Some(MAX_MEMORY_BYTES), maximum: Some(MAX_MEMORY_BYTES) },
    )?;
    seccompiler::apply_filter(&no_network_filter()?)?;
    Err(command.exec().into())
}

/// Returns a seccomp filter that forbids creating network sockets. A page's content security policy
/// is not enough, because it does not stop WebRTC or DNS lookups.
fn no_network_filter() -> anyhow::Result<BpfProgram> {
    let is_not = |family: i32| {
        SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Ne, family as u64)
    };
    let is_network = SeccompRule::new(vec![is_not(libc::AF_UNIX)?, is_not(libc::AF_NETLINK)?])?;
    let denied = BTreeMap::from([
        (libc::SYS_socket, vec![is_network]),
        // io_uring can create sockets too. An empty list of rules matches every call.
        (libc::SYS_io_uring_setup, Vec::new()),
    ]);
    let refusal = SeccompAction::Errno(libc::EACCES as u32);
    Ok(SeccompFilter::new(
        denied,
        SeccompAction::Allow,
        refusal,
        std::env::consts::ARCH.try_into()?,
    )?
    .try_into()?)
}
