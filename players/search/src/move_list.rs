//! A node's moves, handed out best first and sorted only as far as the search gets.

use aireversi_games::reversi::{Board, Square, squares};

use aireversi_engine::stability::{CORNERS, neighbours};

pub struct MoveList {
    /// A cost in the high bits and a square in the low six, so that the least is the best move.
    keys: [i32; 64],
    len: usize,
}

impl MoveList {
    /// Orders `moves` by the `cost` of the board that each one leaves to the opponent.
    #[inline]
    pub fn new<E>(
        board: Board,
        moves: u64,
        mut cost: impl FnMut(Board) -> Result<i32, E>,
    ) -> Result<Self, E> {
        let mut list = Self { keys: [0; 64], len: 0 };
        for square in squares(moves) {
            let cost = cost(board.play_unchecked(square))?;
            list.keys[list.len] = cost * 64 + square.index() as i32;
            list.len += 1;
        }
        Ok(list)
    }
}

impl Iterator for MoveList {
    type Item = Square;

    #[inline]
    fn next(&mut self) -> Option<Square> {
        let (at, &key) = self.keys[..self.len].iter().enumerate().min_by_key(|(_, key)| **key)?;
        self.len -= 1;
        self.keys[at] = self.keys[self.len];
        Some(Square::new((key & 63) as usize))
    }
}

/// How free the side to move is. Moves that leave little freedom are good, and quick to search.
#[inline]
pub fn freedom(board: Board) -> i32 {
    let moves = board.moves();
    let count = |set: u64| set.count_ones() as i32;
    100 * (count(moves) + count(moves & CORNERS) - count(board.opponent & CORNERS))
        + 25 * count(neighbours(board.opponent) & board.empty())
}
