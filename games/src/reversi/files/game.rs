//! A game that was read from a file, or that is to be written to one.

use super::FileError;
use crate::reversi::transcript::{self, WrittenTurn};
use crate::reversi::{Colour, ReversiPosition};
use crate::{Move, Position, Seat, Status, replay};

/// A complete or partial game from a file. Its moves have valid syntax, but may be illegal.
#[derive(Clone, Debug, PartialEq)]
pub struct FileGame {
    /// The position before the first move.
    pub start: ReversiPosition,
    /// The moves, without passes.
    pub moves: Vec<Move>,
    /// The moves that were chosen at random because the player gave no legal move. A square is
    /// played only once in a game, so the square alone tells which turn is meant.
    pub fallbacks: Vec<Move>,
    /// The names of Black and White.
    pub players: [Option<String>; 2],
    /// Black's discs minus White's, if the file gives a result.
    pub margin: Option<i32>,
    /// Whether the game ended by forfeit. The margin then shows only who won.
    pub is_forfeit: bool,
}

impl Default for FileGame {
    fn default() -> Self {
        Self {
            start: ReversiPosition::START,
            moves: Vec::new(),
            fallbacks: Vec::new(),
            players: [None, None],
            margin: None,
            is_forfeit: false,
        }
    }
}

impl FileGame {
    /// Creates a game from its written turns. Only the moves are kept, so this fails if a written
    /// pass or colour contradicts the rules: the moves alone would then be a different game.
    pub(super) fn new(start: ReversiPosition, turns: &[WrittenTurn]) -> Result<Self, FileError> {
        let mut position = start;
        let mut number = 1;
        for (index, turn) in turns.iter().enumerate() {
            let Some(played) = turn.played else {
                match position.status() {
                    Status::MustPass(_) => position.pass(),
                    // If White moves first, a file may begin with a pass that only fills Black's
                    // place in the numbering.
                    Status::ToMove(seat) if index == 0 && seat == Colour::White as Seat => {}
                    Status::ToMove(_) => return Err(FileError::UnforcedPass { number }),
                    Status::Over { .. } => {}
                }
                continue;
            };
            if let Status::MustPass(_) = position.status() {
                position.pass();
            }
            if let Status::ToMove(seat) = position.status()
                && turn.colour.is_some_and(|colour| colour as Seat != seat)
            {
                return Err(FileError::WrongSide { number });
            }
            // The checks stop at an illegal move. It stays in `moves`, and `Self::end` reports it.
            if position.try_play(played).is_err() {
                break;
            }
            number += 1;
        }
        Ok(Self { start, moves: transcript::moves(turns), ..Self::default() })
    }

    /// Returns the position after all moves, and after a forced pass if one follows them.
    pub fn end(&self) -> Result<ReversiPosition, FileError> {
        let mut position = self.start;
        match replay(&mut position, &self.moves) {
            Ok(()) => Ok(position),
            Err(_) if self.is_from_mirrored_start() => Err(FileError::MirroredStart),
            Err(error) => Err(error.into()),
        }
    }

    /// Returns whether the moves are legal if the four starting discs have their colours swapped.
    fn is_from_mirrored_start(&self) -> bool {
        let standard = ReversiPosition::START.board();
        let mut mirrored = ReversiPosition::new(standard.opponent, standard.mover, Colour::Black);
        self.start == ReversiPosition::START
            && self.moves.len() > 2
            && replay(&mut mirrored, &self.moves).is_ok()
    }

    /// Returns the turns up to the first illegal move. A pass has `None` as its move.
    pub fn turns(&self) -> Vec<(Seat, Option<Move>)> {
        let mut position = self.start;
        let mut turns = Vec::new();
        for &next in &self.moves {
            if let Status::MustPass(seat) = position.status() {
                turns.push((seat, None));
                position.pass();
            }
            let Status::ToMove(seat) = position.status() else { break };
            if position.try_play(next).is_err() {
                break;
            }
            turns.push((seat, Some(next)));
        }
        turns
    }

    /// Returns how many of the `fallbacks` Black and White each played, or `None` if there are
    /// none.
    pub(super) fn fallback_counts(&self) -> Option<[usize; 2]> {
        if self.fallbacks.is_empty() {
            return None;
        }
        let mut counts = [0; 2];
        for (seat, played) in self.turns() {
            counts[seat] += usize::from(played.is_some_and(|it| self.fallbacks.contains(&it)));
        }
        Some(counts)
    }
}
