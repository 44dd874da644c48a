//! Makes the failure of a Python player easier for a model to act on. It shortens tracebacks, and
//! says which of the player's lines ran for the input that it failed on.

use std::path::Path;

use serde::Deserialize;

use crate::Files;

const TRACER_FILE: &str = "forge_trace.py";
const TRACER: &str = include_str!("trace.py");
const REPORT_PREFIX: &str = "TRACE ";

/// The errors that the sandbox causes. Their own text does not say so.
const SANDBOX_ERRORS: [&str; 2] = ["Operation not permitted", "can't start new thread"];
const SANDBOX_HINT: &str = "hint: it may only compute, read standard input and print; remove the code that does anything else";

/// What `trace.py` reports.
#[derive(Deserialize)]
struct Report {
    input: String,
    lines: Vec<String>,
    variables: Vec<String>,
}

/// Returns the command and the files that run the player under the tracer, or `None` if the player
/// is not a Python script.
pub fn traced(command: &[String], files: &Files) -> Option<(Vec<String>, Files)> {
    let [python, script, ..] = command else { return None };
    (python.contains("python") && files.contains_key(script)).then(|| {
        let mut command = command.to_vec();
        command.insert(1, TRACER_FILE.to_owned());
        let mut files = files.clone();
        files.insert(TRACER_FILE.to_owned(), TRACER.to_owned());
        (command, files)
    })
}

/// Describes the last report in the failure of a traced player.
pub fn describe_trace(detail: &str) -> Option<String> {
    let json = detail.lines().rev().find_map(|line| line.trim().strip_prefix(REPORT_PREFIX))?;
    let Report { input, lines, variables } = serde_json::from_str(json).ok()?;
    let mut text = format!("the last lines of its code that ran after it read `{input}`:");
    text.extend(lines.iter().map(|line| format!("\n  {line}")));
    if !variables.is_empty() {
        text += &format!("\nits variables were then: {}", variables.join("; "));
    }
    Some(text)
}

/// Removes from a failure what a model cannot use: the path of `code`, which is the player's folder,
/// and the parts of a traceback that are in Python's own library.
pub fn tidy(detail: &str, code: &Path) -> String {
    let detail = detail.replace(&format!("{}/", code.display()), "");
    let depth = |line: &str| line.len() - line.trim_start().len();
    let mut skipped_depth = None;
    let is_useful = |line: &&str| {
        skipped_depth = skipped_depth.filter(|&skipped| depth(line) > skipped);
        if line.trim_start().starts_with("File \"/") {
            skipped_depth = Some(depth(line));
        }
        skipped_depth.is_none() && !line.chars().all(|c| " ^~".contains(c))
    };
    let mut lines = Vec::from_iter(detail.lines().filter(is_useful));
    lines.extend(SANDBOX_ERRORS.iter().any(|error| detail.contains(error)).then_some(SANDBOX_HINT));
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_traceback_keeps_only_the_players_own_lines() {
        let detail = "bot ended\n  Traceback:\n    File \"/run/1/bot.py\", line 2\n      start()\n      ^^^^^^^\n    \
            File \"/lib/threading.py\", line 9\n      _start()\n  RuntimeError: can't start new thread";
        let expected = "bot ended\n  Traceback:\n    File \"bot.py\", line 2\n      start()\n  RuntimeError: can't start new thread";
        assert_eq!(tidy(detail, Path::new("/run/1")), format!("{expected}\n{SANDBOX_HINT}"));
    }
}
