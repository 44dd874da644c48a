//! Reads from Linux's `/proc` what a process and its descendants are doing. On other systems, these
//! functions report no CPU times, and never report that a process is idle.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

/// The limit on the threads that are inspected, so that a fork bomb cannot stall the runner.
const MAX_THREADS: usize = 1024;

/// CPU times, summed over all threads of a process and its descendants.
#[derive(Clone, Copy, Default)]
pub struct CpuTimes {
    pub running: Duration,
    /// The time for which threads were ready to run, but had no core.
    pub waiting: Duration,
}

impl CpuTimes {
    pub fn of(process: u32) -> Option<Self> {
        let mut total = None::<Self>;
        for thread in threads_of(process) {
            let text = fs::read_to_string(thread.join("schedstat")).unwrap_or_default();
            let mut times = text.split(' ').flat_map(str::parse).map(Duration::from_nanos);
            if let Some((running, waiting)) = times.next().zip(times.next()) {
                let total = total.get_or_insert_default();
                total.running += running;
                total.waiting += waiting;
            }
        }
        total
    }

    pub fn since(self, earlier: Self) -> Self {
        Self {
            running: self.running.saturating_sub(earlier.running),
            waiting: self.waiting.saturating_sub(earlier.waiting),
        }
    }
}

/// Returns whether a thread of the process or of a descendant is running, or waiting for a core.
pub fn is_runnable(process: u32) -> bool {
    threads_of(process).iter().any(|thread| {
        // The state follows the program's name, which is in parentheses.
        let text = fs::read_to_string(thread.join("stat")).unwrap_or_default();
        text.rsplit_once(") ").is_some_and(|(_, state)| state.starts_with('R'))
    })
}

/// What a process that does nothing is waiting for.
#[derive(Clone, Copy, PartialEq)]
pub enum Idleness {
    /// The process is certain to do nothing until it gets more input. At least one thread is
    /// reading standard input, and every other thread is waiting, without a timeout, for another
    /// thread or for a child process.
    ReadsInput,
    /// The process is waiting in `select`, `poll` or `epoll` without a timeout. It is probably
    /// waiting for input, but another descriptor may wake it too.
    AwaitsEvent,
}

/// Returns what the process is waiting for, or `None` if it is working or will continue by itself.
#[cfg(target_os = "linux")]
pub fn idleness(process: u32) -> Option<Idleness> {
    let mut is_reading = false;
    let mut awaits_event = false;
    let mut has_timer = false;
    for thread in threads_of(process) {
        // The file has the number of the system call that the thread is in, then its arguments.
        let text = fs::read_to_string(thread.join("syscall")).ok()?;
        let fields = Vec::from_iter(text.split(' '));
        let call = fields[0].parse().ok()?;
        // A timeout is either a pointer or a number of milliseconds. A null pointer and -1 mean
        // that there is none.
        let is_null = |index: usize| fields.get(index + 1) == Some(&"0x0");
        let is_minus_one =
            |index: usize| fields.get(index + 1).is_some_and(|it| it.ends_with("ffffffff"));
        let is_endless = match call {
            // The first argument is the descriptor, and 0 is standard input.
            libc::SYS_read | libc::SYS_readv if is_null(0) => true,
            libc::SYS_wait4 | libc::SYS_waitid => true,
            libc::SYS_futex | libc::SYS_epoll_pwait2 => is_null(3),
            libc::SYS_ppoll => is_null(2),
            libc::SYS_pselect6 => is_null(4),
            libc::SYS_epoll_pwait => is_minus_one(3),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_poll => is_minus_one(2),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_select => is_null(4),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_epoll_wait => is_minus_one(3),
            _ => return None,
        };
        match call {
            _ if !is_endless => has_timer = true,
            libc::SYS_read | libc::SYS_readv => is_reading = true,
            libc::SYS_wait4 | libc::SYS_waitid | libc::SYS_futex => {}
            _ => awaits_event = true,
        }
    }
    // A wait with a timeout rules out `ReadsInput`, but not `AwaitsEvent`, because a runtime such
    // as Node.js keeps housekeeping timers running while its event loop waits for input.
    let reads_input = (is_reading && !has_timer).then_some(Idleness::ReadsInput);
    awaits_event.then_some(Idleness::AwaitsEvent).or(reads_input)
}

#[cfg(not(target_os = "linux"))]
pub fn idleness(_process: u32) -> Option<Idleness> {
    None
}

/// Returns the `/proc` folder of each thread of the process and its descendants.
fn threads_of(process: u32) -> Vec<PathBuf> {
    let mut threads = Vec::new();
    let mut processes = vec![process.to_string()];
    while let Some(process) = processes.pop().filter(|_| threads.len() < MAX_THREADS) {
        for thread in fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten()
        {
            let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
            processes.extend(children.split_whitespace().map(String::from));
            threads.push(thread.path());
        }
    }
    threads
}
