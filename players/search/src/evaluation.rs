//! The hand-written evaluation functions of the Reversi player's four lower levels of strength.
//! They use these features:
//!
//! - *Mobility* is the number of legal moves.
//! - *Potential mobility* is the number of empty squares next to the opponent's discs.
//! - *Square values* reward corners, and penalize the squares next to an empty corner.
//! - *Stable* discs can never be flipped. *Edge stability* is a bonus for stable discs on an edge.
//! - *Parity* is a bonus for the side that will make the last move if nobody passes.

use aireversi_games::reversi::{Board, X_SQUARES};

use aireversi_engine::stability::{CORNERS, EDGES, neighbours, stable_discs};

/// The score of a lead of one disc. Scores are from the point of view of the side to move.
pub const DISC: i32 = 100;

/// A bound that is greater than every score.
pub const INFINITY: i32 = 65 * DISC;

/// The edge squares next to a corner.
const C_SQUARES: u64 = 0x4281_0000_0000_8142;

/// The evaluation functions, from the weakest to the strongest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Evaluation {
    /// Only the lead in discs.
    Discs,
    /// Discs and mobility.
    Mobility,
    /// Square values, mobility and stable discs.
    Squares,
    /// The terms of `Squares`, plus potential mobility, edge stability and parity.
    Full,
}

impl Evaluation {
    /// Evaluates a board. `moves` holds the legal moves of the side to move, and must not be empty.
    #[inline]
    pub fn score(self, board: Board, moves: u64) -> i32 {
        let discs = lead(board.mover, board.opponent);
        if self == Self::Discs {
            return DISC * discs;
        }
        let mobility = lead(moves, board.passed().moves());
        let score = match self {
            Self::Discs | Self::Mobility => 20 * discs + 100 * mobility,
            Self::Squares => square_values(board) + 100 * mobility + stability(board, 0),
            Self::Full => {
                let potential = |discs| neighbours(discs) & board.empty();
                // With an odd number of empty squares, the side to move also moves last.
                let parity = if board.empty().count_ones() % 2 == 1 { 50 } else { -50 };
                square_values(board)
                    + 100 * mobility
                    + 45 * lead(potential(board.opponent), potential(board.mover))
                    + stability(board, 60)
                    + parity
            }
        };
        score.clamp(-63 * DISC, 63 * DISC)
    }
}

/// Returns how many more squares are in `own` than in `other`.
#[inline]
fn lead(own: u64, other: u64) -> i32 {
    own.count_ones() as i32 - other.count_ones() as i32
}

/// Rewards corners. Penalizes the neighbours of an empty corner, because a disc there may give the
/// corner to the opponent. The diagonal neighbour is called an X-square, and the two on the edges
/// are called C-squares.
#[inline]
fn square_values(board: Board) -> i32 {
    let exposed = neighbours(CORNERS & board.empty());
    let lead_on = |squares: u64| lead(board.mover & squares, board.opponent & squares);
    500 * lead_on(CORNERS) - 450 * lead_on(X_SQUARES & exposed) - 120 * lead_on(C_SQUARES & exposed)
}

#[inline]
fn stability(board: Board, edge_bonus: i32) -> i32 {
    // Hardly any disc is stable before a corner is taken.
    if CORNERS & !board.empty() == 0 {
        return 0;
    }
    let own = stable_discs(board.mover, board.empty());
    let other = stable_discs(board.opponent, board.empty());
    70 * lead(own, other) + edge_bonus * lead(own & EDGES, other & EDGES)
}
