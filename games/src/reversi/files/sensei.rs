//! The `.stxt` files of the program Othello Sensei: a line of moves, and then one `Name: value`
//! field per line.

use super::result::margin_of_discs;
use super::text::{content_lines, span};
use super::{Entry, FileGame, plain};

const FIRST_FIELD: &str = "Round:";

/// Returns whether `text` is in this format.
pub fn is_format(text: &str) -> bool {
    content_lines(text).nth(1).is_some_and(|line| line.starts_with(FIRST_FIELD))
}

/// Reads all games in `text`. A file has one game, unless several files were concatenated.
pub fn read(text: &str) -> impl Iterator<Item = Entry> {
    let lines = Vec::from_iter(content_lines(text));
    let has_field = |at: usize, name| lines.get(at).is_some_and(|line| line.starts_with(name));
    // A game starts one line above `Round:`, or two lines above `Black:`. Either is enough, so that
    // a game with one damaged field is not taken for part of the previous game's notes.
    let starts =
        (0..lines.len()).filter(|at| has_field(at + 1, FIRST_FIELD) || has_field(at + 2, "Black:"));
    let starts = Vec::from_iter(starts.chain([lines.len()]));
    (1..starts.len()).map(move |next| {
        let record = &lines[starts[next - 1]..starts[next]];
        let field = |name| record.iter().find_map(|line| line.strip_prefix(name)).map(str::trim);
        let discs = |name| field(name)?.parse().ok();
        let name = |key| field(key).filter(|name| !name.is_empty()).map(String::from);
        let game = plain::read_line(record[0]).map(|game| FileGame {
            players: [name("Black:"), name("White:")],
            margin: discs("Black disks:")
                .zip(discs("White disks:"))
                .and_then(|(black, white)| margin_of_discs(black, white)),
            ..game
        });
        (span(text, record[0]), game.map(Some))
    })
}
