//! The benchmark behind the `bench` command: a fixed set of searches. Their time measures the speed
//! of the engine. With one thread, their node count is the same on every machine, so a different
//! count shows that the search has changed.

use std::time::{Duration, Instant};

use aireversi_games::Rng;
use aireversi_games::reversi::{Board, squares};

use crate::{Budget, Engine};

const MIDGAME_DEPTH: u32 = 12;
const ENDGAME_EMPTIES: u32 = 20;

/// The nodes and time that a set of searches took.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub positions: u32,
    pub nodes: u64,
    pub time: Duration,
    /// The time of the slowest single search.
    pub slowest: Duration,
}

/// Searches 20 midgame positions to depth 12, and solves 100 positions with 20 empty squares.
/// Returns the cost of each set.
pub fn bench(engine: &mut Engine) -> [Cost; 2] {
    let mut player = Engine::default();
    let mut rng = Rng::new(1, "bench");
    let midgames = (30..50).map(|empties| (empties, Budget::depth(MIDGAME_DEPTH))).collect();
    let endgames = vec![(ENDGAME_EMPTIES, Budget::default()); 100];
    [midgames, endgames].map(|searches: Vec<_>| {
        searches.into_iter().fold(Cost::default(), |cost, (empties, budget)| {
            let board = self_play(&mut player, &mut rng, empties);
            let started = Instant::now();
            let nodes = cost.nodes + engine.search(board, budget).nodes;
            let took = started.elapsed();
            Cost {
                positions: cost.positions + 1,
                nodes,
                time: cost.time + took,
                slowest: cost.slowest.max(took),
            }
        })
    })
}

/// Returns a position that has a legal move and `empties` empty squares. The first eight moves are
/// random, and the engine plays the rest. If the game ends too early, a new game is started.
fn self_play(player: &mut Engine, rng: &mut Rng, empties: u32) -> Board {
    let mut board = Board::START;
    while board.empty().count_ones() > empties || board.moves() == 0 {
        board = match rng.pick(&Vec::from_iter(squares(board.moves()))) {
            Some(&random) if board.empty().count_ones() > 52 => board.play_unchecked(random),
            Some(_) => {
                board.play_unchecked(player.minimax(board, 4).best.expect("there is a move"))
            }
            None if board.passed().moves() != 0 => board.passed(),
            None => Board::START,
        };
    }
    board
}
