//! The state of a run, which follows from the events in its journal alone.
//!
//! A resumed run applies the saved events in order, and continues from the state that they give. The
//! events are taken as facts, whichever question led to them. So `strategy` may change between
//! versions of the forge, but the rules here are part of the run folder's format.

use aireversi_tour::toolkit::counted;

use crate::Files;
use crate::evidence::{CheckResult, Status, count_passed};
use crate::job::Job;
use crate::journal::{Call, Event};
use crate::replies::{Plan, Review};
use crate::stage::{Outcome, Stage};

/// A version that was written afresh is given up after this many rounds without progress, if an
/// earlier version was better.
const MAX_STALLED_ROUNDS_BEHIND_BEST: u32 = 2;

/// A state of the program's files that has been checked.
#[derive(Clone)]
pub struct Version {
    pub number: u32,
    pub files: Files,
    pub checks: Vec<CheckResult>,
    /// A model's review of the code, which is asked for once all checks pass.
    pub review: Option<Review>,
}

pub struct Progress<'a> {
    job: &'a Job,
    pub plan: Option<Plan>,
    /// The files that the next reply changes.
    pub draft: Files,
    /// The draft with its results, or `None` if it has not been checked.
    pub current: Option<Version>,
    /// The best version, while a worse one that was written afresh is being repaired.
    set_aside: Option<Version>,
    /// The highest version number so far, including those of quarantined versions.
    pub last_version: u32,
    /// The last reply, until it is accepted or refused.
    pub unjudged: Option<(Stage, Call)>,
    /// The files of an accepted repair, until they are checked.
    pub unchecked: Option<(Stage, Files)>,
    /// A version that was worse than the one before, and why, until it has been quarantined.
    pub rejected: Option<(Version, String)>,
    /// Why each reply to the open question was refused.
    pub refusals: Vec<String>,
    /// The files of the last reply to `write` that held any code, even with a syntax error.
    last_written: Option<Files>,
    /// Why the forge has stopped asking a model.
    pub given_up: Option<String>,
    pub calls: u32,
    pub rounds: u32,
    /// The number of rounds that passed no more checks than before, in all and in a row.
    pub fruitless_rounds: u32,
    pub stalled_rounds: u32,
    /// Why the repair of the last round was not used.
    pub last_failure: Option<String>,
}

impl<'a> Progress<'a> {
    pub fn new(job: &'a Job) -> Self {
        Self {
            job,
            plan: None,
            draft: Files::new(),
            current: None,
            set_aside: None,
            last_version: 0,
            unjudged: None,
            unchecked: None,
            rejected: None,
            refusals: Vec::new(),
            last_written: None,
            given_up: None,
            calls: 0,
            rounds: 0,
            fruitless_rounds: 0,
            stalled_rounds: 0,
            last_failure: None,
        }
    }

    pub fn best(&self) -> Option<&Version> {
        self.set_aside.as_ref().or(self.current.as_ref())
    }

    /// Returns the files that a person is shown in `work/`.
    pub fn best_files(&self) -> &Files {
        self.best().map_or(&self.draft, |best| &best.files)
    }

    /// Returns `None` if the event cannot follow those before it.
    pub fn apply(&mut self, event: &Event) -> Option<()> {
        // No event marks a reply as usable. It was usable if it is not refused next.
        if !matches!(event, Event::Refused { .. } | Event::Quarantined { .. }) {
            let was_usable = self.accept_reply();
            // A person's edit may come before the reply has been judged, and then discards it.
            was_usable.or(matches!(event, Event::EditedByPerson { .. }).then_some(()))?;
        }
        match event {
            Event::Call(call) => {
                self.unjudged =
                    Some((Stage::named(&call.stage, &self.job.contract)?, call.clone()));
                self.calls += 1;
            }
            Event::Refused { why } => self.refuse_reply(why)?,
            Event::Checked { version, checks, useless, .. } => {
                self.add_version(*version, checks, useless.clone())
            }
            Event::Quarantined { version, .. } => {
                self.last_version = self.last_version.max(*version);
                self.rejected = None;
            }
            Event::TriedAgain => {
                self.given_up = None;
                self.rounds = 0;
            }
            Event::EditedByPerson { files, .. } => {
                *self = Self {
                    plan: self.plan.take(),
                    draft: files.clone(),
                    last_version: self.last_version,
                    calls: self.calls,
                    ..Self::new(self.job)
                };
            }
        }
        Some(())
    }

    /// Uses the unjudged reply, if there is one. Returns `None` if it is not usable.
    pub fn accept_reply(&mut self) -> Option<()> {
        let Some((stage, call)) = self.unjudged.take() else { return Some(()) };
        match stage.read(&call, &self.job.contract, &self.draft).ok()? {
            Outcome::Plan(plan) => self.plan = Some(plan),
            Outcome::Review(review) => self.current.as_mut()?.review = Some(review),
            Outcome::Files(files) if stage.is_repair() => self.unchecked = Some((stage, files)),
            Outcome::Files(files) => self.set_draft(files),
        }
        self.refusals.clear();
        self.last_written = None;
        Some(())
    }

    fn set_draft(&mut self, files: Files) {
        self.draft = files;
        self.current = None;
    }

    fn refuse_reply(&mut self, why: &str) -> Option<()> {
        let (stage, call) = self.unjudged.take()?;
        if let Stage::Write(_) = stage
            && let Ok(Outcome::Files(files)) = stage.read(&call, &self.job.contract, &self.draft)
        {
            self.last_written = Some(files);
        }
        // Asking again is of no use if a repair is refused twice for the same reason.
        let is_stuck = stage.is_repair() && self.refusals.iter().any(|earlier| earlier == why);
        self.refusals.push(why.to_owned());
        if self.refusals.len() as u32 <= self.job.retries && !is_stuck {
            return Some(());
        }
        let attempts = counted(std::mem::take(&mut self.refusals).len() as u64, "attempt");
        if stage.is_repair() {
            self.end_round(false, Some(why.to_owned()));
        } else if let Some(files) = self.last_written.take() {
            // A file with a syntax error is kept, so that the repairer can try to fix it.
            self.set_draft(files);
        } else {
            let role = stage.role().name();
            self.given_up = Some(format!(
                "the {role} was given up on after {attempts} at `{stage}`; the last reply was refused: {why}"
            ));
        }
        Some(())
    }

    /// Makes a checked version the current one, unless it is a repair that is `useless`, or that
    /// breaks a check without passing more checks than before.
    fn add_version(&mut self, number: u32, checks: &[CheckResult], useless: Option<String>) {
        self.last_version = number;
        let version = |files| Version { number, files, checks: checks.to_vec(), review: None };
        let Some(((stage, files), old)) = self.unchecked.take().zip(self.current.take()) else {
            self.current = Some(version(self.draft.clone()));
            return;
        };
        let new = version(files);
        let is_better = count_passed(checks) > count_passed(&old.checks);
        let is_afresh = matches!(stage, Stage::WriteAfresh(_));
        let mut pairs = old.checks.iter().zip(checks);
        let broken =
            pairs.find(|(old, new)| old.status == Status::Passed && new.status != Status::Passed);
        let regression = broken
            .map(|(_, check)| format!("it broke this: {}", check.describe(&self.job.contract)));
        if let Some(why) = regression.or(useless).filter(|_| !is_better && !is_afresh) {
            self.current = Some(old);
            self.rejected = Some((new, why.clone()));
            return self.end_round(false, Some(why));
        }
        let best = self.set_aside.take().unwrap_or(old);
        self.set_aside =
            Some(best).filter(|best| count_passed(&best.checks) > count_passed(checks));
        self.continue_from(new);
        self.end_round(is_better || is_afresh, None);
    }

    fn continue_from(&mut self, version: Version) {
        self.draft = version.files.clone();
        self.current = Some(version);
    }

    fn end_round(&mut self, made_progress: bool, failure: Option<String>) {
        self.rounds += 1;
        self.last_failure = failure;
        self.fruitless_rounds += u32::from(!made_progress);
        self.stalled_rounds = if made_progress { 0 } else { self.stalled_rounds + 1 };
        if let Some(best) =
            self.set_aside.take_if(|_| self.stalled_rounds >= MAX_STALLED_ROUNDS_BEHIND_BEST)
        {
            self.continue_from(best);
            self.stalled_rounds = 0;
            self.last_failure = None;
        }
    }
}
