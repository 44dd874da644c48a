//! Tetris's kit. Its judge is `stacker`.

use aireversi_games::tetris::{Tetris, TetrisPosition};
use aireversi_games::{Move, Position, Rng};
use aireversi_stacker::{REVISION, best, column_four, scored};

use super::{Baseline, Grade, Judge, Kit, Wording};

/// Random play alone builds towers that no player meets, and careful play leaves a bare floor.
const CARELESS_SHARE: f64 = 0.25;

/// Five upright I pieces reach the top of the well.
const MIN_PIECES: u64 = 5;

pub static KIT: Kit = Kit {
    game: &Tetris,
    judge: Judge {
        revision: [REVISION, 1, 0],
        unit: "points",
        method: "the best placement of the piece, by Dellacherie's heuristic, in which a hole costs at least 4",
        appoint: || Box::new(grade),
    },
    advise: |position| {
        let position: TetrisPosition = position.to_string().parse().ok()?;
        Some(best(position.well(), position.piece, Some(position.next))?.0.into())
    },
    wander,
    turns_left: |_, limit| {
        let most = u64::from(limit.unwrap_or(u32::MAX));
        MIN_PIECES.min(most)..=most
    },
    baselines: &[
        Baseline { name: "random", pick: aireversi_random::pick },
        Baseline { name: "column-4", pick: |_, _, legal| column_four(legal) },
    ],
    prompts: &[
        Wording {
            name: "en",
            text: include_str!("../../tournaments/prompts/tetris/en.toml"),
            for_choices: Some(include_str!("../../tournaments/prompts/tetris/en-choices.toml")),
        },
        Wording {
            name: "ja",
            text: include_str!("../../tournaments/prompts/tetris/ja.toml"),
            for_choices: Some(include_str!("../../tournaments/prompts/tetris/ja-choices.toml")),
        },
    ],
    hides_legal_moves: false,
};

/// It leaves out the next piece, which not every view shows.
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

fn wander(position: &dyn Position, rng: &mut Rng) -> Option<Move> {
    if rng.fraction() < CARELESS_SHARE {
        return rng.pick(&position.legal_moves()).copied();
    }
    let position: TetrisPosition = position.to_string().parse().ok()?;
    Some(best(position.well(), position.piece, None)?.0.into())
}
