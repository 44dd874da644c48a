//! Retrograde analysis, which scores the positions of a game from the last to the first.

use aireversi_engine::ScoredSquare;
use aireversi_games::reversi::ReversiPosition;
use aireversi_games::{Position, Status};

/// Returns Black's expected lead in discs in each position, starting with the last. Each of the
/// `positions` must follow from the one before it by a move or a pass.
///
/// `analyse` scores the legal moves of a position. For the move that was played, that score is
/// replaced by the score already found for the next position. A position then gets the score of its
/// best move. In this way, what is known from later in the game improves the earlier scores.
pub fn black_scores(
    positions: &[ReversiPosition],
    mut analyse: impl FnMut(&ReversiPosition) -> Vec<ScoredSquare>,
) -> impl Iterator<Item = f64> {
    let mut next: Option<ScoredPosition> = None;
    positions.iter().rev().map(move |&position| {
        let black_score = black_score(position, next, &mut analyse);
        next = Some(ScoredPosition { position, black_score });
        // Adding zero turns a negative zero into a positive one.
        black_score + 0.0
    })
}

#[derive(Clone, Copy)]
struct ScoredPosition {
    position: ReversiPosition,
    black_score: f64,
}

fn black_score(
    mut position: ReversiPosition,
    next: Option<ScoredPosition>,
    analyse: &mut impl FnMut(&ReversiPosition) -> Vec<ScoredSquare>,
) -> f64 {
    match (position.status(), next) {
        (Status::Over { .. }, _) => {
            let discs = position.score();
            f64::from(discs[0]) - f64::from(discs[1])
        }
        (Status::MustPass(_), Some(next)) => next.black_score,
        (Status::MustPass(_), None) => {
            position.pass();
            black_score(position, None, analyse)
        }
        (Status::ToMove(seat), _) => {
            // Seat 0 is Black, so `sign` converts between Black's score and the mover's.
            let sign = [1.0, -1.0][seat];
            let for_mover = |one: ScoredSquare| match next {
                Some(next)
                    if position.board().play_unchecked(one.square) == next.position.board() =>
                {
                    sign * next.black_score
                }
                _ => one.score,
            };
            sign * analyse(&position).into_iter().map(for_mover).fold(f64::MIN, f64::max)
        }
    }
}

#[cfg(test)]
mod tests {
    use aireversi_engine::{Budget, Engine};
    use aireversi_games::Rng;
    use aireversi_games::reversi::squares;

    use super::*;

    fn random_game(rng: &mut Rng) -> Vec<ReversiPosition> {
        let next = |&(mut position): &ReversiPosition| {
            match position.status() {
                Status::Over { .. } => return None,
                Status::MustPass(_) => position.pass(),
                Status::ToMove(_) => {
                    position.try_play(*rng.pick(&position.legal_moves())?).unwrap()
                }
            }
            Some(position)
        };
        std::iter::successors(Some(ReversiPosition::START), next).collect()
    }

    #[test]
    fn the_scores_of_an_endgame_are_those_of_the_solver() {
        let mut rng = Rng::new(1, "endgames");
        let mut engine = Engine::default();
        let mut passes = 0;
        for _ in 0..20 {
            let game = random_game(&mut rng);
            // The slice leaves out up to two final positions, to test unfinished games too.
            let ending = &game[game.len() - 10..game.len() - rng.next_u64() as usize % 3];
            let scores = Vec::from_iter(black_scores(ending, |position| {
                engine.analyse(position.board(), Budget::default())
            }));
            assert_eq!(scores.len(), ending.len());
            for (position, score) in ending.iter().rev().zip(scores) {
                // The text of a position ends with `X` if Black is to move.
                let sign = if position.to_string().ends_with('X') { 1.0 } else { -1.0 };
                assert_eq!(score, sign * engine.solve(position.board()).score, "{position}");
                passes += usize::from(matches!(position.status(), Status::MustPass(_)));
            }
        }
        assert!(passes > 0);
    }

    #[test]
    fn a_later_score_replaces_that_of_the_move_played() {
        let game = random_game(&mut Rng::new(1, "opening"));
        // This analysis gives Black's first moves 0, and White's replies -5, which is +5 for Black.
        let analyse = |position: &ReversiPosition| {
            let score = if *position == game[0] { 0.0 } else { -5.0 };
            let scored = |square| ScoredSquare { square, score, depth: 1, exact: false };
            squares(position.board().moves()).map(scored).collect()
        };
        assert_eq!(Vec::from_iter(black_scores(&game[..2], analyse)), [5.0, 5.0]);
    }
}
