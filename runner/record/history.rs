//! Summarises the request log (`requests.jsonl`) for each player: which model answered, with which
//! settings, and at what cost.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt;
use std::path::PathBuf;

use super::lines::read_lines;
use super::requests::{FIX, REQUESTS_FILE};
use super::{Outcome, PeakUsage, Purpose, RequestRecord, Usage};
use crate::diagnostic::Diagnostic;
use crate::plan::{Observed, RunSpec};

#[derive(Default)]
pub struct History(BTreeMap<String, PlayerHistory>);

#[derive(Default)]
pub struct PlayerHistory {
    pub usage: Usage,
    pub peak: PeakUsage,
    /// The known cost of the questions of each game or trial, in US dollars, by its id.
    cost_by_id: HashMap<u64, f64>,
    /// The model that first answered.
    pub identity: Identity,
    /// The hosting providers to which a routing service, such as OpenRouter, passed the questions.
    /// Requests that only test the server are left out.
    pub providers: BTreeSet<String>,
    /// The versions of the server's software that the replies reported.
    pub builds: BTreeSet<String>,
    /// Whether the model thought (wrote reasoning before its answer) about any question. This is
    /// `None` until it has answered a question.
    pub thinking: Option<bool>,
    /// Whether the model was expected to think when it was asked its questions. This is `None`
    /// until it has answered a question.
    pub expects_thinking: Option<bool>,
    /// The form of constrained decoding (forcing a reply into JSON) that was used for the latest
    /// question.
    pub constraint: Option<String>,
    /// The request fields that the server refused, such as `temperature`.
    pub unsupported: BTreeSet<String>,
    /// Whether at least one reply to a question was complete, rather than cut off.
    pub has_complete_reply: bool,
    /// The number of replies about a board, and how many of them were cut off.
    pub(super) replies: u32,
    pub(super) cut_off_replies: u32,
    /// Whether the player's local server has passed the health check that asks for the colour of a
    /// red picture.
    pub passed_image_check: bool,
}

/// The model that a server runs, as far as the server reports it.
#[derive(Clone, Default, PartialEq)]
pub struct Identity {
    pub model: Option<String>,
    /// The digest or path of the weights.
    pub weights: Option<String>,
}

impl History {
    /// Reads the folders of one run, which has several if it was split between machines. A request
    /// that is in more than one folder counts once.
    pub fn read(folders: &[PathBuf]) -> anyhow::Result<Self> {
        let mut history = Self::default();
        let mut seen = HashSet::new();
        for folder in folders {
            read_lines(&folder.join(REQUESTS_FILE), FIX, |record: RequestRecord, _| {
                let first = history.of(&record.player).and_then(|it| it.identity.model.as_ref());
                if let Some((first, other)) = first.zip(record.served.model.as_ref())
                    && first != other
                    && record.outcome != Outcome::OtherModel
                {
                    let player = &record.player;
                    let cause = format!(
                        "{player} is `{other}` in {}, and `{first}` elsewhere",
                        folder.display()
                    );
                    return Err(Diagnostic::new(cause)
                        .fix("give each folder in a separate command")
                        .into());
                }
                if folders.len() == 1
                    || seen.insert((record.time, record.player.clone(), record.game))
                {
                    history.add(&record);
                }
                Ok(())
            })?;
        }
        Ok(history)
    }

    pub(super) fn add(&mut self, record: &RequestRecord) {
        let player = self.0.entry(record.player.clone()).or_default();
        player.usage += &record.usage;
        player.peak.update(&record.usage);
        if let (Purpose::Question, Some(id), Some(cost)) =
            (record.purpose, record.game, record.usage.cost)
        {
            *player.cost_by_id.entry(id).or_default() += cost;
        }
        player.passed_image_check |= record.passed_image_check;
        player.unsupported.extend(record.unsupported.iter().cloned());
        if !matches!(record.outcome, Outcome::Answered | Outcome::CutOff | Outcome::Rejected) {
            return;
        }
        player.identity.update(record);
        if record.purpose.shows_a_board() {
            player.providers.extend(record.served.provider.clone());
            player.replies += 1;
            player.cut_off_replies += u32::from(record.outcome == Outcome::CutOff);
        }
        player.builds.extend(record.served.build.clone());
        if record.purpose == Purpose::Question {
            *player.thinking.get_or_insert_default() |= record.thinking;
            player.expects_thinking = Some(record.expects_thinking);
            player.constraint.clone_from(&record.constraint);
            player.has_complete_reply |= record.outcome != Outcome::CutOff;
        }
    }

    pub(super) fn players(&self) -> impl Iterator<Item = &PlayerHistory> {
        self.0.values()
    }

    pub fn of(&self, player: &str) -> Option<&PlayerHistory> {
        self.0.get(player)
    }

    /// Returns what a player's questions in one game or trial cost, if that is known.
    pub fn cost(&self, player: &str, id: u64) -> Option<f64> {
        self.of(player)?.cost_by_id.get(&id).copied()
    }

    /// Returns each player's name with the highest cost and token count of any one of its requests.
    pub fn peaks(&self) -> impl Iterator<Item = (&String, PeakUsage)> {
        self.0.iter().map(|(name, player)| (name, player.peak))
    }

    pub fn total(&self) -> Usage {
        let mut total = Usage::default();
        self.0.values().for_each(|player| total += &player.usage);
        total
    }

    /// Stores what was observed of each player in its spec, for use in labels and comparisons.
    pub fn annotate(&self, run_spec: &mut RunSpec) {
        for player in run_spec.players_mut() {
            let Some(history) = self.of(&player.name) else { continue };
            player.observed = Observed {
                thinking: history.thinking,
                expects_thinking: history.expects_thinking == Some(true),
                constraint: history.constraint.clone(),
                refuses_temperature: history.unsupported.contains("temperature"),
                refuses_thinking: history.unsupported.contains("thinking"),
            };
        }
    }
}

impl Identity {
    /// Fills in unknown fields from a request's record. If the record shows a different model, this
    /// changes nothing and returns a description of the difference.
    pub fn update(&mut self, record: &RequestRecord) -> Option<String> {
        let new = Self { model: record.served.model.clone(), weights: record.weights.clone() };
        let differ = |a: &Option<String>, b: &Option<String>| a.is_some() && b.is_some() && a != b;
        if differ(&self.model, &new.model) || differ(&self.weights, &new.weights) {
            return Some(format!("it was {self}, and is now {new}"));
        }
        self.model = self.model.take().or(new.model);
        self.weights = self.weights.take().or(new.weights);
        None
    }

    /// Returns whether `self` and `other` are known to be the same model. If the weights of both
    /// are known, only the weights are compared. Otherwise the model names are compared.
    pub fn is_same_as(&self, other: &Self) -> bool {
        match self.weights.as_ref().zip(other.weights.as_ref()) {
            Some((weights, other_weights)) => weights == other_weights,
            None => self.model.is_some() && self.model == other.model,
        }
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`{}`", self.model.as_deref().unwrap_or("unnamed"))?;
        self.weights.as_ref().map_or(Ok(()), |weights| write!(f, " ({weights})"))
    }
}
