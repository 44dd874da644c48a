//! The player `pixel`. Like a vision model, it gets a picture of the board. It works out the
//! position from the pixels, and then searches for a move. This proves that the picture contains
//! everything that a player needs.
//!
//! ```no_run
//! // This answers the tournament runner's line protocol on standard input and output.
//! aireversi_protocol::run_stdio(aireversi_pixel::PixelBot::default()).unwrap();
//! ```

mod bitmap;
mod discs;
mod wells;

use aireversi_games::Game;
use aireversi_games::reversi::{Colour, ReversiPosition};
use aireversi_games::tetris::{Piece, Tetris};
use aireversi_protocol::{Answer, Bot, Info, NewGame, Question, Unreadable};
use aireversi_search::{Level, SearchBot};
use base64::prelude::{BASE64_STANDARD, Engine};
use bitmap::Bitmap;

/// The level at which it plays Reversi, unless the option `level` is set.
pub const DEFAULT_LEVEL: Level = Level::Intermediate;

pub struct PixelBot {
    search: SearchBot,
    is_tetris: bool,
}

impl Default for PixelBot {
    fn default() -> Self {
        Self { search: SearchBot::new(DEFAULT_LEVEL), is_tetris: false }
    }
}

impl Bot for PixelBot {
    fn name(&self) -> String {
        format!("pixel with {}", self.search.name())
    }

    fn set_option(&mut self, key: &str, value: &str) -> Result<(), String> {
        self.search.set_option(key, value)
    }

    fn new_game(&mut self, game: &NewGame) -> Result<(), String> {
        self.is_tetris = game.game == Tetris.name();
        if self.is_tetris { Ok(()) } else { self.search.new_game(game) }
    }

    fn choose(&mut self, question: &Question, info: &mut Info) -> Answer {
        let answer = bitmap(question).and_then(|bitmap| match self.is_tetris {
            true => {
                wells::answer(&bitmap, Piece::parse(question.fact("piece")?)?).map(Answer::Move)
            }
            false => Some(self.search.choose_in(&position(&bitmap, question)?, question, info)),
        });
        answer.unwrap_or(Answer::Unreadable(Unreadable::Format))
    }

    fn read(&mut self, question: &Question, _info: &mut Info) -> Option<Answer> {
        let seen = bitmap(question).and_then(|bitmap| match self.is_tetris {
            true => wells::cells(&bitmap),
            false => Some(position(&bitmap, question)?.to_string()),
        });
        Some(seen.map_or(Answer::Unreadable(Unreadable::Format), Answer::Board))
    }
}

fn bitmap(question: &Question) -> Option<Bitmap> {
    Bitmap::decode(&BASE64_STANDARD.decode(&question.image).ok()?)
}

fn position(bitmap: &Bitmap, question: &Question) -> Option<ReversiPosition> {
    let [black, white] = discs::read(bitmap)?;
    let side = if question.side == "black" { Colour::Black } else { Colour::White };
    Some(ReversiPosition::new(black, white, side))
}
