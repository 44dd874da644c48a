//! Grades Tetris moves, with the heuristic that the bundled player
//! `stacker` plays by. Grading scores every legal move of a position, so that the move that a
//! player chose can be compared with the best one.

use aireversi_games::tetris::TetrisPosition;
use aireversi_games::{Baseline, Evaluator, Grade, Move, Position, Rng};

use crate::{REVISION, best, column_four, scored};

/// The fraction of a rollout's moves that are random. A rollout is a game that is played only to
/// produce a position for a probe, a test that asks every player about the same positions. Purely
/// random play builds unrealistic towers, and purely good play leaves the well (the playing field)
/// almost empty.
const RANDOM_SHARE: f64 = 0.25;

pub static EVALUATOR: Evaluator = Evaluator {
    game: "tetris",
    // These are the version, the search depth, and an unused limit.
    revision: [REVISION, 1, 0],
    unit: "points",
    method: |_| {
        "the best placement of the piece, by Dellacherie's heuristic, in which a hole costs at least 4"
            .to_owned()
    },
    japanese_method: |_| {
        "Dellacherie の評価関数による最善の置き方（穴 1 つは 4 点以上の損）".to_owned()
    },
    new_grader: || Box::new(grade),
    new_quick_grader: || Box::new(grade),
    rollout_move,
    baselines: &[
        Baseline { name: "random", pick: aireversi_random::pick },
        Baseline { name: "column-4", pick: |_, _, legal| column_four(legal) },
    ],
};

/// Scores each legal move. The next piece is ignored, because a player's picture may not show it.
fn grade(position: &str) -> Option<Grade> {
    let position: TetrisPosition = position.parse().ok()?;
    let scores = scored(position.well(), position.piece, None);
    let graded = |legal: Move| {
        let landing = position.landing(legal)?;
        Some((legal.to_string(), scores.iter().find(|(it, _)| *it == landing)?.1))
    };
    let scores = position.legal_moves().into_iter().filter_map(graded).collect();
    Some(Grade { scores, exact: false }).filter(|grade| !grade.scores.is_empty())
}

fn rollout_move(position: &dyn Position, rng: &mut Rng) -> Option<Move> {
    if rng.fraction() < RANDOM_SHARE {
        return rng.pick(&position.legal_moves()).copied();
    }
    let position: TetrisPosition = position.to_string().parse().ok()?;
    Some(best(position.well(), position.piece, None)?.0.into())
}
