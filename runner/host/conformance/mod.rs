//! Implements the `check` command, which tests step by step whether a player follows its protocol,
//! and reports the first step that fails.

mod games;
mod line;

use std::time::Duration;

use serde::Serialize;

use super::HostContext;
use super::engine::EnginePlayer;
use super::line::LinePlayer;
use crate::arbiter::{Failure, Player, PlayerFault, Termination};
use crate::plan::{PlayerSpec, Protocol};
use games::TestGames;

#[derive(Serialize)]
pub struct Step {
    pub name: String,
    pub passed: bool,
    /// The reason for a failure, or a remark about a step that passed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

/// The result of one step. A step that passes may return a remark for the user.
type StepResult = Result<Option<String>, StepError>;

enum StepError {
    Failure(Failure),
    /// The player forfeited a game. This holds the referee's explanation.
    Forfeit(String),
}

struct ConformanceTest<'a, P> {
    games: TestGames,
    player: P,
    report: &'a mut dyn FnMut(Step),
}

/// Reports each step as it ends, and stops after the first that fails.
pub async fn check(context: &HostContext, spec: &PlayerSpec, report: &mut dyn FnMut(Step)) {
    let games = TestGames::new(context.game, spec);
    if spec.protocol == Protocol::Line {
        ConformanceTest { games, player: LinePlayer::new(context, spec), report }
            .line_protocol()
            .await;
    } else {
        let mut test = ConformanceTest { games, player: EnginePlayer::new(context, spec), report };
        test.full_games().await;
        test.player.quit().await;
    }
}

impl<P: Player> ConformanceTest<'_, P> {
    async fn full_games(&mut self) -> Option<()> {
        let game = self.games.game;
        for (seat, side) in game.sides().iter().enumerate() {
            let played = self.games.full_game(&mut self.player, seat).await;
            let role = if game.is_solo() { String::new() } else { format!(" as {side}") };
            self.report_step(&format!("plays a whole game{role}"), played).await?;
        }
        Some(())
    }

    /// Reports the result of a step. Returns `None` if the step failed.
    async fn report_step(&mut self, name: &str, result: StepResult) -> Option<()> {
        let passed = result.is_ok();
        let detail = match result {
            Ok(remark) => remark,
            Err(StepError::Forfeit(detail)) => Some(detail),
            Err(StepError::Failure(Failure::Fault(fault))) => {
                let evidence = self.player.kill().await;
                Some(
                    format!("{} {}\n{evidence}", self.games.spec.name, fault.cause)
                        .trim_end()
                        .to_owned(),
                )
            }
            Err(StepError::Failure(Failure::Fatal(error))) => Some(format!("{error:#}")),
            Err(StepError::Failure(_)) => None,
        };
        (self.report)(Step { name: name.to_owned(), passed, detail });
        passed.then_some(())
    }
}

impl StepError {
    fn protocol(cause: &str) -> Self {
        PlayerFault::new(Termination::Protocol, cause.to_owned(), Duration::ZERO).into()
    }
}

impl<E: Into<Failure>> From<E> for StepError {
    fn from(error: E) -> Self {
        Self::Failure(error.into())
    }
}
