//! The loop: plan, write, check, repair, review.

use std::fs;
use std::mem::discriminant;
use std::time::Instant;

use aireversi_tour::toolkit::{counted, write_atomically};

use crate::evidence::{Checker, Finding, Problem, Status, manifest, passes, problems};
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
    /// The best files so far, which `work/` shows.
    draft: Files,
    versions: u32,
}

/// The value, or why the model was given up on.
type StageResult<T> = Result<Result<T, String>, Stop>;

impl<'a> Forge<'a> {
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
        let ending = loop {
            // A person's version is the best by decree, and gets all the rounds again.
            match forge.work().await.and_then(|ending| forge.mind_person().map(|()| ending)) {
                Err(Stop::Edited(files)) => forge.draft = files,
                Ok((_, Some(FailureReason::GivenUp(_)))) if forge.tries_again()? => {}
                ending => break ending,
            }
        };
        forge.models.shut_down().await?;
        let (best, shortfall) = ending?;
        let mut player = None;
        if let (None, Some(command)) = (&shortfall, &job.contract.player) {
            let path = player.insert(folder.path.join(format!("{}.toml", job.name)));
            write_atomically(path, &manifest(command, &format!("versions/{}", best.number)))?;
        }
        Ok(Summary::of(folder, best, shortfall, player, &forge.journal.past))
    }

    /// The best version, and why it falls short if it does.
    async fn work(&mut self) -> Result<(Version, Option<FailureReason>), Stop> {
        let drafted = self.write_draft().await?;
        let mut best = self.check(self.draft.clone()).await?;
        if let Err(why) = drafted {
            return Ok((best, Some(FailureReason::GivenUp(why))));
        }
        let mut setback = None;
        let mut idle_rounds = 0;
        for round in 0.. {
            // One stubborn category must not keep the others from their turn.
            let mut open = problems(&self.job.contract, &best.checks, idle_rounds);
            if open.is_empty() {
                match self.review(&mut best).await? {
                    Ok(objections) if objections.is_empty() => return Ok((best, None)),
                    Ok(objections) => open = objections,
                    Err(why) => return Ok((best, Some(FailureReason::GivenUp(why)))),
                }
            }
            if round == self.job.rounds {
                break;
            }
            let passed = passes(&best.checks);
            setback = self.repair(&mut best, &open, setback).await?;
            idle_rounds += usize::from(passes(&best.checks) == passed);
        }
        Ok((best, Some(FailureReason::Unmended(self.job.rounds))))
    }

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
            let so_far = (self.plan.as_ref().expect("it was just made"), &self.draft);
            let prompt = prompts::write(contract, self.job.worker(Role::Writer), so_far, name);
            let question = Question {
                role: Role::Writer,
                stage: &format!("write {name}"),
                prompt,
                schema: None,
            };
            // If no draft has valid syntax, the last is left to the repairer.
            let mut last = None;
            let accept = async |forge: &mut Self, call: &Call| match replies::file(call, name) {
                Ok(code) => Ok(forge
                    .checker
                    .syntax_error(name, last.insert(code))
                    .await?
                    .map_or(Ok(()), Err)),
                Err(why) => Ok(Err(why)),
            };
            let written = self.ask(question, accept).await?;
            let Some(code) = last else { return Ok(written) };
            self.draft.insert(name.clone(), code);
        }
        Ok(Ok(()))
    }

    /// The reviewer's objections. A version is reviewed once, since asking again would only fish for a pass.
    async fn review(&mut self, best: &mut Version) -> StageResult<Vec<Problem>> {
        let contract = &self.job.contract;
        if best.review.is_none() {
            let prompt = prompts::review(contract, self.job.worker(Role::Planner), &self.draft);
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
            words: format!("A reviewer found in {}: {}", remark.file, remark.problem),
            files: [&remark.file].into_iter().chain(contract.files.keys()).cloned().collect(),
        });
        Ok(Ok(objections.collect()))
    }

    /// One round. Returns what went wrong, for the next to be told.
    async fn repair(
        &mut self,
        best: &mut Version,
        open: &[Problem],
        setback: Option<String>,
    ) -> Result<Option<String>, Stop> {
        let contract = &self.job.contract;
        let worker = self.job.worker(Role::Repairer);
        let prompt = prompts::repair(contract, worker, &self.draft, open, setback.as_deref());
        let question = Question {
            role: Role::Repairer,
            stage: "repair",
            prompt,
            schema: Some(Patch::schema(contract)),
        };
        let files = match self.ask(question, Self::patched).await? {
            Ok(files) => files,
            Err(why) => return Ok(Some(why)),
        };
        let new = self.check(files.clone()).await?;
        let is_lost = |(old, new): &(&Finding, &Finding)| {
            old.status == Status::Passed && new.status != Status::Passed
        };
        match best.checks.iter().zip(&new.checks).find(is_lost) {
            Some((_, lost)) if passes(&new.checks) <= passes(&best.checks) => {
                let why = format!("they broke this: {}", lost.account(contract));
                self.quarantine(new.number, &files, &why)?;
                Ok(Some(why))
            }
            _ => {
                (*best, self.draft) = (new, files);
                Ok(None)
            }
        }
    }

    async fn patched(&mut self, call: &Call) -> StageResult<Files> {
        let files =
            match Patch::read(call).and_then(|patch| edits::apply(&self.draft, &patch.edits)) {
                Ok(files) => files,
                refused => return Ok(refused),
            };
        for (name, code) in &files {
            // A file that is broken already may need more than one round.
            if let Some(error) = self.checker.syntax_error(name, code).await?
                && self.checker.syntax_error(name, &self.draft[name]).await?.is_none()
            {
                self.versions += 1;
                self.quarantine(self.versions, &files, &error)?;
                return Ok(Err(error));
            }
        }
        Ok(Ok(files))
    }

    /// Asks until a reply is accepted, telling the model each time what was wrong with the last.
    async fn ask<T>(
        &mut self,
        mut question: Question<'_>,
        mut accept: impl AsyncFnMut(&mut Self, &Call) -> StageResult<T>,
    ) -> StageResult<T> {
        let first_words = question.prompt.clone();
        let mut why = String::new();
        for retry in 0..=self.job.retries {
            self.mind_person()?;
            let saved = self.journal.recall(|event| match event {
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
                Err(why) => why,
            };
            self.note(Event::Refused { why: why.clone() })?;
            question.prompt = format!("{first_words}\n\nYour last reply was refused: {why}.");
        }
        let role = question.role.name();
        let tries = counted((self.job.retries + 1).into(), "attempt");
        Ok(Err(format!(
            "the {role} was given up on after {tries} at `{}`; the last reply was refused: {why}",
            question.stage
        )))
    }

    async fn check(&mut self, files: Files) -> Result<Version, Stop> {
        self.versions += 1;
        let number = self.versions;
        self.mind_person()?;
        let saved = self.journal.recall(|event| match event {
            Event::Checked { version, checks, .. } if version == number => Some(checks),
            _ => None,
        })?;
        if let Some(checks) = saved {
            return Ok(Version { number, checks, review: None });
        }
        let code = self.folder.place("versions", number);
        let evidence = self.folder.place("evidence", number);
        let started = Instant::now();
        let checks = self.checker.examine(&files, (&code, &evidence), &[]).await?;
        let seconds = started.elapsed().as_secs_f64();
        self.record(Event::Checked { version: number, seconds, checks: checks.clone() })?;
        Ok(Version { number, checks, review: None })
    }

    fn quarantine(&mut self, version: u32, files: &Files, why: &str) -> anyhow::Result<()> {
        if self.journal.upcoming().is_none() {
            write_files(&self.folder.place("quarantine", version), &self.job.contract, files)?;
            // It is there only if it was checked.
            let _ = fs::remove_dir_all(self.folder.place("versions", version));
        }
        self.note(Event::Quarantined { version, why: why.to_owned() })
    }

    /// A model that an earlier start gave up on may have been mended or replaced since.
    fn tries_again(&mut self) -> anyhow::Result<bool> {
        if self.journal.has_grown {
            return Ok(false);
        }
        self.note(Event::TriedAgain).map(|()| true)
    }

    /// Records an event that holds nothing to be recalled, unless it is the next saved one.
    fn note(&mut self, event: Event) -> anyhow::Result<()> {
        let is_alike = |saved: Event| (discriminant(&saved) == discriminant(&event)).then_some(());
        self.journal.recall(is_alike)?.map_or_else(|| self.record(event), Ok)
    }

    /// Before each slow step: takes up a person's edits, or else brings `work/` up to date.
    fn mind_person(&mut self) -> Result<(), Stop> {
        match self.journal.upcoming() {
            Some(Event::EditedByPerson { files, .. }) => {
                let files = files.clone();
                self.journal.recall(Some)?;
                Err(Stop::Edited(files))
            }
            Some(_) => Ok(()),
            None => match self.folder.edits(&self.draft)? {
                (changed, _) if changed.is_empty() => Ok(self.folder.show(&self.draft)?),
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
