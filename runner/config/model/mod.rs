//! Reads the `[model]` table of a player's manifest (its TOML file). The table says which model the
//! player asks, and where that model runs.
//!
//! A model's server is either managed or remote. A managed server is a llama-server that the runner
//! starts itself, for a model given by `file` or `hf`. A remote server is any server that the
//! runner does not start, and is given by `url` or `provider`.

mod managed;
mod projector;
mod provider;
mod shorthand;

use std::time::Duration;

use aireversi_chat::{Provider, Settings, TokenField, Url};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::secrets::{api_key_error, is_variable_name};
use super::{Located, Source, Spanned, program};
use crate::diagnostic::{Diagnostic, Diagnostics, Location};
use crate::plan::{HumanDuration, MAX_SLOTS, Model, ModelHost, Price, Restart};
use crate::secrets::expand_variables;
use managed::{ConfiguredPath, ManagedBuilder, check_repository, checked_args};
pub use shorthand::Shorthand;

/// The default time limit for a server to start and load its model.
const DEFAULT_LOAD_TIMEOUT: HumanDuration = HumanDuration(Duration::from_secs(600));

/// The default time limit for loading a model from Hugging Face. It is much longer, because the
/// first start includes the download.
const DOWNLOAD_TIMEOUT: HumanDuration = HumanDuration(Duration::from_secs(3 * 3600));

/// The default number of requests that are sent at the same time to a paid service such as OpenAI.
const HOSTED_SLOTS: u32 = 16;

/// The default number of requests that are sent at the same time to vLLM, which is designed to
/// answer many requests in one batch.
const VLLM_SLOTS: u32 = 8;

/// The request fields that the player sets itself, and that `extra` therefore may not contain.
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
    /// The path of a GGUF model file. The runner starts a llama-server for it.
    file: Option<Spanned<String>>,
    /// A model on Hugging Face, as `USER/REPO[:QUANT]`, which llama-server downloads. Use it
    /// instead of `file`.
    hf: Option<Spanned<String>>,
    /// The path of the model's projector file, which the model needs to see pictures.
    mmproj: Option<Spanned<String>>,
    /// The path of the llama-server program.
    binary: Option<Spanned<String>>,
    /// Extra command-line flags for llama-server.
    args: Option<Spanned<Vec<String>>>,
    /// The Hugging Face repository that error messages suggest downloading missing files from.
    repository: Option<String>,
    /// The address of an OpenAI-compatible server that the runner does not start. Use it instead of
    /// `file` or `hf`.
    url: Option<Spanned<String>>,
    /// The kind of server. It sets the defaults of `url` and `api_key_env`.
    provider: Option<Provider>,
    /// The name of the model on the server.
    name: Option<String>,
    /// The name of the environment variable that holds the server's API key.
    api_key_env: Option<Spanned<String>>,
    /// A command that restarts the server at `url`.
    restart: Option<Spanned<Vec<String>>>,
    /// The number of requests that the runner sends to the server at the same time.
    #[schemars(range(min = 1, max = MAX_SLOTS))]
    slots: Option<Spanned<u32>>,
    /// The time limit for a complete request. By default there is none.
    timeout: Option<Spanned<HumanDuration>>,
    /// The longest allowed pause within a reply. The first token may take five times as long.
    idle_timeout: Option<Spanned<HumanDuration>>,
    /// The time limit for starting or restarting the server.
    load_timeout: Option<Spanned<HumanDuration>>,
    /// The name of the request field for the token limit.
    token_field: Option<TokenField>,
    /// Prices in US dollars per million tokens, for a server that does not report its cost.
    price: Option<Spanned<Price>>,
    /// Extra JSON fields to send with every request.
    extra: Option<Map<String, Value>>,
    /// This key is always rejected. It is declared so that the error does not quote the line that
    /// holds the secret.
    #[schemars(skip)]
    api_key: Option<toml::Value>,
}

/// The merged `[model]` tables of a player and of the players that it extends. A later table
/// overrides an earlier table. The model's files are not checked until `build`, because a later
/// table may replace their paths.
#[derive(Default)]
pub struct ModelBuilder {
    location: Location,
    managed: ManagedBuilder,
    remote: RemoteBuilder,
    slots: Option<u32>,
    timeout: Option<HumanDuration>,
    idle_timeout: Option<HumanDuration>,
    load_timeout: Option<HumanDuration>,
    token_field: TokenField,
    price: Option<Price>,
    extra: Map<String, Value>,
}

/// The settings of a server that the runner does not start.
#[derive(Default)]
struct RemoteBuilder {
    provider: Option<Provider>,
    url: Option<Url>,
    name: Option<String>,
    api_key_env: Option<String>,
    restart: Option<Restart>,
}

impl ModelBuilder {
    /// Validates `table`, and applies it on top of the settings merged so far. If the table
    /// switches between a managed and a remote server, the inherited server's settings are dropped.
    pub fn overlay(
        &mut self,
        table: Spanned<ModelTable>,
        source: &Source,
    ) -> Result<(), Diagnostics> {
        let Located { value: table, location } = source.located(table);
        self.location = location;
        let mut diagnostics = Diagnostics::default();
        let managed_keys = [&table.file, &table.hf, &table.mmproj, &table.binary]
            .into_iter()
            .flatten()
            .map(Spanned::span)
            .chain(table.args.as_ref().map(Spanned::span));
        let is_remote = table.url.is_some() || table.provider.is_some();
        match (managed_keys.min_by_key(|span| span.start), is_remote) {
            (Some(span), true) => {
                let cause = "this key is for a server that the runner starts, so it cannot be combined with `url` or `provider`";
                diagnostics.push(source.location(span).diagnostic(cause).fix("remove one of them"));
            }
            (None, true) => self.managed = ManagedBuilder::default(),
            (Some(span), _) if table.file.is_some() && table.hf.is_some() => {
                let cause = "a model can have only one of `file` and `hf`";
                diagnostics.push(source.location(span).diagnostic(cause).fix("remove one of them"));
            }
            _ if table.file.is_some() => {
                self.remote = RemoteBuilder::default();
                self.managed.repository = None;
                self.managed.hub = None;
            }
            _ if table.hf.is_some() => {
                self.remote = RemoteBuilder::default();
                self.managed.file = None;
                self.managed.mmproj = None;
            }
            _ => {}
        }
        let ModelBuilder { managed, remote, .. } = self;
        for (field, written) in [
            (&mut managed.file, table.file),
            (&mut managed.mmproj, table.mmproj),
            (&mut managed.binary, table.binary),
        ] {
            replace(
                field,
                written.and_then(|written| {
                    diagnostics.record(ConfiguredPath::of(source.located(written), &source.folder))
                }),
            );
        }
        let args = table.args.and_then(|args| {
            diagnostics.record(checked_args(source.located(args), &source.folder))
        });
        replace(&mut managed.args, args.map(|args| (args, source.folder.clone())));
        replace(&mut managed.repository, table.repository);
        if let Some(Located { value, location }) = table.hf.map(|text| source.located(text)) {
            managed.hub = diagnostics.record(check_repository(&value, &location));
        }

        if table.provider.is_some() && table.provider != remote.provider {
            // The provider has changed, so the inherited address and API key no longer apply.
            *remote = RemoteBuilder {
                provider: table.provider,
                name: remote.name.take(),
                ..Default::default()
            };
        }
        if let Some(Located { value, location }) = table.url.map(|text| source.located(text)) {
            remote.url =
                diagnostics.record(provider::parse_url(&value, &source.document.name, &location));
        }
        replace(&mut remote.name, table.name);
        let variable = table.api_key_env.map(|name| name.trim_matches(['$', '{', '}']).to_owned());
        // An `api_key_env` that is not the name of a variable is probably the key itself.
        if table.api_key.is_some()
            || variable.as_ref().is_some_and(|variable| !is_variable_name(variable))
        {
            diagnostics.push(api_key_error(source));
        }
        replace(&mut remote.api_key_env, variable);
        if let Some(words) = table.restart.map(|words| source.located(words)) {
            let command = diagnostics.record(program::command_words(
                &words.value,
                &source.folder,
                &words.location,
            ));
            remote.restart = command.map(|command| Restart { command, cwd: source.folder.clone() });
        }

        if let Some(slots) = table.slots.map(|slots| source.located(slots)) {
            self.slots = Some(slots.value);
            if !(1..=MAX_SLOTS).contains(&slots.value) {
                diagnostics.push(
                    slots.location.diagnostic(format!("slots must be from 1 to {MAX_SLOTS}")),
                );
            }
        }
        for (field, time) in [
            (&mut self.timeout, table.timeout),
            (&mut self.idle_timeout, table.idle_timeout),
            (&mut self.load_timeout, table.load_timeout),
        ] {
            if let Some(time) = time.map(|time| source.located(time)) {
                *field = Some(time.value);
                if time.value.0.is_zero() {
                    diagnostics.push(
                        time.location.diagnostic("a timeout of zero leaves no time to answer"),
                    );
                }
            }
        }
        if let Some(Located { value: price, location }) =
            table.price.map(|price| source.located(price))
        {
            self.price = Some(price);
            let amounts = [price.input, price.output, price.input_cache_read.unwrap_or(0.0)];
            if !amounts.iter().all(|amount| amount.is_finite() && *amount >= 0.0) {
                diagnostics
                    .push(location.diagnostic("a price must be a number of dollars, 0 or more"));
            }
        }
        self.token_field = table.token_field.unwrap_or(self.token_field);
        for (field, value) in table.extra.unwrap_or_default() {
            if RESERVED_FIELDS.contains(&&*field) {
                let fix = "remove it; `temperatures`, `max_tokens` and `constraint` are set under [options]";
                diagnostics.push(
                    self.location
                        .diagnostic(format!(
                            "`{field}` cannot be in `extra`, since the player sets it"
                        ))
                        .fix(fix),
                );
            }
            self.extra.insert(field, value);
        }
        diagnostics.check()
    }

    /// Fills in the defaults, and checks that the model's files or API key exist. `sees_image` says
    /// whether the player will send pictures to the model.
    pub fn build(&self, sees_image: bool) -> Result<Model, Diagnostics> {
        let milliseconds = |time: HumanDuration| time.0.as_millis() as u64;
        let mut client = Settings {
            timeout_ms: self.timeout.map(milliseconds),
            idle_timeout_ms: self.idle_timeout.map(milliseconds),
            token_field: self.token_field,
            extra: self.extra.clone(),
            ..Settings::default()
        };
        let host = match self.managed.build(sees_image)? {
            Some(_) if self.remote.api_key_env.is_some() || self.remote.restart.is_some() => {
                let cause = "`api_key_env` and `restart` are only for a model with a `url`";
                return Err(self.location.diagnostic(cause).into());
            }
            Some(managed) => {
                let stem =
                    managed.file().and_then(|file| file.file_stem()).map(|it| it.to_string_lossy());
                client.name = stem.as_deref().or(managed.hub_repository()).unwrap_or("").to_owned();
                ModelHost::Managed(managed)
            }
            None => self.remote.build(&mut client, &self.location)?,
        };
        let default_load =
            if self.managed.hub.is_some() { DOWNLOAD_TIMEOUT } else { DEFAULT_LOAD_TIMEOUT };
        let load_timeout = self.load_timeout.unwrap_or(default_load);
        let mut model = Model { host, slots: 1, load_timeout, client, price: self.price };
        model.slots = self.slots.unwrap_or(match model.client.provider {
            _ if model.is_hosted() => HOSTED_SLOTS,
            Some(Provider::Vllm) => VLLM_SLOTS,
            _ => 1,
        });
        Ok(model)
    }
}

impl RemoteBuilder {
    /// Returns the server's address and restart command. Also stores the model's name, the provider
    /// and the name of the API key's variable in `client`, and checks that this variable is set.
    fn build(&self, client: &mut Settings, location: &Location) -> Result<ModelHost, Diagnostic> {
        let url = match (&self.url, self.provider) {
            (None, Some(provider)) => provider::base_url(provider)?,
            (url, _) => url.clone(),
        };
        let url = url.ok_or_else(|| location.diagnostic("a model needs a `file` or a `url`"))?;
        client.name = self.name.clone().ok_or_else(|| {
            location
                .diagnostic("a model with a `url` needs a `name`")
                .fix("add the name under which the server lists the model")
        })?;
        // This only checks that every `$NAME` in the address is set. The address stays unexpanded.
        expand_variables(url.as_str()).map_err(|unset| location.diagnostic(unset.to_string()))?;
        client.provider = self.provider;
        // A provider's default key is sent only to its default address or to the address in its
        // environment variable, never to a `url` from a manifest.
        let default_key =
            self.provider.filter(|_| self.url.is_none()).and_then(provider::key_variable);
        client.api_key_env = self.api_key_env.clone().or(default_key);
        if let (Err(_), Some(variable)) = (client.key(), &client.api_key_env) {
            return Err(Diagnostic::new(format!("{variable} is not set"))
                .fix(format!("export {variable}=YOUR_KEY")));
        }
        Ok(ModelHost::Remote { url: url.into(), restart: self.restart.clone() })
    }
}

/// Overwrites `slot`, unless `new` is `None`.
fn replace<T>(slot: &mut Option<T>, new: Option<T>) {
    if new.is_some() {
        *slot = new;
    }
}
