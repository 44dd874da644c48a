//! The files that users write, and a run folder from anywhere.

use std::fs;
use std::path::PathBuf;

use aireversi_forge::Job;
use aireversi_tour::toolkit::{ProbeRequest, Report, Tournament, Wishes};
use tempfile::TempDir;

thread_local! {
    static FOLDER: TempDir = tempfile::tempdir().expect("there is room for a folder");
}

/// Writes the input as files. A line `--- NAME` begins each, and one with another name is dropped.
fn unpack(input: &[u8], names: &[&str]) -> PathBuf {
    let (folder, mut texts, mut present) =
        (FOLDER.with(|it| it.path().to_owned()), vec![Vec::new(); names.len()], None);
    for line in input.split_inclusive(|&byte| byte == b'\n') {
        match line.strip_prefix(b"--- ") {
            Some(name) => {
                present = names.iter().position(|own| own.as_bytes() == name.trim_ascii())
            }
            None => present.iter().for_each(|&index| texts[index].extend(line)),
        }
    }
    for (name, text) in names.iter().zip(texts) {
        fs::write(folder.join(name), text).expect("there is room for a file");
    }
    folder
}

/// Nothing is played, so no program that they name is run.
pub fn settings(input: &[u8]) -> bool {
    let names = ["t.toml", "player.toml", "prompt.toml", "contract.toml", "openings.txt", "bot.py"];
    let file = unpack(input, &names).join(names[0]);
    let tournament = Tournament::read(&file).map_err(Into::into).and_then(Tournament::plan);
    let probe = ProbeRequest::of(vec![file.display().to_string()]).and_then(|mut probe| {
        // Drawing ten thousand positions takes a second, and reads nothing.
        probe.positions.value %= 8;
        probe.plan()
    });
    let mistakes = [tournament.err(), probe.err(), Job::read(&file).err()];
    assert!(mistakes.iter().flatten().all(|all| all.to_string().starts_with("error")));
    mistakes.iter().any(Option::is_none)
}

pub fn records(input: &[u8]) -> bool {
    let folder = unpack(
        input,
        &["run.json", "games.jsonl", "trials.jsonl", "incidents.jsonl", "grades.jsonl"],
    );
    let Ok(mut report) = Report::of(&[folder], &Wishes::default()) else { return false };
    assert!(!report.to_string().contains('\x1b'));
    serde_json::to_string(&report).expect("a report is JSON");
    report.page(Default::default()).is_ok()
}
