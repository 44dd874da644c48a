//! Finds the evaluator of a game: the code that scores every legal move of a position, so that a
//! player's moves can be graded.

use crate::text::{Bilingual, term};
use aireversi_games::{Evaluator, Game};

/// These evaluators need an engine, so they are defined in the players' crates.
const FROM_PLAYERS: [&Evaluator; 2] = [&aireversi_search::EVALUATOR, &aireversi_stacker::EVALUATOR];

pub fn evaluator(game: &dyn Game) -> &'static Evaluator {
    let from_player = FROM_PLAYERS.into_iter().find(|evaluator| evaluator.game == game.name());
    game.evaluator().or(from_player).expect("every game has an evaluator")
}

/// Returns the unit of the game's grades.
pub fn grade_unit(game: &dyn Game) -> Bilingual {
    term(evaluator(game).unit)
}

/// Returns a phrase for what this revision of the game's evaluator compares a move with.
pub fn grading_method(game: &dyn Game, revision: [u32; 3]) -> Bilingual {
    let Evaluator { method, japanese_method, .. } = evaluator(game);
    Bilingual::new(|| method(revision), || japanese_method(revision))
}

#[cfg(test)]
mod tests {
    use aireversi_games::{GAMES, Move, Rng};

    use super::*;
    use crate::text::Language;

    #[test]
    fn the_words_of_every_game_are_translated() {
        for &game in GAMES.iter() {
            let info = game.info();
            let mut words = vec![game.name(), info.cell, info.token, evaluator(game).unit];
            words.extend(
                info.move_fields.iter().copied().chain(info.metrics.iter().map(|it| it.name)),
            );

            for word in words {
                assert!(!Language::Japanese.scope(|| term(word).to_string()).is_ascii(), "{word}");
            }
        }
    }

    #[test]
    fn every_game_has_an_evaluator_that_plays_and_grades_its_legal_moves() {
        for &game in GAMES {
            let evaluator = evaluator(game);
            let position = game.start(1);
            let mut legal = Vec::from_iter(position.legal_moves().into_iter().map(Move::name));
            let rollout = (evaluator.rollout_move)(&*position, &mut Rng::new(1, ""));
            // The baselines are the simple players that results of a solo game are compared with.
            let picks =
                evaluator.baselines.iter().map(|it| (it.pick)(1, &position.to_string(), &legal));
            for name in picks.chain([rollout.map(Move::name)]) {
                assert!(legal.contains(&name.unwrap()));
            }
            legal.sort();
            assert!(
                (evaluator.new_grader)()(&position.to_string()).unwrap().scores.keys().eq(legal)
            );
            assert_eq!(evaluator.baselines.is_empty(), !game.is_solo());
        }
    }
}
