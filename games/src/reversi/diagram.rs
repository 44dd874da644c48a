//! Draws the board for a terminal.

use anstyle::{Ansi256Color, Style};

use super::{Colour, ReversiPosition, Square};
use crate::Move;

// These colours are in the fixed part of the 256-colour palette, which terminal themes do not
// change. `FELT` holds the two shades of green that alternate on the board's squares.
const FELT: [Ansi256Color; 2] = [Ansi256Color(28), Ansi256Color(29)];
const BLACK: Ansi256Color = Ansi256Color(16);
const WHITE: Ansi256Color = Ansi256Color(231);
const YELLOW: Ansi256Color = Ansi256Color(226);

/// Draws the board, with a dot on each legal square and brackets around the last move. A square in
/// `marks` shows its text instead of the dot.
pub fn draw(position: &ReversiPosition, coloured: bool, marks: &[(Move, &str)]) -> String {
    let mut text = String::from("    a  b  c  d  e  f  g  h\n");
    for row in 0..8 {
        text += &format!(" {} ", row + 1);
        for column in 0..8 {
            let square = Square::new(row * 8 + column);
            let legal = position.board().moves() & square.bit() != 0;
            if let Some((_, mark)) = marks.iter().find(|(it, _)| it.index() == square.index()) {
                let style = if coloured { BLACK.on(YELLOW) } else { Style::new() };
                text += &format!("{style}{mark:^3}{style:#}");
                continue;
            }
            let felt = FELT[(row + column) % 2];
            let (plain, glyph, style) = match position.disc(square) {
                Some(colour @ Colour::Black) => (colour.letter(), '●', BLACK.on(felt)),
                Some(colour @ Colour::White) => (colour.letter(), '●', WHITE.on(felt)),
                None if legal => ('*', '·', YELLOW.on(felt)),
                None => ('.', ' ', BLACK.on(felt)),
            };
            let (left, right) =
                if position.last_move == Some(square) { ('[', ']') } else { (' ', ' ') };
            text += &if coloured {
                format!("{style}{left}{glyph}{right}{style:#}")
            } else {
                format!("{left}{plain}{right}")
            };
        }
        text += &format!(" {}\n", row + 1);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Position;

    #[test]
    fn without_colour_the_sides_differ_by_letter() {
        let mut position = ReversiPosition::START;
        position.try_play(Square::parse("f5").unwrap().into()).unwrap();
        let text = draw(&position, false, &[]);
        let rows: Vec<_> = text.lines().collect();
        assert_eq!(rows[4], " 4  .  .  .  O  X  *  .  .  4");
        assert_eq!(rows[5], " 5  .  .  .  X  X [X] .  .  5");
    }
}
