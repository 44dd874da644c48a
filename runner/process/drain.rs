//! A child's log stream: always drained, logged up to a limit, and its end kept at hand.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::task::JoinHandle;

const LOG_BYTES: u64 = 8 << 20;
const TAIL_BYTES: usize = 2048;
const TAIL_LINES: usize = 15;

pub struct Drain {
    tail: Arc<Mutex<VecDeque<u8>>>,
    task: JoinHandle<()>,
}

/// What becomes of a child's output.
#[derive(Clone, Default)]
pub struct Capture {
    pub log: Option<PathBuf>,
    /// Text that the child knows, and that must be kept nowhere.
    pub secret: Option<String>,
}

impl Drain {
    pub fn start(mut stream: impl AsyncRead + Unpin + Send + 'static, capture: Capture) -> Self {
        let tail = Arc::new(Mutex::new(VecDeque::new()));
        let kept = tail.clone();
        let task = tokio::spawn(async move {
            let mut log = capture.log.map(|path| Log { path, file: None });
            let mut buffer = Vec::new();
            let secret = capture.secret.unwrap_or_default();
            loop {
                buffer.reserve(16 << 10);
                let has_ended = !matches!(stream.read_buf(&mut buffer).await, Ok(1..));
                blank_out(&mut buffer, &secret);
                // What may be the start of the secret waits for the next read.
                let begun = (1..secret.len())
                    .rfind(|&length| buffer.ends_with(&secret.as_bytes()[..length]));
                let whole = buffer.len() - begun.filter(|_| !has_ended).unwrap_or(0);
                // A log that cannot be written is given up: the record reports a full disk.
                log.take_if(|log| whole > 0 && log.append(&buffer[..whole]).is_err());
                keep_end(&mut kept.lock().unwrap(), &buffer[..whole]);
                buffer.drain(..whole);
                if has_ended {
                    break;
                }
                // A flood must not keep this thread from its game.
                tokio::task::yield_now().await;
            }
        });
        Self { tail, task }
    }

    /// The last lines of a process that has ended.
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

/// Writes stars over each whole `secret`, unless that is empty.
pub fn blank_out(bytes: &mut [u8], secret: &str) {
    let starts = if secret.is_empty() { 0 } else { (bytes.len() + 1).saturating_sub(secret.len()) };
    for start in 0..starts {
        if bytes[start..].starts_with(secret.as_bytes()) {
            bytes[start..start + secret.len()].fill(b'*');
        }
    }
}

fn keep_end(tail: &mut VecDeque<u8>, more: &[u8]) {
    tail.extend(&more[more.len().saturating_sub(TAIL_BYTES)..]);
    tail.drain(..tail.len().saturating_sub(TAIL_BYTES));
}

/// A file that all processes of one player append to, made when there is something to say.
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
        if length >= LOG_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        file.write_all(bytes)?;
        if length + bytes.len() as u64 >= LOG_BYTES {
            writeln!(file, "\n[aireversi-tour keeps only the first {} MiB]", LOG_BYTES >> 20)?;
        }
        Ok(())
    }
}
