//! Builds a run that rates one player against the ladder, a set of bundled players (rungs) whose
//! ratings are known.

use aireversi_games::reversi::Reversi;

use super::player_builder::PlayerBuilder;
use super::{ClockTable, Located, Tournament};
use crate::diagnostic::{Diagnostic, Diagnostics, Location};
use crate::plan::{Builtin, Format, LADDER, PlayerSpec, Program, RatingGoal, Rung};

impl Tournament {
    /// Returns a gauntlet of this player against the rungs, which ends once the player's rating is
    /// known to within `precision` Elo.
    pub fn against_ladder(player: String, precision: f64) -> Result<Self, Diagnostic> {
        let rung_ratings = LADDER.rungs.iter().map(|rung| rung.elo).collect();
        let mut tournament = Self::between(vec![player.clone()])?;
        tournament.format = Some(Located::unlocated(Format::Gauntlet));
        tournament.challengers.value.push(Located::unlocated(player));
        tournament.rating = Some(RatingGoal { precision, rung_ratings });
        Ok(tournament)
    }
}

/// Adds the rungs to the player that is to be rated.
pub(super) fn add_rungs(players: &mut Vec<PlayerSpec>) -> Result<(), Diagnostics> {
    for rung in &LADDER.rungs {
        if players[0].name == rung.name {
            players[0].name += "-2";
        }
        players.push(spec_of(rung)?);
    }
    Ok(())
}

/// The rating of a rung holds only for its own settings. So the rung is not looked up by its name,
/// which one of the user's manifests may have too, and it does not get the run's clock.
fn spec_of(rung: &Rung) -> Result<PlayerSpec, Diagnostics> {
    let builtin = if rung.options.is_some() { Builtin::Search } else { Builtin::Random };
    let mut builder = PlayerBuilder::of(Program::Builtin(builtin), Default::default());
    builder.options = rung.options.clone().unwrap_or_default();
    builder.build(rung.name.clone(), &Reversi, ClockTable::default(), &Location::default())
}
