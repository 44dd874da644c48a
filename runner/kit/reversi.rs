//! Reversi's kit. Its judge is the engine of `strongest`.

use aireversi_engine::{Budget, Engine};
use aireversi_games::reversi::{Reversi, ReversiPosition};
use aireversi_games::{Move, Position};

use super::{Grade, Judge, Kit, Wording};

const HINT_NODES: u64 = 2_000_000;
/// In plies.
const DEPTH: u32 = 6;
/// In empty squares.
const EXACT_FROM: u32 = 14;

pub static KIT: Kit = Kit {
    game: &Reversi,
    judge: Judge {
        revision: [aireversi_search::REVISION, DEPTH, EXACT_FROM],
        unit: "discs",
        method: "the engine's best move, by a search of 6 plies, and exactly from 14 empty squares",
        appoint: || {
            let mut engine = Engine::default();
            Box::new(move |position| grade(&mut engine, position))
        },
    },
    advise,
    wander: |position, rng| rng.pick(&position.legal_moves()).copied(),
    // A player has half of the turns, or up to all of them if its opponent has to pass.
    turns_left: |position, _| {
        let empty = 64 - u64::from(position.score().iter().sum::<u32>());
        empty / 2..=empty
    },
    baselines: &[],
    prompts: &[
        Wording {
            name: "en",
            text: include_str!("../../tournaments/prompts/en.toml"),
            for_choices: None,
        },
        Wording {
            name: "ja",
            text: include_str!("../../tournaments/prompts/ja.toml"),
            for_choices: None,
        },
    ],
    hides_legal_moves: true,
};

/// A score is the expected final margin.
fn grade(engine: &mut Engine, position: &str) -> Option<Grade> {
    let board = position.parse::<ReversiPosition>().ok()?.board();
    let exact = board.empty().count_ones() <= EXACT_FROM;
    let moves = engine.analyse(board, if exact { Budget::default() } else { Budget::depth(DEPTH) });
    let scores =
        moves.iter().map(|one| (one.square.name().to_owned(), (one.score * 100.0).round() / 100.0));
    (!moves.is_empty()).then(|| Grade { scores: scores.collect(), exact })
}

fn advise(position: &dyn Position) -> Option<Move> {
    let board = position.to_string().parse::<ReversiPosition>().ok()?.board();
    Engine::default().search(board, Budget::nodes(HINT_NODES)).best.map(Move::from)
}
