//! Checks a player that a model wrote, by running commands of the tournament runner,
//! `aireversi-tour`, on it and testing the JSON that they print. The commands and the tests come
//! from the *contract*, which describes the program to write and the checks that it must pass.

use std::collections::HashMap;
use std::path::Path;
use std::process::Stdio;

use aireversi_tour::toolkit::{Diagnostic, Drain, Group, own_program, shortened, write_atomically};
use anyhow::Context;
use serde_json::Value;
use tokio::io::AsyncReadExt;
use tokio::process::Command;

use super::{MAX_DETAIL_BYTES, python};
use crate::Files;
use crate::contract::{Contract, Expectation};
use crate::folder::write_files;

/// clap ends its message about an invalid command line with these words.
const USAGE_ERROR_ENDING: &str = "For more information, try '--help'.";

/// Runs a contract's commands on one version of a player. Several checks may test the output of the
/// same command, so each command is run only once.
pub struct Commands<'a> {
    contract: &'a Contract,
    /// The command that starts the player.
    player: &'a [String],
    /// The folder that holds the player's files.
    code: &'a Path,
    /// The folder in which the commands save their games.
    evidence: &'a Path,
    /// The cached result of each command: its JSON output, or else an error message such as the end
    /// of its log.
    outputs: HashMap<String, Result<Value, String>>,
}

/// Returns the text of a manifest (the TOML file that describes a player) that runs `command` in
/// the sandbox, with `folder` as its working directory. `folder` may be relative to the manifest.
pub fn manifest(command: &[String], folder: &str) -> String {
    let command = toml::Value::from(command.to_vec());
    let folder = toml::Value::from(folder);
    format!(
        "description = \"Written by a model\"\ncommand = {command}\ncwd = {folder}\nsandbox = true\n"
    )
}

/// Replaces each `{POINTER}` in `template` with the value at that JSON pointer in `output`. Returns
/// `None` if one of the values is missing.
fn fill_template(template: &str, output: &Value) -> Option<String> {
    // The template is split at every brace, so the parts at odd indices are the pointers.
    let part = |(part, index): (&str, u32)| match output.pointer(part) {
        _ if index % 2 == 0 || !part.starts_with('/') => Some(part.to_owned()),
        Some(Value::String(text)) => Some(text.clone()),
        value => value.map(Value::to_string),
    };
    template.split(['{', '}']).zip(0..).map(part).collect()
}

/// Describes a failed expectation whose own `detail` cannot be used.
fn describe_mismatch(expected: &Expectation, output: &Value) -> String {
    let Expectation { of, at, .. } = expected;
    if let Some(found) = output.pointer(at) {
        let wanted = match expected.above {
            Some(threshold) => format!("more than {threshold}"),
            None => expected.is.clone().unwrap_or_default().to_string(),
        };
        return format!("`{of}` printed {found} at {at}, and {wanted} was expected");
    }
    // The nearest value shows a mistyped key, or the last step of a command that ended early.
    let mut parents = at.rmatch_indices('/').filter_map(|(end, _)| output.pointer(&at[..end]));
    let nearest = parents.next().unwrap_or(output);
    let nearest = nearest.as_array().and_then(|items| items.last()).unwrap_or(nearest);
    format!("`{of}` printed nothing at {at}. The nearest value is {nearest}")
}

impl<'a> Commands<'a> {
    pub fn new(contract: &'a Contract, code: &'a Path, evidence: &'a Path) -> Self {
        let player = contract.player.as_deref().unwrap_or_default();
        Self { contract, player, code, evidence, outputs: HashMap::new() }
    }

    /// Works like `run_check`, and prepares the message of a failure for a model.
    pub async fn run_and_explain(
        &mut self,
        expected: &Expectation,
        files: &Files,
    ) -> anyhow::Result<Option<String>> {
        let Some(detail) = self.run_check(expected).await? else { return Ok(None) };
        let detail =
            shortened(&python::tidy(&detail, &self.code.canonicalize()?), MAX_DETAIL_BYTES);
        Ok(Some(match self.trace(expected, files).await? {
            Some(trace) => format!("{detail}\n{trace}"),
            None => detail,
        }))
    }

    /// Returns the number that an expectation with `above` found, once its command has run.
    pub fn measured(&self, expected: &Expectation) -> Option<f64> {
        expected
            .above
            .and(self.outputs.get(&expected.of)?.as_ref().ok()?.pointer(&expected.at)?.as_f64())
    }

    /// Repeats a failed check of the protocol with a tracer in the player, in the same sandbox.
    /// Returns what the player's code did with its last input.
    async fn trace(&self, expected: &Expectation, files: &Files) -> anyhow::Result<Option<String>> {
        // Other commands play many games, which a tracer would make too slow.
        let is_quick = self.contract.commands[&expected.of].first().is_some_and(|it| it == "check");
        let Some((player, files)) = python::traced(self.player, files).filter(|_| is_quick) else {
            return Ok(None);
        };
        let scratch = tempfile::tempdir()?;
        let code = scratch.path().join("code");
        write_files(&code, self.contract, &files)?;
        let evidence = scratch.path().join("evidence");
        let mut traced =
            Commands { player: &player, ..Commands::new(self.contract, &code, &evidence) };
        Ok(traced.run_check(expected).await?.as_deref().and_then(python::describe_trace))
    }

    /// Runs the command named `expected.of`, unless its output is cached, and tests the value at
    /// the JSON pointer `expected.at`. Returns the message for the model if the test fails, and
    /// `None` if it passes.
    async fn run_check(&mut self, expected: &Expectation) -> anyhow::Result<Option<String>> {
        if !self.outputs.contains_key(&expected.of) {
            let output = self.run(&self.contract.commands[&expected.of]).await?;
            self.outputs.insert(expected.of.clone(), output);
        }
        let output = match &self.outputs[&expected.of] {
            Ok(output) => output,
            Err(log) => return Ok(Some(log.clone())),
        };
        let found = output.pointer(&expected.at);
        let holds = match expected.above {
            Some(threshold) => found.and_then(Value::as_f64).is_some_and(|value| value > threshold),
            None => found == expected.is.as_ref(),
        };
        Ok((!holds).then(|| {
            let detail = found.and_then(|_| fill_template(&expected.detail, output));
            detail.unwrap_or_else(|| describe_mismatch(expected, output))
        }))
    }

    /// Runs `aireversi-tour` and returns the JSON that it prints. The inner error is a failure that
    /// the generated player caused.
    async fn run(&self, arguments: &[String]) -> anyhow::Result<Result<Value, String>> {
        let absolute = |path: &Path| {
            anyhow::Ok(
                std::path::absolute(path)?
                    .to_str()
                    .context("the folder's path is not UTF-8")?
                    .to_owned(),
            )
        };
        let player = self.evidence.join("bot.toml");
        std::fs::create_dir_all(self.evidence)?;
        write_atomically(&player, manifest(self.player, &absolute(self.code)?))?;
        let player = absolute(&player)?;
        let evidence = absolute(self.evidence)?;
        // This program's own executable acts as `aireversi-tour` if its first argument is `tour`.
        let mut runner = Command::new(own_program());
        // The runner starts in the evidence folder, because a manifest in the user's own folder
        // could replace a bundled opponent such as `random`.
        runner
            .arg("tour")
            .current_dir(self.evidence)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        runner.args(
            arguments
                .iter()
                .map(|word| word.replace("{player}", &player).replace("{evidence}", &evidence)),
        );
        let mut group = Group::spawn(&mut runner)?;
        let mut printed = Vec::new();
        let mut log = Drain::start(group.leader.stderr.take().expect("it is piped"), None);
        group.leader.stdout.take().expect("it is piped").read_to_end(&mut printed).await?;
        let status = group.exit().await?;
        let log = log.finish().await;
        let bad_command = |why: &str| {
            Diagnostic::new(format!("the contract's command `{}` {why}", arguments.join(" ")))
        };
        match (serde_json::from_slice(&printed), status.code()) {
            // Exit code 3 means that the run stopped early. Here it reached the time limit that the
            // contract's command sets with `--for`.
            (_, Some(3)) => Ok(Err("its games took too long, and were stopped".to_owned())),
            (Ok(output), _) => Ok(Ok(output)),
            (_, Some(0)) => Err(bad_command("prints no JSON").fix("add --json to it").into()),
            (_, Some(2)) if log.trim_end().ends_with(USAGE_ERROR_ENDING) => {
                Err(bad_command(&format!("is not valid:\n{log}")).into())
            }
            // Exit code 2 means invalid input: the runner rejected the player before the first
            // game.
            (_, Some(2)) => Ok(Err(log)),
            _ => anyhow::bail!("the runner failed ({status}):\n{log}"),
        }
    }
}
