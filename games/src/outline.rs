//! The fixed facts of a game that prompts, tables and checks are made from.

/// What a game's board, moves and results consist of.
pub struct Outline {
    /// A character for each column, from the left.
    pub columns: &'static str,
    /// The board's height, in cells.
    pub rows: usize,
    /// Whether a cell is known by its column and the number of its row, from 1 at the top.
    pub has_named_cells: bool,
    /// What [`Game::parse_cells`](crate::Game::parse_cells) has for a cell that is not empty.
    pub marks: &'static str,
    /// The game's word for a cell.
    pub cell: &'static str,
    /// Its word for what fills one.
    pub token: &'static str,
    /// The parts of a move that is several, set apart by commas.
    pub move_fields: &'static [&'static str],
    /// The keys of [`Position::facts`](crate::Position::facts).
    pub facts: &'static [&'static str],
    /// What a game with one seat is measured by, the most telling first.
    pub metrics: &'static [Metric],
    /// For a game that need not end, the moves after which it is stopped unless the user says.
    pub usual_cap: Option<u32>,
    /// The fields of a [`View`](crate::View) that its picture heeds, beside `size`.
    pub view_keys: &'static [&'static str],
    /// The most that [`Position::choices`](crate::Position::choices) can hold.
    pub most_choices: usize,
    /// How to read [`Position::diagram`](crate::Position::diagram), and type a move.
    pub legend: &'static str,
}

/// One of the figures of [`Position::metrics`](crate::Position::metrics).
pub struct Metric {
    /// A plural noun.
    pub name: &'static str,
    /// Whether the player with more of it is the better one.
    pub ranks: bool,
}
