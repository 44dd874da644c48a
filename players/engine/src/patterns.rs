//! Defines the disc patterns that are the inputs of the evaluation function, a small neural network
//! that scores a Reversi position.
//!
//! A *shape* is a fixed group of squares, such as an edge. A *placement* is a shape in one of the
//! board's eight rotations and reflections. The contents of a placement's squares are read as the
//! digits of a base-3 number, the *pattern index*, which selects a row of weights. All placements
//! of a shape share the same rows.

use std::sync::LazyLock;

use aireversi_games::reversi::Board;

pub const MAX_PATTERN_SQUARES: usize = 10;
/// The number of board symmetries (rotations and reflections).
pub const SYMMETRIES: usize = 8;
/// The number of hidden units, which is the length of a weight row.
pub const HIDDEN_UNITS: usize = 16;
pub const PLACEMENT_COUNT: usize = SHAPES.len() * SYMMETRIES;

/// The pattern index of each placement. A square's digit is 0 if the square is empty, 1 if it has a
/// disc of the side to move (the *mover*), and 2 if it has the opponent's disc.
pub type Indices = [u16; PLACEMENT_COUNT];

/// The squares of each shape, before any rotation or reflection: `d1e2` means d1 and e2. The shapes
/// must be sorted by length, because the AVX-512 code that computes the pattern indices relies on
/// that order.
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

/// A shape in one rotation or reflection.
#[derive(Clone, Copy)]
pub struct Placement {
    /// The squares, with the least significant digit first.
    pub squares: [u8; MAX_PATTERN_SQUARES],
    /// The number of entries of `squares` that are used.
    pub length: usize,
    /// The index of the shape's first weight row.
    pub offset: usize,
}

/// All placements, ordered by shape and then by symmetry.
pub const PLACEMENTS: [Placement; PLACEMENT_COUNT] = {
    let mut placements = [place(0, 0); PLACEMENT_COUNT];
    let mut placement = 0;
    while placement < PLACEMENT_COUNT {
        placements[placement] = place(placement / SYMMETRIES, placement % SYMMETRIES);
        placement += 1;
    }
    placements
};

/// The total number of weight rows of all shapes.
pub const PATTERN_ROWS: usize = offset(SHAPES.len());

/// Returns the index of a shape's first weight row. A shape of n squares has 3^n rows, and its
/// entry in `SHAPES` has two bytes for each square.
const fn offset(shape: usize) -> usize {
    if shape == 0 { 0 } else { offset(shape - 1) + 3usize.pow(SHAPES[shape - 1].len() as u32 / 2) }
}

const fn place(shape: usize, symmetry: usize) -> Placement {
    let names = SHAPES[shape];
    let mut squares = [0; MAX_PATTERN_SQUARES];
    let mut digit = 0;
    while digit < names.len() / 2 {
        let column = names[2 * digit] - b'a';
        let row = names[2 * digit + 1] - b'1';
        // Symmetries 4 to 7 swap rows and columns. An XOR with 7 then mirrors the columns, an XOR
        // with 56 mirrors the rows, and an XOR with 63 mirrors both.
        let square = if symmetry & 4 == 0 { 8 * row + column } else { 8 * column + row };
        squares[digit] = square ^ [0, 7, 56, 63][symmetry % 4];
        digit += 1;
    }
    Placement { squares, length: digit, offset: offset(shape) }
}

/// A lookup table of what the mover's discs in one board row add to every pattern index. It is
/// indexed by `256 * row + discs`, where `discs` has one bit per column. The opponent's discs add
/// twice as much.
static BY_ROW: LazyLock<Vec<Indices>> = LazyLock::new(|| {
    let indices = |entry: u64| {
        let discs = (entry % 256) << (entry / 256 * 8);
        let mut indices = [0; PLACEMENT_COUNT];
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

/// Returns the pattern index of every placement on the board.
#[inline(always)]
pub fn indices(board: Board) -> Indices {
    let by_row = &BY_ROW[..8 * 256];
    let mut indices = [0; PLACEMENT_COUNT];
    for (row, (own, other)) in
        board.mover.to_le_bytes().into_iter().zip(board.opponent.to_le_bytes()).enumerate()
    {
        let own = &by_row[256 * row + usize::from(own)];
        let other = &by_row[256 * row + usize::from(other)];
        for placement in 0..PLACEMENT_COUNT {
            indices[placement] += own[placement] + 2 * other[placement];
        }
    }
    indices
}
