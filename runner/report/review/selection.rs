//! Decides whose moves are reviewed, and in which games.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use aireversi_games::{Rng, Seat};

use super::phase::is_endless;
use super::{GameSource, PlayedTurn, ReviewOptions};
use crate::diagnostic::{Diagnostic, closest};
use crate::text::{counted, shell_quote};

/// If there are more players than this and none is named, they are reviewed as one.
const MAX_SEPARATE_PLAYERS: usize = 8;

/// The number of games that are graded for each player by default. An endless game has fewer,
/// because a good player makes a thousand moves in each.
const DEFAULT_MAX_GAMES: usize = 200;
const DEFAULT_MAX_ENDLESS_GAMES: usize = 20;

/// Whose moves one part of a review is about.
#[derive(Clone, PartialEq)]
pub enum Subject {
    Player(String),
    Side(Seat),
    Everyone,
}

pub struct Selection {
    pub subject: Subject,
    /// The ids of the games or trials to grade.
    pub ids: BTreeSet<u64>,
    /// The number of games or trials that `ids` were drawn from.
    pub total: usize,
}

/// The games of a source, by player.
pub struct GameIndex<'a> {
    source: &'a GameSource,
    /// The players of a run are in the run's order, and those of a file in order of appearance.
    players: Vec<PlayerGames>,
}

struct PlayerGames {
    name: String,
    /// The id of each game, and the player's seat in it.
    games: Vec<(u64, Seat)>,
}

impl Subject {
    fn includes(&self, player: &str, seat: Seat) -> bool {
        match self {
            Self::Player(name) => name == player,
            Self::Side(side) => *side == seat,
            Self::Everyone => true,
        }
    }
}

impl Selection {
    pub fn includes(&self, turn: &PlayedTurn) -> bool {
        self.subject.includes(&turn.player, turn.seat) && self.ids.contains(&turn.id)
    }
}

impl<'a> GameIndex<'a> {
    /// Lists the `wanted` games, or all if none is wanted.
    pub fn of(source: &'a GameSource, wanted: &[u64]) -> anyhow::Result<Self> {
        if source.is_probe() && !wanted.is_empty() {
            return Err(Diagnostic::new("a probe has no games").fix("remove --game").into());
        }
        let mut games = HashMap::<String, (usize, Vec<_>)>::new();
        for (order, player) in source.players().iter().enumerate() {
            games.insert(player.name.clone(), (order, Vec::new()));
        }
        let mut missing = BTreeSet::from_iter(wanted);
        let mut id_range = None;
        source.each(|game| {
            let (low, high) = id_range.unwrap_or((game.id, game.id));
            id_range = Some((low.min(game.id), high.max(game.id)));
            if wanted.is_empty() || missing.remove(&game.id) {
                for &(seat, name) in game.seats {
                    let new = (games.len(), Vec::new());
                    games.entry(name.to_owned()).or_insert(new).1.push((game.id, seat));
                }
            }
            Ok(())
        })?;
        let Some((low, high)) = id_range else { return Err(nothing_to_review(source).into()) };
        if let Some(id) = missing.first() {
            let fix = format!("the lowest id is {low}, and the highest is {high}");
            return Err(Diagnostic::new(format!("there is no game {id}")).fix(fix).into());
        }
        let mut players = Vec::from_iter(games.into_iter().filter(|(_, it)| !it.1.is_empty()));
        players.sort_by_key(|&(_, (order, _))| order);
        let players = players.into_iter().map(|(name, (_, games))| PlayerGames { name, games });
        Ok(Self { source, players: players.collect() })
    }

    pub fn select(&self, options: &ReviewOptions) -> Result<Vec<Selection>, Diagnostic> {
        let mut subjects = Vec::new();
        for name in &options.players {
            let subject = self.subject_named(name)?;
            subjects.extend(Some(subject).filter(|it| !subjects.contains(it)));
        }
        if subjects.is_empty() {
            subjects = self.default_subjects();
        }
        let max_games = options.max_games.unwrap_or(match self.source {
            // A trial is a single move, and games that the user has listed are all wanted.
            source if source.is_probe() || !options.games.is_empty() => usize::MAX,
            source if is_endless(source.game()) => DEFAULT_MAX_ENDLESS_GAMES,
            _ => DEFAULT_MAX_GAMES,
        });
        Ok(subjects.into_iter().map(|subject| self.sample(subject, max_games)).collect())
    }

    fn default_subjects(&self) -> Vec<Subject> {
        if let Some(player) = self.source.run_spec().and_then(|it| it.rated_player()) {
            return vec![Subject::Player(player.name.clone())];
        }
        let is_person = |name: &str| match self.source.players() {
            // A game that was exported to a file keeps only the name of the player `human`.
            [] => name == "human",
            players => players.iter().any(|it| it.name == name && it.is_human()),
        };
        let mut names = Vec::from_iter(self.players.iter().map(|player| &player.name));
        if names.iter().any(|name| is_person(name)) {
            names.retain(|name| is_person(name));
        }
        if names.len() > MAX_SEPARATE_PLAYERS {
            return vec![Subject::Everyone];
        }
        names.into_iter().cloned().map(Subject::Player).collect()
    }

    fn subject_named(&self, name: &str) -> Result<Subject, Diagnostic> {
        let names = Vec::from_iter(self.players.iter().map(|player| player.name.as_str()));
        if names.contains(&name) {
            return Ok(Subject::Player(name.to_owned()));
        }
        let sides = self.source.game().sides();
        if let Some(seat) = sides.iter().position(|side| side.eq_ignore_ascii_case(name)) {
            return Ok(Subject::Side(seat));
        }
        let unit = self.source.unit();
        let error = Diagnostic::new(format!("`{name}` plays in none of these {unit}s"));
        let known = [&names, sides].concat();
        Err(match closest(name, &known) {
            Some(_) => error.suggest(name, known),
            None => error.fix(format!("name a side, or a player: {}", self.frequent_players())),
        })
    }

    /// Lists the players with the most games. A file may have too many players to list them all.
    pub fn frequent_players(&self) -> String {
        let mut players = Vec::from_iter(&self.players);
        players.sort_by_key(|player| Reverse(player.games.len()));
        let names = players.iter().take(MAX_SEPARATE_PLAYERS).map(|it| format!("`{}`", it.name));
        let names = Vec::from_iter(names).join(", ");
        match players.len().saturating_sub(MAX_SEPARATE_PLAYERS) {
            0 => names,
            others => format!("{names} and {}", counted(others as u64, "other")),
        }
    }

    /// Draws a random sample of the subject's games, because the first games of a file may all be
    /// from one event. A game's place in the draw depends only on its id. The sample therefore
    /// changes little while a run grows, and most of its grades are found in the cache.
    fn sample(&self, subject: Subject, max_games: usize) -> Selection {
        let mut ids = Vec::new();
        for PlayerGames { name, games } in &self.players {
            ids.extend(games.iter().filter(|it| subject.includes(name, it.1)).map(|it| it.0));
        }
        ids.sort_unstable();
        ids.dedup();
        let total = ids.len();
        if total > max_games {
            ids.sort_by_cached_key(|&id| Rng::new(id, "review").next_u64());
        }
        Selection { subject, ids: ids.into_iter().take(max_games).collect(), total }
    }
}

fn nothing_to_review(source: &GameSource) -> Diagnostic {
    match source.folders().first() {
        Some(folder) => {
            let cause = format!("{} holds no finished {} yet", folder.display(), source.unit());
            Diagnostic::new(cause).fix(match source.run_spec() {
                Some(run_spec) if run_spec.needs_other_version() => {
                    "continue the run with the version that began it".to_owned()
                }
                _ => {
                    format!("continue the run with: aireversi-tour resume {}", shell_quote(folder))
                }
            })
        }
        None => Diagnostic::new("there are no moves to review")
            .fix("give the moves of a game, or use `analyse` for a single position"),
    }
}
