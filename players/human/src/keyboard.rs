//! Reads lines from standard input. All human players in the process share this one reader.

use std::io::{self, BufRead, Read};
use std::sync::LazyLock;

use tokio::sync::{Mutex, mpsc};

/// A line that is longer than this is split into pieces, and each piece is treated as a separate
/// line.
const MAX_LINE_BYTES: u64 = 4096;

/// The lines of standard input. A plain thread reads them, because a read through tokio cannot be
/// cancelled and would delay the program's exit.
static LINES: LazyLock<Mutex<mpsc::Receiver<String>>> = LazyLock::new(|| {
    let (sender, receiver) = mpsc::channel(1);
    std::thread::spawn(move || {
        let mut line = Vec::new();
        while let Ok(1..) = io::stdin().lock().take(MAX_LINE_BYTES).read_until(b'\n', &mut line) {
            if sender.blocking_send(String::from_utf8_lossy(&line).into_owned()).is_err() {
                break;
            }
            line.clear();
        }
    });
    Mutex::new(receiver)
});

/// Returns the next line, or `None` at the end of the input.
pub async fn next_line() -> Option<String> {
    LINES.lock().await.recv().await
}
