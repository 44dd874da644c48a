//! The reasons for which a file of Reversi games, or one game in it, is refused.

use crate::NotationError;

/// A fault in a file of games. The format of a file is guessed from its content, so many messages
/// say what the content "seems to be".
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum FileError {
    #[error(transparent)]
    Notation(#[from] NotationError),
    #[error("this seems to be {0}, which is not a format of Reversi games that can be read")]
    Unsupported(OtherFormat),
    #[error("this seems to be a game other than Reversi")]
    OtherGame,
    #[error("this line holds neither moves nor a position")]
    UnknownLine,
    #[error("this seems to be a game with its squares written as numbers, such as 56 for f5")]
    NumericMoves,
    #[error("this seems to be a board of digits, and programs differ on which digit is Black")]
    DigitBoard,
    #[error("this seems to be a game from the mirrored start, which has Black on d4 and e5")]
    MirroredStart,
    #[error("this seems to be a numbered list of transcripts")]
    NumberedList,
    #[error("this line may continue the game above it, or may be a game of its own")]
    UnclearContinuation,
    #[error("the text after `;` may be moves, or may be a comment")]
    MovesInComment,
    #[error("this text seems to be a game, but it is outside `(;` and `;)`")]
    MovesBetweenGames,
    #[error("this move comes after what seems to be the result of its game")]
    MovesAfterResult,
    #[error("this `{open}` has no matching `{close}`")]
    Unclosed { open: &'static str, close: &'static str },
    #[error("this game has neither moves nor a starting position")]
    NoMoves,
    #[error("a pass comes before move {number}, but the side to move has a legal move there")]
    UnforcedPass { number: usize },
    #[error("move {number} is written for the side that is not to move")]
    WrongSide { number: usize },
    #[error("discs are added or removed after the start of this game")]
    EditedBoard,
    #[error("this board does not say which side is to move")]
    NoSideToMove,
    #[error("this line names a side to move, but belongs to no board")]
    NoBoard,
    #[error("this board uses both {0:?} and {1:?} for the same colour")]
    MixedMarks(char, char),
    #[error("this seems to be a diagram, but it does not have rows 1 to 8 from top to bottom")]
    DiagramRows,
    #[error("this FEN does not have 8 rows of 8 squares, written with p, P and digits")]
    FenRows,
    #[error("this seems to be a table, but none of its columns holds moves or positions")]
    NoGameColumn,
    #[error("this seems to be a table with moves or positions in several columns")]
    SeveralGameColumns,
    #[error("the cells of this row do not match the columns of the table")]
    MisalignedRow,
    #[error("a quoted cell of this row seems to contain further rows of the table")]
    RowsInCell,
    #[error("{0:?} under fallback_turns is not the number of a move of this game")]
    FallbackTurn(String),
    /// Egaroucid is a Reversi program that saves its games as JSON.
    #[error("this seems to be a game saved by Egaroucid, but its entry {0:?} is not a valid board")]
    EgaroucidBoard(String),
    #[error("this seems to be JSON, but it is damaged: {0}")]
    Json(String),
}

/// A format that is recognised only so that an error can name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum OtherFormat {
    #[error("the JSON of Othello Quest")]
    QuestJson,
    #[error("JSON that Egaroucid did not write")]
    Json,
    #[error("HTML or XML")]
    Markup,
    #[error("a ZIP archive or a spreadsheet workbook")]
    Zip,
    #[error("a gzip archive")]
    Gzip,
    #[error("a PDF document")]
    Pdf,
    #[error("a picture")]
    Picture,
}

impl OtherFormat {
    /// Recognises a binary format by the bytes that its files start with.
    pub fn of_binary(file: &[u8]) -> Option<Self> {
        match file {
            [b'P', b'K', 3, 4, ..] => Some(Self::Zip),
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [b'%', b'P', b'D', b'F', b'-', ..] => Some(Self::Pdf),
            [0x89, b'P', b'N', b'G', ..] | [0xff, 0xd8, 0xff, ..] => Some(Self::Picture),
            _ => None,
        }
    }
}

impl FileError {
    /// Returns what the user can do about the fault.
    pub fn fix(&self) -> &'static str {
        match self {
            Self::Unsupported(OtherFormat::Zip) => "unpack it, or save the sheet as CSV",
            Self::Unsupported(OtherFormat::Gzip) => "unpack it",
            Self::Unsupported(_) | Self::NumericMoves => {
                "write the moves of each game on one line, as in f5d6c3"
            }
            Self::UnknownLine => "correct it, or begin it with # to make it a comment",
            Self::DigitBoard | Self::MixedMarks(..) => {
                "write X for Black, O for White and - for an empty square"
            }
            Self::MirroredStart => {
                "write its start before the moves: \
                 ---------------------------XO------OX--------------------------- X"
            }
            Self::NumberedList => "remove the number before each transcript",
            Self::UnclearContinuation => {
                "write each game on one line, or number its moves as in `1. f5 d6`; put an empty line between two games"
            }
            Self::MovesInComment => "remove the `;` if they are moves, or else replace it with #",
            Self::MovesBetweenGames => "restore its `(;`, or move it to a file of its own",
            Self::MovesAfterResult => "put notes in {braces}, and begin each game with `1.`",
            Self::NoSideToMove => "write X or O after the board, or b or w after a FEN",
            Self::NoGameColumn => "add a column named transcript, with moves such as f5d6c3",
            // `transcript` and `start` are the names to give to the two columns.
            Self::SeveralGameColumns => {
                "name the column of moves `transcript`, and a column of starting positions `start`"
            }
            Self::MisalignedRow => "put each cell that contains the separator in double quotes",
            Self::RowsInCell => "close or remove the quote, or write the cell on one line",
            _ => "correct or remove it",
        }
    }
}
