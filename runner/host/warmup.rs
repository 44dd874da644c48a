//! The warm-up starts each player once before the first game, so that a bad set-up is found before
//! a long run starts. Each model is also asked for a move on the test board, a fixed position whose
//! answer is not scored.

use std::time::Duration;

use aireversi_games::{ActionSpace, Game, Position, Rng, Status};
use aireversi_protocol::{Answer, Go, NewGame, Unreadable};
use serde_json::Value;

use super::HostContext;
use crate::arbiter::{
    Failure, GameClock, Observation, Player, Question, Response, StopKind, StopReason, result_word,
};
use crate::diagnostic::Diagnostic;
use crate::evaluators::evaluator;
use crate::plan::{PlayerSpec, Program};
use crate::record::Purpose;
use crate::supervisor::{Activity, Server};
use crate::text::{counted, shortened};

/// The number of random moves that lead to the test board. It is more than any bundled opening has,
/// so that the test question is not the first question of a real game.
const PLIES: usize = 12;

/// If a request to a local model has run for this long and has produced tokens, the model's set-up
/// is taken to work.
const MIN_WRITING_TIME: Duration = Duration::from_secs(30);

/// The result of a model's test question.
pub struct WarmupReport {
    pub description: String,
    /// Whether the player's games are likely to go wrong.
    pub is_warning: bool,
}

pub enum WarmupError {
    /// The player does not work, so the run must not start.
    Refused(Diagnostic),
    /// The run's cost limit or token limit was reached.
    LimitReached(StopReason),
}

/// How long to wait for the answer to the test question.
#[derive(Clone, Copy, PartialEq)]
pub enum Wait {
    /// Waits for the complete reply.
    ForReply,
    /// Stops waiting once a local model has been writing for `MIN_WRITING_TIME`. A slow reply can
    /// take many minutes, and a run does not need it.
    UntilFirstTokens,
}

/// Starts a player, and asks it about the test board unless it is a bundled player without a model.
/// Returns a report for a player with a model, and `None` for any other player.
pub async fn warm_up(
    context: &HostContext,
    spec: &PlayerSpec,
    wait: Wait,
) -> Result<Option<WarmupReport>, WarmupError> {
    let _watch = context.files.watch_for_outputs(spec);
    let mut player = context.player(spec);
    let cause = match ask_test_question(context, spec, &mut *player, wait).await {
        Ok(report) => {
            player.quit().await;
            return Ok(report);
        }
        // The server kept failing on the test board. That is only a warning, because other
        // positions may work.
        Err(Failure::Postponed(description)) => {
            return Ok(Some(WarmupReport { description, is_warning: true }));
        }
        Err(Failure::Quit) => return Ok(None),
        Err(Failure::Fault(fault)) => {
            format!("{} cannot play: it {}\n{}", spec.name, fault.cause, player.kill().await)
        }
        Err(Failure::Stopped(reason)) if reason.kind == StopKind::Limit => {
            return Err(WarmupError::LimitReached(reason));
        }
        Err(Failure::Stopped(reason)) => reason.message,
        Err(Failure::Fatal(error)) => format!("{error:#}"),
    };
    Err(WarmupError::Refused(Diagnostic::new(cause.trim_end())))
}

/// Returns the test board: the position after `PLIES` random moves from a fixed seed. If no player
/// is to move there, fewer moves are used.
fn test_position(game: &dyn Game) -> Box<dyn Position> {
    let after = |plies| {
        let mut rng = Rng::new(0, "rehearsal");
        let mut position = game.start(0);
        for _ in 0..plies {
            let next = (evaluator(game).rollout_move)(&*position, &mut rng)?;
            aireversi_games::replay(&mut *position, &[next]).ok()?;
        }
        matches!(position.status(), Status::ToMove(_)).then_some(position)
    };
    (0..=PLIES).rev().find_map(after).expect("someone is to move at the start")
}

async fn ask_test_question(
    context: &HostContext,
    spec: &PlayerSpec,
    player: &mut dyn Player,
    wait: Wait,
) -> Result<Option<WarmupReport>, Failure> {
    let game = context.game;
    let position = test_position(game);
    let Status::ToMove(seat) = position.status() else { unreachable!("someone is to move") };
    let side = game.sides()[seat];
    player.start_game(NewGame { game: game.name(), side, seed: 0 }).await?;
    let server = context.pool.server_of(&spec.name);
    if server.is_none() && matches!(spec.program, Program::Builtin(_)) {
        return Ok(None);
    }
    let picture = spec.view.map(|view| position.picture(&view).png());
    // A first answer is often slow, so this question has no time limit.
    let question = Question {
        game: None,
        side,
        observation: Observation::of(&*position, &[], picture.as_deref()),
        facts: &position.facts(),
        rejected: &[],
        go: Go { attempt: spec.attempt_number(0), ..GameClock::new(spec.clock).go() },
        limit: None,
    };
    let Some(server) = server else {
        // A player without a model is asked only to find out which files it reads and which it
        // writes. Only the files that it writes may change during the run. A failure is ignored
        // here, because in a game it would lose that game and not stop the run.
        let limit = GameClock::new(spec.clock).limit();
        match player.ask(&Question { limit, ..question }).await {
            Ok(_) => player.end_game(result_word(game, None, seat)).await,
            Err(_) => _ = player.kill().await,
        }
        return Ok(None);
    };
    // The lease keeps the model's server available until this function returns.
    let _lease = context.pool.admission().await.admit([spec]).await?;
    // The reply of a model at a paid service is always awaited. It is billed in any case, and it
    // shows what a request costs.
    let may_stop_early = wait == Wait::UntilFirstTokens && !server.model().is_hosted();
    let mut report = tokio::select! {
        response = player.ask(&question) => {
            describe(&response?, &ActionSpace::new(game, &*position, spec.view.as_ref()), &*position)
        }
        () = wait_until_writing(server), if may_stop_early => WarmupReport {
            description: "it is still answering a test board, so the run starts without waiting for the reply".to_owned(),
            is_warning: false,
        },
    };
    if let Some(health) = server.describe_health().await {
        report.description = format!("{health}; {}", report.description);
    }
    Ok(Some(report))
}

async fn wait_until_writing(server: &Server) {
    let is_writing = |activity: &Activity| {
        activity.purpose == Purpose::Warmup
            && activity.tokens > 0
            && activity.since.elapsed() > MIN_WRITING_TIME
    };
    while !server.has_activity(is_writing) {
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

fn describe(response: &Response, actions: &ActionSpace, position: &dyn Position) -> WarmupReport {
    let Response { answer, info, used } = response;
    let is_legal =
        |text| actions.read(text).is_some_and(|action| action.legal_in(position).is_some());
    let verdict = match answer {
        Answer::Move(text) if is_legal(text) => "a legal move",
        Answer::Move(_) => "an illegal move, which is common for a first answer",
        Answer::Unreadable(Unreadable::Truncated)
            if info.get("finish").is_some_and(|it| it == "loop") =>
        {
            "a loop, so try higher `temperatures` under [options]"
        }
        Answer::Unreadable(Unreadable::Truncated) => {
            r#"cut off, so raise `max_tokens` under [options], or set thinking = "off""#
        }
        _ => "no move, so try another prompt, or a constraint",
    };
    let text = |key| info.get(key).and_then(Value::as_str);
    let thinking_tokens = info.get("tokens").and_then(|tokens| tokens["thinking"].as_u64());
    let reply = shortened(aireversi_chat::without_thoughts(text("reply").unwrap_or("")).trim(), 80);
    let parts = [
        text("constraint").map(|constraint| format!("constrained decoding: {constraint}")),
        thinking_tokens.map(|tokens| format!("it thought for {}", counted(tokens, "token"))),
        Some(format!(
            "a test board took {:.1} s, and the reply {reply:?} is {verdict}",
            used.as_secs_f64()
        )),
    ];
    WarmupReport {
        description: Vec::from_iter(parts.into_iter().flatten()).join("; "),
        is_warning: !matches!(answer, Answer::Move(_)),
    }
}
