//! Checks the players before the first game, so that a bad set-up does not produce hours of
//! forfeits.

use futures_util::{StreamExt, stream};

use super::Stop;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::host::warmup::{Wait, WarmupError, WarmupReport, warm_up};
use crate::host::{self, HostContext};
use crate::plan::{Limits, PlayerChanged, PlayerSpec, Price};

pub async fn check(
    players: &[PlayerSpec],
    limits: Limits,
    context: &HostContext,
) -> Result<(), Stop> {
    let mut diagnostics = changed_players(players, |spec| context.files.check_program(spec));
    let (models, others): (Vec<_>, Vec<_>) = players.iter().partition(|spec| spec.model.is_some());
    // A cost limit cannot work if no model has a known cost. That is certain in advance only for
    // servers that the runner starts itself, which never report a cost. Any other server may report
    // one with its first reply.
    let has_no_cost = |it: &&PlayerSpec| {
        it.model.as_ref().is_some_and(|it| it.is_managed() && it.price.is_none())
    };
    if let Some(first) =
        models.first().filter(|_| limits.cost.is_some() && models.iter().all(has_no_cost))
    {
        diagnostics.push(Diagnostic::new(Price::missing_for(&first.name)));
    }
    diagnostics.check().map_err(Stop::Refused)?;
    // Models are slow to load, so they are checked only after all other players work. They go in
    // reverse order, so that the model that plays first is left loaded.
    warm_up_all(context, others, host::cores() as usize, "check").await?;
    warm_up_all(context, models.into_iter().rev().collect(), 1, "doctor").await?;
    // The players' data files, such as their weights, are checked last, because the warm-up
    // (starting and testing each player) shows which of them the players write themselves. Those
    // files are allowed to change.
    for file in context.files.outputs().iter().filter(|file| file.is_file()) {
        tracing::info!(
            "a player writes {}, so that file may change during the run",
            file.display()
        );
    }
    changed_players(players, |spec| context.files.check_data(spec)).check().map_err(Stop::Refused)
}

/// Returns a diagnostic for each player whose files have changed since the run began.
fn changed_players(
    players: &[PlayerSpec],
    check: impl Fn(&PlayerSpec) -> Result<(), PlayerChanged>,
) -> Diagnostics {
    let fix = "restore the player, or begin a new run; `report` still works on this run";
    let mut diagnostics = Diagnostics::default();
    for changed in players.iter().filter_map(|spec| check(spec).err()) {
        diagnostics.push(Diagnostic::new(changed.to_string()).fix(fix));
    }
    diagnostics
}

/// Starts and tests each player, `concurrency` at a time. `command` names the subcommand that is
/// suggested to the user for investigating a player that fails.
async fn warm_up_all(
    context: &HostContext,
    specs: Vec<&PlayerSpec>,
    concurrency: usize,
    command: &str,
) -> Result<(), Stop> {
    let mut diagnostics = Diagnostics::default();
    let mut outcomes = stream::iter(specs)
        .map(async |spec| (&spec.name, warm_up(context, spec, Wait::UntilItWrites).await))
        .buffered(concurrency);
    while let Some((name, outcome)) = outcomes.next().await {
        match outcome {
            Ok(Some(WarmupReport { description, is_warning: true })) => {
                tracing::warn!("{name}: {description}")
            }
            Ok(Some(WarmupReport { description, .. })) => tracing::info!("{name}: {description}"),
            Ok(None) => {}
            Err(WarmupError::LimitReached(reason)) => {
                return diagnostics.check().map_err(Stop::Refused).and(Err(Stop::Model(reason)));
            }
            Err(WarmupError::Refused(diagnostic)) => {
                diagnostics.push(
                    diagnostic
                        .fix(format!("`aireversi-tour {command}` tests one player by itself")),
                );
            }
        }
    }
    diagnostics.check().map_err(Stop::Refused)
}
