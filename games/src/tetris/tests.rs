//! Tests of the rules of Tetris. The *well* is the playing field, and a move is a rotation and a
//! column.

use super::*;
use crate::{Rng, Status};

/// Returns a position whose well has `rows` at the bottom.
fn position_with(rows: &[&str], piece: Piece) -> TetrisPosition {
    format!("{:->200} {} O", rows.concat(), piece.name()).parse().unwrap()
}

fn blocks(position: &TetrisPosition) -> Vec<(usize, usize)> {
    let cells = (0..HEIGHT).flat_map(|y| (0..WIDTH).map(move |x| (x, y)));
    cells.filter(|&(x, y)| position.block(x, y).is_some()).collect()
}

/// Picks a move that is good often enough to clear lines, and bad often enough to end the game.
fn careless_move(position: &TetrisPosition, rng: &mut Rng) -> Option<Move> {
    let mut legal = position.legal_moves();
    rng.shuffle(&mut legal);
    let cost = |&chosen: &Move| {
        let landing = position.landing(chosen).unwrap();
        let mut well = *position.well();
        well.settle(landing);
        3 * i64::from(well.holes()) - landing.row as i64
    };
    // One time in four, only the first of the shuffled moves is considered, so the move is random.
    // Otherwise all of them are considered, because there are never more than 40.
    legal.into_iter().take([1, 40, 40, 40][rng.below(4)]).min_by_key(cost)
}

fn each_position(mut check: impl FnMut(&TetrisPosition)) {
    for seed in 0..200 {
        let mut position = TetrisPosition::start(seed);
        let mut rng = Rng::new(seed, "moves");
        while let Some(next) = careless_move(&position, &mut rng) {
            position.try_play(next).unwrap();
            check(&position);
        }
    }
}

#[test]
fn each_piece_adds_four_blocks_and_each_cleared_line_removes_ten() {
    let mut most_lines = 0;
    each_position(|position| {
        let [lines, pieces, _] = position.metrics()[..] else { panic!("three metrics") };
        let blocks = blocks(position);
        assert_eq!(blocks.len() as u32, 4 * pieces - 10 * lines, "{position}");
        let in_well: u32 = position.well().rows.iter().map(|row| row.count_ones()).sum();
        assert_eq!(in_well as usize, blocks.len());
        assert!(blocks.iter().all(|&(x, y)| position.well().has(x, y)));
        most_lines = most_lines.max(lines);
    });
    assert!(most_lines >= 10, "the games cleared too few lines to test clearing");
}

#[test]
fn on_an_empty_well_every_piece_reaches_every_column_and_x_is_its_leftmost() {
    for (piece, rotation) in Piece::ALL.into_iter().flat_map(|it| (0..4).map(move |r| (it, r))) {
        let mut reached = [false; WIDTH];
        for column in 0..WIDTH {
            let mut position = position_with(&[], piece);
            let fits = column + piece.shape(rotation).width <= WIDTH;
            assert_eq!(position.try_play(placement(rotation, column)).is_ok(), fits);
            let blocks = blocks(&position);
            assert_eq!(blocks.iter().map(|&(x, _)| x).min(), fits.then_some(column));
            blocks.iter().for_each(|&(x, _)| reached[x] = true);
        }
        assert_eq!(reached, [true; WIDTH], "{piece:?} in rotation {rotation}");
    }
}

/// Finds a landing naively, by moving the piece one cell at a time.
fn plain_landing(position: &TetrisPosition, chosen: Move) -> Option<Vec<(usize, usize)>> {
    let at = |shape: &Shape, left: usize, top: usize| {
        let cells = Vec::from_iter(shape.cells().map(|(x, y)| (left + x, top + y)));
        let is_free = |&(x, y): &_| x < WIDTH && y < HEIGHT && position.block(x, y).is_none();
        cells.iter().all(is_free).then_some(cells)
    };
    let upright = position.piece.shape(0);
    let column = chosen.index() % WIDTH;
    at(upright, (WIDTH - upright.width) / 2, 0)?;
    let shape = position.piece.shape(chosen.index() / WIDTH);
    let middle = (WIDTH - shape.width) / 2;
    for left in middle.min(column)..=middle.max(column) {
        at(shape, left, 0)?;
    }
    (0..).map_while(|top| at(shape, column, top)).last()
}

#[test]
fn landings_agree_with_moving_a_cell_at_a_time() {
    let mut blocked = 0;
    each_position(|position| {
        for &chosen in Tetris.all_moves() {
            let landing = position.landing(chosen).map(|landing| Vec::from_iter(landing.cells()));
            assert_eq!(landing, plain_landing(position, chosen), "{chosen} in {position}");
            let is_over = position.legal_moves().is_empty();
            blocked += u32::from(
                !is_over && !position.is_legal(chosen) && position.why_illegal(chosen) == "blocked",
            );
        }
    });
    assert!(blocked > 1000, "{blocked}");
}

#[test]
fn lines_that_are_apart_clear_together_and_nothing_falls_into_a_gap() {
    let rows = ["-T--------", "-JJJJJJJJJ", "-LLLL-LLLL", "-SSSSSSSSS"];
    let mut position = position_with(&rows, Piece::I);
    position.try_play(placement(1, 0)).unwrap();
    assert_eq!(position.to_string()[170..200], *"----------IT--------ILLLL-LLLL");
    assert_eq!(position.metrics(), [2, 1, 0]);
}

#[test]
fn a_hole_is_any_empty_cell_under_a_block() {
    assert_eq!(
        position_with(&["TT--------", "----------", "-T-T------"], Piece::I).well().holes(),
        3
    );
}

#[test]
fn a_tall_stack_blocks_sideways_moves_and_ends_the_game_if_it_is_in_the_middle() {
    let beside = position_with(&["--I-------"; HEIGHT], Piece::O);
    assert_eq!(Tetris.transcript(&beside.legal_moves()[..6]), "0,3 0,4 0,5 0,6 0,7 0,8");
    assert_eq!([0, 9].map(|x| beside.why_illegal(placement(0, x))), ["blocked", "sticks out"]);
    assert_eq!(
        position_with(&["----I-----"; 19], Piece::O).status(),
        Status::Over { winner: None }
    );
}

#[test]
fn choices_are_the_distinct_placements_and_any_may_come_first() {
    let mut firsts = std::collections::HashSet::new();
    for seed in 0..3000 {
        let position = TetrisPosition::start(seed);
        // These are the numbers of distinct placements of I, O, T, S, Z, J and L in an empty well.
        let count = [17, 9, 34, 17, 17, 34, 34][position.piece as usize];
        assert_eq!(position.choices().len(), count);
        firsts.insert(position.choices()[0].name());
    }
    // Over all pieces, rotations 0 to 3 can be played in 9, 10, 8 and 9 columns.
    assert_eq!(firsts.len(), 36);
}

#[test]
fn bad_notation_says_what_is_wrong() {
    let message = |text: String| text.parse::<TetrisPosition>().unwrap_err().to_string();
    assert_eq!(message("-- T O".into()), "the well has 2 cells, not 200");
    assert_eq!(message(format!("{:-<200} T O", "-é")), "cell 2 is 'é', not a piece or -");
    assert!(message(format!("{:->200} T O", "IIIIIIIIII")).contains("full row"));
    assert!(message(format!("{:->200} T", "")).contains("the next one"));
    for text in ["4,0", "0,10", "0,-1", "04", "0,4,1", ",", "+0,4"] {
        assert_eq!(Tetris.parse_move(text), None, "{text}");
    }
}
