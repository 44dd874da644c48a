//! Tests that the engine's searches agree with a simple reference search, and with each other. A
//! *kernel* is the engine's code for one CPU instruction set.

use std::time::Duration;

use aireversi_games::Rng;

use super::*;

/// Runs a reference alpha-beta search with no transposition table, move ordering or SIMD.
fn plain(
    board: Board,
    depth: u32,
    mut alpha: f64,
    beta: f64,
    leaf: &mut dyn FnMut(Board) -> f64,
) -> f64 {
    match board.moves() {
        0 if board.passed().moves() == 0 => board.final_margin().into(),
        0 => -plain(board.passed(), depth, -beta, -alpha, leaf),
        _ if depth == 0 => leaf(board),
        moves => {
            for square in squares(moves) {
                if alpha < beta {
                    alpha = alpha.max(-plain(
                        board.play_unchecked(square),
                        depth - 1,
                        -beta,
                        -alpha,
                        leaf,
                    ));
                }
            }
            alpha
        }
    }
}

/// Returns the final lead in discs of the side to move, under perfect play.
fn plain_margin(board: Board) -> f64 {
    plain(board, 64, -65.0, 65.0, &mut |_| unreachable!())
}

#[test]
fn the_solver_agrees_with_plain_alpha_beta() {
    let mut engine = Engine::default();
    let mut rng = Rng::new(1, "solver");
    for empties in (0..440).map(|round| round % 11).chain([11, 12, 13, 14].repeat(5)).chain([15]) {
        let board = Board::random(&mut rng, empties);
        let found = engine.solve(board);
        assert!(found.exact && found.score == plain_margin(board), "{board:?}");
        assert_eq!(found.best.is_some(), board.moves() != 0);
        if let Some(best) = found.best {
            assert_eq!(-plain_margin(board.play_unchecked(best)), found.score, "{board:?}");
        }
    }
}

#[test]
fn a_search_that_ends_close_to_the_end_of_the_game_has_the_exact_score() {
    let mut engine = Engine::default();
    let mut rng = Rng::new(1, "last leaves");
    for empties in (0..300).map(|round| round % 10) {
        let board = Board::random(&mut rng, empties);
        if empties < crate::evaluation::MIN_EMPTIES {
            assert_eq!(engine.evaluate(board), plain_margin(board), "{board:?}");
        } else if board.moves() != 0 {
            assert_eq!(engine.minimax(board, empties - 4).score, plain_margin(board), "{board:?}");
        }
    }
}

#[test]
fn minimax_agrees_with_plain_alpha_beta() {
    let mut engine = Engine::default();
    let mut rng = Rng::new(1, "minimax");
    for board in
        (8..58).map(|empties| Board::random(&mut rng, empties)).filter(|board| board.moves() != 0)
    {
        assert_eq!(
            engine.minimax(board, 5).score,
            plain(board, 5, -65.0, 65.0, &mut |leaf| engine.evaluate(leaf)),
            "{board:?}"
        );
    }
}

#[test]
fn every_kernel_makes_the_same_search_whatever_it_searched_before() {
    let mut used = Engine::default();
    let mut rng = Rng::new(1, "kernels");
    for (empties, nodes) in
        [(55, 1), (50, 999), (40, 50_000), (30, 50_000), (22, 300_000), (16, 5_000_000)]
    {
        let board = Board::random(&mut rng, empties);
        let expected = Engine::default().search(board, Budget::nodes(nodes));
        assert!(
            board.moves() & expected.best.unwrap().bit() != 0 && expected.nodes < nodes + 20_000
        );
        assert!(expected.depth > 0);
        for instructions in Instructions::available() {
            used.instructions = instructions;
            assert_eq!(used.search(board, Budget::nodes(nodes)), expected, "{instructions:?}");
        }
    }
}

#[test]
fn a_small_node_limit_is_exceeded_by_at_most_a_few_thousand_nodes() {
    let mut engine = Engine::default();
    let mut rng = Rng::new(1, "node limit");
    for empties in (0..1000).map(|round| 11 + round % 6) {
        let board = Board::random(&mut rng, empties);
        let found = engine.search(board, Budget::nodes(1000));
        assert!(found.nodes < 9000, "{} nodes for {board:?}", found.nodes);
    }
}

#[test]
fn timed_searches_reuse_the_table_and_still_play_perfectly() {
    let timed = Budget { time: Some(Duration::from_secs(3600)), ..Budget::default() };
    let mut playing = Engine::default();
    let mut checking = Engine::default();
    let mut rng = Rng::new(1, "reuse");
    for _ in 0..8 {
        let mut board = Board::random(&mut rng, 18);
        let first = Engine::default().search(board, timed);
        playing.search(board, timed);
        assert!(playing.search(board, timed).nodes < first.nodes / 2, "{board:?}");
        playing.new_game();
        assert_eq!(playing.search(board, timed), first);
        playing.new_game();
        while board.moves() != 0 {
            let found = playing.search(board, timed);
            let again = playing.search(board, timed);
            assert_eq!((found.score, found.exact), (checking.solve(board).score, true));
            for best in [found.best, again.best] {
                let child = board.play_unchecked(best.unwrap());
                assert_eq!(-checking.solve(child).score, found.score, "{board:?}");
            }
            let random = *rng.pick(&Vec::from_iter(squares(board.moves()))).unwrap();
            board = board.play_unchecked([random, found.best.unwrap()][rng.below(2)]);
        }
    }
}

#[test]
fn threads_find_the_same_exact_scores() {
    let mut alone = Engine::default();
    let mut shared = Engine::default();
    let mut rng = Rng::new(1, "threads");
    shared.set_threads(4);
    for empties in [15, 16, 17, 18, 19, 20].repeat(5) {
        let board = Board::random(&mut rng, empties);
        let found = shared.solve(board);
        assert_eq!((found.score, found.exact), (alone.solve(board).score, true), "{board:?}");
        assert!(
            found
                .best
                .is_none_or(|best| -alone.solve(board.play_unchecked(best)).score == found.score),
            "{board:?}"
        );
    }
    assert_eq!(shared.search(Board::START, Budget::depth(12)).depth, 12);
}

#[test]
fn an_analysis_scores_every_move_and_says_which_are_exact() {
    let mut engine = Engine::default();
    let mut rng = Rng::new(1, "analysis");
    for board in (1..=12).chain([40]).map(|empties| Board::random(&mut rng, empties)) {
        let moves = engine.analyse(board, Budget::nodes(2_000_000));
        assert_eq!(moves.iter().map(|scored| scored.square.bit()).sum::<u64>(), board.moves());
        assert!(moves.is_sorted_by(|a, b| a.score >= b.score && a.depth == b.depth));
        for ScoredSquare { square, score, exact, .. } in moves {
            assert_eq!(exact, board.empty().count_ones() <= 12);
            assert!(!exact || score == -plain_margin(board.play_unchecked(square)), "{board:?}");
        }
    }
}
