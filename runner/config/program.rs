//! Finding the files that make up a player.

use std::path::{Path, PathBuf};

use super::python_imports::add_imported_files;
use super::source::resolve;
use crate::mistake::{Mistake, Place};
use crate::plan::Program;
use crate::process::is_executable;
use crate::text::shell_word;

/// An argument with one of these endings is part of the player. Any other file might be its log.
const SCRIPTS: [&str; 14] =
    ["py", "pyz", "js", "mjs", "ts", "jar", "rb", "pl", "lua", "sh", "jl", "php", "exe", "dll"];

pub fn command(words: &[String], folder: &Path, place: &Place) -> Result<Program, Mistake> {
    command_words(words, folder, place).map(Program::Command)
}

/// A command with its program's whole path, looked for in `folder` and then on the PATH.
pub fn command_words(
    words: &[String],
    folder: &Path,
    place: &Place,
) -> Result<Vec<String>, Mistake> {
    let example = r#"write the program and each argument apart: ["python3", "bot.py"]"#;
    let Some((first, arguments)) = words.split_first().filter(|(first, _)| !first.is_empty())
    else {
        return Err(place.mistake("the command is empty").fix(example));
    };
    let beside = resolve(folder, first);
    // Links are not followed: a virtual environment's python is one, and must keep its own path.
    let found = if beside.is_file() { Some(beside.clone()) } else { on_path(first) };
    let Some(program) = found else {
        let mistake = match first.contains('/') {
            true => place.mistake(format!("there is no program {}", beside.display())),
            false => place.mistake(format!(
                "there is no program `{first}` in {} or on the PATH",
                folder.display()
            )),
        };
        let run_together = first.contains(' ') && arguments.is_empty();
        return Err(mistake.fix(if run_together {
            example
        } else {
            "correct the path, or build the program first"
        }));
    };
    if !is_executable(&program) {
        let fix = format!("run `chmod +x {}`, or name its interpreter first", shell_word(&program));
        return Err(place.mistake(format!("{} is not executable", program.display())).fix(fix));
    }
    std::iter::once(text(program, place))
        .chain(arguments.iter().map(|word| argument(word, folder, place)))
        .collect()
}

/// No shell will see it, so `~` is expanded here.
pub fn argument(word: &str, folder: &Path, place: &Place) -> Result<String, Mistake> {
    match word {
        _ if word.contains('\0') => Err(place.mistake("an argument cannot hold a NUL character")),
        _ if word.starts_with("~/") => text(resolve(folder, word), place),
        _ => Ok(word.to_owned()),
    }
}

pub fn library(written: &str, folder: &Path, place: &Place) -> Result<Program, Mistake> {
    let path = existing_file(written, folder, place)
        .map_err(|mistake| mistake.fix("correct the path, or build the library first"))?;
    Ok(Program::Library { path, isolate: true })
}

/// The program for a path that stands in place of a player's name.
pub fn at_path(path: PathBuf, folder: &Path, place: &Place) -> Result<Program, Mistake> {
    let written = text(path.clone(), place)?;
    match path.extension().and_then(|ending| ending.to_str()) {
        Some("so" | "dylib") => library(&written, folder, place),
        Some("py") if !is_executable(&path) || !has_interpreter_line(&path) => {
            command(&["python3".to_owned(), written], folder, place)
        }
        Some("c" | "cc" | "cpp" | "rs" | "go" | "java") => Err(place
            .mistake(format!("{written} is source code"))
            .fix("compile it, and name the result; a library in C is `cc -shared -fPIC bot.c -o libbot.so`")),
        _ => command(&[written], folder, place),
    }
}

pub fn existing_file(written: &str, folder: &Path, place: &Place) -> Result<PathBuf, Mistake> {
    let path = resolve(folder, written);
    if path.is_file() {
        text(path, place).map(PathBuf::from)
    } else {
        Err(place.mistake(format!("there is no file {}", path.display())))
    }
}

/// The files whose contents decide how a program plays.
pub fn files_of(program: &Program, cwd: &Path) -> Vec<PathBuf> {
    match program {
        Program::Builtin(_) => Vec::new(),
        Program::Library { path, .. } => vec![path.clone()],
        Program::Command(words) => {
            let is_script = |file: &Path| {
                SCRIPTS.iter().any(|ending| file.extension().is_some_and(|e| e == *ending))
            };
            let files = words.iter().map(|word| resolve(cwd, word)).filter(|file| file.is_file());
            let mut files: Vec<_> =
                files.filter(|file| is_executable(file) || is_script(file)).collect();
            add_imported_files(&mut files);
            files
        }
    }
}

pub fn on_path(name: &str) -> Option<PathBuf> {
    if name.contains('/') { None } else { std::path::absolute(which::which(name).ok()?).ok() }
}

/// A line that ends in CRLF names no interpreter that the kernel can find.
fn has_interpreter_line(script: &Path) -> bool {
    let text = std::fs::read(script).unwrap_or_default();
    let first_line = text.split(|&byte| byte == b'\n').next().unwrap_or_default();
    first_line.starts_with(b"#!") && !first_line.ends_with(b"\r")
}

/// A plan is JSON, which has no way to write other paths.
fn text(path: PathBuf, place: &Place) -> Result<String, Mistake> {
    path.into_os_string().into_string().map_err(|path| {
        place.mistake(format!("the path {} is not UTF-8", path.display())).fix("rename it")
    })
}
