//! Confines a program so that it can only compute, use its pipes, and read its own folder and its
//! language runtime.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::ensure;
use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, path_beneath_rules,
};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use seccompiler::SeccompCmpOp::{Eq, MaskedEq};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCondition, SeccompFilter, SeccompRule,
};

/// The resource limits of a confined program: 1 GiB of address space, 256 open files, and no core
/// dumps.
const LIMITS: [(Resource, u64); 3] =
    [(Resource::As, 1 << 30), (Resource::Nofile, 256), (Resource::Core, 0)];
/// The system files and folders that every confined program may read.
const RUNTIME_PATHS: [&str; 9] = [
    "/lib",
    "/lib64",
    "/usr/lib",
    "/usr/lib64",
    "/usr/local/lib",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/dev/null",
    "/dev/urandom",
];

/// Returns the reason why the sandbox is unavailable on this system, or `None` if it is available.
pub fn sandbox_unavailable_reason() -> Option<String> {
    let why = file_rules().err().or(syscall_rules().err())?;
    Some(format!("the sandbox needs Linux 5.13 or later, with Landlock on ({why})"))
}

/// Replaces this process with the program, confined to the working folder.
pub fn confine(program: &Path, arguments: &[OsString]) -> anyhow::Result<Infallible> {
    let readable = RUNTIME_PATHS
        .iter()
        .map(PathBuf::from)
        .chain(installation_paths(program)?)
        .chain([".".into()]);
    let rules =
        file_rules()?.add_rules(path_beneath_rules(readable, AccessFs::from_read(ABI::V1)))?;
    for (resource, limit) in LIMITS {
        let limit = Some(limit.min(getrlimit(resource).maximum.unwrap_or(limit)));
        setrlimit(resource, Rlimit { current: limit, maximum: limit })?;
    }
    close_inherited_files()?;
    rules.restrict_self()?;
    seccompiler::apply_filter(&syscall_rules()?)?;
    Err(Command::new(program).args(arguments).env_clear().env("LANG", "C.UTF-8").exec().into())
}

/// Returns the paths that the program needs to read in order to run: its own file and, if it is in
/// a `bin` folder or links into one, the libraries next to that folder.
fn installation_paths(program: &Path) -> std::io::Result<Vec<PathBuf>> {
    let real = program.canonicalize()?;
    let bins =
        [program, &real].into_iter().filter_map(Path::parent).filter(|it| it.ends_with("bin"));
    let beside =
        bins.flat_map(|bin| ["lib", "lib64", "pyvenv.cfg"].map(|it| bin.with_file_name(it)));
    Ok(beside.chain([real.clone()]).collect())
}

/// Marks all descriptors above standard error as close-on-exec, because the process that started
/// the runner may have left some open.
#[allow(unsafe_code, reason = "no safe call reaches descriptors that nothing here owns")]
fn close_inherited_files() -> anyhow::Result<()> {
    // SAFETY: the call takes no pointer, and closes nothing until the program replaces this
    // process.
    let outcome =
        unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) };
    ensure!(outcome == 0, std::io::Error::last_os_error());
    Ok(())
}

/// Returns Landlock rules that deny all access to files. The caller adds the exceptions.
fn file_rules() -> anyhow::Result<RulesetCreated> {
    let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    Ok(strict.handle_access(AccessFs::from_all(ABI::V1))?.create()?)
}

/// Returns a seccomp filter that allows only the listed system calls. The program cannot create
/// sockets, threads or processes, send signals or change files, even as root. Since it has one
/// thread, the game clock bounds its CPU time and `LIMITS` bounds its memory.
fn syscall_rules() -> anyhow::Result<BpfProgram> {
    use libc::*;
    let always_allowed = [
        SYS_read,
        SYS_readv,
        SYS_pread64,
        SYS_write,
        SYS_writev,
        SYS_close,
        SYS_lseek,
        SYS_dup,
        SYS_dup3,
        SYS_fstat,
        SYS_newfstatat,
        SYS_statx,
        SYS_faccessat,
        SYS_faccessat2,
        SYS_readlinkat,
        SYS_getdents64,
        SYS_getcwd,
        SYS_brk,
        SYS_mmap,
        SYS_munmap,
        SYS_mremap,
        SYS_mprotect,
        SYS_madvise,
        SYS_rt_sigaction,
        SYS_rt_sigprocmask,
        SYS_rt_sigreturn,
        SYS_sigaltstack,
        SYS_setitimer,
        SYS_restart_syscall,
        SYS_clock_gettime,
        SYS_clock_getres,
        SYS_clock_nanosleep,
        SYS_nanosleep,
        SYS_gettimeofday,
        SYS_times,
        SYS_getrusage,
        SYS_ppoll,
        SYS_pselect6,
        SYS_futex,
        SYS_set_robust_list,
        SYS_set_tid_address,
        SYS_rseq,
        SYS_sched_yield,
        SYS_sched_getaffinity,
        SYS_getpid,
        SYS_gettid,
        SYS_getuid,
        SYS_geteuid,
        SYS_getgid,
        SYS_getegid,
        SYS_getrandom,
        SYS_uname,
        SYS_sysinfo,
        SYS_execve,
        SYS_exit,
        SYS_exit_group,
    ];
    #[cfg(target_arch = "x86_64")]
    let always_allowed = always_allowed.into_iter().chain([
        SYS_arch_prctl,
        SYS_access,
        SYS_stat,
        SYS_lstat,
        SYS_readlink,
        SYS_dup2,
        SYS_poll,
        SYS_select,
    ]);
    // This builds a rule that matches if the system call's argument at this index passes the test.
    let when = |argument, test, value: u64| {
        SeccompRule::new(vec![SeccompCondition::new(
            argument,
            SeccompCmpArgLen::Qword,
            test,
            value,
        )?])
    };
    let second_is =
        |values: &[u64]| values.iter().map(|&it| when(1, Eq, it)).collect::<Result<Vec<_>, _>>();
    let changes_a_file = (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC) as u64;
    let mut allowed = BTreeMap::from([
        // A file may be opened only if none of these flags is set, so only for reading.
        (SYS_openat, vec![when(2, MaskedEq(changes_a_file), 0)?]),
        // `prlimit64` is allowed only if its pointer to a new limit is null, so that it can read
        // limits but not change them.
        (SYS_prlimit64, vec![when(2, Eq, 0)?]),
        (
            SYS_fcntl,
            second_is(
                &[F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_DUPFD, F_DUPFD_CLOEXEC].map(|it| it as u64),
            )?,
        ),
        (SYS_ioctl, second_is(&[TCGETS, FIOCLEX, FIONBIO, FIONREAD].map(|it| it as _))?),
    ]);
    allowed.extend(always_allowed.into_iter().map(|call| (call, Vec::new())));
    let refusal = SeccompAction::Errno(EPERM as u32);
    let arch = std::env::consts::ARCH.try_into()?;
    Ok(SeccompFilter::new(allowed, refusal, SeccompAction::Allow, arch)?.try_into()?)
}
