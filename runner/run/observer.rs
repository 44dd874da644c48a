//! Those who follow a run from somewhere other than its terminal.

use std::sync::Arc;

use async_trait::async_trait;

use crate::arbiter::Listener;
use crate::host::WebPlayer;
use crate::record::Incident;
use crate::supervisor::Activity;

/// It hears each event after the record has.
#[async_trait]
pub trait Observer: Listener + Send {
    fn on_incident(&self, incident: &Incident);

    /// Takes all that the models are doing, whenever that changes.
    fn on_activity(&self, activities: &[Activity]);

    /// Where people are asked for their moves. With one, the terminal is left alone.
    fn web_player(&self) -> Option<Arc<WebPlayer>>;

    /// Ends when it wants the run to stop.
    async fn quits(&self);
}
