//! Results, derived from run folders alone.

mod summary;
mod table;
mod tally;

use std::path::PathBuf;

pub use summary::Summary;
pub use table::plain_table;

use crate::mistake::Mistake;
use crate::record::{read_plan, read_results};

/// The results of one tournament. A game that several folders hold counts once.
pub fn summarise(folders: &[PathBuf]) -> anyhow::Result<Summary> {
    let plan = read_plan(&folders[0])?;
    let mut tally = tally::Tally::new(&plan);
    for folder in folders {
        if let Some(difference) = plan.difference(&read_plan(folder)?) {
            let (first, other) = (folders[0].display(), folder.display());
            let cause = format!(
                "{first} and {other} hold different tournaments: they differ in {difference}"
            );
            return Err(Mistake::new(cause).fix("report each by itself").into());
        }
        read_results(folder, &plan, |game| tally.add(game))?;
    }
    Ok(Summary::of(&plan, tally))
}
