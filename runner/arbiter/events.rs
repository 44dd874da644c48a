//! The events of a game. The code that saves a run in its folder, the terminal display and the web
//! page all receive the same events.

use aireversi_games::{Position, Seat};
use aireversi_protocol::Go;

use super::{GameRecord, Help, HelpCounts, Response, Trial, Turn, TurnLog};
use crate::schedule::ScheduledGame;

pub enum Event<'a> {
    /// A game starts, or resumes from its saved answers. `turns` holds the turns that have already
    /// been played, and `position` is the position after them.
    Started {
        position: &'a dyn Position,
        turns: &'a [Turn],
        help: HelpCounts,
    },
    /// A picture of the board was drawn for a player. The game's record refers to it by `path`,
    /// which is relative to the run folder.
    PictureDrawn {
        path: &'a str,
        png: &'a [u8],
    },
    /// A player is about to be asked. `log` is the log of this turn so far, with any failed
    /// attempts, and `go` holds the limits that the player is sent.
    Asking {
        seat: Seat,
        position: &'a dyn Position,
        log: &'a TurnLog,
        go: Go,
    },
    /// A player has answered, and the answer has not been checked or played yet.
    Answered(&'a Response),
    /// The latest answers are discarded, because they came from a broken model server. The value is
    /// the number of those answers.
    Voided(usize),
    /// A person has taken help. `position` and `turns` are those from which the game goes on. The
    /// listeners show a hint, after the record has saved that it was taken.
    Helped {
        help: Help,
        position: &'a dyn Position,
        turns: &'a [Turn],
    },
    /// A turn was played, and led to this position.
    Played {
        seat: Seat,
        turn: &'a Turn,
        position: &'a dyn Position,
    },
    Finished(&'a GameRecord),
    /// A trial has ended. The `probe` command asks players about fixed positions instead of playing
    /// games, and a trial is one such question to one player.
    TrialFinished(&'a Trial),
}

/// Receives events on the game's thread. The game waits for each call, so a listener can save an
/// event before play continues.
pub trait Listener: Sync {
    /// Handles one event. Returning an error ends the run.
    fn on_event(&self, scheduled: &ScheduledGame, event: &Event) -> anyhow::Result<()>;
}

impl Listener for Vec<&dyn Listener> {
    fn on_event(&self, scheduled: &ScheduledGame, event: &Event) -> anyhow::Result<()> {
        self.iter().try_for_each(|listener| listener.on_event(scheduled, event))
    }
}
