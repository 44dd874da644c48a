//! Finds the files that a player opens by itself, such as an engine's `eval.dat`. The runner
//! watches the player's folders during the warm-up, a test question before the first game.

use std::collections::{BTreeSet, VecDeque};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::plan::{PlayerSpec, is_env_file, is_interpreter, is_run_folder};
use crate::process::FileWatch;

/// The limits on the search for a player's subfolders, because its working folder may be as large
/// as a home folder. The nearest subfolders are found first.
const MAX_WATCHES: usize = 2000;
const MAX_ENTRIES: usize = 50_000;

/// These folders belong to the operating system, and are not entered.
const SYSTEM_FOLDERS: [&str; 14] = [
    "/bin",
    "/dev",
    "/etc",
    "/lib",
    "/lib64",
    "/proc",
    "/run",
    "/sbin",
    "/sys",
    "/usr",
    "/usr/bin",
    "/usr/local/bin",
    "/usr/sbin",
    "/var",
];

/// Runs `work`, and returns the files in the players' folders that were read but not written while
/// it ran.
pub async fn read_during<E>(
    specs: &[&PlayerSpec],
    work: impl Future<Output = Result<(), E>>,
) -> Result<BTreeSet<PathBuf>, E> {
    let homes = BTreeSet::from_iter(specs.iter().flat_map(|spec| home_folders(spec)));
    if homes.is_empty() {
        return work.await.map(|()| BTreeSet::new());
    }
    let data = specs.iter().flat_map(|spec| spec.fingerprint.data_sha256.keys());
    let data_folders = BTreeSet::from_iter(data.filter_map(|file| real_folder_of(file)));
    let paths = homes.into_iter().flat_map(with_subfolders).chain(data_folders);
    let watch = FileWatch::start(paths.collect())
        .inspect_err(|error| tracing::warn!("cannot see which files the players open: {error}"));
    work.await?;
    Ok(watch.into_iter().flat_map(FileWatch::finish).map(python_source).collect())
}

/// Returns the files among `read` that may be part of this player, but are not yet in its
/// fingerprint (the saved hashes of its files). The programs of the other `players` are left out.
pub fn untracked(
    spec: &PlayerSpec,
    players: &[PlayerSpec],
    read: &BTreeSet<PathBuf>,
) -> BTreeSet<PathBuf> {
    let homes = home_folders(spec);
    let programs = players.iter().flat_map(|player| player.fingerprint.sha256.keys());
    let tracked = programs.chain(spec.fingerprint.data_sha256.keys());
    let tracked = BTreeSet::from_iter(tracked.flat_map(|file| file.canonicalize()));
    let is_untracked = |file: &&PathBuf| {
        homes.iter().any(|home| file.starts_with(home))
            && file.canonicalize().is_ok_and(|real| !tracked.contains(&real))
            && !spec.fingerprint.is_declared_output(file)
            && !(is_hidden(file) || is_env_file(file) || is_interpreter(file))
    };
    read.iter().filter(is_untracked).cloned().collect()
}

/// Returns the player's working folder and the folders of its programs. A bundled player has none.
fn home_folders(spec: &PlayerSpec) -> BTreeSet<PathBuf> {
    let Some(cwd) = &spec.cwd else { return BTreeSet::new() };
    let programs = spec.fingerprint.program_files().filter_map(|(file, _)| real_folder_of(file));
    programs.chain(cwd.canonicalize()).filter(|folder| !is_system_folder(folder)).collect()
}

fn real_folder_of(file: &Path) -> Option<PathBuf> {
    Some(file.canonicalize().ok()?.parent()?.to_owned())
}

/// Returns `home`, its subfolders, and the symbolic links in them. A link needs a watch of its own,
/// because opening it causes an event in its target's folder, not in the link's folder.
fn with_subfolders(home: PathBuf) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut unread = VecDeque::from([home]);
    let mut seen = BTreeSet::new();
    let mut entry_count = 0;
    while let Some(path) = unread.pop_front().filter(|_| found.len() < MAX_WATCHES) {
        let Ok(real_path) = path.canonicalize() else { continue };
        if is_system_folder(&real_path) || !seen.insert(real_path) {
            continue;
        }
        for entry in path.read_dir().into_iter().flatten().flatten().take(MAX_ENTRIES - entry_count)
        {
            entry_count += 1;
            if entry.file_type().is_ok_and(|it| !it.is_file()) && !is_foreign(&entry.path()) {
                unread.push_back(entry.path());
            }
        }
        found.push(path);
    }
    found
}

fn is_system_folder(folder: &Path) -> bool {
    SYSTEM_FOLDERS.iter().any(|system| folder == Path::new(system))
}

/// Returns whether a subfolder of a player's folder is not part of the player: a hidden folder, a
/// folder of results, or installed packages, which differ between machines.
fn is_foreign(folder: &Path) -> bool {
    is_hidden(folder)
        || is_run_folder(folder)
        || ["node_modules", "site-packages"].iter().any(|it| folder.ends_with(it))
        || ["pyvenv.cfg", "conda-meta"].iter().any(|mark| folder.join(mark).exists())
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// Replaces a compiled Python module with its source, which Python does not open while the compiled
/// file is up to date. Any other file is returned unchanged.
fn python_source(file: PathBuf) -> PathBuf {
    let cache = file.parent().filter(|folder| folder.ends_with("__pycache__"));
    let module = file.file_name().and_then(OsStr::to_str).and_then(|name| name.split('.').next());
    let source = cache.zip(module).map(|(cache, name)| cache.with_file_name(format!("{name}.py")));
    source.unwrap_or(file)
}
