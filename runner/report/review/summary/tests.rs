use aireversi_games::Rng;

use super::*;
use crate::arbiter::MoveSource;
use crate::report::review::PlayedTurn;

fn graded(id: u64, position: impl ToString, loss: f64) -> GradedMove {
    let turn = PlayedTurn {
        id,
        number: None,
        position: position.to_string(),
        seat: 0,
        player: "a".to_owned(),
        opponent: Some("b".to_owned()),
        played: None,
        by: Some(MoveSource::Player),
    };
    GradedMove {
        turn,
        side: "black",
        phase: Phase::Middle,
        played: "a1",
        best: "h8".to_owned(),
        loss,
        chance: 9.0,
        score: 0.0,
        exact: false,
        is_choice: true,
    }
}

fn summary(max_worst: usize, moves: impl IntoIterator<Item = GradedMove>) -> Summary {
    let mut tally = Tally::new(max_worst);
    moves.into_iter().for_each(|graded| tally.add(&graded));
    tally.summary()
}

#[test]
fn a_repeated_mistake_is_listed_with_its_count_and_enters_the_mean_once() {
    let moves = [(5, "p", 8.0), (5, "q", 1.0), (6, "r", 8.0), (6, "s", 9.0), (2, "r", 8.0)];
    let found = summary(2, moves.map(|(id, position, loss)| graded(id, position, loss)));
    let worst = found.worst.iter().map(|it| (&*it.first.turn.position, it.first.turn.id, it.count));
    assert_eq!(Vec::from_iter(worst), [("s", 6, 1), ("r", 2, 2)]);
    let all = found.all.unwrap();
    assert_eq!((all.moves, all.mean, all.high), (4, 6.5, None));
}

#[test]
fn moves_that_all_lose_nothing_have_no_interval_and_no_mistake() {
    let found = summary(3, (0..50).map(|id| graded(id, id, 0.0)));
    assert!(found.worst.is_empty() && found.all.unwrap().high.is_none());
}

#[test]
fn the_interval_holds_although_the_moves_of_a_game_are_correlated() {
    let mut rng = Rng::new(1, "coverage");
    let mut holds = || {
        let mut moves = Vec::new();
        for id in 0..12 {
            // Most of a move's loss is shared with the other moves of its game.
            let shared = 8.0 * rng.fraction();
            for _ in 0..5 + rng.below(10) {
                moves.push(graded(id, moves.len(), shared + 2.0 * rng.fraction()));
            }
        }
        let all = summary(0, moves).all.unwrap();
        (all.low.unwrap()..all.high.unwrap()).contains(&5.0)
    };
    let held = (0..300).filter(|_| holds()).count();
    assert!((270..=295).contains(&held), "{held} of 300");
}
