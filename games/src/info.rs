//! The fixed facts of a game that prompts, tables and checks are made from.

/// What a game's board, moves and results consist of.
pub struct GameInfo {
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
    pub default_max_turns: Option<u32>,
    /// The fields of a [`View`](crate::View) that its picture heeds, beside `size`.
    pub view_keys: &'static [&'static str],
    /// The most that [`Position::choices`](crate::Position::choices) can hold.
    pub max_choices: usize,
    /// Whether a player has to see the board to find a legal move. Where it does not, sight is
    /// tested by whether it finds good moves.
    pub hides_legal_moves: bool,
    /// A probe's positions are at least this many moves from the start.
    pub min_probe_moves: usize,
    /// The number of positions with a move to make, if a probe could ask for more than there are.
    pub position_count: Option<usize>,
    /// The bundled player that a person meets by default. A solo game has none.
    pub default_opponent: Option<&'static str>,
    /// How to read [`Position::diagram`](crate::Position::diagram), and type a move.
    pub legend: &'static str,
}

impl GameInfo {
    /// The values that suit a game of two sides who put marks on named squares. Such a game sets
    /// its size and its legend, and takes the rest from here.
    pub const BOARD_GAME: Self = Self {
        columns: "",
        rows: 0,
        has_named_cells: true,
        marks: "XO",
        cell: "square",
        token: "piece",
        move_fields: &[],
        facts: &[],
        metrics: &[],
        default_max_turns: None,
        view_keys: &["coordinates", "legal_marks"],
        max_choices: 0,
        hides_legal_moves: true,
        min_probe_moves: 0,
        position_count: None,
        default_opponent: Some("random"),
        legend: "",
    };
}

/// One of the figures of [`Position::metrics`](crate::Position::metrics).
pub struct Metric {
    /// A plural noun.
    pub name: &'static str,
    /// Its name on the Japanese page.
    pub japanese: &'static str,
    /// Whether the player with more of it is the better one.
    pub ranks: bool,
}
