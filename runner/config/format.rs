//! A tournament's format, and the keys that go with each.

use super::{Placed, Tournament};
use crate::mistake::{Mistake, Mistakes, Place};
use crate::plan::{Entrant, Format, MOST_GAMES, Opening};
use crate::stats::Sprt;

const DEFAULT_GAMES: u64 = 12;
/// Unless `games` says otherwise.
const MOST_SPRT_GAMES: u64 = 200_000;
pub const MOST_PIECES: u32 = 100_000;

impl Tournament {
    /// A solo game or an `[sprt]` table says enough.
    pub(super) fn format(&self) -> Format {
        let implied = match self.sprt {
            _ if self.roster.game.is_solo() => Format::Solo,
            Some(_) => Format::Sprt,
            None => Format::default(),
        };
        self.format.as_ref().map_or(implied, |format| format.value)
    }

    fn format_place(&self) -> Place {
        self.format.as_ref().map(|format| format.place.clone()).unwrap_or_default()
    }

    pub(super) fn test(&self) -> Result<Option<Sprt>, Mistake> {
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

    pub(super) fn games_per_lineup(&self) -> Result<u64, Mistake> {
        let Some(Placed { value: games, place }) = &self.games else {
            return Ok(match self.format() {
                _ if self.is_one_game => 1,
                Format::Sprt => MOST_SPRT_GAMES,
                _ => DEFAULT_GAMES,
            });
        };
        let seats = self.roster.game.sides().len() as u64;
        if !(1..=MOST_GAMES).contains(games) {
            Err(place.mistake(format!("games must be from {seats} to {MOST_GAMES}")))
        } else if !games.is_multiple_of(seats) {
            let cause = "games must be even, since each opening is played with both colours";
            Err(place.mistake(cause).fix(format!("use {}", games + 1)))
        } else {
            Ok(*games)
        }
    }

    pub(super) fn challenger_names(&self, players: &[Entrant]) -> Result<Vec<String>, Mistake> {
        let Placed { value: wanted, place } = &self.challengers;
        match (self.format(), wanted.is_empty()) {
            (Format::Gauntlet, true) => {
                let fix = r#"add challengers = ["NAME"]: those meet the other players, and not each other"#;
                return Err(self.format_place().mistake("a gauntlet needs challengers").fix(fix));
            }
            (Format::RoundRobin | Format::Sprt | Format::Solo, false) => {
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

    pub(super) fn suits_its_game(&self) -> Result<(), Mistake> {
        let game = self.roster.game;
        let (name, is_solo) = (game.name(), game.is_solo());
        let refuse = |place: &Place, what: &str| {
            let cause = format!("{name} has one player and no {what}");
            Err(place.mistake(cause).fix("remove it"))
        };
        match (&self.sprt, &self.anchor) {
            _ if !is_solo && self.format() == Format::Solo => Err(self
                .format_place()
                .mistake(format!("{name} is not played alone"))
                .fix(r#"remove it, or add game = "tetris""#)),
            _ if !is_solo => Ok(()),
            _ if self.format() != Format::Solo => Err(self
                .format_place()
                .mistake(format!("{name} is played alone"))
                .fix(r#"set format = "solo""#)),
            (Some(table), _) => refuse(&table.place, "SPRT"),
            (_, Some(anchor)) => refuse(&anchor.place, "ratings to anchor"),
            _ if !self.openings.is_default() => refuse(&self.openings.name.place, "openings"),
            _ => Ok(()),
        }
    }

    pub(super) fn cap(&self) -> Result<Option<u32>, Mistake> {
        let (game, usual) = (self.roster.game.name(), self.roster.game.info().default_max_turns);
        match &self.max_pieces {
            None => Ok(usual),
            Some(Placed { place, .. }) if usual.is_none() => Err(place
                .mistake(format!("a game of {game} needs no cap on its pieces"))
                .fix("remove it, or choose the game tetris")),
            Some(Placed { value: cap @ 1..=MOST_PIECES, .. }) => Ok(Some(*cap)),
            Some(Placed { place, .. }) => {
                Err(place.mistake(format!("max_pieces must be from 1 to {MOST_PIECES}")))
            }
        }
    }

    pub(super) fn openings_for(&self, games: u64) -> Result<Vec<Opening>, Mistakes> {
        self.openings.choose(self.roster.game, self.roster.folder(), self.seed, games.div_ceil(2))
    }
}
