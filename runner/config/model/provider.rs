//! Finds the address and API key of a model's server, in a player's manifest (its TOML file) or in
//! the environment variables of its provider, such as `OPENAI_BASE_URL`.

use aireversi_chat::{Provider, Url, is_loopback};

use crate::config::secrets::secret_error;
use crate::diagnostic::{Diagnostic, Location};
use crate::secrets::holds_secret;

/// Parses the address of a server. `origin` says where the address was written. An error names
/// `origin` instead of quoting the address, because the address may contain a secret.
pub fn parse_url(text: &str, origin: &str, location: &Location) -> Result<Url, Diagnostic> {
    if text.split('/').take(3).any(|part| part.contains('$') && !part.contains(['?', '@'])) {
        let fix = "write out the host and the port; `$NAME` works in the path and in the query";
        return Err(location.diagnostic("a variable cannot be part of the server's name").fix(fix));
    }
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or_else(|| {
        let subject = if location.is_in_file() { "this" } else { origin };
        location
            .diagnostic(format!("{subject} is not an http:// or https:// address"))
            .fix(r#"write it like "http://127.0.0.1:11434/v1""#)
    })?;
    if holds_secret(url.as_str()) {
        return Err(secret_error(origin, "url"));
    }
    // Users often paste the server's home page or the full endpoint URL. So `/chat/completions` is
    // removed from the end, and `/v1` is added to a local address that has no path.
    let path = url.path().trim_end_matches('/').trim_end_matches("/chat/completions").to_owned();
    url.set_path(if path.is_empty() && is_loopback(&url) { "/v1" } else { &path });
    Ok(url)
}

/// Returns the address in the provider's environment variable, or else its default address.
pub fn base_url(provider: Provider) -> Result<Option<Url>, Diagnostic> {
    let Some(default) = provider.default_url() else { return Ok(None) };
    let variable = provider.url_variable();
    let Some(text) = non_empty_variable(&variable) else { return Ok(Some(default)) };
    let mut url = parse_url(&text, &variable, &Location::default())?;
    // The providers' own libraries accept an address without its path, so this does too.
    if url.path() == "/" {
        url.set_path(default.path());
    }
    Ok(Some(url))
}

/// Returns the name of the environment variable that holds the provider's API key. A local server
/// needs no key, so for such a provider this returns `None` unless the variable is set.
pub fn key_variable(provider: Provider) -> Option<String> {
    let variable = provider.key_variable();
    (provider.is_hosted() || non_empty_variable(&variable).is_some()).then_some(variable)
}

fn non_empty_variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}
