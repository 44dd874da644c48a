//! Reversi on 8x8 squares, with a1 at the top left.

mod board;
mod diagram;
pub mod files;
#[cfg(test)]
mod naive;
mod picture;
mod position;
mod square;
mod transcript;

use std::sync::LazyLock;

pub use board::{Board, FALLING_RAYS, INNER_COLUMNS, RISING_RAYS, X_SQUARES};
pub use position::{Colour, ReversiPosition};
pub use square::{Square, squares};

use crate::{Assets, BundledPrompt, Game, GameInfo, Move, NotationError, Position};

/// The [`Game`] of Reversi.
pub struct Reversi;

impl Game for Reversi {
    fn name(&self) -> &'static str {
        "reversi"
    }

    fn sides(&self) -> &'static [&'static str] {
        &["black", "white"]
    }

    fn info(&self) -> &'static GameInfo {
        &GameInfo {
            columns: "ABCDEFGH",
            rows: 8,
            token: "disc",
            japanese: &[
                ("reversi", "リバーシ"),
                ("black", "黒"),
                ("white", "白"),
                ("square", "マス"),
                ("disc", "石"),
                ("discs", "石"),
                ("occupied", "空きマスでない"),
                ("flips nothing", "石を返せない"),
            ],
            view_keys: &["style", "coordinates", "legal_marks"],
            // A probe (a run that asks players about single positions) needs many different
            // positions. The first moves of the game lead to too few, so it uses later positions.
            min_probe_moves: 6,
            default_opponent: Some("intermediate"),
            legend: "The board marks the last move with brackets, and the legal moves with dots.\n\
                Without colour, X is black, O is white and * is a legal move. A move is a square: d3.",
            ..GameInfo::BOARD_GAME
        }
    }

    fn assets(&self) -> &'static Assets {
        &Assets {
            prompts: &[
                BundledPrompt {
                    name: "en",
                    text: include_str!("prompts/en.toml"),
                    for_choices: None,
                },
                BundledPrompt {
                    name: "ja",
                    text: include_str!("prompts/ja.toml"),
                    for_choices: None,
                },
            ],
            openings: Some(include_str!("openings.txt")),
            board_script: include_str!("web/board.js"),
            play_script: include_str!("web/play.js"),
            style: include_str!("web/style.css"),
        }
    }

    fn start(&self, _seed: u64) -> Box<dyn Position> {
        Box::new(ReversiPosition::START)
    }

    fn parse_position(&self, text: &str) -> Result<Box<dyn Position>, NotationError> {
        Ok(Box::new(text.parse::<ReversiPosition>()?))
    }

    fn all_moves(&self) -> &'static [Move] {
        static ALL: LazyLock<Vec<Move>> =
            LazyLock::new(|| squares(u64::MAX).map(Move::from).collect());
        &ALL
    }

    fn parse_move(&self, text: &str) -> Option<Move> {
        Square::parse(text).map(Move::from)
    }

    fn parse_transcript(&self, text: &str) -> Result<Vec<Move>, NotationError> {
        // A report reads thousands of the runner's own transcripts, which hold only squares.
        let mut moves = Vec::with_capacity(text.len() / 2);
        for at in (0..text.len()).step_by(2) {
            match text.get(at..at + 2).and_then(Square::parse) {
                Some(square) => moves.push(square.into()),
                None => return transcript::parse(text).map(|turns| transcript::moves(&turns)),
            }
        }
        Ok(moves)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Status, replay};

    fn after(transcript: &str) -> Result<ReversiPosition, NotationError> {
        let mut position = ReversiPosition::START;
        replay(&mut position, &Reversi.parse_transcript(transcript)?)?;
        Ok(position)
    }

    #[test]
    fn black_opens_on_one_of_four_squares() {
        assert_eq!(Reversi.transcript(&Reversi.start(0).legal_moves()), "d3c4f5e6");
    }

    #[test]
    fn a_side_without_a_move_passes() {
        let mut position = after("d3c3b3b2f5a3a1").unwrap();
        position.try_play(Reversi.parse_move("c1").unwrap()).unwrap();
        assert_eq!(position.status(), Status::MustPass(0));
        position.pass();
        assert_eq!(Reversi.transcript(&position.legal_moves()), "e3f6");
    }

    #[test]
    fn empty_squares_go_to_the_winner() {
        let position = after("d3c3b3d2e1d6d7e3f4").unwrap();
        assert_eq!(position.status(), Status::Over { winner: Some(0) });
        assert_eq!(position.score(), [64, 0]);
    }

    #[test]
    fn a_draw_shares_the_empty_squares() {
        let position: ReversiPosition = format!("X{}O X", "-".repeat(62)).parse().unwrap();
        assert_eq!(position.status(), Status::Over { winner: None });
        assert_eq!(position.score(), [32, 32]);
    }

    #[test]
    fn transcripts_read_in_any_case_and_spacing() {
        assert_eq!(after("F5 D6, c3 "), after("f5d6c3"));
        assert_eq!(after("1. ｆ５-ｄ６ 2. c 3"), after("f5d6c3"));
        assert_eq!(after("d3c3b3b2f5a3a1c1 PA e3"), after("d3c3b3b2f5a3a1c1e3"));
    }

    #[test]
    fn the_error_for_a_bad_transcript_names_the_wrong_move() {
        let message = |text| after(text).unwrap_err().to_string();
        assert_eq!(message("f5a1"), "move 2, a1, is illegal: the legal moves there are f4 d6 f6");
        assert_eq!(message("f5é"), "move 2, \"é\", is not a square from a1 to h8");
    }
}
