//! Where a stopped game stands, without starting its players.

use std::sync::Mutex;

use aireversi_games::Game;
use aireversi_protocol::NewGame;
use async_trait::async_trait;
use futures_util::FutureExt;

use super::{Event, Failure, Listener, Player, Question, Response, Table, Turn};
use crate::schedule::Fixture;

/// Leaves at the first question that has no saved answer.
struct Absentee;

#[async_trait(?Send)]
impl Player for Absentee {
    async fn start_game(&mut self, _game: NewGame<'_>) -> Result<(), Failure> {
        Ok(())
    }

    async fn ask(&mut self, _question: &Question<'_>) -> Result<Response, Failure> {
        Err(Failure::Left)
    }
}

struct Onlooker(Mutex<Vec<Turn>>);

impl Listener for Onlooker {
    fn hear(&self, _fixture: &Fixture, event: &Event) -> anyhow::Result<()> {
        if let Event::Started { turns, .. } = event {
            *self.0.lock().unwrap() = turns.to_vec();
        }
        Ok(())
    }
}

/// The turns that the `saved` answers make.
pub fn saved_turns(
    game: &dyn Game,
    fixture: &Fixture,
    saved: Vec<Response>,
) -> anyhow::Result<Vec<Turn>> {
    let (mut absentees, onlooker) =
        (Vec::from_iter(fixture.seats.iter().map(|_| Absentee)), Onlooker(Mutex::default()));
    let players = absentees.iter_mut().map(|it| it as &mut dyn Player).collect();
    Table::new(game, fixture, players, &onlooker)?.play(saved).now_or_never();
    Ok(onlooker.0.into_inner()?)
}
