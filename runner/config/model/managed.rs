//! Finds and checks the binary, files and flags of a managed server, which is a llama-server (the
//! model server of llama.cpp) that the runner starts itself.

use std::path::{Path, PathBuf};

use crate::config::source::resolve;
use crate::config::{Located, program};
use crate::diagnostic::{Diagnostic, Diagnostics, Location};
use crate::plan::{Managed, Weights, bundled_model};
use crate::process::is_executable;
use crate::text::shell_quote;

/// Where llama.cpp's build instructions put the server, if it was cloned in the home folder.
const SOURCE_BUILD_PATH: &str = "~/llama.cpp/build/bin/llama-server";

/// The flags of llama-server that `args` may not contain, because the runner sets them itself or
/// because they hold a secret. Each group comes with the fix to suggest to the user.
const RESERVED_FLAGS: [(&[&str], &str); 4] = [
    (
        &["-m", "--model", "-mm", "--mmproj", "-hf", "-hfr", "--hf-repo"],
        "use `file` and `mmproj`, or `hf`",
    ),
    (&["-np", "--parallel"], "use `slots`"),
    (
        &["--host", "--port", "--reuse-port", "-a", "--alias"],
        "remove it: the runner chooses the server's port and name",
    ),
    (
        &["--api-key", "--api-key-file", "--hf-token", "-hft"],
        "remove it: the server needs no key, and args are saved in the run's record; for a download, set HF_TOKEN",
    ),
];

/// The settings of a managed server, from the `[model]` table of a player's manifest (TOML file).
#[derive(Default)]
pub struct ManagedBuilder {
    /// The model's GGUF file.
    pub file: Option<ConfiguredPath>,
    /// A Hugging Face repository that llama-server downloads the model from, instead of `file`. Its
    /// key in the manifest is `hf`.
    pub hub: Option<String>,
    /// The projector, which is the file that the model needs in order to see pictures.
    pub mmproj: Option<ConfiguredPath>,
    pub binary: Option<ConfiguredPath>,
    /// Extra flags for llama-server, and the folder of the manifest that set them. The server runs
    /// in that folder, so that relative paths in the flags work.
    pub args: Option<(Vec<String>, PathBuf)>,
    /// The Hugging Face repository that an error suggests downloading a missing file from.
    pub repository: Option<String>,
}

/// A path from the user's settings, with its origin for use in error messages.
pub struct ConfiguredPath {
    pub path: PathBuf,
    location: Location,
    /// The environment variable that the path came from, if any.
    variable: Option<String>,
}

impl ManagedBuilder {
    /// Checks that the binary and the files exist. Returns `None` if neither `file` nor `hf` is
    /// set.
    pub fn build(&self, sees_image: bool) -> Result<Option<Managed>, Diagnostics> {
        let weights = match (&self.file, &self.hub) {
            (Some(file), _) => Weights::File(file.path.clone()),
            (None, Some(repository)) => Weights::Hf(repository.clone()),
            (None, None) => return Ok(None),
        };
        let mut diagnostics = Diagnostics::default();
        let binary = diagnostics.record(self.find_binary());
        let files = self.file.iter().chain(&self.mmproj);
        let is_bundled = |file: &&ConfiguredPath| bundled_model::is_bundled(&file.path);
        if binary.is_some() && files.clone().any(|file| is_bundled(&file)) {
            diagnostics.record(bundled_model::unpack());
        }
        for wanted in files.filter(|file| !is_bundled(file) && !file.path.is_file()) {
            diagnostics.push(wanted.missing(self.download_command(&wanted.path)));
        }
        if let Some(file) = self.file.as_ref().filter(|_| sees_image && self.mmproj.is_none()) {
            let fix = r#"in a manifest, add mmproj = "PATH" under [model]: it is the file mmproj-*.gguf of the model's download. A model without vision needs sees = "board""#;
            let cause = format!("{} needs its `mmproj` to see a picture", file.path.display());
            diagnostics.push(file.location.diagnostic(cause).fix(fix));
        }
        let (args, cwd) = self.args.clone().filter(|(args, _)| !args.is_empty()).unzip();
        let mmproj = self.mmproj.as_ref().map(|mmproj| mmproj.path.clone());
        diagnostics.check()?;
        let binary = binary.unwrap_or_default();
        Ok(Some(Managed { binary, weights, mmproj, args: args.unwrap_or_default(), cwd }))
    }

    /// Finds llama-server. Uses the manifest's `binary` if it is set, or else `LLAMA_BIN`. If
    /// neither is set, looks on the `PATH` and then at `SOURCE_BUILD_PATH`.
    fn find_binary(&self) -> Result<PathBuf, Diagnostic> {
        let from_environment =
            std::env::var_os("LLAMA_BIN").filter(|path| !path.is_empty()).map(|path| {
                ConfiguredPath {
                    path: which::which(&path)
                        .or_else(|_| std::path::absolute(&path))
                        .unwrap_or_default(),
                    location: Location::default(),
                    variable: Some("LLAMA_BIN".to_owned()),
                }
            });
        let is_program = |path: &PathBuf| path.is_file() && is_executable(path);
        match self.binary.as_ref().or(from_environment.as_ref()) {
            Some(wanted) if is_program(&wanted.path) => Ok(std::path::absolute(&wanted.path).unwrap_or_default()),
            Some(wanted) if wanted.path.exists() => Err(wanted.location.diagnostic(format!("{} is not a program that can be run", wanted.path.display()))),
            Some(wanted) => Err(wanted.missing(None)),
            None => program::on_path("llama-server").or(Some(resolve(Path::new(""), SOURCE_BUILD_PATH)).filter(is_program)).ok_or_else(|| {
                let fix = "run `conda install -c conda-forge llama.cpp` or `brew install llama.cpp`; or export LLAMA_BIN=/path/to/llama-server";
                Diagnostic::new("llama-server is not on the PATH").fix(fix)
            }),
        }
    }

    fn download_command(&self, file: &Path) -> Option<String> {
        let [repository, name, folder] =
            [Path::new(self.repository.as_ref()?), file.file_name()?.as_ref(), file.parent()?]
                .map(shell_quote);
        Some(format!(
            "run `hf download {repository} {name} --local-dir {folder}` (`pip install huggingface_hub` provides hf)"
        ))
    }
}

impl ConfiguredPath {
    pub fn at(path: PathBuf, location: &Location) -> Self {
        Self { path, location: location.clone(), variable: None }
    }

    /// Resolves a path from a manifest in `folder`, expanding `$NAME` and `${NAME:-default}`.
    /// `bundled:NAME` stands for a file of the model that is built into the program.
    pub fn of(written: Located<String>, folder: &Path) -> Result<Self, Diagnostic> {
        if let Some(name) = written.value.strip_prefix("bundled:") {
            return Ok(Self::at(bundled_model::folder()?.join(name), &written.location));
        }
        let mut variable = None;
        let expanded = shellexpand::env_with_context(&written.value, |name| {
            let value = std::env::var(name).ok().filter(|value| !value.is_empty());
            value.inspect(|_| variable = Some(name.to_owned())).map(Some).ok_or(())
        });
        let expanded = expanded.map_err(|unset| {
            written
                .location
                .diagnostic(format!("{} is not set", unset.var_name))
                .fix(format!("export {}=PATH", unset.var_name))
        })?;
        // If the path starts with a variable, the user set its value in the shell. A relative path
        // is then resolved against the working folder, and not the manifest's folder.
        let working_folder = std::env::current_dir()
            .ok()
            .filter(|_| variable.is_some() && written.value.starts_with('$'));
        Ok(Self {
            path: resolve(working_folder.as_deref().unwrap_or(folder), &expanded),
            location: written.location,
            variable,
        })
    }

    /// Returns the error for a file that does not exist. `download` is advice on how to get it.
    fn missing(&self, download: Option<String>) -> Diagnostic {
        let fix = self
            .variable
            .as_ref()
            .map(|variable| format!("correct or unset {variable}"))
            .or(download);
        self.location
            .diagnostic(format!("there is no file {}", self.path.display()))
            .fix(fix.as_deref().unwrap_or("correct the path"))
    }
}

/// Rejects the `RESERVED_FLAGS`, and returns the arguments with a leading `~/` expanded.
pub fn checked_args(args: Located<Vec<String>>, folder: &Path) -> Result<Vec<String>, Diagnostic> {
    for flag in args.value.iter().filter_map(|arg| arg.split('=').next()) {
        if let Some((_, fix)) = RESERVED_FLAGS.iter().find(|(flags, _)| flags.contains(&flag)) {
            return Err(args
                .location
                .diagnostic(format!("`{flag}` cannot be among the args"))
                .fix(*fix));
        }
    }
    args.value.iter().map(|arg| program::argument(arg, folder, &args.location)).collect()
}

/// Checks that the text has the form `USER/REPO[:QUANT]`, where `QUANT` is a quantization such as
/// `Q4_K_M`. This also ensures that llama-server cannot mistake it for a flag.
pub fn check_repository(text: &str, location: &Location) -> Result<String, Diagnostic> {
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphanumeric())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let (repository, quant) = text.split_once(':').unwrap_or((text, "default"));
    match repository.split_once('/') {
        Some((user, name)) if [user, name, quant].into_iter().all(is_word) => Ok(text.to_owned()),
        _ => Err(location
            .diagnostic(format!("`{text}` is not a valid name for a repository on Hugging Face"))
            .fix("write USER/REPO, or USER/REPO:QUANT")),
    }
}
