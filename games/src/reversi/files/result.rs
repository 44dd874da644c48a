//! The result of a game, as it is written after the moves.

/// A result in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WrittenResult {
    /// Black's discs minus White's. A result such as `1-0` or `*` has no margin.
    pub margin: Option<i32>,
}

impl WrittenResult {
    /// Parses both disc counts (`18-46`), Black's margin (`-28`), or a result of chess (`1-0`).
    pub fn parse(word: &str) -> Option<Self> {
        if matches!(word, "*" | "1-0" | "0-1" | "0-0" | "1/2-1/2" | "1⁄2-1⁄2") {
            return Some(Self { margin: None });
        }
        if word.starts_with(['+', '-']) || word == "0" {
            let margin = word.parse().ok().filter(|margin| (-64..=64).contains(margin))?;
            return Some(Self { margin: Some(margin) });
        }
        let (black, white) = word.split_once(['-', ':'])?;
        let black = black.parse().ok()?;
        let white = white.parse().ok()?;
        Some(Self { margin: Some(margin_of_discs(black, white)?) })
    }
}

/// Returns Black's lead for the final numbers of discs, or `None` if they are impossible. Any empty
/// squares go to the winner, who therefore has 64 minus the loser's discs.
pub fn margin_of_discs(black: u8, white: u8) -> Option<i32> {
    let black = i32::from(black);
    let white = i32::from(white);
    (2..=64)
        .contains(&(black + white))
        .then(|| (black - white).signum() * (64 - 2 * black.min(white)))
}
