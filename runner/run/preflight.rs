//! Checks the players before the first game, so that a bad set-up does not produce hours of
//! forfeits.

use std::collections::BTreeSet;
use std::path::PathBuf;

use futures_util::{StreamExt, stream};

use super::Stop;
use super::opened_files::{read_during, untracked};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::host::warmup::{Wait, WarmupError, WarmupReport, warm_up};
use crate::host::{self, HostContext};
use crate::plan::{Limits, PlayerChanged, PlayerSpec, Price};
use crate::text::counted;

/// Checks that each player's files are unchanged, and warms the player up, which means starting and
/// testing it. If all players pass, the files that each one read during its warm-up are added to
/// its fingerprint (the hashes by which a change to the player is noticed).
pub async fn check(
    players: &mut [PlayerSpec],
    limits: Limits,
    context: &HostContext,
) -> Result<(), Stop> {
    let mut diagnostics = changed_players(players, |spec| context.files.check_program_files(spec));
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
    diagnostics.check().map_err(Stop::PlayersCannotStart)?;
    // Models are slow to load, so they are checked only after all other players work. They go in
    // reverse order, so that the model that plays first is left loaded.
    let mut read = warm_up_watched(context, &others, host::cores() as usize).await?;
    read.extend(warm_up_watched(context, &Vec::from_iter(models.into_iter().rev()), 1).await?);
    // The players' data files, such as their weights, are checked last, because the warm-up shows
    // which of them the players write themselves. Those files are allowed to change.
    for file in context.files.outputs().iter().filter(|file| file.is_file()) {
        tracing::info!(
            "a player writes {}, so that file may change during the run",
            file.display()
        );
    }
    let check_data = |players: &[PlayerSpec]| {
        changed_players(players, |it| context.files.check_data(it))
            .check()
            .map_err(Stop::PlayersCannotStart)
    };
    check_data(players)?;
    for index in 0..players.len() {
        let files = confirm_inputs(context, &players[index], players, &read).await?;
        files.iter().for_each(|file| players[index].fingerprint.add_data(file));
    }
    check_data(players)
}

/// Returns the files that this player reads and that its fingerprint lacks. `read` holds the files
/// that any process read while the players were warmed up. To find out which of them this player
/// reads, it is warmed up again by itself.
async fn confirm_inputs(
    context: &HostContext,
    spec: &PlayerSpec,
    players: &[PlayerSpec],
    read: &BTreeSet<PathBuf>,
) -> Result<BTreeSet<PathBuf>, Stop> {
    let candidates = untracked(spec, players, read);
    if candidates.is_empty() {
        return Ok(candidates);
    }
    let confirmed = &candidates & &warm_up_watched(context, &[spec], 1).await?;
    if let Some(first) = confirmed.first() {
        let more = match confirmed.len() as u64 - 1 {
            0 => String::new(),
            others => format!(" and {}", counted(others, "other file")),
        };
        tracing::info!("{} reads {}{more}, which must not change", spec.name, first.display());
    }
    Ok(confirmed)
}

/// Warms the players up, and returns the files in their folders that were read and not written.
async fn warm_up_watched(
    context: &HostContext,
    specs: &[&PlayerSpec],
    concurrency: usize,
) -> Result<BTreeSet<PathBuf>, Stop> {
    // The runner hashes the data files before it starts to watch the folders, so that its own
    // reading is not mistaken for a player's.
    specs.iter().for_each(|spec| context.files.hash_data(spec));
    let read = read_during(specs, warm_up_all(context, specs, concurrency)).await?;
    context.files.add_inputs(&read);
    Ok(read)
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

/// Starts and tests each player, `concurrency` at a time.
async fn warm_up_all(
    context: &HostContext,
    specs: &[&PlayerSpec],
    concurrency: usize,
) -> Result<(), Stop> {
    let mut diagnostics = Diagnostics::default();
    let mut outcomes = stream::iter(specs.iter().copied())
        .map(async |spec| (spec, warm_up(context, spec, Wait::UntilFirstTokens).await))
        .buffered(concurrency);
    while let Some((PlayerSpec { name, model, .. }, outcome)) = outcomes.next().await {
        let command = if model.is_some() { "doctor" } else { "check" };
        match outcome {
            Ok(Some(WarmupReport { description, is_warning: true })) => {
                tracing::warn!("{name}: {description}")
            }
            Ok(Some(WarmupReport { description, .. })) => tracing::info!("{name}: {description}"),
            Ok(None) => {}
            Err(WarmupError::LimitReached(reason)) => {
                return diagnostics
                    .check()
                    .map_err(Stop::PlayersCannotStart)
                    .and(Err(Stop::Model(reason)));
            }
            Err(WarmupError::Refused(diagnostic)) => {
                diagnostics.push(
                    diagnostic
                        .fix(format!("`aireversi-tour {command}` tests one player by itself")),
                );
            }
        }
    }
    diagnostics.check().map_err(Stop::PlayersCannotStart)
}
