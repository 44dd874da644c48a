//! A manifest's `[model]` table.

mod managed;

use std::time::Duration;

use aireversi_chat::{Settings, TokenField, Url, is_loopback};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::secrets::{is_variable_name, names_a_secret, secret_in};
use super::{Placed, Source, Spanned, program};
use crate::mistake::{Mistake, Mistakes, Place};
use crate::plan::{MOST_SLOTS, Model, ModelHost, Restart, Time};
use managed::{ManagedDraft, WantedPath, checked_args};

const DEFAULT_TIMEOUT: Time = Time(Duration::from_secs(120));
const DEFAULT_LOAD_TIMEOUT: Time = Time(Duration::from_secs(600));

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

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table with `file`, or with `url` and `name`")]
pub struct ModelTable {
    /// A GGUF file, for a llama-server that the runner starts.
    file: Option<Spanned<String>>,
    /// Its projector, for pictures.
    mmproj: Option<Spanned<String>>,
    /// That llama-server.
    binary: Option<Spanned<String>>,
    /// More flags for it.
    args: Option<Spanned<Vec<String>>>,
    /// Where `doctor` says to download the files from.
    repository: Option<String>,
    /// An OpenAI-compatible server that you run or rent, in place of the files.
    url: Option<Spanned<String>>,
    /// The model on that server.
    name: Option<String>,
    /// The environment variable that holds its key.
    api_key_env: Option<Spanned<String>>,
    /// A command that restarts it.
    restart: Option<Spanned<Vec<String>>>,
    /// Requests at once.
    #[schemars(range(min = 1, max = MOST_SLOTS))]
    slots: Option<Spanned<u32>>,
    /// The bound on one request.
    timeout: Option<Spanned<Time>>,
    /// The bound on a start or restart.
    load_timeout: Option<Spanned<Time>>,
    /// What the server calls the token limit.
    token_field: Option<TokenField>,
    /// More fields for every request.
    extra: Option<Map<String, Value>>,
    /// Known only so that it can be refused without quoting its line.
    #[schemars(skip)]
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
struct RemoteDraft {
    url: Option<String>,
    name: Option<String>,
    api_key_env: Option<String>,
    restart: Option<Restart>,
}

impl ModelDraft {
    /// With another default for the bound on one request.
    pub fn with_timeout(timeout: Time) -> Self {
        Self { timeout: Some(timeout), ..Self::default() }
    }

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
        let variable = table.api_key_env.map(|name| name.trim_matches(['$', '{', '}']).to_owned());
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

fn checked_url(written: Placed<String>, source: &Source) -> Result<String, Mistake> {
    let url = Url::parse(written.value.trim())
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or_else(|| {
        written
            .place
            .mistake("this is not an http:// or https:// address")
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

fn replace<T>(slot: &mut Option<T>, new: Option<T>) {
    if new.is_some() {
        *slot = new;
    }
}
