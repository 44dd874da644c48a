//! Runs a level as an engine for other programs, over GTP or NBoard.

mod gtp;
mod nboard;

use std::io::{self, BufRead, Write};

pub use gtp::Gtp;
pub use nboard::Nboard;

const NAME: &str = "aireversi";

/// The engine side of a line-based protocol.
pub trait Console {
    /// Writes the reply to one line. Returns `false` if the engine should quit.
    fn answer(&mut self, line: &str, out: &mut dyn Write) -> io::Result<bool>;

    /// Serves standard input and output until a quit command or the end of the input.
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
fn run_script(mut console: impl Console, script: &str) -> String {
    let mut out = Vec::new();
    script.lines().for_each(|line| _ = console.answer(line, &mut out).unwrap());
    String::from_utf8(out).unwrap()
}
