//! Finds the evaluator of a game: the code that scores every legal move of a position, so that a
//! player's moves can be graded.

use aireversi_games::{Evaluator, Game};

/// These evaluators need an engine, so they are defined in the players' crates.
const FROM_PLAYERS: [&Evaluator; 2] = [&aireversi_search::EVALUATOR, &aireversi_stacker::EVALUATOR];

pub fn evaluator(game: &dyn Game) -> &'static Evaluator {
    let from_player = FROM_PLAYERS.into_iter().find(|evaluator| evaluator.game == game.name());
    game.evaluator().or(from_player).expect("every game has an evaluator")
}

#[cfg(test)]
mod tests {
    use aireversi_games::{GAMES, Move, Rng};

    use super::*;

    #[test]
    fn every_game_has_an_evaluator_that_plays_and_grades_its_legal_moves() {
        for &game in GAMES {
            let evaluator = evaluator(game);
            let position = game.start(1);
            let mut legal = Vec::from_iter(position.legal_moves().into_iter().map(Move::name));
            let rollout = (evaluator.rollout_move)(&*position, &mut Rng::new(1, ""));
            let moves = [(evaluator.hint)(&*position), rollout].map(|it| it.map(Move::name));
            // The baselines are the simple players that results of a solo game are compared with.
            let picks =
                evaluator.baselines.iter().map(|it| (it.pick)(1, &position.to_string(), &legal));
            for name in moves.into_iter().chain(picks) {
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
