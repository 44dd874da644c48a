//! Redraws the pictures of the board that a run's players were shown, if they are missing, or if a
//! power cut has left them incomplete.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::Context;

use super::safe_path::picture_location;
use super::trials::read_trials;
use super::{ReplayStep, picture_path, read_games, write_atomically};
use crate::arbiter::{GameRecord, draw_picture};
use crate::plan::{RunSpec, Task};
use crate::schedule::Schedule;
use crate::text::counted;

pub(super) const IMAGES_FOLDER: &str = "images";

/// The last bytes of every PNG file.
const PNG_END: [u8; 8] = *b"IEND\xae\x42\x60\x82";

/// Draws every missing or incomplete picture of a finished game or trial (one question about a
/// fixed position) again. That takes a replay of all games, so it is done only if a picture file is
/// incomplete, or if the whole folder of pictures is gone. A single missing file does not trigger
/// it.
pub fn repair_pictures(folder: &Path, run_spec: &RunSpec) -> anyhow::Result<()> {
    let entries = fs::read_dir(folder.join(IMAGES_FOLDER)).into_iter().flatten().flatten();
    let files = entries.filter_map(|it| picture_path(folder, it.file_name().to_str()?));
    let damaged = Vec::from_iter(files.filter(|file| !is_complete(file)));
    let images = folder.join(IMAGES_FOLDER);
    let has_pictures = run_spec.players().iter().any(|player| player.view.is_some());
    if damaged.is_empty() && (images.exists() || !has_pictures) {
        return Ok(());
    }
    let mut repaired = 0;
    let mut repair = |step: &ReplayStep, task: Option<Task>| {
        let name = step.log.image.as_ref().and_then(|path| path.rsplit('/').next());
        let file =
            name.and_then(|name| picture_location(folder, name)).filter(|it| !is_complete(it));
        let Some((file, view)) = file.zip(step.player.view) else { return Ok(()) };
        repaired += 1;
        fs::create_dir_all(&images)?;
        write_atomically(&file, draw_picture(step.position, &view, task))
    };
    match run_spec {
        RunSpec::Tournament(plan) => {
            let schedule = Schedule::of(plan);
            read_games(folder, plan, |game: GameRecord, _| {
                ReplayStep::each_of_game(plan, &schedule, &game, |step| repair(step, None))
                    .map(drop)
            })
        }
        RunSpec::Probe(probe) => read_trials(folder, probe, |_, trial, _| {
            ReplayStep::of_trial(probe, &trial, |step| repair(step, Some(trial.task)))?
        }),
    }
    .context("cannot draw the damaged pictures again")?;
    // The pictures that are still incomplete belong to unfinished games, which draw them again when
    // they are played.
    damaged.iter().filter(|file| !is_complete(file)).try_for_each(fs::remove_file)?;
    if repaired > 0 {
        tracing::info!("{} had to be drawn again", counted(repaired, "damaged or missing picture"));
    }
    Ok(())
}

/// Writes a picture to `path` within the run folder, if the folder lacks it.
///
/// The web page needs this to show an unfinished game. Such a game is saved without the file names
/// of its pictures, so the caller draws each picture again and names it by the hash of its bytes.
/// If another version of the runner saved the original, its bytes and name may differ, and the new
/// name has no file yet. A failure is only logged, because the game does not depend on the file.
pub fn restore_picture(folder: &Path, path: &str, png: &[u8]) {
    let path = folder.join(path);
    // A symbolic link could lead out of the run folder.
    let is_in_real_folder =
        path.parent().is_some_and(|it| it.symlink_metadata().is_ok_and(|it| it.is_dir()));
    if is_in_real_folder
        && path.symlink_metadata().is_err()
        && let Err(error) = write_atomically(&path, png)
    {
        tracing::debug!("{error:#}");
    }
}

fn is_complete(path: &Path) -> bool {
    let mut end = [0; PNG_END.len()];
    let read = File::open(path).and_then(|mut file| {
        file.seek(SeekFrom::End(-(end.len() as i64)))?;
        file.read_exact(&mut end)
    });
    read.is_ok() && end == PNG_END
}
