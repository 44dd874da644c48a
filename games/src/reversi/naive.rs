//! A naive implementation of the rules, which tests compare with the bitboard code.

use super::{Board, Square};

/// Returns the discs that a move on `square` flips, by walking in each of the eight directions.
pub fn flips(board: Board, square: Square) -> u64 {
    let at = |x: i32, y: i32| {
        let on_board = (0..8).contains(&x) && (0..8).contains(&y);
        if on_board { 1 << (y * 8 + x) } else { 0 }
    };
    let mut flips = 0;
    for (dx, dy) in [(-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)] {
        let mut x = square.index() as i32 % 8 + dx;
        let mut y = square.index() as i32 / 8 + dy;
        let mut run = 0;
        while board.opponent & at(x, y) != 0 {
            run |= at(x, y);
            (x, y) = (x + dx, y + dy);
        }
        if board.mover & at(x, y) != 0 {
            flips |= run;
        }
    }
    flips
}
