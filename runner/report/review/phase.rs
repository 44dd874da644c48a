//! Divides a game into three phases by how full its board is. A phase thus depends only on the
//! position, so a probe's positions and a game from a custom start have phases too.

use aireversi_games::Game;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Opening,
    Middle,
    Endgame,
}

impl Phase {
    pub const ALL: [Self; 3] = [Self::Opening, Self::Middle, Self::Endgame];

    pub fn of(game: &dyn Game, position: &str) -> Self {
        let (used, total) = space(game, position);
        Self::ALL[(3 * used / total).min(2)]
    }

    /// Returns the heading for a column of labels, which says what their ranges count.
    pub fn heading(game: &dyn Game) -> &'static str {
        if is_endless(game) { "Phase (height)" } else { "Phase (moves)" }
    }

    /// Returns the phase's name with its range, such as "Opening (1-20)".
    pub fn label(self, game: &dyn Game) -> String {
        let third = self as usize;
        let name = ["Opening", "Middle", "Endgame"][third];
        let (_, total) = space(game, "");
        let [first, end] = [third, third + 1].map(|thirds| (thirds * total).div_ceil(3));
        match is_endless(game) {
            true if self == Self::Endgame => format!("{name} ({first}-{end})"),
            true => format!("{name} ({first}-{})", end - 1),
            false => format!("{name} ({}-{end})", first + 1),
        }
    }
}

/// Returns whether the game may never end, as Tetris does not for a good player.
pub fn is_endless(game: &dyn Game) -> bool {
    game.info().default_max_turns.is_some()
}

/// Returns how much of the board's space the position has used, and how much there is. The space is
/// the cells that are empty at the start. In an endless game it is the rows, because the height of
/// the stack tells how near the end is, and the number of moves does not.
pub fn space(game: &dyn Game, position: &str) -> (usize, usize) {
    let info = game.info();
    let cells = |position: &str| game.parse_cells(position).unwrap_or_default();
    if is_endless(game) {
        let top = cells(position).find(|cell| cell != '-');
        return (top.map_or(0, |top| info.rows - top / info.columns.len()), info.rows);
    }
    let empty = |position: &str| cells(position).matches('-').count();
    let total = empty(&game.start(0).to_string());
    (total.saturating_sub(empty(position)), total)
}

#[cfg(test)]
mod tests {
    use aireversi_games::reversi::Reversi;
    use aireversi_games::tetris::Tetris;

    use super::*;

    #[test]
    fn each_phase_begins_where_its_label_says() {
        use Phase::*;
        let before_move = |number: usize| format!("{:-<64} X", "X".repeat(number + 3));
        let phases = [1, 20, 21, 40, 41, 60].map(|it| Phase::of(&Reversi, &before_move(it)));
        assert_eq!(phases, [Opening, Opening, Middle, Middle, Endgame, Endgame]);
        assert_eq!(Middle.label(&Reversi), "Middle (21-40)");

        let stack = |rows: usize| format!("{:->200} I I", "---------I".repeat(rows));
        let phases = [0, 6, 7, 13, 14, 20].map(|it| Phase::of(&Tetris, &stack(it)));
        assert_eq!(phases, [Opening, Opening, Middle, Middle, Endgame, Endgame]);
        assert_eq!(Middle.label(&Tetris), "Middle (7-13)");
    }
}
