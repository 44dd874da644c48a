//! The main loop of the forge, the tool in which models write a program.
//!
//! A *job* names the models, and a *contract* that describes the program and its checks. One model,
//! the *planner*, plans the program. The *writer* writes its files, and the *repairer* edits them
//! until the checks pass. Then the planner reviews the result. A bad repair is *quarantined*: it is
//! saved for inspection, but not used.
//!
//! Each reply and each result of the checks is saved in the *journal*. A resumed run executes this
//! loop from the start, but *replays* the saved events instead of doing that work again.

use std::fs;
use std::mem::discriminant;
use std::time::Instant;

use aireversi_tour::toolkit::{counted, write_atomically};

use crate::ReplyError;
use crate::evidence::{CheckResult, Checker, Problem, Status, count_passed, manifest, problems};
use crate::folder::{Folder, write_files};
use crate::job::{Job, Role};
use crate::journal::{Call, Event, Journal};
use crate::models::{Models, Question};
use crate::replies::{self, Patch, Plan, Review};
use crate::stop::Stop;
use crate::summary::{FailureReason, Summary, Version};
use crate::{Files, edits, prompts};

pub struct Forge<'a> {
    folder: &'a Folder,
    job: &'a Job,
    journal: Journal,
    models: Models<'a>,
    checker: Checker<'a>,
    plan: Option<Plan>,
    /// The files of the best version so far. They are copied to `work/` in the run folder, where a
    /// person may edit them.
    draft: Files,
    /// The number of versions created so far, including quarantined versions.
    versions: u32,
}

/// The result of one stage of the loop, such as writing a file. The outer error interrupts the main
/// loop. The inner error is a failure of the model: the reason why its reply was refused, or why
/// the forge stopped asking it.
type StageResult<T> = Result<Result<T, ReplyError>, Stop>;

impl<'a> Forge<'a> {
    /// Runs the folder's job to its end. If the job was started before, its journal is replayed
    /// first.
    pub async fn run(folder: &'a Folder) -> Result<Summary, Stop> {
        let job = &folder.job;
        let mut forge = Self {
            folder,
            job,
            journal: Journal::open(&folder.path)?,
            models: Models::new(job, &folder.path)?,
            checker: Checker::open(&job.contract).await?,
            plan: None,
            draft: Files::new(),
            versions: 0,
        };
        let outcome = loop {
            // The loop repeats in two cases, and the count of repair rounds then starts again.
            // Either a person edited the files, which always become the best version, or a model
            // that ran out of retries gets another chance.
            match forge
                .write_and_repair()
                .await
                .and_then(|outcome| forge.sync_work_folder().map(|()| outcome))
            {
                Err(Stop::Edited(files)) => forge.draft = files,
                Ok((_, Some(FailureReason::GivenUp(_)))) if forge.should_try_again()? => {}
                outcome => break outcome,
            }
        };
        forge.models.shut_down().await?;
        let (best, failure) = outcome?;
        // If the program passed and is a tournament player, a manifest (the file that describes a
        // player) is written for it.
        let mut player = None;
        if let (None, Some(command)) = (&failure, &job.contract.player) {
            let path = player.insert(folder.path.join(format!("{}.toml", job.name)));
            write_atomically(path, manifest(command, &format!("versions/{}", best.number)))?;
        }
        Ok(Summary::of(folder, best, failure, player, &forge.journal.history))
    }

    /// Writes any missing files, then repairs them until they pass or the rounds run out. Returns
    /// the best version, and the reason for failure if that version did not pass.
    async fn write_and_repair(&mut self) -> Result<(Version, Option<FailureReason>), Stop> {
        let drafted = self.write_draft().await?;
        let mut best = self.check(self.draft.clone()).await?;
        if let Err(why) = drafted {
            return Ok((best, Some(FailureReason::GivenUp(why.to_string()))));
        }
        // If the previous round's repair was not used, this holds the reason.
        let mut last_failure = None;
        let mut rounds_without_progress = 0;
        for round in 0.. {
            // Failures are grouped by the files in which they are fixed, and the repairer gets one
            // group at a time. After a round without progress it gets the next group, so that one
            // hard failure does not use up every round.
            let mut open_problems =
                problems(&self.job.contract, &best.checks, rounds_without_progress);
            if open_problems.is_empty() {
                match self.review(&mut best).await? {
                    Ok(objections) if objections.is_empty() => return Ok((best, None)),
                    Ok(objections) => open_problems = objections,
                    Err(why) => return Ok((best, Some(FailureReason::GivenUp(why.to_string())))),
                }
            }
            if round == self.job.rounds {
                break;
            }
            let passed = count_passed(&best.checks);
            last_failure = self.repair(&mut best, &open_problems, last_failure).await?;
            rounds_without_progress += usize::from(count_passed(&best.checks) == passed);
        }
        Ok((best, Some(FailureReason::RoundsExhausted(self.job.rounds))))
    }

    /// Asks the writer for each file that the draft lacks. The planner is asked for a plan first,
    /// unless there already is one.
    async fn write_draft(&mut self) -> StageResult<()> {
        let contract = &self.job.contract;
        for name in contract.files.keys() {
            if self.draft.contains_key(name) {
                continue;
            }
            if self.plan.is_none() {
                let prompt = prompts::plan(contract);
                let schema = Some(Plan::schema(contract));
                let question = Question { role: Role::Planner, stage: "plan", prompt, schema };
                match self.ask(question, async |_, call| Ok(Plan::read(call, contract))).await? {
                    Ok(plan) => self.plan = Some(plan),
                    Err(why) => return Ok(Err(why)),
                }
            }
            let plan = self.plan.as_ref().expect("the plan was made above");
            let prompt = prompts::write(
                contract,
                self.job.settings_of(Role::Writer),
                plan,
                &self.draft,
                name,
            );
            let question = Question {
                role: Role::Writer,
                stage: &format!("write {name}"),
                prompt,
                schema: None,
            };
            // If every attempt has a syntax error, the code of the last attempt is kept, so that
            // the repairer can try to fix it.
            let mut last_code = None;
            let accept = async |forge: &mut Self, call: &Call| match replies::file(call, name) {
                Ok(code) => Ok(forge
                    .checker
                    .syntax_error(name, last_code.insert(code))
                    .await?
                    .map_or(Ok(()), |error| Err(ReplyError::Syntax(error)))),
                Err(why) => Ok(Err(why)),
            };
            let written = self.ask(question, accept).await?;
            let Some(code) = last_code else { return Ok(written) };
            self.draft.insert(name.clone(), code);
        }
        Ok(Ok(()))
    }

    /// Asks the planner to review the best version, and returns the findings that prevent a pass.
    /// Each version is reviewed only once, because repeated reviews would eventually pass it by
    /// chance.
    async fn review(&mut self, best: &mut Version) -> StageResult<Vec<Problem>> {
        let contract = &self.job.contract;
        if best.review.is_none() {
            let prompt =
                prompts::review(contract, self.job.settings_of(Role::Planner), &self.draft);
            let question = Question {
                role: Role::Planner,
                stage: "review",
                prompt,
                schema: Some(Review::schema(contract)),
            };
            match self.ask(question, async |_, call| Ok(Review::read(call))).await? {
                Ok(review) => best.review = Some(review),
                Err(why) => return Ok(Err(why)),
            }
        }
        let objections = best.review.iter().flat_map(Review::objections).map(|remark| Problem {
            description: format!("A reviewer found in {}: {}", remark.file, remark.problem),
            files: [&remark.file].into_iter().chain(contract.files.keys()).cloned().collect(),
        });
        Ok(Ok(objections.collect()))
    }

    /// Runs one repair round, and updates `best` if the repaired version is accepted. A version
    /// that breaks a check is accepted only if it passes more checks than `best`. If the model gave
    /// no usable edits, or the version was not accepted, this returns the reason for the next
    /// round's prompt.
    async fn repair(
        &mut self,
        best: &mut Version,
        open_problems: &[Problem],
        last_failure: Option<String>,
    ) -> Result<Option<String>, Stop> {
        let contract = &self.job.contract;
        let settings = self.job.settings_of(Role::Repairer);
        let prompt = prompts::repair(
            contract,
            settings,
            &self.draft,
            open_problems,
            last_failure.as_deref(),
        );
        let question = Question {
            role: Role::Repairer,
            stage: "repair",
            prompt,
            schema: Some(Patch::schema(contract)),
        };
        let files = match self.ask(question, Self::apply_patch).await? {
            Ok(files) => files,
            Err(why) => return Ok(Some(why.to_string())),
        };
        let new = self.check(files.clone()).await?;
        let is_regression = |(old, new): &(&CheckResult, &CheckResult)| {
            old.status == Status::Passed && new.status != Status::Passed
        };
        match best.checks.iter().zip(&new.checks).find(is_regression) {
            Some((_, regression)) if count_passed(&new.checks) <= count_passed(&best.checks) => {
                let why = format!("they broke this: {}", regression.describe(contract));
                self.quarantine(new.number, &files, &why)?;
                Ok(Some(why))
            }
            _ => {
                (*best, self.draft) = (new, files);
                Ok(None)
            }
        }
    }

    /// Returns the draft with the reply's edits applied. If the edits introduce a syntax error,
    /// they are refused and the edited files are quarantined.
    async fn apply_patch(&mut self, call: &Call) -> StageResult<Files> {
        let files =
            match Patch::read(call).and_then(|patch| edits::apply(&self.draft, &patch.edits)) {
                Ok(files) => files,
                refused => return Ok(refused),
            };
        for (name, code) in &files {
            // A syntax error is allowed if the file already had one, because fixing the file may
            // take more than one round.
            if let Some(error) = self.checker.syntax_error(name, code).await?
                && self.checker.syntax_error(name, &self.draft[name]).await?.is_none()
            {
                self.versions += 1;
                self.quarantine(self.versions, &files, &error)?;
                return Ok(Err(ReplyError::Syntax(error)));
            }
        }
        Ok(Ok(files))
    }

    /// Asks the model until `accept` accepts a reply or the retries run out. Each retry tells the
    /// model why its previous reply was refused.
    async fn ask<T>(
        &mut self,
        mut question: Question<'_>,
        mut accept: impl AsyncFnMut(&mut Self, &Call) -> StageResult<T>,
    ) -> StageResult<T> {
        let original_prompt = question.prompt.clone();
        let mut why = String::new();
        for retry in 0..=self.job.retries {
            self.sync_work_folder()?;
            let saved = self.journal.replay(|event| match event {
                Event::Call(call) if call.stage == question.stage => Some(call),
                _ => None,
            })?;
            let call = match saved {
                Some(call) => call,
                None => {
                    tracing::info!("{}: asking the {}", question.stage, question.role.name());
                    let call = self.models.ask(&question, retry).await?;
                    self.record(Event::Call(call.clone()))?;
                    call
                }
            };
            why = match accept(self, &call).await? {
                Ok(value) => return Ok(Ok(value)),
                Err(why) => why.to_string(),
            };
            self.record_or_replay(Event::Refused { why: why.clone() })?;
            question.prompt = format!("{original_prompt}\n\nYour last reply was refused: {why}.");
        }
        Ok(Err(ReplyError::GivenUp {
            role: question.role.name(),
            attempts: counted((self.job.retries + 1).into(), "attempt"),
            stage: question.stage.to_owned(),
            last: why,
        }))
    }

    /// Gives the files the next version number, and runs the checks on them. If the journal already
    /// has the results, they are used instead.
    async fn check(&mut self, files: Files) -> Result<Version, Stop> {
        self.versions += 1;
        let number = self.versions;
        self.sync_work_folder()?;
        let saved = self.journal.replay(|event| match event {
            Event::Checked { version, checks, .. } if version == number => Some(checks),
            _ => None,
        })?;
        if let Some(checks) = saved {
            return Ok(Version { number, checks, review: None });
        }
        let code = self.folder.version_path("versions", number);
        let evidence = self.folder.version_path("evidence", number);
        let started = Instant::now();
        let checks = self.checker.run_checks(&files, &code, &evidence, &[]).await?;
        let seconds = started.elapsed().as_secs_f64();
        self.record(Event::Checked { version: number, seconds, checks: checks.clone() })?;
        Ok(Version { number, checks, review: None })
    }

    /// Moves a bad version to `quarantine/`, and records why. While the journal is being replayed,
    /// the files are already there.
    fn quarantine(&mut self, version: u32, files: &Files, why: &str) -> anyhow::Result<()> {
        if self.journal.upcoming().is_none() {
            write_files(
                &self.folder.version_path("quarantine", version),
                &self.job.contract,
                files,
            )?;
            // A version with a syntax error was never checked and has no folder in `versions/`, so
            // an error is ignored.
            let _ = fs::remove_dir_all(self.folder.version_path("versions", version));
        }
        self.record_or_replay(Event::Quarantined { version, why: why.to_owned() })
    }

    /// Decides whether a model that has used up its retries is asked again, with all its retries.
    /// It is asked again only on resume, if the retries ran out before this process started,
    /// because the user may have fixed or replaced the model since then.
    fn should_try_again(&mut self) -> anyhow::Result<bool> {
        if self.journal.has_new_events {
            return Ok(false);
        }
        self.record_or_replay(Event::TriedAgain).map(|()| true)
    }

    /// Records an event whose contents are not needed on resume. While the journal is being
    /// replayed, consumes the matching saved event instead.
    fn record_or_replay(&mut self, event: Event) -> anyhow::Result<()> {
        let same_kind = |saved: Event| (discriminant(&saved) == discriminant(&event)).then_some(());
        self.journal.replay(same_kind)?.map_or_else(|| self.record(event), Ok)
    }

    /// Returns `Stop::Edited` if a person has edited `work/`, and otherwise copies the draft there.
    /// This is called before each slow step. While the journal is being replayed, only the edits
    /// recorded in the journal count.
    fn sync_work_folder(&mut self) -> Result<(), Stop> {
        match self.journal.upcoming() {
            Some(Event::EditedByPerson { files, .. }) => {
                let files = files.clone();
                self.journal.replay(Some)?;
                Err(Stop::Edited(files))
            }
            Some(_) => Ok(()),
            None => match self.folder.manual_edits(&self.draft)? {
                (changed, _) if changed.is_empty() => Ok(self.folder.write_work(&self.draft)?),
                (changed, files) => {
                    self.record(Event::EditedByPerson { changed, files: files.clone() })?;
                    Err(Stop::Edited(files))
                }
            },
        }
    }

    fn record(&mut self, event: Event) -> anyhow::Result<()> {
        tracing::info!("{event}");
        self.journal.append(event)
    }
}
