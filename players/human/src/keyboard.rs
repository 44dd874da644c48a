//! Standard input, shared by every human player.

use std::io::{self, BufRead, Read};
use std::sync::LazyLock;

use tokio::sync::{Mutex, mpsc};

/// A longer line arrives in pieces, each of them a typo.
const MAX_LINE_BYTES: u64 = 4096;

/// Read on a plain thread, because a read through tokio cannot be cancelled and would hold up
/// the end of the run.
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

/// The next line, or `None` at the end of input.
pub async fn next_line() -> Option<String> {
    LINES.lock().await.recv().await
}
