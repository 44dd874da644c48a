//! The history heuristic: a square on which a move has lately caused cutoffs is likely to cause one
//! in a similar position too, so the move ordering of the midgame tries it earlier.

use crate::children::Node;

/// The ordering bonus of a square on which every move causes a cutoff. It is in the unit of the
/// costs in `order`, so it outweighs any usual difference in mobility.
const MAX_BONUS: i32 = 3000;

/// Each result moves a square's bonus towards `MAX_BONUS` or 0, by the distance divided by this.
const STEP_DIVISOR: i32 = 16;

/// One thread's bonus for each side and square. The parity of the number of empty squares stands
/// for the side, which is wrong only after a pass.
pub struct History([[i32; 64]; 2]);

impl History {
    pub const EMPTY: Self = Self([[0; 64]; 2]);

    /// Returns the bonus of the move from `parent` to `child`.
    #[inline(always)]
    pub fn bonus(&self, parent: Node, child: Node) -> i32 {
        let (side, square) = indices(parent, child);
        self.0[side][square]
    }

    /// Records whether the move from `parent` to `child` caused a cutoff.
    #[inline(always)]
    pub fn record(&mut self, parent: Node, child: Node, is_cutoff: bool) {
        let (side, square) = indices(parent, child);
        let bonus = &mut self.0[side][square];
        *bonus += (if is_cutoff { MAX_BONUS } else { 0 } - *bonus) / STEP_DIVISOR;
    }
}

#[inline(always)]
fn indices(parent: Node, child: Node) -> (usize, usize) {
    (parent.empties() as usize % 2, child.move_from(parent.board).index() % 64)
}
