//! The static properties of a game, from which prompts, tables and checks are built.

/// A description of a game's board, moves and results.
pub struct GameInfo {
    /// The one-character label of each column, from the left.
    pub columns: &'static str,
    /// The board's height, in cells.
    pub rows: usize,
    /// Whether a cell is named by its column label and row number. Row 1 is at the top.
    pub has_named_cells: bool,
    /// The characters that [`Game::parse_cells`](crate::Game::parse_cells) uses for occupied cells.
    pub marks: &'static str,
    /// The game's word for a cell.
    pub cell: &'static str,
    /// The game's word for what occupies a cell, such as "disc".
    pub token: &'static str,
    /// The names of a move's comma-separated fields. It is empty if a move is a single name.
    pub move_fields: &'static [&'static str],
    /// The keys of [`Position::facts`](crate::Position::facts).
    pub facts: &'static [&'static str],
    /// The metrics of a solo game, with the most important first.
    pub metrics: &'static [Metric],
    /// The number of decimals with which a mean of scores or of grades is shown.
    pub score_decimals: usize,
    /// The default limit on moves, for a game that may never end.
    pub default_max_turns: Option<u32>,
    /// The fields of [`View`](crate::View) that affect the game's picture, apart from `size`.
    pub view_keys: &'static [&'static str],
    /// The maximum length of [`Position::choices`](crate::Position::choices).
    pub max_choices: usize,
    /// Whether a player has to see the board to find a legal move. If not, the sight test checks
    /// whether the player finds good moves instead.
    pub hides_legal_moves: bool,
    /// A probe's positions are at least this many moves from the start.
    pub min_probe_moves: usize,
    /// The number of positions that have a legal move. It is set only if the game is so small that
    /// a probe could ask for more.
    pub position_count: Option<usize>,
    /// The bundled player that a human plays against by default. A solo game has none.
    pub default_opponent: Option<&'static str>,
    /// Help text on how to read [`Position::diagram`](crate::Position::diagram) and type a move.
    pub legend: &'static str,
}

impl GameInfo {
    /// The defaults for a two-player game in which marks are placed on named squares. Such a game
    /// needs to set only its size and its legend.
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
        score_decimals: 1,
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

/// A description of one value in [`Position::metrics`](crate::Position::metrics).
pub struct Metric {
    /// The English name, as a plural noun.
    pub name: &'static str,
    /// The name on Japanese pages.
    pub japanese: &'static str,
    /// Whether the metric ranks players, with a higher value being better.
    pub ranks: bool,
}
