//! The bundled player that picks at random among the moves that the game's evaluator scores best.
//! The evaluator is the code that scores every legal move, in order to grade the players' moves.

use aireversi_games::{GradeFn, Rng, by_name};
use aireversi_protocol::{Answer, Bot, Info, NewGame, Question};
use serde_json::json;

use crate::evaluators::evaluator;

#[derive(Default)]
pub struct EvaluatorBot {
    grader: Option<GradeFn>,
}

impl Bot for EvaluatorBot {
    fn new_game(&mut self, game: &NewGame) -> Result<(), String> {
        let game = by_name(game.game).ok_or("it does not know this game")?;
        self.grader = Some((evaluator(game).new_grader)());
        Ok(())
    }

    fn choose(&mut self, question: &Question, info: &mut Info) -> Answer {
        let Some(grade) = self.grader.as_mut().and_then(|grader| grader(&question.board)) else {
            return Answer::Resign;
        };
        info.send(&json!({ "score": grade.best().1, "exact": grade.exact }));
        let best = Vec::from_iter(grade.scores.keys().filter(|it| grade.loss(it) == Some(0.0)));
        Rng::new(question.seed, &question.board).pick(&best).map_or(Answer::Resign, Answer::play)
    }
}
