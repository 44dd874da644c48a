//! Those who follow a run from somewhere other than its terminal.

use std::sync::Arc;

use async_trait::async_trait;

use crate::arbiter::Listener;
use crate::host::Desk;
use crate::record::Incident;
use crate::supervisor::Activity;

/// It hears each event after the record has.
#[async_trait]
pub trait Audience: Listener + Send {
    fn hear_of_server(&self, incident: &Incident);

    /// Takes all that the models are doing, whenever that changes.
    fn on_activity(&self, activities: &[Activity]);

    /// Where people are asked for their moves. With one, the terminal is left alone.
    fn desk(&self) -> Option<Arc<Desk>>;

    /// Ends when it wants the run to stop.
    async fn leaves(&self);
}
