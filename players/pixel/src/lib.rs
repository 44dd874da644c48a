//! The player that reads the discs from the picture and then searches. It proves that the picture
//! is enough to play by.

mod reading;

use aireversi_games::reversi::{Colour, ReversiPosition};
use aireversi_protocol::{Answer, Bot, Info, NewGame, Question, Unreadable};
use aireversi_search::{Level, SearchBot};
use base64::prelude::{BASE64_STANDARD, Engine};

pub use reading::read_discs;

const UNREADABLE: Answer = Answer::Unreadable(Unreadable::Format);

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
        match position(question) {
            Some(position) => self.0.choose_in(&position, question, info),
            None => UNREADABLE,
        }
    }

    fn read(&mut self, question: &Question, _info: &mut Info) -> Option<Answer> {
        Some(position(question).map_or(UNREADABLE, |seen| Answer::Board(seen.to_string())))
    }
}

fn position(question: &Question) -> Option<ReversiPosition> {
    let [black, white] = read_discs(&BASE64_STANDARD.decode(&question.image).ok()?)?;
    let side = if question.side == "black" { Colour::Black } else { Colour::White };
    Some(ReversiPosition::new(black, white, side))
}
