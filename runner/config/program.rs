//! Finds a player's program or library, and checks that it can be run.

use std::env::consts::DLL_SUFFIX;
use std::path::{Path, PathBuf};

use super::source::resolve;
use crate::diagnostic::{Diagnostic, Location};
use crate::plan::Program;
use crate::process::is_executable;
use crate::text::shell_quote;

pub fn command(
    words: &[String],
    folder: &Path,
    location: &Location,
) -> Result<Program, Diagnostic> {
    command_words(words, folder, location).map(Program::Command)
}

/// Returns the command with the absolute path of its program, which is looked up in `folder` and
/// then on the PATH.
pub fn command_words(
    words: &[String],
    folder: &Path,
    location: &Location,
) -> Result<Vec<String>, Diagnostic> {
    let example =
        r#"write the program and each argument as a separate string: ["python3", "bot.py"]"#;
    let Some((first, arguments)) = words.split_first().filter(|(first, _)| !first.is_empty())
    else {
        return Err(location.diagnostic("the command is empty").fix(example));
    };
    let in_folder = resolve(folder, first);
    // Symbolic links are not resolved, because a virtual environment's Python is a link that must
    // be run by its own path.
    let found = if in_folder.is_file() { Some(in_folder.clone()) } else { on_path(first) };
    let Some(program) = found else {
        let diagnostic = match first.contains('/') {
            true => location.diagnostic(format!("there is no program {}", in_folder.display())),
            false => location.diagnostic(format!(
                "there is no program `{first}` in {} or on the PATH",
                folder.display()
            )),
        };
        // The user probably wrote the program and its arguments as one string.
        let run_together = first.contains(' ') && arguments.is_empty();
        return Err(diagnostic.fix(if run_together {
            example
        } else {
            "correct the path, or build the program first"
        }));
    };
    if !is_executable(&program) {
        let fix =
            format!("run `chmod +x {}`, or name its interpreter first", shell_quote(&program));
        return Err(location
            .diagnostic(format!("{} is not executable", program.display()))
            .fix(fix));
    }
    std::iter::once(text(program, location))
        .chain(arguments.iter().map(|word| argument(word, folder, location)))
        .collect()
}

/// Checks an argument and expands a leading `~/`, because the command is not run by a shell.
pub fn argument(word: &str, folder: &Path, location: &Location) -> Result<String, Diagnostic> {
    match word {
        _ if word.contains('\0') => {
            Err(location.diagnostic("an argument cannot hold a NUL character"))
        }
        _ if word.starts_with("~/") => text(resolve(folder, word), location),
        _ => Ok(word.to_owned()),
    }
}

/// Finds a library. If there is no such file, this system's extension is tried in place of `.so` or
/// `.dylib`, so that one manifest serves on both Linux and macOS.
pub fn library(written: &str, folder: &Path, location: &Location) -> Result<Program, Diagnostic> {
    let stem = written.strip_suffix(".so").or(written.strip_suffix(".dylib"));
    let native = stem.map(|stem| format!("{stem}{DLL_SUFFIX}"));
    let native = native.filter(|_| !resolve(folder, written).is_file());
    let path = existing_file(native.as_deref().unwrap_or(written), folder, location)
        .map_err(|diagnostic| diagnostic.fix("correct the path, or build the library first"))?;
    Ok(Program::Library { path, isolate: true })
}

/// Decides how to run a file whose path was given instead of a player's name. The file's extension
/// shows whether it is a library, a Python script or a program.
pub fn at_path(path: PathBuf, folder: &Path, location: &Location) -> Result<Program, Diagnostic> {
    let written = text(path.clone(), location)?;
    match path.extension().and_then(|ending| ending.to_str()) {
        Some("so" | "dylib") => library(&written, folder, location),
        Some("py") if !is_executable(&path) || !has_interpreter_line(&path) => {
            command(&["python3".to_owned(), written], folder, location)
        }
        Some("c" | "cc" | "cpp" | "rs" | "go" | "java") => Err(location
            .diagnostic(format!("{written} is source code"))
            .fix("compile it, and give the path of the result; for a library in C, run `cc -shared -fPIC bot.c -o libbot.so`")),
        _ => command(&[written], folder, location),
    }
}

pub fn existing_file(
    written: &str,
    folder: &Path,
    location: &Location,
) -> Result<PathBuf, Diagnostic> {
    let path = resolve(folder, written);
    if path.is_file() {
        text(path, location).map(PathBuf::from)
    } else {
        Err(location.diagnostic(format!("there is no file {}", path.display())))
    }
}

/// Looks up a program on the PATH, unless `name` is itself a path.
pub fn on_path(name: &str) -> Option<PathBuf> {
    if name.contains('/') { None } else { std::path::absolute(which::which(name).ok()?).ok() }
}

/// Returns whether the script starts with a usable `#!` line. If the line ends in CRLF, the kernel
/// cannot find the interpreter.
fn has_interpreter_line(script: &Path) -> bool {
    let text = std::fs::read(script).unwrap_or_default();
    let first_line = text.split(|&byte| byte == b'\n').next().unwrap_or_default();
    first_line.starts_with(b"#!") && !first_line.ends_with(b"\r")
}

/// Converts a path to a string. A run's settings are saved as JSON, so their paths must be UTF-8.
fn text(path: PathBuf, location: &Location) -> Result<String, Diagnostic> {
    path.into_os_string().into_string().map_err(|path| {
        location.diagnostic(format!("the path {} is not UTF-8", path.display())).fix("rename it")
    })
}
