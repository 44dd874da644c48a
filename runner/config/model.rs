//! A manifest's `[model]` table.

use std::path::{Path, PathBuf};
use std::time::Duration;

use aireversi_chat::{Settings, TokenField, Url, is_loopback};
use serde::Deserialize;
use serde_json::{Map, Value};
use toml::Spanned;

use super::source::resolve;
use super::{Placed, Source, program};
use crate::mistake::{Mistake, Mistakes, Place};
use crate::plan::{Managed, Model, ModelHost, Restart, Time};
use crate::process::is_executable;
use crate::text::shell_word;

const DEFAULT_TIMEOUT: Time = Time(Duration::from_secs(120));
const DEFAULT_LOAD_TIMEOUT: Time = Time(Duration::from_secs(600));
const MOST_SLOTS: u32 = 256;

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

const RESERVED_FIELDS: [&str; 8] = [
    "model",
    "messages",
    "stream",
    "temperature",
    "max_tokens",
    "max_completion_tokens",
    "response_format",
    "grammar",
];

#[derive(Clone, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table with `file` and `mmproj`, or with `url` and `name`"
)]
pub struct ModelTable {
    file: Option<Spanned<String>>,
    mmproj: Option<Spanned<String>>,
    binary: Option<Spanned<String>>,
    args: Option<Spanned<Vec<String>>>,
    repository: Option<String>,
    url: Option<Spanned<String>>,
    name: Option<String>,
    api_key_env: Option<Spanned<String>>,
    restart: Option<Spanned<Vec<String>>>,
    slots: Option<Spanned<u32>>,
    timeout: Option<Spanned<Time>>,
    load_timeout: Option<Spanned<Time>>,
    token_field: Option<TokenField>,
    extra: Option<Map<String, Value>>,
    /// Known only so that it can be refused without quoting its line.
    api_key: Option<toml::Value>,
}

/// The tables of a chain of manifests, each over the last. Files are looked for only at the end,
/// since a later table may replace them.
#[derive(Default)]
pub struct ModelDraft {
    place: Place,
    managed: ManagedDraft,
    remote: RemoteDraft,
    slots: Option<u32>,
    timeout: Option<Time>,
    load_timeout: Option<Time>,
    token_field: TokenField,
    extra: Map<String, Value>,
}

#[derive(Default)]
struct ManagedDraft {
    file: Option<WantedPath>,
    mmproj: Option<WantedPath>,
    binary: Option<WantedPath>,
    args: Option<(Vec<String>, PathBuf)>,
    repository: Option<String>,
}

#[derive(Default)]
struct RemoteDraft {
    url: Option<String>,
    name: Option<String>,
    api_key_env: Option<String>,
    restart: Option<Restart>,
}

struct WantedPath {
    path: PathBuf,
    place: Place,
    /// The environment variable that it came from.
    variable: Option<String>,
}

impl ModelDraft {
    pub fn overlay(&mut self, table: Spanned<ModelTable>, source: &Source) -> Result<(), Mistakes> {
        let Placed { value: table, place } = source.placed(table);
        self.place = place;
        let mut mistakes = Mistakes::default();
        let managed_keys = [&table.file, &table.mmproj, &table.binary]
            .into_iter()
            .flatten()
            .map(Spanned::span)
            .chain(table.args.as_ref().map(Spanned::span));
        match (managed_keys.min_by_key(|span| span.start), &table.url) {
            (Some(span), Some(_)) => {
                let cause = "this is for a server that the runner starts, and `url` for one that it does not";
                mistakes.push(source.place(span).mistake(cause).fix("remove one of them"));
            }
            (None, Some(_)) => self.managed = ManagedDraft::default(),
            _ if table.file.is_some() => {
                (self.remote, self.managed.repository) = Default::default()
            }
            _ => {}
        }
        let ModelDraft { managed, remote, .. } = self;
        for (slot, written) in [
            (&mut managed.file, table.file),
            (&mut managed.mmproj, table.mmproj),
            (&mut managed.binary, table.binary),
        ] {
            replace(
                slot,
                written.and_then(|written| {
                    mistakes.note(WantedPath::of(source.placed(written), &source.folder))
                }),
            );
        }
        let args = table
            .args
            .and_then(|args| mistakes.note(checked_args(source.placed(args), &source.folder)));
        replace(&mut managed.args, args.map(|args| (args, source.folder.clone())));
        replace(&mut managed.repository, table.repository);

        replace(
            &mut remote.url,
            table.url.and_then(|url| mistakes.note(checked_url(source.placed(url), source))),
        );
        replace(&mut remote.name, table.name);
        let variable =
            table.api_key_env.map(|name| name.get_ref().trim_matches(['$', '{', '}']).to_owned());
        if table.api_key.is_some()
            || variable.as_ref().is_some_and(|variable| !is_variable_name(variable))
        {
            mistakes.push(secret_in(source));
        }
        replace(&mut remote.api_key_env, variable);
        if let Some(words) = table.restart.map(|words| source.placed(words)) {
            let command =
                mistakes.note(program::command_words(&words.value, &source.folder, &words.place));
            remote.restart = command.map(|command| Restart { command, cwd: source.folder.clone() });
        }

        if let Some(slots) = table.slots.map(|slots| source.placed(slots)) {
            self.slots = Some(slots.value);
            if !(1..=MOST_SLOTS).contains(&slots.value) {
                mistakes.push(slots.place.mistake(format!("slots must be from 1 to {MOST_SLOTS}")));
            }
        }
        for (slot, time) in
            [(&mut self.timeout, table.timeout), (&mut self.load_timeout, table.load_timeout)]
        {
            if let Some(time) = time.map(|time| source.placed(time)) {
                *slot = Some(time.value);
                if time.value.0.is_zero() {
                    mistakes.push(time.place.mistake("a timeout of zero leaves no time to answer"));
                }
            }
        }
        self.token_field = table.token_field.unwrap_or(self.token_field);
        for (field, value) in table.extra.unwrap_or_default() {
            if names_a_secret(&field) {
                mistakes.push(secret_in(source));
            } else if RESERVED_FIELDS.contains(&&*field) {
                let fix = "remove it; `temperatures`, `max_tokens` and `constraint` are set under [options]";
                mistakes.push(
                    self.place
                        .mistake(format!(
                            "`{field}` cannot be in `extra`, since the player sets it"
                        ))
                        .fix(fix),
                );
            }
            self.extra.insert(field, value);
        }
        mistakes.check()
    }

    pub fn finish(&self, sees_image: bool) -> Result<Model, Mistakes> {
        let (host, name) = match (&self.managed.file, &self.remote) {
            (None, RemoteDraft { url: Some(url), name, restart, .. }) => {
                let unnamed = || {
                    self.place
                        .mistake("a model with a `url` needs a `name`")
                        .fix("add the name that its server lists it under")
                };
                (
                    ModelHost::Remote { url: url.clone(), restart: restart.clone() },
                    name.clone().ok_or_else(unnamed)?,
                )
            }
            (Some(file), RemoteDraft { api_key_env: None, restart: None, .. }) => {
                let name = file.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
                (ModelHost::Managed(self.managed.finish(file, sees_image)?), name)
            }
            (Some(_), _) => {
                return Err(self
                    .place
                    .mistake("`api_key_env` and `restart` are only for a model with a `url`")
                    .into());
            }
            (None, _) => {
                return Err(self.place.mistake("a model needs a `file` or a `url`").into());
            }
        };
        let client = Settings {
            name,
            api_key_env: self.remote.api_key_env.clone(),
            timeout_ms: self.timeout.unwrap_or(DEFAULT_TIMEOUT).0.as_millis() as u64,
            token_field: self.token_field,
            extra: self.extra.clone(),
        };
        if let (Err(_), Some(variable)) = (client.key(), &client.api_key_env) {
            return Err(Mistake::new(format!("{variable} is not set"))
                .fix(format!("export {variable}=YOUR_KEY"))
                .into());
        }
        Ok(Model {
            host,
            slots: self.slots.unwrap_or(1),
            load_timeout: self.load_timeout.unwrap_or(DEFAULT_LOAD_TIMEOUT),
            client,
        })
    }
}

impl ManagedDraft {
    fn finish(&self, file: &WantedPath, sees_image: bool) -> Result<Managed, Mistakes> {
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
    fn of(written: Placed<String>, folder: &Path) -> Result<Self, Mistake> {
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

/// It names the file but quotes no line, which would print the secret.
pub fn secret_in(source: &Source) -> Mistake {
    let cause = format!(
        "{} seems to hold a key, which would be copied into the run's record",
        source.document.name
    );
    Mistake::new(cause)
        .fix(r#"export MY_KEY=... in the shell, and write api_key_env = "MY_KEY" under [model]"#)
}

/// Keys have lower-case letters and are long; the names of variables are rarely both.
fn is_variable_name(text: &str) -> bool {
    let key_like = text.len() > 24 && text.contains(|c: char| c.is_ascii_lowercase());
    !text.is_empty() && !key_like && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn checked_args(args: Placed<Vec<String>>, folder: &Path) -> Result<Vec<String>, Mistake> {
    for flag in args.value.iter().filter_map(|arg| arg.split('=').next()) {
        if let Some((_, fix)) = RESERVED_FLAGS.iter().find(|(flags, _)| flags.contains(&flag)) {
            return Err(args.place.mistake(format!("`{flag}` cannot be among the args")).fix(*fix));
        }
    }
    args.value.iter().map(|arg| program::argument(arg, folder, &args.place)).collect()
}

fn checked_url(written: Placed<String>, source: &Source) -> Result<String, Mistake> {
    let url = Url::parse(written.value.trim())
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or_else(|| {
        written
            .place
            .mistake("this is no web address")
            .fix(r#"write it like "http://127.0.0.1:11434/v1""#)
    })?;
    if !url.username().is_empty()
        || url.password().is_some()
        || url.query_pairs().any(|(key, _)| names_a_secret(&key))
    {
        return Err(secret_in(source));
    }
    // People paste the server's home page, or the whole address of the call.
    let path = url.path().trim_end_matches('/').trim_end_matches("/chat/completions").to_owned();
    url.set_path(if path.is_empty() && is_loopback(&url) { "/v1" } else { &path });
    Ok(url.into())
}

pub fn names_a_secret(key: &str) -> bool {
    let key = key.to_lowercase().replace(['_', '-'], "");
    matches!(&*key, "key" | "token")
        || ["apikey", "accesstoken", "authtoken", "secret", "password"]
            .iter()
            .any(|word| key.ends_with(word))
}

fn replace<T>(slot: &mut Option<T>, new: Option<T>) {
    if new.is_some() {
        *slot = new;
    }
}
