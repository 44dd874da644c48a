//! Checks a tournament's format (round robin, gauntlet, SPRT or solo), and the settings that depend
//! on the format or on the game.
//!
//! In a gauntlet, the players under test (the challengers) play only against the other players. In
//! an SPRT (sequential probability ratio test), two players play until it is statistically clear
//! whether the first is stronger. The solo format is for games with one player, such as Tetris.

use super::{Located, Tournament};
use crate::diagnostic::{Diagnostic, Diagnostics, Location};
use crate::plan::{Format, MAX_GAMES, Opening, PlayerSpec};
use crate::stats::Sprt;

/// The default number of games for each pair of opponents, or per player in a solo game.
const DEFAULT_GAMES: u64 = 12;
/// The maximum number of games in an SPRT, unless `games` is set.
const MAX_SPRT_GAMES: u64 = 200_000;
/// The highest allowed value of `max_pieces`, the number of pieces after which Tetris is stopped.
pub const MAX_PIECES: u32 = 100_000;

impl Tournament {
    /// Returns the format that the user set. The default is solo for a game with one player, SPRT
    /// if there is an `[sprt]` table, and round robin otherwise.
    pub(super) fn format(&self) -> Format {
        let implied = match self.sprt {
            _ if self.registry.game.is_solo() => Format::Solo,
            Some(_) => Format::Sprt,
            None => Format::default(),
        };
        self.format.as_ref().map_or(implied, |format| format.value)
    }

    fn format_location(&self) -> Location {
        self.format.as_ref().map(|format| format.location.clone()).unwrap_or_default()
    }

    pub(super) fn resolve_sprt(&self) -> Result<Option<Sprt>, Diagnostic> {
        match (self.format(), &self.sprt) {
            (Format::Sprt, None) => Err(self
                .format_location()
                .diagnostic("an SPRT needs its bounds")
                .fix("add sprt = { elo0 = 0, elo1 = 5 }")),
            (Format::Sprt, _) if self.players.value.len() != 2 => Err(self
                .players
                .location
                .diagnostic("an SPRT takes two players")
                .fix("list the candidate first, and then the baseline")),
            (Format::Sprt, _) if self.shard.is_some() => Err(Diagnostic::new(
                "an SPRT cannot be sharded, because it counts its pairs of games in order",
            )
            .fix("raise --concurrency, or play a fixed number of games")),
            (Format::Sprt, Some(table)) => table.value.resolve(&table.location).map(Some),
            (_, Some(_)) => Err(self
                .format_location()
                .diagnostic("only an SPRT has an [sprt] table")
                .fix(r#"set format = "sprt""#)),
            (_, None) => Ok(None),
        }
    }

    /// Returns the number of games that each lineup plays. A lineup is the players of one game: two
    /// opponents, or a single player in a solo game.
    pub(super) fn games_per_lineup(&self) -> Result<u64, Diagnostic> {
        let Some(Located { value: games, location }) = &self.games else {
            return Ok(match self.format() {
                _ if self.is_one_game => 1,
                Format::Sprt => MAX_SPRT_GAMES,
                _ => DEFAULT_GAMES,
            });
        };
        let seats = self.registry.game.sides().len() as u64;
        if !(1..=MAX_GAMES).contains(games) {
            Err(location.diagnostic(format!("games must be from {seats} to {MAX_GAMES}")))
        } else if !games.is_multiple_of(seats) {
            let cause = "games must be even, since each opening is played with both colours";
            Err(location.diagnostic(cause).fix(format!("use {}", games + 1)))
        } else {
            Ok(*games)
        }
    }

    pub(super) fn challenger_names(
        &self,
        players: &[PlayerSpec],
    ) -> Result<Vec<String>, Diagnostic> {
        let Located { value: wanted, location } = &self.challengers;
        match (self.format(), wanted.is_empty()) {
            (Format::Gauntlet, true) => {
                let fix = r#"add challengers = ["NAME"]: challengers play against the other players, but not against each other"#;
                return Err(self
                    .format_location()
                    .diagnostic("a gauntlet needs challengers")
                    .fix(fix));
            }
            (Format::RoundRobin | Format::Sprt | Format::Solo, false) => {
                return Err(location
                    .diagnostic("only a gauntlet has challengers")
                    .fix(r#"add format = "gauntlet""#));
            }
            _ => {}
        }
        let names =
            wanted.iter().map(|name| self.name_of(name, players)).collect::<Result<Vec<_>, _>>()?;
        if players.iter().all(|player| names.contains(&player.name)) {
            return Err(
                location.diagnostic("every player is a challenger, so nobody is left to meet them")
            );
        }
        Ok(names)
    }

    /// Checks that the settings suit the number of players in the game. A two-player game must not
    /// use the solo format. A one-player game must use it, and must have no SPRT, no anchor (the
    /// player whose rating is 0) and no openings.
    pub(super) fn check_game_supports_settings(&self) -> Result<(), Diagnostic> {
        let game = self.registry.game;
        let name = game.name();
        let is_solo = game.is_solo();
        let refuse = |location: &Location, what: &str| {
            let cause = format!("{name} has one player and no {what}");
            Err(location.diagnostic(cause).fix("remove it"))
        };
        match (&self.sprt, &self.anchor) {
            _ if !is_solo && self.format() == Format::Solo => Err(self
                .format_location()
                .diagnostic(format!("{name} is not played alone"))
                .fix(r#"remove it, or add game = "tetris""#)),
            _ if !is_solo => Ok(()),
            _ if self.format() != Format::Solo => Err(self
                .format_location()
                .diagnostic(format!("{name} is played alone"))
                .fix(r#"set format = "solo""#)),
            (Some(table), _) => refuse(&table.location, "SPRT"),
            (_, Some(anchor)) => refuse(&anchor.location, "ratings to anchor"),
            _ if !self.openings.is_default() => refuse(&self.openings.name.location, "openings"),
            _ => Ok(()),
        }
    }

    pub(super) fn resolve_max_pieces(&self) -> Result<Option<u32>, Diagnostic> {
        let game = self.registry.game.name();
        let default_max = self.registry.game.info().default_max_turns;
        match &self.max_pieces {
            None => Ok(default_max),
            Some(Located { location, .. }) if default_max.is_none() => Err(location
                .diagnostic(format!("`max_pieces` does not apply to {game}"))
                .fix("remove it, or choose the game tetris")),
            Some(Located { value: cap @ 1..=MAX_PIECES, .. }) => Ok(Some(*cap)),
            Some(Located { location, .. }) => {
                Err(location.diagnostic(format!("max_pieces must be from 1 to {MAX_PIECES}")))
            }
        }
    }

    /// Chooses the openings for `games` games between each two opponents. Each opening is used for
    /// two games, one with each colour.
    pub(super) fn openings_for(&self, games: u64) -> Result<Vec<Opening>, Diagnostics> {
        self.openings.choose(
            self.registry.game,
            self.registry.folder(),
            self.seed,
            games.div_ceil(2),
        )
    }
}
