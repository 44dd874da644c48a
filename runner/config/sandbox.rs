//! Decides which players run in a sandbox, and adapts their commands to it.

use std::path::Path;
use std::process::Command;

use super::player_builder::PlayerBuilder;
use super::source::resolve;
use crate::diagnostic::{Diagnostic, Location};
use crate::plan::Program;
use crate::process::{UNTRUSTED_MARKER_FILE, sandbox_unavailable_reason};

impl PlayerBuilder {
    /// Decides whether the player runs in the sandbox, and checks that it can run there.
    ///
    /// A player is sandboxed if its manifest says so, or if it uses a marked folder. A folder is
    /// marked if it holds the `UNTRUSTED_MARKER_FILE`. The player uses a folder if that is its
    /// working folder, or if the folder holds its library or a file that its command names. The
    /// player is then confined to that folder.
    pub(super) fn resolve_sandbox(
        &mut self,
        name: &str,
        location: &Location,
    ) -> Result<(), Diagnostic> {
        let is_marked = |folder: &Path| folder.join(UNTRUSTED_MARKER_FILE).is_file();
        let mut marked_folder = Some(self.cwd.clone()).filter(|cwd| is_marked(cwd));
        let marked_file = |path: &Path| {
            path.canonicalize().ok().filter(|it| it.is_file() && it.parent().is_some_and(is_marked))
        };
        match &mut self.program {
            Program::Builtin(_) => marked_folder = None,
            Program::Library { path, .. } => {
                marked_folder = marked_file(path).map(|it| it.with_file_name(""))
            }
            Program::Command(words) => {
                for word in words {
                    if let Some(file) = marked_file(&resolve(&self.cwd, word)) {
                        (marked_folder, *word) = (
                            file.parent().map(Path::to_owned),
                            file.to_string_lossy().into_owned(),
                        );
                    }
                }
            }
        }
        let words = match &mut self.program {
            _ if marked_folder.is_none() && !self.sandbox => return Ok(()),
            Program::Command(words) if self.model.is_none() => words,
            _ => {
                let fix = match marked_folder {
                    Some(marked_folder) => {
                        format!(
                            "if you trust it, remove {}",
                            marked_folder.join(UNTRUSTED_MARKER_FILE).display()
                        )
                    }
                    None => "remove `sandbox`".to_owned(),
                };
                let cause = format!(
                    "{name} is not trusted, and only a `command` without a model can be confined"
                );
                return Err(location.diagnostic(cause).fix(fix));
            }
        };
        if let Some(marked_folder) = marked_folder {
            (self.cwd, self.sandbox) = (marked_folder, true);
        }
        if let Some(why) = sandbox_unavailable_reason() {
            return Err(
                location.diagnostic(format!("{name} is not trusted, and is not run here: {why}"))
            );
        }
        if let Some(interpreter) = real_python(&words[0]) {
            words[0] = interpreter;
        }
        Ok(())
    }
}

/// Returns the path of the real interpreter if `program` is Python. Version managers replace Python
/// with a shell script, which could not start the interpreter inside a sandbox.
pub fn real_python(program: &str) -> Option<String> {
    let python = Some(program)
        .filter(|it| it.rsplit('/').next().is_some_and(|it| it.starts_with("python")))?;
    // Python is asked for its path outside the sandbox, so a Python in a marked folder is not run.
    let is_trusted = !Path::new(python).with_file_name(UNTRUSTED_MARKER_FILE).exists();
    let ask = || {
        Command::new(python).args(["-I", "-c", "import sys; print(sys.executable)"]).output().ok()
    };
    let output = String::from_utf8(is_trusted.then(ask)??.stdout).ok()?;
    Some(output.trim_end().to_owned()).filter(|path| Path::new(path).is_file())
}
