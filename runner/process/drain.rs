//! Reads a child's log stream continuously, writes it to a log file up to a size limit, and keeps
//! its last lines in memory. Secrets are masked in both.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::task::JoinHandle;

use super::TrackedPath;
use crate::secrets;

const MAX_LOG_BYTES: u64 = 8 << 20;
/// The number of bytes from the end of the stream that are kept in memory for error messages.
const TAIL_BYTES: usize = 2048;
/// The maximum number of lines that `Drain::tail` returns.
const TAIL_LINES: usize = 15;

pub struct Drain {
    tail: Arc<Mutex<VecDeque<u8>>>,
    task: JoinHandle<()>,
}

/// The log file of one or more drains, which can be replaced while they run.
#[derive(Clone, Default)]
pub struct SharedLog(Arc<Mutex<Option<Log>>>);

impl SharedLog {
    /// Sends all later output to `path`, or to no file.
    pub fn redirect(&self, path: Option<TrackedPath>) {
        *self.0.lock().unwrap() = path.map(|path| Log { path, file: None });
    }

    pub fn at(path: Option<TrackedPath>) -> Self {
        let log = Self::default();
        log.redirect(path);
        log
    }
}

impl Drain {
    pub fn start(
        stream: impl AsyncRead + Unpin + Send + 'static,
        log: Option<TrackedPath>,
    ) -> Self {
        Self::with_shared_log(stream, SharedLog::at(log))
    }

    pub fn with_shared_log(
        mut stream: impl AsyncRead + Unpin + Send + 'static,
        SharedLog(log): SharedLog,
    ) -> Self {
        let tail = Arc::new(Mutex::new(VecDeque::new()));
        let shared_tail = tail.clone();
        let task = tokio::spawn(async move {
            let mut buffer = Vec::new();
            loop {
                buffer.reserve(16 << 10);
                let has_ended = !matches!(stream.read_buf(&mut buffer).await, Ok(1..));
                secrets::mask(&mut buffer);
                // The buffer may end in the middle of a secret, which can be masked only once the
                // rest has arrived.
                let held_back = if has_ended { 0 } else { secrets::partial_secret_len(&buffer) };
                let ready = buffer.len() - held_back;
                // Logging stops after a write error. If the disk is full, the code that saves the
                // run's results reports that.
                log.lock()
                    .unwrap()
                    .take_if(|log| ready > 0 && log.append(&buffer[..ready]).is_err());
                append_to_tail(&mut shared_tail.lock().unwrap(), &buffer[..ready]);
                buffer.drain(..ready);
                if has_ended {
                    break;
                }
                // The game runs on this thread too, so a flood of output must not starve it.
                tokio::task::yield_now().await;
            }
        });
        Self { tail, task }
    }

    /// Returns the last lines from a process that has ended, after a short wait for the remaining
    /// output.
    pub async fn finish(&mut self) -> String {
        if !self.task.is_finished() {
            let _ = tokio::time::timeout(Duration::from_millis(100), &mut self.task).await;
        }
        self.tail()
    }

    pub fn tail(&self) -> String {
        let mut tail = self.tail.lock().unwrap();
        let text = String::from_utf8_lossy(tail.make_contiguous());
        let lines: Vec<_> = text.trim_end().lines().collect();
        lines[lines.len().saturating_sub(TAIL_LINES)..].join("\n")
    }
}

impl Drop for Drain {
    fn drop(&mut self) {
        self.task.abort();
    }
}

fn append_to_tail(tail: &mut VecDeque<u8>, more: &[u8]) {
    tail.extend(&more[more.len().saturating_sub(TAIL_BYTES)..]);
    tail.drain(..tail.len().saturating_sub(TAIL_BYTES));
}

/// The log file that all processes of one player append to. It is created on the first write.
struct Log {
    path: TrackedPath,
    file: Option<File>,
}

impl Log {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            None => {
                let path = self.path.create_parent()?;
                self.file.insert(File::options().create(true).append(true).open(path)?)
            }
        };
        let length = file.metadata()?.len();
        if length >= MAX_LOG_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        file.write_all(bytes)?;
        if length + bytes.len() as u64 >= MAX_LOG_BYTES {
            writeln!(file, "\n[aireversi-tour keeps only the first {} MiB]", MAX_LOG_BYTES >> 20)?;
        }
        Ok(())
    }
}
