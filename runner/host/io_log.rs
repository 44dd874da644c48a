//! The last lines to and from a player, kept to explain a forfeit.

use std::collections::VecDeque;
use std::fmt;

use crate::text::shortened;

const LINES_KEPT: usize = 6;
const BYTES_KEPT: usize = 200;

/// The last two requests, each with the end of what followed it.
#[derive(Default)]
pub struct IoLog {
    previous: IoLogEntry,
    present: IoLogEntry,
}

#[derive(Default)]
struct IoLogEntry {
    sent: String,
    heard: VecDeque<String>,
    dropped: u64,
}

impl IoLog {
    pub fn sent(&mut self, lines: &str) {
        std::mem::swap(&mut self.previous, &mut self.present);
        lines.clone_into(&mut self.present.sent);
        self.present.heard.clear();
        self.present.dropped = 0;
    }

    pub fn heard(&mut self, line: &str) {
        if self.present.heard.len() == LINES_KEPT {
            self.present.heard.pop_front();
            self.present.dropped += 1;
        }
        self.present.heard.push_back(shortened(line, BYTES_KEPT));
    }

    /// The last lines since the last request.
    pub fn replies(&self) -> impl Iterator<Item = &str> {
        self.present.heard.iter().map(String::as_str)
    }
}

impl fmt::Display for IoLog {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for IoLogEntry { sent, heard, dropped } in [&self.previous, &self.present] {
            sent.lines().try_for_each(|line| writeln!(f, "  > {}", shortened(line, BYTES_KEPT)))?;
            if *dropped > 0 {
                writeln!(f, "  ({dropped} lines left out)")?;
            }
            heard.iter().try_for_each(|line| writeln!(f, "  < {line}"))?;
        }
        Ok(())
    }
}
