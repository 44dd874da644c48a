//! The Go Text Protocol. Commands have no id, colours are in lower case, and no pass is sent:
//! each of those, done otherwise, is an error to some engine.

use aireversi_games::{Move, Seat};

const COLOURS: [&str; 2] = ["black", "white"];

/// The first line of a reply, as its text or its complaint. Any other line is `None`.
pub fn reply(line: &str) -> Option<Result<&str, &str>> {
    match line.split_at_checked(1)? {
        ("=", text) => Some(Ok(text.trim())),
        ("?", text) => Some(Err(text.trim())),
        _ => None,
    }
}

/// Tells the engine of a move.
pub fn play(seat: Seat, played: Move) -> String {
    format!("play {} {played}", COLOURS[seat])
}

/// Asks for a move, which the engine then also plays on its own board.
pub fn genmove(seat: Seat) -> String {
    format!("genmove {}", COLOURS[seat])
}

/// A time for the whole game, or else for each move. GTP has no increment.
pub fn time_settings(game_ms: Option<u64>, move_ms: Option<u64>) -> Option<String> {
    match (game_ms, move_ms) {
        (Some(ms), _) => Some(format!("time_settings {} 0 0", whole_seconds(ms))),
        (None, Some(ms)) => Some(format!("time_settings 0 {} 1", ms as f64 / 1000.0)),
        (None, None) => None,
    }
}

/// What is left of a game's time.
pub fn time_left(seat: Seat, ms: u64) -> String {
    format!("time_left {} {} 0", COLOURS[seat], whole_seconds(ms))
}

/// Rounded down, so that an engine is never told of more time than it has.
fn whole_seconds(ms: u64) -> u64 {
    ms / 1000
}

#[cfg(test)]
mod tests {
    use super::*;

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
