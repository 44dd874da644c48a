//! Keeps the last lines sent to and received from a player, to explain why it crashed, timed out or
//! broke the protocol.

use std::collections::VecDeque;
use std::fmt;

use crate::text::shortened;

const MAX_LINES: usize = 6;
const MAX_LINE_BYTES: usize = 200;

/// The last two requests, each with the last lines that were received after it.
#[derive(Default)]
pub struct IoLog {
    previous: IoLogEntry,
    current: IoLogEntry,
}

#[derive(Default)]
struct IoLogEntry {
    sent: String,
    received: VecDeque<String>,
    dropped: u64,
}

impl IoLog {
    pub fn sent(&mut self, lines: &str) {
        std::mem::swap(&mut self.previous, &mut self.current);
        lines.clone_into(&mut self.current.sent);
        self.current.received.clear();
        self.current.dropped = 0;
    }

    pub fn received(&mut self, line: &str) {
        if self.current.received.len() == MAX_LINES {
            self.current.received.pop_front();
            self.current.dropped += 1;
        }
        self.current.received.push_back(shortened(line, MAX_LINE_BYTES));
    }

    /// Returns the last lines that were received since the last request.
    pub fn replies(&self) -> impl Iterator<Item = &str> {
        self.current.received.iter().map(String::as_str)
    }
}

impl fmt::Display for IoLog {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for IoLogEntry { sent, received, dropped } in [&self.previous, &self.current] {
            sent.lines()
                .try_for_each(|line| writeln!(f, "  > {}", shortened(line, MAX_LINE_BYTES)))?;
            if *dropped > 0 {
                writeln!(f, "  ({dropped} lines left out)")?;
            }
            received.iter().try_for_each(|line| writeln!(f, "  < {line}"))?;
        }
        Ok(())
    }
}
