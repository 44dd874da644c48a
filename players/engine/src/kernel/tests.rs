//! Tests every kernel that this CPU supports against code without SIMD, such as the Reversi rules
//! in `aireversi_games`. A *kernel* implements the engine's bitboard operations for one instruction
//! set.

use aireversi_games::Rng;
use aireversi_games::reversi::squares;

use super::*;
use crate::evaluation::Weights;
use crate::patterns::Inputs;

/// Returns a random board. `round` selects how full it is, and how much one colour dominates. This
/// produces long lines of one colour, even up to the edge, which are rare in games.
fn crowded_board(rng: &mut Rng, round: u32) -> Board {
    // Each further OR of a random word sets half of the bits that are still clear.
    let mut bits = |ors: u32| (0..=ors).fold(0, |set, _| set | rng.next_u64());
    let filled = bits(round % 4);
    let theirs = bits(round / 4 % 4);
    let board = Board { mover: filled & !theirs, opponent: filled & theirs };
    if round.is_multiple_of(3) { board.passed() } else { board }
}

fn lanes<K: Kernel>(vector: K) -> Vec<u64> {
    let mut lanes = vec![0; K::WIDTH];
    vector.store(&mut lanes);
    lanes
}

/// Returns the final lead in discs of the side to move, if both sides play perfectly.
fn exact_margin(board: Board) -> i32 {
    match squares(board.moves()).map(|square| -exact_margin(board.play_unchecked(square))).max() {
        Some(best) => best,
        None if board.passed().moves() == 0 => board.final_margin(),
        None => -exact_margin(board.passed()),
    }
}

macro_rules! for_each_kernel {
    ($name:ident, $body:block) => {
        #[test]
        fn $name() {
            struct Check;
            impl Task for Check {
                type Output = ();
                fn run<K: Kernel>(self) $body
            }
            for instructions in Instructions::available() {
                println!("{}", instructions.name());
                instructions.run(Check);
            }
        }
    };
}

for_each_kernel!(flips_and_moves_agree_with_the_rules, {
    let mut rng = Rng::new(1, "kernels");
    for round in 0..10_000 {
        let board = crowded_board(&mut rng, round);
        let mut left = board.empty();
        let mut found = Vec::new();
        while left != 0 {
            let (bits, flips, rest) = K::flips(board, left);
            let replies = moves(
                K::splat(board.opponent).xor(flips),
                K::splat(board.mover).or(flips).or(bits),
            );
            found.extend(
                lanes(bits)
                    .into_iter()
                    .zip(lanes(flips))
                    .zip(lanes(replies))
                    .filter(|((bit, _), _)| *bit != 0),
            );
            left = rest;
        }
        let expected = squares(board.empty()).map(|square| {
            ((square.bit(), board.flips(square)), board.play_unchecked(square).moves())
        });
        assert_eq!(found, expected.collect::<Vec<_>>(), "{board:?}");
    }
});

for_each_kernel!(pattern_indices_agree_with_reading_each_square, {
    let mut rng = Rng::new(1, "patterns");
    for round in 0..2_000 {
        let inputs = Inputs::of(crowded_board(&mut rng, round));
        assert_eq!(inputs.indices_by::<K::Vector>(), inputs.indices_by_square());
    }
});

for_each_kernel!(the_evaluation_agrees_with_the_scalar_one, {
    let mut rng = Rng::new(1, "evaluation");
    let weights = Weights::bundled();
    for round in 0..2_000 {
        let inputs = Inputs::of(crowded_board(&mut rng, round));
        let network = weights.network();
        assert_eq!(network.score::<K::Vector>(inputs), network.score::<PortableVector>(inputs));
    }
});

for_each_kernel!(the_last_three_squares_agree_with_minimax, {
    let mut rng = Rng::new(1, "last three");
    for round in 0..100_000 {
        // To test passes, many boards have their empty squares close together and most discs in one
        // colour.
        let mut empty = 0u64;
        let near = rng.below(64);
        while empty.count_ones() < 3 {
            empty |= 1 << ((near + rng.below(if round % 2 == 0 { 10 } else { 64 })) % 64);
        }
        let theirs = match round % 5 {
            0 => 0x0000_0000_ffff_ffff_u64.rotate_left(rng.below(64) as u32),
            _ => crowded_board(&mut rng, round | 3).opponent,
        };
        let board = Board { mover: !theirs & !empty, opponent: theirs & !empty };
        let margin = exact_margin(board);
        assert!(
            K::solve_last_three(Position::of(board), margin - 1)
                && !K::solve_last_three(Position::of(board), margin + 1),
            "{board:?}"
        );
    }
});

for_each_kernel!(a_single_board_agrees_with_the_rules, {
    let mut rng = Rng::new(1, "single");
    for round in 0..10_000 {
        let board = crowded_board(&mut rng, round);
        let [mover, opponent] = [board.mover, board.opponent].map(K::Bitboard::new);
        assert_eq!(K::Bitboard::legal_moves(mover, opponent), board.moves(), "{board:?}");
        for square in squares(board.empty()) {
            assert_eq!(K::Bitboard::flipped(mover, opponent, square).bits(), board.flips(square));
        }
    }
});
