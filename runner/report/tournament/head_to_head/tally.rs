//! Counts wins, draws and losses, and groups the games into pairs. A pair is one opening played
//! twice with the colours swapped, and a pairing is two players that meet.

use std::collections::HashMap;

use crate::arbiter::{GameResult, Termination};
use crate::plan::TournamentSpec;
use crate::report::tournament::move_digests::{GameMoves, MoveDigests};
use crate::schedule::Schedule;
use crate::sprt::SprtState;
use crate::stats::{PairId, PairingResults, Pairs, Trace};

pub struct Tally<'a> {
    /// The results of each pairing, in the order of the schedule.
    pub pairing_results: Vec<PairingResults>,
    pub sprt_state: Option<SprtState<'a>>,
    /// The games for which the other game of the pair has not been read yet, by pair number.
    halves: HashMap<u64, Half>,
}

/// The result of one game of a pair, from the point of view of the pairing's first player.
struct Half {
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
        let lineups = plan.lineups();
        let pairing = |lineup: &Vec<usize>| PairingResults {
            players: [lineup[0], lineup[1]],
            results: [0; 3],
            pairs: Pairs::new(lineups.len()),
        };
        let pairing_results = lineups.iter().map(pairing).collect();
        Self { pairing_results, sprt_state: SprtState::of(plan), halves: HashMap::new() }
    }

    pub fn add(&mut self, schedule: &Schedule, game: &GameResult, digests: &mut MoveDigests) {
        self.sprt_state.iter_mut().for_each(|sprt_state| sprt_state.add(game));
        let half_points = game.half_points();
        let pairing = &mut self.pairing_results[schedule.lineup_of(game.id)];
        // `results` holds the wins, draws and losses, in that order.
        pairing.results[2 - half_points] += 1;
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
        let pairs = &mut pairing.pairs;
        let trace = pairs.sample.wants(number).then(|| game.trace(schedule));
        let half = Half {
            half_points,
            hash: game.moves_hash(),
            margin,
            moves: GameMoves::of(game),
            trace,
        };
        let Some(other) = self.halves.remove(&number) else {
            self.halves.insert(number, half);
            return;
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
        let [a, b] = pairing.players;
        let round = schedule.round_of(game.id);
        digests.add(a, Some(b), round, &[first.moves, second.moves]);
        digests.add(b, Some(a), round, &[second.moves, first.moves]);
    }
}
