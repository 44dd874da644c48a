//! Leaving the loop before its end.

use aireversi_tour::toolkit::{Failure, StopKind};

use crate::Files;

pub enum Stop {
    /// A person has changed the files, which are now these.
    Edited(Files),
    Outage(String),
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
            Failure::Fault(_) | Failure::Quit => unreachable!("only players fail so"),
        }
    }
}
