//! Makes the hint that a person asks for: the grader's score for every legal move.

use aireversi_games::{Game, Grade, Position};

use crate::evaluators::evaluator;
use crate::text::signed_decimal;

/// The number of moves on one line, if the scores are listed under the board.
const MOVES_PER_LINE: usize = 6;

/// Returns the scores that a review of the game would show in this position.
pub fn hint_for(game: &dyn Game, position: &dyn Position) -> Option<Grade> {
    (evaluator(game).new_grader)()(&position.to_string())
}

/// Draws the board with the scores on it. If a move is not one cell, as in Tetris, the scores would
/// overlap. The board then shows the best move, and the scores follow it, best first.
pub fn for_terminal(game: &dyn Game, position: &dyn Position, coloured: bool) -> Option<String> {
    let grade = hint_for(game, position)?;
    let (best, _) = grade.best();
    let mut scores = Vec::from_iter(grade.scores.iter().map(|(name, &score)| (name, score)));
    scores.sort_by(|a, b| b.1.total_cmp(&a.1));
    let board = if game.info().has_named_cells {
        let texts = Vec::from_iter(scores.iter().map(|&(_, score)| signed_decimal(score, 0)));
        let moves = scores.iter().flat_map(|(name, _)| game.parse_move(name));
        let marks = Vec::from_iter(moves.zip(texts.iter().map(String::as_str)));
        position.marked_diagram(coloured, &marks)
    } else {
        let entry =
            |&(name, score): &(_, f64)| format!("{name:>5} {:>6}", signed_decimal(score, 1));
        let lines =
            scores.chunks(MOVES_PER_LINE).map(|line| String::from_iter(line.iter().map(entry)));
        let diagram = position.marked_diagram(coloured, &[(game.parse_move(best)?, "!")]);
        format!("{diagram}\n{}\n", Vec::from_iter(lines).join("\n"))
    };
    let (verb, kind) = if grade.exact { ("is", "exact") } else { ("seems", "estimated") };
    let unit = evaluator(game).unit;
    Some(format!(
        "\n{board}\nHint: {best} {verb} best. The numbers are your {kind} scores, in {unit}."
    ))
}
