//! Counts wins, draws and losses, and groups the games into pairs. A pair is one opening played
//! twice with the colours swapped, and a pairing is two players that meet.

use std::collections::HashMap;

use crate::arbiter::{GameResult, Termination};
use crate::plan::TournamentSpec;
use crate::report::tournament::move_digests::{GameMoves, MoveDigests};
use crate::schedule::Schedule;
use crate::sprt::SprtState;
use crate::stats::{PairId, PairingResults, Pairs, Trace};

/// The counts of one tournament.
pub struct Tally<'a> {
    pub pairs: PairTally,
    pub sprt_state: Option<SprtState<'a>>,
}

/// The counts of games from any source.
#[derive(Default)]
pub struct PairTally {
    pub pairing_results: Vec<PairingResults>,
    /// The games for which the other game of the pair has not been read yet, by pair number.
    halves: HashMap<u64, Half>,
}

/// The result of one game of a pair, from the point of view of the pairing's first player.
struct Half {
    pairing: usize,
    /// The score: 0 for a loss, 1 for a draw and 2 for a win.
    half_points: usize,
    hash: u64,
    /// The lead in discs, if the game was played to the end.
    margin: Option<f64>,
    moves: GameMoves,
    /// The positions that the game passed through, which show how much it overlaps other games.
    /// They are kept only for a sample of the pairs.
    trace: Option<Trace>,
}

impl<'a> Tally<'a> {
    pub fn new(plan: &'a TournamentSpec) -> Self {
        Self { pairs: PairTally::of_lineups(&plan.lineups()), sprt_state: SprtState::of(plan) }
    }

    pub fn add(&mut self, schedule: &Schedule, game: &GameResult, digests: &mut MoveDigests) {
        self.sprt_state.iter_mut().for_each(|sprt_state| sprt_state.add(game));
        let Some([first, second]) = self.pairs.add_scheduled(schedule, game) else { return };
        let [a, b] = self.pairs.pairing_results[schedule.lineup_of(game.id)].players;
        let round = schedule.round_of(game.id);
        digests.add(a, Some(b), round, &[first, second]);
        digests.add(b, Some(a), round, &[second, first]);
    }
}

impl PairTally {
    /// Creates one pairing for each lineup of two players.
    pub fn of_lineups(lineups: &[impl AsRef<[usize]>]) -> Self {
        let pairing = |lineup: &[usize]| PairingResults {
            players: [lineup[0], lineup[1]],
            results: [0; 3],
            pairs: Pairs::new(lineups.len()),
        };
        let pairing_results = lineups.iter().map(|it| pairing(it.as_ref())).collect();
        Self { pairing_results, halves: HashMap::new() }
    }

    /// Works like `add`, for a tally with the lineups of this schedule.
    pub fn add_scheduled(
        &mut self,
        schedule: &Schedule,
        game: &GameResult,
    ) -> Option<[GameMoves; 2]> {
        let trace = || game.trace(schedule.plan.game, &schedule.opening_of(game.id).transcript);
        self.add(schedule.lineup_of(game.id), game, trace)
    }

    /// Adds a game to the pairing with this index. Its id must be twice the number of its pair,
    /// plus the seat of the pairing's first player. If the game completes its pair, this returns the
    /// moves of both games, in the order of those seats.
    pub fn add(
        &mut self,
        pairing: usize,
        game: &GameResult,
        trace: impl FnOnce() -> Trace,
    ) -> Option<[GameMoves; 2]> {
        let half_points = game.half_points();
        let PairingResults { results, pairs, .. } = &mut self.pairing_results[pairing];
        // `results` holds the wins, draws and losses, in that order.
        results[2 - half_points] += 1;
        let discs = |seat: usize| {
            game.score
                .get(seat)
                .map(|&discs| f64::from(discs))
                .filter(|_| game.end == Termination::Finished)
        };
        let margin = discs(game.seat_of_first_player())
            .zip(discs(1 - game.seat_of_first_player()))
            .map(|(own, other)| own - other);
        let number = game.id / 2;
        let half = Half {
            pairing,
            half_points,
            hash: game.moves_hash(),
            margin,
            moves: GameMoves::of(game),
            trace: pairs.sample.wants(number).then(trace),
        };
        let Some(other) = self.halves.remove(&number) else {
            self.halves.insert(number, half);
            return None;
        };
        let [first, second] =
            if game.seat_of_first_player() == 0 { [half, other] } else { [other, half] };
        pairs.add(first.half_points + second.half_points, PairId::of([first.hash, second.hash]));
        if let Some((a, b)) = first.margin.zip(second.margin) {
            pairs.add_margin((a + b) / 2.0);
        }
        if let Some(traces) = first.trace.zip(second.trace) {
            pairs.sample.add(number, traces.into());
        }
        Some([first.moves, second.moves])
    }

    pub fn has_incomplete_pairs(&self) -> bool {
        !self.halves.is_empty()
    }

    /// Returns the pairings, in which each game of an incomplete pair now counts for the intervals
    /// as a single game.
    pub fn with_single_games(mut self) -> Vec<PairingResults> {
        for half in self.halves.values() {
            self.pairing_results[half.pairing].pairs.add_single(half.half_points);
        }
        self.pairing_results
    }
}
