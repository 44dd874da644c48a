//! The one stream of events that the record, the terminal and the page are fed by.

use aireversi_games::{Position, Seat};
use aireversi_protocol::Go;

use super::{GameRecord, Response, Trial, Turn, TurnLog};
use crate::schedule::ScheduledGame;

pub enum Event<'a> {
    /// A game begins, or goes on from its journal, in the position that these turns have led to.
    Started {
        position: &'a dyn Position,
        turns: &'a [Turn],
    },
    /// A picture was drawn, which the record will know by this path.
    Drew {
        path: &'a str,
        png: &'a [u8],
    },
    /// A question is about to be put, after the attempts that `thinking` has.
    Asking {
        seat: Seat,
        position: &'a dyn Position,
        thinking: &'a TurnLog,
        go: Go,
    },
    /// A player answered, and nothing has yet been done about it.
    Answered(&'a Response),
    /// A turn was played, and led to this position.
    Played {
        seat: Seat,
        turn: &'a Turn,
        position: &'a dyn Position,
    },
    Finished(&'a GameRecord),
    /// A trial of a probe has ended.
    TrialFinished(&'a Trial),
}

/// Called on the thread of the game, which waits for it: what is heard is safe before play goes on.
pub trait Listener: Sync {
    /// An error ends the run.
    fn on_event(&self, scheduled: &ScheduledGame, event: &Event) -> anyhow::Result<()>;
}

impl Listener for Vec<&dyn Listener> {
    fn on_event(&self, scheduled: &ScheduledGame, event: &Event) -> anyhow::Result<()> {
        self.iter().try_for_each(|listener| listener.on_event(scheduled, event))
    }
}
