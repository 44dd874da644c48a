//! The two traits that every game implements. [`Game`] describes the game in general, and
//! [`Position`] is the state of one game in progress. The runner knows a game only through these
//! traits.

use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::ops::RangeInclusive;

use dyn_clone::DynClone;

use crate::{Assets, Evaluator, GameInfo, Picture, View};

/// A player's place in a game, as an index into [`Game::sides`]. In Reversi, seat 0 is black and
/// seat 1 is white.
pub type Seat = usize;

/// A move with valid syntax. It may be illegal in a given position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub(crate) code: u16,
    pub(crate) name: &'static str,
}

impl Move {
    /// Creates a game's moves from their names, and numbers them in order.
    pub(crate) const fn numbered<const N: usize>(names: [&'static str; N]) -> [Self; N] {
        let mut moves = [Self { code: 0, name: "" }; N];
        let mut index = 0;
        while index < N {
            moves[index] = Self { code: index as u16, name: names[index] };
            index += 1;
        }
        moves
    }

    /// Returns the move as it is written in the protocol and in records.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// Returns the move's index in [`Game::all_moves`].
    pub fn index(self) -> usize {
        self.code.into()
    }
}

impl fmt::Display for Move {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// What happens next in a position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// This seat has at least one legal move.
    ToMove(Seat),
    /// This seat has no legal move. The game continues after [`Position::pass`].
    MustPass(Seat),
    /// The game has ended.
    Over {
        /// The winner, or `None` in a draw or a solo game.
        winner: Option<Seat>,
    },
}

/// The error for a move that is not legal in the position.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0} is not legal here")]
pub struct IllegalMove(pub Move);

/// The error for text that is not a valid position or a playable sequence of moves.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct NotationError(pub(crate) String);

/// A game's static properties and its notation.
pub trait Game: Sync {
    /// Returns the name that is used in files and in the protocol (the lines of text that the
    /// runner exchanges with players).
    fn name(&self) -> &'static str;

    /// Returns the name of each side, in seat order.
    fn sides(&self) -> &'static [&'static str];

    /// Returns whether the game has only one seat, and therefore no winner.
    fn is_solo(&self) -> bool {
        self.sides().len() == 1
    }

    /// Returns the description of the game's board, moves and results.
    fn info(&self) -> &'static GameInfo;

    /// Returns the game's prompts, openings and scripts.
    fn assets(&self) -> &'static Assets;

    /// Returns the evaluator, which scores every legal move of a position, if it is defined in this
    /// crate. Returns `None` if scoring needs an engine, in which case the engine's crate defines
    /// the evaluator.
    fn evaluator(&self) -> Option<&'static Evaluator> {
        None
    }

    /// Returns the estimated range of the number of turns that one seat has left. The default
    /// implementation suits a game in which each move fills one cell. `max_turns` is the run's
    /// limit on turns, which is set for a game that may never end, such as Tetris.
    fn turns_left(&self, position: &dyn Position, _max_turns: Option<u32>) -> RangeInclusive<u64> {
        let cells = self.parse_cells(&position.to_string()).unwrap_or_default();
        let empty = cells.matches('-').count() as u64;
        // A seat gets more than its share of the turns if the other seat has to pass.
        empty / self.sides().len() as u64..=empty
    }

    /// Returns the start position. The seed determines everything that is random in the game.
    fn start(&self, seed: u64) -> Box<dyn Position>;

    /// Parses a position from the text that its `Display` implementation writes.
    fn parse_position(&self, text: &str) -> Result<Box<dyn Position>, NotationError>;

    /// Returns every move that the game's notation can express, whether or not it is legal. A
    /// player that guesses without seeing the board picks from this list.
    fn all_moves(&self) -> &'static [Move];

    /// Parses the board at the start of `text`. The text is a position, or the answer of a player
    /// that was asked to write down the board that it sees in a picture. Returns one character per
    /// cell, row by row, with `-` for an empty cell and `?` for a cell that the player was unsure
    /// of. Returns `None` if the text is not a complete board.
    fn parse_cells(&self, text: &str) -> Option<String> {
        let info = self.info();
        let cells = text.split_whitespace().next()?.to_ascii_uppercase().replace('.', "-");
        let is_known = |cell| info.marks.contains(cell) || cell == '-' || cell == '?';
        (cells.len() == info.columns.len() * info.rows && cells.chars().all(is_known))
            .then_some(cells)
    }

    /// Parses one move, ignoring case.
    fn parse_move(&self, text: &str) -> Option<Move> {
        self.all_moves().iter().copied().find(|known| known.name.eq_ignore_ascii_case(text))
    }

    /// Parses the output of [`Game::transcript`], without checking that the moves are legal.
    ///
    /// The default implementation requires all move names to have the same length.
    fn parse_transcript(&self, text: &str) -> Result<Vec<Move>, NotationError> {
        let all = self.all_moves();
        let letters = Vec::from_iter(text.chars().filter(|c| !c.is_whitespace() && *c != ','));
        let parse = |(letters, number): (&[char], usize)| {
            let name = String::from_iter(letters);
            self.parse_move(&name).ok_or_else(|| {
                let range =
                    format!("{} from {} to {}", self.info().cell, all[0], all[all.len() - 1]);
                NotationError(format!("move {number}, {name:?}, is not a {range}"))
            })
        };
        letters.chunks(all[0].name.len()).zip(1..).map(parse).collect()
    }

    /// Writes a sequence of moves on one line.
    fn transcript(&self, moves: &[Move]) -> String {
        moves.iter().map(|played| played.name()).collect()
    }
}

/// The state of a game in progress. `Display` writes the position as the one line of text that is
/// sent to players, such as `X---O---- X` in tic-tac-toe.
pub trait Position: fmt::Display + DynClone + Send + Sync + 'static {
    /// Returns what happens next.
    fn status(&self) -> Status;

    /// Returns the legal moves of the seat to move, always in the same order.
    fn legal_moves(&self) -> Vec<Move>;

    /// Appends the name of each legal move, with a space before it. The runner calls this in every
    /// turn, so a game may implement it without building the list.
    fn push_legal_moves(&self, text: &mut String) {
        text.extend(self.legal_moves().iter().flat_map(|legal| [" ", legal.name()]));
    }

    /// Returns whether a move is among [`Position::legal_moves`].
    fn is_legal(&self, chosen: Move) -> bool;

    /// Returns a short reason why a move is illegal. Call it only for an illegal move.
    fn why_illegal(&self, chosen: Move) -> &'static str;

    /// Plays a move. If the move is illegal, the position is unchanged.
    fn try_play(&mut self, chosen: Move) -> Result<(), IllegalMove>;

    /// Passes the turn to the next seat.
    ///
    /// # Panics
    ///
    /// Panics unless the status is [`Status::MustPass`].
    fn pass(&mut self) {
        panic!("no pass is due in {self}");
    }

    /// Returns each seat's current score, which is final once the game is over.
    fn score(&self) -> Vec<u32>;

    /// Returns one value for each of [`GameInfo::metrics`].
    fn metrics(&self) -> Vec<u32> {
        Vec::new()
    }

    /// Returns the value of each fact in [`GameInfo::facts`], such as the name of the current
    /// Tetris piece. A person would know these facts, so even a player that sees only a picture is
    /// told them.
    fn facts(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// Returns the moves that the picture shows as numbered choices if [`View::choices`] is set. Of
    /// several legal moves that lead to the same position, only one is included. The picture
    /// numbers them from 1 in this order, so the order must not reveal which moves are good.
    fn choices(&self) -> Vec<Move> {
        Vec::new()
    }

    /// Returns a hash that is equal for positions that differ only by a symmetry of the game, such
    /// as a rotation of the board. The default suits a game that has no symmetry.
    fn canonical_hash(&self) -> u64 {
        hash_of(self.to_string())
    }

    /// Returns a short summary of the moves that a person may type, for the prompt in the terminal.
    fn move_summary(&self) -> String {
        Vec::from_iter(self.legal_moves().into_iter().map(Move::name)).join(" ")
    }

    /// Draws the position for a terminal, with ANSI colours if `coloured` is set.
    fn diagram(&self, coloured: bool) -> String {
        self.marked_diagram(coloured, &[])
    }

    /// Works like [`Position::diagram`], and draws each mark's text on the cells that its move
    /// would fill. The moves must be legal. A named cell has room for three characters, and any
    /// other cell for one.
    fn marked_diagram(&self, coloured: bool, marks: &[(Move, &str)]) -> String;

    /// Draws the picture that is sent to players who see only an image.
    fn picture(&self, view: &View) -> Picture;
}

/// Returns a hash of `value`. Do not save it in a file: it is the same each time the program runs,
/// but may change when the program is rebuilt.
pub fn hash_of(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

/// Plays `moves` in `position`, and makes every forced pass, including one after the last move.
pub fn replay(position: &mut dyn Position, moves: &[Move]) -> Result<(), NotationError> {
    let pass_if_due = |position: &mut dyn Position| {
        if let Status::MustPass(_) = position.status() {
            position.pass();
        }
    };
    pass_if_due(position);
    for (index, &next) in moves.iter().enumerate() {
        if position.try_play(next).is_err() {
            let legal: Vec<_> = position.legal_moves().into_iter().map(Move::name).collect();
            let instead = match legal.as_slice() {
                [] => "the game is over by then".to_owned(),
                legal => format!("the legal moves there are {}", legal.join(" ")),
            };
            let number = index + 1;
            return Err(NotationError(format!("move {number}, {next}, is illegal: {instead}")));
        }
        pass_if_due(position);
    }
    Ok(())
}
