//! The review of one game: how its score developed, each side's mean loss, and the worst moves.

use aireversi_games::Game;
use serde::Serialize;

use super::summary::Loss;
use super::{GradedMove, PlayedTurn, Tally, grade_moves};
use crate::assess::Grades;

const WORST_MOVES: usize = 3;

/// `Serialize` produces `GameReview` of `page/viewer/types.d.ts`.
#[derive(Serialize)]
pub struct GameReview {
    /// The sides in seat order.
    pub sides: Vec<SideReview>,
    /// Every move of both sides.
    #[serde(skip)]
    pub moves: Vec<GradedMove>,
}

#[derive(Serialize)]
pub struct SideReview {
    pub side: &'static str,
    /// This is `None` if no move was the side's own choice.
    pub loss: Option<Loss>,
    /// Whether the worst moves are listed. If a person played, only those of people are.
    pub lists_worst: bool,
    /// The worst moves, with the greatest loss first.
    pub worst: Vec<GradedMove>,
}

impl GameReview {
    /// `turns` are all turns of the game, and `seats` has each player's name and whether it is a
    /// person.
    pub fn of(
        game: &dyn Game,
        turns: Vec<PlayedTurn>,
        seats: &[(&str, bool)],
        grades: &mut Grades,
    ) -> Self {
        let names = Vec::from_iter(seats.iter().map(|&(name, _)| name));
        let moves = grade_moves(game, &PlayedTurn::of_game(turns, &names), grades);
        let has_person = seats.iter().any(|&(_, is_person)| is_person);
        let sides = seats.iter().enumerate().map(|(seat, &(_, is_person))| {
            let lists_worst = is_person || !has_person;
            let mut tally = Tally::new(if lists_worst { WORST_MOVES } else { 0 });
            moves.iter().filter(|it| it.turn.seat == seat).for_each(|it| tally.add(it));
            let summary = tally.summary();
            let worst = summary.worst.into_iter().map(|mistake| mistake.first).collect();
            SideReview { side: game.sides()[seat], loss: summary.all, lists_worst, worst }
        });
        Self { sides: sides.collect(), moves }
    }
}
