//! The main loop of the forge, the tool in which models write a program.
//!
//! A *job* names the models, and a *contract* that describes the program and its checks. One model,
//! the *planner*, plans the program. The *writer* writes its files, and the *repairer* changes them
//! until the checks pass. Then the planner reviews the result. A bad repair is *quarantined*: it is
//! saved for inspection, but not used.
//!
//! `strategy` chooses each step from the run's `Progress`. This module carries the step out, and
//! saves its result as an event in the journal, which in turn updates the progress.

use std::fs;
use std::time::Instant;

use aireversi_tour::toolkit::write_atomically;

use crate::evidence::{Checker, Problem, manifest};
use crate::folder::{Folder, write_files};
use crate::job::Job;
use crate::journal::{Call, Event, Journal};
use crate::models::{Models, Question};
use crate::progress::Progress;
use crate::stage::{Outcome, Stage};
use crate::stop::Stop;
use crate::strategy::{Step, next_step, why_useless};
use crate::summary::{FailureReason, Summary};
use crate::{Files, ReplyError, SMALL_FILE_BYTES, prompts};

pub struct Forge<'a> {
    folder: &'a Folder,
    job: &'a Job,
    journal: Journal,
    progress: Progress<'a>,
    models: Models<'a>,
    checker: Checker<'a>,
}

impl<'a> Forge<'a> {
    /// Runs the folder's job to its end, or continues it if it was started before.
    pub async fn run(folder: &'a Folder) -> Result<Summary, Stop> {
        let job = &folder.job;
        let mut progress = Progress::new(job);
        let mut forge = Self {
            folder,
            job,
            journal: Journal::open(&folder.path, |event| progress.apply(event))?,
            progress,
            models: Models::new(job, &folder.path)?,
            checker: Checker::open(&job.contract).await?,
        };
        let outcome = forge.take_steps().await;
        forge.models.shut_down().await?;
        let failure = outcome?;
        let best = forge.progress.best().expect("a run ends only after a check").clone();
        // If the program passed and is a tournament player, a manifest (the file that describes a
        // player) is written for it.
        let mut player = None;
        if let (None, Some(command)) = (&failure, &job.contract.player) {
            let path = player.insert(folder.path.join(format!("{}.toml", job.name)));
            write_atomically(path, manifest(command, &format!("versions/{}", best.number)))?;
        }
        Ok(Summary::of(folder, best, failure, player, &forge.journal.history))
    }

    /// Returns the reason for failure, or `None` if the program has passed.
    async fn take_steps(&mut self) -> Result<Option<FailureReason>, Stop> {
        loop {
            if let Some((stage, call)) = self.progress.unjudged.clone() {
                self.judge(&stage, &call).await?;
            }
            if let Some((version, why)) = self.progress.rejected.clone() {
                self.quarantine(version.number, &version.files, &why)?;
            }
            self.sync_work_folder()?;
            match next_step(self.job, &self.progress) {
                Step::Ask(stage, problems) => self.ask(&stage, &problems).await?,
                Step::Check(files) => self.check(&files).await?,
                // A model that used up its retries before this process started gets a new set,
                // because the user may have fixed or replaced it since.
                Step::Finish(Some(FailureReason::GivenUp(_))) if !self.journal.has_new_events => {
                    self.record(Event::TriedAgain)?;
                }
                Step::Finish(failure) => return Ok(failure),
            }
        }
    }

    async fn ask(&mut self, stage: &Stage, problems: &[Problem]) -> Result<(), Stop> {
        let progress = &self.progress;
        let round = match stage.is_repair() {
            true => format!(" (round {} of {})", progress.rounds + 1, self.job.rounds),
            false => String::new(),
        };
        tracing::info!("{stage}: asking the {}{round}", stage.role().name());
        let question = Question {
            stage,
            prompt: prompts::prompt(self.job, progress, stage, problems),
            retry: progress.refusals.len() as u32,
            stalled_rounds: if stage.is_repair() { progress.stalled_rounds } else { 0 },
            number: progress.calls,
            draft: &progress.draft,
        };
        let call = self.models.ask(&question).await?;
        Ok(self.record(Event::Call(call))?)
    }

    /// Accepts or refuses the last reply.
    async fn judge(&mut self, stage: &Stage, call: &Call) -> anyhow::Result<()> {
        let refusal = match stage.read(call, &self.job.contract, &self.progress.draft) {
            Ok(Outcome::Files(files)) => {
                self.new_syntax_error(stage, &files).await?.map(ReplyError::Syntax)
            }
            outcome => outcome.err(),
        };
        match refusal {
            Some(why) => self.record(Event::Refused { why: why.to_string() }),
            None => self.progress.accept_reply().ok_or_else(inconsistent),
        }
    }

    /// Returns the syntax error that a reply has put into the files. A repair with one is
    /// quarantined.
    async fn new_syntax_error(
        &mut self,
        stage: &Stage,
        files: &Files,
    ) -> anyhow::Result<Option<String>> {
        for (name, code) in files {
            let is_allowed = match self.progress.draft.get(name) {
                // Repairing a large new file is quicker than writing it again.
                None => code.len() > SMALL_FILE_BYTES,
                // Fixing a file that already had an error may take more than one round.
                Some(old) => old == code || self.checker.syntax_error(name, old).await?.is_some(),
            };
            if !is_allowed && let Some(error) = self.checker.syntax_error(name, code).await? {
                if stage.is_repair() {
                    self.quarantine(self.progress.last_version + 1, files, &error)?;
                }
                return Ok(Some(error));
            }
        }
        Ok(None)
    }

    /// Gives the files the next version number, and runs the checks on them.
    async fn check(&mut self, files: &Files) -> anyhow::Result<()> {
        let version = self.progress.last_version + 1;
        let code = self.folder.version_path("versions", version);
        let evidence = self.folder.version_path("evidence", version);
        // A check that was interrupted may have left the games of other files under this number.
        let _ = fs::remove_dir_all(&evidence);
        let started = Instant::now();
        let checks = self.checker.run_checks(files, &code, &evidence, &[]).await?;
        let seconds = started.elapsed().as_secs_f64();
        let repaired = self.progress.current.as_ref();
        let useless = repaired.and_then(|old| why_useless(old, files, &checks));
        self.record(Event::Checked { version, seconds, checks, useless })
    }

    /// Moves a bad version to `quarantine/`, and records why.
    fn quarantine(&mut self, version: u32, files: &Files, why: &str) -> anyhow::Result<()> {
        write_files(&self.folder.version_path("quarantine", version), &self.job.contract, files)?;
        // A version with a syntax error was never checked and has no folder in `versions/`, so an
        // error is ignored.
        let _ = fs::remove_dir_all(self.folder.version_path("versions", version));
        self.record(Event::Quarantined { version, why: why.to_owned() })
    }

    /// Records any edits that a person has made in `work/`, and then copies the best version there.
    fn sync_work_folder(&mut self) -> anyhow::Result<()> {
        let (changed, files) = self.folder.manual_edits(self.progress.best_files())?;
        if !changed.is_empty() {
            self.record(Event::EditedByPerson { changed, files })?;
        }
        self.folder.write_work(self.progress.best_files())
    }

    fn record(&mut self, event: Event) -> anyhow::Result<()> {
        tracing::info!("{event}");
        self.progress.apply(&event).ok_or_else(inconsistent)?;
        self.journal.append(event)
    }
}

fn inconsistent() -> anyhow::Error {
    anyhow::anyhow!("the journal's last reply does not fit the events before it")
}
