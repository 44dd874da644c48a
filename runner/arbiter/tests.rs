//! Tests of the turn loop, with players that follow a script.

use std::time::Duration;

use aireversi_protocol::{Answer, NewGame, Unreadable};
use async_trait::async_trait;
use futures_util::FutureExt;

use super::*;
use crate::plan::{OnFailure, TournamentSpec};
use crate::schedule::Schedule;

/// Gives its answers in order, and then resigns.
#[derive(Default)]
struct ScriptedPlayer {
    answers: Vec<Answer>,
    /// For each question, the number of rejected answers that came with it.
    rejections_seen: Vec<usize>,
}

#[async_trait(?Send)]
impl Player for ScriptedPlayer {
    async fn start_game(&mut self, _game: NewGame<'_>) -> Result<(), Failure> {
        Ok(())
    }

    async fn ask(&mut self, question: &Question<'_>) -> Result<Response, Failure> {
        let answer = self.answers.get(self.rejections_seen.len()).cloned();
        self.rejections_seen.push(question.rejected.len());
        Ok(response(answer.unwrap_or(Answer::Resign)))
    }
}

fn response(answer: Answer) -> Response {
    Response { answer, info: Default::default(), used: Duration::ZERO }
}

/// Plays a game from the opening f5 d6, after which c5 is legal for Black and a1 is not. Black
/// has three attempts per turn, and White resigns. `saved` holds the answers that were given before
/// the game was interrupted, and `answers` is Black's script. Returns the record and Black's
/// `rejections_seen`.
fn play(on_failure: OnFailure, saved: &[Answer], answers: &[Answer]) -> (GameRecord, Vec<usize>) {
    let mut plan = TournamentSpec::example(2, 2);
    plan.players[0].attempts = 3;
    plan.players[0].on_failure = on_failure;
    let scheduled = Schedule::of(&plan).scheduled(0).unwrap();
    let mut black = ScriptedPlayer { answers: answers.to_vec(), ..ScriptedPlayer::default() };
    let mut white = ScriptedPlayer::default();
    let listeners: Vec<&dyn Listener> = Vec::new();
    let arbiter = Arbiter::new(plan.game, &scheduled, vec![&mut black, &mut white], &listeners);
    let game = arbiter
        .unwrap()
        .play(saved.iter().cloned().map(response).map(JournalEntry::Answer).collect());
    (game.now_or_never().unwrap().unwrap(), black.rejections_seen)
}

fn three_failures() -> [Answer; 3] {
    [Answer::play("a1"), Answer::play("a1"), Answer::Unreadable(Unreadable::Empty)]
}

#[test]
fn after_a_rejected_answer_the_player_is_asked_again_and_told_the_rejections_so_far() {
    let answers = [Answer::play("a1"), Answer::play("a1"), Answer::play("c5")];
    let (game, rejections_seen) = play(OnFailure::Forfeit, &[], &answers);
    let verdicts = game.turns[2].log.attempts.iter().map(|attempt| attempt.verdict);
    assert_eq!(Vec::from_iter(verdicts), [Verdict::Illegal, Verdict::Repeated, Verdict::Legal]);
    assert_eq!(rejections_seen, [0, 1, 2]);
    assert_eq!(game.result.transcript, "f5d6c5");
}

#[test]
fn a_player_that_uses_up_its_attempts_forfeits() {
    let (game, _) = play(OnFailure::Forfeit, &[], &three_failures());
    assert_eq!(game.result.end, Termination::Illegal);
    assert_eq!(game.result.winner().unwrap(), "p1");
}

#[test]
fn a_random_move_played_after_failed_attempts_is_not_counted_as_the_players_own() {
    let (game, _) = play(OnFailure::Random, &[], &three_failures());
    assert_eq!(game.turns[2].by, MoveSource::Fallback);
    let counts = game.result.own_moves[0].unwrap();
    assert_eq!([counts.turns, counts.own, counts.answers, counts.unreadable], [1, 0, 3, 1]);
}

#[test]
fn a_saved_answer_is_not_asked_for_again() {
    let (game, rejections_seen) =
        play(OnFailure::Forfeit, &[Answer::play("a1")], &[Answer::play("c5")]);
    assert_eq!(rejections_seen, [1]);
    assert_eq!(game.turns[2].log.attempts.len(), 2);
}
