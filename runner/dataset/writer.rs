//! Writes the pictures and rows of a dataset, a batch at a time.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use anyhow::Context;
use indicatif::ProgressBar;
use rayon::prelude::*;
use tempfile::TempDir;

use super::row::Row;
use super::{Example, Format, Questions, Split};
use crate::assess::Grader;
use crate::diagnostic::Diagnostic;
use crate::terminal::progress_bar;

/// A dataset of more rows than this shows a progress bar.
const MAX_ROWS_WITHOUT_PROGRESS: usize = 500;

pub struct DatasetWriter<'a> {
    out: &'a Path,
    /// The files are written to this folder inside `out`, and moved up when all are complete. So a
    /// trainer never finds half a dataset, and an error leaves nothing behind.
    staging: TempDir,
    format: Format,
    questions: &'a Questions,
    grader: Grader,
    row_count: usize,
    /// The splits that have been begun.
    splits: Vec<Split>,
    bar: ProgressBar,
}

impl<'a> DatasetWriter<'a> {
    /// Fails unless `out` is a new or empty folder.
    pub fn check_folder(out: &Path) -> Result<(), Diagnostic> {
        let cause = match out.read_dir().map(|mut entries| entries.next()) {
            Ok(Some(_)) => "is not empty",
            Err(_) if out.is_file() => "is a file",
            _ => return Ok(()),
        };
        Err(Diagnostic::new(format!("{} {cause}", out.display()))
            .fix("name a new folder with --out"))
    }

    /// `total` is the number of rows that will be added.
    pub fn create(
        out: &'a Path,
        format: Format,
        questions: &'a Questions,
        grader: Grader,
        total: usize,
    ) -> anyhow::Result<Self> {
        if format == Format::Imagefolder && !questions.always_has_picture() {
            return Err(Diagnostic::new("every row of an imagefolder needs a picture, and some of these questions give the board as text")
                .fix("use `dataset --format trl`, or a player and tasks with a picture")
                .into());
        }
        Self::check_folder(out)?;
        let staging =
            fs::create_dir_all(out).and_then(|()| TempDir::with_prefix_in("unfinished-", out));
        let staging = staging.with_context(|| cannot_write(out))?;
        let bar = progress_bar(0, total as u64, "position", total > MAX_ROWS_WITHOUT_PROGRESS);
        Ok(Self { out, staging, format, questions, grader, row_count: 0, splits: Vec::new(), bar })
    }

    /// Adds one row for each example, using all cores.
    pub fn add(&mut self, split: Split, examples: &[Example]) -> anyhow::Result<()> {
        let folder = self.staging.path().join(split.name());
        if !self.splits.contains(&split) {
            self.splits.push(split);
            if self.questions.has_pictures() {
                fs::create_dir_all(&folder).with_context(|| cannot_write(self.out))?;
            }
        }
        let lines = examples.par_iter().enumerate().map(|(index, example)| {
            let id = self.row_count + index;
            let question = &self.questions.for_row(id, example)?;
            let row = Row {
                id,
                split,
                questions: self.questions,
                question,
                example,
                grader: self.grader,
            };
            if let Some(view) = &question.view {
                let written =
                    fs::write(folder.join(row.file_name()), example.position.picture(view).png());
                written.with_context(|| cannot_write(self.out))?;
            }
            self.bar.inc(1);
            Ok(format!("{}\n", row.to_json(self.format)))
        });
        let lines = lines.collect::<anyhow::Result<String>>()?;
        self.row_count += examples.len();
        let path = self.staging.path().join(self.format.rows_path(split));
        let file = File::options().create(true).append(true).open(path);
        file.and_then(|mut file| file.write_all(lines.as_bytes()))
            .with_context(|| cannot_write(self.out))
    }

    pub fn finish(mut self) -> anyhow::Result<()> {
        self.splits.sort_by_key(|&split| split != Split::Train);
        self.move_up().with_context(|| cannot_write(self.out))
    }

    fn move_up(&self) -> io::Result<()> {
        if let Some((name, text)) = self.format.index_file(self.questions, &self.splits) {
            fs::write(self.staging.path().join(name), text)?;
        }
        // The list is read first, because a folder that changes while it is read may skip entries.
        for entry in self.staging.path().read_dir()?.collect::<io::Result<Vec<_>>>()? {
            fs::rename(entry.path(), self.out.join(entry.file_name()))?;
        }
        Ok(())
    }
}

fn cannot_write(out: &Path) -> String {
    format!("cannot write {}", out.display())
}
