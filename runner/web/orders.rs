//! Decides whether a person's order, such as a move or a resignation, is passed on to the game. An
//! order is either accepted and then carried out, or refused with a reason. None is lost.

use serde::{Deserialize, Serialize};

use super::live::{InPlay, Live, State};
use crate::arbiter::{Help, MoveSource};
use crate::host::WebAction;
use crate::plan::PlayerSpec;

/// An order that names its `turn` is refused in any other, so that a second click or a stale tab
/// does nothing.
#[derive(Deserialize)]
#[serde(tag = "order", rename_all = "snake_case")]
pub enum Order {
    Play {
        turn: usize,
        #[serde(rename = "move")]
        chosen: String,
    },
    Hint {
        turn: usize,
    },
    TakeBack,
    Resign,
    Stop,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Refusal {
    /// The game has not begun, has ended, or is being stopped.
    NotInPlay,
    Resigned,
    /// The game has moved on, or is still carrying out the previous order.
    OutOfTurn,
    NoMoveToTakeBack,
}

impl Live {
    pub fn order(&self, order: Order) -> Result<(), Refusal> {
        // The action is submitted under the lock, so that orders reach the game in their order.
        self.change(|state| {
            let web_player = self.web_player.as_ref().ok_or(Refusal::NotInPlay)?;
            if state.has_ended || self.is_stopping() {
                return Err(Refusal::NotInPlay);
            } else if state.is_resigning {
                return Err(Refusal::Resigned);
            }
            let action = match order {
                Order::Stop => {
                    self.stop();
                    return Ok(());
                }
                Order::Play { turn, chosen } => {
                    close_question(state, turn, |open| open.contains(&&*chosen))?;
                    WebAction::Play(chosen)
                }
                Order::Hint { turn } => {
                    close_question(state, turn, |open| !open.is_empty())?;
                    WebAction::Help(Help::Hint)
                }
                Order::TakeBack if state.is_taking_back => return Err(Refusal::OutOfTurn),
                Order::TakeBack => {
                    let game = state.games.values().next().ok_or(Refusal::NotInPlay)?;
                    if !self.can_take_back(game) {
                        return Err(Refusal::NoMoveToTakeBack);
                    }
                    state.is_taking_back = true;
                    WebAction::Help(Help::TakeBack)
                }
                Order::Resign if state.games.is_empty() || !self.run_spec.has_human() => {
                    return Err(Refusal::NotInPlay);
                }
                Order::Resign => {
                    state.is_resigning = true;
                    WebAction::Resign
                }
            };
            web_player.submit(action);
            Ok(())
        })
    }

    /// Returns whether a person has made a move in this game that the page may take back.
    pub fn can_take_back(&self, game: &InPlay) -> bool {
        // The seats take turns, because a pass is a turn too.
        let players = self.run_spec.players().iter().cycle().skip(game.first_seat);
        let mut turns = game.turns.iter().zip(players.map(PlayerSpec::is_human));
        self.accepts_moves()
            && turns.any(|(turn, is_person)| is_person && turn.by == MoveSource::Player)
    }
}

/// Ends the question that a person is being asked in `turn`, if `accepts` its open moves. The game
/// then takes no move until it asks again.
fn close_question(
    state: &mut State,
    turn: usize,
    accepts: impl Fn(&[&str]) -> bool,
) -> Result<(), Refusal> {
    let game = state.games.values_mut().next().ok_or(Refusal::NotInPlay)?;
    let is_current = game.turns.len() == turn && !state.is_taking_back;
    let asked = game.asked.take_if(|asked| is_current && accepts(&asked.open_moves));
    asked.map(drop).ok_or(Refusal::OutOfTurn)
}
