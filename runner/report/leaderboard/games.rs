//! Counts the games of all records, each once, and rates the players that they connect.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use aireversi_games::{Game, hash_of};
use serde::Serialize;

use super::imported::{ImportedFile, LooseGame, each_pair};
use super::roster::Roster;
use super::sources::Run;
use super::{RatedPlayer, SetApart};
use crate::arbiter::{GameRecord, GameResult};
use crate::assess::Expense;
use crate::plan::{MAX_PLAYERS, Opening, RunSpec, TournamentSpec};
use crate::record::{ReplayStep, read_distinct_games};
use crate::report::tournament::{Entry, HeadToHead, OwnTally, PairTally};
use crate::schedule::Schedule;
use crate::stats::{Confidence, InterimLooks, PairingResults, Ratings};
use crate::text::{Bilingual, Noun, tr};

/// A player's time and cost are measured in this many games. Reading the moves of a game is slow.
const MAX_TIMED_GAMES: usize = 50;

#[derive(Serialize)]
pub struct RatedGames {
    pub games: u64,
    /// The number of games that were left out because an earlier record has them too.
    repeated_games: u64,
    #[serde(flatten)]
    pub table: HeadToHead,
    /// The time and cost of each player's moves, by its name.
    expenses: BTreeMap<String, Expense>,
}

struct Counter<'a> {
    game: &'a dyn Game,
    tally: PairTally,
    /// The index in `tally` of each two members that may have met, in ascending order.
    pairings: BTreeMap<[usize; 2], usize>,
    members: Vec<MemberTally>,
    repeats: Repeats,
    loose_games: Vec<LooseGame>,
    /// The ids of the games are raised by this, so that pairs of different records stay apart.
    next_id: u64,
}

#[derive(Clone, Default)]
struct MemberTally {
    forfeits: u64,
    own_moves: OwnTally,
    /// The mean seconds and dollars of a move, in each timed game.
    expenses: Vec<(f64, Option<f64>)>,
}

/// Finds the games that an earlier record has too. Players without randomness may repeat a game
/// within one record, so a game counts as often as the record that has it most often.
#[derive(Default)]
struct Repeats {
    /// The occurrences of each game, by its hash.
    games: HashMap<u64, Occurrences>,
    record: u32,
    count: u64,
}

/// The players of a game by seat, its start position, its moves and the winning seat.
type GameKey<'a> = ([usize; 2], &'a Option<String>, &'a String, Option<usize>);

#[derive(Default)]
struct Occurrences {
    counted: u32,
    /// The last record that had the game, and how often it had.
    last_record: u32,
    in_last_record: u32,
}

impl Repeats {
    fn has_seen(&self, key: GameKey) -> bool {
        self.games.contains_key(&hash_of(key))
    }

    fn is_new(&mut self, key: GameKey) -> bool {
        let game = self.games.entry(hash_of(key)).or_default();
        if std::mem::replace(&mut game.last_record, self.record) != self.record {
            game.in_last_record = 0;
        }
        game.in_last_record += 1;
        let is_new = game.in_last_record > game.counted;
        game.counted += u32::from(is_new);
        self.count += u64::from(!is_new);
        is_new
    }
}

impl RatedGames {
    /// Returns `None` if there is no game.
    pub fn of(
        game: &dyn Game,
        runs: &[Run],
        files: Vec<ImportedFile>,
        roster: &Roster,
        anchor: Option<&str>,
        set_apart: &mut Vec<SetApart>,
    ) -> anyhow::Result<Option<Self>> {
        let tournaments = runs.iter().zip(&roster.of_runs).filter_map(|(run, members)| {
            let RunSpec::Tournament(plan) = &run.spec else { return None };
            Some((run, plan, members))
        });
        let mut pairings = BTreeSet::new();
        for (_, plan, members) in tournaments.clone() {
            pairings
                .extend(plan.lineups().iter().map(|it| sorted([members[it[0]], members[it[1]]])));
        }
        files.iter().flat_map(|file| &file.games).for_each(|it| _ = pairings.insert(it.pairing()));
        let mut counter = Counter {
            game,
            tally: PairTally::of_lineups(&Vec::from_iter(&pairings)),
            pairings: pairings.into_iter().zip(0..).collect(),
            members: vec![MemberTally::default(); roster.members.len()],
            repeats: Repeats::default(),
            loose_games: Vec::new(),
            next_id: 0,
        };
        let mut fixed = vec![None; roster.members.len()];
        for (run, plan, members) in tournaments {
            counter.add_run(run, plan, members, set_apart).map_err(|error| run.blame(error))?;
            // Only a rating run says that its opponents are the rungs of the ladder.
            let ratings = plan.rating.iter().flat_map(|goal| &goal.rung_ratings);
            members[1..].iter().zip(ratings).for_each(|(&rung, &elo)| fixed[rung] = Some(elo));
        }
        files.into_iter().for_each(|file| counter.add_file(file, roster));
        counter.add_loose_games();

        let mut pairings = counter.tally.with_single_games();
        pairings.retain(|it| it.games() > 0);
        let rated = choose_players(&mut pairings, roster, &fixed, anchor, set_apart);
        let mut expenses = BTreeMap::new();
        let entries = rated.iter().zip(roster.specs(&rated)).map(|(&member, spec)| {
            let MemberTally { forfeits, own_moves, expenses: samples } = &counter.members[member];
            let name = &roster.members[member].name;
            expenses.insert(name.clone(), Expense::of(samples, Confidence::PLAIN));
            spec.map_or(Entry::named(name, *forfeits), |spec| {
                Entry::of(&spec, *forfeits, *own_moves, Confidence::PLAIN)
            })
        });
        let entries = entries.collect();
        if pairings.is_empty() {
            return Ok(None);
        }
        let fixed = rated.iter().map(|&member| fixed[member]).collect();
        let ratings = Ratings::fit_on_scale(fixed, &pairings, Confidence::PLAIN);
        Ok(Some(Self {
            games: pairings.iter().map(PairingResults::games).sum(),
            repeated_games: counter.repeats.count,
            table: HeadToHead::of(game, &pairings, entries, &ratings, anchor, InterimLooks::ONE),
            expenses,
        }))
    }

    pub fn players(&self) -> impl Iterator<Item = RatedPlayer<'_>> {
        self.table.ratings().map(|(entry, rating, games)| RatedPlayer {
            entry,
            rating,
            games,
            expense: self.expenses[&entry.name],
        })
    }

    pub fn notes(&self) -> Vec<Bilingual> {
        let mut notes = self.table.notes();
        notes.extend(self.table.entries().into_iter().filter_map(Entry::unranked_note));
        notes.extend((self.repeated_games > 0).then(|| {
            let games = Noun::Game.counted(self.repeated_games);
            tr!(
                "The ratings leave out {games} that an earlier record has too.",
                "以前の記録と重複する {games}は、レーティングから除いています。"
            )
        }));
        notes
    }
}

impl Counter<'_> {
    /// `members` holds the index in the roster of each of the run's players.
    fn add_run(
        &mut self,
        run: &Run,
        plan: &TournamentSpec,
        members: &[usize],
        set_apart: &mut Vec<SetApart>,
    ) -> anyhow::Result<()> {
        let schedule = Schedule::of(plan);
        self.repeats.record += 1;
        read_distinct_games(&run.folders, plan, |mut game: GameResult, line_offset| {
            if let Some(reason) = why_unrated(plan, &game) {
                set_apart.push(SetApart::of_path(line_offset.folder(), reason));
                return Ok(());
            }
            let mut seated = schedule.players_of(game.id).map(|player| members[player]);
            let players = [(); 2].map(|()| seated.next().expect("the game has two seats"));
            if !self.repeats.is_new((players, &game.start, &game.transcript, game.winning_seat())) {
                return Ok(());
            }
            if players.iter().any(|&it| self.members[it].expenses.len() < MAX_TIMED_GAMES) {
                line_offset.read(|record| self.add_expenses(run, &schedule, &record, players))?;
            }
            for (&player, moves) in players.iter().zip(&game.own_moves) {
                self.members[player].own_moves.add(moves.unwrap_or_default());
            }
            if plan.is_one_game() {
                self.loose_games.push(LooseGame::of(game, players));
                return Ok(());
            }
            game.forfeiting_seat()
                .into_iter()
                .for_each(|it| self.members[players[it]].forfeits += 1);
            let opening = &schedule.opening_of(game.id).transcript;
            game.id = self.next_id + (game.id & !1) + u64::from(players[0] > players[1]);
            self.tally
                .add(self.pairings[&sorted(players)], &game, || game.trace(self.game, opening));
            Ok(())
        })?;
        self.next_id += schedule.total_games().next_multiple_of(2);
        Ok(())
    }

    fn add_expenses(
        &mut self,
        run: &Run,
        schedule: &Schedule,
        game: &GameRecord,
        players: [usize; 2],
    ) -> anyhow::Result<()> {
        let mut times = [Vec::new(), Vec::new()];
        ReplayStep::each_of_game(schedule.plan, schedule, game, |step| {
            times[step.seat].extend(step.log.ms);
            Ok(())
        })?;
        for (seat, times) in times.iter().enumerate().filter(|(_, times)| !times.is_empty()) {
            let expenses = &mut self.members[players[seat]].expenses;
            let moves = times.len() as f64;
            let seconds = times.iter().map(|&ms| ms as f64 / 1000.0).sum::<f64>() / moves;
            let cost = run.history.cost(&game.result.players[seat], game.result.id);
            if expenses.len() < MAX_TIMED_GAMES {
                expenses.push((seconds, cost.map(|cost| cost / moves)));
            }
        }
        Ok(())
    }

    fn add_file(&mut self, ImportedFile { mut games, .. }: ImportedFile, roster: &Roster) {
        self.repeats.record += 1;
        games.retain_mut(|LooseGame { players, moves, winning_seat, .. }| {
            let key = |players| (players, &moves.start, &moves.transcript, *winning_seat);
            // If a name has several versions, a run that has this very game shows which one played.
            let [black, white] =
                players.map(|it| roster.members[it].possible_versions.iter().copied().chain([it]));
            let mut lineups =
                black.flat_map(|black| white.clone().map(move |white| [black, white]));
            let known = lineups.find(|&it| it != *players && self.repeats.has_seen(key(it)));
            *players = known.unwrap_or(*players);
            // Two names in a file may both be names of one player.
            players[0] != players[1] && self.repeats.is_new(key(*players))
        });
        self.loose_games.append(&mut games);
    }

    fn add_loose_games(&mut self) {
        each_pair(std::mem::take(&mut self.loose_games), |first, second| {
            // A pair's opening is not known, so it is taken to be the moves that its games share.
            let opening =
                second.as_ref().map(|it| shared_moves(self.game, &first.moves, &it.moves));
            let opening = opening.unwrap_or_default().to_owned();
            for loose in [first].into_iter().chain(second) {
                if let Some(winner) = loose.winning_seat.filter(|_| loose.is_forfeit) {
                    self.members[loose.players[1 - winner]].forfeits += 1;
                }
                let pairing = self.pairings[&loose.pairing()];
                let id = self.next_id + loose.seat_of_first_player() as u64;
                let game = GameResult::imported(id, loose.moves, loose.winning_seat, loose.score);
                self.tally.add(pairing, &game, || game.trace(self.game, &opening));
            }
            self.next_id += 2;
        });
    }
}

/// Returns the reason why a game says nothing about its players' strength, if there is one.
fn why_unrated(plan: &TournamentSpec, game: &GameResult) -> Option<Bilingual> {
    let has_given_start = plan.is_one_game() && plan.openings[0] != Opening::default();
    let help = game
        .help
        .phrase()
        .map(|help| tr!("its game was played with {help}", "{help}を使った対局です"));
    help.or(has_given_start
        .then(|| tr!("its game began from a given position", "指定した局面から始めた対局です")))
}

fn sorted([a, b]: [usize; 2]) -> [usize; 2] {
    [a.min(b), a.max(b)]
}

/// Returns the moves with which both games begin. All moves of a game have names of one length.
fn shared_moves<'a>(game: &dyn Game, one: &'a Opening, other: &Opening) -> &'a str {
    let bytes = one.transcript.bytes().zip(other.transcript.bytes());
    let length = bytes.take_while(|(a, b)| a == b).count();
    one.transcript.get(..length - length % game.all_moves()[0].name().len()).unwrap_or_default()
}

/// Returns the members that can be rated together, and sets the others apart. Only their pairings
/// are kept, and those then refer to the returned list.
fn choose_players(
    pairings: &mut Vec<PairingResults>,
    roster: &Roster,
    fixed: &[Option<f64>],
    anchor: Option<&str>,
    set_apart: &mut Vec<SetApart>,
) -> Vec<usize> {
    let name = |member: usize| &*roster.members[member].name;
    let is_anchor = |member: &usize| Some(name(*member)) == anchor;
    let mut games = BTreeMap::<usize, u64>::new();
    for pairing in pairings.iter() {
        pairing.players.iter().for_each(|&it| *games.entry(it).or_default() += pairing.games());
    }
    let mut ranked = Vec::from_iter(games.keys().copied());
    ranked.sort_by_key(|member| std::cmp::Reverse((is_anchor(member), games[member])));
    let surplus = ranked.split_off(ranked.len().min(MAX_PLAYERS));
    if !surplus.is_empty() {
        let reason = tr!(
            "only the {MAX_PLAYERS} players with the most games are rated",
            "レーティングを付けるのは、対局数の多い {MAX_PLAYERS} 人までです"
        );
        set_apart.push(SetApart::new(Noun::Player.counted(surplus.len() as u64), reason));
    }
    // Each player begins in a group of its own, and each pairing joins two groups. The ladder joins
    // all its rungs.
    let mut groups = Vec::from_iter(ranked.iter().map(|&member| BTreeSet::from([member])));
    let rungs = Vec::from_iter(ranked.iter().copied().filter(|&member| fixed[member].is_some()));
    let links = rungs.windows(2).map(|two| [two[0], two[1]]);
    for players in pairings.iter().map(|it| it.players).chain(links) {
        if let [Some(a), Some(b)] = players.map(|it| groups.iter().position(|of| of.contains(&it)))
            && a != b
        {
            let mut later = groups.remove(a.max(b));
            groups[a.min(b)].append(&mut later);
        }
    }
    groups.sort_by_key(|group| std::cmp::Reverse((group.iter().any(is_anchor), group.len())));
    let mut groups = groups.into_iter();
    let rated = Vec::from_iter(groups.next().unwrap_or_default());
    set_apart.extend(groups.map(|group| {
        let names = Vec::from_iter(group.into_iter().map(name)).join(", ");
        SetApart::new(names, tr!("no game links them to the rated players; a match against one would", "レーティングのあるプレイヤーと対局でつながっていません。そのうちの誰かと対戦すれば比較できます"))
    }));
    pairings.retain_mut(|pairing| {
        let [Ok(a), Ok(b)] = pairing.players.map(|it| rated.binary_search(&it)) else {
            return false;
        };
        pairing.players = [a, b];
        true
    });
    rated
}
