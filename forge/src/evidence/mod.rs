//! Running a contract's checks on one version.

mod commands;
mod syntax;

use std::path::Path;

use aireversi_tour::toolkit::{Diagnostic, sandbox_obstacle, shortened};
use commands::Commands;
pub use commands::manifest;
use serde::{Deserialize, Serialize};

use crate::Files;
use crate::browser::{Browser, Hang};
use crate::contract::{Contract, FILES, SYNTAX};
use crate::folder::write_files;

/// A model that is told more mends less.
const MAX_PROBLEMS: usize = 5;
const MAX_DETAIL_BYTES: usize = 1200;
/// Each costs a whole deadline, and the next would only find the same loop.
const MAX_HANGS: u32 = 2;

#[derive(Clone, Serialize, Deserialize)]
pub struct Finding {
    pub id: String,
    pub status: Status,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
    /// Those that can mend it, the likeliest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passed,
    Failed,
    /// It was not run, since one that it needs did not pass.
    Blocked,
}

/// Something for the repairer to mend.
pub struct Problem {
    pub words: String,
    /// Those that can mend it, the likeliest first.
    pub files: Vec<String>,
}

pub struct Checker<'a> {
    contract: &'a Contract,
    /// `None` until it is needed, and after a page has hung it.
    browser: Option<Browser>,
}

impl<'a> Checker<'a> {
    /// Refuses if the contract's code could not be run, or not be contained.
    pub async fn open(contract: &'a Contract) -> anyhow::Result<Self> {
        let mut checker = Self { contract, browser: None };
        if let Some(why) = contract.player.as_ref().and_then(|_| sandbox_obstacle()) {
            return Err(Diagnostic::new(format!("a model's code is not run here: {why}")).into());
        }
        if !contract.scripts.is_empty() {
            checker.browser().await?;
        }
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

    /// Writes the files into `code`, and screenshots and games into `evidence`. With `only`, it runs
    /// those checks whatever they need.
    pub async fn examine(
        &mut self,
        files: &Files,
        (code, evidence): (&Path, &Path),
        only: &[String],
    ) -> anyhow::Result<Vec<Finding>> {
        let contract = self.contract;
        let mut findings = Vec::<Finding>::new();
        let mut hangs = 0;
        write_files(code, contract, files)?;
        let mut commands = Commands::new(contract, code, evidence);
        for id in contract.ids().filter(|id| only.is_empty() || only.iter().any(|it| it == id)) {
            let check = contract.checks.get(id);
            let is_needed = |earlier: &&Finding| {
                earlier.id == FILES || check.is_some_and(|it| it.needs.contains(&earlier.id))
            };
            let lacking = findings
                .iter()
                .filter(is_needed)
                .find(|it| it.status != Status::Passed && only.is_empty());
            let obstacle = lacking
                .map(|it| format!("it needs {}", it.id))
                .or((hangs == MAX_HANGS).then(|| "the page keeps hanging".to_owned()));
            if let Some(detail) = obstacle {
                findings.push(Finding {
                    id: id.to_owned(),
                    status: Status::Blocked,
                    detail,
                    files: Vec::new(),
                });
                continue;
            }
            let failure = match check {
                None => self.flawed_files(id, files).await?,
                Some(check) => match &check.expect {
                    Some(expectation) => commands.failure(expectation).await?,
                    None => {
                        self.browser().await?.failure(id, files, evidence).await?.unwrap_or_else(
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
            let (detail, files) = failure.unwrap_or_default();
            findings.push(Finding {
                id: id.to_owned(),
                status,
                detail: shortened(&detail, MAX_DETAIL_BYTES),
                files,
            });
        }
        Ok(findings)
    }

    /// For a built-in check, what is wrong and in which files.
    async fn flawed_files(
        &mut self,
        id: &str,
        files: &Files,
    ) -> anyhow::Result<Option<(String, Vec<String>)>> {
        let mut flaws = Vec::new();
        let mut names = Vec::new();
        for name in self.contract.files.keys() {
            let flaw = match files.get(name) {
                Some(code) if id == SYNTAX => self.syntax_error(name, code).await?,
                code => code
                    .is_none_or(|it| it.trim().is_empty())
                    .then(|| format!("{name} is missing or empty")),
            };
            names.extend(flaw.as_ref().map(|_| name.clone()));
            flaws.extend(flaw);
        }
        Ok((!flaws.is_empty()).then(|| (flaws.join("\n"), names)))
    }
}

impl Finding {
    /// For a model.
    pub fn account(&self, contract: &Contract) -> String {
        format!("{}. But {}", contract.says(&self.id), self.detail)
    }
}

pub fn passes(findings: &[Finding]) -> usize {
    findings.iter().filter(|finding| finding.status == Status::Passed).count()
}

/// The first few failures that the same files can mend. Each `turn` takes the next such group.
pub fn problems(contract: &Contract, findings: &[Finding], turn: usize) -> Vec<Problem> {
    let mut groups = indexmap::IndexMap::<_, Vec<_>>::new();
    for finding in findings.iter().filter(|finding| finding.status == Status::Failed) {
        let problem = Problem { words: finding.account(contract), files: finding.files.clone() };
        groups.entry(&finding.files).or_default().push(problem);
    }
    let count = groups.len().max(1);
    groups.into_values().nth(turn % count).into_iter().flatten().take(MAX_PROBLEMS).collect()
}
