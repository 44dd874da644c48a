//! Scores a Tetris move with Pierre Dellacherie's heuristic. A higher score is better. The
//! heuristic has six features, of which the first two describe the move and the others the well
//! (the playing field) after it:
//!
//! - The *landing height* is the height of the middle of the piece where it comes to rest.
//! - *Eroded cells* is the number of cleared rows times the number of the piece's blocks in them.
//!   This is the only feature that raises the score.
//! - A *row transition* is a filled cell beside an empty cell. The walls count as filled.
//! - A *column transition* is a filled cell above or below an empty cell. The floor counts as
//!   filled.
//! - A *hole* is an empty cell with a block somewhere above it.
//! - A *shaft* is a gap one cell wide that is open at the top. A shaft of depth 3 costs 1 + 2 + 3.

use aireversi_games::tetris::{FULL_ROW, HEIGHT, Landing, WIDTH, Well};

const HOLE_PENALTY: u32 = 4;

/// Places the piece in the well, and returns its eroded cells minus its landing height.
pub fn settle(well: &mut Well, landing: Landing) -> f64 {
    let cleared = well.settle(landing);
    let own_blocks = match cleared {
        0 => 0,
        _ => landing.cells().filter(|&(_, y)| cleared >> y & 1 == 1).count() as u32,
    };
    let height = (HEIGHT - landing.row) as f64 - landing.shape.height as f64 / 2.0;
    f64::from(cleared.count_ones() * own_blocks) - height
}

/// Scores a well by its row transitions, column transitions, holes and shafts.
pub fn board_score(well: &Well) -> f64 {
    let headroom = well.headroom();
    // Each empty row above the stack has two row transitions, one at each wall.
    let mut penalty = 2 * headroom as u32 + HOLE_PENALTY * well.holes();
    let mut above = 0;
    let mut covered = 0;
    let mut depths = [0; WIDTH];
    for &row in &well.rows[headroom..] {
        // `walled` is the row with a filled cell added on each side for the walls. The column
        // transitions are the bits of `row ^ above`.
        let walled = row << 1 | 1 | 1 << (WIDTH + 1);
        let row_transitions = (walled ^ walled >> 1) & (FULL_ROW << 1 | 1);
        penalty += row_transitions.count_ones() + (row ^ above).count_ones();
        (above, covered) = (row, covered | row);

        // A cell is in a shaft if both of its neighbours are filled, and no block is in or above
        // it.
        let mut shafts = walled & walled >> 2 & !covered & FULL_ROW;
        while shafts != 0 {
            let depth = &mut depths[shafts.trailing_zeros() as usize];
            *depth += 1;
            penalty += *depth;
            shafts &= shafts - 1;
        }
    }
    // The last term counts the column transitions between the bottom row and the floor.
    -f64::from(penalty + (above ^ FULL_ROW).count_ones())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_feature_is_counted() {
        let with = |lowest: [u16; 2]| {
            let mut well = Well::default();
            well.rows[HEIGHT - 2..].copy_from_slice(&lowest);
            -board_score(&well)
        };
        // An empty well has 40 row transitions at the walls and 10 column transitions at the floor.
        assert_eq!(with([0, 0]), 40.0 + 10.0);
        // This well has a shaft of depth 2 at the wall.
        assert_eq!(with([0b11_1111_1110; 2]), 40.0 + 10.0 + (1.0 + 2.0));
        // This well has one block over one hole, away from the walls.
        assert_eq!(with([0b1_0000, 0]), 42.0 + 12.0 + 4.0);
    }
}
