//! The player that picks a random legal move in any game. Other players are compared with it.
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

/// The version of this player's behaviour. Increase it whenever a change can give a different move
/// for the same seed and position, so that no resumed tournament mixes two versions.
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
