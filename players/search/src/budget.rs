//! Turns the limits of a `go` request (the request for a move) into a search budget, which decides
//! how much of the clock to spend on one move. The module also has `NodeCounter`, which stops a
//! search when its budget runs out. The Reversi player uses it at every level of strength except
//! `strongest`.

use std::time::{Duration, Instant};

use aireversi_engine::Budget;
use aireversi_games::reversi::Board;
use aireversi_protocol::Go;

/// The clock is read once in this many nodes, about every tenth of a millisecond.
const NODES_PER_CLOCK_READING: u64 = 1024;

/// Positions with at most this many empty squares are solved almost instantly.
const INSTANT_SOLVE_EMPTIES: u32 = 20;

/// A soft time limit of zero would stop the search at depth 1. With this minimum, a nearly empty
/// clock still allows the few thousand nodes that are searched before the hard limit is first
/// checked. They are enough to solve the last moves of a game.
const MIN_SOFT_TIME: Duration = Duration::from_millis(1);

/// Returns the budget for one move. With a game clock, the remaining time is divided equally among
/// the player's remaining moves. The move gets its share and the whole increment, but never more
/// than half of the remaining time. A small reserve is kept for sending the answer.
pub fn for_move(go: &Go, empties: u32) -> Budget {
    let share_of_game = go.time.map(|left| {
        // The player makes half of the moves. All of its moves from `INSTANT_SOLVE_EMPTIES` on are
        // so fast that together they count as two. With 40 empty squares, this gives 10 + 2.
        let moves_to_go = u64::from(empties.saturating_sub(INSTANT_SOLVE_EMPTIES) / 2 + 2);
        (left / moves_to_go).saturating_add(go.inc.unwrap_or(0)).min(left / 2)
    });
    let time = go.movetime.into_iter().chain(share_of_game).min().map(Duration::from_millis);
    let reserve = |time: Duration| (time / 10).min(Duration::from_millis(20));
    Budget { nodes: go.nodes, time: time.map(|time| time - reserve(time)), ..Budget::default() }
}

/// Returns the budget for one move of the top level, `strongest`. Without a game clock, it equals
/// `for_move`.
///
/// With a game clock, time that is saved on one move is available for the next, so the limits are
/// flexible. No new iteration (a search to the next depth) starts after two thirds of the move's
/// share of the time, but an iteration may take up to 2.5 times that share to finish. If there is
/// only one legal move before the endgame, it is played at once.
pub fn for_move_flexibly(go: &Go, board: Board) -> Budget {
    let empties = board.empty().count_ones();
    let (Some(left), Some(share)) =
        (go.time, for_move(&Go { movetime: None, ..*go }, empties).time)
    else {
        return for_move(go, empties);
    };
    let hard_limit = go
        .movetime
        .into_iter()
        .fold((left / 2).min((share.as_millis() as u64).saturating_mul(5) / 2), u64::min);
    let is_forced = board.moves().count_ones() == 1 && empties > INSTANT_SOLVE_EMPTIES;
    let soft_time =
        Some(if is_forced { Duration::ZERO } else { (share * 2 / 3).max(MIN_SOFT_TIME) });
    Budget { soft_time, ..for_move(&Go { movetime: Some(hard_limit), time: None, ..*go }, empties) }
}

/// The budget ran out, so the result of the current iteration is invalid.
#[derive(Debug)]
pub(crate) struct OutOfBudget;

/// Counts nodes against a budget.
pub(crate) struct NodeCounter {
    pub nodes: u64,
    next_check: u64,
    max_nodes: u64,
    deadline: Option<Instant>,
}

impl NodeCounter {
    pub fn start(budget: Budget) -> Self {
        let deadline = budget.time.and_then(|time| Instant::now().checked_add(time));
        Self { nodes: 0, next_check: 0, max_nodes: budget.nodes.unwrap_or(u64::MAX), deadline }
    }

    #[inline]
    pub fn count_node(&mut self) -> Result<(), OutOfBudget> {
        if self.nodes >= self.next_check {
            self.check()?;
        }
        self.nodes += 1;
        Ok(())
    }

    #[cold]
    fn check(&mut self) -> Result<(), OutOfBudget> {
        // The first check ignores the clock, so that even with no time some nodes are searched.
        let late = self.nodes > 0 && self.deadline.is_some_and(|end| Instant::now() >= end);
        if late || self.nodes >= self.max_nodes {
            return Err(OutOfBudget);
        }
        self.next_check = self.max_nodes.min(self.nodes + NODES_PER_CLOCK_READING);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nearly_empty_game_clock_still_allows_several_iterations() {
        for left in [0, 1, 2] {
            let go = Go { time: Some(left), ..Go::default() };
            let board = Board { mover: u64::MAX << 7, opponent: 0 };
            assert_eq!(for_move_flexibly(&go, board).soft_time, Some(MIN_SOFT_TIME));
        }
    }

    #[test]
    fn a_game_clock_is_never_emptied() {
        for (mut left, inc) in [(100, 0), (1_000, 5_000), (60_000, 1_000)] {
            for empties in (1..=60).rev().step_by(2) {
                let go = Go { time: Some(left), inc: Some(inc), ..Go::default() };
                let board = Board { mover: u64::MAX << empties, opponent: 0 };
                let budgets = [for_move(&go, empties), for_move_flexibly(&go, board)];
                let spent = budgets
                    .map(|budget| budget.time.unwrap().as_millis() as u64)
                    .into_iter()
                    .max()
                    .unwrap();
                assert!(spent < left, "{spent} of {left} ms at {empties} empties");
                left = left - spent + inc;
            }
        }
    }
}
