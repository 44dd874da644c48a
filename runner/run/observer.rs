//! The interface for following a run from outside its terminal, such as from the web page.

use std::sync::Arc;

use async_trait::async_trait;

use crate::arbiter::Listener;
use crate::host::WebPlayer;
use crate::record::Incident;
use crate::supervisor::Activity;

/// An observer receives each event after the event has been recorded.
#[async_trait]
pub trait Observer: Listener + Send {
    /// Receives each incident of a model server, such as a start, a failure or a restart.
    fn on_incident(&self, incident: &Incident);

    /// Receives the current activity of all models whenever it changes.
    fn on_activity(&self, activities: &[Activity]);

    /// Returns the player through which people are asked for their moves. If there is one, the
    /// terminal shows no boards and asks for no moves.
    fn web_player(&self) -> Option<Arc<WebPlayer>>;

    /// Completes when the observer wants the run to stop.
    async fn wait_for_quit(&self);
}
