//! Results, derived from run folders alone.

mod summary;
mod table;
mod tally;

use std::collections::HashSet;
use std::path::PathBuf;

pub use summary::Summary;
pub use table::plain_table;

use crate::mistake::Mistake;
use crate::record::{IncidentKind, read_incidents, read_plan, read_results};

/// The results of one tournament. A game that several folders hold counts once.
pub fn summarise(folders: &[PathBuf]) -> anyhow::Result<Summary> {
    let plan = read_plan(&folders[0])?;
    let mut tally = tally::Tally::new(&plan);
    let mut restarts = HashSet::new();
    for folder in folders {
        if let Some(difference) = plan.difference(&read_plan(folder)?) {
            let (first, other) = (folders[0].display(), folder.display());
            let cause = format!(
                "{first} and {other} hold different tournaments: they differ in {difference}"
            );
            return Err(Mistake::new(cause).fix("report each by itself").into());
        }
        read_results(folder, &plan, |game| tally.add(game))?;
        read_incidents(folder, |incident| {
            if incident.event == IncidentKind::Restart
                && restarts.insert((incident.time, incident.players.clone()))
            {
                incident
                    .players
                    .into_iter()
                    .for_each(|player| *tally.restarts.entry(player).or_default() += 1);
            }
        })?;
    }
    Ok(Summary::of(&plan, tally))
}
