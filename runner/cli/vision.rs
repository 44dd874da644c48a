//! The commands that help to set up a model. `doctor` checks that a model can play, and `render`
//! writes the picture that a player would see.

use std::path::PathBuf;

use aireversi_games::{View, replay};
use annotate_snippets::Renderer;
use anyhow::Context;
use clap::Args;
use serde::Serialize;
use serde_json::json;

use super::{Exit, GameChoice, Output};
use crate::config::{ClockTable, Located, PlayerRegistry};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::host::HostContext;
use crate::host::warmup::{Wait, WarmupError, warm_up};
use crate::run::runtime;
use crate::secrets::{mask_literal_secrets, masked};
use crate::terminal::{notice, print, print_json};
use crate::text::{indented, printable};

/// Check that models can play, and say how to get what is missing
#[derive(Args)]
#[command(after_help = "Example:\n  aireversi-tour doctor tiny-vlm")]
pub struct Doctor {
    /// The players to check [default: all available players that use a model]
    #[arg(value_name = "NAME")]
    pub(super) names: Vec<String>,
    #[command(flatten)]
    pub(super) game: GameChoice,
    #[command(flatten)]
    pub(super) output: Output,
}

/// Write the picture that a player would see
#[derive(Args)]
#[command(
    after_help = "Examples:\n  aireversi-tour render --transcript f5d6c3 -o board.png\n  aireversi-tour render --player 'tiny-vlm[style=photo]' -o photo.png\n  aireversi-tour render --game tetris --transcript '0,0 1,4' -o well.png"
)]
pub struct Render {
    /// The moves from the start position
    #[arg(long, value_name = "MOVES", default_value = "")]
    transcript: String,
    #[command(flatten)]
    game: GameChoice,
    /// The seed for the Tetris pieces; to reproduce a game, use the `seed` in its record
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Draw the picture with the [view] settings of this player, such as 'tiny-vlm[style=wood]'
    #[arg(long, value_name = "NAME")]
    player: Option<String>,
    /// The PNG file to write
    #[arg(short, long, value_name = "FILE")]
    out: PathBuf,
}

#[derive(Serialize)]
struct Diagnosis {
    name: String,
    ready: bool,
    detail: String,
    /// Whether this is a bundled model that the user did not name. `doctor` can succeed even if
    /// such a model is not ready, because few users install all the bundled models.
    #[serde(skip)]
    is_optional: bool,
}

impl Doctor {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        let registry =
            self.game.registry(&Vec::from_iter(self.names.iter().map(String::as_str)))?;
        let mut players: Vec<_> = self.names.into_iter().map(|name| (name, false)).collect();
        if players.is_empty() {
            let listed = registry.list().into_iter().filter(|listing| listing.may_have_model);
            players.extend(listed.map(|listing| (listing.name, listing.source == "bundled")));
        }
        let mut diagnoses = Vec::new();
        for (name, is_optional) in players {
            let (ready, detail) = match check_player(&registry, &name)? {
                Ok(found) => found,
                Err(diagnostics) => (false, diagnostics.render(&Renderer::plain())),
            };
            // A refused player may have an API key in the settings after its name.
            let name = if ready { name } else { mask_literal_secrets(&masked(name)) };
            if !self.output.json {
                let verdict = if ready { "is ready" } else { "is NOT ready" };
                print(printable(&format!("{name} {verdict}:\n{}\n", indented(&detail))))?;
            }
            diagnoses.push(Diagnosis { name, ready, detail, is_optional });
        }
        if self.output.json {
            print_json(&json!({ "players": diagnoses }))?;
        }
        // The command succeeds if at least one player is ready, and so is every required player.
        let is_ok = diagnoses.iter().any(|one| one.ready)
            && diagnoses.iter().all(|one| one.ready || one.is_optional);
        Ok(if is_ok { Exit::Done } else { Exit::Failure })
    }
}

/// Starts the player and asks its model about a test position. Returns whether the player is ready,
/// with a description for the user. The inner error says why the player could not be started. The
/// outer error is a failure of the runner itself.
fn check_player(
    registry: &PlayerRegistry,
    name: &str,
) -> anyhow::Result<Result<(bool, String), Diagnostics>> {
    let spec = match registry.spec(&Located::unlocated(name.to_owned()), ClockTable::default()) {
        Ok(spec) => spec,
        Err(diagnostics) => return Ok(Err(diagnostics)),
    };
    runtime()?.block_on(async {
        let context = HostContext::for_single_player(registry.game, &spec);
        let outcome = warm_up(&context, &spec, Wait::ForReply).await;
        context.pool.shut_down().await?;
        Ok(match outcome {
            Ok(Some(report)) => Ok((!report.is_warning, report.description.replace("; ", "\n"))),
            Ok(None) => Ok((true, "it starts, and has no model".to_owned())),
            Err(WarmupError::Refused(diagnostic)) => Err(diagnostic.into()),
            Err(WarmupError::LimitReached(_)) => unreachable!("a check has no limits"),
        })
    })
}

impl Render {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        if self.out.extension().is_some_and(|ending| !ending.eq_ignore_ascii_case("png")) {
            return Err(Diagnostic::new("the picture can only be written as a PNG file")
                .fix("end the file's name in .png")
                .into());
        }
        let registry = self.game.registry(self.player.as_deref().as_slice())?;
        let view = match self.player {
            Some(name) => registry.view(&Located::unlocated(name))?,
            None => View::default(),
        };
        let game = registry.game;
        let mut position = registry.game.start(self.seed);
        let played = game
            .parse_transcript(&self.transcript)
            .and_then(|moves| replay(&mut *position, &moves));
        played.map_err(|error| {
            Diagnostic::new(format!("in --transcript, as {}, {error}", game.name()))
        })?;
        std::fs::write(&self.out, position.picture(&view).png())
            .with_context(|| format!("cannot write {}", self.out.display()))?;
        notice(format!("wrote {}", self.out.display()));
        Ok(Exit::Done)
    }
}
