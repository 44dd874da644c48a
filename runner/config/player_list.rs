//! What tournaments and probes both have: a game, and a list of players.

use std::path::Path;

use aireversi_games::{GAMES, Game};

use super::Located;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::plan::{PlayerSpec, Program};

/// On the command line a name given twice is a wish for self-play; in a file, more likely a slip.
pub fn none_listed_twice(wanted: &[Located<String>]) -> Result<(), Diagnostics> {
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

/// A library in the runner's own process would share its environment, and every key in that.
pub fn keys_stay_private(players: &[PlayerSpec]) -> Result<(), Diagnostic> {
    let has_key = |player: &&PlayerSpec| {
        player.model.as_ref().is_some_and(|model| model.client.api_key_env.is_some())
    };
    let is_inside =
        |player: &&PlayerSpec| matches!(player.program, Program::Library { isolate: false, .. });
    match (players.iter().find(has_key), players.iter().find(is_inside)) {
        (Some(owner), Some(library)) => {
            Err(Diagnostic::new(format!("{} could read the key of {}", library.name, owner.name))
                .fix("remove `isolate = false`"))
        }
        _ => Ok(()),
    }
}

/// `new/engine` and `old/engine` become `new-engine` and `old-engine`; other twins are numbered.
pub fn tell_apart(specs: &mut [PlayerSpec], wanted: &[Located<String>]) {
    let names: Vec<_> = specs.iter().map(|spec| spec.name.clone()).collect();
    for (index, name) in names.iter().enumerate() {
        let path = Path::new(&wanted[index].value);
        let twins = || {
            names
                .iter()
                .zip(wanted)
                .filter(|(other, _)| *other == name)
                .map(|(_, twin)| Path::new(&twin.value))
        };
        let own_folder = path
            .parent()
            .into_iter()
            .flatten()
            .rev()
            .find(|part| twins().any(|twin| !twin.iter().any(|other| other == *part)));
        let base = match own_folder
            .and_then(|folder| folder.to_str())
            .filter(|folder| !folder.starts_with(['.', '/', '~']))
        {
            Some(folder) if !wanted[index].value.contains("://") => format!("{folder}-{name}"),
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
            .among(name, GAMES.iter().map(|game| game.name()))
    })
}
