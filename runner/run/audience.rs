//! Those who follow a run from somewhere other than its terminal.

use std::sync::Arc;

use async_trait::async_trait;

use crate::arbiter::Listener;
use crate::host::Desk;
use crate::record::Incident;

/// It hears each event after the record has.
#[async_trait]
pub trait Audience: Listener + Send {
    fn hear_of_server(&self, incident: &Incident);

    /// Where people are asked for their moves. With one, the terminal is left alone.
    fn desk(&self) -> Option<Arc<Desk>>;

    /// Ends when it wants the run to stop.
    async fn leaves(&self);
}
