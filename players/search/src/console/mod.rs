//! A level as an engine for other programs, over the protocols that they speak.

mod gtp;
mod nboard;

use std::io::{self, BufRead, Write};

pub use gtp::Gtp;
pub use nboard::Nboard;

const NAME: &str = "aireversi";

/// One side of a conversation in lines.
pub trait Console {
    /// Writes the answer to one line, and says whether to go on.
    fn answer(&mut self, line: &str, out: &mut dyn Write) -> io::Result<bool>;

    /// Talks over standard input and output, until told to quit or the input ends.
    fn run(&mut self) -> io::Result<()> {
        for line in io::stdin().lock().split(b'\n') {
            if !self.answer(String::from_utf8_lossy(&line?).trim(), &mut io::stdout())? {
                break;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
fn talk(mut console: impl Console, script: &str) -> String {
    let mut out = Vec::new();
    script.lines().for_each(|line| _ = console.answer(line, &mut out).unwrap());
    String::from_utf8(out).unwrap()
}
