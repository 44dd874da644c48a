//! The binary, files and flags of a llama-server that the runner starts.

use std::path::{Path, PathBuf};

use crate::config::source::resolve;
use crate::config::{Placed, program};
use crate::mistake::{Mistake, Mistakes, Place};
use crate::plan::Managed;
use crate::process::is_executable;
use crate::text::shell_word;

/// Where llama.cpp's own instructions leave it, if it was cloned at home.
const BUILT_AT_HOME: &str = "~/llama.cpp/build/bin/llama-server";

/// Flags that the supervisor must be the one to set, and what to do instead.
const RESERVED_FLAGS: [(&[&str], &str); 4] = [
    (&["-m", "--model", "-mm", "--mmproj"], "use `file` and `mmproj`"),
    (&["-np", "--parallel"], "use `slots`"),
    (
        &["--host", "--port", "--reuse-port", "-a", "--alias"],
        "remove it: the server gets a private port and name",
    ),
    (
        &["--api-key", "--api-key-file", "--hf-token", "-hft"],
        "remove it: the server is private and downloads nothing, and args are recorded",
    ),
];

#[derive(Default)]
pub struct ManagedDraft {
    pub file: Option<WantedPath>,
    pub mmproj: Option<WantedPath>,
    pub binary: Option<WantedPath>,
    pub args: Option<(Vec<String>, PathBuf)>,
    pub repository: Option<String>,
}

pub struct WantedPath {
    pub path: PathBuf,
    place: Place,
    /// The environment variable that it came from.
    variable: Option<String>,
}

impl ManagedDraft {
    pub fn finish(&self, file: &WantedPath, sees_image: bool) -> Result<Managed, Mistakes> {
        let mut mistakes = Mistakes::default();
        let binary = mistakes.note(self.find_binary()).unwrap_or_default();
        for wanted in
            std::iter::once(file).chain(&self.mmproj).filter(|wanted| !wanted.path.is_file())
        {
            mistakes.push(wanted.missing(self.download_command(&wanted.path)));
        }
        if sees_image && self.mmproj.is_none() {
            let fix = r#"add mmproj = "PATH": it is the file named mmproj-*.gguf beside the model's download"#;
            mistakes
                .push(file.place.mistake("a model needs its `mmproj` to see a picture").fix(fix));
        }
        let (args, cwd) = self.args.clone().filter(|(args, _)| !args.is_empty()).unzip();
        let mmproj = self.mmproj.as_ref().map(|mmproj| mmproj.path.clone());
        mistakes.check().map(|()| Managed {
            binary,
            file: file.path.clone(),
            mmproj,
            args: args.unwrap_or_default(),
            cwd,
        })
    }

    fn find_binary(&self) -> Result<PathBuf, Mistake> {
        let from_environment =
            std::env::var_os("LLAMA_BIN").filter(|path| !path.is_empty()).map(|path| WantedPath {
                path: which::which(&path)
                    .or_else(|_| std::path::absolute(&path))
                    .unwrap_or_default(),
                place: Place::default(),
                variable: Some("LLAMA_BIN".to_owned()),
            });
        let is_program = |path: &PathBuf| path.is_file() && is_executable(path);
        match self.binary.as_ref().or(from_environment.as_ref()) {
            Some(wanted) if is_program(&wanted.path) => Ok(std::path::absolute(&wanted.path).unwrap_or_default()),
            Some(wanted) if wanted.path.exists() => Err(wanted.place.mistake(format!("{} is not a program that can be run", wanted.path.display()))),
            Some(wanted) => Err(wanted.missing(None)),
            None => program::on_path("llama-server").or(Some(resolve(Path::new(""), BUILT_AT_HOME)).filter(is_program)).ok_or_else(|| {
                let fix = "run `conda install -c conda-forge llama.cpp` or `brew install llama.cpp`; or export LLAMA_BIN=/path/to/llama-server";
                Mistake::new("llama-server is not on the PATH").fix(fix)
            }),
        }
    }

    fn download_command(&self, file: &Path) -> Option<String> {
        let [repository, name, folder] =
            [Path::new(self.repository.as_ref()?), file.file_name()?.as_ref(), file.parent()?]
                .map(shell_word);
        Some(format!(
            "run `hf download {repository} {name} --local-dir {folder}` (`pip install huggingface_hub` provides hf)"
        ))
    }
}

impl WantedPath {
    /// Expands `$NAME` and `${NAME:-default}`.
    pub fn of(written: Placed<String>, folder: &Path) -> Result<Self, Mistake> {
        let mut variable = None;
        let expanded = shellexpand::env_with_context(&written.value, |name| {
            let value = std::env::var(name).ok().filter(|value| !value.is_empty());
            value.inspect(|_| variable = Some(name.to_owned())).map(Some).ok_or(())
        });
        let expanded = expanded.map_err(|unset| {
            written
                .place
                .mistake(format!("{} is not set", unset.var_name))
                .fix(format!("export {}=PATH", unset.var_name))
        })?;
        // A relative path in a variable was typed in the shell, and starts where that is.
        let start = std::env::current_dir()
            .ok()
            .filter(|_| variable.is_some() && written.value.starts_with('$'));
        Ok(Self {
            path: resolve(start.as_deref().unwrap_or(folder), &expanded),
            place: written.place,
            variable,
        })
    }

    fn missing(&self, download: Option<String>) -> Mistake {
        let fix = self
            .variable
            .as_ref()
            .map(|variable| format!("correct or unset {variable}"))
            .or(download);
        self.place
            .mistake(format!("there is no file {}", self.path.display()))
            .fix(fix.as_deref().unwrap_or("correct the path"))
    }
}

pub fn checked_args(args: Placed<Vec<String>>, folder: &Path) -> Result<Vec<String>, Mistake> {
    for flag in args.value.iter().filter_map(|arg| arg.split('=').next()) {
        if let Some((_, fix)) = RESERVED_FLAGS.iter().find(|(flags, _)| flags.contains(&flag)) {
            return Err(args.place.mistake(format!("`{flag}` cannot be among the args")).fix(*fix));
        }
    }
    args.value.iter().map(|arg| program::argument(arg, folder, &args.place)).collect()
}
