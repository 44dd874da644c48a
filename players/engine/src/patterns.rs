//! Defines the inputs of the evaluation function, a small neural network that scores a Reversi
//! position.
//!
//! A *shape* is a fixed group of squares, such as an edge. A *placement* is a shape in one of the
//! board's eight rotations and reflections. The contents of a placement's squares are read as the
//! digits of a number, the *pattern index*, which selects a row of weights. All placements of a
//! shape share the same rows.

use aireversi_games::reversi::Board;

use crate::kernel::{PortableVector, Vector};

/// The number of board symmetries (rotations and reflections).
pub const SYMMETRIES: usize = 8;
const MAX_SHAPE_SQUARES: usize = 8;

/// What a shape reads from its squares.
#[derive(Clone, Copy)]
enum Source {
    /// A digit is 0 for an empty square, 1 for a disc of the side to move (the *mover*), and 2 for
    /// a disc of the opponent.
    Discs,
    /// A digit is 1 if the mover can play the square, 2 if the opponent could, 3 if both can, and
    /// otherwise 0.
    Moves,
}

impl Source {
    const fn base(self) -> usize {
        match self {
            Self::Discs => 3,
            Self::Moves => 4,
        }
    }
}

/// The squares of each shape, before any rotation or reflection: `a1b1` means a1 and b1.
const SHAPES: [(Source, &[u8]); SHAPE_COUNT] = [
    (Source::Discs, b"a1b1c1d1e1f1g1h1"),
    (Source::Discs, b"a2b2c2d2e2f2g2h2"),
    (Source::Discs, b"a3b3c3d3e3f3g3h3"),
    (Source::Discs, b"a4b4c4d4e4f4g4h4"),
    (Source::Discs, b"a1b2c3d4e5f6g7h8"),
    (Source::Discs, b"b1c2d3e4f5g6h7a2"),
    (Source::Discs, b"c1d2e3f4g5h6b2a3"),
    (Source::Discs, b"d1e2f3g4h5c2b3a4"),
    (Source::Discs, b"a1b1c1a2b2c2a3b3"),
    (Source::Discs, b"c1d1e1f1c2d2e2f2"),
    (Source::Moves, b"a1b1c1a2b2a3"),
    (Source::Moves, b"d1e1f1c2d2e2"),
];
pub const SHAPE_COUNT: usize = 12;

/// The index of each shape's first weight row, followed by the number of rows of all shapes.
pub const FIRST_ROWS: [usize; SHAPE_COUNT + 1] = {
    let mut rows = [0; SHAPE_COUNT + 1];
    let mut shape = 0;
    while shape < SHAPE_COUNT {
        let (source, names) = SHAPES[shape];
        rows[shape + 1] = rows[shape] + source.base().pow(names.len() as u32 / 2);
        shape += 1;
    }
    rows
};

/// The pattern index of each shape in each symmetry.
pub type Indices = [[u16; SYMMETRIES]; SHAPE_COUNT];

/// Everything that the evaluation reads from a position.
#[derive(Clone, Copy)]
pub struct Inputs {
    pub board: Board,
    /// The legal moves of the mover, and those that the opponent would have if the mover passed.
    pub moves: [u64; 2],
}

/// Returns the square from which a placement reads one digit, counted from the least significant.
const fn square(names: &[u8], symmetry: usize, digit: usize) -> u8 {
    let column = names[2 * digit] - b'a';
    let row = names[2 * digit + 1] - b'1';
    // Symmetries 4 to 7 swap rows and columns. An XOR with 7 then mirrors the columns, an XOR with
    // 56 mirrors the rows, and an XOR with 63 mirrors both.
    let square = if symmetry & 4 == 0 { 8 * row + column } else { 8 * column + row };
    square ^ [0, 7, 56, 63][symmetry % 4]
}

/// The tables for reading one digit of every placement. A shape's source is two bitboards, one for
/// each side, and a digit depends on one bit of each. So every table has two bytes per placement.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct DigitReader {
    /// The numbers of the source's bytes that hold the two bits.
    bytes: [[[u8; 2]; SYMMETRIES]; SHAPE_COUNT],
    /// The masks of the bits within those bytes.
    masks: [[[u8; 2]; SYMMETRIES]; SHAPE_COUNT],
    /// What each bit adds to its half of the index, if it is set.
    values: [[[u8; 2]; SYMMETRIES]; SHAPE_COUNT],
}

/// An index is computed in two halves of this many digits, so that the value of each bit fits a
/// byte.
const HALF_DIGITS: usize = MAX_SHAPE_SQUARES / 2;

static DIGIT_READERS: [DigitReader; MAX_SHAPE_SQUARES] = {
    let zeros = [[[0; 2]; SYMMETRIES]; SHAPE_COUNT];
    let mut readers = [DigitReader { bytes: zeros, masks: zeros, values: zeros }; _];
    let mut entry = 0;
    while entry < MAX_SHAPE_SQUARES * SHAPE_COUNT * SYMMETRIES {
        let digit = entry / SYMMETRIES / SHAPE_COUNT;
        let shape = entry / SYMMETRIES % SHAPE_COUNT;
        let symmetry = entry % SYMMETRIES;
        let (source, names) = SHAPES[shape];
        if digit < names.len() / 2 {
            let square = square(names, symmetry, digit);
            let value = source.base().pow((digit % HALF_DIGITS) as u32) as u8;
            readers[digit].bytes[shape][symmetry] = [square / 8, 8 + square / 8];
            readers[digit].masks[shape][symmetry] = [1 << (square % 8); 2];
            readers[digit].values[shape][symmetry] = [value, 2 * value];
        }
        entry += 1;
    }
    readers
};

/// The factor by which the upper half of each index is multiplied.
static UPPER_HALF_FACTORS: Indices = {
    let mut factors = [[0; SYMMETRIES]; SHAPE_COUNT];
    let mut shape = 0;
    while shape < SHAPE_COUNT {
        factors[shape] = [SHAPES[shape].0.base().pow(HALF_DIGITS as u32) as u16; SYMMETRIES];
        shape += 1;
    }
    factors
};

impl Inputs {
    pub fn of(board: Board) -> Self {
        Self { board, moves: [board.moves(), board.passed().moves()] }
    }

    /// Returns the pattern index of every placement.
    pub fn indices(self) -> Indices {
        self.indices_by::<PortableVector>()
    }

    /// Computes [`Inputs::indices`] with the vector type `V`. Each 16-byte block of a vector holds
    /// the source of one shape, and turns into that shape's eight indices.
    #[inline(always)]
    pub(crate) fn indices_by<V: Vector>(self) -> Indices {
        let mut sources = [[0; 2]; SHAPE_COUNT];
        for shape in 0..SHAPE_COUNT {
            sources[shape] = match SHAPES[shape].0 {
                Source::Discs => [self.board.mover, self.board.opponent],
                Source::Moves => self.moves,
            };
        }
        let ones = V::splat_i32(0x0101_0101);
        let mut indices = [[0; SYMMETRIES]; SHAPE_COUNT];
        for part in 0..size_of::<Indices>() / V::BYTES {
            let source = V::load(&sources, part);
            let mut halves = [V::new_zeroed(); 2];
            for (digit, reader) in DIGIT_READERS.iter().enumerate() {
                let bytes = source.look_up_bytes(V::load(&reader.bytes, part));
                let bits = bytes.and_bits(V::load(&reader.masks, part)).min_u8(ones);
                let half = &mut halves[digit / HALF_DIGITS];
                *half = half.add_i16(V::load(&reader.values, part).dot_pairs_u8_i8(bits));
            }
            let upper = halves[1].multiply_i16(V::load(&UPPER_HALF_FACTORS, part));
            halves[0].add_i16(upper).store_in(&mut indices, part);
        }
        indices
    }

    /// Computes the indices by reading one square at a time.
    #[cfg(test)]
    pub(crate) fn indices_by_square(self) -> Indices {
        SHAPES.map(|(source, names)| {
            let [own, other] = match source {
                Source::Discs => [self.board.mover, self.board.opponent],
                Source::Moves => self.moves,
            };
            std::array::from_fn(|symmetry| {
                let squares = (0..names.len() / 2).map(|digit| square(names, symmetry, digit));
                let digits = squares.map(|it| ((own >> it & 1) + 2 * (other >> it & 1)) as u16);
                digits.rev().fold(0, |index, digit| source.base() as u16 * index + digit)
            })
        })
    }
}
