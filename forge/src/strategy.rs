//! Decides what a run does next. When repairs stop helping, it changes the way in which they are
//! asked for.

use crate::contract::Contract;
use crate::evidence::{CheckResult, Problem, Status, count_passed, problems};
use crate::job::Job;
use crate::progress::{Progress, Version};
use crate::replies::Review;
use crate::stage::Stage;
use crate::summary::FailureReason;
use crate::{Files, SMALL_FILE_BYTES, functions};

/// A file is written afresh after this many rounds in a row without progress. The first number is for
/// a small file in a program that fails most of its checks, which has little to lose.
const ROUNDS_BEFORE_EARLY_RESTART: u32 = 2;
const ROUNDS_BEFORE_RESTART: u32 = 6;

pub enum Step {
    /// Asks a model. The problems are those that a repair is to fix.
    Ask(Stage, Vec<Problem>),
    Check(Files),
    /// Ends the run, which has passed unless there is a reason for failure.
    Finish(Option<FailureReason>),
}

pub fn next_step(job: &Job, progress: &Progress) -> Step {
    let contract = &job.contract;
    if let Some((_, files)) = &progress.unchecked {
        return Step::Check(files.clone());
    }
    let missing = contract.files.keys().find(|name| !progress.draft.contains_key(*name));
    if let Some(name) = missing.filter(|_| progress.given_up.is_none()) {
        // A plan is for the names and numbers that several files must agree on.
        let needs_plan = progress.plan.is_none() && contract.files.len() > 1;
        return Step::Ask(
            if needs_plan { Stage::Plan } else { Stage::Write(name.clone()) },
            Vec::new(),
        );
    }
    let Some(current) = &progress.current else { return Step::Check(progress.draft.clone()) };
    if let Some(why) = &progress.given_up {
        return Step::Finish(Some(FailureReason::GivenUp(why.clone())));
    }
    // Failures are grouped by the files in which they are fixed, and the repairer gets one group at
    // a time. After a round without progress it gets the next group, so that one hard failure does
    // not use up every round.
    let mut open = problems(contract, &current.checks, progress.fruitless_rounds as usize);
    if open.is_empty() {
        // Each version is reviewed only once, because repeated reviews would eventually pass it by
        // chance.
        let Some(review) = &current.review else { return Step::Ask(Stage::Review, Vec::new()) };
        open = objections(contract, review);
    }
    if open.is_empty() {
        Step::Finish(None)
    } else if progress.rounds >= job.rounds {
        Step::Finish(Some(FailureReason::RoundsExhausted(job.rounds)))
    } else {
        Step::Ask(repair_stage(current, &open[0].files, progress.stalled_rounds), open)
    }
}

/// Returns why a repair is not worth keeping, if no check is better for it. Such repairs would only
/// fill the code with changes that distract the model from the real fault. A failure whose message
/// has changed may be a step forward, unless most of a file was lost with it.
pub fn why_useless(old: &Version, files: &Files, checks: &[CheckResult]) -> Option<String> {
    let is_no_better = |(old, new): (&CheckResult, &CheckResult)| match (old.measured, new.measured)
    {
        _ if old.status == Status::Passed => true,
        (Some(before), Some(after)) => after <= before,
        _ => (old.status, &old.detail) == (new.status, &new.detail),
    };
    // The repair of a reviewer's finding cannot show in the checks, which all pass already.
    if count_passed(&old.checks) == checks.len() {
        return None;
    }
    let has_shrunk = |(name, code): &(&String, &String)| {
        old.files.get(*name).is_some_and(|old| code.len() < old.len() / 2)
    };
    if let Some((name, _)) = files.iter().find(has_shrunk) {
        return Some(format!("it dropped most of {name}, and passed no more checks"));
    }
    old.checks.iter().zip(checks).all(is_no_better).then(|| "it made nothing better".to_owned())
}

fn objections(contract: &Contract, review: &Review) -> Vec<Problem> {
    let problems = review.objections().map(|finding| {
        let named = contract.files.keys().filter(|name| **name == finding.file);
        Problem {
            description: format!("A reviewer found in {}: {}", finding.file, finding.problem),
            files: named.chain(contract.files.keys()).cloned().collect(),
        }
    });
    problems.collect()
}

/// Chooses how to repair a problem that is in one of `files`, most likely in the first. `stalled` is
/// the number of rounds in a row that have made no progress.
fn repair_stage(current: &Version, files: &[String], stalled: u32) -> Stage {
    let name = files[0].clone();
    let code = &current.files[&name];
    let is_small = code.len() <= SMALL_FILE_BYTES;
    let passed = count_passed(&current.checks);
    let fails_most = 2 * passed < current.checks.len();
    let restarts = match (is_small, fails_most) {
        _ if passed == current.checks.len() => false,
        (true, true) => stalled >= ROUNDS_BEFORE_EARLY_RESTART,
        (true, false) | (false, true) => stalled >= ROUNDS_BEFORE_RESTART,
        (false, false) => false,
    };
    // Every other round without progress tries another way. Only edits can reach the other files.
    let varies = stalled % 2 == 1;
    if restarts {
        Stage::WriteAfresh(name)
    } else if is_small && !(varies && files.iter().any(|other| *other != name)) {
        Stage::Rewrite(name)
    } else if !is_small && varies && !functions::names(&name, code).is_empty() {
        Stage::RewriteFunctions(name)
    } else {
        Stage::Edit
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the first letters of the stages of eight rounds without progress.
    fn stages(functions: usize, passed: usize, files: &[&str]) -> String {
        let result = |index| CheckResult {
            id: String::new(),
            status: if index < passed { Status::Passed } else { Status::Failed },
            detail: String::new(),
            files: Vec::new(),
            measured: None,
        };
        let version = Version {
            number: 1,
            files: Files::from([("a.js".to_owned(), "function f() {}\n".repeat(functions))]),
            checks: (0..10).map(result).collect(),
            review: None,
        };
        let files = Vec::from_iter(files.iter().map(|&name| name.to_owned()));
        let letter = |stalled| match repair_stage(&version, &files, stalled) {
            Stage::Edit => 'e',
            Stage::RewriteFunctions(_) => 'f',
            Stage::Rewrite(_) => 'w',
            _ => 'A',
        };
        (0..8).map(letter).collect()
    }

    #[test]
    fn the_way_of_repair_changes_when_rounds_bring_no_progress() {
        assert_eq!(stages(1, 2, &["a.js"]), "wwAAAAAA");
        assert_eq!(stages(1, 9, &["a.js"]), "wwwwwwAA");
        assert_eq!(stages(1, 9, &["a.js", "b.js"]), "weweweAA");
        assert_eq!(stages(500, 2, &["a.js"]), "efefefAA");
        // A large file that mostly works, or a program that passes every check, is never replaced.
        assert_eq!(stages(500, 9, &["a.js"]), "efefefef");
        assert_eq!(stages(1, 10, &["a.js"]), "wwwwwwww");
    }
}
