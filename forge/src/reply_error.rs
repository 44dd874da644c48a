//! The reasons for which the forge (the tool in which models write programs) refuses a model's
//! reply. A reply is a plan, a file, some functions, a list of search-and-replace edits, or a review.
//! Each message is sent back to the model, as in "Your last reply was refused: it was empty."

#[derive(Debug, thiserror::Error)]
pub enum ReplyError {
    #[error("it was empty")]
    Empty,
    #[error("it was all reasoning, with no answer")]
    OnlyReasoning,
    #[error("the token limit cut it off; be briefer")]
    CutOff,
    #[error("it has a long text and no code block; write one sentence, and then the code block")]
    LongPreamble,
    #[error("it is not the JSON that was asked for: {0}")]
    Json(serde_json::Error),
    /// The plan leaves out this file.
    #[error("it has no steps for {0}")]
    Unplanned(String),
    #[error("it rejects the program, but names no problem in it")]
    NoFinding,
    #[error("edit {edit} names {file:?}, which is not one of the files")]
    UnknownFile { edit: u32, file: String },
    #[error("the search of edit {edit}, {search:?}, is nowhere in {file}")]
    NoMatch { edit: u32, search: String, file: String },
    #[error(
        "the search of edit {edit}, {search:?}, is in {file} more than once. Begin it with the line \
        before the place that you mean, which is one of these:{places}"
    )]
    SeveralMatches { edit: u32, search: String, file: String, places: String },
    #[error("it defines none of the functions of {file}, which are: {names}")]
    NoFunction { file: String, names: String },
    #[error("{file} has several functions named {name}")]
    AmbiguousFunction { file: String, name: String },
    #[error("edit {edit} makes {file} too large, or puts a NUL character into it")]
    InvalidEdit { edit: u32, file: String },
    #[error("it grows {file} from {from} to {to} bytes, and the limit is {max_bytes}")]
    GrowsTooMuch { file: String, from: usize, to: usize, max_bytes: usize },
    #[error("it puts a second copy of some lines into {0}")]
    Duplicates(String),
    #[error("it changes nothing")]
    NoChange,
    #[error("a file must be text, of 1 byte to {} KiB", crate::MAX_FILE_BYTES >> 10)]
    InvalidFile,
    /// The code has a syntax error, with this message from its parser.
    #[error("{0}")]
    Syntax(String),
}
