//! Fuzz targets for the settings files that users write, and for run folders (the saved results of
//! a run) from untrusted sources.

use std::fs;
use std::io::sink;
use std::path::PathBuf;

use aireversi_forge::Job;
use aireversi_games::reversi::files::ggf;
use aireversi_tour::toolkit::{
    GameView, PositionChoice, ProbeRequest, Report, ReportOptions, Rows, RunSpec, Tournament,
    write_csv, write_games,
};
use tempfile::TempDir;

thread_local! {
    static FOLDER: TempDir = tempfile::tempdir().expect("the temporary folder can be created");
}

/// Splits the input into files in a temporary folder, and returns that folder. Each file starts
/// with a line `--- NAME`. Files whose name is not in `names` are dropped.
fn unpack(input: &[u8], names: &[&str]) -> PathBuf {
    let folder = FOLDER.with(|it| it.path().to_owned());
    let mut texts = vec![Vec::new(); names.len()];
    let mut current = None;
    for line in input.split_inclusive(|&byte| byte == b'\n') {
        match line.strip_prefix(b"--- ") {
            Some(name) => {
                current = names.iter().position(|known| known.as_bytes() == name.trim_ascii())
            }
            None => current.iter().for_each(|&index| texts[index].extend(line)),
        }
    }
    for (name, text) in names.iter().zip(texts) {
        fs::create_dir_all(folder.join(name).with_file_name(""))
            .expect("the temporary folder can be created");
        fs::write(folder.join(name), text).expect("the temporary file can be written");
    }
    folder
}

/// Unpacks the input into files, and reads `t.toml` as the settings of a tournament, of a probe
/// (which asks players about single positions) and of `aireversi-forge` (in which models write
/// programs). No game is played, so the players that the files name are not started. Returns
/// whether the file is valid as any of the three.
pub fn settings(input: &[u8]) -> bool {
    // A player may be named by a URL, whose server would then be asked for its models.
    aireversi_chat::go_offline();
    let names = ["t.toml", "player.toml", "prompt.toml", "contract.toml", "openings.txt", "bot.py"];
    let file = unpack(input, &names).join(names[0]);
    let tournament = Tournament::read(&file).map_err(Into::into).and_then(Tournament::plan);
    let probe = ProbeRequest::of(vec![file.display().to_string()]).and_then(|mut probe| {
        // Generating ten thousand positions takes a second and exercises no parser.
        if let PositionChoice::Count(count) = &mut probe.positions.value {
            *count %= 8;
        }
        probe.plan()
    });
    let diagnostics = [tournament.err(), probe.err(), Job::read(&file).err()];
    assert!(diagnostics.iter().flatten().all(|all| all.to_string().starts_with("error")));
    diagnostics.iter().any(Option::is_none)
}

/// Reads the input as a run folder, and produces the report and the exports from it. Returns
/// whether the HTML report could be made.
pub fn records(input: &[u8]) -> bool {
    let names = [
        "run.json",
        "games.jsonl",
        "trials.jsonl",
        "incidents.jsonl",
        "grades.jsonl",
        "journal/0.jsonl",
        "images/0.png",
    ];
    let folders = [unpack(input, &names)];
    let Ok(mut report) = Report::of(&folders, &ReportOptions::default()) else { return false };
    // Text from a run folder must not be able to send escape sequences to the terminal.
    assert!(!report.to_string().contains('\x1b'));
    serde_json::to_string(&report).expect("a report is JSON");
    for rows in [Rows::Games, Rows::Turns, Rows::Answers] {
        let _ = write_csv(&folders, &report.run_spec, rows, sink());
    }
    if let RunSpec::Tournament(plan) = &report.run_spec {
        let _ = write_games(&folders, plan, Some(ggf::write), sink());
        let _ = GameView::of(Some(folders[0].clone()), None, Default::default(), 0)
            .and_then(|mut view| view.next_update());
    }
    report.page(Default::default()).is_ok()
}
