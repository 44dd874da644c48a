//! Runs the bundled Reversi player as an engine for other programs, over the Go Text Protocol (GTP)
//! or the protocol of the NBoard GUI.

mod clock;
mod gtp;
mod nboard;
mod retrograde;

use std::io::{self, BufRead, Write};

pub use gtp::Gtp;
pub use nboard::Nboard;

const NAME: &str = "aireversi";

/// The engine side of a line-based protocol.
pub trait Console {
    /// Writes the reply to one line. Returns `false` if the engine should quit.
    fn answer(&mut self, line: &str, out: &mut dyn Write) -> io::Result<bool>;

    /// Returns the lines of standard input, in the order in which they are to be answered.
    fn input(&self) -> Box<dyn Iterator<Item = io::Result<String>>> {
        Box::new(stdin_lines())
    }

    /// Serves standard input and output until a quit command or the end of the input.
    fn run(&mut self) -> io::Result<()> {
        for line in self.input() {
            if !self.answer(&line?, &mut io::stdout())? {
                break;
            }
        }
        Ok(())
    }
}

fn stdin_lines() -> impl Iterator<Item = io::Result<String>> {
    let lines = io::stdin().lock().split(b'\n');
    lines.map(|line| Ok(String::from_utf8_lossy(&line?).trim().to_owned()))
}

#[cfg(test)]
fn run_script(mut console: impl Console, script: &str) -> String {
    let mut out = Vec::new();
    script.lines().for_each(|line| _ = console.answer(line, &mut out).unwrap());
    String::from_utf8(out).unwrap()
}
