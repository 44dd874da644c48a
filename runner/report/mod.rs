//! Builds reports, using only the contents of run folders.
//!
//! A run is a tournament or a probe. A probe asks players about fixed positions instead of playing
//! games, and each of its questions is a trial.

mod assessment;
mod frame;
mod headline;
mod leaderboard;
mod page;
mod probe;
pub mod review;
mod same_moves;
mod single_game;
mod table;
mod tournament;
mod usage;

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

pub use frame::{Frame, escape_for_display};
pub use leaderboard::{Leaderboard, LeaderboardOptions};
pub use page::{PAGE_FILE, VIEWER_SCRIPT, VIEWER_STYLE};
pub use tournament::{PairTally, standings};

use crate::assess::{Grader, Grades};
use crate::diagnostic::Diagnostic;
use crate::plan::{PlayerSpec, RunSpec};
use crate::record::{
    History, Incident, IncidentKind, LineOffset, read_common_run_spec, read_incidents,
};
use crate::schedule::TrialKey;
use crate::text::{Bilingual, Noun, counted, printable, tr};
use assessment::Assessment;
use single_game::SingleGame;
use table::ResultTable;
pub use usage::UsageReport;

/// The maximum number of notes that say that two models were asked with different settings, which
/// makes their comparison unfair.
const MAX_UNFAIR_PAIRS: usize = 5;

/// The legend for the terminal. The HTML report has an explanation next to each table instead.
const PROBE_LEGEND: &str = "\
Own moves: the turns in which the player named a legal move within its attempts.
Chance: what random guesses would score in the same positions.
In other positions: what the same answers score where they were not given, and so without sight.
p-value: the probability that a blind player would do as well. Under 0.01 counts as sight.";

/// The results of a run. `Display` formats them for the terminal, and `Serialize` produces the
/// output of `--json`.
#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    summary: Summary,
    /// How well each player sees and plays. A tournament assesses only the players that see a
    /// picture or have a model, and a probe assesses all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    players: Vec<Assessment>,
    /// The grader behind the figures of `players`, if any move of theirs was graded.
    #[serde(skip_serializing_if = "Option::is_none")]
    grader: Option<Grader>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<UsageReport>,
    /// The result and review that replace the standings, if the run is one finished game.
    #[serde(flatten)]
    pub single_game: Option<SingleGame>,
    #[serde(skip)]
    pub run_spec: RunSpec,
    #[serde(skip)]
    grades: Grades,
    /// What happened to the model servers, such as restarts, oldest first.
    #[serde(skip)]
    incidents: Vec<Incident>,
    #[serde(skip)]
    replays: Replays,
    #[serde(skip)]
    shows_details: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Summary {
    Tournament(Box<tournament::Summary>),
    Probe(probe::Summary),
}

/// The games or trials that the HTML report may include as replays.
enum Replays {
    /// The games in order of priority.
    Games(Vec<tournament::SelectedGame>),
    Trials(Vec<(TrialKey, LineOffset)>),
}

#[derive(Default)]
pub struct ReportOptions {
    /// The ids of games that the HTML report must include, regardless of its size limit.
    pub games: Vec<u64>,
    /// The player whose rating is to be 0, in place of the one that the tournament names.
    pub anchor: Option<String>,
    /// Whether the terminal shows all the tables of a probe, and not only its headline.
    pub details: bool,
}

impl Report {
    /// Builds the report from the folders of one tournament or probe.
    pub fn of(folders: &[PathBuf], options: &ReportOptions) -> anyhow::Result<Self> {
        let (mut run_spec, shards) = read_common_run_spec(folders)?;
        let mut incidents = BTreeMap::new();
        let wanted = &options.games;
        match (&mut run_spec, &options.anchor) {
            (RunSpec::Tournament(plan), Some(_)) if plan.game.is_solo() => {
                return Err(Diagnostic::new("a solo game has no ratings")
                    .fix("remove --anchor")
                    .into());
            }
            (RunSpec::Tournament(plan), Some(anchor))
                if plan.players.iter().any(|player| player.name == *anchor) =>
            {
                plan.anchor = Some(anchor.clone())
            }
            (RunSpec::Tournament(plan), Some(anchor)) => {
                let names = plan.players.iter().map(|player| player.name.as_str());
                return Err(Diagnostic::new(format!("`{anchor}` is not among the players"))
                    .suggest(anchor, names)
                    .into());
            }
            (RunSpec::Probe(_), anchor) if anchor.is_some() || !wanted.is_empty() => {
                return Err(Diagnostic::new("a probe has no games and no ratings")
                    .fix("remove --game and --anchor")
                    .into());
            }
            _ => {}
        }
        for folder in folders {
            read_incidents(folder, |incident| {
                let key = (incident.time, incident.players.clone(), incident.event as u8);
                incidents.insert(key, Incident { voided: Default::default(), ..incident });
            })?;
        }
        let incidents = Vec::from_iter(incidents.into_values());
        let mut restarts = HashMap::new();
        for incident in incidents.iter().filter(|incident| incident.event == IncidentKind::Restart)
        {
            incident
                .players
                .iter()
                .for_each(|player| *restarts.entry(player.clone()).or_default() += 1);
        }
        let history = History::read(folders)?;
        history.annotate(&mut run_spec);
        let usage = UsageReport::of(run_spec.players(), &history);
        let mut grades = Grades::load(folders, run_spec.game());
        let (summary, players, replays) = match &run_spec {
            RunSpec::Tournament(plan) => {
                let (summary, players, replays) =
                    tournament::analyze(folders, plan, &restarts, &shards, wanted, &mut grades)?;
                (Summary::Tournament(summary.into()), players, replays)
            }
            RunSpec::Probe(probe) => {
                let (summary, players, replays) =
                    probe::ProbeRecord::read(folders, probe, &history)?.analyze(&mut grades);
                (Summary::Probe(summary), players, replays)
            }
        };
        let grader = grades.grader_in_use();
        let single_game = SingleGame::of(folders, &run_spec, &mut grades)?;
        let shows_details = options.details;
        Ok(Self {
            summary,
            players,
            grader,
            usage,
            single_game,
            run_spec,
            grades,
            incidents,
            replays,
            shows_details,
        })
    }

    /// Returns a sentence for the user if the run's saved grades could not be used. Call this after
    /// writing the page, whose replays may be all that needs grades.
    pub fn regrading_note(&self) -> Option<Bilingual> {
        self.grades.regrading_note()
    }

    fn move_quality(&self) -> ResultTable {
        assessment::move_quality(self.run_spec.game(), &self.players, self.grades.grader())
    }

    /// Returns the tables that show how well each player sees and plays, and the table of requests
    /// and cost.
    fn measures(&self) -> Vec<ResultTable> {
        use assessment::{controls, cost, habits, legal_moves, reading, rejections, sight};
        let (game, players) = (self.run_spec.game(), &self.players);
        let mut tables =
            Vec::from([legal_moves, sight, habits, controls].map(|table| table(game, players)));
        tables.push(self.move_quality());
        tables.extend(
            [reading, headline::diagnosis, cost, rejections].map(|table| table(game, players)),
        );
        tables.extend(self.usage.as_ref().map(UsageReport::table));
        tables.retain(|table| !table.rows.is_empty());
        tables
    }

    /// Returns the table of requests and cost as text, so that it can be printed by itself.
    pub fn usage_table(&self) -> Option<String> {
        self.usage.as_ref().map(|usage| usage.table().titled())
    }

    fn notes(&self) -> Vec<Bilingual> {
        let mut notes = match &self.summary {
            _ if self.single_game.is_some() => Vec::new(),
            Summary::Tournament(summary) => summary.notes(),
            Summary::Probe(summary) => summary.notes(),
        };
        if self.headline().is_some() {
            notes[0] += tr!(
                " A turn without a legal move counts as the worst legal move.",
                "合法手のない手番は、最悪の合法手を打ったものとして数えます。"
            );
        }
        let players = self.run_spec.players();
        for PlayerSpec { name, .. } in players {
            // A server that several players share is named after the first of them, as it is in the
            // messages during the run.
            let count = |event| {
                let own = self.incidents.iter().filter(|it| it.players.first() == Some(name));
                own.filter(|it| it.event == event).count() as u64
            };
            let trouble = match [IncidentKind::Restart, IncidentKind::Outage].map(count) {
                [0, 0] => continue,
                [0, lost] => tr!(
                    "lost {}",
                    "リクエストを {}処理できませんでした",
                    Noun::Request.counted(lost)
                ),
                [restarts, _] => {
                    tr!("was restarted {}", " {}再起動されました", Noun::Time.counted(restarts))
                }
            };
            notes.push(tr!(
                "The server of {name} {trouble}; incidents.jsonl says why.",
                "{name} のサーバーは{trouble}。理由は `incidents.jsonl` にあります。"
            ));
        }
        let pairs = match &self.summary {
            Summary::Probe(summary) => {
                Vec::from_iter(summary.comparisons.iter().map(|it| &it.players))
            }
            Summary::Tournament(_) => Vec::new(),
        };
        let is_compared = |a: &String, b: &String| {
            matches!(self.summary, Summary::Tournament(_))
                || pairs.contains(&&[b.clone(), a.clone()])
        };
        let all = players
            .iter()
            .enumerate()
            .flat_map(|(index, b)| players[..index].iter().map(move |a| (a, b)));
        let unfair = all.filter(|(a, b)| a.model.is_some() && b.model.is_some() && is_compared(&a.name, &b.name)).filter_map(|(a, b)| {
            let keys = a.unfair_differences(b).join("`, `");
            (!keys.is_empty()).then(|| tr!("{} and {} were not asked alike: they differ in `{keys}` as well as in the model.", "{} と {} は質問の条件が異なります。モデルのほかに `{keys}` も違います。", a.name, b.name))
        });
        notes.extend(unfair.take(MAX_UNFAIR_PAIRS));
        notes.extend(self.usage.iter().flat_map(UsageReport::notes));
        notes
    }

    /// Returns the tables that compare the players with each other.
    fn results(&self) -> Vec<ResultTable> {
        match &self.summary {
            _ if let Some(game) = &self.single_game => game.tables(),
            Summary::Tournament(summary) => summary.tables(),
            Summary::Probe(summary) if summary.comparisons.is_empty() => Vec::new(),
            Summary::Probe(summary) => {
                vec![probe::comparison_table(&summary.comparisons, &self.players)]
            }
        }
    }

    /// Returns the table that sums up a probe.
    fn headline(&self) -> Option<ResultTable> {
        let table = headline::headline(self.run_spec.game(), &self.players);
        (matches!(self.summary, Summary::Probe(_)) && !table.rows.is_empty()).then_some(table)
    }

    /// Returns a short statement of which player is better, if one can be made.
    fn conclusion(&self) -> Option<Bilingual> {
        match &self.summary {
            _ if self.single_game.is_some() => None,
            Summary::Tournament(summary) => summary.conclusion(),
            Summary::Probe(summary) => summary.conclusion(&self.players),
        }
    }

    pub fn is_finished(&self) -> bool {
        match &self.summary {
            Summary::Tournament(summary) => summary.games == summary.planned_games,
            Summary::Probe(summary) => summary.trials as u64 == summary.planned_trials,
        }
    }

    /// Returns one line for each assessed player.
    fn verdicts(&self) -> String {
        let lines = self
            .players
            .iter()
            .map(|player| format!("{}: {}", player.label, player.verdict.verdict));
        printable(&Vec::from_iter(lines).join("\n"))
    }
}

/// Names the players of a game or a pairing, as in "a v b".
fn versus(players: &[impl fmt::Display]) -> Bilingual {
    Bilingual::join(players, tr!(" v ", " 対 "))
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut parts: Vec<String> = match &self.summary {
            Summary::Tournament(summary) if summary.games == 0 => {
                match summary.planned_games {
                    1 => write!(f, "The game has not been finished.")?,
                    planned => {
                        write!(f, "None of the {} has been played.", counted(planned, "game"))?
                    }
                }
                return self.usage_table().map_or(Ok(()), |usage| write!(f, "\n\n{usage}"));
            }
            _ if let Some(game) = &self.single_game => {
                [game.to_string()].into_iter().chain(self.usage_table()).collect()
            }
            Summary::Tournament(summary) => {
                let grades = Some(self.move_quality()).filter(|table| !table.rows.is_empty());
                summary
                    .for_terminal()
                    .into_iter()
                    .chain(grades.iter().map(ResultTable::titled))
                    .chain(self.usage_table())
                    .collect()
            }
            Summary::Probe(_) => {
                let mut parts = Vec::from_iter(self.headline().map(|it| it.for_terminal()));
                if self.shows_details {
                    let tables = self.measures().into_iter().chain(self.results());
                    parts.extend(tables.map(|it| it.titled()).chain([PROBE_LEGEND.to_owned()]));
                } else {
                    // What a run has cost is never hidden.
                    let is_paid = self.usage.as_ref().is_some_and(|it| it.total.cost.is_some());
                    parts.extend(self.usage_table().filter(|_| is_paid));
                }
                parts
            }
        };
        let mut notes = self.notes();
        if self.headline().is_some() && !self.shows_details {
            notes.push(
                tr!("`--details` adds the tables behind these figures; the report has them too.", "`--details` を付けると、これらの数値の元になる表も表示します。同じ表はレポートにもあります。"),
            );
        }
        parts.extend([printable(Bilingual::lines(notes).english()), self.verdicts()]);
        parts.extend(self.conclusion().map(|it| it.to_string()));
        parts.push(printable(Bilingual::lines(headline::diagnoses(&self.players)).english()));
        parts.retain(|part| !part.is_empty());
        f.write_str(&parts.join("\n\n"))
    }
}
