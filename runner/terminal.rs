//! Terminal output. Results go to standard output. Logs go to standard error, where they are
//! printed above the progress bar so that they do not break it.

use std::io::{self, LineWriter, Write};
use std::sync::LazyLock;
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use anyhow::Context;
use comfy_table::{CellAlignment, LineStyle, Table, TableStyle};
use indicatif::{
    HumanDuration, MultiProgress, ProgressBar, ProgressFinish, ProgressState, ProgressStyle,
};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::process::STDOUT;
use crate::secrets::masked;
use crate::text::printable;

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// The output stream on which boards are shown and people are asked for moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Screen {
    Stdout,
    Stderr,
}

impl Screen {
    pub fn writer(self) -> Box<dyn Write + Send> {
        match self {
            Self::Stdout => {
                let lines: Box<dyn Write + Send> = Box::new(LineWriter::new(&*STDOUT));
                Box::new(AutoStream::new(lines, AutoStream::choice(&*STDOUT)))
            }
            Self::Stderr => Box::new(anstream::stderr()),
        }
    }

    pub fn is_coloured(self) -> bool {
        ColorChoice::Never
            != match self {
                Self::Stdout => AutoStream::choice(&*STDOUT),
                Self::Stderr => AutoStream::choice(&io::stderr()),
            }
    }
}

/// Returns a progress bar. It is drawn only if `shown` is true and standard error is a terminal.
pub fn progress_bar(done: u64, total: u64, unit: &'static str, shown: bool) -> ProgressBar {
    let style = ProgressStyle::with_template(
        "{bar:32.green/dim} {pos}/{len} {msg}s, {elapsed} gone{time_left}{prefix}",
    );
    let time_left = move |state: &ProgressState, out: &mut dyn std::fmt::Write| {
        if state.pos() > done {
            let _ = write!(out, ", about {:#} left", HumanDuration(state.eta()));
        }
    };
    let bar = ProgressBar::hidden()
        .with_style(style.expect("the template is valid").with_key("time_left", time_left))
        .with_message(unit)
        .with_position(done);
    bar.set_length(total);
    bar.reset_eta();
    if shown && !BARS.is_hidden() {
        BARS.add(bar.clone()).enable_steady_tick(Duration::from_millis(250));
    }
    bar.with_finish(ProgressFinish::AndClear)
}

/// A line under the progress bar that says what is going on.
#[derive(Default)]
pub struct StatusLine(Option<ProgressBar>);

impl StatusLine {
    /// Returns whether standard error is a terminal, in which a line can be redrawn.
    pub fn is_available() -> bool {
        !BARS.is_hidden()
    }

    /// Shows the text, or removes the line if there is none.
    pub fn set(&mut self, text: Option<String>) {
        match text {
            Some(text) => {
                let style =
                    ProgressStyle::with_template("{wide_msg}").expect("the template is valid");
                let line = self
                    .0
                    .get_or_insert_with(|| BARS.add(ProgressBar::no_length().with_style(style)));
                line.set_message(printable(&text));
            }
            None => {
                if let Some(line) = self.0.take() {
                    line.finish_and_clear();
                    BARS.remove(&line);
                }
            }
        }
    }
}

/// Returns the width of standard output in columns. A file or a pipe has no limit.
pub fn stdout_width() -> usize {
    terminal_size::terminal_size_of(&*STDOUT).map_or(usize::MAX, |(width, _)| width.0.into())
}

/// Formats a table. The column at index `first_number` and all later columns hold numbers, and are
/// aligned to the right.
pub fn plain_table(
    header: Vec<String>,
    rows: impl Iterator<Item = Vec<String>>,
    first_number: usize,
) -> String {
    let mut table = Table::new();
    table.load_style(TableStyle::new().header_separator(LineStyle::none().fill('─')));
    table
        .set_header(header)
        .add_rows(rows.map(|row| row.iter().map(|cell| printable(cell)).collect::<Vec<_>>()));
    table
        .column_iter_mut()
        .skip(first_number)
        .for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    table.trim_fmt()
}

/// Prints a result on standard output. A pipe that the reader has closed, as `head` does, is not an
/// error.
pub fn print(text: impl std::fmt::Display) -> anyhow::Result<()> {
    match Screen::Stdout.writer().write_all(format!("{text}\n").as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

pub fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    print(serde_json::to_string(value)?)
}

/// Prints a message on standard error. Write errors are ignored, so that a run continues after its
/// terminal is closed.
pub fn notice(text: impl std::fmt::Display) {
    let text = masked(text.to_string());
    let _ = BARS.suspend(|| writeln!(anstream::stderr(), "{text}"));
}

/// Starts logging warnings and progress messages. With `verbose`, every line sent to or received
/// from a player is logged too.
pub fn start_logging(verbose: bool) {
    LazyLock::force(&STDOUT);
    let level = if verbose { Level::DEBUG } else { Level::INFO };
    let lines = tracing_subscriber::fmt::layer().with_writer(|| LogWriter).with_target(false);
    // The names of all our crates start with this prefix.
    let ours = Targets::new().with_target("aireversi", level);
    tracing_subscriber::registry().with(lines.without_time().with_filter(ours)).init();
}

struct LogWriter;

impl Write for LogWriter {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        notice(printable(String::from_utf8_lossy(line).trim()));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
