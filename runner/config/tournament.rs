//! Reads a tournament from a file or from the command line, and turns it into a `TournamentSpec`.

use std::path::Path;

use aireversi_games::GAMES;
use schemars::JsonSchema;
use serde::Deserialize;

use super::ladder::add_rungs;
use super::openings::{Book, check_start_positions};
use super::player_list::{
    check_keys_stay_private, check_no_duplicates, game_named, make_names_unique,
};
use super::registry::PlayerTables;
use super::sprt::SprtTable;
use super::{ClockTable, GivenGame, Located, PlayerRegistry, Source, Spanned};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::plan::{
    Format, MAX_GAMES, MAX_PLAYERS, Opening, PlayerSpec, RatingGoal, Shard, TournamentSpec,
};
use crate::schedule::Schedule;
use crate::text::counted;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TournamentFile {
    /// The name of the game, such as `reversi` or `tetris`.
    #[schemars(extend("enum" = Vec::from_iter(GAMES.iter().map(|game| game.name()))))]
    game: Option<Spanned<String>>,
    /// The tournament format, which determines who plays whom.
    format: Option<Spanned<Format>>,
    /// The players, each given as a name or as the path of a manifest, program or library.
    #[schemars(length(min = 1, max = MAX_PLAYERS))]
    players: Spanned<Vec<Spanned<String>>>,
    /// In a gauntlet, the players who play against all the others but not against each other.
    challengers: Option<Spanned<Vec<Spanned<String>>>>,
    /// The number of games between each two players that meet. In Tetris, it is the number of games
    /// per player.
    #[schemars(range(min = 1, max = MAX_GAMES))]
    games: Option<Spanned<u64>>,
    /// The number of pieces after which a game of Tetris is stopped.
    #[schemars(range(min = 1, max = super::format::MAX_PIECES))]
    max_pieces: Option<Spanned<u32>>,
    /// The random seed for the openings or pieces, and for the players' own seeds.
    seed: Option<u64>,
    /// The maximum number of models that the runner keeps loaded at once.
    max_loaded: Option<Spanned<u32>>,
    /// The openings: `balanced` (the bundled list), `start` (the start position) or the path of a
    /// file.
    openings: Option<Spanned<String>>,
    /// How many moves of each opening are played before the players take over. The default is all
    /// of them.
    plies: Option<u32>,
    /// Whether to shuffle the openings. With `false`, they are used in the order of the file.
    shuffle: Option<bool>,
    /// The player whose rating is set to 0. By default, the mean rating is 0.
    anchor: Option<Spanned<String>>,
    /// A sequential probability ratio test. Games are played until it is clear whether a lead
    /// of `elo0` or of `elo1` Elo for the first player fits the results better.
    sprt: Option<Spanned<SprtTable>>,
    /// The players' time limits. They do not apply to people or models.
    clock: Option<Spanned<ClockTable>>,
    /// Player manifests (descriptions of players), each written as a `[player.NAME]` table. A
    /// manifest with no `command`, `library`, `builtin` or `extends` changes the settings of the
    /// existing player with that name.
    #[serde(default)]
    player: PlayerTables,
}

/// The settings of a tournament before validation. Command-line flags may still change them.
pub struct Tournament {
    pub game: Located<String>,
    pub(super) format: Option<Located<Format>>,
    pub(super) players: Located<Vec<Located<String>>>,
    pub(super) challengers: Located<Vec<Located<String>>>,
    /// The number of games per pairing (per player in Tetris), or `None` for the default.
    pub games: Option<Located<u64>>,
    pub max_pieces: Option<Located<u32>>,
    /// Whether only one game is played, without a second game in which the colours are swapped.
    pub(super) is_one_game: bool,
    /// For each player, whether its picture shows the legal moves. `Some` overrides `legal_marks`
    /// and `choices` in the `[view]` table of the player's manifest, and `None` keeps them.
    pub aids: Vec<Option<bool>>,
    pub seed: u64,
    max_loaded: Option<Located<u32>>,
    pub openings: Book,
    /// The position and moves from which every game starts, in place of `openings`.
    pub start: Option<Opening>,
    pub anchor: Option<Located<String>>,
    pub sprt: Option<Located<SprtTable>>,
    /// The goal of a run that rates its only listed player against the ladder.
    pub(super) rating: Option<RatingGoal>,
    /// The part of the tournament to play, if the tournament is split between several machines.
    pub shard: Option<Shard>,
    pub clock: Located<ClockTable>,
    pub registry: PlayerRegistry,
}

impl Tournament {
    /// Returns a tournament between players from the command line, with default settings.
    pub fn between(players: Vec<String>) -> Result<Self, Diagnostic> {
        Ok(Self {
            game: Located::unlocated(GAMES[0].name().to_owned()),
            format: None,
            players: Located::unlocated(players.into_iter().map(Located::unlocated).collect()),
            challengers: Located::unlocated(Vec::new()),
            games: None,
            max_pieces: None,
            is_one_game: false,
            aids: Vec::new(),
            seed: 1,
            max_loaded: None,
            openings: Book::named("balanced"),
            start: None,
            anchor: None,
            sprt: None,
            rating: None,
            shard: None,
            clock: Located::unlocated(ClockTable::default()),
            registry: PlayerRegistry::of_working_folder()?,
        })
    }

    /// Returns a tournament of only one game. It begins from the start position, and has a
    /// different seed each time.
    pub fn one_game(players: Vec<String>) -> Result<Self, Diagnostic> {
        Ok(Self {
            is_one_game: true,
            seed: jiff::Timestamp::now().as_millisecond().unsigned_abs(),
            openings: Book::named("start"),
            ..Self::between(players)?
        })
    }

    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        let source = Source::read_named_on_command_line(path)?;
        let file: TournamentFile = source.parse()?;
        let list = |list| source.located_list(list);
        let default = Self::between(Default::default())?;
        Ok(Self {
            game: file.game.map_or(default.game, |game| source.located(game)),
            format: file.format.map(|format| source.located(format)),
            players: list(file.players),
            challengers: file.challengers.map_or(default.challengers, list),
            games: file.games.map(|games| source.located(games)),
            max_pieces: file.max_pieces.map(|max| source.located(max)),
            is_one_game: false,
            aids: Vec::new(),
            seed: file.seed.unwrap_or(default.seed),
            max_loaded: file.max_loaded.map(|max| source.located(max)),
            openings: Book {
                name: file.openings.map_or(default.openings.name, |name| source.located(name)),
                plies: file.plies,
                shuffle: file.shuffle.unwrap_or(true),
            },
            start: None,
            anchor: file.anchor.map(|anchor| source.located(anchor)),
            sprt: file.sprt.map(|sprt| source.located(sprt)),
            rating: None,
            shard: None,
            clock: file.clock.map_or(default.clock, |clock| source.located(clock)),
            registry: default.registry.with_tables(source, file.player),
        })
    }

    /// Validates the tournament and builds its spec. All errors are reported together.
    pub fn plan(mut self) -> Result<TournamentSpec, Diagnostics> {
        let mut diagnostics = Diagnostics::default();
        let game = game_named(&self.game)?;
        self.registry.game = game;
        self.check_game_supports_settings()?;
        let max_pieces = diagnostics.record(self.resolve_max_pieces()).flatten();
        diagnostics.record(self.clock.value.check(&self.clock.location));
        // If the number of games is invalid, 2 is used so that the remaining checks can run.
        let games = diagnostics.record(self.games_per_lineup()).unwrap_or(2);
        let players = diagnostics.record(self.specs());
        let challengers =
            players.as_ref().and_then(|players| diagnostics.record(self.challenger_names(players)));
        let sprt = diagnostics.record(self.resolve_sprt()).flatten();
        let anchor = players
            .as_ref()
            .zip(self.anchor.as_ref())
            .and_then(|(players, anchor)| diagnostics.record(self.name_of(anchor, players)));
        let openings = diagnostics.record(match &self.start {
            Some(start) => self.checked_start(start).map(|start| vec![start]).map_err(Into::into),
            None => self.openings_for(games),
        });
        self.registry.check_tables(&mut diagnostics, &self.players.value);
        let (Some(players), Some(challengers), Some(openings)) = (players, challengers, openings)
        else {
            return Err(diagnostics);
        };
        let format = self.format();
        let seed = self.seed;
        let mut plan = TournamentSpec {
            game,
            format,
            challengers,
            games,
            max_pieces,
            seed,
            players,
            earlier_sizes: Vec::new(),
            max_loaded: 0,
            sprt,
            rating: self.rating.clone(),
            anchor,
            shard: self.shard,
            openings,
        };
        plan.max_loaded = diagnostics.record(self.resolve_max_loaded(&plan)).unwrap_or(0);
        diagnostics.record(check_keys_stay_private(&plan.players));
        let named_at = &self.openings.name.location;
        diagnostics.record(check_start_positions(&plan.players, &plan.openings, named_at));
        let total = Schedule::of(&plan).total_games();
        if let Some(games) = self.games.filter(|_| total > MAX_GAMES) {
            diagnostics.push(
                games
                    .location
                    .diagnostic(format!("that makes {total} games; the limit is {MAX_GAMES}")),
            );
        }
        diagnostics.check().map(|()| plan)
    }

    fn checked_start(&self, start: &Opening) -> Result<Opening, Diagnostic> {
        let given = GivenGame::of_opening(self.registry.game, start)?;
        if !given.is_over() {
            return Ok(given.opening());
        }
        let fix = match given.moves.len() {
            0 => "give a position in which a side can move".to_owned(),
            moves => format!("start earlier, as with --plies {}, or use `review`", moves * 2 / 3),
        };
        Err(Diagnostic::new("that game is already over").fix(fix))
    }

    /// Returns how many of the model servers that the runner starts may run at once. The default is
    /// the largest number that a single game needs, and a lower setting is an error.
    fn resolve_max_loaded(&self, plan: &TournamentSpec) -> Result<usize, Diagnostic> {
        let (lineup, needed) = plan.lineup_with_most_servers();
        let Some(Located { value: allowed, location }) = &self.max_loaded else {
            return Ok(needed);
        };
        if needed <= *allowed as usize {
            return Ok(*allowed as usize);
        }
        let who = Vec::from_iter(lineup.iter().map(|&player| &*plan.players[player].name))
            .join(" against ");
        let cause = format!("a game of {who} needs {} in memory", counted(needed as u64, "model"));
        let apart = if needed > 1 {
            r#", or keep the models apart: format = "gauntlet", with them as challengers"#
        } else {
            ""
        };
        Err(location.diagnostic(cause).fix(format!("set max_loaded = {needed}{apart}")))
    }

    fn specs(&self) -> Result<Vec<PlayerSpec>, Diagnostics> {
        let Located { value: wanted, location } = &self.players;
        let seats = self.registry.game.sides().len();
        if self.rating.is_none() && !(seats..=MAX_PLAYERS).contains(&wanted.len()) {
            return Err(location
                .diagnostic(format!(
                    "a tournament takes {seats} to {MAX_PLAYERS} players, not {}",
                    wanted.len()
                ))
                .fix("list every player in `players`, challengers too")
                .into());
        }
        let mut specs = Vec::new();
        let mut diagnostics = Diagnostics::default();
        diagnostics.record(check_no_duplicates(wanted));
        if self.is_one_game && wanted.len() > seats {
            return Err(location
                .diagnostic(format!("one game takes {}", counted(seats as u64, "player")))
                .into());
        }
        for (index, player) in wanted.iter().enumerate() {
            let aid = self.aids.get(index).copied().flatten();
            specs.extend(diagnostics.record(self.registry.spec_with_aid(
                player,
                self.clock.value,
                aid,
            )));
        }
        diagnostics.check()?;
        make_names_unique(&mut specs, wanted);
        if self.rating.is_some() {
            add_rungs(&mut specs)?;
        }
        Ok(specs)
    }

    /// Returns the name of the player that `wanted` refers to, either by its name or by its entry
    /// in `players`.
    pub(super) fn name_of(
        &self,
        Located { value: wanted, location }: &Located<String>,
        players: &[PlayerSpec],
    ) -> Result<String, Diagnostic> {
        let listed = || self.players.value.iter().map(|player| player.value.as_str()).zip(players);
        let found =
            listed().find(|(written, spec)| [*written, &spec.name].contains(&wanted.as_str()));
        found.map(|(_, spec)| spec.name.clone()).ok_or_else(|| {
            location
                .diagnostic(format!("`{wanted}` is not among the players"))
                .suggest(wanted, listed().map(|(written, _)| written))
        })
    }
}
