//! The reasons for which the forge (the tool in which models write programs) leaves its loop of
//! writing, checking and repairing early.

use aireversi_tour::toolkit::{Failure, StopKind};

use crate::Files;

pub enum Stop {
    /// A person edited the program's files in the run's `work/` folder. The value is the current
    /// program with those edits applied.
    Edited(Files),
    /// A model server kept failing. The run can be resumed later.
    Outage(String),
    /// An error that retrying cannot fix, such as a wrong setting.
    Fatal(anyhow::Error),
}

impl From<anyhow::Error> for Stop {
    fn from(error: anyhow::Error) -> Self {
        Self::Fatal(error)
    }
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Postponed(why) => Self::Outage(why),
            Failure::Stopped(reason) if reason.kind == StopKind::Misconfigured => {
                Self::Fatal(anyhow::anyhow!(reason.message))
            }
            Failure::Stopped(reason) => Self::Outage(reason.message),
            Failure::Fatal(error) => Self::Fatal(error),
            Failure::Fault(_) | Failure::Quit => unreachable!("only players fail in these ways"),
        }
    }
}
