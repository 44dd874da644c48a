//! Move ordering for the alpha-beta search of the Reversi player's four lower levels of strength.

use aireversi_games::reversi::{Board, Square, squares};

use aireversi_engine::stability::{CORNERS, neighbours};

/// An iterator over a node's moves, best first. The moves are not sorted in advance, because a
/// cutoff often ends the search after the first few.
pub struct MoveList {
    /// Each key has the cost in its high bits and the square in its low six bits. The smallest key
    /// is the best move.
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

/// Estimates how many good moves the side to move has. A legal move adds 100, or 200 if it takes a
/// corner. An empty square next to the opponent's discs adds 25, because it may become a move. Each
/// corner that the opponent holds subtracts 100. Move ordering calls this on the board after a
/// move, because a move that leaves few replies is usually good and has a small subtree.
#[inline]
pub fn weighted_mobility(board: Board) -> i32 {
    let moves = board.moves();
    let count = |set: u64| set.count_ones() as i32;
    100 * (count(moves) + count(moves & CORNERS) - count(board.opponent & CORNERS))
        + 25 * count(neighbours(board.opponent) & board.empty())
}
