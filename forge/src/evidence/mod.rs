//! Runs the checks on one version of a program that a model wrote, and turns the failures into
//! problems for the *repairer*, the model that is asked to fix them.
//!
//! The checks come from the *contract*, which describes the program. A tournament player is checked
//! by the `commands` module, and a web page by the `browser` module. The screenshots and games that
//! the checks save are called *evidence*.

mod commands;
mod examples;
mod python;
mod syntax;

use std::path::Path;

use aireversi_tour::toolkit::{Diagnostic, sandbox_unavailable_reason, shortened};
use commands::Commands;
pub use commands::manifest;
use serde::{Deserialize, Serialize};

use crate::Files;
use crate::browser::{Browser, Hang};
use crate::contract::{Contract, FILES, SYNTAX};
use crate::folder::write_files;

/// The maximum number of failures in one repair prompt. A model that is given too many failures at
/// once fixes fewer of them.
const MAX_PROBLEMS: usize = 5;
const MAX_DETAIL_BYTES: usize = 1200;
/// After the page under test has hung or crashed this many times, the remaining checks are skipped.
/// Each hang costs a full timeout, and later checks would only hit the same endless loop.
const MAX_HANGS: u32 = 2;

/// The result of one check.
#[derive(Clone, Serialize, Deserialize)]
pub struct CheckResult {
    pub id: String,
    pub status: Status,
    /// Why the check failed or was skipped. It is empty if the check passed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
    /// The files to edit to fix the failure, most likely first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// The number that the check compared with its threshold, if it has one. Higher is better.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub measured: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passed,
    Failed,
    /// The check was skipped, because a check that it needs did not pass or the page kept hanging.
    Blocked,
}

/// Something that the repairer is asked to fix: a failed check, or a fault that a model found when
/// it reviewed the program.
pub struct Problem {
    pub description: String,
    /// The files to edit to fix the problem, most likely first.
    pub files: Vec<String>,
}

pub struct Checker<'a> {
    contract: &'a Contract,
    /// The browser is started on first use, and is discarded when a page hangs it.
    browser: Option<Browser>,
}

impl<'a> Checker<'a> {
    /// Creates a checker. Fails if this machine cannot run the kind of program that the contract
    /// asks for, or cannot sandbox it.
    pub async fn open(contract: &'a Contract) -> anyhow::Result<Self> {
        let mut checker = Self { contract, browser: None };
        if let Some(why) = contract.player.as_ref().and_then(|_| sandbox_unavailable_reason()) {
            return Err(Diagnostic::new(format!("a model's code is not run here: {why}")).into());
        }
        if !contract.scripts.is_empty() {
            checker.browser().await?;
        }
        // Checking the syntax of an empty file makes sure that the tool for that language is
        // installed.
        for name in contract.files.keys() {
            checker.syntax_error(name, "").await?;
        }
        Ok(checker)
    }

    async fn browser(&mut self) -> anyhow::Result<&mut Browser> {
        match &mut self.browser {
            Some(browser) => Ok(browser),
            none => Ok(none.insert(Browser::start(self.contract).await?)),
        }
    }

    /// Writes the files into the folder `code` and runs the checks, saving screenshots and games in
    /// the folder `evidence`. If `only` is not empty, just those checks run, whether or not the
    /// checks that they depend on (their `needs`) would pass.
    pub async fn run_checks(
        &mut self,
        files: &Files,
        code: &Path,
        evidence: &Path,
        only: &[String],
    ) -> anyhow::Result<Vec<CheckResult>> {
        let contract = self.contract;
        let mut results = Vec::<CheckResult>::new();
        let mut hangs = 0;
        write_files(code, contract, files)?;
        let mut commands = Commands::new(contract, code, evidence);
        for id in contract.ids().filter(|id| only.is_empty() || only.iter().any(|it| it == id)) {
            let check = contract.checks.get(id);
            // Every check depends on the built-in check that all files exist.
            let is_needed = |earlier: &&CheckResult| {
                earlier.id == FILES || check.is_some_and(|it| it.needs.contains(&earlier.id))
            };
            let unmet = results
                .iter()
                .filter(is_needed)
                .find(|it| it.status != Status::Passed && only.is_empty());
            let skip_reason = unmet
                .map(|it| format!("it needs {}", it.id))
                .or((hangs == MAX_HANGS).then(|| "the page keeps hanging".to_owned()));
            if let Some(detail) = skip_reason {
                results.push(CheckResult {
                    id: id.to_owned(),
                    status: Status::Blocked,
                    detail,
                    files: Vec::new(),
                    measured: None,
                });
                continue;
            }
            // A failure is a message and the files to edit. `routes` lists those files for each
            // category of check. `check` is `None` for a built-in check.
            let failure = match check {
                None => self.run_builtin_check(id, files).await?,
                Some(check) => match &check.expect {
                    Some(expectation) => commands.run_and_explain(expectation, files).await?,
                    None => {
                        self.browser().await?.run_check(id, files, evidence).await?.unwrap_or_else(
                            |Hang(why)| {
                                (self.browser, hangs) = (None, hangs + 1);
                                Some(why)
                            },
                        )
                    }
                }
                .map(|detail| (detail, contract.routes[&check.category].clone())),
            };
            let status = if failure.is_some() { Status::Failed } else { Status::Passed };
            let (detail, routed) = failure.unwrap_or_default();
            // The message of a player's failure was shortened before its trace was added.
            let mut detail = shortened(&detail, 2 * MAX_DETAIL_BYTES);
            if let Some(check) = check.filter(|_| status == Status::Failed) {
                let mistake = examples::first_mistake(contract, &check.examples, files).await?;
                detail.extend(mistake.map(|text| format!("\n{text}")));
            }
            let measured = check.and_then(|check| commands.measured(check.expect.as_ref()?));
            results.push(CheckResult {
                id: id.to_owned(),
                status,
                detail,
                files: routed,
                measured,
            });
        }
        Ok(results)
    }

    /// Runs a built-in check: that every file exists, or that none has a syntax error. On failure,
    /// returns the message and the names of the failing files.
    async fn run_builtin_check(
        &mut self,
        id: &str,
        files: &Files,
    ) -> anyhow::Result<Option<(String, Vec<String>)>> {
        let mut errors = Vec::new();
        let mut names = Vec::new();
        for name in self.contract.files.keys() {
            let error = match files.get(name) {
                Some(code) if id == SYNTAX => self.syntax_error(name, code).await?,
                code => code
                    .is_none_or(|it| it.trim().is_empty())
                    .then(|| format!("{name} is missing or empty")),
            };
            names.extend(error.as_ref().map(|_| name.clone()));
            errors.extend(error);
        }
        Ok((!errors.is_empty()).then(|| (errors.join("\n"), names)))
    }
}

impl CheckResult {
    /// Describes the failure for a model's prompt: first the requirement, then what went wrong. An
    /// example is "Every file is there. But bot.py is missing or empty".
    pub fn describe(&self, contract: &Contract) -> String {
        format!("{}. But {}", contract.says(&self.id), self.detail)
    }
}

pub fn count_passed(results: &[CheckResult]) -> usize {
    results.iter().filter(|result| result.status == Status::Passed).count()
}

/// Chooses the failures for one repair round. Failures that are fixed in the same files form a
/// group, and this returns up to `MAX_PROBLEMS` failures of one group. `group_number` selects the
/// group, and wraps around after the last.
pub fn problems(contract: &Contract, results: &[CheckResult], group_number: usize) -> Vec<Problem> {
    let mut groups = indexmap::IndexMap::<_, Vec<_>>::new();
    for result in results.iter().filter(|result| result.status == Status::Failed) {
        let problem =
            Problem { description: result.describe(contract), files: result.files.clone() };
        groups.entry(&result.files).or_default().push(problem);
    }
    let count = groups.len().max(1);
    groups
        .into_values()
        .nth(group_number % count)
        .into_iter()
        .flatten()
        .take(MAX_PROBLEMS)
        .collect()
}
