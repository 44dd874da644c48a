//! Chooses the opponents of a run that rates one player against the ladder, a set of bundled
//! players (rungs) whose ratings are known. A game tells most if its result is most in doubt, so
//! each pair of games is played against a rung near the player's rating so far.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Mutex;

use crate::arbiter::GameResult;
use crate::plan::{RatingGoal, TournamentSpec};
use crate::report::PairTally;
use crate::schedule::Schedule;
use crate::stats::{Estimate, Ratings};

/// Successive rounds aim this many Elo away from the player's rating. The rating then rests on
/// several opponents, and depends less on how the player copes with the style of one.
const AIM_OFFSETS: [f64; 3] = [0.0, 100.0, -100.0];

pub struct OpponentPicker<'a> {
    schedule: Schedule<'a>,
    goal: &'a RatingGoal,
    state: Mutex<State>,
}

struct State {
    tally: PairTally,
    /// The number of finished games in each round that has begun. A round is one pair of games.
    rounds: BTreeMap<u64, u8>,
    /// The games of those rounds that have not been handed out yet. Some may be finished already.
    pending: VecDeque<u64>,
}

impl<'a> OpponentPicker<'a> {
    /// Returns `None` unless the run rates a player.
    pub fn of(plan: &'a TournamentSpec) -> Option<Self> {
        let goal = plan.rating.as_ref()?;
        let schedule = Schedule::of(plan);
        let tally = PairTally::of_lineups(&schedule.lineups);
        let state = State { tally, rounds: BTreeMap::new(), pending: VecDeque::new() };
        Some(Self { schedule, goal, state: Mutex::new(state) })
    }

    /// Notes that this game has begun, so that its round keeps its opponent.
    pub fn begin(&self, id: u64) {
        if id < self.schedule.total_games() {
            self.state.lock().unwrap().begin(self.schedule.round_of(id), id);
        }
    }

    pub fn add(&self, game: &GameResult) {
        let round = self.schedule.round_of(game.id);
        let mut state = self.state.lock().unwrap();
        *state.begin(round, game.id) += 1;
        state.tally.add_scheduled(&self.schedule, game);
    }

    /// Returns the id of the next game, or `None` if no more are needed at present.
    pub fn next(&self) -> Option<u64> {
        let mut state = self.state.lock().unwrap();
        if state.pending.is_empty() {
            let rounds = self.schedule.plan.games / 2;
            let round = (0..rounds).find(|round| !state.rounds.contains_key(round))?;
            let rating = Some(self.estimate(&state)).filter(|it| !self.goal.is_reached(it))?;
            let rungs = &self.goal.rung_ratings;
            let aim = rating.elo.unwrap_or(rungs[rungs.len() / 2])
                + AIM_OFFSETS[round as usize % AIM_OFFSETS.len()];
            let distance = |rung: &usize| (rungs[*rung] - aim).abs();
            let rung = (0..rungs.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
            state.begin(round, self.schedule.first_id(round, rung));
        }
        state.pending.pop_front()
    }

    /// Returns whether the rating is precise enough, and every round that has begun is finished.
    pub fn has_ended(&self) -> bool {
        let state = self.state.lock().unwrap();
        state.rounds.values().all(|&games| games >= 2)
            && self.goal.is_reached(&self.estimate(&state))
    }

    /// Describes the rating so far, for the progress bar.
    pub fn standing(&self) -> String {
        let rating = self.estimate(&self.state.lock().unwrap());
        let margin = rating.margin().map(|margin| format!(" ± {margin:.0}")).unwrap_or_default();
        format!("{:.0}{margin} Elo", rating.elo.unwrap_or_default())
    }

    fn estimate(&self, state: &State) -> Estimate {
        Ratings::against_rated(&state.tally.pairing_results, &self.goal.rung_ratings)
    }
}

impl State {
    /// Begins the round of the game with this id, unless it has begun. Returns its number of
    /// finished games.
    fn begin(&mut self, round: u64, id: u64) -> &mut u8 {
        self.rounds.entry(round).or_insert_with(|| {
            self.pending.extend([id & !1, id | 1]);
            0
        })
    }
}
