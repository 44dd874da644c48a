//! The steps of the `check` command that apply only to the line protocol, the runner's own text
//! protocol for players. The command tests whether a player follows its protocol.

use std::time::Duration;

use aireversi_protocol::{NewGame, Reply, Request};

use super::{ConformanceTest, StepError, StepResult};
use crate::arbiter::{Player, PlayerFault, Termination, result_word};
use crate::host::line::LinePlayer;
use crate::host::time_limit::TimeLimit;

/// How long to keep listening after the time limit, to learn whether the player was only slow.
const LATE_ANSWER_GRACE: Duration = Duration::from_secs(3);

/// How long the check listens for a line that should not come.
const STRAY_LINE_TIMEOUT: Duration = Duration::from_millis(150);

impl ConformanceTest<'_, LinePlayer<'_>> {
    /// Runs and reports the steps in order. Returns `None` as soon as one fails.
    pub async fn line_protocol(&mut self) -> Option<()> {
        self.player.late_answer_grace = LATE_ANSWER_GRACE;
        let named = |name: String| (!name.is_empty()).then(|| format!("it calls itself {name}"));
        let greeted = self.player.greet().await.map(named).map_err(StepError::from);
        self.report_step("answers `hello`", greeted).await?;
        let ready = self.new_game().await;
        self.report_step("takes its options and answers `newgame`", ready).await?;
        let answered = self.first_move().await;
        self.report_step("answers `go` with one legal move", answered).await?;
        let tolerant = self.unknown_lines().await;
        self.report_step("ignores lines that it does not know", tolerant).await?;
        self.full_games().await?;
        let understood = self.stray_lines();
        self.report_step("sends only lines that the runner can use", understood).await?;
        let ended = self.quit().await;
        self.report_step("exits on `quit`", ended).await
    }

    async fn new_game(&mut self) -> StepResult {
        let game = self.games.game;
        self.player.announce(NewGame { game: game.name(), side: game.sides()[0], seed: 1 }).await?;
        Ok(None)
    }

    async fn first_move(&mut self) -> StepResult {
        let remark = self.games.first_move(&mut self.player).await?;
        // Nothing more is sent, so the player should stay silent, and a timeout means success.
        let again = |reply: Reply| matches!(reply, Reply::Answer(_)).then_some(());
        match self.player.exchange("", TimeLimit::Reply(STRAY_LINE_TIMEOUT), again).await {
            Ok(_) => Err(StepError::protocol(
                "answered one `go` twice; the second would count for the next turn",
            )),
            Err(PlayerFault { end: Termination::Crash, .. }) => {
                Err(StepError::protocol("ended after its move; it must keep reading"))
            }
            Err(_) => Ok(remark),
        }
    }

    async fn unknown_lines(&mut self) -> StepResult {
        self.player.queue("greetings from a later version");
        self.games.first_move(&mut self.player).await?;
        self.player.end_game(result_word(self.games.game, None, 0)).await;
        Ok(None)
    }

    fn stray_lines(&self) -> StepResult {
        if self.games.has_dropped_info() {
            return Err(StepError::protocol(
                "sent `info` that is not a JSON object, or is too large; in Python, use json.dumps",
            ));
        }
        let first_unknown_line = self.player.first_unknown_line.as_ref();
        Ok(first_unknown_line.map(|line| {
            format!(
                "lines like `{line}` are ignored; print debug output to standard error, which is saved in a log"
            )
        }))
    }

    async fn quit(&mut self) -> StepResult {
        let Some(connection) = self.player.connection.take() else { return Ok(None) };
        let exited = connection.close(&format!("{}\n", Request::Quit)).await;
        Ok((!exited)
            .then(|| "it had to be killed, which costs a second at the end of a run".to_owned()))
    }
}
