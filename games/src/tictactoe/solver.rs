//! Grades the moves of tic-tac-toe exactly, by searching to the end of the game. A move scores 1 if
//! it wins against best play, 0 if it draws and -1 if it loses.

use std::collections::HashMap;

use super::{NAME, TicTacToePosition};
use crate::{Evaluator, Grade, GradeFn, Move, Position, Status, random_move};

pub static EVALUATOR: Evaluator = Evaluator {
    game: NAME,
    revision: [1, 0, 0],
    unit: "points",
    method: |_| "perfect play, where a win counts 1, a draw 0 and a loss -1".to_owned(),
    japanese_method: |_| "完全読みの最善手（勝ちは 1、引き分けは 0、負けは -1）".to_owned(),
    new_grader,
    new_quick_grader: new_grader,
    rollout_move: random_move,
    baselines: &[],
};

/// The result of each position that has been solved, for the side that has just moved.
type Solved = HashMap<TicTacToePosition, i8>;

fn new_grader() -> GradeFn {
    let mut solved = Solved::new();
    Box::new(move |text| grade(text, &mut solved))
}

/// Scores every legal move in the position `text`. Returns `None` if the text is not a position, or
/// if the game is over.
fn grade(text: &str, solved: &mut Solved) -> Option<Grade> {
    let position: TicTacToePosition = text.parse().ok()?;
    let moves = position.legal_moves();
    let scores =
        moves.iter().map(|&it| (it.to_string(), score(position, it, solved).into())).collect();
    (!moves.is_empty()).then_some(Grade { scores, exact: true })
}

/// Returns the result of a legal move for the side that plays it, if both sides then play
/// perfectly.
fn score(mut position: TicTacToePosition, chosen: Move, solved: &mut Solved) -> i8 {
    position.try_play(chosen).expect("the move is legal");
    if let Status::Over { winner } = position.status() {
        return winner.is_some().into();
    }
    if let Some(&known) = solved.get(&position) {
        return known;
    }
    let replies = position.legal_moves().into_iter().map(|reply| -score(position, reply, solved));
    let worst = replies.min().expect("the game is not over");
    solved.insert(position, worst);
    worst
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tictactoe::TicTacToe;
    use crate::{Game, replay};

    #[test]
    fn only_the_centre_draws_against_a_corner() {
        let scores = new_grader()("X-------- O").unwrap().scores;
        assert!(
            scores.iter().all(|(square, &score)| score == if square == "b2" { 0.0 } else { -1.0 })
        );
    }

    #[test]
    fn the_openings_are_all_first_two_moves_that_keep_the_draw() {
        let moves = TicTacToe.all_moves();
        let pairs =
            moves.iter().flat_map(|&first| moves.iter().map(move |&second| [first, second]));
        let drawn = pairs.filter(|pair| {
            let mut position = TicTacToePosition::default();
            replay(&mut position, pair).is_ok()
                && new_grader()(&position.to_string()).unwrap().best().1 == 0.0
        });
        let listed = TicTacToe.assets().openings.unwrap().lines().filter(|it| !it.starts_with('#'));
        assert_eq!(
            Vec::from_iter(listed),
            Vec::from_iter(drawn.map(|it| TicTacToe.transcript(&it)))
        );
    }
}
