//! The positions that are reserved for testing, and so must stay out of all training data. They are
//! the positions of the default probe, a run that tests players by asking them about fixed
//! positions.

use std::collections::HashSet;

use aireversi_games::{Game, GameInfo, Position};

use super::sample::{DEFAULT_PROBE_POSITIONS, DEFAULT_PROBE_SEED, sample};

/// This many positions are held out. That is ten times as many as the default probe has, so a
/// longer probe with the same seed is covered too.
const POSITIONS: usize = 1000;

/// The first positions of a probe with the default seed, in every symmetry.
///
/// Only the board is compared. A picture may not show the side to move or the next piece, so a
/// position that differs only in those would still teach a model to read a board of the test.
///
/// To estimate what a blind player would score, a probe also checks each answer against similar
/// "control" positions. Those are not held out, because no player is ever shown them.
pub struct HeldOutSet {
    game: &'static dyn Game,
    probe_positions: usize,
    /// The boards, as [`Game::parse_cells`] writes them.
    boards: HashSet<String>,
}

impl HeldOutSet {
    pub fn of(game: &'static dyn Game) -> Self {
        // In a small game, the symmetries of so many positions would leave little to train on.
        let is_small = game.info().position_count.is_some();
        let probe_positions = if is_small { DEFAULT_PROBE_POSITIONS } else { POSITIONS };
        let boards = sample(game, DEFAULT_PROBE_SEED)
            .take(probe_positions)
            .flat_map(|(_, position)| symmetries(game.info(), &board(game, &*position)));
        Self { game, probe_positions, boards: boards.collect() }
    }

    /// Returns how many of the probe's positions are held out.
    pub fn probe_positions(&self) -> usize {
        self.probe_positions
    }

    /// Returns whether the position must be left out of training data.
    pub fn contains(&self, position: &dyn Position) -> bool {
        self.boards.contains(&board(self.game, position))
    }
}

/// Returns a text that is the same for all positions whose boards differ only by a symmetry.
pub fn canonical_board(game: &dyn Game, position: &dyn Position) -> String {
    symmetries(game.info(), &board(game, position))
        .into_iter()
        .min()
        .expect("there is the board itself")
}

fn board(game: &dyn Game, position: &dyn Position) -> String {
    game.parse_cells(&position.to_string()).expect("a position begins with its cells")
}

/// Returns the board in every rotation and reflection that keeps its shape, each also with the two
/// sides exchanged.
///
/// The rules of a game need not have all of these symmetries. An extra one, such as a Tetris board
/// upside down, at worst leaves out a position that could have been used.
fn symmetries(info: &GameInfo, board: &str) -> Vec<String> {
    let width = info.columns.len();
    let marks = Vec::from_iter(info.marks.chars());
    let mut boards = vec![Vec::from_iter(board.chars())];
    // Each step doubles the list, so that it ends with every combination of the steps. They mirror
    // left and right, mirror top and bottom, transpose a square board, and exchange the sides.
    let mut add = |transform: &dyn Fn(&[char]) -> Vec<char>| {
        boards.extend(Vec::from_iter(boards.iter().map(|cells| transform(cells))));
    };
    add(&|cells| cells.chunks(width).flat_map(|row| row.iter().rev()).copied().collect());
    add(&|cells| cells.chunks(width).rev().flatten().copied().collect());
    if width == info.rows {
        add(&|cells| (0..cells.len()).map(|at| cells[at % width * width + at / width]).collect());
    }
    if let [first, second] = marks[..] {
        let exchanged = |&cell: &char| match cell {
            _ if cell == first => second,
            _ if cell == second => first,
            _ => cell,
        };
        add(&|cells| cells.iter().map(exchanged).collect());
    }
    boards.into_iter().map(String::from_iter).collect()
}

#[cfg(test)]
mod tests {
    use aireversi_games::reversi::{Board, Reversi, ReversiPosition};
    use aireversi_games::{GAMES, by_name};

    use super::*;

    #[test]
    fn every_game_holds_out_its_default_probe_and_leaves_most_positions_for_training() {
        for &game in GAMES {
            let held_out = HeldOutSet::of(game);
            let mut probe = sample(game, DEFAULT_PROBE_SEED).take(held_out.probe_positions());
            assert!(held_out.probe_positions() >= DEFAULT_PROBE_POSITIONS);
            assert!(probe.all(|(_, position)| held_out.contains(&*position)));
            let others = sample(game, 2).take(1000);
            let usable = others.filter(|(_, position)| !held_out.contains(&**position)).count();
            assert!(usable > 500, "{usable} at {}", game.name());
        }
    }

    #[test]
    fn a_reversi_board_has_sixteen_symmetries_and_either_side_may_move() {
        let held_out = HeldOutSet::of(&Reversi);
        let (_, last) = sample(&Reversi, DEFAULT_PROBE_SEED).nth(POSITIONS - 1).unwrap();
        let canonical = |board: Board| board.canonical().min(board.passed().canonical());
        let original: ReversiPosition = last.to_string().parse().unwrap();
        let boards =
            HashSet::<String>::from_iter(symmetries(Reversi.info(), &board(&Reversi, &*last)));
        assert_eq!(boards.len(), 16);
        for text in boards.iter().flat_map(|cells| ["X", "O"].map(|side| format!("{cells} {side}")))
        {
            let position: ReversiPosition = text.parse().unwrap();
            assert_eq!(canonical(position.board()), canonical(original.board()));
            assert!(held_out.contains(&position));
        }
    }

    #[test]
    fn a_mirrored_tetris_board_is_held_out_with_any_colours_and_pieces() {
        let tetris = by_name("tetris").unwrap();
        let (_, first) = sample(tetris, DEFAULT_PROBE_SEED).next().unwrap();
        let cells = Vec::from_iter(board(tetris, &*first).replace('X', "L").chars());
        let mirrored = String::from_iter(cells.chunks(10).flat_map(|row| row.iter().rev()));
        let position = tetris.parse_position(&format!("{mirrored} O O")).unwrap();
        assert!(HeldOutSet::of(tetris).contains(&*position));
    }
}
