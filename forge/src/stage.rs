//! The things that a model can be asked to do, and what its reply to each of them changes.

use std::fmt;

use crate::contract::Contract;
use crate::job::Role;
use crate::journal::Call;
use crate::replies::{self, Patch, Plan, Review};
use crate::{Files, ReplyError, edits, functions};

/// A variant with a string is about the file of that name.
#[derive(Clone, PartialEq)]
pub enum Stage {
    Plan,
    /// Writes a file that does not exist yet.
    Write(String),
    /// Repairs any files with search-and-replace edits.
    Edit,
    /// Repairs a file by replacing some of its functions.
    RewriteFunctions(String),
    /// Repairs a file by writing all of it again.
    Rewrite(String),
    /// Replaces a file with one that is written without seeing the old one.
    WriteAfresh(String),
    Review,
}

/// What a usable reply holds.
pub enum Outcome {
    Plan(Plan),
    /// All files of the program, with the reply's changes.
    Files(Files),
    Review(Review),
}

impl Stage {
    /// Finds the stage that has this name in the journal.
    pub fn named(name: &str, contract: &Contract) -> Option<Self> {
        let about_a_file = [Self::Write, Self::RewriteFunctions, Self::Rewrite, Self::WriteAfresh];
        let stages =
            contract.files.keys().flat_map(|file| about_a_file.map(|stage| stage(file.clone())));
        stages.chain([Self::Plan, Self::Edit, Self::Review]).find(|stage| stage.to_string() == name)
    }

    pub fn role(&self) -> Role {
        match self {
            Self::Plan | Self::Review => Role::Planner,
            Self::Write(_) | Self::WriteAfresh(_) => Role::Writer,
            Self::Edit | Self::RewriteFunctions(_) | Self::Rewrite(_) => Role::Repairer,
        }
    }

    /// Returns whether this stage counts as a repair round.
    pub fn is_repair(&self) -> bool {
        !matches!(self, Self::Plan | Self::Write(_) | Self::Review)
    }

    /// Returns whether the rest of an unfinished answer is not worth waiting for.
    pub fn can_stop_at(&self, answer: &str, draft: &Files) -> bool {
        match self {
            _ if self.has_long_preamble(answer) => true,
            Self::Write(name) | Self::Rewrite(name) | Self::WriteAfresh(name) => {
                replies::is_past_file(answer, name, text_of(draft, name))
            }
            _ => false,
        }
    }

    fn has_long_preamble(&self, answer: &str) -> bool {
        matches!(self, Self::Rewrite(_) | Self::RewriteFunctions(_))
            && replies::has_long_preamble(answer)
    }

    /// Returns the JSON schema that the reply must follow, if the reply is to be JSON.
    pub fn schema(&self, contract: &Contract) -> Option<serde_json::Value> {
        match self {
            Self::Plan => Some(Plan::schema(contract)),
            Self::Edit => Some(Patch::schema(contract)),
            Self::Review => Some(Review::schema(contract)),
            _ => None,
        }
    }

    /// Reads a reply to this stage. A resumed run reads its saved replies again, so what a usable
    /// reply means must never change.
    pub fn read(
        &self,
        call: &Call,
        contract: &Contract,
        draft: &Files,
    ) -> Result<Outcome, ReplyError> {
        if self.has_long_preamble(replies::answer_text(call)?) {
            return Err(ReplyError::LongPreamble);
        }
        let (name, code) = match self {
            Self::Plan => return Plan::read(call, contract).map(Outcome::Plan),
            Self::Review => return Review::read(call).map(Outcome::Review),
            Self::Edit => {
                return edits::apply(draft, &Patch::read(call)?.edits).map(Outcome::Files);
            }
            Self::RewriteFunctions(name) => {
                (name, functions::replace(name, text_of(draft, name), &replies::all_code(call)?)?)
            }
            Self::Write(name) | Self::Rewrite(name) | Self::WriteAfresh(name) => {
                (name, replies::file(call, name, text_of(draft, name))?)
            }
        };
        let mut files = draft.clone();
        match files.insert(name.clone(), code.clone()) == Some(code) {
            true => Err(ReplyError::NoChange),
            false => Ok(Outcome::Files(files)),
        }
    }
}

/// Returns the text of a file, which is empty if the file has not been written yet.
fn text_of<'a>(files: &'a Files, name: &str) -> &'a str {
    files.get(name).map_or("", String::as_str)
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Plan => write!(f, "plan"),
            Self::Write(name) => write!(f, "write {name}"),
            Self::Edit => write!(f, "repair"),
            Self::RewriteFunctions(name) => write!(f, "rewrite functions of {name}"),
            Self::Rewrite(name) => write!(f, "rewrite {name}"),
            Self::WriteAfresh(name) => write!(f, "write {name} afresh"),
            Self::Review => write!(f, "review"),
        }
    }
}
