//! Starting Chromium so that it has no network, none of our environment, and its own sandbox.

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

/// For each of its processes.
const MEMORY: u64 = 2 << 30;
const NOBODY: u32 = 65_534;

/// Becomes the browser, whose DevTools pipe is this process's input and output.
pub fn confine_browser(
    browser: &Path,
    profile: &Path,
    flags: &[OsString],
) -> anyhow::Result<Infallible> {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >&2"#]).arg(browser).args(flags);
    command
        .env_clear()
        .env("PATH", "/usr/bin:/bin")
        .env("HOME", profile)
        .env("TMPDIR", profile)
        .current_dir("/");
    std::fs::set_permissions(profile, PermissionsExt::from_mode(0o700))?;
    // As root, Chromium runs only with its sandbox off.
    if geteuid().is_root() {
        std::os::unix::fs::chown(profile, Some(NOBODY), Some(NOBODY))?;
        command.uid(NOBODY).gid(NOBODY);
    }
    setrlimit(Resource::Data, Rlimit { current: Some(MEMORY), maximum: Some(MEMORY) })?;
    seccompiler::apply_filter(&without_network()?)?;
    Err(command.exec().into())
}

/// A page's policy does not stop WebRTC or a lookup of a name, so no such socket can be made at all.
fn without_network() -> anyhow::Result<BpfProgram> {
    let is_not = |family: i32| {
        SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Ne, family as u64)
    };
    let is_outward = SeccompRule::new(vec![is_not(libc::AF_UNIX)?, is_not(libc::AF_NETLINK)?])?;
    let denied = BTreeMap::from([
        (libc::SYS_socket, vec![is_outward]),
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
