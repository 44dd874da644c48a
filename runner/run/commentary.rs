//! Prints a game in the terminal, move by move.

use aireversi_games::{Game, Position};
use serde_json::{Map, Value};

use super::hint;
use crate::arbiter::{Attempt, Event, Help, Listener, MoveSource, Verdict, seated};
use crate::schedule::ScheduledGame;
use crate::terminal::Screen;
use crate::text::counted;

pub struct Commentary {
    pub game: &'static dyn Game,
    pub screen: Screen,
}

impl Listener for Commentary {
    fn on_event(&self, scheduled: &ScheduledGame, event: &Event) -> anyhow::Result<()> {
        let who = |seat: usize| seated(self.game, &scheduled.seats[seat].spec.label(), seat);
        let text = match *event {
            Event::PictureDrawn { .. }
            | Event::Asking { .. }
            | Event::Answered(_)
            | Event::Voided(_)
            | Event::TrialFinished(_) => {
                return Ok(());
            }
            Event::Started { position, .. } => {
                let players: Vec<_> = (0..scheduled.seats.len()).map(who).collect();
                format!("{}\n{}", players.join(" against "), self.board(position))
            }
            Event::Helped { help: Help::Hint, position, .. } => {
                hint::for_terminal(self.game, position, self.screen.is_coloured())
                    .unwrap_or_default()
            }
            Event::Helped { help: Help::TakeBack, position, turns } => {
                let number = turns.iter().filter(|turn| turn.by != MoveSource::Pass).count() + 1;
                format!("The game is taken back to move {number}.\n{}", self.board(position))
            }
            Event::Played { seat, turn, position } => match turn.by {
                MoveSource::Pass => {
                    format!("{} has no move, and passes.\n{}", who(seat), self.board(position))
                }
                MoveSource::Fallback => {
                    format!(
                        "{} found no legal move; {} is played at random.\n{}",
                        who(seat),
                        turn.played,
                        self.board(position)
                    )
                }
                MoveSource::Player | MoveSource::Opening => {
                    format!(
                        "{} plays {}{}.\n{}",
                        who(seat),
                        turn.played,
                        search_summary(&turn.log.info),
                        self.board(position)
                    )
                }
            },
            Event::Finished(game) if game.result.transcript.is_empty() => {
                game.result.outcome().to_string()
            }
            Event::Finished(game) => {
                format!("{}\nMoves: {}", game.result.outcome(), game.result.transcript)
            }
        };
        let text = match *event {
            Event::Played { seat, turn, .. } => rejections(&who(seat), &turn.log.attempts) + &text,
            Event::Finished(game) if let Some(note) = game.result.help.note() => {
                format!("{text}\n{note}")
            }
            _ => text,
        };
        // A write error is ignored, because a closed terminal should not stop a game that is being
        // recorded.
        let _ = writeln!(self.screen.writer(), "{text}");
        Ok(())
    }
}

impl Commentary {
    fn board(&self, position: &dyn Position) -> String {
        let (names, values) = match self.game.is_solo() {
            true => {
                (self.game.info().metrics.iter().map(|it| it.name).collect(), position.metrics())
            }
            false => (self.game.sides().to_vec(), position.score()),
        };
        let has_score = self.game.is_solo() || values.iter().any(|&value| value > 0);
        let scores = names.iter().zip(values).map(|(name, value)| format!("{name} {value}"));
        let diagram = position.diagram(self.screen.is_coloured());
        // In some games, the score stays at zero until someone wins, so it is not shown until then.
        if has_score {
            format!("\n{diagram}    {}\n", Vec::from_iter(scores).join(", "))
        } else {
            format!("\n{diagram}")
        }
    }
}

/// Returns a line for each of a turn's answers that was illegal, repeated or unreadable.
fn rejections(who: &str, attempts: &[Attempt]) -> String {
    let describe = |attempt: &Attempt| match (attempt.verdict, &attempt.attempted) {
        (Verdict::Illegal, Some(tried)) => {
            Some(format!("{who} tries {tried}, which is illegal.\n"))
        }
        (Verdict::Repeated, Some(tried)) => Some(format!("{who} tries {tried} again.\n")),
        _ => attempt.kind.map(|kind| format!("{who} gives no readable move ({}).\n", kind.word())),
    };
    attempts.iter().filter_map(describe).collect()
}

/// Formats the depth, node count and score from the `info` (details) that a player sent with its
/// move.
fn search_summary(info: &Map<String, Value>) -> String {
    let integer = |key| info.get(key).and_then(Value::as_u64);
    let score = info.get("score").and_then(Value::as_f64).map(|score| match info.get("exact") {
        Some(Value::Bool(true)) if score == 0.0 => "solved: a draw with best play".to_owned(),
        Some(Value::Bool(true)) => format!("solved: {score:+.0} with best play"),
        _ => format!("score {score:+.1}"),
    });
    let parts = [
        integer("depth").map(|depth| format!("depth {depth}")),
        integer("nodes").map(|nodes| counted(nodes, "node")),
        score,
    ];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    if parts.is_empty() { String::new() } else { format!(" ({})", parts.join(", ")) }
}
