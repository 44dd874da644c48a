//! Reports which model answered for each player, and its requests, tokens and cost, in the
//! structure that `--json` prints.

use std::collections::BTreeSet;

use aireversi_chat::Thinking;
use serde::Serialize;

use super::table::{Cell, ResultTable, TableBuilder};
use crate::plan::{MODEL_KEY, PlayerSpec};
use crate::record::{History, Identity, Usage};
use crate::text::{Bilingual, Noun, bilingual_dollars, tr};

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
    label: Bilingual,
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
            label: player.bilingual_label(),
            asked_thinking: player.thinking(),
        }));
        (!players.is_empty()).then(|| Self { players, total: history.total(), same_model })
    }

    pub fn table(&self) -> ResultTable {
        let about = tr!(
            "All requests are counted, including health probes and test questions. \
            Thinking tokens are part of the output. If a server does not count them separately, \
            they are estimated from the length of the text.",
            "死活確認やテスト用の質問も含め、すべてのリクエストを数えます。思考トークンは出力の一部です。サーバーが別に数えない場合は、文章の長さから推定します。"
        );
        let mut rows = self.players.clone();
        if rows.len() > 1 {
            rows.push(PlayerUsage {
                label: tr!("All", "合計"),
                usage: self.total,
                ..PlayerUsage::default()
            });
        }
        let count = |count: u64| Some(Cell::from(count.to_string()));
        let thinks = self.total.thinking_tokens > 0;
        TableBuilder::new(&rows)
            .label(tr!("Player", "プレイヤー"), |it| it.label.clone())
            .label(tr!("Answered by", "応答したモデル"), |it| {
                it.model.clone().unwrap_or_default()
            })
            .column(tr!("Requests", "リクエスト数"), |it| count(it.usage.requests))
            .column(tr!("Input tokens", "入力トークン"), |it| count(it.usage.input_tokens))
            .column(tr!("Output tokens", "出力トークン"), |it| count(it.usage.output_tokens))
            .column(tr!("Thinking tokens", "思考トークン"), |it| {
                count(it.usage.thinking_tokens).filter(|_| thinks)
            })
            .column(tr!("Cost", "費用"), |it| Some(bilingual_dollars(it.usage.cost?).into()))
            .build(tr!("Requests and cost", "リクエストと費用"), about)
    }

    pub fn notes(&self) -> Vec<Bilingual> {
        let mut notes = Vec::from_iter(self.same_model.iter().take(MAX_NOTED_PAIRS).map(|[a, b]| {
            tr!("{a} and {b} are the same model with the same settings, so any difference between them is chance.", "{a} と {b} はモデルも設定も同じなので、両者の差は偶然によるものです。")
        }));
        notes.extend(self.players.iter().flat_map(PlayerUsage::notes));
        let unpriced = self.players.iter().filter(|it| it.usage.cost.is_none()).map(|it| &*it.name);
        let unpriced = Bilingual::list(unpriced);
        if self.total.cost.is_some() && !unpriced.is_empty() {
            notes.push(tr!(
                "The total cost leaves out {unpriced}, for which no price is known.",
                "{unpriced} は価格が不明なため、費用の合計に含みません。"
            ));
        }
        if self.total.is_estimate() {
            let requests = Noun::Request.counted(self.total.uncounted_requests);
            let assumed = match self.total.assumed_cost {
                0.0 => Bilingual::default(),
                cost => tr!(
                    " A cost limit counts {} more for that.",
                    "費用の上限の計算では、その分として {} を加えます。",
                    bilingual_dollars(cost)
                ),
            };
            notes.push(tr!("The totals are too low, since {requests} ended without full counts.{assumed}", "{requests}のリクエストで使用量を最後まで取得できなかったため、合計は実際より少なくなっています。{assumed}"
            ));
        }
        notes
    }
}

impl PlayerUsage {
    fn notes(&self) -> Vec<Bilingual> {
        let name = &self.name;
        let mut notes = Vec::new();
        match self.asked_thinking.zip(self.thinking) {
            Some((Thinking::Off, true)) => notes.push(tr!(
                "{name} was told not to think, but did.",
                "{name} は、思考しないよう指示されましたが思考しました。"
            )),
            Some((asked, false)) if asked != Thinking::Off => {
                notes.push(tr!(
                    "{name} was told to think, but no thinking was observed.",
                    "{name} は、思考するよう指示されましたが思考は確認できませんでした。"
                ));
            }
            _ => {}
        }
        // A server may reject one way of requesting thinking and accept another. Each rejected way
        // is listed as a JSON object, which starts with `{`. These entries are skipped, because
        // they matter only if no way worked, and the `match` above adds a note for that case.
        for field in self.unsupported.iter().filter(|field| !field.starts_with('{')) {
            notes.push(match field.as_str() {
                "max_tokens" | "max_completion_tokens" => {
                    tr!("{name} got its token limit under another name than `{field}`.", "{name} には、トークン数の上限を `{field}` とは別の名前で渡しました。")
                }
                _ => {
                    tr!("{name} was asked without `{field}`, which its server does not accept.", "{name} のサーバーは `{field}` を受け付けないため、これを付けずに質問しました。")
                }
            });
        }
        if self.providers.len() > 1 {
            let providers = Bilingual::list(&self.providers);
            notes.push(tr!("{name} was served by several providers ({providers}); `extra.provider` can pin one.", "{name} には複数の提供元（{providers}）が応答しました。`extra.provider` で 1 つに固定できます。"));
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
