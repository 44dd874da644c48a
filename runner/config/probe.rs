//! A probe as the user asks for it, in a file or on the command line.

use std::collections::BTreeMap;
use std::path::Path;

use aireversi_games::GAMES;
use schemars::JsonSchema;
use serde::Deserialize;

use super::field::{game_named, keys_stay_private, none_listed_twice, tell_apart};
use super::grid::{Grid, GridTable};
use super::roster::PlayerTables;
use super::{ClockTable, Placed, Roster, Source, Spanned};
use crate::mistake::{Mistake, Mistakes, Place};
use crate::plan::{Entrant, MOST_PLAYERS, MOST_POSITIONS, Probe, Task, sample};

const DEFAULT_POSITIONS: u64 = 100;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProbeFile {
    /// The name of the game.
    #[schemars(extend("enum" = Vec::from_iter(GAMES.iter().map(|game| game.name()))))]
    game: Option<Spanned<String>>,
    /// Names, or paths of manifests, programs or libraries.
    #[schemars(length(min = 1, max = MOST_PLAYERS))]
    players: Spanned<Vec<Spanned<String>>>,
    /// How many each player is asked about.
    #[schemars(range(min = 1, max = MOST_POSITIONS))]
    positions: Option<Spanned<u64>>,
    /// Decides the positions.
    seed: Option<u64>,
    /// Tasks to leave out.
    skip: Option<Spanned<Vec<Task>>>,
    /// It binds no model.
    clock: Option<Spanned<ClockTable>>,
    /// Settings, each with its values. Every combination is tried.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, serde_json::Value>")]
    grid: GridTable,
    /// Settings whose values are each tried by themselves.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, serde_json::Value>")]
    vary: GridTable,
    /// Manifests in place. One with no program adjusts the player of its name.
    #[serde(default)]
    player: PlayerTables,
}

pub struct ProbeRequest {
    pub game: Placed<String>,
    players: Placed<Vec<Placed<String>>>,
    pub positions: Placed<u64>,
    pub seed: u64,
    pub skip: Placed<Vec<Task>>,
    clock: Placed<ClockTable>,
    grid: Grid,
    roster: Roster,
}

impl ProbeRequest {
    /// The path of a probe file, or players. A manifest is told from a probe file by its keys.
    pub fn of(words: Vec<String>) -> Result<Self, Mistakes> {
        for word in words.iter().filter(|word| word.to_lowercase().ends_with(".toml")) {
            let source = Source::read_named_on_command_line(Path::new(word))?;
            let keys: toml::Table = source.parse()?;
            match ["players", "player", "positions", "grid", "vary"]
                .iter()
                .any(|&key| keys.contains_key(key))
            {
                true if words.len() == 1 => return Self::read(source),
                true => {
                    return Err(Mistake::new(format!("{word} is a probe file, and no player"))
                        .fix("give it alone, with all the players in its `players`")
                        .into());
                }
                false => {}
            }
        }
        Ok(Self {
            game: Placed::nowhere(GAMES[0].name().to_owned()),
            players: Placed::nowhere(words.into_iter().map(Placed::nowhere).collect()),
            positions: Placed::nowhere(DEFAULT_POSITIONS),
            seed: 1,
            skip: Placed::nowhere(Vec::new()),
            clock: Placed::nowhere(ClockTable::default()),
            grid: Grid::default(),
            roster: Roster::of_working_folder()?,
        })
    }

    fn read(source: Source) -> Result<Self, Mistakes> {
        let (file, default): (ProbeFile, _) = (source.parse()?, Self::of(Vec::new())?);
        Ok(Self {
            game: file.game.map_or(default.game, |game| source.placed(game)),
            players: source.placed_list(file.players),
            positions: file.positions.map_or(default.positions, |count| source.placed(count)),
            seed: file.seed.unwrap_or(default.seed),
            skip: file.skip.map_or(default.skip, |skip| source.placed(skip)),
            clock: file.clock.map_or(default.clock, |clock| source.placed(clock)),
            grid: Grid::of(&source, file.grid, file.vary)?,
            roster: default.roster.with_tables(source, file.player),
        })
    }

    /// Checks everything, and reports every mistake at once.
    pub fn plan(mut self) -> Result<Probe, Mistakes> {
        let mut mistakes = Mistakes::default();
        let game = game_named(&self.game)?;
        self.roster.game = game;
        mistakes.note(self.clock.value.check(&self.clock.place));
        let Placed { value: count, place } = &self.positions;
        let max = game.info().position_count.unwrap_or(usize::MAX).min(MOST_POSITIONS);
        if !(1..=max as u64).contains(count) {
            mistakes.push(place.mistake(format!("positions must be from 1 to {max}")));
        }
        if self.skip.value.contains(&Task::Play) {
            mistakes.push(
                self.skip
                    .place
                    .mistake("a probe always plays")
                    .fix("skip only read, blank or text"),
            );
        }
        let players = mistakes.note(self.entrants()).unwrap_or_default();
        mistakes.note(keys_stay_private(&players));
        self.roster.check_tables(&mut mistakes, &self.players.value);
        mistakes.check()?;
        let positions = sample(game, self.seed).take(*count as usize);
        Ok(Probe {
            game,
            seed: self.seed,
            players,
            tasks: Task::ALL.into_iter().filter(|task| !self.skip.value.contains(task)).collect(),
            positions: positions.map(|(moves, _)| game.transcript(&moves)).collect(),
        })
    }

    fn entrants(&self) -> Result<Vec<Entrant>, Mistakes> {
        let Placed { value: wanted, place } = &self.players;
        let too_many = |place: &Place| {
            place.mistake(format!("a probe takes 1 to {MOST_PLAYERS} players, variants included"))
        };
        if !(1..=MOST_PLAYERS).contains(&wanted.len()) {
            return Err(too_many(place).into());
        }
        let mut mistakes = Mistakes::default();
        mistakes.note(none_listed_twice(wanted));
        let mut bases =
            Vec::from_iter(wanted.iter().filter_map(|player| mistakes.note(self.subject(player))));
        mistakes.check()?;
        tell_apart(&mut bases, wanted);
        let variants = Vec::from_iter(bases.iter().map(|base| self.grid.variants(base)));
        if variants.iter().map(Vec::len).sum::<usize>() > MOST_PLAYERS {
            return Err(too_many(place)
                .fix("move settings from [grid] to [vary], which tries each by itself")
                .into());
        }
        if !self.grid.is_empty() && variants.iter().flatten().all(Vec::is_empty) {
            tracing::warn!("[grid] and [vary] have no effect, since no player has those settings");
        }
        let mut entrants = Vec::<Entrant>::new();
        for ((base, wanted), variants) in bases.iter().zip(wanted).zip(variants) {
            let first = entrants.len();
            for changes in variants {
                let variant = match changes.is_empty() {
                    true => base.clone(),
                    false => self.roster.variant(wanted, &base.name, &changes, self.clock.value)?,
                };
                // A value that the player has already makes no second player.
                if entrants[first..].iter().any(|earlier| earlier.settings() == variant.settings())
                {
                    continue;
                }
                if entrants.iter().any(|earlier| earlier.name == variant.name) {
                    let cause = format!("two variants would be named `{}`", variant.name);
                    return Err(wanted
                        .place
                        .mistake(cause)
                        .fix("give their prompt files different names")
                        .into());
                }
                entrants.push(variant);
            }
        }
        Ok(entrants)
    }

    fn subject(&self, wanted: &Placed<String>) -> Result<Entrant, Mistakes> {
        let entrant = self.roster.entrant(wanted, self.clock.value)?;
        let refusal: Mistake =
            wanted.place.mistake("a probe cannot ask a person").fix("use `play`");
        if entrant.is_human() { Err(refusal.into()) } else { Ok(entrant) }
    }
}
