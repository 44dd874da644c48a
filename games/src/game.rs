//! What a referee needs to know of any game.

use std::fmt;
use std::ops::RangeInclusive;

use crate::{Assets, Evaluator, GameInfo, Picture, View};

/// A place at the table: an index into [`Game::sides`].
pub type Seat = usize;

/// A move that is well written, but not yet known to be legal anywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub(crate) code: u16,
    pub(crate) name: &'static str,
}

impl Move {
    /// Makes a game's moves from their names.
    pub(crate) const fn numbered<const N: usize>(names: [&'static str; N]) -> [Self; N] {
        let mut moves = [Self { code: 0, name: "" }; N];
        let mut index = 0;
        while index < N {
            moves[index] = Self { code: index as u16, name: names[index] };
            index += 1;
        }
        moves
    }

    /// The move as the protocol and the record write it.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// Its place in [`Game::all_moves`].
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
    /// This seat has no move, and the game goes on after [`Position::pass`].
    MustPass(Seat),
    /// The game has ended.
    Over {
        /// `None` in a draw, and in a game with one seat.
        winner: Option<Seat>,
    },
}

/// The rules do not allow this move here.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0} is not legal here")]
pub struct IllegalMove(pub Move);

/// Text that is no position or no playable sequence of moves.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct NotationError(pub(crate) String);

/// A game's fixed facts and its notation.
pub trait Game: Sync {
    /// The name used in files and in the protocol.
    fn name(&self) -> &'static str;

    /// One name for each seat, in seat order.
    fn sides(&self) -> &'static [&'static str];

    /// Whether it has one seat, and so no winner.
    fn is_solo(&self) -> bool {
        self.sides().len() == 1
    }

    /// What its board, moves and results consist of.
    fn info(&self) -> &'static GameInfo;

    /// Its prompts, openings and scripts.
    fn assets(&self) -> &'static Assets;

    /// Its own evaluator. A game that needs an engine has none here, and gets it from a player's crate.
    fn evaluator(&self) -> Option<&'static Evaluator> {
        None
    }

    /// The number of turns that one seat may have from here, in a game that fills its board.
    /// `max_turns` is the run's limit, for a game that need not end.
    fn turns_left(&self, position: &dyn Position, _max_turns: Option<u32>) -> RangeInclusive<u64> {
        let cells = self.parse_cells(&position.to_string()).unwrap_or_default();
        let empty = cells.matches('-').count() as u64;
        // A seat has more than its share of the turns if the other has to pass.
        empty / self.sides().len() as u64..=empty
    }

    /// The first position. The seed decides all that the game leaves to chance.
    fn start(&self, seed: u64) -> Box<dyn Position>;

    /// Reads a position as it displays.
    fn parse_position(&self, text: &str) -> Result<Box<dyn Position>, NotationError>;

    /// Every move that can be written: what a blind guess chooses among.
    fn all_moves(&self) -> &'static [Move];

    /// The cells of a position as someone wrote it down, row by row: a letter for each, with `-`
    /// for an empty one and `?` for one that the writer was unsure of.
    fn parse_cells(&self, text: &str) -> Option<String> {
        let info = self.info();
        let cells = text.split_whitespace().next()?.to_ascii_uppercase().replace('.', "-");
        let is_known = |cell| info.marks.contains(cell) || cell == '-' || cell == '?';
        (cells.len() == info.columns.len() * info.rows && cells.chars().all(is_known))
            .then_some(cells)
    }

    /// Reads one move, in any letter case.
    fn parse_move(&self, text: &str) -> Option<Move> {
        self.all_moves().iter().copied().find(|known| known.name.eq_ignore_ascii_case(text))
    }

    /// Reads what [`Game::transcript`] writes, without checking the moves against the rules.
    ///
    /// The default suits a game whose moves all have names of one length.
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

/// A game in progress. It displays as the protocol's `POSITION`.
pub trait Position: fmt::Display + Send + Sync {
    /// What happens next.
    fn status(&self) -> Status;

    /// The moves of the seat to move, always in the same order.
    fn legal_moves(&self) -> Vec<Move>;

    /// Whether a move is among [`Position::legal_moves`].
    fn is_legal(&self, chosen: Move) -> bool;

    /// For a move that is not legal, why not, in a word or two.
    fn why_illegal(&self, chosen: Move) -> &'static str;

    /// Plays a move, or leaves the position as it was.
    fn try_play(&mut self, chosen: Move) -> Result<(), IllegalMove>;

    /// Hands the turn on.
    ///
    /// # Panics
    /// Unless the status is [`Status::MustPass`].
    fn pass(&mut self) {
        panic!("no pass is due in {self}");
    }

    /// Each seat's points: final once the game is over, else as they stand.
    fn score(&self) -> Vec<u32>;

    /// A figure for each of [`GameInfo::metrics`].
    fn metrics(&self) -> Vec<u32> {
        Vec::new()
    }

    /// What a person at the table is told, and so every player: a word for each of [`GameInfo::facts`].
    fn facts(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// The legal moves that differ in their outcome, as a picture with choices numbers them from 1.
    /// Their order tells nothing of their worth.
    fn choices(&self) -> Vec<Move> {
        Vec::new()
    }

    /// What a person may type, in short.
    fn options(&self) -> String {
        Vec::from_iter(self.legal_moves().into_iter().map(Move::name)).join(" ")
    }

    /// The position as lines for a terminal, with ANSI colours if `coloured`.
    fn diagram(&self, coloured: bool) -> String;

    /// The position as a player that sees only a picture is shown it.
    fn picture(&self, view: &View) -> Picture;
}

/// Plays `moves` onto `position`, passing wherever a seat must, also after the last move.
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
