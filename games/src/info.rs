//! The static properties of a game, from which prompts, tables and checks are built.

/// A description of a game's board, moves and results.
pub struct GameInfo {
    /// The one-character label of each column, from the left.
    pub columns: &'static str,
    /// The board's height, in cells.
    pub rows: usize,
    /// Whether a cell is named by its column label and row number. Row 1 is at the top.
    pub has_named_cells: bool,
    /// The characters that stand for occupied cells when a player writes down the board, such as
    /// `XO`. See [`Game::parse_cells`](crate::Game::parse_cells).
    pub marks: &'static str,
    /// The game's word for a cell, such as "square".
    pub cell: &'static str,
    /// The game's word for what occupies a cell, such as "disc".
    pub token: &'static str,
    /// The names of a move's comma-separated numbers, such as the rotation and the column in the
    /// Tetris move `1,4`. The list is empty if a move is a name, such as `d3`.
    pub move_fields: &'static [&'static str],
    /// The names of the facts about a position that every player gets as text, such as `piece`, the
    /// current piece in Tetris. [`Position::facts`](crate::Position::facts) gives their values.
    pub facts: &'static [&'static str],
    /// The figures by which a one-player game is measured, with the most important first.
    pub metrics: &'static [Metric],
    /// The number of decimal places for showing a mean score, whether of whole games or of single
    /// moves.
    pub score_decimals: usize,
    /// The default limit on moves, for a game that may never end.
    pub default_max_turns: Option<u32>,
    /// The fields of [`View`](crate::View) that affect the game's picture, apart from `size`.
    pub view_keys: &'static [&'static str],
    /// The largest number of choices that [`Position::choices`](crate::Position::choices) can
    /// return.
    pub max_choices: usize,
    /// Whether a player has to see the board to find a legal move. If so, the runner takes a
    /// player's legal moves as evidence that it sees the board. Otherwise, as in Tetris, only good
    /// moves are evidence.
    pub hides_legal_moves: bool,
    /// The minimum number of moves that are played before a position is used in a probe. A probe is
    /// a run that asks players about single positions instead of playing games.
    pub min_probe_moves: usize,
    /// The number of reachable positions that have a legal move. Set it only if the game is so
    /// small that a probe could ask for more positions than exist.
    pub position_count: Option<usize>,
    /// The bundled player that a human plays against by default. A one-player game has none.
    pub default_opponent: Option<&'static str>,
    /// Help text on how to read [`Position::diagram`](crate::Position::diagram) and type a move.
    pub legend: &'static str,
    /// The Japanese for each word of this game that a report shows: its name, `cell`, `token`,
    /// `move_fields`, the names of its `metrics`, its evaluator's unit, and the reasons that
    /// [`Position::why_illegal`](crate::Position::why_illegal) gives.
    pub japanese: &'static [(&'static str, &'static str)],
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
        japanese: &[],
    };
}

/// A description of one value in [`Position::metrics`](crate::Position::metrics).
pub struct Metric {
    /// The English name, as a plural noun.
    pub name: &'static str,
    /// Whether this metric is used to rank the players. If so, a higher value is better.
    pub is_used_for_ranking: bool,
}
