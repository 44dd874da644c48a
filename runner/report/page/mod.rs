//! Renders `report.html`, a single file that works offline and needs JavaScript only for its
//! replays and for Japanese.

mod document;
mod leaderboard;
mod pictures;
mod replay;

use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use aireversi_games::GAMES;
use askama::Template;

use super::assessment::Assessment;
use super::table::{Plot, ResultTable};
use super::{Report, SingleGame, Summary};
use crate::evaluators::grading_method;
use crate::record::{Incident, IncidentKind, write_atomically};
use crate::text::{Bilingual, Noun, percent, term, tr};
use replay::ReplaySet;

const MAX_INCIDENTS: usize = 200;

/// The maximum number of players that a title lists by name.
const MAX_NAMED: usize = 3;

pub const PAGE_FILE: &str = "report.html";

/// The styles that the report shares with the live page (the web page that follows a run),
/// including those of every game.
pub static VIEWER_STYLE: LazyLock<String> = LazyLock::new(|| {
    let shared = [include_str!("viewer/base.css"), include_str!("viewer/viewer.css")];
    shared.into_iter().chain(GAMES.iter().map(|game| game.assets().style)).collect()
});

/// The scripts that the report shares with the live page. They are concatenated, so they share one
/// scope.
pub static VIEWER_SCRIPT: LazyLock<String> = LazyLock::new(|| {
    let shared = [
        include_str!("viewer/dom.js"),
        include_str!("viewer/grades.js"),
        include_str!("viewer/words.js"),
        include_str!("viewer/renderers.js"),
        include_str!("viewer/graph.js"),
        include_str!("viewer/panel.js"),
        include_str!("viewer/review.js"),
        include_str!("viewer/viewer.js"),
    ];
    shared.into_iter().chain(GAMES.iter().map(|game| game.assets().board_script)).collect()
});

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    title: Bilingual,
    /// The size of the run, such as "12 of 40 games".
    extent: Bilingual,
    conclusion: Option<Bilingual>,
    single_game: Option<&'a SingleGame>,
    players: &'a [Assessment],
    results: Vec<ResultTable>,
    /// The tables that show how well each model, or other player with a picture, sees and plays.
    measures: Vec<ResultTable>,
    notes: Vec<Bilingual>,
    error_maps: Vec<ErrorMap<'a>>,
    /// The first `MAX_INCIDENTS` incidents of the model servers, such as failures and restarts.
    /// Starts, stops and overloads are left out.
    incidents: &'a [&'a Incident],
    incident_count: usize,
    has_model: bool,
    /// A description of which replays are included, and their data as JSON.
    replay_set: Option<(Bilingual, String)>,
}

/// For each square, the share of boards in which a player misread it.
struct ErrorMap<'a> {
    player: &'a Bilingual,
    /// The names of the board's columns, one character each.
    columns: &'a str,
    rows: Vec<&'a [f64]>,
}

impl Report {
    /// Renders the HTML report. The replays are graded, which means that the game's evaluator
    /// scores each legal move. If a tournament has more games than the report can include, no more
    /// replays are graded after about `grading_limit`.
    pub fn page(&mut self, grading_limit: Duration) -> anyhow::Result<String> {
        let played = match &self.summary {
            Summary::Tournament(summary) => summary.games,
            Summary::Probe(_) => 0,
        };
        let replay_set =
            ReplaySet::of(&self.run_spec, &self.replays, played, grading_limit, &mut self.grades)?;
        let replay_set = (!replay_set.is_empty()).then(|| {
            (
                replay_set.selection.clone(),
                replay_set.json(self.run_spec.game().name(), &self.grades),
            )
        });
        let error_maps = self.players.iter().filter_map(|player| {
            let errors = &player.controls.reading.as_ref()?.accuracy.as_ref()?.errors;
            let columns = self.run_spec.game().info().columns;
            let rows = errors.chunks(columns.len()).collect();
            let has_errors = errors.iter().any(|&share| share > 0.0);
            has_errors.then_some(ErrorMap { player: &player.label, columns, rows })
        });
        let is_routine = |it: &Incident| {
            matches!(it.event, IncidentKind::Start | IncidentKind::Stop | IncidentKind::Overload)
        };
        let incidents = Vec::from_iter(self.incidents.iter().filter(|it| !is_routine(it)));
        let page = Page {
            title: self.title(),
            extent: match &self.summary {
                Summary::Tournament(summary) => summary.extent(),
                Summary::Probe(summary) => summary.extent(),
            },
            single_game: self.single_game.as_ref(),
            conclusion: match &self.summary {
                Summary::Tournament(summary) => summary.sprt_for_page(),
                Summary::Probe(_) => None,
            }
            .or_else(|| self.conclusion()),
            players: &self.players,
            results: self.headline().into_iter().chain(self.results()).collect(),
            measures: self.measures(),
            notes: self.notes().into_iter().chain(self.grader_notes()).collect(),
            error_maps: error_maps.collect(),
            incidents: &incidents[..incidents.len().min(MAX_INCIDENTS)],
            incident_count: incidents.len(),
            has_model: self.run_spec.has_model(),
            replay_set,
        };
        document::render(&page.title, &page, page.replay_set.as_ref().map(|(_, data)| &**data))
    }

    pub fn write_page(&mut self, path: &Path, grading_limit: Duration) -> anyhow::Result<()> {
        write_atomically(path, &self.page(grading_limit)?)
    }

    /// Names the grader of all scores on the page, if it has any.
    fn grader_notes(&self) -> impl Iterator<Item = Bilingual> {
        let note = self.grades.grader_in_use().map(|grader| {
            let age = if self.grades.is_earlier() { tr!("earlier ", "以前の") } else { Bilingual::default() };
            tr!("All grades on this page are by the {age}grader `{grader}`, which compares each move with {}.", "このページの採点はすべて{age}採点器 `{grader}` によるもので、各手を{}と比べています。",
                grading_method(self.run_spec.game(), grader.0)
            )
        });
        note.into_iter().chain(self.regrading_note())
    }

    fn title(&self) -> Bilingual {
        let names =
            Vec::from_iter(self.run_spec.players().iter().map(|player| player.name.as_str()));
        match &self.summary {
            Summary::Tournament(_) if self.run_spec.game().is_solo() => {
                let who = if names.len() <= MAX_NAMED {
                    Bilingual::list(&names)
                } else {
                    Noun::Player.counted(names.len() as u64)
                };
                tr!("{}: {who}", "{}：{who}", term(self.run_spec.game().name()).capitalised())
            }
            _ if let Some(player) = self.run_spec.rated_player() => {
                tr!("The rating of {}", "{} のレーティング", player.name)
            }
            Summary::Tournament(_) if names.len() == 2 => {
                Bilingual::join(names, tr!(" against ", " 対 "))
            }
            Summary::Tournament(_) => {
                tr!("A tournament of {} players", "{} 人のトーナメント", names.len())
            }
            Summary::Probe(_) if names.len() <= MAX_NAMED => {
                tr!("A probe of {}", "{} のプローブ", Bilingual::list(&names))
            }
            Summary::Probe(_) => tr!("A probe of {} players", "{} 人のプローブ", names.len()),
        }
    }
}

impl IncidentKind {
    fn label(self) -> Bilingual {
        let english = self.word();
        let japanese = match self {
            Self::Start => "起動",
            Self::Stop => "停止",
            Self::Outage => "障害",
            Self::Restart => "再起動",
            Self::Back => "復旧",
            Self::Postponed => "延期",
            Self::Adapt => "設定の調整",
            Self::Overload => "過負荷",
        };
        tr!("{english}", "{japanese}")
    }
}

impl Plot {
    /// Returns the CSS variables that place the plot's points along its axis.
    fn style(&self) -> String {
        let at = |place: f64| format!("{:.1}%", place.clamp(0.0, 1.0) * 100.0);
        let low = self.low.unwrap_or(0.0);
        let high = self.high.unwrap_or(1.0);
        let mark = self.mark.unwrap_or(0.0);
        format!(
            "--value:{};--low:{};--high:{};--mark:{}",
            at(self.value),
            at(low),
            at(high),
            at(mark)
        )
    }
}

impl ResultTable {
    fn anchor(&self) -> String {
        self.title.english().to_lowercase().replace(' ', "-").replace('?', "")
    }

    fn has_plots(&self) -> bool {
        self.rows.iter().flatten().any(|cell| cell.plot.is_some())
    }
}
