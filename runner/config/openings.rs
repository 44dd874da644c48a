//! The openings of a tournament, checked whole and put in the seed's order.

use std::path::Path;

use aireversi_games::{Game, Rng, Status, replay};

use super::source::resolve;
use super::{Placed, Source, bundled, content_lines};
use crate::mistake::{Mistake, Mistakes};

const LARGEST_MIB: u64 = 64;

/// One opening for each of the `rounds`, or all that there are.
pub fn choose(
    game: &dyn Game,
    wanted: &Placed<String>,
    folder: &Path,
    (seed, rounds): (u64, u64),
) -> Result<Vec<String>, Mistakes> {
    let source =
        match wanted.value.as_str() {
            "start" => return Ok(vec![String::new()]),
            "balanced" => Source::new("balanced", bundled::BALANCED_OPENINGS, folder.to_owned()),
            path => Source::read(&resolve(folder, path), LARGEST_MIB, &wanted.place).map_err(
                |mistake| mistake.or_fix(r#"give "balanced", "start" or the path of a file"#),
            )?,
        };
    let (mut openings, mut mistakes) = (Vec::new(), Mistakes::default());
    for line in content_lines(&source) {
        openings.extend(mistakes.note(checked(game, &line)));
        if mistakes.is_full() {
            break;
        }
    }
    mistakes.check()?;
    if openings.is_empty() {
        let cause = format!("{} holds no opening", source.document.name);
        return Err(wanted
            .place
            .mistake(cause)
            .fix("write one on each line, such as f5d6c3")
            .into());
    }
    Rng::new(seed, "openings").shuffle(&mut openings);
    openings.truncate(rounds as usize);
    Ok(openings)
}

fn checked(game: &dyn Game, line: &Placed<&str>) -> Result<String, Mistake> {
    let mistake = |cause: String| line.place.mistake(cause).fix("correct or remove this opening");
    let moves = game.parse_transcript(line.value).map_err(|error| mistake(error.to_string()))?;
    let mut position = game.start(0);
    replay(&mut *position, &moves).map_err(|error| mistake(error.to_string()))?;
    match position.status() {
        Status::Over { .. } => {
            Err(mistake("the game is over before the players have moved".to_owned()))
        }
        _ => Ok(game.transcript(&moves)),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use aireversi_games::reversi::{Reversi, ReversiPosition};

    use super::*;

    #[test]
    fn the_bundled_openings_are_many_and_distinct_under_symmetry() {
        let all =
            choose(&Reversi, &Placed::nowhere("balanced".into()), Path::new(""), (1, u64::MAX))
                .unwrap();
        let boards = all.iter().map(|opening| {
            let mut position = ReversiPosition::START;
            replay(&mut position, &Reversi.parse_transcript(opening).unwrap()).unwrap();
            position.board().canonical()
        });
        assert_eq!(boards.collect::<HashSet<_>>().len(), all.len());
        assert!(all.len() >= 2000);
    }
}
