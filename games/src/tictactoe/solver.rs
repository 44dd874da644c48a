//! Grades the moves of tic-tac-toe exactly, by searching to the end of the game. A move scores 1 if
//! it wins against best play, 0 if it draws and -1 if it loses.

use super::{NAME, TicTacToePosition};
use crate::{Evaluator, Grade, Move, Position, Status, random_move};

pub static EVALUATOR: Evaluator = Evaluator {
    game: NAME,
    revision: [1, 0, 0],
    unit: "points",
    method: |_| "perfect play, where a win counts 1, a draw 0 and a loss -1".to_owned(),
    japanese_method: |_| "完全読みの最善手（勝ちは 1、引き分けは 0、負けは -1）".to_owned(),
    new_grader: || Box::new(grade),
    rollout_move: random_move,
    baselines: &[],
};

/// Scores every legal move in the position `text`. Returns `None` if the text is not a position, or
/// if the game is over.
fn grade(text: &str) -> Option<Grade> {
    let position: TicTacToePosition = text.parse().ok()?;
    let moves = position.legal_moves();
    let scores = moves.iter().map(|&it| (it.to_string(), score(position, it).into())).collect();
    (!moves.is_empty()).then_some(Grade { scores, exact: true })
}

/// Returns the result of a legal move for the side that plays it, if both sides then play
/// perfectly.
fn score(mut position: TicTacToePosition, chosen: Move) -> i8 {
    position.try_play(chosen).expect("the move is legal");
    if let Status::Over { winner } = position.status() {
        return winner.is_some().into();
    }
    let mut worst = 1;
    for reply in position.legal_moves() {
        worst = worst.min(-score(position, reply));
        if worst == -1 {
            break;
        }
    }
    worst
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tictactoe::TicTacToe;
    use crate::{Game, replay};

    #[test]
    fn only_the_centre_draws_against_a_corner() {
        let scores = grade("X-------- O").unwrap().scores;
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
                && grade(&position.to_string()).unwrap().best().1 == 0.0
        });
        let listed = TicTacToe.assets().openings.unwrap().lines().filter(|it| !it.starts_with('#'));
        assert_eq!(
            Vec::from_iter(listed),
            Vec::from_iter(drawn.map(|it| TicTacToe.transcript(&it)))
        );
    }
}
