//! What a model scores that looks at nothing and answers the middle of the well.

use aireversi_protocol::{Answer, Bot, Info, NewGame, Question};

pub struct ColumnFour;

/// Unturned at column 4. Where that is blocked, turned; and failing that, the first legal move.
pub fn column_four<'a>(legal: &[&'a str]) -> Option<&'a str> {
    legal.iter().find(|name| name.ends_with(",4")).or(legal.first()).copied()
}

impl Bot for ColumnFour {
    fn name(&self) -> String {
        format!("column-4 {}", crate::REVISION)
    }

    fn new_game(&mut self, game: &NewGame) -> Result<(), String> {
        crate::only_tetris(game)
    }

    fn choose(&mut self, question: &Question, _info: &mut Info) -> Answer {
        column_four(&Vec::from_iter(question.legal_moves())).map_or(Answer::Resign, Answer::play)
    }
}
