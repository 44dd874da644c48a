//! The player that reads the discs from the picture and then searches. It proves that the picture
//! is enough to play by.

mod reading;

use aireversi_games::reversi::{Colour, ReversiPosition};
use aireversi_protocol::{Answer, Bot, Info, NewGame, Question, Unreadable};
use aireversi_search::{Level, SearchBot};
use base64::prelude::{BASE64_STANDARD, Engine};

pub use reading::read_discs;

pub struct PixelBot(SearchBot);

impl Default for PixelBot {
    fn default() -> Self {
        Self(SearchBot::new(Level::Intermediate))
    }
}

impl Bot for PixelBot {
    fn name(&self) -> String {
        format!("pixel with {}", self.0.name())
    }

    fn set_option(&mut self, key: &str, value: &str) -> Result<(), String> {
        self.0.set_option(key, value)
    }

    fn new_game(&mut self, game: &NewGame) -> Result<(), String> {
        self.0.new_game(game)
    }

    fn choose(&mut self, question: &Question, info: &mut Info) -> Answer {
        let Some([black, white]) =
            BASE64_STANDARD.decode(&question.image).ok().and_then(|png| read_discs(&png))
        else {
            return Answer::Unreadable(Unreadable::Format);
        };
        let side = if question.side == "black" { Colour::Black } else { Colour::White };
        self.0.choose_in(&ReversiPosition::new(black, white, side), question, info)
    }
}
