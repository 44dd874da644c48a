//! Draws the Tetris well (the playing field) for a terminal, with the current and next pieces
//! beside it.

use anstyle::Ansi256Color;

use super::{HEIGHT, Piece, TetrisPosition, WIDTH};
use crate::Move;

/// The colour of each piece, in the order of `Piece::ALL`. They are from the fixed part of the
/// 256-colour palette, which terminal themes do not change.
const COLOURS: [u8; 7] = [44, 220, 135, 76, 196, 33, 208];

/// Each move in `marks` is drawn where its piece would land.
pub fn draw(position: &TetrisPosition, coloured: bool, marks: &[(Move, &str)]) -> String {
    let block = |piece: Piece| match coloured {
        true => {
            let style = Ansi256Color(COLOURS[piece as usize]).on_default();
            format!("{style}██{style:#}")
        }
        false => "[]".to_owned(),
    };
    let row_of = |piece: Piece, rotation: usize, y: usize| -> String {
        let cell = |x| if piece.shape(rotation).has(x, y) { block(piece) } else { "  ".into() };
        // A piece is at most four cells wide, and the fifth cell is a gap between rotations.
        (0..5).map(cell).collect()
    };
    let piece = position.piece;
    let next = position.next;
    let mut beside = vec![format!("Place {}, in rotation", piece.name())];
    beside.push((0..4).map(|rotation| format!("{rotation:<10}")).collect());
    beside.extend((0..4).map(|y| (0..4).map(|rotation| row_of(piece, rotation, y)).collect()));
    beside.extend([String::new(), format!("Next: {}", next.name())]);
    beside.extend((0..2).map(|y| row_of(next, 0, y)));

    // A cell is two characters wide, so it can show both marks where two moves overlap.
    let empty_cell = |x, y| {
        let fills =
            |marked| position.landing(marked).is_some_and(|it| it.cells().any(|at| at == (x, y)));
        let mut here = marks.iter().filter(|&&(marked, _)| fills(marked)).map(|&(_, mark)| mark);
        here.next().map_or(" .".into(), |first| [first, here.next().unwrap_or(first)].concat())
    };
    let numbers = format!("  {}\n", String::from_iter((0..WIDTH).map(|x| format!(" {x}"))));
    let mut text = numbers.clone();
    for y in 0..HEIGHT {
        let cells: String = (0..WIDTH)
            .map(|x| position.block(x, y).map_or_else(|| empty_cell(x, y), block))
            .collect();
        text += format!(" |{cells}|   {}", beside.get(y).map_or("", |line| line)).trim_end();
        text.push('\n');
    }
    text + &numbers
}
