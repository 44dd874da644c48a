//! Reads the games to review from run folders, from game files or from a transcript.

use std::path::PathBuf;

use aireversi_games::reversi::Reversi;
use aireversi_games::reversi::files::FileGame;
use aireversi_games::{Game, Seat};

use super::PlayedTurn;
use crate::arbiter::{GameRecord, GameResult, MoveSource};
use crate::config::GameFile;
use crate::diagnostic::{Diagnostic, Location};
use crate::plan::{PlayerSpec, RunSpec, Task};
use crate::record::{
    History, ReplayStep, read_common_run_spec, read_distinct_games, read_distinct_trials,
};
use crate::schedule::Schedule;

pub enum GameSource {
    Run(Vec<PathBuf>, Box<RunSpec>),
    Files(Vec<GameFile>),
    Transcript(FileGame),
}

/// A game, or a trial of a probe.
pub struct SourceGame<'a> {
    pub id: u64,
    pub seats: &'a [(Seat, &'a str)],
    /// Replays the game. This is slow, so it is done only for the games that are graded.
    pub turns: &'a dyn Fn() -> anyhow::Result<Vec<PlayedTurn>>,
}

impl GameSource {
    /// Opens the folders of one run, or files of games.
    pub fn open(paths: &[PathBuf]) -> anyhow::Result<Self> {
        if !paths.iter().any(|path| path.is_dir()) {
            let files = paths.iter().map(|path| GameFile::open(path, &Location::default()));
            return Ok(Self::Files(files.collect::<Result<_, _>>()?));
        }
        if let Some(file) = paths.iter().find(|path| path.is_file()) {
            let cause = format!("{} cannot be reviewed together with a run", file.display());
            return Err(Diagnostic::new(cause).fix("give it in a separate command").into());
        }
        let (mut run_spec, _) = read_common_run_spec(paths)?;
        History::read(paths)?.annotate(&mut run_spec);
        Ok(Self::Run(paths.to_vec(), run_spec.into()))
    }

    pub fn of_transcript(transcript: &str) -> Result<Self, Diagnostic> {
        let parse = || {
            let moves = Reversi.parse_transcript(transcript)?;
            let game = FileGame { moves, ..FileGame::default() };
            game.end().map(|_| Self::Transcript(game))
        };
        parse().map_err(|error| Diagnostic::new(format!("in --transcript, {error}")))
    }

    pub fn run_spec(&self) -> Option<&RunSpec> {
        if let Self::Run(_, run_spec) = self { Some(run_spec) } else { None }
    }

    pub fn game(&self) -> &'static dyn Game {
        self.run_spec().map_or(&Reversi, RunSpec::game)
    }

    pub fn folders(&self) -> &[PathBuf] {
        if let Self::Run(folders, _) = self { folders } else { &[] }
    }

    /// Returns the players of a run. The players in a file have only names.
    pub fn players(&self) -> &[PlayerSpec] {
        self.run_spec().map_or(&[], RunSpec::players)
    }

    pub fn player(&self, name: &str) -> Option<&PlayerSpec> {
        self.players().iter().find(|player| player.name == name)
    }

    pub fn is_probe(&self) -> bool {
        matches!(self.run_spec(), Some(RunSpec::Probe(_)))
    }

    /// Returns "game", or "trial" for a probe.
    pub fn unit(&self) -> &'static str {
        self.run_spec().map_or("game", RunSpec::unit)
    }

    /// Calls `each` for every game, or for every trial in which a player had to find a move. The
    /// games of files are numbered from 1, in one sequence for all files.
    pub fn each(
        &self,
        mut each: impl FnMut(SourceGame) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        match self {
            Self::Run(folders, run_spec) => each_of_run(folders, run_spec, each),
            Self::Transcript(game) => with_file_game(1, game, each),
            Self::Files(files) => {
                let mut id = 0;
                let mut result = Ok(());
                for file in files {
                    file.each(None, |game, _| {
                        id += 1;
                        if result.is_ok() {
                            result = with_file_game(id, &game, &mut each);
                        }
                        Ok(())
                    })?;
                }
                result
            }
        }
    }
}

fn each_of_run(
    folders: &[PathBuf],
    run_spec: &RunSpec,
    mut each: impl FnMut(SourceGame) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let read = match run_spec {
        RunSpec::Tournament(plan) => {
            let schedule = Schedule::of(plan);
            read_distinct_games(folders, plan, |game: GameResult, line_offset| {
                let replay = |record: GameRecord| {
                    let mut turns = Vec::new();
                    ReplayStep::each_of_game(plan, &schedule, &record, |step| {
                        turns.push(PlayedTurn::of(step));
                        Ok(())
                    })?;
                    Ok(PlayedTurn::of_game(turns, &game.players))
                };
                let seats = Vec::from_iter(game.players.iter().map(String::as_str).enumerate());
                each(SourceGame { id: game.id, seats: &seats, turns: &|| line_offset.read(replay) })
            })
        }
        RunSpec::Probe(probe) => read_distinct_trials(folders, probe, |trial_key, trial, _| {
            if trial_key.task != Task::Play {
                return Ok(());
            }
            let turn = ReplayStep::of_trial(probe, &trial, PlayedTurn::of)?;
            let seats = &[(turn.seat, turn.player.as_str())];
            each(SourceGame { id: turn.id, seats, turns: &|| Ok(vec![turn.clone()]) })
        }),
    };
    read.map(drop)
}

/// Calls `with` for a legal game, unless it has no moves. A player without a name is called by its
/// side.
fn with_file_game(
    id: u64,
    game: &FileGame,
    with: impl FnOnce(SourceGame) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    if game.moves.is_empty() {
        return Ok(());
    }
    let names = [0, 1].map(|seat| game.players[seat].as_deref().unwrap_or(Reversi.sides()[seat]));
    let replay = || {
        let mut turns = PlayedTurn::of_moves(id, &mut game.start.clone(), &game.moves, &names)?;
        for turn in &mut turns {
            if turn.played.is_some_and(|played| game.fallbacks.contains(&played)) {
                turn.by = Some(MoveSource::Fallback);
            }
        }
        Ok(PlayedTurn::of_game(turns, &names))
    };
    with(SourceGame { id, seats: &[(0, names[0]), (1, names[1])], turns: &replay })
}
