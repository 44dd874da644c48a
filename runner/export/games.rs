//! Exports games in the formats of other Othello programs.

use std::io::Write;
use std::path::PathBuf;

use aireversi_games::reversi::files::FileGame;
use aireversi_games::reversi::{Reversi, ReversiPosition};
use aireversi_games::{Game, Move, Position, Status};

use crate::arbiter::{GameRecord, GameResult, MoveSource, Termination};
use crate::config::GameFile;
use crate::diagnostic::Diagnostic;
use crate::plan::TournamentSpec;
use crate::record::{CorruptLine, read_distinct_games};
use crate::text::counted;

/// A function that formats one game in a file format. Despite its name, `FileGame` is used for
/// exports too.
pub type Notation = fn(&FileGame) -> String;

/// Writes the games in the order in which they were saved. If `notation` is `None`, each game is
/// written as its transcript, which is the plain list of its moves.
pub fn write_games(
    folders: &[PathBuf],
    plan: &TournamentSpec,
    notation: Option<Notation>,
    mut out: impl Write,
) -> anyhow::Result<()> {
    read_distinct_games(folders, plan, |game: GameResult, line_offset| {
        let text = match notation {
            Some(write) => {
                // A fallback is a random move that was played for a player that found no legal
                // move. Finding these means reading the game's full record again, which is slow. It
                // is skipped if `own_moves` is empty, because then no player can have any.
                let fallbacks = match game.own_moves.is_empty() {
                    true => Vec::new(),
                    false => line_offset.read(|record: GameRecord| Ok(fallbacks(&record)))?,
                };
                let imported =
                    imported_game(game).ok_or(CorruptLine("its moves break the rules"))?;
                write(&FileGame { fallbacks, ..imported })
            }
            None => game.transcript,
        };
        Ok(writeln!(out, "{text}")?)
    })?;
    Ok(out.flush()?)
}

/// Returns the moves that the runner chose at random because a player found no legal move.
fn fallbacks(record: &GameRecord) -> Vec<Move> {
    let turns = record.turns.iter().filter(|turn| turn.by == MoveSource::Fallback);
    turns.filter_map(|turn| Reversi.parse_move(&turn.played)).collect()
}

fn imported_game(game: GameResult) -> Option<FileGame> {
    let imported = FileGame {
        start: game.start.as_deref().map_or(Ok(ReversiPosition::START), str::parse).ok()?,
        moves: Reversi.parse_transcript(&game.transcript).ok()?,
        ..FileGame::default()
    };
    let is_forfeit = game.end != Termination::Finished;
    // The margin is the first player's lead in discs. A forfeit counts as losing all 64.
    let margin = match is_forfeit {
        true if game.winner() == game.players.first() => 64,
        true => -64,
        false => final_margin(&imported.end().ok()?)?,
    };
    let players = [0, 1].map(|seat| game.players.get(seat).cloned());
    Some(FileGame { players, margin: Some(margin), is_forfeit, ..imported })
}

/// Returns the first player's score minus the second's, or `None` if the game is not over.
fn final_margin(position: &dyn Position) -> Option<i32> {
    let score = position.score();
    matches!(position.status(), Status::Over { .. }).then(|| score[0] as i32 - score[1] as i32)
}

/// Writes the games of `file` in another notation. If any game is illegal, nothing is written.
/// Returns a message that says whether the stored scores match the replayed ones.
pub fn convert(file: &GameFile, notation: Notation, mut out: impl Write) -> anyhow::Result<String> {
    let mut games = 0;
    let mut agreeing = 0;
    let mut differing = 0;
    file.each(None, |imported, end| {
        games += 1;
        if let Some((stored, played)) =
            imported.margin.zip(final_margin(&end)).filter(|_| !imported.is_forfeit)
        {
            *if stored == played { &mut agreeing } else { &mut differing } += 1;
        }
        Ok(())
    })?;
    if games == 0 {
        return Err(Diagnostic::new(format!("{} holds no 8x8 game", file.name())).into());
    }
    let mut written = Ok(());
    file.each(None, |imported, _| {
        if written.is_ok() {
            written = writeln!(out, "{}", notation(&imported));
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
