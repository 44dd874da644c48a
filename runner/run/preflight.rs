//! Starts every player once before the first game, so that a bad set-up shows now and not as a
//! night of forfeits.

use aireversi_protocol::NewGame;
use futures_util::{StreamExt, stream};

use crate::arbiter::Failure;
use crate::host::{self, Venue};
use crate::mistake::{Mistake, Mistakes};
use crate::plan::{Entrant, Plan};
use crate::terminal::Screen;

pub async fn check(plan: &Plan, screen: Screen) -> Result<(), Mistakes> {
    let mut mistakes = Mistakes::default();
    for entrant in &plan.players {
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
    let (venue, mut mistakes) = (Venue::new(plan.game, None, screen), Mistakes::default());
    let mut tried = stream::iter(&plan.players)
        .map(|entrant| try_out(plan, &venue, entrant))
        .buffered(host::cores() as usize);
    while let Some(outcome) = tried.next().await {
        mistakes.note(outcome);
    }
    mistakes.check()
}

async fn try_out(plan: &Plan, venue: &Venue, entrant: &Entrant) -> Result<(), Mistake> {
    let mut player = venue.player(entrant);
    let cause = match player
        .start_game(NewGame { game: plan.game.name(), side: plan.game.sides()[0], seed: 0 })
        .await
    {
        Ok(()) | Err(Failure::Left) => {
            player.leave().await;
            return Ok(());
        }
        Err(Failure::Fault(fault)) => {
            format!("{} cannot play: it {}\n{}", entrant.name, fault.cause, player.dismiss().await)
        }
        Err(Failure::Broken(error)) => format!("{error:#}"),
    };
    Err(Mistake::new(cause.trim_end())
        .fix("mend the player or its manifest; `aireversi-tour check` tests one by itself"))
}
