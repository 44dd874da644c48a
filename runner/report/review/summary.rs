//! Sums up graded moves: the mean loss in each phase of the game, and the worst moves.

use std::collections::{HashMap, HashSet};

use aireversi_games::hash_of;
use serde::Serialize;

use super::{GradedMove, Phase};
use crate::stats::{Confidence, Mean};

/// A mean of fewer moves than this gets no interval. Most moves lose little and a few lose much, so
/// a small sample often misses the moves that matter.
pub const MIN_MOVES_FOR_INTERVAL: usize = 10;

/// With fewer games than this, the differences between them say too little to base an interval on.
pub const MIN_GAMES_FOR_CORRELATION: usize = 5;

/// A smaller loss would be shown as 0.0, so its move is not listed as a mistake.
const MIN_MISTAKE: f64 = 0.05;

/// Collects the moves for a [`Summary`]. It keeps only what the summary needs, so it can take more
/// moves than would fit in memory.
pub struct Tally {
    max_worst: usize,
    /// The hash of each position that a player has met against an opponent.
    seen: HashSet<u64>,
    all: LossTally,
    phases: [LossTally; 3],
    /// The mistakes that may still be among the worst, by position and move.
    mistakes: HashMap<u64, Mistake>,
    /// A mistake that loses less than this cannot be among the worst.
    min_loss: f64,
}

#[derive(Serialize)]
pub struct Summary {
    /// The loss of all moves. This is `None` if no move was a choice.
    pub all: Option<Loss>,
    /// The phases that have a move, in the order of the game.
    pub phases: Vec<PhaseLoss>,
    /// The worst moves, with the greatest loss first.
    pub worst: Vec<Mistake>,
}

#[derive(Serialize)]
pub struct PhaseLoss {
    pub phase: Phase,
    #[serde(flatten)]
    pub loss: Loss,
}

/// The mean loss of some moves.
#[derive(Serialize)]
pub struct Loss {
    pub moves: usize,
    /// The number of games or trials that the moves are from.
    pub games: usize,
    /// The number of moves that were graded by solving the game.
    pub exact: usize,
    pub mean: f64,
    /// The bounds of the 95% interval. They are `None` if the moves are too few, or all lose the
    /// same.
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// The mean loss of a random legal move in the same positions.
    pub chance: f64,
}

#[derive(Serialize)]
pub struct Mistake {
    /// The occurrence in the game with the lowest id.
    #[serde(flatten)]
    pub first: GradedMove,
    /// How often this move was played in this position.
    pub count: usize,
}

#[derive(Default)]
struct LossTally {
    losses: Vec<f64>,
    /// For each game, its id, its number of moves and the sum of their losses.
    games: Vec<(u64, f64, f64)>,
    exact: usize,
    chance_sum: f64,
}

impl Tally {
    pub fn new(max_worst: usize) -> Self {
        Self {
            max_worst,
            seen: HashSet::new(),
            all: LossTally::default(),
            phases: Default::default(),
            mistakes: HashMap::new(),
            min_loss: MIN_MISTAKE,
        }
    }

    /// Adds a move, unless it was not a choice. The moves of one game must be added in a row.
    pub fn add(&mut self, graded: &GradedMove) {
        if !graded.is_choice {
            return;
        }
        let turn = &graded.turn;
        // Two players tend to repeat their games, and a repetition is no new evidence. A report
        // leaves out the same moves, so that both give the same mean.
        if turn.opponent.is_none()
            || self.seen.insert(hash_of((&turn.player, &turn.opponent, &turn.position)))
        {
            self.all.add(graded);
            self.phases[graded.phase as usize].add(graded);
        }
        if graded.loss >= self.min_loss && self.max_worst > 0 {
            self.add_mistake(graded);
        }
    }

    fn add_mistake(&mut self, graded: &GradedMove) {
        let key = hash_of((&graded.turn.position, graded.played));
        let new = || Mistake { first: graded.clone(), count: 0 };
        let mistake = self.mistakes.entry(key).or_insert_with(new);
        mistake.count += 1;
        if graded.turn.id < mistake.first.turn.id {
            mistake.first = graded.clone();
        }
        // A move always has the same loss in the same position. A mistake that is dropped here
        // therefore never returns, and the counts of the others stay complete.
        if mistake.count == 1 && self.mistakes.len() > self.max_worst {
            let mut losses = Vec::from_iter(self.mistakes.values().map(|it| it.first.loss));
            self.min_loss =
                *losses.select_nth_unstable_by(self.max_worst - 1, |a, b| b.total_cmp(a)).1;
            self.mistakes.retain(|_, it| it.first.loss >= self.min_loss);
        }
    }

    pub fn summary(self) -> Summary {
        let mut worst = Vec::from_iter(self.mistakes.into_values());
        let place = |it: &Mistake| (it.first.turn.id, it.first.turn.number);
        worst.sort_by(|a, b| {
            let by_loss = b.first.loss.total_cmp(&a.first.loss);
            by_loss.then(b.count.cmp(&a.count)).then(place(a).cmp(&place(b)))
        });
        worst.truncate(self.max_worst);
        let phases = Phase::ALL.into_iter().zip(&self.phases);
        let phases = phases.filter_map(|(phase, it)| Some(PhaseLoss { phase, loss: it.loss()? }));
        Summary { all: self.all.loss(), phases: phases.collect(), worst }
    }
}

impl LossTally {
    fn add(&mut self, graded: &GradedMove) {
        self.losses.push(graded.loss);
        self.exact += usize::from(graded.exact);
        self.chance_sum += graded.chance;
        match self.games.last_mut() {
            Some((id, moves, sum)) if *id == graded.turn.id => {
                *moves += 1.0;
                *sum += graded.loss;
            }
            _ => self.games.push((graded.turn.id, 1.0, graded.loss)),
        }
    }

    fn loss(&self) -> Option<Loss> {
        let moves = self.losses.len();
        let mean = (moves > 0).then(|| self.losses.iter().sum::<f64>() / moves as f64)?;
        let varies = self.losses.iter().any(|&loss| loss != self.losses[0]);
        let interval = self.interval(mean).filter(|_| varies && moves >= MIN_MOVES_FOR_INTERVAL);
        Some(Loss {
            moves,
            games: self.games.len(),
            exact: self.exact,
            mean,
            low: interval.map(|it| it.low.max(0.0)),
            high: interval.map(|it| it.high),
            chance: self.chance_sum / moves as f64,
        })
    }

    /// The moves of one game are correlated. For example, a good move that is overlooked once is
    /// often overlooked again in the next turn. So this returns the wider of two intervals: one
    /// treats the moves as independent, and the other only the games.
    fn interval(&self, mean: f64) -> Option<Mean> {
        let by_move = Mean::of(&self.losses, Confidence::PLAIN)?;
        if self.games.len() < MIN_GAMES_FOR_CORRELATION {
            return Some(by_move);
        }
        // Each game gets one value: the mean, plus the game's share of the deviation from it. The
        // plain standard error of these values is the cluster-robust standard error of the mean.
        let moves_per_game = self.losses.len() as f64 / self.games.len() as f64;
        let value = |&(_, moves, sum): &(_, f64, f64)| mean + (sum - mean * moves) / moves_per_game;
        let by_game = Mean::of(&Vec::from_iter(self.games.iter().map(value)), Confidence::PLAIN)?;
        Some(if by_game.high > by_move.high { by_game } else { by_move })
    }
}

#[cfg(test)]
mod tests;
