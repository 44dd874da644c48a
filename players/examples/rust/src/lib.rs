//! A player for aireversi-tour as a Rust library: it leaves its opponent the fewest moves.
//!
//! To make a program of it instead, call `aireversi_protocol::run_stdio(FewestReplies)` in `main`.

use aireversi_games::reversi::{ReversiPosition, squares};
use aireversi_protocol::{Answer, Bot, Info, NewGame, Question};

#[derive(Default)]
struct FewestReplies;

impl Bot for FewestReplies {
    fn new_game(&mut self, game: &NewGame) -> Result<(), String> {
        if game.game == "reversi" { Ok(()) } else { Err("it plays only reversi".to_owned()) }
    }

    fn choose(&mut self, question: &Question, _info: &mut Info) -> Answer {
        let Ok(position) = question.board.parse::<ReversiPosition>() else { return Answer::Resign };
        let board = position.board();
        squares(board.moves())
            .min_by_key(|&square| board.play_unchecked(square).moves().count_ones())
            .map_or(Answer::Resign, Answer::play)
    }
}

aireversi_protocol::export_library!(FewestReplies);
