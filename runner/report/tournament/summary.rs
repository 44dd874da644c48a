//! The results of a tournament of any format, in the structure that `--json` prints.

use std::collections::HashMap;

use serde::Serialize;

use super::head_to_head::HeadToHead;
use super::missing::Missing;
use super::solo::Solo;
use super::tally::{OwnTally, Scores, Tally};
use crate::arbiter::Termination;
use crate::plan::{Shard, TournamentSpec};
use crate::report::table::{Cell, ResultTable};
use crate::schedule::GameSet;
use crate::sprt::{Outcome, SprtState};
use crate::stats::Rate;
use crate::text::counted;

#[derive(Serialize)]
pub struct Summary {
    pub games: u64,
    pub planned_games: u64,
    #[serde(flatten)]
    pub table: Table,
    forfeits: Vec<Forfeit>,
    #[serde(skip_serializing_if = "Option::is_none")]
    missing: Option<Missing>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Table {
    HeadToHead(HeadToHead),
    Solo(Solo),
}

/// The fields that the rows of both head-to-head and solo standings have.
#[derive(Serialize)]
pub struct Entry {
    pub name: String,
    pub forfeits: u64,
    /// The aids that the player is given.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    aids: Vec<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    own_moves: Option<OwnRate>,
    /// The number of times that the player's model server was restarted.
    #[serde(skip_serializing_if = "Option::is_none")]
    restarts: Option<u64>,
    /// The player's name, followed by its aids.
    #[serde(skip)]
    pub label: String,
}

/// How often a player found a legal move by itself, and needed no fallback.
#[derive(Serialize)]
struct OwnRate {
    turns: u64,
    own: u64,
    answers: u64,
    unreadable: u64,
    #[serde(flatten)]
    rate: Rate,
    /// The expected rate of random guessing, in the same turns and with the same number of
    /// attempts.
    chance: f64,
}

/// All the games that one player forfeited in one way.
#[derive(Serialize)]
struct Forfeit {
    player: String,
    end: Termination,
    games: u64,
    first_game: u64,
    first_detail: String,
}

impl Summary {
    pub(super) fn of(
        plan: &TournamentSpec,
        tally: Tally,
        ids: &GameSet,
        restarts: &HashMap<String, u64>,
        shards: &[Shard],
    ) -> Self {
        let entry = |player: usize| {
            let spec = &plan.players[player];
            let lost = tally.forfeits.iter().filter(|((loser, _), _)| *loser == player);
            Entry {
                name: spec.name.clone(),
                forfeits: lost.map(|(_, lost)| lost.count).sum(),
                aids: spec.aids(),
                own_moves: own_rate(tally.own_moves[player]),
                restarts: spec.model.as_ref().map(|_| *restarts.get(&spec.name).unwrap_or(&0)),
                label: spec.label(),
            }
        };
        let forfeits = tally.forfeits.iter().map(|(&(player, end), forfeits)| Forfeit {
            player: plan.players[player].name.clone(),
            end,
            games: forfeits.count,
            first_game: forfeits.first.id,
            first_detail: forfeits.first.detail.clone().unwrap_or_default(),
        });
        let (table, is_decided) = match &tally.scores {
            Scores::HeadToHead(scores) => (
                Table::HeadToHead(HeadToHead::of(plan, scores, entry)),
                scores.sprt_state.as_ref().is_some_and(SprtState::has_ended),
            ),
            Scores::Solo(scores) => (Table::Solo(Solo::of(plan, scores, entry)), false),
        };
        let games = ids.count();
        Self {
            games,
            planned_games: if is_decided { games } else { tally.schedule.total_games() },
            table,
            forfeits: forfeits.collect(),
            missing: Missing::of(ids, &tally.schedule, shards),
        }
    }

    pub fn sprt(&self) -> Option<&Outcome> {
        match &self.table {
            Table::HeadToHead(head_to_head) => head_to_head.sprt.as_ref(),
            Table::Solo(_) => None,
        }
    }

    pub fn conclusion(&self) -> Option<String> {
        match &self.table {
            Table::HeadToHead(head_to_head) => {
                self.sprt().map(ToString::to_string).or_else(|| head_to_head.conclusion())
            }
            Table::Solo(_) => None,
        }
    }

    /// Returns the number of games in words, including the planned number if games remain and there
    /// is no SPRT.
    pub fn extent(&self) -> String {
        match self.games == self.planned_games || self.sprt().is_some() {
            true => counted(self.games, "game"),
            false => format!("{} of {} games", self.games, self.planned_games),
        }
    }

    pub fn for_terminal(&self) -> Vec<String> {
        match &self.table {
            Table::HeadToHead(head_to_head) => head_to_head.for_terminal(),
            Table::Solo(solo) => solo.for_terminal(),
        }
    }

    pub fn standings_table(&self) -> ResultTable {
        match &self.table {
            Table::HeadToHead(head_to_head) => head_to_head.standings_table(),
            Table::Solo(solo) => solo.standings_table(),
        }
    }

    pub fn tables(&self) -> Vec<ResultTable> {
        match &self.table {
            Table::HeadToHead(head_to_head) => head_to_head.tables(),
            Table::Solo(solo) => solo.tables(),
        }
    }

    pub fn notes(&self) -> Vec<String> {
        let (mut notes, entries, result) = match &self.table {
            Table::HeadToHead(head_to_head) => {
                (head_to_head.notes(), head_to_head.entries(), "Elo")
            }
            Table::Solo(solo) => (solo.notes(), solo.entries(), "result"),
        };
        notes[0] = format!("{}. {}", self.extent(), notes[0]);
        notes.splice(1..1, self.missing.as_ref().map(Missing::note));
        let own_moves = || entries.iter().filter_map(|it| Some((&it.name, it.own_moves.as_ref()?)));
        if own_moves().any(|(_, moves)| moves.own < moves.turns) {
            notes.push(format!("Own moves are the turns in which a player found a legal move. Its {result} includes the random moves made for it."));
        }
        for (name, moves) in own_moves().filter(|(_, moves)| moves.unreadable > 0) {
            notes.push(format!(
                "{} of the {} answers of {name} held no move; the record has the `kind` of each.",
                moves.unreadable, moves.answers
            ));
        }
        notes.extend(self.forfeits.iter().map(|forfeit| {
            let lost = counted(forfeit.games, "game");
            let loss_phrase = forfeit.end.loss_phrase();
            let cause = forfeit.first_detail.lines().next().unwrap_or("");
            format!(
                "{} lost {lost} {loss_phrase}. In game {}, {cause}.",
                forfeit.player, forfeit.first_game
            )
        }));
        notes
    }
}

impl Entry {
    pub fn own_moves_cell(&self) -> Option<Cell> {
        let moves = self.own_moves.as_ref()?;
        Some(Cell { plot: None, ..Cell::rate(moves.rate, Some(moves.chance)) })
    }
}

fn own_rate(
    OwnTally { turns, own, answers, unreadable, by_chance, share }: OwnTally,
) -> Option<OwnRate> {
    // The value is rounded, because the last digits of the sum depend on the order in which the
    // games ended.
    let chance = (by_chance / turns as f64 * 1e9).round() / 1e9;
    share.rate().map(|rate| OwnRate { turns, own, answers, unreadable, rate, chance })
}
