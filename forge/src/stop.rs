//! The forge is the tool in which models write programs, in a loop of writing, checking and
//! repairing. This module lists the events that interrupt that loop.

use aireversi_tour::toolkit::{Diagnostic, Failure, StopKind};

pub enum Stop {
    /// A model cannot be asked for now, for example because its server kept failing or its quota is
    /// used up. The value is the message to show. The run can be resumed later.
    ModelUnavailable(String),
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
            Failure::Postponed(why) => Self::ModelUnavailable(why),
            Failure::Stopped(reason) if reason.kind == StopKind::Misconfigured => {
                Self::Fatal(Diagnostic::new(reason.message).into())
            }
            Failure::Stopped(reason) => Self::ModelUnavailable(reason.message),
            Failure::Fatal(error) => Self::Fatal(error),
            Failure::Fault(_) | Failure::Quit => unreachable!("only players fail in these ways"),
        }
    }
}
