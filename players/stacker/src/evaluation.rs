//! Pierre Dellacherie's six features, with his weights. Higher is better.

use aireversi_games::tetris::{FULL_ROW, HEIGHT, Landing, WIDTH, Well};

const HOLE: u32 = 4;

/// Places the piece and scores the move itself. A low landing is better, and so is clearing lines
/// that contain the piece's own blocks (eroded cells).
pub fn settle(well: &mut Well, landing: Landing) -> f64 {
    let cleared = well.settle(landing);
    let own_blocks = match cleared {
        0 => 0,
        _ => landing.cells().filter(|&(_, y)| cleared >> y & 1 == 1).count() as u32,
    };
    let height = (HEIGHT - landing.row) as f64 - landing.shape.height as f64 / 2.0;
    f64::from(cleared.count_ones() * own_blocks) - height
}

/// Scores the well after a move. It penalizes row and column transitions, holes and deep shafts.
pub fn board_score(well: &Well) -> f64 {
    let headroom = well.headroom();
    // An empty row has one transition at each wall.
    let mut penalty = 2 * headroom as u32 + HOLE * well.holes();
    let mut above = 0;
    let mut covered = 0;
    let mut depths = [0; WIDTH];
    for &row in &well.rows[headroom..] {
        let walled = row << 1 | 1 | 1 << (WIDTH + 1);
        let row_transitions = (walled ^ walled >> 1) & (FULL_ROW << 1 | 1);
        penalty += row_transitions.count_ones() + (row ^ above).count_ones();
        (above, covered) = (row, covered | row);

        let mut shafts = walled & walled >> 2 & !covered & FULL_ROW;
        while shafts != 0 {
            let depth = &mut depths[shafts.trailing_zeros() as usize];
            *depth += 1;
            penalty += *depth;
            shafts &= shafts - 1;
        }
    }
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
        assert_eq!(with([0, 0]), 40.0 + 10.0);
        // This well has a shaft of depth 2 at the wall.
        assert_eq!(with([0b11_1111_1110; 2]), 40.0 + 10.0 + (1.0 + 2.0));
        // This well has one block over one hole, away from the walls.
        assert_eq!(with([0b1_0000, 0]), 42.0 + 12.0 + 4.0);
    }
}
