//! The protocol of the NBoard Othello interface. The entire game is sent to the engine before each
//! `go` command. Passes are always written out, because if a pass is missing, some engines drop the
//! next move and others silently accept any move.

use aireversi_games::reversi::ReversiPosition;
use aireversi_games::reversi::files::ggf;
use aireversi_games::{Move, Seat};

/// The first line that is sent to an engine.
pub const GREETING: &str = "nboard 2";

/// Returns the command that sends the game so far, in the Generic Game Format (GGF). A `None` in
/// `history` is a pass. The moves are sent without the time that they took, so `left_ms`, the
/// remaining time of the side to move, is sent as the time for the whole game. Without a clock, an
/// hour is sent.
pub fn set_game(
    start: Option<&str>,
    history: &[(Seat, Option<Move>)],
    left_ms: Option<u64>,
) -> String {
    let seconds = left_ms.map_or(3600, |ms| ms / 1000);
    let clock = format!("{:02}:{:02}", seconds / 60, seconds % 60);
    let play = ggf::play(start.unwrap_or(&ReversiPosition::START.to_string()), history);
    format!("set game (;GM[Othello]PC[aireversi-tour]PB[black]PW[white]RE[?]TI[{clock}]{play};)")
}

/// Parses an answer to `go` into the move and, if present, the engine's score for that move.
pub fn answer(line: &str) -> Option<(&str, Option<f64>)> {
    // Some engines separate the fields with slashes, and others with spaces.
    let mut fields = line.strip_prefix("=== ")?.trim_start().split(['/', ' ']);
    Some((fields.next()?, fields.next().and_then(|score| score.parse().ok())))
}

#[cfg(test)]
mod tests {
    use aireversi_games::Game;
    use aireversi_games::reversi::Reversi;

    use super::*;

    #[test]
    fn each_engines_answers_are_read() {
        assert_eq!(answer("=== f6 -11.00 0.0"), Some(("f6", Some(-11.0))));
        assert_eq!(answer("=== D6/0.46/0.00"), Some(("D6", Some(0.46))));
        assert_eq!(answer("=== PA//0.00"), Some(("PA", None)));
        assert_eq!(answer("========="), None);
    }

    #[test]
    fn a_pass_is_written_out() {
        let line = set_game(None, &[(1, Reversi.parse_move("c1")), (0, None)], Some(61_900));
        assert!(line.contains("TI[01:01]") && line.ends_with(" *]W[C1]B[PA];)"), "{line}");
    }
}
