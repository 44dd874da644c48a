//! The player that picks a random legal move in any game. It is the baseline for other players.
//!
//! ```
//! let legal = ["d3", "c4", "f5", "e6"];
//! let chosen = aireversi_random::pick(7, "any position", &legal).unwrap();
//! assert!(legal.contains(&chosen));
//! // The same seed and position always give the same move.
//! assert_eq!(aireversi_random::pick(7, "any position", &legal), Some(chosen));
//! ```

use aireversi_games::Rng;
use aireversi_protocol::{Answer, Bot, Info, Question};

/// Increase this whenever the same seed and position may give a different move, so that no run
/// mixes two versions.
pub const REVISION: u32 = 1;

pub struct RandomBot;

pub fn pick<'a>(seed: u64, board: &str, legal: &[&'a str]) -> Option<&'a str> {
    Rng::new(seed, board).pick(legal).copied()
}

impl Bot for RandomBot {
    fn name(&self) -> String {
        format!("random {REVISION}")
    }

    fn choose(&mut self, question: &Question, _info: &mut Info) -> Answer {
        let legal = Vec::from_iter(question.legal_moves());
        pick(question.seed, &question.board, &legal).map_or(Answer::Resign, Answer::play)
    }
}
