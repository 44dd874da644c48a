//! The Tetris player `stacker`. It tries every placement of the current piece, followed by every
//! placement of the next piece, and plays the first move of the best pair. The *well* is the
//! playing field, and a `Landing` is a placement: a piece where it comes to rest.

use aireversi_games::Move;
use aireversi_games::tetris::{Landing, Piece, TetrisPosition, Well};
use aireversi_protocol::{Answer, Bot, Info, NewGame, Question};
use serde_json::json;

use crate::evaluation::{board_score, settle};

/// The penalty for leaving no room for the next piece, which ends the game. It is meant to rank
/// such a placement below every placement after which the game continues.
const GAME_OVER_PENALTY: f64 = 100.0;

pub struct Stacker {
    looks_ahead: bool,
}

/// Returns each distinct placement with its score. The score includes the best placement of the
/// `next` piece, if that is given.
pub fn scored(well: &Well, piece: Piece, next: Option<Piece>) -> Vec<(Landing, f64)> {
    well.landings(piece).map(|landing| (landing, score(*well, landing, next))).collect()
}

fn score(mut well: Well, landing: Landing, next: Option<Piece>) -> f64 {
    // `settle` places the piece, and rates the move by its height and the lines that it clears.
    let move_score = settle(&mut well, landing);
    let Some(next) = next else { return move_score + board_score(&well) };
    let next_scores = well.landings(next).map(|next_landing| score(well, next_landing, None));
    move_score
        + next_scores.reduce(f64::max).unwrap_or_else(|| board_score(&well) - GAME_OVER_PENALTY)
}

/// Returns the best placement and its score. If several placements tie, it returns the first.
pub fn best(well: &Well, piece: Piece, next: Option<Piece>) -> Option<(Landing, f64)> {
    scored(well, piece, next).into_iter().rev().max_by(|a, b| a.1.total_cmp(&b.1))
}

impl Default for Stacker {
    fn default() -> Self {
        Self { looks_ahead: true }
    }
}

impl Bot for Stacker {
    fn name(&self) -> String {
        format!("stacker {}", crate::REVISION)
    }

    fn set_option(&mut self, key: &str, value: &str) -> Result<(), String> {
        match (key, value.parse()) {
            ("lookahead", Ok(is_on)) => self.looks_ahead = is_on,
            ("lookahead", _) => {
                return Err(format!("lookahead must be true or false, not {value}"));
            }
            _ => return Err(format!("unknown option {key}; the only option is lookahead")),
        }
        Ok(())
    }

    fn new_game(&mut self, game: &NewGame) -> Result<(), String> {
        crate::only_tetris(game)
    }

    fn choose(&mut self, question: &Question, info: &mut Info) -> Answer {
        let found = question.board.parse().ok().and_then(|position: TetrisPosition| {
            best(position.well(), position.piece, self.looks_ahead.then_some(position.next))
        });
        let Some((landing, score)) = found else { return Answer::Resign };
        info.send(&json!({ "depth": 1 + u8::from(self.looks_ahead), "score": score }));
        Answer::play(Move::from(landing))
    }
}

#[cfg(test)]
mod tests {
    use aireversi_games::Position;

    use super::*;

    #[test]
    fn it_keeps_the_stack_low_and_its_moves_change_only_with_its_revision() {
        let mut position = TetrisPosition::start(1);
        for _ in 0..500 {
            let (landing, _) = best(position.well(), position.piece, Some(position.next)).unwrap();
            position.try_play(landing.into()).unwrap();
            assert!(position.well().headroom() >= 10, "{position}");
        }
        // These are the bottom three rows of the well. If they change, increase `REVISION`.
        assert_eq!(
            (crate::REVISION, &position.to_string()[170..200]),
            (1, "-------------L------TLLLJ-IIII")
        );
    }
}
