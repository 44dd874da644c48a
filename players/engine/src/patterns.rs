//! The patterns of the evaluation. Each is a group of squares whose contents are read as a base-3
//! index.

use std::sync::LazyLock;

use aireversi_games::reversi::Board;

pub const MAX_PATTERN_SQUARES: usize = 10;
/// The number of board symmetries (rotations and reflections).
pub const VIEWS: usize = 8;
/// The number of hidden units, which is the length of a weight row.
pub const UNITS: usize = 16;
pub const LANES: usize = SHAPES.len() * VIEWS;

/// One index per placement. A square's digit is 0 if it is empty, 1 for the mover and 2 for the
/// opponent.
pub type Indices = [u16; LANES];

/// The squares of each pattern shape, before any rotation or reflection.
const SHAPES: [&[u8]; 12] = [
    b"d1e2f3g4h5",
    b"c1d2e3f4g5h6",
    b"b1c2d3e4f5g6h7",
    b"a2b2c2d2e2f2g2h2",
    b"a3b3c3d3e3f3g3h3",
    b"a4b4c4d4e4f4g4h4",
    b"a1b2c3d4e5f6g7h8c1",
    b"a1b1c1a2b2c2a3b3c3",
    b"c1d1e1f1c2d2e2f2d3",
    b"b3c3d3e3b4c4d4e4b2",
    b"a1b1c1d1e1a2b2c2d2e2",
    b"a1b1c1d1e1f1g1h1b2g2",
];

#[derive(Clone, Copy)]
pub struct Placement {
    /// The squares, with the least significant digit first.
    pub squares: [u8; MAX_PATTERN_SQUARES],
    pub length: usize,
    /// The index of the shape's first weight row.
    pub offset: usize,
}

/// Every shape in every view, ordered by shape and then by view.
pub const PLACEMENTS: [Placement; LANES] = {
    let mut placements = [place(0, 0); LANES];
    let mut lane = 0;
    while lane < LANES {
        placements[lane] = place(lane / VIEWS, lane % VIEWS);
        lane += 1;
    }
    placements
};

/// The total number of weight rows of all shapes.
pub const ENTRIES: usize = offset(SHAPES.len());

const fn offset(shape: usize) -> usize {
    if shape == 0 { 0 } else { offset(shape - 1) + 3usize.pow(SHAPES[shape - 1].len() as u32 / 2) }
}

const fn place(shape: usize, view: usize) -> Placement {
    let names = SHAPES[shape];
    let mut squares = [0; MAX_PATTERN_SQUARES];
    let mut digit = 0;
    while digit < names.len() / 2 {
        let column = names[2 * digit] - b'a';
        let row = names[2 * digit + 1] - b'1';
        let square = if view & 4 == 0 { 8 * row + column } else { 8 * column + row };
        squares[digit] = square ^ [0, 7, 56, 63][view % 4];
        digit += 1;
    }
    Placement { squares, length: digit, offset: offset(shape) }
}

/// For each board row and each set of the mover's discs in it, the amounts to add to the indices.
static BY_ROW: LazyLock<Vec<Indices>> = LazyLock::new(|| {
    let indices = |entry: u64| {
        let discs = (entry % 256) << (entry / 256 * 8);
        let mut indices = [0; LANES];
        for (index, Placement { squares, length, .. }) in indices.iter_mut().zip(PLACEMENTS) {
            *index = squares[..length]
                .iter()
                .rev()
                .fold(0, |index, square| 3 * index + (discs >> square & 1) as u16);
        }
        indices
    };
    (0..8 * 256).map(indices).collect()
});

#[inline(always)]
pub fn indices(board: Board) -> Indices {
    let by_row = &BY_ROW[..8 * 256];
    let mut indices = [0; LANES];
    for (row, (own, other)) in
        board.mover.to_le_bytes().into_iter().zip(board.opponent.to_le_bytes()).enumerate()
    {
        let own = &by_row[256 * row + usize::from(own)];
        let other = &by_row[256 * row + usize::from(other)];
        for lane in 0..LANES {
            indices[lane] += own[lane] + 2 * other[lane];
        }
    }
    indices
}
