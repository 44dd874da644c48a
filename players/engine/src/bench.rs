//! A fixed set of searches. Their nodes are the engine's fingerprint, and their time its speed.

use std::time::{Duration, Instant};

use aireversi_games::Rng;
use aireversi_games::reversi::{Board, squares};

use crate::{Budget, Engine};

const MIDGAME_DEPTH: u32 = 12;
const ENDGAME_EMPTIES: u32 = 20;

/// What some searches took.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub positions: u32,
    pub nodes: u64,
    pub time: Duration,
    pub slowest: Duration,
}

/// The cost of 20 midgame searches to depth 12, and of solving 100 positions with 20 empty squares.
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

/// Eight random moves, and then the engine's own.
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
