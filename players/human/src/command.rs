//! Parses what a person types on their turn: a move, or a command such as `hint`.

use aireversi_games::{Game, Move};
use unicode_normalization::UnicodeNormalization;

#[derive(Debug, PartialEq, Eq)]
pub enum Command {
    Play(Move),
    Hint,
    Undo,
    Board,
    Help,
    Resign,
    Quit,
    /// The line was empty.
    Nothing,
    /// The line was neither a move nor a command.
    Unknown,
}

impl Command {
    pub fn parse(game: &dyn Game, line: &str) -> Self {
        // NFKC normalization turns the full-width characters of a Japanese keyboard into ASCII.
        let line = String::from_iter(line.nfkc()).to_lowercase();
        // A hyphen is ignored in `d-3` and `1-4`, but not where it is a minus sign, as in `1,-1`.
        let has_minus_sign = line.split([',', '、', ' ']).any(|field| {
            field.strip_prefix('-').is_some_and(|rest| rest.starts_with(char::is_numeric))
        });
        let meaningful = |c: &char| !c.is_whitespace() && !matches!(c, '-' | '\u{feff}');
        match String::from_iter(line.chars().filter(meaningful)).as_str() {
            _ if has_minus_sign => Self::Unknown,
            "" => Self::Nothing,
            "hint" => Self::Hint,
            "undo" | "takeback" => Self::Undo,
            "board" => Self::Board,
            "help" | "?" => Self::Help,
            "resign" => Self::Resign,
            "quit" | "exit" | "q" => Self::Quit,
            word => {
                // A move with several fields may be typed without commas, as in `14` for `1,4`.
                let with_commas = Vec::from_iter(word.chars().map(String::from)).join(",");
                let chosen =
                    game.parse_move(&word.replace('、', ",")).or(game.parse_move(&with_commas));
                chosen.map_or(Self::Unknown, Self::Play)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use aireversi_games::reversi::Reversi;
    use aireversi_games::tetris::{Tetris, placement};

    use super::*;

    #[test]
    fn a_move_may_be_typed_in_many_ways() {
        for line in ["d3", "D3", "d 3", " d-3\r\n", "Ｄ３", "\u{feff}d3"] {
            assert_eq!(
                Command::parse(&Reversi, line),
                Command::Play(Reversi.parse_move("d3").unwrap())
            );
        }
    }

    #[test]
    fn a_tetris_move_needs_no_comma() {
        for line in ["1,4", "1, 4", "1 4", "14", "１，４", "１、４"] {
            assert_eq!(Command::parse(&Tetris, line), Command::Play(placement(1, 4)), "{line}");
        }
    }

    #[test]
    fn a_typo_is_never_a_move_or_a_resignation() {
        for line in ["d", "d33", "z9", "r", "resing"] {
            assert_eq!(Command::parse(&Reversi, line), Command::Unknown, "{line}");
        }
        for line in ["1,-1", "1 -1", "-1,1"] {
            assert_eq!(Command::parse(&Tetris, line), Command::Unknown, "{line}");
        }
    }
}
