//! What is checked before the first game, so that a bad set-up never becomes a night of forfeits.

use futures_util::{StreamExt, stream};

use crate::host::rehearsal::{Rehearsed, rehearse};
use crate::host::{self, Venue};
use crate::mistake::{Mistake, Mistakes};
use crate::plan::Entrant;

pub async fn check(players: &[Entrant], venue: &Venue) -> Result<(), Mistakes> {
    let mut mistakes = Mistakes::default();
    for entrant in players {
        if let Some(change) = entrant.change(None) {
            let cause =
                format!("{} is no longer the player that began this run: {change}", entrant.name);
            mistakes.push(
                Mistake::new(cause)
                    .fix("put it back, or begin a new run; `report` still shows this one"),
            );
        }
    }
    mistakes.check()?;
    let (models, others): (Vec<_>, Vec<_>) =
        players.iter().partition(|entrant| entrant.model.is_some());
    // Models are slow to load, so they come only once all else is sound. The first to play comes last.
    rehearse_all(venue, others, host::cores() as usize, "check").await?;
    rehearse_all(venue, models.into_iter().rev().collect(), 1, "doctor").await
}

async fn rehearse_all(
    venue: &Venue,
    entrants: Vec<&Entrant>,
    at_once: usize,
    command: &str,
) -> Result<(), Mistakes> {
    let mut mistakes = Mistakes::default();
    let mut outcomes = stream::iter(entrants)
        .map(async |entrant| (&entrant.name, rehearse(venue, entrant).await))
        .buffered(at_once);
    while let Some((name, outcome)) = outcomes.next().await {
        let fix = format!(
            "mend it or its manifest; `aireversi-tour {command}` tests one player by itself"
        );
        match mistakes.note(outcome.map_err(|mistake| mistake.fix(fix))).flatten() {
            Some(Rehearsed { account, is_worrying: true }) => tracing::warn!("{name}: {account}"),
            Some(Rehearsed { account, .. }) => tracing::info!("{name}: {account}"),
            None => {}
        }
    }
    mistakes.check()
}
