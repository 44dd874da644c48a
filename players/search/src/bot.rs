//! The engine as a player.

use aireversi_games::reversi::{Reversi, ReversiPosition, squares};
use aireversi_games::{Game, Rng};
use aireversi_protocol::{Answer, Bot, Info, NewGame, Question};
use serde_json::json;

use crate::{Budget, Engine, Level, REVISION};

pub struct SearchBot {
    engine: Engine,
    level: Level,
}

impl SearchBot {
    pub fn new(level: Level) -> Self {
        Self { engine: Engine::default(), level }
    }

    /// Answers `question` for a position that the caller has read from it.
    pub fn choose_in(
        &mut self,
        position: &ReversiPosition,
        question: &Question,
        info: &mut Info,
    ) -> Answer {
        let board = position.board();
        let mut rng = Rng::new(question.seed, &position.to_string());
        if rng.fraction() < self.level.definition().noise {
            info.send(&json!({ "random": true }));
            let moves: Vec<_> = squares(board.moves()).collect();
            return rng.pick(&moves).map_or(Answer::Resign, Answer::play);
        }
        let budget = Budget::for_move(&question.go, board.empty().count_ones());
        let found = self.engine.search(board, self.level, budget);
        info.send(&json!({
            "depth": found.depth, "nodes": found.nodes, "score": found.score, "exact": found.exact,
        }));
        found.best.map_or(Answer::Resign, Answer::play)
    }
}

impl Bot for SearchBot {
    fn name(&self) -> String {
        format!("search {REVISION}")
    }

    fn set_option(&mut self, key: &str, value: &str) -> Result<(), String> {
        match key {
            "level" => value.parse().map(|level| self.level = level),
            _ => Err(format!("unknown option {key}; the only one is level")),
        }
    }

    fn new_game(&mut self, game: &NewGame) -> Result<(), String> {
        if game.game == Reversi.name() { Ok(()) } else { Err("it plays only reversi".to_owned()) }
    }

    fn choose(&mut self, question: &Question, info: &mut Info) -> Answer {
        match question.board.parse() {
            Ok(position) => self.choose_in(&position, question, info),
            Err(_) => Answer::Resign,
        }
    }
}
