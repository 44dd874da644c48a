//! Takes one player through its protocol, step by step, and says where it goes wrong.

mod line;
mod sparring;

use serde::Serialize;

use super::Venue;
use super::engine::EnginePlayer;
use super::line::LinePlayer;
use crate::arbiter::{Failure, Player};
use crate::plan::{Entrant, Protocol};
use sparring::Sparring;

#[derive(Serialize)]
pub struct Step {
    pub name: String,
    pub passed: bool,
    /// What went wrong; or, for a step that passed, something worth knowing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

type Outcome = Result<Option<String>, Failure>;

struct Examination<'a, P> {
    sparring: Sparring<'a>,
    player: P,
    report: &'a mut dyn FnMut(Step),
}

/// Reports each step as it ends, and stops after the first that fails.
pub async fn examine(venue: &Venue, entrant: &Entrant, report: &mut dyn FnMut(Step)) {
    let sparring = Sparring::new(venue.game, entrant);
    if entrant.protocol == Protocol::Line {
        Examination { sparring, player: LinePlayer::new(venue, entrant), report }
            .line_protocol()
            .await;
    } else {
        let mut examination =
            Examination { sparring, player: EnginePlayer::new(venue, entrant), report };
        examination.whole_games().await;
        examination.player.leave().await;
    }
}

impl<P: Player> Examination<'_, P> {
    async fn whole_games(&mut self) -> Option<()> {
        for (seat, side) in self.sparring.game.sides().iter().enumerate() {
            let played = self.sparring.whole_game(&mut self.player, seat).await;
            let role =
                if self.sparring.game.is_solo() { String::new() } else { format!(" as {side}") };
            self.note(&format!("plays a whole game{role}"), played).await?;
        }
        Some(())
    }

    async fn note(&mut self, name: &str, outcome: Outcome) -> Option<()> {
        let passed = outcome.is_ok();
        let detail = match outcome {
            Ok(remark) => remark,
            Err(Failure::Fault(fault)) => {
                let evidence = self.player.dismiss().await;
                Some(
                    format!("{} {}\n{evidence}", self.sparring.entrant.name, fault.cause)
                        .trim_end()
                        .to_owned(),
                )
            }
            Err(Failure::Broken(error)) => Some(format!("{error:#}")),
            Err(Failure::Left | Failure::Postponed(_) | Failure::Stopped(_)) => None,
        };
        (self.report)(Step { name: name.to_owned(), passed, detail });
        passed.then_some(())
    }
}
