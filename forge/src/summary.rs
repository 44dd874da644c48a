//! The summary of a run of the forge (the tool in which models write programs), as text and as the
//! JSON that `--json` prints. A run's *contract* lists the program's requirements, and has an
//! automatic check for each.

use std::fmt;
use std::path::PathBuf;

use aireversi_tour::toolkit::{counted, indented, plain_table, printable, shell_quote};
use indexmap::IndexMap;
use serde::Serialize;

use crate::contract::Contract;
use crate::evidence::{CheckResult, Status, count_passed};
use crate::folder::Folder;
use crate::journal::{Call, Event};
use crate::progress::Version;
use crate::replies::Review;

pub enum FailureReason {
    /// A model used up its retries without giving a usable reply. The value is the message to show.
    GivenUp(String),
    /// Problems remained after this many repair rounds.
    RoundsExhausted(u32),
}

#[derive(Serialize)]
pub struct Summary {
    pub passed: bool,
    /// The reason why the run did not pass.
    shortfall: Option<String>,
    /// What the user can do next if the run did not pass.
    #[serde(skip)]
    advice: &'static str,
    /// The version number of the best version of the program.
    version: u32,
    /// The folder that holds the files of the best version.
    work: PathBuf,
    /// The path of the generated player's manifest, the settings file that enters it in a
    /// tournament. It is `None` if the run did not pass or the program is not a player.
    player: Option<PathBuf>,
    checks: usize,
    checks_passed: usize,
    failing: Vec<FailingCheck>,
    review: Option<Review>,
    /// The files that a person has changed.
    edited_by_person: Vec<String>,
    stages: IndexMap<String, StageTotals>,
}

#[derive(Serialize)]
struct FailingCheck {
    #[serde(flatten)]
    result: CheckResult,
    /// The requirement that the check tests.
    says: String,
    /// The command that runs only this check.
    reproduce: String,
}

/// The totals over every time that one stage, such as `repair`, was run.
#[derive(Default, Serialize)]
struct StageTotals {
    times: u32,
    seconds: f64,
    tokens: Option<u64>,
    /// The tokens divided by the full duration of the model calls, including prompt processing.
    tokens_per_second: Option<f64>,
}

impl Summary {
    pub fn of(
        folder: &Folder,
        best: Version,
        shortfall: Option<FailureReason>,
        player: Option<PathBuf>,
        events: &[Event],
    ) -> Self {
        let mut stages = IndexMap::<String, StageTotals>::new();
        let mut edited = Vec::new();
        for event in events {
            let (name, seconds, tokens) = match event {
                Event::Call(call) => (&*call.stage, call.seconds, call.tokens),
                Event::Checked { seconds, .. } => ("check", *seconds, None),
                Event::EditedByPerson { changed, .. } => {
                    edited.extend(Vec::from_iter(
                        changed.iter().filter(|it| !edited.contains(*it)).cloned(),
                    ));
                    continue;
                }
                Event::Refused { .. } | Event::Quarantined { .. } | Event::TriedAgain => continue,
            };
            let stage = stages.entry(name.to_owned()).or_default();
            (stage.times, stage.seconds) = (stage.times + 1, stage.seconds + seconds);
            stage.tokens = stage.tokens.into_iter().chain(tokens).reduce(u64::saturating_add);
            stage.tokens_per_second = stage.tokens.map(|tokens| tokens as f64 / stage.seconds);
        }
        let failing = best.checks.iter().filter(|it| it.status != Status::Passed).map(|result| {
            FailingCheck {
                says: folder.job.contract.says(&result.id).to_owned(),
                reproduce: format!(
                    "aireversi-forge check {} --only {}",
                    shell_quote(&folder.path),
                    result.id
                ),
                result: result.clone(),
            }
        });
        let (shortfall, advice) = match shortfall {
            Some(FailureReason::GivenUp(why)) => (
                Some(why),
                "Use `resume` to ask the model again. To change the model or its budget, edit the job and repeat `run` with --out.",
            ),
            Some(FailureReason::RoundsExhausted(rounds)) => (
                Some(format!(
                    "problems remain after {} of repair",
                    counted(rounds.into(), "round")
                )),
                "You can edit the files in that folder and use `resume`, or raise `rounds` and repeat `run` with --out.",
            ),
            None => (None, ""),
        };
        Self {
            advice,
            passed: shortfall.is_none(),
            shortfall,
            version: best.number,
            work: Folder::work_path(&folder.path),
            player,
            checks: best.checks.len(),
            checks_passed: count_passed(&best.checks),
            failing: failing.collect(),
            review: best.review,
            edited_by_person: edited,
            stages,
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let row = |(name, stage): (&String, &StageTotals)| {
            let tokens = stage.tokens.map(|tokens| tokens.to_string()).unwrap_or_default();
            let speed =
                stage.tokens_per_second.map(|speed| format!("{speed:.1}")).unwrap_or_default();
            vec![
                name.clone(),
                stage.times.to_string(),
                format!("{:.1}", stage.seconds),
                tokens,
                speed,
            ]
        };
        let header = ["Stage", "Times", "Seconds", "Tokens", "Tokens/s"].map(String::from).into();
        let mut parts = vec![plain_table(header, self.stages.iter().map(row), 1)];
        let with = |status| self.failing.iter().filter(move |it| it.result.status == status);
        parts.extend(with(Status::Failed).map(|FailingCheck { result, says, reproduce }| {
            format!(
                "FAILED {}: {says}\n{}\n  To reproduce: {reproduce}",
                result.id,
                indented(&result.detail)
            )
        }));
        let blocked = Vec::from_iter(with(Status::Blocked).map(|it| &*it.result.id)).join(", ");
        parts.extend((!blocked.is_empty()).then(|| format!("Skipped checks: {blocked}")));
        let objections = self.review.iter().flat_map(Review::objections);
        parts.extend(objections.map(|it| {
            format!("The review found a problem in {}:\n{}", it.file, indented(&it.problem))
        }));
        let version = self.version;
        let passed = self.checks_passed;
        let all = self.checks;
        let work = self.work.display();
        let mut ending = vec![format!(
            "Version {version} passes {passed} of {all} checks. Its files are in {work}"
        )];
        if !self.edited_by_person.is_empty() {
            ending.push(format!("A person edited {}.", self.edited_by_person.join(", ")));
        }
        ending.push(match (&self.shortfall, &self.player) {
            (Some(why), _) => format!("The run did not pass: {why}.\n{}", self.advice),
            (None, Some(player)) => format!(
                "The review approved it. To enter it in a match: aireversi-tour match {} beginner",
                shell_quote(player)
            ),
            (None, None) => "The review approved it.".to_owned(),
        });
        parts.push(ending.join("\n"));
        f.write_str(&printable(&parts.join("\n\n")))
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Call(Call { stage, seconds, tokens, .. }) => {
                write!(
                    f,
                    "{stage}: {} in {seconds:.1} s",
                    tokens.map_or("a reply".to_owned(), |it| counted(it, "token"))
                )
            }
            Self::Refused { why } => write!(f, "refused: {why}"),
            Self::Checked { version, checks, .. } => {
                write!(
                    f,
                    "version {version} passes {} of {} checks",
                    count_passed(checks),
                    checks.len()
                )?;
                match checks.iter().find(|it| it.status == Status::Failed) {
                    Some(first) => write!(f, "; the first that fails is `{}`", first.id),
                    None => Ok(()),
                }
            }
            Self::Quarantined { version, why } => {
                write!(f, "version {version} is quarantined: {why}")
            }
            Self::TriedAgain => write!(f, "the model that had used up its retries gets a new set"),
            Self::EditedByPerson { changed, .. } => {
                write!(f, "a person has edited {}", changed.join(", "))
            }
        }
    }
}

/// Formats the result of each check, followed by the number that passed.
pub fn checklist(contract: &Contract, results: &[CheckResult]) -> String {
    let line = |CheckResult { id, status, detail, .. }: &CheckResult| match status {
        Status::Passed => format!("ok     {id}\n"),
        Status::Blocked => format!("-      {id}: {detail}\n"),
        Status::Failed => format!("FAILED {id}: {}\n{}\n", contract.says(id), indented(detail)),
    };
    let lines = String::from_iter(results.iter().map(line));
    printable(&format!(
        "{lines}\nPassed: {} of {}.",
        count_passed(results),
        counted(results.len() as u64, "check")
    ))
}
