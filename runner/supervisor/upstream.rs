//! Keeps a model at one *upstream* provider for a whole run. A routing service such as OpenRouter
//! would otherwise pass its requests to several providers, which may run different quantizations.
//!
//! The first answer about a board decides the provider. An earlier test request does not, because
//! it may go to a provider that lacks something that a real question needs, such as pictures.

use std::collections::HashMap;

use aireversi_chat::{Client, Error};
use serde_json::Value;

use super::{Caller, ModelUser, Server};
use crate::record::History;

/// The chosen provider for each value of the setting `extra.provider`, which holds a player's
/// routing preferences. Players that use the same server share a provider only if their preferences
/// are equal, because preferences may rule out some providers.
pub(super) struct Upstreams(HashMap<Option<Value>, String>);

impl Upstreams {
    pub fn new(users: &[ModelUser], history: &History) -> Self {
        let earlier = |user: &ModelUser| {
            Some((routing_of(user), history.of(&user.name)?.providers.first()?.clone()))
        };
        Self(users.iter().filter_map(earlier).collect())
    }
}

fn routing_of(user: &ModelUser) -> Option<Value> {
    user.model.client.extra.get("provider").cloned()
}

impl Server {
    /// Restricts the client's requests to the caller's provider, if one has been chosen.
    pub(super) fn pin_upstream(&self, caller: &Caller, client: &mut Client) {
        let user = self.user(caller.player);
        if let Some(upstream) = self.upstreams.lock().unwrap().0.get(&routing_of(user)) {
            let backend = client.dialect.provider.backend();
            client.dialect.defaults.extend(backend.upstream_field(upstream, &user.model.client));
        }
    }

    /// Notes that `upstream` answered the caller. Returns an error if another provider was chosen
    /// while the request was in progress, so that the question is asked again.
    pub(super) fn check_upstream(
        &self,
        caller: &Caller,
        client: &Client,
        upstream: &str,
    ) -> Option<Error> {
        let user = self.user(caller.player);
        let field = client.dialect.provider.backend().upstream_field(upstream, &user.model.client);
        if field.is_none() || !caller.purpose.shows_a_board() {
            return None;
        }
        let mut upstreams = self.upstreams.lock().unwrap();
        let chosen = upstreams.0.entry(routing_of(user)).or_insert_with(|| upstream.to_owned());
        (chosen != upstream)
            .then(|| Error::Failed(format!("the provider {upstream} answered instead of {chosen}")))
    }
}
