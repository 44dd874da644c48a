//! Rebuilds the turns of an unfinished game from its saved answers, without starting its players.

use std::sync::Mutex;

use aireversi_games::Game;
use aireversi_protocol::NewGame;
use async_trait::async_trait;
use futures_util::FutureExt;

use super::{Arbiter, Event, Failure, JournalEntry, Listener, Player, Question, Response, Turn};
use crate::schedule::ScheduledGame;

/// A stub player that quits at the first question that has no saved answer.
struct ReplayPlayer;

#[async_trait(?Send)]
impl Player for ReplayPlayer {
    async fn start_game(&mut self, _game: NewGame<'_>) -> Result<(), Failure> {
        Ok(())
    }

    async fn ask(&mut self, _question: &Question<'_>) -> Result<Response, Failure> {
        Err(Failure::Quit)
    }
}

struct ReplayListener<F> {
    turns: Mutex<Vec<Turn>>,
    on_picture: F,
}

impl<F: Fn(&str, &[u8]) + Send + Sync> Listener for ReplayListener<F> {
    fn on_event(&self, _scheduled: &ScheduledGame, event: &Event) -> anyhow::Result<()> {
        match event {
            Event::Started { turns, .. } => *self.turns.lock().unwrap() = turns.to_vec(),
            Event::PictureDrawn { path, png } => (self.on_picture)(path, png),
            _ => {}
        }
        Ok(())
    }
}

/// Replays the `saved` answers, and returns the resulting turns. `on_picture` gets the path and
/// the PNG bytes of each picture that a player was shown.
pub fn saved_turns(
    game: &dyn Game,
    scheduled: &ScheduledGame,
    saved: Vec<JournalEntry>,
    on_picture: impl Fn(&str, &[u8]) + Send + Sync,
) -> anyhow::Result<Vec<Turn>> {
    let mut replay_players = Vec::from_iter(scheduled.seats.iter().map(|_| ReplayPlayer));
    let replay_listener = ReplayListener { turns: Mutex::default(), on_picture };
    let players = replay_players.iter_mut().map(|it| it as &mut dyn Player).collect();
    // The stub players never wait, so one poll plays all the saved answers. The listener has the
    // turns by then, and the result is not needed.
    Arbiter::new(game, scheduled, players, &replay_listener)?.play(saved).now_or_never();
    Ok(replay_listener.turns.into_inner()?)
}
