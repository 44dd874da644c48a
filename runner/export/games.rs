//! Games in the formats of other Othello programs.

use std::io::Write;
use std::path::PathBuf;

use aireversi_games::reversi::files::{Scoresheet, plain};
use aireversi_games::{Position, Status};

use crate::arbiter::{End, GameResult};
use crate::config::GameFile;
use crate::mistake::Mistake;
use crate::plan::Plan;
use crate::record::{Damage, read_distinct_games};
use crate::text::counted;

pub type Notation = fn(&Scoresheet) -> String;

/// In the order of the record. Without a notation, each game is its transcript.
pub fn write_games(
    folders: &[PathBuf],
    plan: &Plan,
    notation: Option<Notation>,
    mut out: impl Write,
) -> anyhow::Result<()> {
    read_distinct_games(folders, plan, |game: GameResult, _| {
        let text = match notation {
            Some(write) => write(&scoresheet(game).ok_or(Damage("its moves break the rules"))?),
            None => game.transcript,
        };
        Ok(writeln!(out, "{text}")?)
    })?;
    Ok(out.flush()?)
}

fn scoresheet(game: GameResult) -> Option<Scoresheet> {
    let sheet =
        plain::read_line(&format!("{} {}", game.start.as_deref().unwrap_or(""), game.transcript))
            .ok()?;
    let is_forfeit = game.end != End::Finished;
    let margin = match is_forfeit {
        true if game.winner() == game.players.first() => 64,
        true => -64,
        false => margin_on(&sheet.end().ok()?)?,
    };
    let players = [0, 1].map(|seat| game.players.get(seat).cloned());
    Some(Scoresheet { players, margin: Some(margin), is_forfeit, ..sheet })
}

/// `None` unless the game is over.
fn margin_on(position: &dyn Position) -> Option<i32> {
    let score = position.score();
    matches!(position.status(), Status::Over { .. }).then(|| score[0] as i32 - score[1] as i32)
}

/// Writes nothing unless every game is legal. Returns an account of the stored scores.
pub fn convert(file: &GameFile, notation: Notation, mut out: impl Write) -> anyhow::Result<String> {
    let (mut games, mut agreeing, mut differing) = (0, 0, 0);
    file.each(None, |sheet, end| {
        games += 1;
        if let Some((stored, played)) =
            sheet.margin.zip(margin_on(&end)).filter(|_| !sheet.is_forfeit)
        {
            *if stored == played { &mut agreeing } else { &mut differing } += 1;
        }
        Ok(())
    })?;
    if games == 0 {
        return Err(Mistake::new(format!("{} holds no 8x8 game", file.name())).into());
    }
    let mut written = Ok(());
    file.each(None, |sheet, _| {
        if written.is_ok() {
            written = writeln!(out, "{}", notation(&sheet));
        }
        Ok(())
    })?;
    written.and_then(|()| out.flush())?;
    let scores = match (agreeing, differing) {
        (0, 0) => String::new(),
        (_, 0) => format!("; all {agreeing} that were played out end with their stored score"),
        _ => format!(
            "; {differing} of the {} that were played out end with another score than the stored one",
            agreeing + differing
        ),
    };
    Ok(format!("{}: {}, all legal{scores}", file.name(), counted(games, "game")))
}
