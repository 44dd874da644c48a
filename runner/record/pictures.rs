//! Repairs the saved pictures of a run, which are the boards as they were shown to the players. A
//! power cut can leave a picture file empty or incomplete. Such a picture is drawn again by
//! replaying the recorded game.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::Context;

use super::trials::read_trials;
use super::{ReplayStep, picture_path, read_games, write_atomically};
use crate::arbiter::{GameRecord, draw_picture};
use crate::plan::{RunSpec, Task};
use crate::schedule::Schedule;
use crate::text::counted;

pub(super) const IMAGES_FOLDER: &str = "images";

/// The last bytes of every PNG file.
const PNG_END: [u8; 8] = *b"IEND\xae\x42\x60\x82";

/// Draws every incomplete picture of a finished game or trial again. The games are replayed only if
/// at least one picture file is incomplete. A file that is missing altogether is not restored.
pub fn repair_pictures(folder: &Path, run_spec: &RunSpec) -> anyhow::Result<()> {
    let entries = fs::read_dir(folder.join(IMAGES_FOLDER)).into_iter().flatten().flatten();
    let files = entries.filter_map(|it| picture_path(folder, it.file_name().to_str()?));
    let damaged = Vec::from_iter(files.filter(|file| !is_complete(file)));
    if damaged.is_empty() {
        return Ok(());
    }
    let mut repaired = 0;
    let mut repair = |step: &ReplayStep, task: Option<Task>| {
        let name = step.thinking.image.as_ref().and_then(|path| path.rsplit('/').next());
        let file = name.and_then(|name| picture_path(folder, name)).filter(|it| !is_complete(it));
        let Some((file, view)) = file.zip(step.player.view) else { return Ok(()) };
        repaired += 1;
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
    // The others belong to unfinished games, which draw them again when they are played.
    damaged.iter().filter(|file| !is_complete(file)).try_for_each(fs::remove_file)?;
    if repaired > 0 {
        tracing::info!("{} had to be drawn again", counted(repaired, "damaged picture"));
    }
    Ok(())
}

fn is_complete(path: &Path) -> bool {
    let mut end = [0; PNG_END.len()];
    let read = File::open(path).and_then(|mut file| {
        file.seek(SeekFrom::End(-(end.len() as i64)))?;
        file.read_exact(&mut end)
    });
    read.is_ok() && end == PNG_END
}
