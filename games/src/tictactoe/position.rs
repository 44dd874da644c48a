//! The rules of tic-tac-toe.

use std::fmt;
use std::str::FromStr;

use super::{MOVES, picture};
use crate::{IllegalMove, Move, NotationError, Picture, Position, Seat, Status, View, hash_of};

/// The letter of each side, indexed by `Seat`. Seat 0 is the side that moves first.
pub(super) const MARKS: [char; 2] = ['X', 'O'];

/// The indices of the squares in each row, column and diagonal.
const LINES: [[usize; 3]; 8] =
    [[0, 1, 2], [3, 4, 5], [6, 7, 8], [0, 3, 6], [1, 4, 7], [2, 5, 8], [0, 4, 8], [2, 4, 6]];

/// For each square, the square that a quarter turn of the board moves to it.
const QUARTER_TURN: [usize; 9] = [6, 3, 0, 7, 4, 1, 8, 5, 2];

/// For each square, the square that it swaps with when the board is flipped left to right.
const MIRROR: [usize; 9] = [2, 1, 0, 5, 4, 3, 8, 7, 6];

/// A board. It is written as its nine squares and the side to move, such as `X---O---- X`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TicTacToePosition {
    /// For each square, row by row, the side that has marked it, or `None` if it is empty.
    pub(super) squares: [Option<Seat>; 9],
}

impl TicTacToePosition {
    pub(super) fn seat_to_move(&self) -> Seat {
        self.squares.iter().flatten().count() % 2
    }

    fn winner(&self) -> Option<Seat> {
        let has_line =
            |seat| LINES.iter().any(|line| line.iter().all(|&at| self.squares[at] == Some(seat)));
        (0..2).find(|&seat| has_line(seat))
    }

    fn letter(&self, square: usize, empty: char) -> char {
        self.squares[square].map_or(empty, |seat| MARKS[seat])
    }
}

impl Position for TicTacToePosition {
    fn status(&self) -> Status {
        match self.winner() {
            None if self.squares.contains(&None) => Status::ToMove(self.seat_to_move()),
            winner => Status::Over { winner },
        }
    }

    fn legal_moves(&self) -> Vec<Move> {
        MOVES.into_iter().filter(|&chosen| self.is_legal(chosen)).collect()
    }

    fn is_legal(&self, chosen: Move) -> bool {
        self.squares[chosen.index()].is_none() && self.winner().is_none()
    }

    fn why_illegal(&self, _chosen: Move) -> &'static str {
        "occupied"
    }

    fn try_play(&mut self, chosen: Move) -> Result<(), IllegalMove> {
        if !self.is_legal(chosen) {
            return Err(IllegalMove(chosen));
        }
        self.squares[chosen.index()] = Some(self.seat_to_move());
        Ok(())
    }

    fn score(&self) -> Vec<u32> {
        (0..2).map(|seat| u32::from(self.winner() == Some(seat))).collect()
    }

    fn canonical_hash(&self) -> u64 {
        let mut turned = self.squares;
        let mut least = turned;
        for _ in 0..4 {
            turned = QUARTER_TURN.map(|square| turned[square]);
            least = least.min(turned).min(MIRROR.map(|square| turned[square]));
        }
        hash_of(least)
    }

    fn marked_diagram(&self, _coloured: bool, marks: &[(Move, &str)]) -> String {
        let cell = |square| match marks.iter().find(|(marked, _)| marked.index() == square) {
            Some((_, mark)) => format!("{mark:^3}"),
            None => format!(" {} ", self.letter(square, '.')),
        };
        (0..3).fold("    a  b  c\n".to_owned(), |text, row| {
            let cells = [0, 1, 2].map(|x| cell(3 * row + x)).concat();
            format!("{text} {} {}\n", row + 1, cells.trim_end())
        })
    }

    fn picture(&self, view: &View) -> Picture {
        picture::draw(self, view)
    }
}

impl fmt::Display for TicTacToePosition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let squares = String::from_iter((0..9).map(|square| self.letter(square, '-')));
        write!(f, "{squares} {}", MARKS[self.seat_to_move()])
    }
}

impl FromStr for TicTacToePosition {
    type Err = NotationError;

    fn from_str(text: &str) -> Result<Self, NotationError> {
        let text = text.trim().to_uppercase().replace('.', "-");
        let mut position = Self::default();
        for (square, letter) in position.squares.iter_mut().zip(text.chars()) {
            *square = MARKS.iter().position(|&mark| mark == letter);
        }
        let count = |seat| position.squares.iter().filter(|&&it| it == Some(seat)).count();
        // Writing the position back to text and comparing it with the input checks the length, the
        // letters and the side to move. X must also have as many marks as O, or one more.
        if position.to_string() != text || count(0) != count(1) + position.seat_to_move() {
            let form = "nine squares (X, O or -) that can occur in a game, then the side to move";
            return Err(NotationError(format!("a position of tic-tac-toe is {form}")));
        }
        Ok(position)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Counts the games that X wins, that O wins, and that are drawn.
    fn outcomes(position: TicTacToePosition, counts: &mut [u32; 3]) {
        if let Status::Over { winner } = position.status() {
            counts[winner.unwrap_or(2)] += 1;
        }
        for chosen in position.legal_moves() {
            let mut next = position;
            next.try_play(chosen).unwrap();
            outcomes(next, counts);
        }
    }

    #[test]
    fn all_games_have_the_well_known_outcomes() {
        let mut counts = [0; 3];
        outcomes(TicTacToePosition::default(), &mut counts);
        assert_eq!(counts, [131_184, 77_904, 46_080]);
    }

    #[test]
    fn symmetry_leaves_the_known_numbers_of_distinct_positions() {
        let mut positions = vec![TicTacToePosition::default()];
        for expected in [3, 12, 38, 108, 174] {
            let mut children = std::collections::HashMap::new();
            for position in positions {
                for chosen in position.legal_moves() {
                    let mut child = position;
                    child.try_play(chosen).unwrap();
                    children.insert(child.canonical_hash(), child);
                }
            }
            positions = children.into_values().collect();
            assert_eq!(positions.len(), expected);
        }
    }

    #[test]
    fn a_position_that_no_game_reaches_is_refused() {
        assert!("x---o---- x".parse::<TicTacToePosition>().is_ok());
        for text in ["", "X---O---- O", "XX------- X", "O-------- O", "X---O---? X", "X---O----- X"]
        {
            assert!(text.parse::<TicTacToePosition>().is_err(), "{text}");
        }
    }
}
