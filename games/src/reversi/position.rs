//! A Reversi position. Unlike a `Board`, it knows which colour is to move, which is needed to
//! referee a game and to write the position as text.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use super::{Board, Square, diagram, picture, squares};
use crate::{IllegalMove, Move, NotationError, Picture, Position, Seat, Status, View, hash_of};

/// A side. As a number (its `Seat`), Black is 0 and White is 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colour {
    /// The side that moves first, written as `X`.
    Black,
    /// The side that moves second, written as `O`.
    White,
}

impl Colour {
    fn other(self) -> Self {
        match self {
            Self::Black => Self::White,
            Self::White => Self::Black,
        }
    }

    pub(super) fn letter(self) -> char {
        match self {
            Self::Black => 'X',
            Self::White => 'O',
        }
    }

    fn from_letter(letter: char) -> Option<Self> {
        [Self::Black, Self::White].into_iter().find(|c| c.letter().eq_ignore_ascii_case(&letter))
    }
}

/// The discs and the side to move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReversiPosition {
    board: Board,
    /// The squares of the legal moves, with one bit per square. They are cached because they are
    /// needed several times per turn.
    moves: u64,
    to_move: Colour,
    pub(super) last_move: Option<Square>,
}

impl ReversiPosition {
    /// The standard start.
    pub const START: Self = Self {
        board: Board::START,
        moves: 0x0000_1020_0408_0000,
        to_move: Colour::Black,
        last_move: None,
    };

    /// Creates a position from two sets of discs, which must not overlap.
    pub fn new(black: u64, white: u64, to_move: Colour) -> Self {
        let board = Board { mover: black, opponent: white };
        let board = if to_move == Colour::Black { board } else { board.passed() };
        Self { board, moves: board.moves(), to_move, last_move: None }
    }

    /// Returns the discs as seen from the side to move.
    pub fn board(&self) -> Board {
        self.board
    }

    /// Returns the colour of the disc on a square, if there is one.
    pub fn disc(&self, square: Square) -> Option<Colour> {
        [Colour::Black, Colour::White].into_iter().find(|&c| self.discs(c) & square.bit() != 0)
    }

    fn discs(&self, colour: Colour) -> u64 {
        if colour == self.to_move { self.board.mover } else { self.board.opponent }
    }

    /// Returns Black's lead in discs if the game ends here. The empty squares count for the winner.
    fn black_margin(&self) -> i32 {
        Board { mover: self.discs(Colour::Black), opponent: self.discs(Colour::White) }
            .final_margin()
    }
}

impl Position for ReversiPosition {
    fn status(&self) -> Status {
        if self.moves != 0 {
            return Status::ToMove(self.to_move as Seat);
        }
        if self.board.passed().moves() != 0 {
            return Status::MustPass(self.to_move as Seat);
        }
        let winner = match self.black_margin().cmp(&0) {
            Ordering::Greater => Some(Colour::Black as Seat),
            Ordering::Less => Some(Colour::White as Seat),
            Ordering::Equal => None,
        };
        Status::Over { winner }
    }

    fn legal_moves(&self) -> Vec<Move> {
        let mut legal = Vec::with_capacity(self.moves.count_ones() as usize);
        legal.extend(squares(self.moves).map(Move::from));
        legal
    }

    fn push_legal_moves(&self, text: &mut String) {
        for square in squares(self.moves) {
            text.push(' ');
            text.push_str(square.name());
        }
    }

    fn is_legal(&self, chosen: Move) -> bool {
        self.moves & Square::new(chosen.code.into()).bit() != 0
    }

    fn why_illegal(&self, chosen: Move) -> &'static str {
        self.disc(Square::new(chosen.index())).map_or("flips nothing", |_| "occupied")
    }

    fn try_play(&mut self, chosen: Move) -> Result<(), IllegalMove> {
        if !self.is_legal(chosen) {
            return Err(IllegalMove(chosen));
        }
        let square = Square::new(chosen.code.into());
        let board = self.board.play_unchecked(square);
        *self = Self {
            board,
            moves: board.moves(),
            to_move: self.to_move.other(),
            last_move: Some(square),
        };
        Ok(())
    }

    fn pass(&mut self) {
        assert!(matches!(self.status(), Status::MustPass(_)), "no pass is due in {self}");
        self.board = self.board.passed();
        self.moves = self.board.moves();
        self.to_move = self.to_move.other();
    }

    fn score(&self) -> Vec<u32> {
        if let Status::Over { .. } = self.status() {
            let black = (32 + self.black_margin() / 2) as u32;
            return vec![black, 64 - black];
        }
        vec![self.discs(Colour::Black).count_ones(), self.discs(Colour::White).count_ones()]
    }

    fn canonical_hash(&self) -> u64 {
        hash_of((self.board.canonical(), self.to_move as Seat))
    }

    fn marked_diagram(&self, coloured: bool, marks: &[(Move, &str)]) -> String {
        diagram::draw(self, coloured, marks)
    }

    fn picture(&self, view: &View) -> Picture {
        picture::draw(self, view)
    }
}

impl fmt::Display for ReversiPosition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // The text is the 64 squares, a space, and the letter of the side to move.
        let mut text = [0; 66];
        // A loop over the discs would be slower, because its length cannot be predicted.
        for (index, row) in text.chunks_exact_mut(8).enumerate() {
            let [black, white] = [Colour::Black, Colour::White].map(|colour| {
                let discs = self.discs(colour).to_le_bytes()[index];
                bits_to_bytes(discs) * (colour.letter() as u64 - u64::from(b'-'))
            });
            row.copy_from_slice(&(u64::from_le_bytes([b'-'; 8]) + black + white).to_le_bytes());
        }
        text[64..].copy_from_slice(&[b' ', self.to_move.letter() as u8]);
        f.write_str(str::from_utf8(&text).expect("the letters are ASCII"))
    }
}

/// Returns a number whose byte `n` is 1 if bit `n` is set, and 0 otherwise.
fn bits_to_bytes(bits: u8) -> u64 {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    // Each byte gets a copy of `bits`, and keeps one of them. Adding 0x7f carries that to bit 7.
    let kept = (u64::from(bits) * ONES) & 0x8040_2010_0804_0201;
    ((kept + 0x7f * ONES) >> 7) & ONES
}

impl FromStr for ReversiPosition {
    type Err = NotationError;

    fn from_str(text: &str) -> Result<Self, NotationError> {
        let mut words = text.split_whitespace();
        let cells = words.next().unwrap_or("");
        let side = words.next().unwrap_or("");
        let count = cells.chars().count();
        if count != 64 {
            return Err(NotationError(format!("the board has {count} squares, not 64")));
        }
        let mut discs = [0; 2];
        for (square, letter) in squares(u64::MAX).zip(cells.chars()) {
            match Colour::from_letter(letter) {
                Some(colour) => discs[colour as usize] |= square.bit(),
                None if matches!(letter, '-' | '.') => {}
                None => {
                    return Err(NotationError(format!("{square} is {letter:?}, not X, O or -")));
                }
            }
        }
        match (side.parse().ok().and_then(Colour::from_letter), words.next()) {
            (Some(to_move), None) => Ok(Self::new(discs[0], discs[1], to_move)),
            _ => Err(NotationError("the board must be followed by only X or O, to move".into())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    #[test]
    fn the_start_has_white_on_d4_and_e5() {
        let middle = "---OX------XO---";
        assert_eq!(ReversiPosition::START.to_string(), format!("{0}{middle}{0} X", "-".repeat(24)));
    }

    #[test]
    fn notation_round_trips_through_random_games() {
        let mut rng = Rng::new(1, "games");
        for _ in 0..100 {
            let mut position = ReversiPosition::START;
            while let Some(&next) = rng.pick(&position.legal_moves()) {
                crate::replay(&mut position, &[next]).unwrap();
                let read: ReversiPosition = position.to_string().parse().unwrap();
                assert_eq!((read.board, read.to_move), (position.board, position.to_move));
            }
            assert_eq!(position.score().iter().sum::<u32>(), 64);
        }
    }

    #[test]
    fn bad_notation_says_what_is_wrong() {
        let message = |text: String| text.parse::<ReversiPosition>().unwrap_err().to_string();
        assert_eq!(message("XO X".into()), "the board has 2 squares, not 64");
        assert_eq!(message(format!("-?{} X", "-".repeat(62))), "b1 is '?', not X, O or -");
        assert!(message("-".repeat(64)).contains("to move"));
    }
}
