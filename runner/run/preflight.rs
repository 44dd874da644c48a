//! What is checked before the first game, so that a bad set-up never becomes a night of forfeits.

use futures_util::{StreamExt, stream};

use super::Stop;
use crate::host::warmup::{Wait, WarmupError, WarmupReport, warm_up};
use crate::host::{self, Venue};
use crate::mistake::{Mistake, Mistakes};
use crate::plan::{Entrant, Limits, Price};

pub async fn check(players: &[Entrant], limits: Limits, venue: &Venue) -> Result<(), Stop> {
    let mut mistakes = Mistakes::default();
    for entrant in players {
        if let Some(change) = entrant.change(&venue.hashes) {
            let cause =
                format!("{} is no longer the player that began this run: {change}", entrant.name);
            mistakes.push(
                Mistake::new(cause)
                    .fix("put it back, or begin a new run; `report` still shows this one"),
            );
        }
    }
    let (models, others): (Vec<_>, Vec<_>) =
        players.iter().partition(|entrant| entrant.model.is_some());
    // Any other server may give its cost with its first reply.
    let is_free =
        |it: &&Entrant| it.model.as_ref().is_some_and(|it| it.is_managed() && it.price.is_none());
    if let Some(first) =
        models.first().filter(|_| limits.cost.is_some() && models.iter().all(is_free))
    {
        mistakes.push(Mistake::new(Price::missing_for(&first.name)));
    }
    mistakes.check().map_err(Stop::Refused)?;
    // Models are slow to load, so they come only once all else works. The first to play comes last.
    warm_up_all(venue, others, host::cores() as usize, "check").await?;
    warm_up_all(venue, models.into_iter().rev().collect(), 1, "doctor").await
}

async fn warm_up_all(
    venue: &Venue,
    entrants: Vec<&Entrant>,
    at_once: usize,
    command: &str,
) -> Result<(), Stop> {
    let mut mistakes = Mistakes::default();
    let mut outcomes = stream::iter(entrants)
        .map(async |entrant| (&entrant.name, warm_up(venue, entrant, Wait::UntilItWrites).await))
        .buffered(at_once);
    while let Some((name, outcome)) = outcomes.next().await {
        match outcome {
            Ok(Some(WarmupReport { description, is_worrying: true })) => {
                tracing::warn!("{name}: {description}")
            }
            Ok(Some(WarmupReport { description, .. })) => tracing::info!("{name}: {description}"),
            Ok(None) => {}
            Err(WarmupError::LimitReached(reason)) => {
                return mistakes.check().map_err(Stop::Refused).and(Err(Stop::Model(reason)));
            }
            Err(WarmupError::Refused(mistake)) => {
                mistakes.push(
                    mistake.fix(format!("`aireversi-tour {command}` tests one player by itself")),
                );
            }
        }
    }
    mistakes.check().map_err(Stop::Refused)
}
