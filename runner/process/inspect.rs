//! Reads from Linux's `/proc` what a process and its descendants are doing. On other systems, these
//! functions report no CPU times, and never report that a process is waiting for input.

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

/// Returns whether the process is certain to do nothing until it gets more input. This requires
/// that at least one thread is reading standard input, and that every other thread is waiting,
/// without a timeout, for another thread or for a child process.
#[cfg(target_os = "linux")]
pub fn is_waiting_for_input(process: u32) -> bool {
    let mut is_reading = false;
    for thread in threads_of(process) {
        // The file has the number of the system call that the thread is in, then its arguments.
        let text = fs::read_to_string(thread.join("syscall")).unwrap_or_default();
        let fields = Vec::from_iter(text.split(' '));
        // The first argument of `read` is the descriptor, and 0 is standard input. The fourth
        // argument of `futex` points to the timeout, and 0 means that there is none.
        match (fields[0].parse(), &fields[1..]) {
            (Ok(libc::SYS_read | libc::SYS_readv), ["0x0", ..]) => is_reading = true,
            (Ok(libc::SYS_wait4 | libc::SYS_waitid), _) => {}
            (Ok(libc::SYS_futex), [_, _, _, "0x0", ..]) => {}
            _ => return false,
        }
    }
    is_reading
}

#[cfg(not(target_os = "linux"))]
pub fn is_waiting_for_input(_process: u32) -> bool {
    false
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
