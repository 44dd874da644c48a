//! Connects the two Reversi engines to the line protocol, by which the tournament runner talks to a
//! player. `SearchBot` reads the options and the position, and searches with the engine of its
//! level of strength. The top level, `strongest`, has one engine, and the four lower levels share
//! the other.

use std::time::Duration;

use aireversi_engine::{Budget, Engine, MAX_THREADS, ScoredSquare, SearchResult};
use aireversi_games::reversi::{Reversi, ReversiPosition, Square, squares};
use aireversi_games::{Game, Rng};
use aireversi_protocol::{Answer, Bot, Go, Info, NewGame, Question};
use serde_json::json;

use crate::{CLASSIC_REVISION, Classic, ENGINE_REVISION, Level, budget};

/// No game has more moves than this.
const MAX_DEPTH: u32 = 60;

/// How long `strongest` searches if a request sets no limit. It would otherwise never answer.
const DEFAULT_MOVE_TIME: Duration = Duration::from_secs(1);

pub struct SearchBot {
    level: Level,
    threads: usize,
    /// The number of moves to look ahead, in place of the level's own.
    depth: Option<u32>,
    /// The share of moves that are picked at random, in place of the level's own.
    random_moves: Option<f64>,
    /// The seed of the current game.
    seed: u64,
    /// The engine of the four lower levels. It is created on first use.
    classic: Option<Classic>,
    /// The engine of `strongest`. It is created on first use.
    engine: Option<Engine>,
}

impl SearchBot {
    pub fn new(level: Level) -> Self {
        Self {
            level,
            threads: 1,
            depth: None,
            random_moves: None,
            seed: 0,
            classic: None,
            engine: None,
        }
    }

    /// Chooses a move in `position`, within the limits of `question`. This lets a caller supply a
    /// position that it has found in another way, such as by reading a picture.
    pub fn choose_in(
        &mut self,
        position: &ReversiPosition,
        question: &Question,
        info: &mut Info,
    ) -> Answer {
        let (chosen, found) = self.think(position, &question.go, None);
        info.send(&found.map_or(json!({ "random": true }), |found| {
            json!({ "depth": found.depth, "nodes": found.nodes, "score": found.score, "exact": found.exact })
        }));
        chosen.map_or(Answer::Resign, Answer::play)
    }

    /// Returns the chosen move and the search result, which is `None` if the level played one of
    /// its deliberate random moves. `depth` limits only the `strongest` level.
    pub(crate) fn think(
        &mut self,
        position: &ReversiPosition,
        go: &Go,
        depth: Option<u32>,
    ) -> (Option<Square>, Option<SearchResult>) {
        let board = position.board();
        // A definition holds the search settings of a lower level. `strongest` has none.
        let definition = self.level.definition();
        let random_moves = self.random_moves.or(definition.as_ref().map(|it| it.random_move_rate));
        if let Some(share) = random_moves.filter(|&share| share > 0.0) {
            let mut rng = Rng::new(self.seed, &position.to_string());
            if rng.fraction() < share {
                return (rng.pick(&Vec::from_iter(squares(board.moves()))).copied(), None);
            }
        }
        let found = match definition {
            None => {
                let depth = depth.into_iter().chain(self.depth).min();
                let mut budget = Budget { depth, ..budget::for_move_flexibly(go, board) };
                if budget == Budget::default() {
                    budget.time = Some(DEFAULT_MOVE_TIME);
                }
                self.engine.get_or_insert_default().search(board, budget)
            }
            Some(mut definition) => {
                definition.depth = self.depth.unwrap_or(definition.depth);
                let budget = budget::for_move(go, board.empty().count_ones());
                self.classic.get_or_insert_default().search(board, &definition, budget)
            }
        };
        (found.best, Some(found))
    }

    /// Scores every legal move with the engine of `strongest`, regardless of the level.
    pub(crate) fn analyse(
        &mut self,
        position: &ReversiPosition,
        go: &Go,
        depth: Option<u32>,
    ) -> Vec<ScoredSquare> {
        let board = position.board();
        self.engine
            .get_or_insert_default()
            .analyse(board, Budget { depth, ..budget::for_move(go, board.empty().count_ones()) })
    }
}

impl Bot for SearchBot {
    /// The name is sent before the option `level` arrives, so it has the revisions of both engines.
    fn name(&self) -> String {
        format!("search {CLASSIC_REVISION} (strongest {ENGINE_REVISION})")
    }

    fn set_option(&mut self, key: &str, value: &str) -> Result<(), String> {
        match key {
            "level" => self.level = value.parse::<Level>().map_err(|error| error.to_string())?,
            "threads" => {
                let threads =
                    value.parse().ok().filter(|threads| (1..=MAX_THREADS).contains(threads));
                self.threads = threads
                    .ok_or_else(|| format!("threads must be 1 to {MAX_THREADS}, not {value}"))?;
            }
            "depth" => {
                let depth = value.parse().ok().filter(|depth| (1..=MAX_DEPTH).contains(depth));
                let error = || format!("depth must be 1 to {MAX_DEPTH}, not {value}");
                self.depth = Some(depth.ok_or_else(error)?);
            }
            "random_moves" => {
                let share = value.parse().ok().filter(|share| (0.0..=1.0).contains(share));
                let error = || format!("random_moves must be a share from 0 to 1, not {value}");
                self.random_moves = Some(share.ok_or_else(error)?);
            }
            _ => {
                let known = "level, depth, random_moves and threads";
                return Err(format!("unknown option {key}; the options are {known}"));
            }
        }
        Ok(())
    }

    /// Allocates the engine's memory now, so that this does not count against the clock.
    fn new_game(&mut self, game: &NewGame) -> Result<(), String> {
        self.seed = game.seed;
        match self.level {
            _ if game.game != Reversi.name() => return Err("it plays only reversi".to_owned()),
            Level::Strongest => {
                let engine = self.engine.get_or_insert_default();
                engine.set_threads(self.threads);
                engine.new_game();
            }
            _ if self.threads > 1 => {
                return Err("only strongest can use several threads".to_owned());
            }
            _ => _ = self.classic.get_or_insert_default(),
        }
        Ok(())
    }

    fn choose(&mut self, question: &Question, info: &mut Info) -> Answer {
        match question.board.parse() {
            Ok(position) => self.choose_in(&position, question, info),
            Err(_) => Answer::Resign,
        }
    }
}
