//! The results of a tournament of any format, in the structure that `--json` prints.

use std::collections::HashMap;

use serde::Serialize;

use super::head_to_head::HeadToHead;
use super::missing::Missing;
use super::solo::Solo;
use super::tally::{OwnTally, Scores, Tally};
use crate::arbiter::{Termination, is_unranked};
use crate::plan::{PlayerSpec, Shard, TournamentSpec};
use crate::report::same_moves::SameMoves;
use crate::report::table::{Cell, ResultTable};
use crate::schedule::IdSet;
use crate::sprt::{Outcome, SprtState};
use crate::stats::{Confidence, Extended, InterimLooks, Rate, Ratings};
use crate::text::{Bilingual, Noun, tr};

#[derive(Serialize)]
pub struct Summary {
    pub games: u64,
    pub planned_games: u64,
    #[serde(flatten)]
    pub table: Table,
    forfeits: Vec<Forfeit>,
    /// The games that are missing from a tournament that was split over several machines.
    #[serde(skip_serializing_if = "Option::is_none")]
    missing: Option<Missing>,
    /// The players that made the same moves as each other throughout the run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) same_moves: Vec<SameMoves>,
    #[serde(flatten)]
    extended: Option<Extended>,
    /// How often the results could have been seen, which decides how strict the verdicts are.
    #[serde(skip)]
    pub looks: InterimLooks,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Table {
    HeadToHead(Box<HeadToHead>),
    Solo(Solo),
}

/// The fields that the rows of both head-to-head and solo standings have.
#[derive(Default, Serialize)]
pub struct Entry {
    pub name: String,
    pub forfeits: u64,
    /// Whether all the player's moves were made for it at random. Its results then say nothing
    /// about it, so it is listed last, without a rank.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unranked: bool,
    /// Labels for any help that the player is given, such as marks on the legal squares.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    aids: Vec<&'static str>,
    /// The player's clock, if the players' clocks differ.
    #[serde(skip_serializing_if = "Option::is_none")]
    clock: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    own_moves: Option<OwnRate>,
    /// The number of times that the player's model server was restarted.
    #[serde(skip_serializing_if = "Option::is_none")]
    restarts: Option<u64>,
    /// The player's name, followed by its aids.
    #[serde(skip)]
    pub label: Bilingual,
}

/// How often a player found a legal move by itself, so that no random move was played for it.
#[derive(Serialize)]
struct OwnRate {
    turns: u64,
    /// The number of turns in which it found a legal move.
    own: u64,
    answers: u64,
    /// The number of answers that named no move.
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
    /// Leaves `same_moves` empty. The caller fills it in if it reads the games turn by turn.
    pub(super) fn of(
        plan: &TournamentSpec,
        tally: &Tally,
        ids: &IdSet,
        restarts: &HashMap<String, u64>,
        shards: &[Shard],
        extensions: usize,
    ) -> Self {
        let games = ids.count();
        let is_decided = match (&tally.scores, &plan.rating) {
            (Scores::HeadToHead(scores), Some(goal)) => {
                let rating =
                    Ratings::against_rated(&scores.pairs.pairing_results, &goal.rung_ratings);
                goal.is_reached(&rating) && !scores.pairs.has_incomplete_pairs()
            }
            (Scores::HeadToHead(scores), None) => {
                scores.sprt_state.as_ref().is_some_and(SprtState::has_ended)
            }
            (Scores::Solo(_), _) => false,
        };
        let planned_games = if is_decided { games } else { tally.schedule.max_games() };
        let games_per_round = plan.seats() as f64 * tally.schedule.lineups.len() as f64;
        let looks = InterimLooks {
            // A rating run gives no verdict that a second look could turn.
            extensions: if plan.rating.is_some() { 0 } else { extensions },
            rounds: games as f64 / games_per_round,
            is_finished: games == planned_games,
        };
        let entry = |player: usize| {
            let spec = &plan.players[player];
            let lost = tally.forfeits.iter().filter(|((loser, _), _)| *loser == player);
            let forfeits = lost.map(|(_, lost)| lost.count).sum();
            Entry {
                restarts: spec.model.as_ref().map(|_| *restarts.get(&spec.name).unwrap_or(&0)),
                ..Entry::of(spec, forfeits, tally.own_moves[player], looks.for_intervals())
            }
        };
        let forfeits = tally.forfeits.iter().map(|(&(player, end), forfeits)| Forfeit {
            player: plan.players[player].name.clone(),
            end,
            games: forfeits.count,
            first_game: forfeits.first.id,
            first_detail: forfeits.first.detail.clone().unwrap_or_default(),
        });
        let entries = (0..plan.players.len()).map(entry).collect();
        let table = match &tally.scores {
            Scores::HeadToHead(scores) => {
                let pairings = &scores.pairs.pairing_results;
                let anchor = plan.anchor.as_deref();
                let mut table = match &plan.rating {
                    Some(goal) => HeadToHead::on_ladder(plan.game, pairings, entries, goal),
                    None => {
                        let ratings =
                            Ratings::fit(plan.players.len(), pairings, looks.for_intervals());
                        HeadToHead::of(plan.game, pairings, entries, &ratings, anchor, looks)
                    }
                };
                table.sprt = scores.sprt_state.as_ref().map(|state| state.outcome().clone());
                Table::HeadToHead(table.into())
            }
            Scores::Solo(scores) => Table::Solo(Solo::of(plan, scores, entries, looks)),
        };
        Self {
            games,
            planned_games,
            table,
            forfeits: forfeits.collect(),
            missing: Missing::of(ids, &tally.schedule, shards),
            same_moves: Vec::new(),
            extended: looks.extended(),
            looks,
        }
    }

    /// Returns the state of the SPRT, if the run is one. An SPRT is a match that stops as soon as
    /// its result is clear.
    pub fn sprt(&self) -> Option<&Outcome> {
        match &self.table {
            Table::HeadToHead(head_to_head) => head_to_head.sprt.as_ref(),
            Table::Solo(_) => None,
        }
    }

    /// Returns the result of the SPRT for a page, which also names the players.
    pub fn sprt_for_page(&self) -> Option<Bilingual> {
        let Table::HeadToHead(head_to_head) = &self.table else { return None };
        head_to_head.sprt_with_players()
    }

    pub fn conclusion(&self) -> Option<Bilingual> {
        match &self.table {
            Table::HeadToHead(head_to_head) => {
                self.sprt().map(Outcome::sentence).or_else(|| head_to_head.conclusion())
            }
            Table::Solo(_) => None,
        }
    }

    /// Returns a phrase for the number of games, including the planned number if games remain and
    /// there is no SPRT.
    pub fn extent(&self) -> Bilingual {
        match self.games == self.planned_games || self.sprt().is_some() {
            true => Noun::Game.counted(self.games),
            false => tr!("{} of {} games", "{1} 局中 {0} 局", self.games, self.planned_games),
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

    pub fn notes(&self) -> Vec<Bilingual> {
        let mut notes = match &self.table {
            Table::HeadToHead(head_to_head) => head_to_head.notes(),
            Table::Solo(solo) => solo.notes(),
        };
        let entries = match &self.table {
            Table::HeadToHead(head_to_head) => head_to_head.entries(),
            Table::Solo(solo) => solo.entries(),
        };
        let result = if matches!(self.table, Table::Solo(_)) {
            tr!("result", "成績")
        } else {
            tr!("Elo", "レーティング")
        };
        notes[0] = tr!("{}. {}", "{}。{}", self.extent(), notes[0]);
        notes.splice(1..1, self.missing.as_ref().map(Missing::note));
        // This note says that verdicts are stricter than usual. An SPRT already allows for early
        // looks at its results, so it needs the note only if it was extended.
        notes
            .extend(self.looks.note().filter(|_| self.sprt().is_none() || self.extended.is_some()));
        notes.extend(self.same_moves.iter().map(|it| {
            it.note(tr!("made the same moves throughout", "、最後まで同じ手を打ちました"))
        }));
        notes.extend(entries.iter().filter_map(|it| it.unranked_note()));
        let own_moves = || entries.iter().filter_map(|it| Some((&it.name, it.own_moves.as_ref()?)));
        if own_moves().any(|(_, moves)| moves.own < moves.turns) {
            notes.push(tr!("Own moves are the turns in which a player found a legal move. Its {result} includes the random moves made for it.", "自力の着手とは、プレイヤーが自分で合法手を見つけた手番です。{result}には、ランダムな代打ちの結果も含まれます。"));
        }
        for (name, moves) in own_moves().filter(|(_, moves)| moves.unreadable > 0) {
            notes.push(tr!("{} of the {} answers of {name} held no move; the record has the `kind` of each.", "{name} の回答 {1} 件のうち {0} 件には手が含まれていませんでした。それぞれの種類は記録の `kind` にあります。",
                moves.unreadable, moves.answers
            ));
        }
        notes.extend(self.forfeits.iter().map(|forfeit| {
            let lost = Noun::Game.counted(forfeit.games);
            let loss_phrase = forfeit.end.loss_phrase();
            let cause = forfeit.first_detail.lines().next().unwrap_or("");
            tr!(
                "{} lost {lost} {loss_phrase}. In game {}, {cause}.",
                "{} は{loss_phrase}で {lost}負けました。対局 {} の記録は「{cause}」です。",
                forfeit.player,
                forfeit.first_game
            )
        }));
        notes
    }
}

impl Entry {
    /// Returns the entry of a player of which only the name is known.
    pub fn named(name: &str, forfeits: u64) -> Self {
        Self {
            name: name.to_owned(),
            label: Bilingual::verbatim(name),
            forfeits,
            ..Self::default()
        }
    }

    pub fn of(spec: &PlayerSpec, forfeits: u64, moves: OwnTally, confidence: Confidence) -> Self {
        Self {
            unranked: is_unranked(spec, moves.turns, moves.own),
            aids: spec.aids(),
            clock: spec.unequal_clock(),
            own_moves: own_rate(moves, confidence),
            label: spec.bilingual_label(),
            ..Self::named(&spec.name, forfeits)
        }
    }

    pub fn unranked_note(&self) -> Option<Bilingual> {
        let name = &self.name;
        self.unranked.then(|| tr!("{name} is not ranked, because it made no move of its own. Its games show only how random moves do.", "{name} は自力で一手も打たなかったため、順位を付けていません。その対局からは、ランダムな手の強さしか分かりません。"))
    }

    /// Returns the text for the player's place in the standings.
    pub fn rank_label(&self, place: usize) -> String {
        if self.unranked { "-".to_owned() } else { place.to_string() }
    }

    pub fn own_moves_cell(&self) -> Option<Cell> {
        let moves = self.own_moves.as_ref()?;
        Some(Cell { plot: None, ..Cell::rate(moves.rate, Some(moves.chance)) })
    }
}

fn own_rate(
    OwnTally { turns, own, answers, unreadable, by_chance, share }: OwnTally,
    confidence: Confidence,
) -> Option<OwnRate> {
    // The value is rounded, because the last digits of the sum depend on the order in which the
    // games ended.
    let chance = (by_chance / turns as f64 * 1e9).round() / 1e9;
    share.rate(confidence).map(|rate| OwnRate { turns, own, answers, unreadable, rate, chance })
}
