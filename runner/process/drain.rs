//! Reads a child's log stream continuously, writes it to a log file up to a size limit, and keeps
//! its last lines in memory.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::task::JoinHandle;

const MAX_LOG_BYTES: u64 = 8 << 20;
const TAIL_BYTES: usize = 2048;
const TAIL_LINES: usize = 15;

pub struct Drain {
    tail: Arc<Mutex<VecDeque<u8>>>,
    task: JoinHandle<()>,
}

/// How a child's output is captured.
#[derive(Clone, Default)]
pub struct Capture {
    pub log: Option<PathBuf>,
    /// A secret that the child knows. It is masked, so that it is never stored.
    pub secret: Option<String>,
}

impl Drain {
    pub fn start(mut stream: impl AsyncRead + Unpin + Send + 'static, capture: Capture) -> Self {
        let tail = Arc::new(Mutex::new(VecDeque::new()));
        let shared_tail = tail.clone();
        let task = tokio::spawn(async move {
            let mut log = capture.log.map(|path| Log { path, file: None });
            let mut buffer = Vec::new();
            let secret = capture.secret.unwrap_or_default();
            loop {
                buffer.reserve(16 << 10);
                let has_ended = !matches!(stream.read_buf(&mut buffer).await, Ok(1..));
                mask_secret(&mut buffer, &secret);
                // Bytes that may be the start of the secret are held back until the next read.
                let secret_prefix = (1..secret.len())
                    .rfind(|&length| buffer.ends_with(&secret.as_bytes()[..length]));
                let ready = buffer.len() - secret_prefix.filter(|_| !has_ended).unwrap_or(0);
                // Logging stops after a write error. If the disk is full, the recorder reports
                // that.
                log.take_if(|log| ready > 0 && log.append(&buffer[..ready]).is_err());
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

/// Overwrites every complete occurrence of `secret` with asterisks. An empty secret is ignored.
pub fn mask_secret(bytes: &mut [u8], secret: &str) {
    let starts = if secret.is_empty() { 0 } else { (bytes.len() + 1).saturating_sub(secret.len()) };
    for start in 0..starts {
        if bytes[start..].starts_with(secret.as_bytes()) {
            bytes[start..start + secret.len()].fill(b'*');
        }
    }
}

fn append_to_tail(tail: &mut VecDeque<u8>, more: &[u8]) {
    tail.extend(&more[more.len().saturating_sub(TAIL_BYTES)..]);
    tail.drain(..tail.len().saturating_sub(TAIL_BYTES));
}

/// The log file that all processes of one player append to. It is created on the first write.
struct Log {
    path: PathBuf,
    file: Option<File>,
}

impl Log {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            None => {
                fs::create_dir_all(self.path.parent().unwrap_or(Path::new(".")))?;
                self.file.insert(File::options().create(true).append(true).open(&self.path)?)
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
