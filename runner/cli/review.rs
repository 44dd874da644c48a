//! The command `review`, which shows where players lost the most in their games.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, value_parser};

use super::{Exit, Output};
use crate::report::review::{GameSource, Review, ReviewOptions};
use crate::terminal::{Screen, notice, print, print_json};

/// Show a player's worst moves with the better ones, and its loss in each phase of the game
#[derive(Args)]
#[command(after_help = "Examples:\n  aireversi-tour review runs/levels --player beginner\n  \
    aireversi-tour review games.pgn --game 3\n  \
    aireversi-tour review --transcript f5d6c3d3c4f4f6g5e6d7 --player white")]
pub struct ReviewArgs {
    /// The run folder or the folders of its parts (shards); or files of Reversi games
    #[arg(
        required_unless_present = "transcript",
        conflicts_with = "transcript",
        value_name = "PATH"
    )]
    paths: Vec<PathBuf>,
    /// The moves of a Reversi game, instead of a path
    #[arg(long, value_name = "MOVES")]
    transcript: Option<String>,
    /// The player or side to review; may be repeated [default: the person, if one played; else each
    /// player, or all as one if they are many]
    #[arg(long, value_name = "NAME")]
    player: Vec<String>,
    /// Review only these games. The games of a file are numbered from 1
    #[arg(long, value_name = "ID", value_delimiter = ',', value_parser = |id: &str| id.parse::<u64>().or(Err("give the number of a game")))]
    game: Vec<u64>,
    /// The number of worst moves to show for each player
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u16).range(..=1000))]
    worst: u16,
    /// Grade a random sample of at most this many games of each player [default: 200; 20 at Tetris;
    /// every trial of a probe]
    #[arg(long, value_name = "N")]
    max_games: Option<NonZeroUsize>,
    #[command(flatten)]
    output: Output,
}

impl ReviewArgs {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        let source = match &self.transcript {
            Some(transcript) => GameSource::of_transcript(transcript)?,
            None => GameSource::open(&self.paths)?,
        };
        let options = ReviewOptions {
            players: self.player,
            games: self.game,
            worst: self.worst.into(),
            max_games: self.max_games.map(NonZeroUsize::get),
        };
        let review = Review::of(&source, &options)?;
        review.regrading_note.iter().for_each(notice);
        match self.output.json {
            true => print_json(&review)?,
            false => print(review.for_terminal(Screen::Stdout.is_coloured())?)?,
        }
        Ok(Exit::Done)
    }
}
