//! A Tetris position: the well (the playing field), the kind of piece that each block in it came
//! from, the upcoming pieces and the score so far.

use std::fmt;
use std::str::FromStr;

use super::{FULL_ROW, HEIGHT, Landing, Piece, WIDTH, Well, diagram, picture, placement};
use crate::{IllegalMove, Move, NotationError, Picture, Position, Rng, Status, View};

/// A game of Tetris in progress.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TetrisPosition {
    well: Well,
    /// For each cell, the kind of piece that filled it, which determines the block's colour.
    blocks: [[Option<Piece>; WIDTH]; HEIGHT],
    /// The piece to place.
    pub piece: Piece,
    /// The piece that follows `piece`.
    pub next: Piece,
    /// The places where `piece` can come to rest. They are cached because they are needed several
    /// times in each turn.
    landings: Vec<Landing>,
    /// The seed that determines the pieces after `next`. It is not part of the position's text.
    seed: u64,
    /// The number of pieces placed so far.
    placed: u32,
    /// The number of rows cleared so far.
    lines: u32,
}

impl TetrisPosition {
    /// Returns the start position, which has an empty well.
    pub fn start(seed: u64) -> Self {
        let well = Well::default();
        let piece = Piece::dealt(seed, 0);
        Self {
            well,
            blocks: Default::default(),
            piece,
            next: Piece::dealt(seed, 1),
            landings: well.landings(piece).collect(),
            seed,
            placed: 0,
            lines: 0,
        }
    }

    /// Returns the well, which records only whether each cell is filled.
    pub fn well(&self) -> &Well {
        &self.well
    }

    /// Returns the kind of piece that filled the cell in column `x` and row `y`, or `None` if the
    /// cell is empty. Row 0 is the top row.
    pub fn block(&self, x: usize, y: usize) -> Option<Piece> {
        self.blocks[y][x]
    }

    /// Returns where a move would land the piece, or `None` if the move is illegal.
    pub fn landing(&self, chosen: Move) -> Option<Landing> {
        // A move's index is `rotation * WIDTH + column`.
        let rotation = chosen.index() / WIDTH % self.piece.distinct_rotations();
        let column = chosen.index() % WIDTH;
        self.landings.iter().copied().find(|it| (it.rotation, it.column) == (rotation, column))
    }
}

impl Position for TetrisPosition {
    fn status(&self) -> Status {
        if self.landings.is_empty() { Status::Over { winner: None } } else { Status::ToMove(0) }
    }

    fn legal_moves(&self) -> Vec<Move> {
        // `landings` has only the distinct rotations. All four rotations are legal, so the list is
        // repeated: for the I piece, rotations 2 and 3 land like rotations 0 and 1.
        let repeats = (0..4).step_by(self.piece.distinct_rotations());
        let turned =
            |by| self.landings.iter().map(move |it| placement(it.rotation + by, it.column));
        repeats.flat_map(turned).collect()
    }

    fn is_legal(&self, chosen: Move) -> bool {
        self.landing(chosen).is_some()
    }

    fn why_illegal(&self, chosen: Move) -> &'static str {
        let width = self.piece.shape(chosen.index() / WIDTH).width;
        if chosen.index() % WIDTH + width > WIDTH { "sticks out" } else { "blocked" }
    }

    fn try_play(&mut self, chosen: Move) -> Result<(), IllegalMove> {
        let landing = self.landing(chosen).ok_or(IllegalMove(chosen))?;
        landing.cells().for_each(|(x, y)| self.blocks[y][x] = Some(self.piece));
        let cleared = self.well.settle(landing);
        for y in (0..HEIGHT).filter(|y| cleared >> y & 1 == 1) {
            self.blocks.copy_within(..y, 1);
            self.blocks[0] = [None; WIDTH];
        }
        self.lines += cleared.count_ones();
        self.placed += 1;
        (self.piece, self.next) = (self.next, Piece::dealt(self.seed, self.placed + 1));
        self.landings = self.well.landings(self.piece).collect();
        Ok(())
    }

    fn score(&self) -> Vec<u32> {
        vec![self.lines]
    }

    fn metrics(&self) -> Vec<u32> {
        vec![self.lines, self.placed, self.well.holes()]
    }

    fn facts(&self) -> Vec<&'static str> {
        vec![self.piece.name()]
    }

    fn choices(&self) -> Vec<Move> {
        let mut choices = Vec::from_iter(self.landings.iter().map(|&landing| Move::from(landing)));
        Rng::new(self.seed, &format!("choices {}", self.placed)).shuffle(&mut choices);
        choices
    }

    fn move_summary(&self) -> String {
        "ROT,X".to_owned()
    }

    fn marked_diagram(&self, coloured: bool, marks: &[(Move, &str)]) -> String {
        diagram::draw(self, coloured, marks)
    }

    fn picture(&self, view: &View) -> Picture {
        picture::draw(self, view)
    }
}

impl fmt::Display for TetrisPosition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let cells = self.blocks.as_flattened().iter().map(|block| block.map_or("-", Piece::name));
        write!(f, "{} {} {}", String::from_iter(cells), self.piece.name(), self.next.name())
    }
}

impl FromStr for TetrisPosition {
    type Err = NotationError;

    fn from_str(text: &str) -> Result<Self, NotationError> {
        let mut words = text.split_whitespace();
        let cells = words.next().unwrap_or("");
        let mut read = Self::start(0);
        let count = cells.chars().count();
        if count != WIDTH * HEIGHT {
            return Err(NotationError(format!("the well has {count} cells, not 200")));
        }
        for (index, letter) in cells.chars().enumerate().filter(|(_, it)| !matches!(it, '-' | '.'))
        {
            let x = index % WIDTH;
            let y = index / WIDTH;
            let no_piece =
                || NotationError(format!("cell {} is {letter:?}, not a piece or -", index + 1));
            let piece = Piece::parse(letter.encode_utf8(&mut [0; 4])).ok_or_else(no_piece)?;
            read.blocks[y][x] = Some(piece);
            read.well.rows[y] |= 1 << x;
        }
        if read.well.rows.contains(&FULL_ROW) {
            return Err(NotationError("the well has a full row, which would be cleared".into()));
        }
        let [Some(piece), Some(next)] = *Vec::from_iter(words.take(3).map(Piece::parse)) else {
            let cause = "the well must be followed by only the piece to place and the next one";
            return Err(NotationError(cause.into()));
        };
        Ok(Self { piece, next, landings: read.well.landings(piece).collect(), ..read })
    }
}
