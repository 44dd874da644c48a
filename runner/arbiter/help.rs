//! The help that a person may take in a single game: hints, and taking moves back.
//!
//! A request for help is saved in the game's journal like an answer, and nothing is ever removed
//! for it. A resumed game therefore replays the moves that were taken back, and takes them back
//! again, without asking anybody.

use aireversi_games::{Seat, Status};
use serde::{Deserialize, Serialize};

use super::{Arbiter, GameClock, OwnMoves, Response, TurnLog};
use crate::plan::first_position;
use crate::text::{Bilingual, counted, tr};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Help {
    /// Shows the score of every legal move.
    Hint,
    /// Returns to the last turn in which a person moved.
    TakeBack,
}

/// How often each kind of help was taken in a game.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct HelpCounts {
    pub take_backs: u32,
    pub hints: u32,
}

/// One line of a game's journal.
#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "it is neither an answer nor a request for help")]
pub enum JournalEntry {
    Answer(Response),
    Help { help: Help },
}

/// The state at the start of a person's turn, as far as the earlier moves do not determine it.
pub(super) struct Checkpoint {
    turns: usize,
    clocks: Vec<GameClock>,
    own_moves: Vec<Option<OwnMoves>>,
}

impl HelpCounts {
    pub fn of(journal: &[JournalEntry]) -> Self {
        let mut counts = Self::default();
        for entry in journal {
            if let JournalEntry::Help { help } = entry {
                counts.add(*help);
            }
        }
        counts
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn add(&mut self, help: Help) {
        match help {
            Help::Hint => self.hints += 1,
            Help::TakeBack => self.take_backs += 1,
        }
    }

    /// Returns a phrase such as "2 take-backs and 1 hint", or `None` if no help was taken.
    pub fn phrase(self) -> Option<Bilingual> {
        let kinds = [(self.take_backs, "take-back", "待った"), (self.hints, "hint", "ヒント")];
        let taken = kinds.into_iter().filter(|&(count, ..)| count > 0);
        let parts = taken.map(|(count, noun, japanese)| {
            let english = counted(count.into(), noun);
            tr!("{english}", "{japanese} {count} 回")
        });
        Some(Bilingual::join(parts, tr!(" and ", "と"))).filter(|phrase| !phrase.is_empty())
    }

    pub fn note(self) -> Option<Bilingual> {
        let help = self.phrase()?;
        Some(tr!(
            "The game was played with {help}, so it counts in no rating.",
            "この対局では{help}を使ったため、レーティングには含めません。"
        ))
    }
}

impl Arbiter<'_> {
    /// Returns the state to which a take-back returns after this turn, if it is a person's.
    pub(super) fn checkpoint(&self, seat: Seat) -> Option<Checkpoint> {
        self.scheduled.seats[seat].spec.is_human().then(|| Checkpoint {
            turns: self.turns.len(),
            clocks: self.clocks.clone(),
            own_moves: self.own_moves.clone(),
        })
    }

    /// Returns to the last turn in which a person moved, with both clocks as they were then.
    pub(super) fn take_back(&mut self) -> anyhow::Result<()> {
        self.log = TurnLog::default();
        let Some(Checkpoint { turns, clocks, own_moves }) = self.checkpoints.pop() else {
            return Ok(());
        };
        self.clocks = clocks;
        self.own_moves = own_moves;
        self.turns.truncate(turns);
        self.history.truncate(turns);
        self.position = first_position(self.game, self.scheduled.start, self.scheduled.game_seed)?;
        for &(_, played) in &self.history {
            match played {
                Some(played) => self.position.try_play(played)?,
                None => self.position.pass(),
            }
        }
        debug_assert!(matches!(self.position.status(), Status::ToMove(_)));
        Ok(())
    }
}
