//! Says how a run may be extended: with more games or positions, with new players, or with more
//! tasks of a probe. Whatever the run had before must stay as it was.

use serde::{Deserialize, Serialize};

use super::{PlayerSpec, RunSpec};

/// The size that a run had when players were added to it. The ids of its games and trials depend on
/// these sizes, because they must not change when the run grows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct EarlierSize {
    /// The number of players, who are the first ones of the run.
    pub players: usize,
    /// The number of a tournament's rounds, or of a probe's positions.
    pub rounds: u64,
}

impl EarlierSize {
    /// Returns whether the run had all these players by then.
    pub fn has_all(self, players: &[usize]) -> bool {
        players.iter().all(|&player| player < self.players)
    }
}

impl RunSpec {
    pub fn earlier_sizes(&self) -> &[EarlierSize] {
        match self {
            Self::Tournament(plan) => &plan.earlier_sizes,
            Self::Probe(probe) => &probe.earlier_sizes,
        }
    }

    fn earlier_sizes_mut(&mut self) -> &mut Vec<EarlierSize> {
        match self {
            Self::Tournament(plan) => &mut plan.earlier_sizes,
            Self::Probe(probe) => &mut probe.earlier_sizes,
        }
    }

    fn size(&self) -> EarlierSize {
        let rounds = match self {
            Self::Tournament(plan) => plan.games.div_ceil(plan.seats()),
            Self::Probe(probe) => probe.positions.len() as u64,
        };
        EarlierSize { players: self.players().len(), rounds }
    }

    /// Gives this spec the ids of the `recorded` run. The user may list new players anywhere, so
    /// they are moved behind the recorded ones.
    pub(super) fn keep_ids_of(&mut self, recorded: &Self) {
        let mut sizes = recorded.earlier_sizes().to_vec();
        sizes.extend((self.players().len() > recorded.players().len()).then(|| recorded.size()));
        if !sizes.is_empty() {
            let place = |player: &PlayerSpec| {
                recorded.players().iter().position(|it| it.name == player.name)
            };
            self.players_mut().sort_by_key(|player| place(player).unwrap_or(usize::MAX));
        }
        *self.earlier_sizes_mut() = sizes;
    }

    /// Describes the first difference from `smaller`, except for what an extension may add. Call
    /// `continue_from` first.
    pub fn difference_ignoring_growth(&self, smaller: &Self) -> Option<String> {
        let mut truncated = self.clone();
        *truncated.earlier_sizes_mut() = smaller.earlier_sizes().to_vec();
        match (&mut truncated, smaller) {
            (Self::Tournament(plan), Self::Tournament(smaller)) => {
                plan.players.truncate(smaller.players.len());
                plan.challengers.retain(|name| plan.players.iter().any(|it| it.name == *name));
                plan.games = plan.games.min(smaller.games);
                // Each opening is played once per seat, so 10 two-player games need 5 openings.
                plan.openings.truncate(plan.games.div_ceil(plan.seats()) as usize);
                if let Some((goal, earlier)) = plan.rating.as_mut().zip(smaller.rating.as_ref()) {
                    goal.precision = earlier.precision;
                }
            }
            (Self::Probe(probe), Self::Probe(smaller)) => {
                probe.players.truncate(smaller.players.len());
                probe.positions.truncate(smaller.positions.len());
                probe.tasks.retain(|task| smaller.tasks.contains(task));
            }
            _ => {}
        }
        smaller.difference(&truncated)
    }

    pub(super) fn earlier_sizes_error(&self) -> Option<String> {
        let sizes = self.earlier_sizes().iter().copied().chain([self.size()]);
        let has_grown = sizes.is_sorted_by(|a, b| a.players < b.players && a.rounds <= b.rounds);
        (!has_grown).then(|| "each of `earlier_sizes` must be smaller than the next".to_owned())
    }
}
