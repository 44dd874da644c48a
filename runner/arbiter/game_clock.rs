//! One player's clock during one game.

use std::time::Duration;

use aireversi_protocol::Go;

use crate::plan::{Clock, HumanDuration};

#[derive(Clone)]
pub struct GameClock {
    /// The player's limits, or `None` if it has none.
    clock: Option<Clock>,
    /// The remaining game time plus the margin, which is the time by which a player may exceed its
    /// limit. They are counted together, so that the margin can be spent only once per game.
    left: Option<Duration>,
}

impl GameClock {
    pub fn new(clock: Option<Clock>) -> Self {
        Self { clock, left: clock.and_then(|clock| Some(clock.game?.0 + clock.margin.0)) }
    }

    /// Returns the limits that are sent to the player.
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

    /// Returns how long the next answer may take, including the margin.
    pub fn limit(&self) -> Option<Duration> {
        let clock = self.clock?;
        // A `deadline` limits each move, as `per_move` does, but the player is not told about it.
        let move_limits = [clock.per_move, clock.deadline]
            .into_iter()
            .flatten()
            .map(|HumanDuration(time)| time + clock.margin.0);
        move_limits.chain(self.left).min()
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
    fn a_game_clock_runs_down_gains_its_increment_and_allows_its_margin_once_per_game() {
        let time = |ms| Some(HumanDuration(Duration::from_millis(ms)));
        let clock =
            Clock { per_move: None, game: time(1000), increment: time(50), ..Clock::DEFAULT };
        let mut game_clock = GameClock::new(Some(clock));
        game_clock.charge(Duration::from_millis(400));
        game_clock.end_turn();
        assert_eq!((game_clock.go().time, game_clock.go().inc), (Some(650), Some(50)));
        assert_eq!(game_clock.limit(), Some(Duration::from_millis(850)));
        game_clock.charge(Duration::from_millis(800));
        assert_eq!(
            (game_clock.go().time, game_clock.limit()),
            (Some(0), Some(Duration::from_millis(50)))
        );
    }
}
