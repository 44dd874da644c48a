//! One player's clock during one game.

use std::time::Duration;

use aireversi_protocol::Go;

use crate::plan::{Clock, HumanDuration};

pub struct GameClock {
    clock: Option<Clock>,
    /// Of the game's time and the margin together, so that the margin cannot be spent twice.
    left: Option<Duration>,
}

impl GameClock {
    pub fn new(clock: Option<Clock>) -> Self {
        Self { clock, left: clock.and_then(|clock| Some(clock.game?.0 + clock.margin.0)) }
    }

    /// The limits that the player is told.
    pub fn go(&self) -> Go {
        let Some(clock) = self.clock else { return Go::default() };
        let ms = |time: Duration| time.as_millis() as u64;
        Go {
            attempt: None,
            movetime: clock.per_move.map(|time| ms(time.0)),
            time: self.left.map(|left| ms(left.saturating_sub(clock.margin.0))),
            inc: self.left.map(|_| clock.increment.map_or(0, |time| ms(time.0))),
            nodes: clock.nodes,
        }
    }

    /// How long the next answer may take, margin included.
    pub fn limit(&self) -> Option<Duration> {
        let clock = self.clock?;
        let fixed = [clock.per_move, clock.deadline]
            .into_iter()
            .flatten()
            .map(|HumanDuration(time)| time + clock.margin.0);
        fixed.chain(self.left).min()
    }

    pub fn charge(&mut self, used: Duration) {
        self.left = self.left.map(|left| left.saturating_sub(used));
    }

    pub fn end_turn(&mut self) {
        if let Some(HumanDuration(increment)) = self.clock.and_then(|clock| clock.increment) {
            self.left = self.left.map(|left| left + increment);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_game_clock_runs_down_gains_its_increment_and_has_one_margin() {
        let time = |ms| Some(HumanDuration(Duration::from_millis(ms)));
        let clock =
            Clock { per_move: None, game: time(1000), increment: time(50), ..Clock::DEFAULT };
        let mut keeper = GameClock::new(Some(clock));
        keeper.charge(Duration::from_millis(400));
        keeper.end_turn();
        assert_eq!((keeper.go().time, keeper.go().inc), (Some(650), Some(50)));
        assert_eq!(keeper.limit(), Some(Duration::from_millis(850)));
        keeper.charge(Duration::from_millis(800));
        assert_eq!((keeper.go().time, keeper.limit()), (Some(0), Some(Duration::from_millis(50))));
    }
}
