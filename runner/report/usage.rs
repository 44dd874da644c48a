//! Reports which model answered for each player, and its requests, tokens and cost, in the
//! structure that `--json` prints.

use std::collections::BTreeSet;

use aireversi_chat::Thinking;
use serde::Serialize;

use super::table::{Cell, ResultTable, TableBuilder};
use crate::plan::{MODEL_KEY, PlayerSpec};
use crate::record::{History, Identity, Usage};
use crate::text::{counted, dollars};

/// The maximum number of notes about pairs of players that are the same model.
const MAX_NOTED_PAIRS: usize = 5;

#[derive(Serialize)]
pub struct UsageReport {
    pub players: Vec<PlayerUsage>,
    pub total: Usage,
    /// The pairs of players that use the same model with the same settings.
    same_model: Vec<[String; 2]>,
}

#[derive(Clone, Default, Serialize)]
pub struct PlayerUsage {
    pub name: String,
    #[serde(flatten)]
    pub usage: Usage,
    /// Whether the model was seen to think, which means to write reasoning before an answer.
    thinking: Option<bool>,
    model: Option<String>,
    weights: Option<String>,
    providers: BTreeSet<String>,
    /// The versions of the server's software that the replies reported.
    builds: BTreeSet<String>,
    /// The request fields that the player's server rejected.
    unsupported: BTreeSet<String>,
    #[serde(skip)]
    label: String,
    /// The player's `thinking` setting.
    #[serde(skip)]
    asked_thinking: Option<Thinking>,
}

impl UsageReport {
    /// Returns `None` if no model has been asked anything.
    pub fn of(players: &[PlayerSpec], history: &History) -> Option<Self> {
        let asked =
            Vec::from_iter(players.iter().filter_map(|it| Some((it, history.of(&it.name)?))));
        let mut same_model = Vec::new();
        for (index, (later, later_history)) in asked.iter().enumerate() {
            let duplicate = asked[..index].iter().find(|(earlier, earlier_history)| {
                is_duplicate(earlier, &earlier_history.identity, later, &later_history.identity)
            });
            same_model
                .extend(duplicate.map(|(earlier, _)| [earlier.name.clone(), later.name.clone()]));
        }
        let players = Vec::from_iter(asked.into_iter().map(|(player, history)| PlayerUsage {
            name: player.name.clone(),
            usage: history.usage,
            thinking: history.thinking,
            model: history.identity.model.clone(),
            weights: history.identity.weights.clone(),
            providers: history.providers.clone(),
            builds: history.builds.clone(),
            unsupported: history.unsupported.clone(),
            label: player.label(),
            asked_thinking: player.thinking(),
        }));
        (!players.is_empty()).then(|| Self { players, total: history.total(), same_model })
    }

    pub fn table(&self) -> ResultTable {
        let about = "All requests are counted, including health probes and test questions. \
            Thinking tokens are part of the output. If a server does not count them separately, \
            they are estimated from the length of the text.";
        let mut rows = self.players.clone();
        if rows.len() > 1 {
            rows.push(PlayerUsage {
                label: "All".to_owned(),
                usage: self.total,
                ..PlayerUsage::default()
            });
        }
        let count = |count: u64| Some(Cell::from(count.to_string()));
        let thinks = self.total.thinking_tokens > 0;
        TableBuilder::new(&rows)
            .label("Player", |it| it.label.clone())
            .label("Answered by", |it| it.model.clone().unwrap_or_default())
            .column("Requests", |it| count(it.usage.requests))
            .column("Input tokens", |it| count(it.usage.input_tokens))
            .column("Output tokens", |it| count(it.usage.output_tokens))
            .column("Thinking tokens", |it| count(it.usage.thinking_tokens).filter(|_| thinks))
            .column("Cost", |it| Some(dollars(it.usage.cost?).into()))
            .build("Requests and cost", about)
    }

    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::from_iter(self.same_model.iter().take(MAX_NOTED_PAIRS).map(|[a, b]| {
            format!("{a} and {b} are the same model with the same settings, so any difference between them is chance.")
        }));
        notes.extend(self.players.iter().flat_map(PlayerUsage::notes));
        let unpriced = self.players.iter().filter(|it| it.usage.cost.is_none()).map(|it| &*it.name);
        let unpriced = Vec::from_iter(unpriced).join(", ");
        if self.total.cost.is_some() && !unpriced.is_empty() {
            notes.push(format!(
                "The total cost leaves out {unpriced}, for which no price is known."
            ));
        }
        if self.total.is_estimate() {
            let requests = counted(self.total.uncounted_requests, "request");
            let assumed = match self.total.assumed_cost {
                0.0 => String::new(),
                cost => format!(" A cost limit counts {} more for that.", dollars(cost)),
            };
            notes.push(format!(
                "The totals are too low, since {requests} ended without full counts.{assumed}"
            ));
        }
        notes
    }
}

impl PlayerUsage {
    fn notes(&self) -> Vec<String> {
        let name = &self.name;
        let mut notes = Vec::new();
        match self.asked_thinking.zip(self.thinking) {
            Some((Thinking::Off, true)) => {
                notes.push(format!("{name} was told not to think, but did."))
            }
            Some((asked, false)) if asked != Thinking::Off => {
                notes.push(format!("{name} was told to think, but no thinking was observed."));
            }
            _ => {}
        }
        // A server may reject one way of requesting thinking and accept another. Each rejected way
        // is listed as a JSON object, which starts with `{`. These entries are skipped, because
        // they matter only if no way worked, and the `match` above adds a note for that case.
        for field in self.unsupported.iter().filter(|field| !field.starts_with('{')) {
            notes.push(match field.as_str() {
                "max_tokens" | "max_completion_tokens" => {
                    format!("{name} got its token limit under another name than `{field}`.")
                }
                _ => {
                    format!("{name} was asked without `{field}`, which its server does not accept.")
                }
            });
        }
        if self.providers.len() > 1 {
            let providers = Vec::from_iter(self.providers.iter().cloned()).join(", ");
            notes.push(format!("{name} was served by several providers ({providers}); `extra.provider` can pin one."));
        }
        notes
    }
}

/// Returns whether two players use the same model with the same settings.
fn is_duplicate(
    a: &PlayerSpec,
    a_identity: &Identity,
    b: &PlayerSpec,
    b_identity: &Identity,
) -> bool {
    let differences = a.differences(b);
    let hashes =
        |player: &PlayerSpec| BTreeSet::from_iter(player.fingerprint.sha256.values().cloned());
    let args = |player: &PlayerSpec| Some(player.model.as_ref()?.managed()?.args.clone());
    let has_file =
        |player: &PlayerSpec| player.model.as_ref().and_then(|it| it.managed()?.file()).is_some();
    // Model files are compared by their hashes below, because a file's name does not identify its
    // contents.
    let is_same_model =
        differences.is_empty() || (has_file(a) && has_file(b)) || a_identity.is_same_as(b_identity);
    is_same_model
        && differences.iter().all(|key| key == MODEL_KEY)
        && a.program == b.program
        && hashes(a) == hashes(b)
        && args(a) == args(b)
}
