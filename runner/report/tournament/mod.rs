//! The results of a tournament.

mod head_to_head;
mod missing;
mod move_digests;
mod selection;
mod solo;
mod summary;
mod tally;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

pub use head_to_head::{HeadToHead, PairTally};
pub use selection::{Reason, SelectedGame};
use summary::Table;
pub use summary::{Entry, Summary};
pub use tally::OwnTally;

use super::Replays;
use super::assessment::{Assessment, ControlResults};
use super::same_moves::SameMoves;
use crate::arbiter::{GameRecord, GameResult};
use crate::assess::{ControlSet, Grades, Playing, Turn};
use crate::plan::{Shard, TournamentSpec};
use crate::record::{LineOffset, ReplayStep, count_extensions, read_distinct_games};
use crate::schedule::Schedule;
use move_digests::MovesByPosition;
use selection::Selection;

/// Computes only the standings, without the slow scoring of single moves. Calls `each` for every
/// game that it counts.
pub fn standings(
    folder: &Path,
    plan: &TournamentSpec,
    mut each: impl FnMut(&GameResult),
) -> anyhow::Result<Summary> {
    let mut tally = tally::Tally::new(plan);
    let folders = [folder.to_owned()];
    let counted = read_distinct_games(&folders, plan, |game: GameResult, _| {
        each(&game);
        tally.add(game)
    })?;
    Ok(Summary::of(plan, &tally, &counted, &HashMap::new(), &[], count_extensions(&folders)?))
}

/// Computes the standings, assesses how well the players see and play, and selects the games that
/// the HTML report can replay. The `wanted` games are selected first. A game that is in several
/// folders counts once.
pub fn analyze(
    folders: &[PathBuf],
    plan: &TournamentSpec,
    restarts: &HashMap<String, u64>,
    shards: &[Shard],
    wanted: &[u64],
    grades: &mut Grades,
) -> anyhow::Result<(Summary, Vec<Assessment>, Replays)> {
    let mut tally = tally::Tally::new(plan);
    let mut selection = Selection::new(plan, wanted);
    let counted = read_distinct_games(folders, plan, |game: GameResult, line_offset| {
        selection.consider(&game, tally.schedule.players_of(game.id), &line_offset);
        tally.add(game)
    })?;
    let mut summary =
        Summary::of(plan, &tally, &counted, restarts, shards, count_extensions(folders)?);
    let schedule = Schedule::of(plan);
    let mut assessments = Vec::new();
    let mut moves = Vec::from_iter(plan.players.iter().map(|_| MovesByPosition::default()));
    let assessed = || plan.players.iter().enumerate().filter(|(_, player)| player.is_assessed());
    let turns_of = |index| read_turns(plan, &schedule, index, selection.games_to_assess(index));
    // All players must have the same grader. Their turns are read twice, because those of many
    // players may not fit in memory together.
    for (index, _) in assessed() {
        if grades.is_earlier() {
            positions_to_grade(&turns_of(index)?).for_each(|position| grades.require(position));
        }
    }
    for (index, player) in assessed() {
        let turns = turns_of(index)?;
        turns.iter().for_each(|turn| moves[index].add(turn));
        grades.add(positions_to_grade(&turns).cloned());
        let control_set = ControlSet::of_games(plan.game, &turns, grades);
        let playing = Playing::of(
            plan.game,
            &turns,
            player.view.as_ref(),
            player.attempts,
            &control_set,
            grades,
            summary.looks,
        );
        let baseline_comparison = match &summary.table {
            Table::Solo(solo) => solo.baseline_comparison(&player.name),
            Table::HeadToHead(_) => None,
        };
        assessments.push(Assessment::of(
            plan.game,
            player,
            playing,
            ControlResults { baseline_comparison, ..Default::default() },
        ));
    }
    summary.same_moves = SameMoves::find(&plan.players, |a, b| {
        tally.digests.are_alike(a, b) || moves[a].are_alike(&moves[b])
    });
    Ok((summary, assessments, Replays::Games(selection.replays()?)))
}

/// Reads the turns of these games in which the player with this index was asked for a move.
fn read_turns<'a>(
    plan: &TournamentSpec,
    schedule: &Schedule,
    player: usize,
    games: impl Iterator<Item = &'a LineOffset>,
) -> anyhow::Result<Vec<Turn>> {
    let mut turns = Vec::new();
    let mut seen = HashSet::new();
    for line_offset in games {
        line_offset.read(|game: GameRecord| {
            ReplayStep::each_of_game(plan, schedule, &game, |step| {
                if step.player.name == plan.players[player].name && step.was_asked() {
                    // A turn is a repeat if the player has already met this position against the
                    // same opponent. Solo games (Tetris) have no repeats, because each has its own
                    // sequence of pieces.
                    let is_repeat = !plan.game.is_solo()
                        && !seen
                            .insert((schedule.lineup_of(step.id), step.position.canonical_hash()));
                    turns.push(Turn { is_repeat, ..Turn::of(plan.game, step) });
                }
                Ok(())
            })
        })?;
    }
    Ok(turns)
}

/// Returns the positions in which the player found a move by itself.
fn positions_to_grade(turns: &[Turn]) -> impl Iterator<Item = &String> {
    turns.iter().filter(|turn| turn.own.is_some()).map(|turn| &turn.position)
}
