//! The openings of a tournament, checked whole and put in their order.

use std::collections::HashSet;
use std::path::Path;

use aireversi_games::reversi::{Reversi, ReversiPosition};
use aireversi_games::{Game, Position, Rng, Status};

use super::source::resolve;
use super::{GameFile, Placed, Source, bundled};
use crate::mistake::Mistakes;
use crate::plan::Opening;
use crate::text::counted;

pub struct Book {
    /// `balanced`, `start` or a path.
    pub name: Placed<String>,
    /// How many moves of each are played. `None` is all.
    pub plies: Option<u32>,
    pub shuffle: bool,
}

impl Book {
    pub fn named(name: &str) -> Self {
        Self { name: Placed::nowhere(name.to_owned()), plies: None, shuffle: true }
    }

    /// Whether it names no file and no cut.
    pub fn is_default(&self) -> bool {
        matches!(&*self.name.value, "balanced" | "start") && self.plies.is_none()
    }

    /// One opening for each of the `rounds`, or all that there are.
    pub fn choose(&self, folder: &Path, seed: u64, rounds: u64) -> Result<Vec<Opening>, Mistakes> {
        let file = match self.name.value.as_str() {
            "start" => return Ok(vec![Opening::default()]),
            "balanced" => {
                GameFile::of(Source::new("balanced", bundled::BALANCED_OPENINGS, folder.to_owned()))
            }
            path => {
                GameFile::open(&resolve(folder, path), &self.name.place).map_err(|mistake| {
                    mistake.or_fix(r#"give "balanced", "start" or the path of a file"#)
                })?
            }
        };
        let (mut openings, mut reached, mut games) = (Vec::new(), HashSet::new(), 0);
        let (usual_start, is_cut) = (ReversiPosition::START.to_string(), self.plies.is_some());
        file.each(self.plies.map(|plies| plies as usize), |sheet, end| {
            games += 1;
            let is_over = matches!(end.status(), Status::Over { .. });
            if is_over && !is_cut {
                let fix = "remove it; or to take the first moves of whole games, set plies = 8, or --plies 8";
                return Err(("the game is over before the players have moved", fix));
            }
            // Many games of a collection begin alike.
            if !is_over && (!is_cut || reached.insert(end.to_string())) {
                let start = Some(sheet.start.to_string()).filter(|start| *start != usual_start);
                openings.push(Opening { start, transcript: Reversi.transcript(&sheet.moves) });
            }
            Ok(())
        })?;
        if openings.is_empty() {
            let cause = format!("{} holds no opening", file.name());
            let fix = if games > 0 {
                "lower the plies, since every game is over by then"
            } else {
                "write one on each line, such as f5d6c3"
            };
            return Err(self.name.place.mistake(cause).fix(fix).into());
        }
        if is_cut {
            tracing::info!(
                "the {} of {} give {}",
                counted(games, "game"),
                file.name(),
                counted(openings.len() as u64, "different opening")
            );
        }
        if self.shuffle {
            Rng::new(seed, "openings").shuffle(&mut openings);
        }
        openings.truncate(rounds as usize);
        Ok(openings)
    }
}

#[cfg(test)]
mod tests {
    use aireversi_games::replay;

    use super::*;

    #[test]
    fn the_bundled_openings_are_many_and_distinct_under_symmetry() {
        let all = Book::named("balanced").choose(Path::new(""), 1, u64::MAX).unwrap();
        let boards = all.iter().map(|opening| {
            let mut position = ReversiPosition::START;
            replay(&mut position, &Reversi.parse_transcript(&opening.transcript).unwrap()).unwrap();
            position.board().canonical()
        });
        assert_eq!(boards.collect::<HashSet<_>>().len(), all.len());
        assert!(all.len() >= 2000);
    }
}
