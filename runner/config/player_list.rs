//! Checks the game's name and the list of players. Both tournaments and probes (runs that ask
//! players about fixed positions instead of playing games) use these checks.

use std::path::Path;

use aireversi_games::{GAMES, Game};

use super::Located;
use super::overrides::without_settings;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::plan::{PlayerSpec, Program};

/// Rejects a name that a file lists twice, which is probably a mistake. On the command line, a
/// repeated name is allowed and means self-play.
pub fn check_no_duplicates(wanted: &[Located<String>]) -> Result<(), Diagnostics> {
    let mut diagnostics = Diagnostics::default();
    for (index, Located { value: name, location }) in wanted.iter().enumerate() {
        if location.is_in_file() && wanted[..index].iter().any(|other| other.value == *name) {
            let fix =
                format!("to enter it twice, add a table [player.twin] with extends = {name:?}");
            diagnostics.push(location.diagnostic(format!("`{name}` is listed twice")).fix(fix));
        }
    }
    diagnostics.check()
}

/// Rejects a library that runs in the runner's own process if any player uses an API key. The
/// library could read the key from the environment.
pub fn check_keys_stay_private(players: &[PlayerSpec]) -> Result<(), Diagnostic> {
    let has_key = |player: &&PlayerSpec| {
        player.model.as_ref().is_some_and(|model| model.client.api_key_env.is_some())
    };
    let is_in_process =
        |player: &&PlayerSpec| matches!(player.program, Program::Library { isolate: false, .. });
    match (players.iter().find(has_key), players.iter().find(is_in_process)) {
        (Some(owner), Some(library)) => {
            Err(Diagnostic::new(format!("{} could read the key of {}", library.name, owner.name))
                .fix("remove `isolate = false`"))
        }
        _ => Ok(()),
    }
}

/// Renames players that have the same name. `new/engine` and `old/engine` become `new-engine` and
/// `old-engine`. If the paths do not help, the names get a number. `wanted` holds the name or path
/// that the user wrote for each of the `specs`.
pub fn make_names_unique(specs: &mut [PlayerSpec], wanted: &[Located<String>]) {
    let names: Vec<_> = specs.iter().map(|spec| spec.name.clone()).collect();
    for (index, name) in names.iter().enumerate() {
        let path = Path::new(without_settings(&wanted[index].value));
        let duplicates = || {
            names
                .iter()
                .zip(wanted)
                .filter(|(other, _)| *other == name)
                .map(|(_, duplicate)| Path::new(without_settings(&duplicate.value)))
        };
        // This finds the innermost folder that tells the player apart from another of the same
        // name. For `new/bin/engine` and `old/bin/engine`, the folders are `new` and `old`.
        let own_folder = path.parent().into_iter().flatten().rev().find(|part| {
            duplicates().any(|duplicate| !duplicate.iter().any(|other| other == *part))
        });
        let base = match own_folder
            .and_then(|folder| folder.to_str())
            .filter(|folder| !folder.starts_with(['.', '/', '~']))
        {
            Some(folder) if !without_settings(&wanted[index].value).contains("://") => {
                format!("{folder}-{name}")
            }
            _ => name.clone(),
        };
        let mut candidates =
            std::iter::once(base.clone()).chain((2..).map(|number| format!("{base}-{number}")));
        let unused = candidates
            .find(|candidate| specs[..index].iter().all(|earlier| earlier.name != *candidate));
        specs[index].name = unused.expect("the numbers do not run out");
    }
}

pub fn game_named(
    Located { value: name, location }: &Located<String>,
) -> Result<&'static dyn Game, Diagnostic> {
    aireversi_games::by_name(name).ok_or_else(|| {
        location
            .diagnostic(format!("there is no game `{name}`"))
            .suggest(name, GAMES.iter().map(|game| game.name()))
    })
}
