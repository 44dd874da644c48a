//! A tournament as the user asks for it, in a file or on the command line.

use std::path::Path;

use aireversi_games::GAMES;
use serde::Deserialize;
use toml::Spanned;

use super::field::{game_named, keys_stay_private, none_listed_twice, tell_apart};
use super::openings::Book;
use super::roster::PlayerTables;
use super::sprt::SprtTable;
use super::{ClockTable, Placed, Roster, Source};
use crate::mistake::{Mistake, Mistakes, Place};
use crate::plan::{Entrant, Format, MOST_GAMES, MOST_PLAYERS, Plan, Protocol, Shard};
use crate::schedule::Schedule;
use crate::stats::Sprt;
use crate::text::counted;

const DEFAULT_GAMES: u64 = 12;

/// Unless `games` says otherwise.
const MOST_SPRT_GAMES: u64 = 200_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TournamentFile {
    game: Option<Spanned<String>>,
    format: Option<Spanned<Format>>,
    players: Spanned<Vec<Spanned<String>>>,
    challengers: Option<Spanned<Vec<Spanned<String>>>>,
    games: Option<Spanned<u64>>,
    seed: Option<u64>,
    max_loaded: Option<Spanned<u32>>,
    openings: Option<Spanned<String>>,
    plies: Option<u32>,
    shuffle: Option<bool>,
    anchor: Option<Spanned<String>>,
    sprt: Option<Spanned<SprtTable>>,
    clock: Option<Spanned<ClockTable>>,
    #[serde(default)]
    player: PlayerTables,
}

pub struct Tournament {
    pub game: Placed<String>,
    format: Option<Placed<Format>>,
    players: Placed<Vec<Placed<String>>>,
    challengers: Placed<Vec<Placed<String>>>,
    /// For each pairing. `None` is the default.
    pub games: Option<Placed<u64>>,
    /// With no return game.
    is_one_game: bool,
    pub seed: u64,
    max_loaded: Option<Placed<u32>>,
    pub openings: Book,
    pub anchor: Option<Placed<String>>,
    pub sprt: Option<Placed<SprtTable>>,
    pub shard: Option<Shard>,
    pub clock: Placed<ClockTable>,
    pub roster: Roster,
}

impl Tournament {
    /// Two players from the command line, with every default.
    pub fn between(players: [String; 2]) -> Result<Self, Mistake> {
        Ok(Self {
            game: Placed::nowhere(GAMES[0].name().to_owned()),
            format: None,
            players: Placed::nowhere(players.map(Placed::nowhere).into()),
            challengers: Placed::nowhere(Vec::new()),
            games: None,
            is_one_game: false,
            seed: 1,
            max_loaded: None,
            openings: Book::named("balanced"),
            anchor: None,
            sprt: None,
            shard: None,
            clock: Placed::nowhere(ClockTable::default()),
            roster: Roster::of_working_folder()?,
        })
    }

    /// One game from the start, which goes differently each time.
    pub fn one_game(players: [String; 2]) -> Result<Self, Mistake> {
        Ok(Self {
            is_one_game: true,
            seed: jiff::Timestamp::now().as_millisecond().unsigned_abs(),
            openings: Book::named("start"),
            ..Self::between(players)?
        })
    }

    pub fn read(path: &Path) -> Result<Self, Mistake> {
        let source = Source::read_named_on_command_line(path)?;
        let file: TournamentFile = source.parse()?;
        let list = |list| source.placed_list(list);
        let default = Self::between(Default::default())?;
        Ok(Self {
            game: file.game.map_or(default.game, |game| source.placed(game)),
            format: file.format.map(|format| source.placed(format)),
            players: list(file.players),
            challengers: file.challengers.map_or(default.challengers, list),
            games: file.games.map(|games| source.placed(games)),
            is_one_game: false,
            seed: file.seed.unwrap_or(default.seed),
            max_loaded: file.max_loaded.map(|most| source.placed(most)),
            openings: Book {
                name: file.openings.map_or(default.openings.name, |name| source.placed(name)),
                plies: file.plies,
                shuffle: file.shuffle.unwrap_or(true),
            },
            anchor: file.anchor.map(|anchor| source.placed(anchor)),
            sprt: file.sprt.map(|sprt| source.placed(sprt)),
            shard: None,
            clock: file.clock.map_or(default.clock, |clock| source.placed(clock)),
            roster: default.roster.with_tables(source, file.player),
        })
    }

    /// Checks everything, and reports every mistake at once.
    pub fn plan(self) -> Result<Plan, Mistakes> {
        let mut mistakes = Mistakes::default();
        let game = mistakes.note(game_named(&self.game)).unwrap_or(GAMES[0]);
        mistakes.note(self.clock.value.check(&self.clock.place));
        let games = mistakes.note(self.games_per_pairing()).unwrap_or(2);
        let players = mistakes.note(self.entrants());
        let challengers =
            players.as_ref().and_then(|players| mistakes.note(self.challenger_names(players)));
        let sprt = mistakes.note(self.test()).flatten();
        let anchor = players
            .as_ref()
            .zip(self.anchor.as_ref())
            .and_then(|(players, anchor)| mistakes.note(self.name_of(anchor, players)));
        let openings =
            mistakes.note(self.openings.choose(self.roster.folder(), self.seed, games.div_ceil(2)));
        self.roster.check_tables(&mut mistakes, &self.players.value);
        let (Some(players), Some(challengers), Some(openings)) = (players, challengers, openings)
        else {
            return Err(mistakes);
        };
        let (format, seed) = (self.format(), self.seed);
        let mut plan = Plan {
            game,
            format,
            challengers,
            games,
            seed,
            players,
            max_loaded: 0,
            sprt,
            anchor,
            shard: self.shard,
            openings,
        };
        plan.max_loaded = mistakes.note(self.room_for_models(&plan)).unwrap_or(0);
        mistakes.note(keys_stay_private(&plan.players));
        mistakes.note(self.can_be_set_up(&plan));
        let total = Schedule::of(&plan).total_games();
        if let Some(games) = self.games.filter(|_| total > MOST_GAMES) {
            mistakes.push(
                games.place.mistake(format!("that makes {total} games; the limit is {MOST_GAMES}")),
            );
        }
        mistakes.check().map(|()| plan)
    }

    /// An `[sprt]` table says enough.
    fn format(&self) -> Format {
        let by_table = self.sprt.as_ref().map_or(Format::default(), |_| Format::Sprt);
        self.format.as_ref().map_or(by_table, |format| format.value)
    }

    fn format_place(&self) -> Place {
        self.format.as_ref().map(|format| format.place.clone()).unwrap_or_default()
    }

    fn test(&self) -> Result<Option<Sprt>, Mistake> {
        match (self.format(), &self.sprt) {
            (Format::Sprt, None) => Err(self
                .format_place()
                .mistake("an SPRT needs its bounds")
                .fix("add sprt = { elo0 = 0, elo1 = 5 }")),
            (Format::Sprt, _) if self.players.value.len() != 2 => Err(self
                .players
                .place
                .mistake("an SPRT takes two players")
                .fix("name the candidate, and then its base")),
            (Format::Sprt, _) if self.shard.is_some() => {
                Err(Mistake::new("an SPRT cannot be sharded, since it takes its pairs in order")
                    .fix("raise --concurrency, or play a fixed number of games"))
            }
            (Format::Sprt, Some(table)) => table.value.resolve(&table.place).map(Some),
            (_, Some(_)) => Err(self
                .format_place()
                .mistake("only an SPRT has an [sprt] table")
                .fix(r#"set format = "sprt""#)),
            (_, None) => Ok(None),
        }
    }

    fn can_be_set_up(&self, plan: &Plan) -> Result<(), Mistake> {
        let has_position = plan.openings.iter().any(|opening| opening.start.is_some());
        match plan.players.iter().find(|player| has_position && player.protocol == Protocol::Gtp) {
            Some(Entrant { name, .. }) => {
                let cause = format!(
                    "these openings begin from positions, and {name} speaks GTP, which cannot set one"
                );
                Err(self
                    .openings
                    .name
                    .place
                    .mistake(cause)
                    .fix("use openings that are moves from the start, or NBoard"))
            }
            None => Ok(()),
        }
    }

    /// By default, no more than one game needs.
    fn room_for_models(&self, plan: &Plan) -> Result<usize, Mistake> {
        let (pairing, needed) = plan.hungriest_pairing();
        let Some(Placed { value: allowed, place }) = &self.max_loaded else { return Ok(needed) };
        if needed <= *allowed as usize {
            return Ok(*allowed as usize);
        }
        let [a, b] = pairing.map(|player| &plan.players[player].name);
        let cause = format!(
            "a game of {a} against {b} needs {} in memory",
            counted(needed as u64, "model")
        );
        let apart = if needed > 1 {
            r#", or keep the models apart: format = "gauntlet", with them as challengers"#
        } else {
            ""
        };
        Err(place.mistake(cause).fix(format!("set max_loaded = {needed}{apart}")))
    }

    fn games_per_pairing(&self) -> Result<u64, Mistake> {
        let Some(Placed { value: games, place }) = &self.games else {
            return Ok(match self.format() {
                _ if self.is_one_game => 1,
                Format::Sprt => MOST_SPRT_GAMES,
                _ => DEFAULT_GAMES,
            });
        };
        if !(1..=MOST_GAMES).contains(games) {
            Err(place.mistake(format!("games must be from 2 to {MOST_GAMES}")))
        } else if !games.is_multiple_of(2) {
            let cause = "games must be even, since each opening is played with both colours";
            Err(place.mistake(cause).fix(format!("use {}", games + 1)))
        } else {
            Ok(*games)
        }
    }

    fn entrants(&self) -> Result<Vec<Entrant>, Mistakes> {
        let Placed { value: wanted, place } = &self.players;
        if !(2..=MOST_PLAYERS).contains(&wanted.len()) {
            return Err(place
                .mistake(format!(
                    "a tournament takes 2 to {MOST_PLAYERS} players, not {}",
                    wanted.len()
                ))
                .fix("list every player in `players`, challengers too")
                .into());
        }
        let (mut entrants, mut mistakes) = (Vec::new(), Mistakes::default());
        mistakes.note(none_listed_twice(wanted));
        for player in wanted {
            entrants.extend(mistakes.note(self.roster.entrant(player, self.clock.value)));
        }
        mistakes.check()?;
        tell_apart(&mut entrants, wanted);
        Ok(entrants)
    }

    /// A player may be meant by its name, or as it is written in `players`.
    fn name_of(
        &self,
        Placed { value: wanted, place }: &Placed<String>,
        players: &[Entrant],
    ) -> Result<String, Mistake> {
        let listed = || self.players.value.iter().map(|player| player.value.as_str()).zip(players);
        let found = listed()
            .find(|(written, entrant)| [*written, &entrant.name].contains(&wanted.as_str()));
        found.map(|(_, entrant)| entrant.name.clone()).ok_or_else(|| {
            place
                .mistake(format!("`{wanted}` is not among the players"))
                .among(wanted, listed().map(|(written, _)| written))
        })
    }

    fn challenger_names(&self, players: &[Entrant]) -> Result<Vec<String>, Mistake> {
        let Placed { value: wanted, place } = &self.challengers;
        match (self.format(), wanted.is_empty()) {
            (Format::Gauntlet, true) => {
                let fix = r#"add challengers = ["NAME"]: those meet the other players, and not each other"#;
                return Err(self.format_place().mistake("a gauntlet needs challengers").fix(fix));
            }
            (Format::RoundRobin | Format::Sprt, false) => {
                return Err(place
                    .mistake("only a gauntlet has challengers")
                    .fix(r#"add format = "gauntlet""#));
            }
            _ => {}
        }
        let names =
            wanted.iter().map(|name| self.name_of(name, players)).collect::<Result<Vec<_>, _>>()?;
        if players.iter().all(|player| names.contains(&player.name)) {
            return Err(place.mistake("every player is a challenger, so nobody is left to meet"));
        }
        Ok(names)
    }
}
