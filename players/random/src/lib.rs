//! The player that picks any legal move, in any game: the floor that others are measured from.

use aireversi_games::Rng;
use aireversi_protocol::{Answer, Bot, Info, Question};

/// Rises whenever the same seed and position may give another move, so that no run mixes the two.
pub const REVISION: u32 = 1;

pub struct RandomBot;

impl Bot for RandomBot {
    fn name(&self) -> String {
        format!("random {REVISION}")
    }

    fn choose(&mut self, question: &Question, _info: &mut Info) -> Answer {
        let legal: Vec<_> = question.legal_moves().collect();
        Rng::new(question.seed, &question.board).pick(&legal).map_or(Answer::Resign, Answer::play)
    }
}
