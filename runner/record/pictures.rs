//! Restores the pictures of an unfinished game.

use std::path::Path;
use std::sync::Mutex;

use super::write_atomically;

/// Writes a picture to `path` within the run folder, if the folder lacks it.
///
/// A journal does not name its pictures, so they are drawn again to learn their names. The name is
/// a hash of the file, and another version of the runner may have encoded the same pixels
/// differently. The picture is only for a viewer, so a failure is not an error.
pub fn restore_picture(folder: &Path, path: &str, png: &[u8]) {
    // All threads of a process use the same temporary file.
    static WRITING: Mutex<()> = Mutex::new(());
    let _writing = WRITING.lock().unwrap();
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
