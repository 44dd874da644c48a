//! The Tetris player `column-4`, which always drops the piece in the middle of the playing field.
//! It shows what a vision model can score by giving the same answer without looking at the picture.

use aireversi_protocol::{Answer, Bot, Info, NewGame, Question};

pub struct ColumnFour;

/// Returns the first legal move that puts the piece's left edge in column 4, or else the first
/// legal move. A move is written `ROTATION,COLUMN`.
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
