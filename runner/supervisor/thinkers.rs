//! Decides which players' models are expected to think (to write reasoning before the answer). The
//! runner does not send such a model its low default temperature, because a low temperature makes
//! it repeat itself.
//!
//! The decision rests on the player's `thinking` setting and on the test requests (such as the
//! warm-up) that come before its first real question. It then holds for the rest of the run, so
//! that all its questions are asked alike.

use std::collections::{HashMap, HashSet};

use aireversi_chat::Thinking;

use super::{Caller, ModelUser, Server};
use crate::record::{History, Purpose};

pub(super) struct Thinkers {
    /// The players that are told to think, or have been seen to think.
    known: HashSet<String>,
    /// The decision for each player that has been asked a real question.
    decided: HashMap<String, bool>,
}

impl Thinkers {
    pub fn new(users: &[ModelUser], history: &History) -> Self {
        let is_told = |user: &&ModelUser| user.thinking.is_some_and(|it| it != Thinking::Off);
        let earlier =
            |user: &ModelUser| Some((user.name.clone(), history.of(&user.name)?.expects_thinking?));
        Self {
            known: users.iter().filter(is_told).map(|user| user.name.clone()).collect(),
            decided: users.iter().filter_map(earlier).collect(),
        }
    }
}

impl Server {
    /// Returns whether the caller's model is expected to think. The first call for a real question
    /// fixes the result for that player.
    pub fn expects_thinking(&self, caller: &Caller) -> bool {
        let mut thinkers = self.thinkers.lock().unwrap();
        if let Some(&decision) = thinkers.decided.get(caller.player) {
            return decision;
        }
        let thinks = thinkers.known.contains(caller.player);
        if caller.purpose == Purpose::Question {
            thinkers.decided.insert(caller.player.to_owned(), thinks);
        }
        thinks
    }

    /// Notes that the model thought in its reply to `caller`.
    pub(super) fn note_thinking(&self, caller: &Caller) {
        // A health probe (a test question for the server) is sent with the lowest `thinking`
        // setting of the players that share the server. If the model thinks even then, it is taken
        // to think for all of them. The exception is a player with no `thinking` setting: it gets
        // the server's default, which a probe that was sent with a setting does not show.
        let is_shown_to_think = |user: &&ModelUser| match caller.purpose {
            Purpose::Health => self.least_thinking().is_none() || user.thinking.is_some(),
            _ => user.name == caller.player,
        };
        let names = self.users.iter().filter(is_shown_to_think).map(|user| user.name.clone());
        self.thinkers.lock().unwrap().known.extend(names);
    }
}
