//! Reads the time and node limits of players, from a `[clock]` table or from command-line options.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::diagnostic::{Diagnostic, Location};
use crate::plan::{Clock, HumanDuration};

/// The deadline is the longest time that the runner waits for a move. If a player has only a node
/// limit, the default deadline is this long, plus the time that a slow engine needs for the nodes.
const DEADLINE_BASE: Duration = Duration::from_secs(10);
/// The search speed that the default deadline assumes, in nodes (positions) per millisecond.
const SLOW_NODES_PER_MS: u64 = 100;
/// The highest node limit per move that a user may set.
const MAX_NODES: u64 = 1_000_000_000_000;

#[derive(Clone, Copy, Debug, Default, Deserialize, clap::Args, JsonSchema)]
#[serde(deny_unknown_fields, expecting = r#"a table, such as { move = "1s" }"#)]
#[command(next_help_heading = "Clock")]
pub struct ClockTable {
    /// The time limit per move, such as 100ms [default: 1s; none for bundled players with a fixed
    /// depth, and for GTP and NBoard engines]
    #[serde(rename = "move")]
    #[arg(long = "move", value_name = "TIME")]
    per_move: Option<HumanDuration>,
    /// The time limit for all of a player's moves in a game
    #[serde(rename = "game")]
    #[arg(long = "time", value_name = "TIME")]
    per_game: Option<HumanDuration>,
    /// The time that is added to a player's game time after each move
    #[arg(long, value_name = "TIME")]
    increment: Option<HumanDuration>,
    /// The number of positions to search per move; with this limit, the bundled players' games are
    /// reproducible
    #[arg(long, value_name = "N", value_parser = |text: &str| text.replace(['_', ','], "").parse::<u64>())]
    #[schemars(range(min = 1, max = MAX_NODES))]
    nodes: Option<u64>,
    /// The longest wait for a move under a node limit [default: 10s, plus 1s per 100,000 nodes]
    #[arg(long, value_name = "TIME")]
    deadline: Option<HumanDuration>,
    /// How far a player may exceed its time before it loses [default: 200ms]
    #[arg(long, value_name = "TIME")]
    margin: Option<HumanDuration>,
}

impl ClockTable {
    /// Returns whether the table sets a time per move, a time per game or a node limit. The
    /// increment, the deadline and the margin do not count as limits here.
    pub fn has_limit(&self) -> bool {
        self.per_move.is_some() || self.per_game.is_some() || self.nodes.is_some()
    }

    /// Merges this table over `base`. If this table sets a move, game or node limit, only the
    /// margin can still come from `base`. Otherwise this table overrides only the margin and the
    /// deadline.
    pub fn applied_to(self, base: Self) -> Self {
        let margin = self.margin.or(base.margin);
        if self.has_limit() {
            Self { margin, ..self }
        } else {
            Self { margin, deadline: self.deadline.or(base.deadline), ..base }
        }
    }

    pub fn check(&self, location: &Location) -> Result<(), Diagnostic> {
        let zero = Some(HumanDuration(Duration::ZERO));
        if [self.per_move, self.per_game, self.deadline].contains(&zero) {
            Err(location
                .diagnostic("a time limit of zero leaves no time to answer")
                .fix("give at least 1ms"))
        } else if self.nodes.is_some_and(|nodes| !(1..=MAX_NODES).contains(&nodes)) {
            Err(location.diagnostic(format!("nodes must be from 1 to {MAX_NODES}")))
        } else if self.increment.is_some() && self.per_game.is_none() {
            let fix = r#"add the game's time too: game = "1m" in a file, or --time 1m"#;
            Err(location.diagnostic("an increment needs a time for the game").fix(fix))
        } else {
            Ok(())
        }
    }

    /// Returns the clock with its defaults filled in. If this table sets no limit, the time per
    /// move and the deadline come from `default`.
    pub fn resolve(self, default: Clock) -> Clock {
        let timed = self.per_move.is_some() || self.per_game.is_some();
        let node_deadline = |nodes: u64| {
            HumanDuration(DEADLINE_BASE + Duration::from_millis(nodes / SLOW_NODES_PER_MS))
        };
        Clock {
            per_move: if self.has_limit() { self.per_move } else { default.per_move },
            game: self.per_game,
            increment: self.increment,
            nodes: self.nodes,
            // Unless the user sets a deadline, a node limit without a time limit gets one that
            // grows with the nodes.
            deadline: self
                .deadline
                .or(self.nodes.filter(|_| !timed).map(node_deadline))
                .or(default.deadline.filter(|_| !self.has_limit())),
            margin: self.margin.unwrap_or(default.margin),
        }
    }
}
