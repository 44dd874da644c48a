//! Reviews the moves of players: which were the worst, and in which phase of the game most is lost.
//! `docs/review.md` describes the method.
//!
//! [`PlayedTurn`]s are passed to [`grade_moves`], and the graded moves are added to a [`Tally`]. A
//! [`Review`] does that for the games of a run or a file, and a [`GameReview`] for one game.

mod chart;
mod game;
mod moves;
mod phase;
mod selection;
mod source;
mod summary;
mod text;

use std::collections::BTreeSet;

use serde::Serialize;

pub use game::GameReview;
pub use moves::{GradedMove, PlayedTurn, grade_moves};
pub use phase::Phase;
pub use source::GameSource;
pub use summary::{Summary, Tally};
pub(super) use text::loss_columns;

use crate::assess::{Grader, Grades};
use crate::evaluators::evaluator;
use crate::plan::PlayerSpec;
use crate::terminal::progress_bar;
use selection::{GameIndex, Selection, Subject};

/// Turns are graded once this many have been collected, which is enough to keep all cores busy.
const BATCH: usize = 500;

pub struct ReviewOptions {
    /// The names of players or sides. If there are none, the players are chosen by default.
    pub players: Vec<String>,
    /// The ids of the games to review. If there are none, all games may be reviewed.
    pub games: Vec<u64>,
    /// The number of worst moves to list for each player.
    pub worst: usize,
    /// The most games to grade for each player, if it is not to be the default.
    pub max_games: Option<usize>,
}

/// `Serialize` produces the output of `review --json`.
#[derive(Serialize)]
pub struct Review<'a> {
    game: &'static str,
    unit: &'static str,
    grader: Grader,
    players: Vec<PlayerReview>,
    /// Every move of both sides, if only one game is reviewed.
    #[serde(skip_serializing_if = "Option::is_none")]
    moves: Option<Vec<GradedMove>>,
    #[serde(skip)]
    source: &'a GameSource,
    /// The players to choose from, if all are reviewed as one.
    #[serde(skip)]
    merged_players: Option<String>,
    /// A sentence for the user if the run's saved grades could not be used.
    #[serde(skip)]
    pub regrading_note: Option<String>,
}

#[derive(Serialize)]
struct PlayerReview {
    /// The name of a player or a side, or "all players".
    name: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    aids: Vec<&'static str>,
    /// The number of games or trials that were graded.
    games: usize,
    /// The number of games or trials that those were drawn from.
    total_games: usize,
    /// The number of turns in the graded games in which the player found no legal move.
    failures: usize,
    #[serde(flatten)]
    summary: Summary,
}

impl<'a> Review<'a> {
    pub fn of(source: &'a GameSource, options: &ReviewOptions) -> anyhow::Result<Self> {
        let game = source.game();
        let index = GameIndex::of(source, &options.games)?;
        let selections = index.select(options)?;
        let ids = BTreeSet::from_iter(selections.iter().flat_map(|it| &it.ids).copied());
        let is_one_game = ids.len() == 1 && !source.is_probe();
        let each_game = |each: &mut dyn FnMut(Vec<PlayedTurn>)| {
            source.each(|game| {
                if ids.contains(&game.id) {
                    each((game.turns)()?);
                }
                Ok(())
            })
        };
        let needs_grade = |turn: &PlayedTurn| {
            is_one_game || (turn.is_own() && selections.iter().any(|it| it.includes(turn)))
        };

        // The grader is chosen before the first batch, so that all moves have the same one.
        let mut grades = Grades::load(source.folders(), game);
        if grades.is_earlier() {
            each_game(&mut |turns| {
                let needed = turns.iter().filter(|turn| needs_grade(turn));
                needed.for_each(|turn| grades.require(&turn.position));
            })?;
        }

        let mut tallies = Vec::from_iter(selections.iter().map(|_| Tally::new(options.worst)));
        let mut failures = vec![0; selections.len()];
        let mut grade = |batch: &[PlayedTurn]| {
            let moves = grade_moves(game, batch, &mut grades);
            for (selection, tally) in selections.iter().zip(&mut tallies) {
                moves.iter().filter(|it| selection.includes(&it.turn)).for_each(|it| tally.add(it));
            }
            moves
        };
        let bar = progress_bar(0, ids.len() as u64, source.unit(), !is_one_game);
        let mut batch = Vec::new();
        each_game(&mut |turns| {
            for (selection, count) in selections.iter().zip(&mut failures) {
                *count +=
                    turns.iter().filter(|it| it.is_failure() && selection.includes(it)).count();
            }
            batch.extend(turns.into_iter().filter(needs_grade));
            if batch.len() >= BATCH && !is_one_game {
                grade(&std::mem::take(&mut batch));
            }
            bar.inc(1);
        })?;
        let last_moves = grade(&batch);

        let is_merged = selections.iter().any(|it| it.subject == Subject::Everyone);
        let players = selections.into_iter().zip(tallies).zip(failures);
        let players = players.map(|((selection, tally), failures)| {
            PlayerReview::of(source, selection, tally.summary(), failures)
        });
        Ok(Self {
            game: game.name(),
            unit: evaluator(game).unit,
            grader: grades.grader(),
            players: players.collect(),
            moves: is_one_game.then_some(last_moves),
            source,
            merged_players: is_merged.then(|| index.frequent_players()),
            regrading_note: grades.regrading_note().map(|it| it.to_string()),
        })
    }
}

impl PlayerReview {
    fn of(source: &GameSource, selection: Selection, summary: Summary, failures: usize) -> Self {
        let name = match selection.subject {
            Subject::Player(name) => name,
            Subject::Side(seat) => source.game().sides()[seat].to_owned(),
            Subject::Everyone => "all players".to_owned(),
        };
        Self {
            aids: source.player(&name).map(PlayerSpec::aids).unwrap_or_default(),
            name,
            games: selection.ids.len(),
            total_games: selection.total,
            failures,
            summary,
        }
    }
}
