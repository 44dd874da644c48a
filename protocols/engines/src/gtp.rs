//! The Go Text Protocol (GTP), as Othello engines use it. Some engines reject parts of the
//! standard. The commands here therefore have no id number, write colours in lower case, and never
//! play a pass.

use aireversi_games::{Move, Seat};

const COLOURS: [&str; 2] = ["black", "white"];

/// Parses the first line of a reply. Returns `Ok` with the text after `=`, or `Err` with the error
/// message after `?`. Returns `None` for any other line.
pub fn reply(line: &str) -> Option<Result<&str, &str>> {
    match line.split_at_checked(1)? {
        ("=", text) => Some(Ok(text.trim())),
        ("?", text) => Some(Err(text.trim())),
        _ => None,
    }
}

/// Returns the command that reports a move to the engine.
pub fn play(seat: Seat, played: Move) -> String {
    format!("play {} {played}", COLOURS[seat])
}

/// Returns the command that asks for a move. The engine also plays that move on its own board.
pub fn genmove(seat: Seat) -> String {
    format!("genmove {}", COLOURS[seat])
}

/// Returns whether an engine is Edax, given its reply to the GTP command `name`.
pub fn is_edax(name: &str) -> bool {
    name.eq_ignore_ascii_case("edax")
}

/// Returns the command that sets the time per game if there is one, or else the time per move. GTP
/// does not support increments. The command's three numbers are the main time, the length of an
/// overtime period (both in seconds), and the number of moves in each such period.
pub fn time_settings(game_ms: Option<u64>, move_ms: Option<u64>, is_edax: bool) -> Option<String> {
    match (game_ms, move_ms) {
        (Some(ms), _) => Some(format!("time_settings {} 0 0", whole_seconds(ms))),
        // Edax takes the first number as its time per move. With a 0 there, it moves after 0.1 s.
        (None, Some(ms)) if is_edax => Some(format!("time_settings {0} {0} 1", whole_seconds(ms))),
        (None, Some(ms)) => Some(format!("time_settings 0 {} 1", ms as f64 / 1000.0)),
        (None, None) => None,
    }
}

/// Returns the command that reports the time left on a player's game clock.
pub fn time_left(seat: Seat, ms: u64) -> String {
    format!("time_left {} {} 0", COLOURS[seat], whole_seconds(ms))
}

/// Converts to seconds, rounding down so that an engine is never told it has more time than it
/// does.
fn whole_seconds(ms: u64) -> u64 {
    ms / 1000
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edax_gets_its_time_per_move_as_the_main_time() {
        assert_eq!(time_settings(None, Some(60_000), false).unwrap(), "time_settings 0 60 1");
        assert_eq!(
            time_settings(None, Some(60_000), is_edax("Edax")).unwrap(),
            "time_settings 60 60 1"
        );
    }

    #[test]
    fn each_engines_replies_are_read() {
        for (line, expected) in [
            ("= D6", Some(Ok("D6"))),
            ("=", Some(Ok(""))),
            ("= ", Some(Ok(""))),
            ("? wrong color", Some(Err("wrong color"))),
            ("", None),
            ("黒の番", None),
        ] {
            assert_eq!(reply(line), expected);
        }
    }
}
