//! Parses the short names that select a model without a manifest (a player's TOML file):
//! `PROVIDER/MODEL`, `hf/USER/REPO`, the path of a GGUF file, or a URL.

use std::path::{Path, PathBuf};

use aireversi_chat::{Client, Provider, Settings, Url};

use super::managed::{ConfiguredPath, check_repository};
use super::{ModelBuilder, projector, provider};
use crate::config::Located;
use crate::diagnostic::{Diagnostic, Location};
use crate::secrets::{expand_variables, register_variable, variables_in};
use crate::text::shortened;

/// The prefix of a model on the Hugging Face Hub.
const HUB_PREFIX: &str = "hf";

/// The maximum number of a server's models that an error message lists.
const MAX_LISTED_MODELS: usize = 12;

/// A model that the user has named without a manifest.
#[derive(Clone, PartialEq)]
pub enum Shorthand {
    /// A provider, and the model's name at that provider.
    Provider(Provider, String),
    /// A Hugging Face repository, as `USER/REPO[:QUANT]`.
    Hub(String),
    File(PathBuf),
    /// A server's address, and the model's name on that server.
    Url(Url, String),
}

impl Shorthand {
    /// Returns the prefixes that may come before the first `/`.
    pub fn prefixes() -> impl Iterator<Item = &'static str> {
        Provider::names().chain([HUB_PREFIX])
    }

    /// Returns the shorthand for an existing file, or `None` if the file is not a GGUF model. Fails
    /// for a projector, which is the second GGUF file that a model needs in order to see pictures.
    pub fn of_file(path: &Path, location: &Location) -> Result<Option<Self>, Diagnostic> {
        if !projector::is_gguf(path) {
            return Ok(None);
        } else if projector::is_projector(&path.file_name().unwrap_or_default().to_string_lossy()) {
            let cause = format!("{} is a projector, not a model", path.display());
            return Err(location
                .diagnostic(cause)
                .fix("give the model's file instead; a projector in the same folder is found automatically"));
        }
        Ok(Some(Self::File(path.to_owned())))
    }

    /// Parses a provider, Hugging Face or URL shorthand. Returns `None` for any other name.
    pub fn parse(
        Located { value: text, location }: &Located<String>,
    ) -> Result<Option<Self>, Diagnostic> {
        let Some((prefix, rest)) = text.split_once('/') else { return Ok(None) };
        let provider = prefix.parse().ok().filter(|it: &Provider| it.default_url().is_some());
        Ok(match provider {
            Some(_) if rest.is_empty() || rest.ends_with('/') => {
                return Err(location
                    .diagnostic(format!("`{text}` has no model name"))
                    .fix(format!("write {prefix}/MODEL")));
            }
            Some(provider) => Some(Self::Provider(provider, rest.to_owned())),
            None if prefix == HUB_PREFIX => Some(Self::Hub(check_repository(rest, location)?)),
            None if matches!(prefix, "http:" | "https:") => {
                // The model's name may follow the address after `#`. It is not part of the address.
                let (address, name) = text.split_once('#').unwrap_or((text, ""));
                let url = provider::parse_url(address, "the address of a player", location)?;
                let name =
                    if name.is_empty() { only_model(&url, location)? } else { name.to_owned() };
                Some(Self::Url(url, name))
            }
            None => None,
        })
    }

    /// Returns the name that the player has in the results: the part of the model's name or path
    /// after the last `/`, without `.gguf`.
    pub fn player_name(&self) -> String {
        let name = match self {
            Self::Provider(_, name) | Self::Hub(name) | Self::Url(_, name) => name.clone(),
            Self::File(path) => path.to_string_lossy().into_owned(),
        };
        let last = name.rsplit('/').next().unwrap_or(&name);
        let is_file = projector::is_gguf(Path::new(last));
        last.rsplit_once('.').filter(|_| is_file).map_or(last, |(stem, _)| stem).to_owned()
    }

    pub fn into_builder(self, location: &Location) -> ModelBuilder {
        let mut builder = ModelBuilder { location: location.clone(), ..ModelBuilder::default() };
        match self {
            Self::Provider(provider, name) => {
                builder.remote.provider = Some(provider);
                builder.remote.name = Some(name);
            }
            Self::Url(url, name) => {
                builder.remote.api_key_env = key_variable_for(&url);
                builder.remote.provider = Provider::paid_service_at(&url);
                builder.remote.url = Some(url);
                builder.remote.name = Some(name);
            }
            Self::Hub(repository) => builder.managed.hub = Some(repository),
            Self::File(path) => {
                builder.managed.mmproj =
                    projector::find_beside(&path).map(|it| ConfiguredPath::at(it, location));
                builder.managed.file = Some(ConfiguredPath::at(path, location));
            }
        }
        builder
    }
}

/// Returns the name of the variable that holds the API key for this address. Returns `None` unless
/// the address belongs to a known provider, so that no key is sent to any other server.
fn key_variable_for(url: &Url) -> Option<String> {
    Provider::paid_service_at(url).map(Provider::key_variable)
}

/// Asks a server for the name of its model. Fails unless the server has exactly one.
fn only_model(url: &Url, location: &Location) -> Result<String, Diagnostic> {
    // The address may contain `$NAME`. The values are registered so that messages hide them.
    variables_in(url.as_str()).for_each(register_variable);
    let list = || {
        let settings = Settings { api_key_env: key_variable_for(url), ..Settings::default() };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        anyhow::Ok(
            runtime.block_on(Client::new(&expand_variables(url.as_str())?, settings)?.models())?,
        )
    };
    // The caller may already be inside a Tokio runtime, so the new runtime needs its own thread.
    let listed = std::thread::scope(|scope| scope.spawn(list).join().expect("it does not panic"));
    let mut names = listed.map_err(|error| {
        let fix =
            format!("start the server, correct the address, or name the model, as in {url}#MODEL");
        location.diagnostic(format!("cannot list the models at {url}: {error}")).fix(fix)
    })?;
    if names.len() == 1 {
        return Ok(names.remove(0));
    }
    let listed =
        Vec::from_iter(names.iter().take(MAX_LISTED_MODELS).map(|name| shortened(name, 100)));
    let listed =
        if listed.is_empty() { String::new() } else { format!(", such as {}", listed.join(", ")) };
    let cause = format!("{url} lists {} models{listed}", names.len());
    Err(location.diagnostic(cause).fix(format!("name one, as in {url}#MODEL")))
}
