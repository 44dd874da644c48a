//! Results, derived from run folders alone.

mod assessment;
mod frame;
mod page;
mod probe;
mod sheet;
mod tournament;
mod usage;

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

pub use frame::{Frame, as_shown};
pub use page::{PAGE_FILE, VIEWER_SCRIPT, VIEWER_STYLE};
pub use tournament::standings;

use crate::assess::Grades;
use crate::mistake::Mistake;
use crate::plan::{Agenda, Entrant};
use crate::record::{
    Bookmark, History, Incident, IncidentKind, read_common_agenda, read_incidents,
};
use crate::schedule::Errand;
use crate::text::{counted, printable};
use assessment::Assessment;
use sheet::Sheet;
pub use usage::UsageReport;

/// More players asked unlike each other are no news.
const MOST_UNFAIR_PAIRS: usize = 5;

/// The page explains each table beside it.
const KEY: &str = "\
Own move: a legal move within its attempts. Guessing: what random answers would score.
Elsewhere: what the same answers score in other positions, and so without sight.
Luck: how often a blind player would do as well. Under 1% counts as sight.";

/// It displays for the terminal, and serializes as `--json` prints it.
#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    summary: Summary,
    /// Those that have to find their own moves; in a probe, all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    players: Vec<Assessment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<UsageReport>,
    #[serde(skip)]
    pub agenda: Agenda,
    #[serde(skip)]
    pub grades: Grades,
    /// In order of time.
    #[serde(skip)]
    incidents: Vec<Incident>,
    #[serde(skip)]
    replays: Replays,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Summary {
    Tournament(Box<tournament::Summary>),
    Probe(probe::Summary),
}

/// What the page may show turn by turn.
enum Replays {
    /// The most wanted first, each with whether the user asked for it.
    Games(Vec<(bool, Bookmark)>),
    Trials(Vec<(Errand, Bookmark)>),
}

#[derive(Default)]
pub struct Wishes {
    /// To be on the page whatever its size.
    pub games: Vec<u64>,
    /// In place of the tournament's own.
    pub anchor: Option<String>,
}

impl Report {
    /// Of one tournament or probe.
    pub fn of(folders: &[PathBuf], wishes: &Wishes) -> anyhow::Result<Self> {
        let ((mut agenda, shards), mut incidents) = (read_common_agenda(folders)?, BTreeMap::new());
        let wanted = &wishes.games;
        match (&mut agenda, &wishes.anchor) {
            (Agenda::Tournament(plan), Some(_)) if plan.game.is_solo() => {
                return Err(Mistake::new("a solo game has no ratings")
                    .fix("remove --anchor")
                    .into());
            }
            (Agenda::Tournament(plan), Some(anchor))
                if plan.players.iter().any(|player| player.name == *anchor) =>
            {
                plan.anchor = Some(anchor.clone())
            }
            (Agenda::Tournament(plan), Some(anchor)) => {
                let names = plan.players.iter().map(|player| player.name.as_str());
                return Err(Mistake::new(format!("`{anchor}` is not among the players"))
                    .among(anchor, names)
                    .into());
            }
            (Agenda::Probe(_), anchor) if anchor.is_some() || !wanted.is_empty() => {
                return Err(Mistake::new("a probe has no games and no ratings")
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
        let (incidents, mut restarts) = (Vec::from_iter(incidents.into_values()), HashMap::new());
        for incident in incidents.iter().filter(|incident| incident.event == IncidentKind::Restart)
        {
            incident
                .players
                .iter()
                .for_each(|player| *restarts.entry(player.clone()).or_default() += 1);
        }
        let history = History::read(folders)?;
        history.annotate(&mut agenda);
        let usage = UsageReport::of(agenda.players(), &history);
        let mut grades = Grades::beside(&folders[0], agenda.game());
        let (summary, players, replays) = match &agenda {
            Agenda::Tournament(plan) => {
                let (summary, players, replays) =
                    tournament::study((folders, plan), (&restarts, &shards), wanted, &mut grades)?;
                (Summary::Tournament(summary.into()), players, replays)
            }
            Agenda::Probe(probe) => {
                let (summary, players, replays) =
                    probe::study(folders, probe, &incidents, &mut grades)?;
                (Summary::Probe(summary), players, replays)
            }
        };
        Ok(Self { summary, players, usage, agenda, grades, incidents, replays })
    }

    /// The tables of the players that were assessed.
    fn measures(&self) -> Vec<Sheet> {
        use assessment::{choosing, controls, cost, finding, habits, reading, rejections, sight};
        let mut sheets = Vec::from(
            [finding, sight, habits, controls, choosing, reading, cost, rejections]
                .map(|sheet| sheet(self.agenda.game(), &self.players)),
        );
        sheets.extend(self.usage.as_ref().map(UsageReport::sheet));
        sheets.retain(|sheet| !sheet.rows.is_empty());
        sheets
    }

    /// Returns the table of requests and cost, for a terminal that shows no other results.
    pub fn usage_table(&self) -> Option<String> {
        self.usage.as_ref().map(|usage| usage.sheet().titled())
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = match &self.summary {
            Summary::Tournament(summary) => summary.notes(),
            Summary::Probe(summary) => summary.notes(),
        };
        let players = self.agenda.players();
        for Entrant { name, .. } in players {
            // Those that share a server are named as the supervisor names it.
            let count = |event| {
                let own = self.incidents.iter().filter(|it| it.players.first() == Some(name));
                own.filter(|it| it.event == event).count() as u64
            };
            let trouble = match [IncidentKind::Restart, IncidentKind::Outage].map(count) {
                [0, 0] => continue,
                [0, lost] => format!("lost {}", counted(lost, "request")),
                [restarts, _] => format!("was restarted {}", counted(restarts, "time")),
            };
            notes.push(format!("The server of {name} {trouble}; incidents.jsonl says why."));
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
            (!keys.is_empty()).then(|| format!("{} and {} were not asked alike: they differ in `{keys}` as well as in the model.", a.name, b.name))
        });
        notes.extend(unfair.take(MOST_UNFAIR_PAIRS));
        notes.extend(self.usage.iter().flat_map(UsageReport::notes));
        notes
    }

    /// The tables that set the players against each other.
    fn results(&self) -> Vec<Sheet> {
        match &self.summary {
            Summary::Tournament(summary) => summary.sheets(),
            Summary::Probe(summary) if summary.comparisons.is_empty() => Vec::new(),
            Summary::Probe(summary) => vec![summary.comparisons(&self.players)],
        }
    }

    /// Who is better, where a few words can say it.
    fn conclusion(&self) -> Option<String> {
        match &self.summary {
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

    /// One line for each player that was assessed.
    fn verdicts(&self) -> String {
        let lines = self
            .players
            .iter()
            .map(|player| format!("{}: {}", player.label, player.verdict.verdict));
        printable(&Vec::from_iter(lines).join("\n"))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut parts: Vec<String> = match &self.summary {
            Summary::Tournament(summary) if summary.games == 0 => {
                write!(
                    f,
                    "None of the {} has been played.",
                    counted(summary.planned_games, "game")
                )?;
                return self.usage_table().map_or(Ok(()), |usage| write!(f, "\n\n{usage}"));
            }
            Summary::Tournament(summary) => {
                let grades = Some(assessment::choosing(self.agenda.game(), &self.players))
                    .filter(|sheet| !sheet.rows.is_empty());
                summary
                    .for_terminal()
                    .into_iter()
                    .chain(grades.iter().map(Sheet::titled))
                    .chain(self.usage_table())
                    .collect()
            }
            Summary::Probe(_) => self
                .measures()
                .iter()
                .chain(&self.results())
                .map(Sheet::titled)
                .chain([KEY.to_owned()])
                .collect(),
        };
        parts.extend([printable(&self.notes().join("\n")), self.verdicts()]);
        parts.extend(self.conclusion());
        parts.retain(|part| !part.is_empty());
        f.write_str(&parts.join("\n\n"))
    }
}
