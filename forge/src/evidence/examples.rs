//! Finds an example exchange that a player gets wrong. A result such as "it lost 80 games" does not
//! tell a small model what to change, but one wrong answer beside the right one does.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use aireversi_tour::toolkit::{Drain, Group, own_program, real_python, shortened};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::python;
use crate::Files;
use crate::contract::{Contract, Example};
use crate::folder::write_files;

const TIMEOUT: Duration = Duration::from_secs(5);
/// The earlier lines of an example only prepare for its last ones, and would distract the model.
const MAX_LINES_SHOWN: usize = 2;
const MAX_ANSWER_BYTES: usize = 200;

/// Describes the first example that the player gets wrong.
pub async fn first_mistake(
    contract: &Contract,
    examples: &[Example],
    files: &Files,
) -> anyhow::Result<Option<String>> {
    let Some(player) = contract.player.as_ref().filter(|_| !examples.is_empty()) else {
        return Ok(None);
    };
    let (command, files) =
        python::traced(player, files).unwrap_or_else(|| (player.clone(), files.clone()));
    let scratch = tempfile::tempdir()?;
    write_files(scratch.path(), contract, &files)?;
    for Example { send, answer, because } in examples {
        let (printed, log) = exchange(&command, scratch.path(), send).await?;
        let last = printed.lines().next_back().map(str::trim);
        if last != Some(answer) {
            let sent = send[send.len().saturating_sub(MAX_LINES_SHOWN)..].join("` and then `");
            let came = last.map_or("nothing".to_owned(), |it| {
                format!("`{}`", shortened(it, MAX_ANSWER_BYTES))
            });
            let mut text = format!(
                "For example, it was sent `{sent}`.\nexpected: `{answer}`, because {because}\nit printed: {came}"
            );
            text.extend(python::describe_trace(&log).map(|trace| format!("\n{trace}")));
            return Ok(Some(text));
        }
    }
    Ok(None)
}

/// Runs the player in the sandbox with these lines as its input. Returns the end of its standard
/// output and of its standard error.
async fn exchange(
    player: &[String],
    folder: &Path,
    lines: &[String],
) -> anyhow::Result<(String, String)> {
    let program =
        which::which_in(&player[0], std::env::var_os("PATH"), folder)?.display().to_string();
    let mut command = Command::new(own_program());
    command
        .args(["internal", "confine", "--"])
        .arg(real_python(&program).unwrap_or(program))
        .args(&player[1..]);
    command.current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut group = Group::spawn(&mut command)?;
    let mut printed = Drain::start(group.leader.stdout.take().expect("it is piped"), None);
    let mut log = Drain::start(group.leader.stderr.take().expect("it is piped"), None);
    let mut input = group.leader.stdin.take().expect("it is piped");
    // A player that ends early or hangs is judged by what it has printed, so errors are ignored.
    let _ = tokio::time::timeout(TIMEOUT, async {
        let _ = input.write_all(format!("{}\n", lines.join("\n")).as_bytes()).await;
        drop(input);
        group.exit().await
    })
    .await;
    group.end().await;
    Ok((printed.finish().await, log.finish().await))
}
